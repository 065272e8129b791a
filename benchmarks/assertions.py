"""What `assert_same` costs a test suite. Each peer is a budget, spent asleep."""

import tempfile
import time
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np

from benchmarks.harness import Case, synthetic_rows
from osa_bridge import r
from osa_bridge.parity import assert_same

_LM = "function(X, y) lm(y ~ X)[c('coefficients', 'residuals')]"


def _least_squares(X: np.ndarray, y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    design = np.column_stack([np.ones(len(X)), X])
    coefficients = np.linalg.lstsq(design, y)[0]
    return coefficients, y - design @ coefficients


def cases(scale: int) -> Iterator[Case]:
    _, X, y = synthetic_rows(scale)
    X = X[:, -8:]
    check = partial(assert_same, _least_squares, _LM, [(X, y)])
    row = partial(
        Case, size=f"{len(X)} x {X.shape[1]}", target=1, agree=lambda found, _: found.passed
    )

    def r_and_budget() -> None:
        r.session.evaluate(f"({_LM})(X, y); NULL", X=X, y=y)
        time.sleep(0.1)

    yield row(name="assert_same, live", peer="R itself + 100 ms", ours=check, theirs=r_and_budget)
    with tempfile.TemporaryDirectory() as folder:
        replay = partial(check, recording=Path(folder, "answers.parquet"))
        replay(mode="record")
        budget = partial(time.sleep, 0.05)
        yield row(name="assert_same, replayed", peer="50 ms", ours=replay, theirs=budget)
