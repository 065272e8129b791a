"""The paper's network search, and single fits, against nnet and scikit-learn."""

from collections.abc import Iterator
from functools import partial

import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.neural_network import MLPClassifier, MLPRegressor

from benchmarks.harness import Case, as_accurate, predictions, synthetic_grades, synthetic_rows
from osa_bridge import native, r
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
    yield from _single_fits(scale)


def _single_fits(scale: int) -> Iterator[Case]:
    """Three grades, or the score behind them, from scaled answers."""
    X, score, grades = synthetic_grades(scale)
    rows = 121 * scale
    net = {"size": 4, "decay": 1.0, "random_state": 1}
    mlp = {"activation": "logistic", "solver": "lbfgs", "max_iter": 100, "random_state": 1}

    # scikit-learn's penalties are halved, and so is its squared error.
    for name, twin, settings, peer, y in (
        ("softmax network", "Nnet", net, MLPClassifier(4, alpha=2, **mlp), grades),
        (
            "regression network",
            "NnetRegressor",
            net,
            MLPRegressor(hidden_layer_sizes=4, alpha=1, **mlp),
            score,
        ),
        ("multinom", "Multinom", {"decay": 1.0}, LogisticRegression(C=0.5), grades),
    ):
        data = X[:rows], y[:rows], X[rows:]
        for package, target, other in (
            ("nnet", 15, getattr(r, twin)(**settings)),
            ("scikit-learn", 2, peer),
        ):
            yield Case(
                name=name,
                peer=package,
                size=f"{rows} x {X.shape[1]}",
                target=target,
                ours=partial(predictions, getattr(native, twin)(**settings), *data),
                theirs=partial(predictions, other, *data),
                agree=partial(as_accurate, y[rows:]),
                note="squared error on new rows no more than 10% above the peer's",
            )
