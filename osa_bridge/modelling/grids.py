"""The candidates of each search. Where several score alike, the first one wins."""

from itertools import product
from typing import Any

from osa_bridge.modelling.design import Design

Grid = list[dict[str, Any]]

_NO_LINK = 100.0
"""More nats than any two columns share."""


def _every(**choices: Any) -> Grid:
    return [dict(zip(choices, values, strict=True)) for values in product(*choices.values())]


def no_search(design: Design) -> Grid:
    return [{}]


def until_converged(design: Design) -> Grid:
    return [{"maxit": 1_000}]


def lasso(design: Design) -> Grid:
    # In a small cohort, one standard error often reaches the model that has no input at all.
    return [{"s": "lambda.min"}] if design.leak_free else [{}]


def ridge(design: Design) -> Grid:
    return _every(penalty=(1000.0, 300.0, 100.0, 30.0, 10.0, 3.0, 1.0))


def points(design: Design) -> Grid:
    # Left alone, a card from a few hundred rows prefers conditions that a handful of cases meet.
    return [{"penalty": 4.0}]


def tree(design: Design) -> Grid:
    if design.leak_free:
        # Impurity is low where cases are rare, so the useful penalties span orders of magnitude.
        return _every(ccp_alpha=(0.05, 0.02, 0.01, 0.005, 0.002, 0.001, 0.0005, 0.0002, 0.0001))
    return _every(ccp_alpha=[step / 100 for step in range(11)])


def nnet(design: Design) -> Grid:
    if design.leak_free:
        return _every(size=(2, 5), decay=(10.0, 3.0, 1.0, 0.3, 0.1))
    return _every(size=range(2, 8), decay=(0.01, 0.1, 1.0), random_state=range(2000, 2006))


def svm(design: Design) -> Grid:
    # A linear margin is all but hard at these costs, and higher ones take libsvm minutes.
    linear = _every(kernel=["linear"], C=(0.001, 0.01, 0.1))
    if not design.leak_free:
        gammas = [0.001, 0.01, 0.1, 1.0]
        return linear + _every(kernel=["rbf"], gamma=gammas, C=(0.001, 0.01, 0.1, 1.0, 10.0))
    gammas = [scale / design.X.shape[1] for scale in (0.1, 1.0)]
    radial = _every(kernel=["rbf"], gamma=gammas, C=(0.1, 1.0, 10.0))
    # Balanced, because otherwise the widest margin ignores a rare class.
    return [candidate | {"balanced": True, "platt": False} for candidate in linear + radial]


def knn(design: Design) -> Grid:
    if design.leak_free:
        most = max(3, len(design.y) // 4)
        return _every(n_neighbors=[k for k in (3, 5, 9, 15, 25, 45, 75, 125) if k <= most])
    return _every(n_neighbors=range(2, 10))


def _smoothing(design: Design) -> dict[str, list[float]]:
    """Imaginary sample sizes, from as many as there are rows down to a few."""
    sizes = [len(design.y) * share for share in (4, 1, 0.25, 0.03)]
    return {"iss": sizes} if design.leak_free else {}


def tan(design: Design) -> Grid:
    return _every(**_smoothing(design))


def shnb(design: Design) -> Grid:
    if "groups" in design.options:
        return no_search(design)
    # Imported here so that listing the methods does not load their kernels.
    from osa_bridge.native.bayes import threshold_grid

    # Merging loses detail, which on a short questionnaire is often most of the signal.
    thresholds = [_NO_LINK] * design.leak_free + threshold_grid(design.X, design.y)
    return _every(threshold=thresholds, **_smoothing(design))
