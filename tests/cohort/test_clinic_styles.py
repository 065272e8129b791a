"""Known synthetic cohorts, written in random clinics' styles, are read rightly or asked about."""

import csv

import numpy as np
import pandas as pd

from osa_bridge.cohort import UnansweredError, load_cohort

STYLES = 60


def true_cohort(rng):
    rows = int(rng.integers(60, 160))
    months = rng.integers(6, 200, rows)
    return pd.DataFrame(
        {
            "age": months / 12,
            "height": (75 + months / 2 + rng.normal(0, 5, rows)).round(),
            "weight": (8 + months / 4 * rng.lognormal(0, 0.2, rows)).round(1),
            "crp": np.maximum(rng.lognormal(0.5, 1, rows).round(1), 0.7),
            "cigarettes": rng.integers(0, 21, rows) * (rng.random(rows) < 0.8),
            "sleep_duration": rng.integers(24, 48, rows) / 4,
            "snoring": rng.integers(0, 4, rows),
            "asthma": rng.integers(0, 2, rows),
            "apgar": rng.choice([2, 7, 8, 9], rows, p=[0.04, 0.16, 0.4, 0.4]),
            "spo2": rng.integers(84, 100, rows),
            "overjet_mm": rng.integers(-2, 9, rows),
            "ahi": rng.lognormal(1.5, 1.1, rows).round(1),
        }
    ).astype(float)


def ways_to_write(number):
    """For each column, the ways in which a clinic may write one of its values."""
    return {
        "age": [
            lambda v: f"{int(v)}y {round(v % 1 * 12)}m",
            lambda v: f"{round(v * 12)} months" if v < 2 else number(v),
            lambda v: f"{number(v)} yrs",
        ],
        "height": [lambda v: f"{number(v / 100)} m", lambda v: f"{number(v)}cm"],
        "weight": [lambda v: f"{number(v)} kg", lambda v: f"{number(v)}kgs"],
        "crp": [lambda v: "<" * (v == 0.7) + number(v), lambda v: f"{number(v)} mg/L"],
        "cigarettes": [lambda v: number(v) if v else "none", lambda v: number(v) if v else "nil"],
        "sleep_duration": [
            lambda v: f"{int(v)}:{int(v % 1 * 60):02}",
            lambda v: f"{int(v)}h {int(v % 1 * 60)}m",
        ],
        "spo2": [lambda v: f"{number(v)}%"],
        "ahi": [lambda v: ">30" if v > 30 else "<1" if v < 1 else number(v)],
    }


def written(truth, rng, comma):
    """The cohort's cells, and the truth with a blank wherever a cell holds a code."""

    def number(value):
        return f"{value:.10g}".replace(".", "," if comma else ".")

    cells, truth = truth.map(number), truth.copy()
    for name, ways in ways_to_write(number).items():
        styled = rng.random(len(truth)) < rng.choice([0, 0.15, 1])
        cells.loc[styled, name] = truth.loc[styled, name].map(rng.choice(ways)).astype("str")
    words = {
        "snoring": [("0", "1", "2", "3"), ("Never", "rarely", "Sometimes", "OFTEN")],
        "asthma": [("0", "1"), ("No", "Yes"), ("FALSE", "TRUE"), ("n", "y")],
    }
    for name, scales in words.items():
        cells[name] = rng.choice(scales)[truth[name].astype(int)]
    for name in rng.choice(
        ["age", "height", "weight", "crp", "snoring", "asthma"], 3, replace=False
    ):
        blank = rng.random(len(truth)) < rng.choice([0.03, 0.15])
        cells.loc[blank, name] = rng.choice(["", "NA", "?", "999", "-9", "unknown", "not done"])
        truth.loc[blank, name] = np.nan
    return cells, truth


def save(cells, path, rng, separator):
    rows = [["id", *cells], *([f"P{n}", *row] for n, row in enumerate(cells.to_numpy()))]
    padding = [""] * len(cells.columns)
    title = [["Schlaflabor Zürich", *padding]] * (rng.random() < 0.3)
    footer = [["", *padding], ["Exported 3 March", *padding]] * (rng.random() < 0.3)
    encoding = rng.choice(["utf-8", "utf-8-sig", "cp1252", "utf-16"])
    with path.open("w", encoding=encoding, newline="") as file:
        csv.writer(file, delimiter=separator).writerows([*title, *rows, *footer])


def read_all_but_the_doubted(path):
    try:
        return load_cohort(path, outcome="ahi", positive=">=5"), set()
    except UnansweredError as error:
        doubted = {question.doubt.split('"')[1] for question in error.questions}
        return load_cohort(path, outcome="ahi", positive=">=5", drop=doubted), doubted


def test_each_is_read_to_its_true_values_or_asked_about(tmp_path):
    read = 0
    for seed in range(STYLES):
        rng = np.random.default_rng(seed)
        separator = rng.choice([",", ";", "\t"])
        cells, truth = written(true_cohort(rng), rng, comma=separator == ";")
        save(cells, tmp_path / "clinic.csv", rng, separator)
        cleaned, doubted = read_all_but_the_doubted(tmp_path / "clinic.csv")
        # Only a unit, or a word for nothing, can be in doubt in these styles.
        assert doubted <= {"age", "height", "weight", "cigarettes"}, seed
        truth, read = truth.drop(columns=list(doubted)), read + (not doubted)
        cohort = cleaned.labelled
        assert cohort.outcome.tolist() == (truth.pop("ahi") >= 5).tolist(), seed
        found = cohort.scores().reset_index(drop=True)
        if (
            cohort.codebook.readings.get("height")
            and cohort.codebook.readings["height"].unit == "m"
        ):
            found["height"] *= 100
        pd.testing.assert_frame_equal(found, truth, atol=1e-6, obj=f"style {seed}")
    assert read > STYLES / 2
