"""The work that one task does in a worker process. Each job returns tables."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import compress
from pkgutil import resolve_name

import numpy as np
import pandas as pd

from osa_bridge.cohort.model import Cleaned, Cohort
from osa_bridge.errors import NotEstimableError
from osa_bridge.execution.tasks import FILLED
from osa_bridge.modelling.card import card_items, card_lengths, card_risks
from osa_bridge.modelling.equation import coefficients
from osa_bridge.modelling.imputation import Imputation, Unfilled
from osa_bridge.modelling.method import describe
from osa_bridge.modelling.model import Model, Recipe, recorded_parameters
from osa_bridge.modelling.probes import probe_rows
from osa_bridge.modelling.registry import METHODS, method_for
from osa_bridge.modelling.reliance import MOST_ROWS, reliance
from osa_bridge.modelling.splits import FINAL, Mask, draw_sample, model_seed, training_rows
from osa_bridge.modelling.unsupervised.inputs import Inputs
from osa_bridge.results.manifest import Settings
from osa_bridge.results.metrics import classifier_metrics, classify, graded_metrics, screen
from osa_bridge.results.schema import FitKey, Tables, flags_everyone

_FIRST_ROWS = 200


def _unfilled(cohort: Cohort) -> pd.DataFrame:
    """For a method that waits for no imputation: the cohort's rows and probe rows, with blanks."""
    return pd.concat([cohort.codes(), Unfilled(cohort).transform(probe_rows(cohort.answers))])


def _columns_of(cohort: Cohort, filled: pd.DataFrame) -> pd.DataFrame:
    columns = [name for name in cohort.answers if name in filled]
    if not columns:
        raise NotEstimableError("Every column of the subset is blank.")
    return filled[columns].iloc[: len(cohort.answers)].set_axis(cohort.answers.index)


def imputation(key: FitKey, cohort: Cohort, test: Mask, settings: Settings) -> Tables:
    """The cohort's rows completed, followed by its probe rows if final models will need them."""
    method, seed = METHODS[key.method], model_seed(settings, key.split)
    train = training_rows(cohort, test)
    fitted = Imputation(method, key.engine, cohort.rows(train), settings.leak_free, seed)
    filled = pd.concat([fitted.training_rows(), fitted.transform(cohort.answers[~train])])
    filled = filled.loc[cohort.answers.index]
    if settings.leak_free and key.split is None:
        filled = pd.concat([filled, fitted.transform(probe_rows(cohort.answers))])
    row = key.fit_row(
        implementation=describe(fitted.estimator),
        parameters=recorded_parameters(method, fitted.estimator),
        notes=getattr(fitted.estimator, "notes_", ["There was no blank to fill."]),
    )
    return {"fits": row, FILLED: filled}


def classification(
    key: FitKey, cohort: Cohort, test: Mask, settings: Settings, filled: pd.DataFrame | None = None
) -> Tables:
    """A split's model and its test predictions, or a final model and its probes."""
    filled = _unfilled(cohort) if filled is None else filled
    method, numbers = method_for(key.method), _columns_of(cohort, filled)
    model = Model(method, settings, model_seed(settings, key.split), calibrated=settings.leak_free)
    train = training_rows(cohort, test)
    try:
        model.fit(cohort.rows(train), numbers[train])
    except NotEstimableError as error:
        refused_by = describe(model.method.create(key.engine))
        return {"fits": key.fit_row("not_estimable", implementation=refused_by, notes=[str(error)])}
    if key.split == FINAL:
        model.notes += map(flags_everyone, _cuts_that_clear_nobody(model, numbers))
    tables = {"fits": _fit_row(key, model, filled.iloc[len(numbers) :])}
    if key.split != FINAL:
        risks, details = model.predict_filled(numbers[test]), method.job
        tables |= scored(key, cohort.outcome[test], risks, model.recipe.thresholds, settings.cuts)
        tables |= resolve_name(details)(key, model) if details else {}
    elif method.linear and not (settings.grades or method.has_card):
        tables["coefficients"] = replace(key, split=None).rows(**coefficients(model, cohort))
    if method.has_card:
        tables["card_items"] = card_items(stored := replace(key, split=key.split or None), model)
        if key.split == FINAL:
            tables["card_risks"] = card_risks(stored, model)
        else:
            tables["card_lengths"] = card_lengths(key, model, numbers[test], cohort.outcome[test])
    return tables


