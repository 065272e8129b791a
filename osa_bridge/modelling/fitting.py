"""One classifier on one training set: tune, fit, predict. The same for both engines."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from osa_bridge.errors import NotEstimableError
from osa_bridge.modelling.design import Design
from osa_bridge.modelling.registry import Method, describe
from osa_bridge.modelling.splits import draw_sample
from osa_bridge.modelling.tuning import estimator_for, screening_threshold, search
from osa_bridge.results.manifest import Settings

# Values that an estimator settles for itself, by the attribute that holds each.
_SETTLED = {"mtry": "mtry_", "lambda": "lambda_1se_"}


@dataclass(frozen=True)
class Fit:
    estimator: Any
    design: Design
    probability: np.ndarray
    """The risk of each new row."""
    threshold: float | None
    notes: list[str]


def recorded_parameters(estimator: Any) -> dict[str, Any]:
    """The estimator's settings, without those that only describe its columns."""
    given = {
        name: value
        for name, value in estimator.get_params().items()
        if isinstance(value, str | int | float)
    }
    settled = {
        name: getattr(estimator, at) for name, at in _SETTLED.items() if hasattr(estimator, at)
    }
    return given | settled


def fit_classifier(method: Method, design: Design, settings: Settings, seed: int) -> Fit:
    notes = []
    if method.max_rows and len(design.y) > method.max_rows:
        design = design.rows(draw_sample(design.y, design.family, method.max_rows, seed))
        notes.append(f"Fitted on a stratified sample of {len(design.y):,} training rows.")
    if method.needs_two_columns and design.X.shape[1] == 1:
        # glmnet refuses a single column, such as one total score, but ignores a constant one.
        design = design.transformed(lambda frame: frame.assign(**{"(padding)": 0.0}))

    parameters = search(method, settings.tune_in, design, seed)
    estimator = estimator_for(method, settings.engine, design, parameters)
    probability = estimator.fit(design.X, design.y).predict_proba(design.new)[:, 1]
    if not np.isfinite(probability).all():
        raise ArithmeticError(f"{describe(estimator)} returned a probability that is not a number.")
    notes += getattr(estimator, "notes_", [])
    if method.engine(settings.engine) != method.engine(settings.tune_in) and len(parameters) > 1:
        notes.append("The native twin searched the parameters; R fitted the chosen model.")

    threshold = None
    if design.protocol.leak_free:
        try:
            threshold = screening_threshold(
                method, settings.tune_in, design, parameters, settings.sensitivity, seed
            )
        except NotEstimableError as error:
            notes.append(f"No screening threshold, as a fold could not be fitted: {error}")
    return Fit(estimator, design, probability, threshold, notes)
