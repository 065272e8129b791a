"""Risks for new subjects, from a model refitted on a run's whole cohort."""

import os
from dataclasses import dataclass

import pandas as pd

from osa_bridge.cohort import load_cleaned, read_new_subjects
from osa_bridge.cohort.model import Cohort
from osa_bridge.errors import InputError, NotEstimableError
from osa_bridge.modelling.design import encode
from osa_bridge.modelling.fitting import Fit, fit_classifier
from osa_bridge.modelling.imputation import impute
from osa_bridge.modelling.protocols import PROTOCOLS
from osa_bridge.modelling.registry import METHODS, describe
from osa_bridge.results.manifest import Settings
from osa_bridge.results.metrics import classify
from osa_bridge.results.prevalence import adjust_risk
from osa_bridge.results.store import Run, load
from osa_bridge.study.jobs import model_seed
from osa_bridge.study.options import check_share, choose_engine, one_of

NOT_A_DIAGNOSIS = "Research output, not a diagnosis."


@dataclass(frozen=True)
class Prediction:
    risks: pd.DataFrame
    """`subject`, `probability`, `predicted`, `screen_positive`, `blanks` and `note`."""
    log: pd.DataFrame
    """What was done to the new file, such as answers unseen in the study being left blank."""
    model: str


def _refit(method_id: str, cohort: Cohort, new: pd.DataFrame, settings: Settings) -> Fit:
    method, protocol = METHODS[method_id], PROTOCOLS[settings.protocol]
    seed = model_seed(settings, None)
    try:
        # Only the native imputers keep a model that treats each new row on its own.
        filled, _ = impute(method.imputer, "native", cohort, new, protocol, seed)
        return fit_classifier(
            method, encode(method.encoding, cohort, filled, protocol), settings, seed
        )
    except NotEstimableError as error:
        raise InputError(
            f"{method.label} cannot be fitted. {error} Try another --method."
        ) from error


def _choose_subset(run: Run, cohort: Cohort, subset: str | None) -> str:
    if subset is None:
        return max(
            run.manifest.settings.subsets, key=lambda name: len(cohort.codebook.subsets[name])
        )
    return one_of("subset in this run named", subset, run.manifest.settings.subsets)


def _note(run: Run, prevalence: float | None) -> str:
    share = f"a prevalence of {prevalence:g}" if prevalence else "the study's share of cases only"
    synthetic = " The model was fitted to synthetic data." if run.manifest.synthetic else ""
    return f"{NOT_A_DIAGNOSIS} The risk holds for {share}.{synthetic}"


def predict(
    run: Run | str | os.PathLike[str],
    new: pd.DataFrame | str | os.PathLike[str],
    method: str,
    *,
    subset: str | None = None,
    prevalence: float | None = None,
    engine: str | None = None,
    sheet: str | None = None,
) -> Prediction:
    """Score new subjects with one of a run's classifiers.

    `subset` defaults to the run's largest; `prevalence` and `engine` default to the run's.
    """
    run = run if isinstance(run, Run) else load(run)
    stored = run.manifest.settings
    evaluated = [name for name in stored.methods if METHODS[name].kind == "classifier"]
    if run.manifest.command == "compare" or not evaluated:
        raise InputError(f"{run.folder} holds no classifier's study. Make one with `run`.")
    method = one_of("classifier in this run named", method, evaluated)
    check_share("--prevalence", prevalence)
    prevalence = prevalence or stored.prevalence
    chosen = choose_engine(engine or stored.engine)
    tune_in = stored.tune_in if chosen == "r" else chosen
    settings = stored.model_copy(update={"engine": chosen, "tune_in": tune_in})

    whole = load_cleaned(run.folder).cohort
    subset = _choose_subset(run, whole, subset)
    cohort = whole.subset(subset)
    needed = whole.codebook.model_copy(update={"variables": tuple(cohort.variables)})
    subjects = read_new_subjects(new, needed, sheet=sheet)
    answers, withheld = subjects.answers, subjects.withheld
    if len(withheld) == len(answers):
        raise InputError(
            f'No subject can be scored on subset "{subset}"; for the first, {withheld.iloc[0]}. '
            f"Correct the file, or choose with --subset among: {', '.join(stored.subsets)}."
        )
    scorable = answers.drop(withheld.index)
    fit = _refit(method, cohort, scorable, settings)

    risk = adjust_risk(fit.probability, float(cohort.outcome.mean()), prevalence)
    flagged = pd.NA if fit.threshold is None else (fit.probability >= fit.threshold).astype(int)
    scores = pd.DataFrame(
        {"probability": risk, "predicted": classify(risk), "screen_positive": flagged},
        index=scorable.index,
    ).astype({"predicted": "Int64", "screen_positive": "Int64"})
    notes = (subjects.notes + " " + _note(run, prevalence)).str.lstrip()
    risks = scores.reindex(answers.index).assign(
        blanks=answers.isna().sum(axis=1),
        note=("No risk: " + withheld + ".").reindex(answers.index).fillna(notes),
    )
    tested = run.metrics.query("metric == 'auc' and method == @method and subset == @subset")
    model = (
        f"{METHODS[method].name} ({describe(fit.estimator)}) on subset {subset}. "
        f"Its mean AUC on the study's test sets was {tested['value'].mean():.2f}."
    )
    return Prediction(risks.reset_index(), subjects.log, model)
