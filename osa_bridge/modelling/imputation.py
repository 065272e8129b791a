"""Filling the blanks of training rows, and of new rows from what the training rows taught."""

from typing import Any

import numpy as np
import pandas as pd

from osa_bridge.cohort.model import Cohort, Variable, as_numbers
from osa_bridge.errors import NotEstimableError
from osa_bridge.modelling.design import Filled
from osa_bridge.modelling.protocols import Protocol
from osa_bridge.modelling.registry import METHODS, create
from osa_bridge.results.schema import Engine

MOST_MICE_COLUMNS = 200
"""Past this many columns, even the paper protocol limits each column's predictors in mice."""


def _by_training_levels(variable: Variable, train: pd.Series) -> Variable:
    """Number a nominal item's levels by the training rows alone; any other level is a blank."""
    if variable.kind != "nominal":
        return variable
    seen = np.isin(variable.levels, train.dropna().unique())
    scores = np.where(seen, seen.cumsum() - 1, np.nan)
    return variable.model_copy(update={"scores": tuple(scores)})


def with_blanks(imputer: str, train: Cohort, new: pd.DataFrame, protocol: Protocol) -> Filled:
    """The numbers that an imputer is given. A column that is blank in training is left out."""
    variables = [v for v in train.variables if train.answers[v.name].notna().any()]
    if not variables:
        raise NotEstimableError("Every column is blank in the training rows.")
    if protocol.leak_free:
        variables = [_by_training_levels(v, train.answers[v.name]) for v in variables]
    # The paper's Bayesian methods count levels, even where two of them share a score.
    scored = protocol.leak_free or imputer != "mice"
    return Filled(*(as_numbers(rows, variables, scored=scored) for rows in (train.answers, new)))


def _parameters(train: Cohort, numbers: pd.DataFrame, protocol: Protocol) -> dict[str, Any]:
    """Settings for either imputer, sized so that large and wide cohorts finish."""
    rows, columns = numbers.shape
    nominal = {variable.name for variable in train.variables if variable.kind == "nominal"}
    parameters: dict[str, Any] = {
        "nominal": [
            index
            for index, name in enumerate(numbers)
            if name in nominal and numbers[name].nunique() > 2
        ]
    }
    if protocol.leak_free or columns > MOST_MICE_COLUMNS:
        # With nearly as many predictors as rows, matching is worse than a random donor.
        parameters["max_predictors"] = max(3, min(25, rows // 12))
    if protocol.leak_free:
        parameters |= {"ntree": 50, "maxiter": 3, "sampsize": 2_000}
    return parameters


def impute(
    imputer: str, engine: Engine, train: Cohort, new: pd.DataFrame, protocol: Protocol, seed: int
) -> tuple[Filled, Any]:
    """The completed rows, and the estimator that completed them.

    `new` holds answers only, so no outcome but the training rows' can reach any later step.
    """
    numbers = with_blanks(imputer, train, new, protocol)
    parameters = _parameters(train, numbers.train, protocol)
    estimator = create(METHODS[imputer], engine, random_state=seed, **parameters)
    filled = Filled(numbers.train.copy(), numbers.new.copy())
    if numbers.train.isna().any(axis=None) or numbers.new.isna().any(axis=None):
        filled.train.loc[:] = estimator.fit_transform(numbers.train)
        if len(new):
            filled.new.loc[:] = estimator.transform(numbers.new)
    return filled, estimator