def _cuts_that_clear_nobody(model: Model, numbers: pd.DataFrame) -> list[str | None]:
    """Some of the first rows are nearly always cleared, so the rest are seldom scored."""
    cuts = model.settings.cuts or (None,)
    for rows in (numbers.iloc[:_FIRST_ROWS], numbers):
        all_flagged = screen(model.predict_filled(rows), model.recipe.thresholds).all(axis=0)
        if not all_flagged.any():
            break
    return list(compress(cuts, all_flagged))


def _fit_row(key: FitKey, model: Model, probes: pd.DataFrame) -> pd.DataFrame:
    recipe = model.recipe
    if key.split == FINAL:
        recipe.probes = model.fingerprint(probes).tolist()
    return key.fit_row(
        implementation=describe(model.estimator),
        parameters=recorded_parameters(model.method, model.estimator),
        notes=model.notes,
        threshold=recipe.thresholds[0] if len(recipe.thresholds) == 1 else None,
        defined=not getattr(model.estimator, "undefined_", None),
        recipe=recipe.model_dump_json(),
        held_out_auc=recipe.held_out_auc,
        promised=min(recipe.promised, default=None),
    )


def scored(
    key: FitKey,
    outcome: pd.Series,
    risks: np.ndarray,
    thresholds: Sequence[float],
    cuts: Sequence[str],
) -> Tables:
    """The predictions and metrics of some subjects' risks. Each cut of the grades is a variant."""
    predictions, metrics = [], []
    for cut, risk in enumerate(risks.T):
        at_cut = replace(key, variant=cuts[cut] if cuts else None)
        truth = (outcome.to_numpy() > cut).astype(np.int64)
        predictions.append(
            at_cut.rows(
                subject=outcome.index,
                truth=truth,
                predicted=classify(risk),
                probability=risk,
                threshold=thresholds[cut] if thresholds else np.nan,
            )
        )
        metrics.append(at_cut.metric_rows(classifier_metrics(truth, risk)))
    if cuts:
        metrics.append(key.metric_rows(graded_metrics(outcome.to_numpy(), risks)))
    return {"predictions": pd.concat(predictions), "metrics": pd.concat(metrics)}


def shuffling(
    key: FitKey,
    cohort: Cohort,
    test: Mask,
    settings: Settings,
    recipe: str,
    filled: pd.DataFrame | None = None,
) -> Tables:
    """A split's model fitted again, and what it relies on among that split's test rows."""
    filled = _unfilled(cohort) if filled is None else filled
    numbers, train = _columns_of(cohort, filled), training_rows(cohort, test)
    model = Model(method_for(key.method), settings, model_seed(settings, key.split))
    model.fit(cohort.rows(train), numbers[train], Recipe.model_validate_json(recipe))
    tested = cohort.rows(test)
    kept = draw_sample(tested.outcome, tested.groups, MOST_ROWS, model.seed)
    falls = reliance(model, numbers[test][kept], tested.outcome.to_numpy()[kept])
    return {"reliance": replace(key, variant=None).rows(variable=falls.index, value=falls.array)}


def description(
    key: FitKey, job: str, cleaned: Cleaned, settings: Settings, filled: pd.DataFrame
) -> Tables:
    """A clustering or an exploration, which uses every subject at once."""
    cohort, labelled = cleaned.cohort.subset(key.subset), cleaned.labelled.subset(key.subset)
    # These methods know two groups: with grades, the lowest and all the others.
    cohort, labelled = (replace(c, outcome=c.outcome.clip(upper=1)) for c in (cohort, labelled))
    return resolve_name(job)(Inputs(key, cohort, labelled, _columns_of(cohort, filled), settings))
