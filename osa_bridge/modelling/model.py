"""A model: all that is learned from training rows, for a split and for new subjects alike."""

from typing import Any, Self

import numpy as np
import pandas as pd
from pydantic import BaseModel

from osa_bridge.cohort.model import Cohort
from osa_bridge.errors import NotEstimableError
from osa_bridge.estimators.base import Floats
from osa_bridge.modelling.calibration import Calibration, screening_rank
from osa_bridge.modelling.card_encoding import CardEncoder
from osa_bridge.modelling.design import Design
from osa_bridge.modelling.encoding import Encoder
from osa_bridge.modelling.imputation import Imputation, Unfilled
from osa_bridge.modelling.method import Method, describe
from osa_bridge.modelling.registry import METHODS, imputer_for
from osa_bridge.modelling.scores import at_least, cuts_reached, softened_log_odds
from osa_bridge.modelling.tuning import Fitted, held_out_scores, search
from osa_bridge.results.manifest import Settings
from osa_bridge.results.metrics import auc

_ROUNDING = 1e-12
"""A risk that is below the cut by no more than this is a tie with it, and is flagged."""


class Recipe(BaseModel):
    """What cross-validation settled. With the training rows, it gives the same model again."""

    parameters: dict[str, Any]
    calibrations: list[Calibration] = []
    """One for each cut, like `thresholds` and `promised`. The paper's models have none."""
    thresholds: list[float] = []
    promised: list[float] = []
    """The sensitivity that each threshold reaches, with 80% confidence."""
    held_out_auc: float | None = None
    probes: list[list[float]] = []
    """A final model's `fingerprint` of the cohort's probe rows."""


