"""Rare text, planted in every role, reaches neither the page nor its tables and figures."""

import re
import zlib

import numpy as np
import pandas as pd
import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

import osa_bridge
from osa_bridge.cohort import load_cleaned, load_cohort
from osa_bridge.cohort.sharing import RARE, Gate
from osa_bridge.report.blocks import Picture
from osa_bridge.study.reporting import summarise, write_report

ROWS = 90
BLANK = Picture(b"", b"", [])
MARK = "zq"
"""Starts every word that is planted, so that even a shortened quote is found."""
STUDY = """
outcome = "osa"
positive = ["apnea", "{positive}"]
id = "child"
cross_table = ["tonsils", "allergy"]

[columns.tonsils]
levels = ["small", "medium", "large", "{ordinal}"]

[columns.referrer]
type = "nominal"

[columns.clinic]
missing = ["{missing}"]
"""
ROLES = [
    "positive",
    "ordinal",
    "missing",
    "binary",
    "nominal",
    "stray",
    "comment",
    "id",
    "visits",
    "choice",
    "excluded",
]
word = st.text("abcxyzÉß019", min_size=2, max_size=7).map(lambda tail: MARK + tail)
phrase = st.lists(word, min_size=1, max_size=9).map(" ".join)


def planted_cohort(texts, rng):
    """The first five rows are one child's visits."""
    case = np.arange(ROWS) % 2
    columns = {
        "child": [f"{texts['id']}-{max(row, 4)}" for row in range(ROWS)],
        "osa": np.where(case, "apnea", "healthy"),
        "weight": (30 + 5 * rng.normal(case)).round(1),
        "tonsils": rng.choice(["small", "medium", "large"], ROWS),
        "allergy": ["pollen"] * ROWS,
        "clinic": rng.choice(["northern", "southern"], ROWS),
        "referrer": rng.choice(["dentist", "school", "parent"], ROWS),
        "conditions": rng.choice(["asthma", "eczema", "asthma, eczema"], ROWS),
        "comment": [f"{texts['comment']} on visit {row}" for row in range(ROWS)],
    }
    frame = pd.DataFrame(columns).astype(object)
    for role, name in {
        "positive": "osa",
        "ordinal": "tonsils",
        "missing": "clinic",
        "binary": "allergy",
        "nominal": "referrer",
        "choice": "conditions",
    }.items():
        rows = rng.choice(np.arange(11, ROWS - 1, 2), rng.integers(1, 5), replace=False)
        frame.loc[rows, name] = ("asthma, " if role == "choice" else "") + texts[role]
    frame.loc[:4, ["osa", "referrer"]] = "apnea", texts["visits"]
    frame.loc[6, "weight"] = texts["stray"]
    frame.loc[8, ["weight", "tonsils", "allergy", "clinic", "conditions"]] = None
    frame.loc[8, "referrer"] = texts["excluded"]
    return frame


def pdf_text(content):
    """The strings that the page's drawing operators show, which kerning splits into pieces."""
    stream = re.search(rb"stream\n(.*?)endstream", content, re.DOTALL)[1]
    return b"".join(re.findall(rb"\((.*?)(?<!\\)\)", zlib.decompress(stream))).decode("latin-1")


def shared_texts(run):
    page = write_report(run).read_text("utf-8")
    tables, headline = summarise(run)
    return {
        "page": re.sub(r'base64,[^"]*', "", page),
        "terminal": "".join(table.to_csv() for table in tables.values()) + str(headline),
        "tables": "".join(p.name + p.read_text("utf-8") for p in run.folder.glob("tables/*")),
        "figures": "".join(pdf_text(p.read_bytes()) for p in run.folder.glob("figures/*.pdf")),
    }


@settings(max_examples=3, phases=[Phase.generate])
@given(
    phrases=st.lists(phrase, min_size=len(ROLES), max_size=len(ROLES), unique_by=str.casefold),
    seed=st.integers(0, 1000),
)
def test_no_rare_text_is_shared(tmp_path_factory, phrases, seed):
    folder, texts = tmp_path_factory.mktemp("planted"), dict(zip(ROLES, phrases, strict=True))
    frame = planted_cohort(texts, np.random.default_rng(seed))
    (folder / "study.toml").write_text(STUDY.format(**texts), encoding="utf-8")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("osa_bridge.report.drawing.render", lambda *_: BLANK)
        run = osa_bridge.run(
            frame,
            study=folder / "study.toml",
            out=folder / "run",
            methods="lda,rf,tan,emd,network,mapper,svd",
            by="referrer,tonsils",
            engine="native",
            splits=2,
            jobs=1,
        )
    # A library's warning or error may quote anything that the fit was given.
    levels = [level for v in load_cleaned(run.folder).cohort.variables for level in v.levels]
    said = "\n".join(f"Dropped {level.upper()}.\nUnseen: {level[:25]}..." for level in levels)
    said += f"\nNo value for '{frame['child'][20]}'."
    run.fits.assign(notes=said).to_parquet(run.folder / "fits.parquet")

    shared = shared_texts(osa_bridge.load(run.folder))
    for where, text in shared.items():
        assert not re.findall(f".{{0,40}}{MARK}.{{0,20}}", text, re.IGNORECASE), where
    for where in ("page", "tables", "figures"):
        assert "school" in shared[where]
        assert "rare answer" in shared[where]


@pytest.mark.parametrize(
    ("subjects", "shown", "outcome"), [(4, RARE, "1 rare value"), (5, "severe", "severe")]
)
def test_five_subjects_are_enough_to_quote_a_level_or_an_outcome(subjects, shown, outcome):
    rare = np.arange(60) < subjects
    frame = pd.DataFrame(
        {
            "osa": np.where(rare, "severe", np.tile(["mild", "Healthy"], 30)),
            "asthma": np.where(rare[::-1], "severe", "Absent"),
            "age": np.arange(60) * 7 % 60 / 4,
        }
    )
    cleaned = Gate(load_cohort(frame, outcome="osa", positive="mild,severe")).cohort()
    assert cleaned.cohort.answers["asthma"].iloc[-1] == shown
    assert cleaned.cohort.codebook.positive == f"mild, {outcome}"
    assert cleaned.log["reason"].str.contains(f"mild, {outcome}", regex=False).any()
