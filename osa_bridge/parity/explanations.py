"""Why an estimator's answers differ from R's, and the cure, where the shape is a known one."""

import numpy as np
import pandas as pd
from scipy.special import expit, logit

from osa_bridge.estimators.base import Floats
from osa_bridge.parity import causes
from osa_bridge.parity.differences import worst
from osa_bridge.parity.pairing import Pair
from osa_bridge.parity.trials import Trial

Cause = tuple[str, str]
"""What is wrong, and its cure."""

NAMED = 3
"""How many subjects or columns an explanation names."""
EXPLAINED = 0.01
"""A cause is named if it leaves no more than this share of the largest difference."""
SATURATED = 1e-9
"""Nearer than this to 0 or 1, a probability has too few digits left to give its logit."""


def _logit_line(reference: Floats, candidate: Floats) -> tuple[float, float] | None:
    """The slope and intercept that turn R's logits into the candidate's, if any line does."""
    both = np.array([reference, candidate])
    usable = (np.minimum(both, 1 - both) > SATURATED).all(axis=0)
    if len(np.unique(reference[usable])) < 3:
        return None
    slope, intercept = np.polyfit(logit(reference[usable]), logit(candidate[usable]), deg=1)
    left = np.abs(expit(slope * logit(reference) + intercept) - candidate).max()
    return (slope, intercept) if left <= EXPLAINED * np.abs(candidate - reference).max() else None


def _scaling(slope: float, rows: int) -> Cause:
    scaled = f"Its logits are R's scaled by {slope:.4f}"
    if fraction := causes.denominators(slope, [rows]):
        named, used, wanted = fraction
        return (
            f"{scaled}, {named}: its covariance has the denominator {used} where R's has {wanted}.",
            f"Divide the scatter by {wanted}.",
        )
    return f"{scaled}.", "Check the denominator of a variance, or the strength of a penalty."


def _shift(intercept: float, share: float) -> Cause:
    shifted = f"Its logits are R's plus a constant shift of {intercept:+.4f}"
    if np.isclose(intercept, -logit(share), rtol=1e-3):
        return f"{shifted}: it has uniform priors.", "Take the classes' shares for the priors."
    return f"{shifted}.", "Check the class priors, or the intercept."


def _of_risks(reference: Floats, candidate: Floats, y: np.ndarray) -> Cause | None:
    # Loose, so that it holds between two seeds of a random method as well.
    if np.abs(1 - candidate - reference).mean() < 0.5 * np.abs(candidate - reference).mean():
        swapped = "Its probabilities are swapped between the classes."
        return swapped, "Put the columns in the order of classes_."
    if np.isin(candidate, (0, 1)).all() and not np.isin(reference, (0, 1)).all():
        return "It gives only 0 and 1, as class labels would.", "Return probabilities."
    if (candidate == candidate.astype(np.float32)).all():
        return None
    if line := _logit_line(reference, candidate):
        slope, intercept = line
        return _shift(intercept, y.mean()) if abs(slope - 1) < 1e-5 else _scaling(slope, len(y))
    return None


def known_cause(trial: Trial, reference: Floats, candidate: Floats) -> Cause | None:
    """The slip that turns R's answer into the candidate's."""
    # A port that reached a probe has given probabilities before.
    if trial.is_binary and trial.is_derived and np.isin(candidate, (0, 1)).all():
        return "Its probabilities are all 0 or 1 there.", "Look for a singular matrix or overflow."
    if trial.is_binary and (found := _of_risks(reference, candidate, trial.outcome.codes)):
        return found
    difference = worst([Pair((), reference, candidate, [None])], [reference != candidate])
    # Nothing of an estimator's answer can be declared free.
    said = difference and causes.cause(difference, [len(trial.X)])
    return (said.partition(" If that is as good")[0], "") if said else None


def spread_and_shift(reference: Floats, candidate: Floats) -> str:
    """What a gap between two stacks of answers is made of."""
    ours, theirs = (side.var(axis=0, ddof=1).mean() for side in (candidate, reference))
    apart = np.mean((candidate.mean(axis=0) - reference.mean(axis=0)) ** 2)
    # Two means of few seeds are apart by chance alone, by this much.
    shift = np.sqrt(max(0, apart - (ours + theirs) / len(reference)))
    return (
        f"Its mean answer is {shift:.2g} from R's, and its standard deviation over seeds is "
        f"{np.sqrt(ours):.2g} against R's {np.sqrt(theirs):.2g}."
    )


def furthest_subjects(subjects: np.ndarray, reference: Floats, candidate: Floats) -> str:
    places = np.argsort(-np.abs(candidate - reference), kind="stable")[:NAMED]
    named = (f"{subjects[i]} ({candidate[i]:.6g} against {reference[i]:.6g})" for i in places)
    return f"The subjects that differ most are {', '.join(named)}."


def furthest(trial: Trial, reference: Floats, candidate: Floats) -> str:
    """Where the difference is largest: in which subjects, columns or singular values."""
    error = np.abs(candidate - reference)
    if trial.kind == "exploration":
        values = error[: min(trial.X.shape)].max()
        return f"The singular values differ by up to {values:.2g} of the matrix's norm."
    table = pd.DataFrame(trial.case[-1])
    if trial.kind != "imputation":
        subjects = table.index.to_numpy().repeat(len(error) // len(table))
        return furthest_subjects(subjects, reference, candidate)
    column_of = np.resize(np.nonzero(table.isna().to_numpy())[1], len(error))
    columns = list(dict.fromkeys(table.columns[column_of[np.argsort(-error)]]))[:NAMED]
    return f"The imputed values differ most in {', '.join(map(str, columns))}."
