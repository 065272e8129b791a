"""Filling the blanks of training rows, and of new rows from what the training rows taught."""

from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from osa_bridge.cohort.model import Cohort, Variable, as_numbers
from osa_bridge.errors import NotEstimableError
from osa_bridge.modelling.method import Method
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


class Imputation:
    """Turns answers into complete numbers. A column that is blank in training is left out."""

    def __init__(
        self, imputer: Method, engine: Engine, train: Cohort, leak_free: bool, seed: int
    ) -> None:
        self._variables = [v for v in train.variables if train.answers[v.name].notna().any()]
        if not self._variables:
            raise NotEstimableError("Every column is blank in the training rows.")
        if leak_free:
            self._variables = [
                _by_training_levels(v, train.answers[v.name]) for v in self._variables
            ]
        # The paper's Bayesian methods count levels, even where two of them share a score.
        self._scored = leak_free or imputer.encoding == "numbers"
        self._train = self.numbers(train.answers)
        self.estimator = imputer.create(engine, random_state=seed, **self._parameters(leak_free))

    def numbers(self, answers: pd.DataFrame) -> pd.DataFrame:
        return as_numbers(answers, self._variables, scored=self._scored)

    def _parameters(self, leak_free: bool) -> dict[str, Any]:
        """Settings for either imputer, sized so that large and wide cohorts finish."""
        rows, columns = self._train.shape
        parameters: dict[str, Any] = {
            "nominal": [
                index
                for index, variable in enumerate(self._variables)
                if variable.kind == "nominal" and self._train[variable.name].nunique() > 2
            ]
        }
        if leak_free or columns > MOST_MICE_COLUMNS:
            # With nearly as many predictors as rows, matching is worse than a random donor.
            parameters["max_predictors"] = max(3, min(25, rows // 12))
        if leak_free:
            parameters |= {"ntree": 50, "maxiter": 3, "sampsize": 2_000}
        return parameters

    @cached_property
    def _fitted(self) -> np.ndarray:
        """The completed training rows. The imputer is fitted only when some blank needs it."""
        return self.estimator.fit_transform(self._train)

    def training_rows(self) -> pd.DataFrame:
        if not self._train.isna().any(axis=None):
            return self._train
        return pd.DataFrame(self._fitted, self._train.index, self._train.columns)

    def transform(self, answers: pd.DataFrame) -> pd.DataFrame:
        numbers = self.numbers(answers)
        if not numbers.isna().any(axis=None):
            return numbers
        _ = self._fitted
        return pd.DataFrame(self.estimator.transform(numbers), numbers.index, numbers.columns)


class Unfilled:
    """Takes an imputation's place for a method that has its own rule for a blank."""

    def __init__(self, train: Cohort) -> None:
        self._train = train

    def training_rows(self) -> pd.DataFrame:
        return self._train.codes()

    def transform(self, answers: pd.DataFrame) -> pd.DataFrame:
        """A variable that `answers` lacks is blank: a card asks for only a few."""
        asked = [variable for variable in self._train.variables if variable.name in answers]
        return as_numbers(answers, asked, scored=False).reindex(columns=self._train.answers.columns)
