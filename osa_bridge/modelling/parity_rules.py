"""How closely a port must follow each R package, and what ports of it most often miss."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

CLOSED_FORM = 1e-8
"""Two routes to one formula differ by rounding alone."""
ITERATIVE = 1e-6
"""A fixed sequence of steps, each of which amplifies the rounding of the last."""
CONVERGED = 1e-5
"""Two solvers that stop near one optimum. An error of e in the loss is sqrt(e) in the answer."""


@dataclass(frozen=True)
class ParityRule:
    """How `compare` judges a port of the method."""

    tolerance: float = CLOSED_FORM
    """The largest difference that is still `exact`."""
    parameters: Mapping[str, Any] = field(default_factory=dict)
    """What both sides are given, beyond R's defaults."""
    seeded: bool = False
    """Whether R gives a spread of answers over seeds, and not one answer."""
    cure: str = ""
    """What ports most often miss, for a difference whose shape names no cause."""


GLMNET = ParityRule(
    CONVERGED,
    {"thresh": 1e-14},
    cure="glmnet standardises the columns and averages the loss, so C = 1 / (n * lambda). Its "
    "cross-validation predicts at lambda.1se. Use a tight solver.",
)
CV_GLMNET = replace(GLMNET, seeded=True)
FOREST = ParityRule(
    seeded=True,
    cure="R grows 500 trees on bootstrap samples, counts their votes, and makes a leaf wherever "
    "the drawn columns are constant.",
)
REGRESSION_FOREST = ParityRule(
    seeded=True, cure="R grows 500 trees, and tries a third of the columns."
)
NNET = ParityRule(
    ITERATIVE,
    {"size": 3, "decay": 1.0},
    seeded=True,
    cure="nnet does not scale its inputs, and adds decay times every squared weight and bias to "
    "the summed loss.",
)
BAYES = ParityRule(cure="bnlearn spreads iss imaginary rows over all the cells of each table.")
_LIKELIHOOD = "R fits with no penalty. Use a tight solver."
GLM = ParityRule(ITERATIVE, {"epsilon": 1e-12}, cure=_LIKELIHOOD)
MULTINOMIAL = ParityRule(CONVERGED, {"reltol": 1e-14, "maxit": 1000}, cure=_LIKELIHOOD)
POLR = ParityRule(ITERATIVE, {"reltol": 1e-14}, cure=_LIKELIHOOD)
MICE = ParityRule(
    seeded=True,
    cure="mice draws each regression's coefficients, and then copies the answer of one of "
    "the five nearest donors.",
)
