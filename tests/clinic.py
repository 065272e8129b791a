"""A small synthetic clinic export, and ways to study it from tests."""

import subprocess
import sys

import numpy as np
import pandas as pd

DESCRIBED = {"outcome": "osa", "positive": "yes", "id": "child"}
GRADED = {"outcome": "osa", "grades": "none,mild,severe", "id": "child"}
DESCRIBING = ["--outcome", "osa", "--positive", "yes", "--id", "child"]
COMMAND = [sys.executable, "-m", "osa_bridge"]


def clinic(rows=90, seed=0):
    """Every kind of item, a tenth of the answers blank, and snoring as the strongest sign."""
    rng = np.random.default_rng(seed)
    case = np.arange(rows) % 5 < 2
    answers = pd.DataFrame(
        {
            "snoring": np.clip(np.round(rng.normal(1.2 + 1.4 * case, 1)), 0, 4),
            "sleepy": np.clip(np.round(rng.normal(1.5 + 0.6 * case, 1)), 0, 4),
            "mouth_breathing": np.where(rng.random(rows) < 0.3 + 0.3 * case, "yes", "no"),
            "bite": rng.choice(["cross", "deep", "open"], rows),
            "age": rng.uniform(3, 14, rows).round(2),
            "weight": rng.normal(30 + 3 * case, 6).round(2),
        }
    )
    answers = answers.mask(rng.random(answers.shape) < 0.1)
    return answers.assign(child=[f"c{i:03}" for i in range(rows)], osa=np.where(case, "yes", "no"))


def graded_clinic(rows=150, seed=0):
    """The same, with three grades: the cases who snore most are severe."""
    raw = clinic(rows, seed)
    worst = raw["snoring"].fillna(2.5) + np.random.default_rng(seed).normal(0, 0.7, rows) > 2.6
    return raw.assign(osa=np.where(raw["osa"] == "no", "none", np.where(worst, "severe", "mild")))


def cli(*arguments, **options):
    return subprocess.run(
        [*COMMAND, *map(str, arguments)], capture_output=True, text=True, timeout=600, **options
    )


def assert_same_results(one, other):
    assert one.manifest.tables == other.manifest.tables
    for name in one.manifest.tables:
        left, right = (
            run.table(name).drop(columns="seconds", errors="ignore") for run in (one, other)
        )
        pd.testing.assert_frame_equal(left, right, check_exact=True)
