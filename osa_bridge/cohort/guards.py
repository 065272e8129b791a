"""Checks against results that look better than they are."""

from collections.abc import Callable, Collection, Mapping, Sequence
from itertools import pairwise

import numpy as np
import pandas as pd

from osa_bridge.cohort.log import Log
from osa_bridge.cohort.model import Target
from osa_bridge.cohort.outcome import merging
from osa_bridge.cohort.thresholds import MAX_LEVELS
from osa_bridge.errors import InputError
from osa_bridge.wording import counted, listing

_FEWEST_TO_JUDGE = 5
"""With fewer answers from either class, a clean split may be chance."""
_SLIPS_IN_AN_ITEM, _SLIPS_IN_A_MEASUREMENT = 0.01, 0.03
"""A column that gives the outcome in all but this share of rows defines it, but for slips.

The best honest items come nearer than the best honest measurements.
"""
_SLIPS_IN_A_CLASS = 0.1
"""Any column is right about nearly everyone if the outcome is rare enough."""


def check_class_sizes(
    outcome: np.ndarray, included: np.ndarray, groups: np.ndarray, target: Target, least: int
) -> None:
    """Stop unless each class has `least` distinct subjects among those included."""

    def size(classes: list[int]) -> int:
        return len(np.unique(groups[included & np.isin(outcome, classes)]))

    merged = [[label] for label in range(target.classes)]
    sizes = list(map(size, merged))
    if min(sizes) >= least:
        return
    steps = {
        "those with too many blanks (max_blank_subject) are left out": not included.all(),
        "repeated rows are counted as one": sum(sizes) < included.sum(),
    }
    once = " and ".join(step for step, applies in steps.items() if applies)
    needed = f"{once and ' once '}{once}; at least {least} of each are needed to train and test"
    if not target.grades:
        raise InputError(
            f"There are {sizes[1]} positive and {sizes[0]} negative subjects{needed}. "
            "Check --positive, or add subjects."
        )
    while len(merged) > 1 and size(smallest := min(merged, key=size)) < least:
        # The smallest grade joins the smaller of its neighbours.
        pairs = ((low, high) for low, high in pairwise(merged) if smallest in (low, high))
        low, high = min(pairs, key=lambda pair: size(pair[0] + pair[1]))
        merged.remove(high)
        low += high
    counts = ", ".join(f"{grade}: {n:,}" for grade, n in zip(target.grades, sizes, strict=True))
    cure = f"Merge them with {merging(target, merged)}, or add" if merged[1:] else "Add"
    raise InputError(f"A grade has too few subjects ({counts}){needed}. {cure} subjects.")


def check_leaks(
    numbers: pd.DataFrame,
    outcome: np.ndarray,
    grades: Sequence[str],
    allowed: Collection[str],
    log: Log,
) -> None:
    """Stop if a column determines the outcome, and note those that come close.

    With grades it is enough to determine one cut between them, or one grade.
    """
    sides = {f' for "at least {grade}"': outcome >= k for k, grade in enumerate(grades) if k}
    sides |= {f' for "{grade}"': outcome == k for k, grade in enumerate(grades[:-1]) if k}
    contrasts = {which: side.astype(int) for which, side in sides.items()} or {"": outcome}
    leaks, suspects = {}, []
    for name, column in numbers.items():
        values = column.to_numpy()
        if how := _first_finding(_how_it_leaks, values, contrasts):
            if name in allowed:
                log.column(name, "suspect", f"determines the outcome {how}; kept on request")
            else:
                leaks[name] = how
        elif reason := _first_finding(_how_it_comes_close, values, contrasts):
            suspects.append(name)
            log.column(name, "suspect", f"{reason}; drop it if it follows from the diagnosis")
    if leaks:
        named = listing((f'"{name}" {how}' for name, how in leaks.items()), longest=200)
        close = f" Check {listing(suspects)} too, which comes close." if suspects else ""
        raise InputError(
            f"The outcome is determined by {named}, so the results would mean nothing. "
            f'Leave out what is not known at screening: --drop "{",".join(leaks)}".{close} '
            "To keep such a column, list it in allow_leaks under [cleaning] in the study file."
        )


def _first_finding(
    judge: Callable[[np.ndarray, np.ndarray], str | None],
    values: np.ndarray,
    contrasts: Mapping[str, np.ndarray],
) -> str | None:
    found = (how + which for which, side in contrasts.items() if (how := judge(values, side)))
    return next(found, None)


def _how_it_leaks(values: np.ndarray, outcome: np.ndarray) -> str | None:
    blank = np.isnan(values)
    wrong = int((blank != outcome).sum())
    if how := _leak("blanks", min(wrong, len(blank) - wrong), outcome, _SLIPS_IN_AN_ITEM):
        return how
    known = outcome[~blank]
    if min(known.sum(), len(known) - known.sum()) < _FEWEST_TO_JUDGE:
        return None
    if blank.mean() > 0.5 and 0 < outcome[blank].sum() < blank.sum():
        return None
    places, _ = pd.factorize(values[~blank], sort=True)
    positives = np.bincount(places, weights=known)
    negatives = np.bincount(places) - positives
    # The errors of "high is positive" at each cut; the opposite rule errs in every other row.
    errors = positives.cumsum() + negatives.sum() - negatives.cumsum()
    fewest = min(errors.min(), len(known) - errors.max())
    if len(positives) <= min(MAX_LEVELS, len(known) / _FEWEST_TO_JUDGE):
        fewest = np.minimum(positives, negatives).sum()
    share = _SLIPS_IN_A_MEASUREMENT if len(positives) > MAX_LEVELS else _SLIPS_IN_AN_ITEM
    return _leak("values", int(fewest), known, share)


def _leak(through: str, errors: int, outcome: np.ndarray, share: float) -> str | None:
    """The leak in words, if a rule for the outcome errs so seldom that its errors are slips."""
    smaller_class = min(outcome.sum(), len(outcome) - outcome.sum())
    if errors > max(1, share * len(outcome)) or errors >= _SLIPS_IN_A_CLASS * smaller_class:
        return None
    return f"through its {through}" + (f" in all but {counted(errors, 'row')}" if errors else "")


def _how_it_comes_close(values: np.ndarray, outcome: np.ndarray) -> str | None:
    """Judges two-valued columns only: the ends of an honest scale are often as one-sided."""
    answers = pd.unique(values[~np.isnan(values)])
    for answer in answers if len(answers) == 2 else ():
        positives, negatives = (values[outcome == label] == answer for label in (1, 0))
        if positives.mean() >= 0.8 and negatives.mean() < 0.05:
            return (
                f"{positives.mean():.0%} of the positive subjects give one answer, and only "
                f"{negatives.mean():.0%} of the others"
            )
        by_chance = outcome.mean() ** positives.sum()
        if positives.mean() >= 0.25 and not negatives.any() and by_chance < 1e-6:
            return "only positive subjects give one answer"
    return None
