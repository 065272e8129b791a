"""The work that one task does in a worker process. Each job returns tables."""

from pkgutil import resolve_name

import pandas as pd

from osa_bridge.cohort.model import Cleaned, Cohort
from osa_bridge.errors import NotEstimableError
from osa_bridge.execution.tasks import FILLED
from osa_bridge.modelling.imputation import Imputation
from osa_bridge.modelling.model import Model, recorded_parameters
from osa_bridge.modelling.probes import probe_rows
from osa_bridge.modelling.registry import METHODS, describe, method_for
from osa_bridge.modelling.splits import Mask, model_seed
from osa_bridge.modelling.unsupervised.inputs import Inputs
from osa_bridge.results.manifest import Settings
from osa_bridge.results.metrics import classifier_metrics, classify
from osa_bridge.results.schema import FitKey, Tables

FINAL = 0
"""The split number of a task that fits a final model, on every subject."""


def _columns_of(cohort: Cohort, filled: pd.DataFrame) -> pd.DataFrame:
    columns = [name for name in cohort.answers if name in filled]
    if not columns:
        raise NotEstimableError("Every column of the subset is blank.")
    return filled[columns].iloc[: len(cohort.answers)].set_axis(cohort.answers.index)


def imputation(key: FitKey, cohort: Cohort, test: Mask, settings: Settings) -> Tables:
    """The cohort's rows completed, followed by its probe rows if final models will need them."""
    method, seed = METHODS[key.method], model_seed(settings, key.split)
    fitted = Imputation(method, key.engine, cohort.rows(~test), settings.leak_free, seed)
    filled = pd.concat([fitted.training_rows(), fitted.transform(cohort.answers[test])])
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
    key: FitKey, cohort: Cohort, test: Mask, settings: Settings, filled: pd.DataFrame
) -> Tables:
    """A split's model and its test predictions, or a final model and its probes."""
    method, numbers = method_for(key.method), _columns_of(cohort, filled)
    model = Model(method, settings, model_seed(settings, key.split))
    try:
        model.fit(cohort.rows(~test), numbers[~test])
    except NotEstimableError as error:
        refused_by = describe(method.create(key.engine))
        return {"fits": key.fit_row("not_estimable", implementation=refused_by, notes=[str(error)])}
    if key.split == FINAL:
        model.recipe.probes = model.predict_filled(filled.iloc[len(numbers) :]).tolist()
        return {"fits": _fit_row(key, model)}
    truth, risks = cohort.outcome.to_numpy()[test], model.predict_filled(numbers[test])
    return {
        "fits": _fit_row(key, model),
        "predictions": key.rows(
            subject=numbers.index[test], truth=truth, predicted=classify(risks), probability=risks
        ),
        "metrics": key.metric_rows(classifier_metrics(truth, risks)),
        **(resolve_name(method.job)(key, model) if method.job else {}),
    }


def _fit_row(key: FitKey, model: Model) -> pd.DataFrame:
    return key.fit_row(
        implementation=describe(model.estimator),
        parameters=recorded_parameters(model.method, model.estimator),
        notes=model.notes,
        threshold=model.recipe.threshold,
        defined=not getattr(model.estimator, "undefined_", None),
        recipe=model.recipe.model_dump_json(),
    )


def description(
    key: FitKey, job: str, cleaned: Cleaned, settings: Settings, filled: pd.DataFrame
) -> Tables:
    """A clustering or an exploration, which uses every subject at once."""
    cohort, labelled = cleaned.cohort.subset(key.subset), cleaned.labelled.subset(key.subset)
    return resolve_name(job)(Inputs(key, cohort, labelled, _columns_of(cohort, filled), settings))