class Model:
    """Imputes, encodes, tunes, fits, calibrates and sets the screening cut.

    A study imputes each split once for all its methods, and passes the result as `filled`.
    """

    def __init__(
        self, method: Method, settings: Settings, seed: int, calibrated: bool = True
    ) -> None:
        self.method = method.for_outcome(bool(settings.grades))
        self.settings, self.seed, self.calibrated = settings, seed, calibrated
        self.notes: list[str] = []

    def fit(
        self, train: Cohort, filled: pd.DataFrame | None = None, recipe: Recipe | None = None
    ) -> Self:
        method, settings = self.method, self.settings
        if filled is None:
            # Only the native imputers keep a model that treats each new row on its own.
            imputer = METHODS[imputer_for(method)]
            self.imputation = (
                Unfilled(train)
                if method.has_card
                else Imputation(imputer, "native", train, settings.leak_free, self.seed)
            )
            filled = self.imputation.training_rows()
        encoder = CardEncoder if method.has_card else Encoder
        self.encoder = encoder(method.encoding, settings.leak_free).fit(train, filled)
        outcome, groups = train.outcome.to_numpy(), train.groups.to_numpy()
        design = Design(
            self._encoded(filled), outcome, groups, settings.leak_free, self.encoder.options
        )
        if method.max_rows and len(design.y) > method.max_rows:
            design = design.sample(method.max_rows, self.seed)
            self.notes.append(f"Fitted on a stratified sample of {len(design.y):,} training rows.")
        self.design = design

        parameters, candidates = (
            (recipe.parameters, 1)
            if recipe
            else search(method, settings.tune_in, design, self.seed)
        )
        self.fitted = Fitted(method, settings.engine, design, parameters)
        self.estimator = self.fitted.estimator
        self.notes += getattr(self.estimator, "notes_", [])
        if candidates > 1 and method.engine(settings.engine) != method.engine(settings.tune_in):
            self.notes.append("The native twin searched the parameters; R fitted the chosen model.")
        self.recipe = recipe or Recipe(parameters=parameters)
        if self.calibrated and not recipe:
            self._calibrate(self._held_out())
        return self

    def predict(self, answers: pd.DataFrame) -> Floats:
        """Each subject's risk of reaching each cut, at the training rows' share of cases."""
        return self.predict_filled(self.imputation.transform(answers))

    def predict_filled(self, filled: pd.DataFrame) -> Floats:
        X = self._encoded(filled)
        if self.calibrated:
            risks = self.risks(self.fitted.scores(X))
        else:
            risks = at_least(np.asarray(self.estimator.predict_proba(X)))
        if not np.isfinite(risks).all():
            raise ArithmeticError(f"{describe(self.estimator)} gave a risk that is not a number.")
        return risks

    def fingerprint(self, filled: pd.DataFrame) -> Floats:
        """The rows' risks, and their scores: a weak model's risks hardly move, but its flags do."""
        scores = self.fitted.scores(self._encoded(filled))
        return np.hstack([self.risks(scores), np.arcsinh(scores) / 4])

    def _encoded(self, filled: pd.DataFrame) -> pd.DataFrame:
        X = self.encoder.transform(filled)
        # glmnet refuses a single column, such as one total score, but ignores a constant one.
        padded = self.method.needs_two_columns and X.shape[1] == 1
        return X.assign(**{"(padding)": 0.0}) if padded else X

    def _tamed(self, scores: Floats) -> Floats:
        """Scores with their tails drawn in. A linear model's stay, and so does its equation."""
        return scores if self.method.linear else np.arcsinh(scores)

    def risks(self, scores: Floats) -> Floats:
        """From `fitted.scores` to calibrated risks."""
        by_cut = zip(self.recipe.calibrations, self._tamed(scores).T, strict=True)
        risks = np.column_stack([calibration.risks(score) for calibration, score in by_cut])
        # Each cut is calibrated alone, and a higher one must never be the likelier.
        return np.sort(risks, axis=1)[:, ::-1]

    def _held_out(self) -> Floats:
        method, parameters = self.method, self.recipe.parameters
        # A tree that lacks one of a child's visits has still seen the others.
        if method.out_of_bag and len(set(self.design.groups)) == len(self.design.groups):
            return softened_log_odds(at_least(getattr(self.estimator, method.out_of_bag)))
        if method.as_settled:
            method, parameters = method.as_settled(self.estimator)
        return held_out_scores(method, self.settings.tune_in, self.design, parameters, self.seed)

    def _calibrate(self, held_out: Floats) -> None:
        scored = ~np.isnan(held_out).any(axis=1)
        design, scores, recipe = self.design.rows(scored), held_out[scored], self.recipe
        if not scored.all():
            self.notes.append(f"Calibrated on the {scored.sum():,} rows whose folds were fitted.")
        if len(set(design.y)) < len(set(self.design.y)):
            raise NotEstimableError("Its risks cannot be calibrated: a class was never held out.")
        reached = cuts_reached(design.y)
        # A child's repeated visits are one child's worth of evidence.
        _, group, sizes = np.unique(design.groups, return_inverse=True, return_counts=True)
        recipe.calibrations = [
            Calibration.fit(score, truth, 1 / sizes[group])
            for score, truth in zip(self._tamed(scores).T, reached.T, strict=True)
        ]
        recipe.held_out_auc = float(np.mean(list(map(auc, reached.T, scores.T))))
        risks = self.risks(scores)
        for cut, truth in enumerate(reached.T):
            cases = np.flatnonzero(truth)[np.unique(group[truth], return_index=True)[1]]
            missed, promised = screening_rank(len(cases), self.settings.sensitivity)
            # A tree's few risks differ from its folds' trees', so it must also flag its own cases.
            own = self.risks(self.fitted.scores(design.X.iloc[cases]))
            lowest = min(np.sort(each[:, cut])[missed] for each in (risks[cases], own))
            recipe.thresholds.append(float(lowest) - _ROUNDING)
            recipe.promised.append(promised)


def recorded_parameters(method: Method, estimator: Any) -> dict[str, Any]:
    """The estimator's settings, without those that only describe its columns."""
    given = estimator.get_params() if hasattr(estimator, "get_params") else {}
    given |= getattr(estimator, "best_params_", {})
    given |= {name: getattr(estimator, attribute) for name, attribute in method.settled}
    return {name: value for name, value in given.items() if isinstance(value, str | int | float)}
