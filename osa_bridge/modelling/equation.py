"""A linear model's calibrated log odds, as an equation in the user's own units and answers."""

import numpy as np
import pandas as pd
from scipy.special import ndtri

from osa_bridge.cohort.model import Cohort, Variable
from osa_bridge.modelling.encoding import term_name
from osa_bridge.modelling.model import Model
from osa_bridge.results.prevalence import log_odds_shift

INTERCEPT = "(Intercept)"
_FEWEST_COMPLETE = 0.95
"""With fewer complete rows, standard errors that take imputed cells as known are too small."""

Term = tuple[str, float]
"""A term's name, and how much of its column one unit of it is worth."""


def _terms(variable: Variable, cohort: Cohort) -> tuple[float, list[Term]]:
    """A column as a constant plus terms: the number as it is written, or else each answer."""
    if variable.kind == "continuous":
        reading = cohort.codebook.readings.get(variable.name)
        if reading and reading.reverse and reading.range:
            return sum(reading.range), [(variable.name, -1.0)]
        return 0.0, [(variable.name, 1.0)]
    scores = np.array(variable.scores)
    written = pd.to_numeric(np.array(variable.levels, dtype=object), errors="coerce").astype(float)
    if np.isfinite(written).all() and written[0] != written[-1]:
        step = (scores[-1] - scores[0]) / (written[-1] - written[0])
        if np.allclose(scores, (constant := scores[0] - step * written[0]) + step * written):
            return constant, [(variable.name, step)]
    steps = zip(variable.levels[1:], scores[1:] - scores[0], strict=True)
    return scores[0], [(term_name(variable.name, level), step) for level, step in steps]


def _has_valid_errors(model: Model, cohort: Cohort) -> bool:
    return (
        hasattr(model.estimator, "standard_errors_")
        and not model.estimator.undefined_
        and cohort.groups.is_unique
        and cohort.answers.notna().all(axis=1).mean() >= _FEWEST_COMPLETE
    )


def coefficients(model: Model, cohort: Cohort) -> pd.DataFrame:
    """`estimate` gives the model's risks. `fitted_odds_ratio` is as fitted, before calibration."""
    estimator, (calibration,) = model.estimator, model.recipe.calibrations
    columns = model.design.X.columns
    weights = np.ravel(estimator.coef_)
    valid = _has_valid_errors(model, cohort)
    errors = estimator.standard_errors_[1:] if valid else np.full(len(weights), np.nan)
    variables = {variable.name: variable for variable in cohort.variables}
    indicators = {name: item for item, each in model.encoder.nominal.items() for name in each}
    references = dict(model.encoder.references)
    constant, rows = np.ravel(estimator.intercept_)[0], []
    for column, weight, error in zip(columns, weights, errors, strict=True):
        if column in indicators:
            if reference := references.pop(indicators[column], None):
                rows.append((reference, 0.0, np.nan))
            rows.append((column, weight, error))
        elif column in variables:
            offset, terms = _terms(variables[column], cohort)
            constant += weight * offset
            rows += [(term, weight * step, error * abs(step)) for term, step in terms]

    table = pd.DataFrame([(INTERCEPT, np.nan, np.nan), *rows], columns=["term", "fitted", "error"])
    fitted, margin = table.pop("fitted"), ndtri(0.975) * table.pop("error")
    scale = calibration.slope / model.fitted.spread[0]
    shift = log_odds_shift(cohort.outcome.mean(), model.settings.prevalence)
    intercept = calibration.intercept + scale * (constant - model.fitted.centre[0]) + shift
    with np.errstate(over="ignore"):
        return table.assign(
            estimate=(scale * fitted).fillna(intercept),
            odds_ratio=np.exp(scale * fitted),
            fitted_odds_ratio=np.exp(fitted),
            low=np.exp(fitted - margin),
            high=np.exp(fitted + margin),
        )
