"""Risks for new subjects, from a model refitted on a run's whole cohort."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from osa_bridge.cohort import read_new_subjects
from osa_bridge.cohort.readers import Data, PathLike
from osa_bridge.errors import InputError
from osa_bridge.modelling.model import Recipe
from osa_bridge.results.manifest import CONFIDENCE, Settings
from osa_bridge.results.measures import at_cut
from osa_bridge.results.metrics import screen
from osa_bridge.results.store import Run, load
from osa_bridge.study.final_model import final_model
from osa_bridge.study.options import check_prevalence

NOT_A_DIAGNOSIS = "Research output, not a diagnosis."
DECIMALS = 4


@dataclass(frozen=True)
class Prediction:
    risks: pd.DataFrame
    """`subject`, `probability`, `screen_positive`, `blanks` and `note`."""
    log: pd.DataFrame
    """What was done to the new file, such as answers unseen in the study being left blank."""
    model: str
    """The model, how well it did, and its screening cut, in words."""
    cuts: tuple[float, ...]
    """The risk from which a subject is flagged. With grades, that of each cut."""

    def rounded(self) -> pd.DataFrame:
        """`risks` as a file holds them. No risk is rounded to a certainty."""
        least, numbers = 10**-DECIMALS, self.risks.select_dtypes(float)
        return self.risks.assign(**numbers.clip(least, 1 - least).round(DECIMALS))


def _note(run: Run, prevalence: float | None) -> str:
    share = f"a prevalence of {prevalence:g}" if prevalence else "the study's share of cases only"
    synthetic = " The model was fitted to synthetic data." if run.manifest.synthetic else ""
    return f"{NOT_A_DIAGNOSIS} The risk holds for {share}.{synthetic}"


def _columns(risks: np.ndarray, flags: np.ndarray, settings: Settings) -> dict[str, np.ndarray]:
    if not (grades := settings.grades):
        return {"probability": risks[:, 0], "screen_positive": flags[:, 0]}
    each = -np.diff(risks, prepend=1, append=0)
    return {
        **{f"probability_{grade}": each[:, place] for place, grade in enumerate(grades)},
        "screen_positive": flags[:, 0],
        **{at_cut("screen", cut): flags[:, place] for place, cut in enumerate(settings.cuts)},
    }


def _cut_sentences(recipe: Recipe, cuts: np.ndarray, settings: Settings) -> Iterator[str]:
    names = [f" for {at_cut('grades ', cut)}" for cut in settings.cuts] or [""]
    for name, cut, promised in zip(names, cuts, recipe.promised, strict=True):
        yield (
            f"The screening cut{name} is a risk of {cut:.{DECIMALS}f}. With {CONFIDENCE:.0%} "
            f"confidence it flags {int(100 * promised + 1e-9)}% of cases or more."
        )
        if promised < settings.sensitivity:
            yield f"There were too few cases to promise {settings.sensitivity:.0%}."


def predict(
    run: Run | PathLike,
    new: Data,
    method: str | None = None,
    *,
    subset: str | None = None,
    prevalence: float | None = None,
    engine: str | None = None,
    sheet: str | None = None,
) -> Prediction:
    """Give new subjects a calibrated risk and a screening flag.

    Parameters
    ----------
    run : Run or path
        A finished study.
    new : path or DataFrame
        New subjects, with the study's column names. They are read by the study's rules.
    method, subset : str, optional
        By default the run's own choice. Another method takes the run's largest subset.
    prevalence : float, optional
        The share of cases among such subjects; by default the run's. It moves no flag.
    engine : {"r", "native"}, optional
        By default the run's. Either must give the risks that the run stored.
    sheet : str, optional
        The sheet or R frame to read.

    Returns
    -------
    risks, cuts, model, log
        As attributes: each subject's risk and flag, the screening cut of each grade or of the one
        outcome, the model in words, and what was done to the file.
    """
    run = run if isinstance(run, Run) else load(run)
    stored = run.manifest.settings
    check_prevalence(prevalence, stored.grades)
    prevalence = prevalence or stored.prevalence
    final = final_model(run, method, subset, engine)
    subjects = read_new_subjects(new, final.codebook, sheet=sheet)
    answers, withheld = subjects.answers, subjects.withheld
    if len(withheld) == len(answers):
        raise InputError(
            f'No subject can be scored on subset "{final.subset}"; for the first, '
            f"{withheld.iloc[0]}. Correct the file, or choose with --subset among: "
            f"{', '.join(stored.subsets)}."
        )
    scorable, model = answers.drop(withheld.index), final.fit()
    in_study, thresholds = model.predict(scorable), model.recipe.thresholds

    risks, cuts = (final.at_prevalence(each, prevalence) for each in (in_study, thresholds))
    scores = pd.DataFrame(_columns(risks, screen(in_study, thresholds), stored), scorable.index)
    scores = scores.astype(dict.fromkeys(scores.select_dtypes(bool), "Int64"))
    notes = (subjects.notes + " " + _note(run, prevalence) + final.warning).str.lstrip()
    table = scores.reindex(answers.index).assign(
        blanks=answers.isna().sum(axis=1),
        note=("No risk: " + withheld + ".").reindex(answers.index).fillna(notes),
    )
    described = " ".join([final.description(model), *_cut_sentences(model.recipe, cuts, stored)])
    return Prediction(table.reset_index(), subjects.log, described, tuple(cuts.tolist()))
