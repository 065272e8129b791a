"""Risks for new subjects, from a model refitted on a run's whole cohort."""

import os
from dataclasses import dataclass

import pandas as pd

from osa_bridge.cohort import read_new_subjects
from osa_bridge.errors import InputError
from osa_bridge.results.metrics import classify
from osa_bridge.results.prevalence import adjust_risk
from osa_bridge.results.store import Run, load
from osa_bridge.study.final_model import final_model
from osa_bridge.study.options import check_share

NOT_A_DIAGNOSIS = "Research output, not a diagnosis."


@dataclass(frozen=True)
class Prediction:
    risks: pd.DataFrame
    """`subject`, `probability`, `predicted`, `screen_positive`, `blanks` and `note`."""
    log: pd.DataFrame
    """What was done to the new file, such as answers unseen in the study being left blank."""
    model: str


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
    check_share("--prevalence", prevalence)
    prevalence = prevalence or stored.prevalence
    final = final_model(run, method, subset, engine)
    cohort, subset = final.cohort, final.subset
    needed = cohort.codebook.model_copy(update={"variables": tuple(cohort.variables)})
    subjects = read_new_subjects(new, needed, sheet=sheet)
    answers, withheld = subjects.answers, subjects.withheld
    if len(withheld) == len(answers):
        raise InputError(
            f'No subject can be scored on subset "{subset}"; for the first, {withheld.iloc[0]}. '
            f"Correct the file, or choose with --subset among: {', '.join(stored.subsets)}."
        )
    scorable = answers.drop(withheld.index)
    model = final.fit()
    probability, cut = model.predict(scorable), model.recipe.threshold

    risk = adjust_risk(probability, float(cohort.outcome.mean()), prevalence)
    flagged = pd.NA if cut is None else (probability >= cut).astype(int)
    scores = pd.DataFrame(
        {"probability": risk, "predicted": classify(risk), "screen_positive": flagged},
        index=scorable.index,
    ).astype({"predicted": "Int64", "screen_positive": "Int64"})
    notes = (subjects.notes + " " + _note(run, prevalence)).str.lstrip()
    risks = scores.reindex(answers.index).assign(
        blanks=answers.isna().sum(axis=1),
        note=("No risk: " + withheld + ".").reindex(answers.index).fillna(notes),
    )
    return Prediction(risks.reset_index(), subjects.log, final.description(model))
