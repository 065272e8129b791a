"""A model: all that is learned from training rows, for a split and for new subjects alike."""

from typing import Any, Self

import numpy as np
import pandas as pd
from pydantic import BaseModel

from osa_bridge.cohort.model import Cohort
from osa_bridge.errors import NotEstimableError
from osa_bridge.modelling.design import Design
from osa_bridge.modelling.encoding import Encoder
from osa_bridge.modelling.imputation import Imputation
from osa_bridge.modelling.registry import METHODS, Method, describe
from osa_bridge.modelling.tuning import estimator_for, held_out_scores, search
from osa_bridge.results.manifest import Settings


class Recipe(BaseModel):
    """What cross-validation settled. With the training rows, it gives the same model again."""

    parameters: dict[str, Any]
    threshold: float | None = None
    probes: list[float] = []
    """A final model's risks for the cohort's probe rows."""


class Model:
    """Imputes, encodes, tunes, fits and sets the screening cut.

    A study imputes each split once for all its methods, and passes the result as `filled`.
    """

    def __init__(self, method: Method, settings: Settings, seed: int) -> None:
        self.method, self.settings, self.seed = method, settings, seed
        self.notes: list[str] = []

    def fit(
        self, train: Cohort, filled: pd.DataFrame | None = None, recipe: Recipe | None = None
    ) -> Self:
        method, settings = self.method, self.settings
        if filled is None:
            # Only the native imputers keep a model that treats each new row on its own.
            imputer = METHODS[method.imputer]
            self.imputation = Imputation(imputer, "native", train, settings.leak_free, self.seed)
            filled = self.imputation.training_rows()
        self.encoder = Encoder(method.encoding, settings.leak_free).fit(train, filled)
        outcome, groups = train.outcome.to_numpy(), train.family.to_numpy()
        design = Design(
            self._encoded(filled), outcome, groups, settings.leak_free, self.encoder.options
        )
        if method.max_rows and len(design.y) > method.max_rows:
            design = design.sample(method.max_rows, self.seed)
            self.notes.append(f"Fitted on a stratified sample of {len(design.y):,} training rows.")
        self.design = design

        parameters = (
            recipe.parameters if recipe else search(method, settings.tune_in, design, self.seed)
        )
        self.estimator = estimator_for(method, settings.engine, design, parameters)
        self.estimator.fit(design.X, design.y)
        self.notes += getattr(self.estimator, "notes_", [])
        if (
            method.engine(settings.engine) != method.engine(settings.tune_in)
            and len(parameters) > 1
        ):
            self.notes.append("The native twin searched the parameters; R fitted the chosen model.")
        self.recipe = recipe or Recipe(parameters=parameters, threshold=self._cut(parameters))
        return self

    def predict(self, answers: pd.DataFrame) -> np.ndarray:
        """Each subject's risk, at the training rows' share of cases."""
        return self.predict_filled(self.imputation.transform(answers))

    def predict_filled(self, filled: pd.DataFrame) -> np.ndarray:
        risks = np.asarray(self.estimator.predict_proba(self._encoded(filled)))[:, 1]
        if not np.isfinite(risks).all():
            raise ArithmeticError(f"{describe(self.estimator)} gave a risk that is not a number.")
        return risks

    def _encoded(self, filled: pd.DataFrame) -> pd.DataFrame:
        X = self.encoder.transform(filled)
        # glmnet refuses a single column, such as one total score, but ignores a constant one.
        padded = self.method.needs_two_columns and X.shape[1] == 1
        return X.assign(**{"(padding)": 0.0}) if padded else X

    def _cut(self, parameters: dict[str, Any]) -> float | None:
        """The highest cut that flags enough of the training cases, each scored while held out."""
        design, engine = self.design, self.settings.tune_in
        if not design.leak_free:
            return None
        try:
            (risks,) = held_out_scores(
                self.method, engine, design, [parameters], design.folds(self.seed), shortcut=False
            )
        except NotEstimableError as error:
            self.notes.append(f"No screening threshold, as a fold could not be fitted: {error}")
            return None
        cases = np.sort(risks[design.y == 1])[::-1]
        return float(cases[int(np.ceil(round(self.settings.sensitivity * len(cases), 9))) - 1])


def recorded_parameters(method: Method, estimator: Any) -> dict[str, Any]:
    """The estimator's settings, without those that only describe its columns."""
    given = estimator.get_params() if hasattr(estimator, "get_params") else {}
    given |= getattr(estimator, "best_params_", {})
    given |= {name: getattr(estimator, attribute) for name, attribute in method.settled}
    return {name: value for name, value in given.items() if isinstance(value, str | int | float)}
