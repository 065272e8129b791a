"""The work that one task does in a worker process. Each job returns tables."""

import time
from pkgutil import resolve_name

import numpy as np
import pandas as pd

from osa_bridge.cohort.model import Cleaned, Cohort
from osa_bridge.errors import NotEstimableError
from osa_bridge.modelling.design import Filled, encode
from osa_bridge.modelling.fitting import fit_classifier, recorded_parameters
from osa_bridge.modelling.imputation import impute
from osa_bridge.modelling.protocols import PROTOCOLS
from osa_bridge.modelling.registry import METHODS, create, describe
from osa_bridge.modelling.splits import Mask, derived_seed
from osa_bridge.modelling.unsupervised.inputs import Inputs
from osa_bridge.results.manifest import Settings
from osa_bridge.results.metrics import classifier_metrics, classify
from osa_bridge.results.schema import FitKey, Tables

FILLED = "filled"
"""The table that an imputation hands to the tasks that wait for it. It is not a result."""


def model_seed(settings: Settings, split: int | None) -> int:
    return derived_seed(settings.seed, split or 0, 1)


def _columns_of(cohort: Cohort, filled: pd.DataFrame) -> pd.DataFrame:
    columns = [name for name in cohort.answers if name in filled]
    if not columns:
        raise NotEstimableError("Every column of the subset is blank.")
    return filled[columns].set_axis(cohort.answers.index)


def imputation(key: FitKey, cohort: Cohort, test: Mask, settings: Settings) -> Tables:
    started = time.perf_counter()
    filled, estimator = impute(
        key.method,
        key.engine,
        cohort.rows(~test),
        cohort.answers[test],
        PROTOCOLS[settings.protocol],
        model_seed(settings, key.split),
    )
    row = key.fit_row(
        implementation=describe(estimator),
        parameters=recorded_parameters(estimator),
        notes=getattr(estimator, "notes_", ["There was no blank to fill."]),
        seconds=time.perf_counter() - started,
    )
    return {"fits": row, FILLED: pd.concat([filled.train, filled.new]).loc[cohort.answers.index]}


def classification(
    key: FitKey, cohort: Cohort, test: Mask, settings: Settings, filled: pd.DataFrame
) -> Tables:
    started = time.perf_counter()
    method, numbers = METHODS[key.method], _columns_of(cohort, filled)
    protocol, seed = PROTOCOLS[settings.protocol], model_seed(settings, key.split)
    try:
        rows = Filled(numbers[~test], numbers[test])
        design = encode(method.encoding, cohort.rows(~test), rows, protocol)
        fit = fit_classifier(method, design, settings, seed)
    except NotEstimableError as error:
        refused_by = describe(create(method, key.engine))
        return {"fits": key.fit_row("not_estimable", implementation=refused_by, notes=[str(error)])}
    details = resolve_name(method.details)(key, fit) if method.details else {}
    truth = np.asarray(cohort.outcome)[test]
    return {
        "fits": key.fit_row(
            implementation=describe(fit.estimator),
            parameters=recorded_parameters(fit.estimator),
            notes=fit.notes,
            seconds=time.perf_counter() - started,
            threshold=fit.threshold,
        ),
        "predictions": key.rows(
            subject=cohort.answers.index[test],
            truth=truth,
            predicted=classify(fit.probability),
            probability=fit.probability,
        ),
        "metrics": key.metric_rows(classifier_metrics(truth, fit.probability)),
        **details,
    }


def description(
    key: FitKey, job: str, cleaned: Cleaned, settings: Settings, filled: pd.DataFrame
) -> Tables:
    """A clustering or an exploration, which uses every subject at once."""
    cohort, labelled = cleaned.cohort.subset(key.subset), cleaned.labelled.subset(key.subset)
    inputs = Inputs(key.method, key.subset, cohort, labelled, _columns_of(cohort, filled), settings)
    return resolve_name(job)(inputs)
