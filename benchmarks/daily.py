"""`run`, `predict` and `report` beside an earlier checkout of this project, in one environment."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.study import AUC_MARGIN, auc_gaps, command
from benchmarks.timing import Row
from osa_bridge import load
from osa_bridge.cohort import simulate
from osa_bridge.modelling.registry import CLOSED_FORM

METHODS = "lda,qda,lr,lasso,dt,rf,nnet,svm,knn,gnb,tan,shnb"
"""The classifiers that the first release had."""
PEER = "the earlier checkout"


def _cohort(subjects: int, scratch: Path) -> tuple[Path, str]:
    """A synthetic clinic of 46 inputs, on a seed that nothing was tuned to."""
    raw = simulate(subjects, seed=314)[0].dropna(subset="osa")
    answered = raw.columns[raw.notna().mean() > 0.8][5:]
    answered = [name for name in answered if not name.endswith("_time")]
    inputs = pd.Series(answered).sample(46, random_state=0).sort_index().tolist()
    raw = raw[raw[inputs].notna().mean(axis=1) > 0.5]
    path = scratch / f"clinic-{subjects}.csv"
    raw[["subject_id", "osa", *inputs]].to_csv(path, index=False)
    return path, f"{len(raw):,} x 46"


def _ranks_alike(first: Path, second: Path) -> bool:
    """Calibration moves each risk, so only their order can be compared."""
    ours, theirs = (pd.read_csv(path)["probability"] for path in (first, second))
    return ours.notna().equals(theirs.notna()) and not ours.corr(theirs, method="spearman") < 0.99


def rows(scratch: Path, baseline: Path) -> Iterator[Row]:
    ours, theirs = scratch / "ours", scratch / "theirs"

    def both(*arguments: object) -> tuple[float, float]:
        """Each side works in a folder of its own."""
        return command(*arguments, cwd=ours), command(*arguments, cwd=theirs, checkout=baseline)

    def row(name: str, size: str, target: float, times: tuple[float, float], agree: bool) -> Row:
        return Row(name, PEER, size, *times, target, agree, float("nan"))

    ours.mkdir()
    theirs.mkdir()
    described = "--outcome", "osa", "--positive", "mild,moderate,severe", "--id", "subject_id"
    native = partial(both, "run", *described, "--engine", "native", "--methods", METHODS)
    # So that numba has compiled on both sides.
    native(_cohort(100, scratch)[0], "--splits", 1)
    both("replicate", "--engine", "native", "--splits", 1, "--out", "warm")

    for subjects, out in ((200, "small"), (14_580, "large")):
        data, size = _cohort(subjects, scratch)
        times = native(data, "--out", out)
        # Some searches are wider than they were, so an AUC may rise by any amount.
        yield row(
            "run", size, 2, times, bool(auc_gaps(ours / out, theirs / out).min() >= -AUC_MARGIN)
        )

    pd.read_csv(data).head(1).to_csv(new := scratch / "new.csv", index=False)
    times = both("predict", "large", new, "--method", "rf", "--out", "risks.csv")
    yield row(
        "predict, one subject",
        size,
        4,
        times,
        _ranks_alike(ours / "risks.csv", theirs / "risks.csv"),
    )

    size = "173 x 157"
    times = both("replicate", "--engine", "native", "--out", "paper")
    new_risks, old_risks = (
        load(side / "paper").predictions["probability"] for side in (ours, theirs)
    )
    yield row(
        "replicate, native",
        size,
        2,
        times,
        np.allclose(new_risks, old_risks, 0, CLOSED_FORM, equal_nan=True),
    )
    times = both("report", "paper")
    figures = [len(list((side / "paper" / "figures").iterdir())) for side in (ours, theirs)]
    yield row("report", size, 2, times, figures[0] >= figures[1])
