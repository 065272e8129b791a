"""One fold of the paper's network search against a loop over `nnet` inside R."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from benchmarks.harness import Case, synthetic_rows
from osa_bridge import r
from osa_bridge.estimators.base import Floats, Integers
from osa_bridge.native.nnet.estimators import grid_probabilities

GRID = [
    {"size": size, "decay": decay, "random_state": seed}
    for seed in range(2000, 2006)
    for size in range(2, 8)
    for decay in (0.01, 0.1, 1)
]
# The first seed's fits cover every size and decay, so they cost one sixth of the grid.
SAMPLED = GRID[:18]
SEARCH = """t(mapply(function(size, decay, seed) {
  set.seed(seed)
  predict_nnet(fit_nnet(x, y, size, decay)$model, new)[, 1]
}, size, decay, random_state))"""


def _search_in_r(X: Floats, y: Integers, new: Floats) -> Floats:
    settings = {name: np.array([each[name] for each in SAMPLED]) for name in SAMPLED[0]}
    return r.session.evaluate(SEARCH, seed=None, x=X, y=y, new=new, **settings)


def _equally_good(truth: Integers, ours: Floats, theirs: Floats) -> bool:
    """Most of these fits are chaotic in R too, so the mean Brier scores are compared."""
    return bool(abs(((ours[: len(theirs)] - truth) ** 2 - (theirs - truth) ** 2).mean()) < 0.02)


def cases(scale: int) -> Iterator[Case]:
    _, X, y = synthetic_rows(scale)
    rows = 109 * scale
    yield Case(
        name="nnet search",
        peer="nnet",
        size=f"{rows} x {X.shape[1]}",
        target=30,
        ours=partial(grid_probabilities, X[:rows], y[:rows], X[rows:], GRID),
        theirs=partial(_search_in_r, X[:rows], y[:rows], X[rows:]),
        agree=partial(_equally_good, y[rows:]),
        peer_share=len(SAMPLED) / len(GRID),
        note="One fold of 108 fits; R fits one of the six seeds.",
    )
