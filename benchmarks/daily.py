"""`run`, `predict` and `report` beside an earlier checkout of this project, in one environment."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from statistics import median

import numpy as np
import pandas as pd

from benchmarks.commands import AUC_MARGIN, DESCRIBED, auc_gaps, clinic, command
from benchmarks.timing import Row
from osa_bridge import load
from osa_bridge.modelling.parity_rules import CLOSED_FORM
from osa_bridge.results.metrics import auc

METHODS = "lda,qda,lr,lasso,dt,rf,nnet,svm,knn,gnb,tan,shnb"
"""The classifiers that the first release had."""
PEER = "the earlier checkout"
SMALL, LARGE, PAPER = 173, 12_613, "173 x 157"
REPEATS, UNSEEN = 3, 1_000


def _ranks_as_well(ours: Path, theirs: Path, outcome: pd.Series) -> bool:
    """The two forests have other columns, and so other draws. Only their AUCs can be compared."""
    cases = outcome.ne("no").to_numpy()
    new, old = (auc(cases, pd.read_csv(path)["probability"].to_numpy()) for path in (ours, theirs))
    return bool(new >= old - AUC_MARGIN)


def rows(scratch: Path, baseline: Path) -> Iterator[Row]:
    ours, theirs = scratch / "ours", scratch / "theirs"
    sides = partial(command, cwd=ours), partial(command, cwd=theirs, checkout=baseline)

    def both(*arguments: object, repeats: int = 1) -> tuple[float, float, str]:
        """Each side's median seconds, and their memory. "{}" stands for the repeat's number."""
        used = [
            [side(*(str(each).replace("{}", str(repeat)) for each in arguments)) for side in sides]
            for repeat in range(repeats)
        ]
        new, old = (median(pair[side].seconds for pair in used) for side in (0, 1))
        return new, old, "peak {:,} MB, the peer's {:,}".format(*(u.megabytes for u in used[0]))

    def row(name: str, size: str, target: int, used: tuple[float, float, str], agree: bool) -> Row:
        return Row(name, PEER, size, used[0], used[1], target, agree, float("nan"), used[2])

    ours.mkdir()
    theirs.mkdir()
    run = partial(both, "run", *DESCRIBED, "--engine", "native", "--methods", METHODS)
    replicate = partial(both, "replicate", "--engine", "native")
    # So that numba has compiled on both sides.
    run(clinic(100, scratch), "--splits", 1)
    replicate("--splits", 1, "--out", "warm")

    cohort = pd.read_csv(clinic(LARGE + UNSEEN, scratch), dtype=str, keep_default_na=False)
    for subjects, repeats in ((SMALL, REPEATS), (LARGE, 1)):
        cohort.head(subjects).to_csv(data := scratch / "clinic.csv", index=False)
        used = run(data, "--out", f"{subjects}-{{}}", repeats=repeats)
        folder, size = f"{subjects}-0", f"{subjects:,} x 46"
        # Some searches are wider than they were, so an AUC may rise by any amount.
        agree = bool(auc_gaps(ours / folder, theirs / folder).min() >= -AUC_MARGIN)
        yield row("run", size, 2, used, agree)

    predict, new = partial(both, "predict", folder, "--method", "rf"), cohort.tail(UNSEEN)
    new.head(1).to_csv(one := scratch / "one.csv", index=False)
    used = predict(one, "--out", "one-{}.csv", repeats=REPEATS)
    # One subject has no AUC, so the agreement is judged on more.
    new.to_csv(many := scratch / "many.csv", index=False)
    predict(many, "--out", "many.csv")
    agree = _ranks_as_well(ours / "many.csv", theirs / "many.csv", new["osa"])
    yield row("predict, one subject", size, 4, used, agree)

    used = replicate("--out", "paper")
    order = ["subset", "method", "variant", "split", "subject"]
    new_risks, old_risks = (
        load(side / "paper").predictions.sort_values(order)["probability"]
        for side in (ours, theirs)
    )
    agree = np.allclose(new_risks, old_risks, 0, CLOSED_FORM, equal_nan=True)
    yield row("replicate, native", PAPER, 2, used, agree)
    used = both("report", "paper", repeats=REPEATS)
    figures = [len(list((side / "paper" / "figures").iterdir())) for side in (ours, theirs)]
    yield row("report", PAPER, 2, used, figures[0] >= figures[1])
