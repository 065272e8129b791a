"""How well one sample's subjects are ranked and graded, with intervals."""

from itertools import combinations

import numpy as np
from numpy.typing import ArrayLike

from osa_bridge.results.intervals import (
    UNDEFINED,
    Estimate,
    Floats,
    auc_trials,
    design_effect,
    score_interval,
    variance_of_mean,
    wald,
    within,
)
from osa_bridge.results.metrics import weighted_kappa


def _share_below(scores: Floats, others: Floats) -> Floats:
    """For each score, the share of the others that it beats. A tie counts as a half."""
    ordered = np.sort(others)
    return (ordered.searchsorted(scores) + ordered.searchsorted(scores, "right")) / (
        2 * len(others)
    )


def _placements(grade: np.ndarray, score: ArrayLike) -> tuple[float, Floats]:
    """The mean AUC over pairs of grades, and what each row adds to its error (DeLong 1988)."""
    scores, influence, aucs = np.asarray(score, dtype=float), np.zeros(len(grade)), []
    for low, high in combinations([grade == each for each in np.unique(grade)], 2):
        beats = _share_below(scores[high], scores[low])
        beaten = 1 - _share_below(scores[low], scores[high])
        aucs.append(beats.mean())
        for rows, placed in ((high, beats), (low, beaten)):
            influence[rows] += (placed - aucs[-1]) / np.sqrt(len(placed) * max(len(placed) - 1, 1))
    return float(np.mean(aucs)), influence / len(aucs)


def _variance(influence: Floats, groups: ArrayLike | None) -> float:
    return float(influence @ influence) * design_effect(influence, groups)


def distinct(numbers: np.ndarray) -> int:
    """How many subjects, or groups, these numbers stand for."""
    return int(np.count_nonzero(np.bincount(numbers)))


def subjects_per_grade(truth: ArrayLike, groups: ArrayLike | None) -> np.ndarray:
    """How many independent subjects have each of the grades that occur."""
    grade = np.asarray(truth)
    subject = np.arange(len(grade)) if groups is None else np.asarray(groups)
    return np.array([distinct(subject[grade == each]) for each in np.unique(grade)])


def concordance_trials(value: float, sizes: np.ndarray) -> float:
    """How many yes/no trials are as precise as an AUC, or an ordinal c, of grades this large."""
    if len(sizes) < 2:
        return 0
    if len(sizes) == 2:
        return auc_trials(value, *sizes)
    # Two classes of this size give the same variance where the score is noise.
    grades = len(sizes)
    weights = (2 * np.arange(grades) - grades + 1) / (grades * (grades - 1) / 2)
    each = 2 / (weights**2 / sizes).sum()
    return auc_trials(value, each, each)


def concordance(truth: ArrayLike, score: ArrayLike, groups: ArrayLike | None = None) -> Estimate:
    """The AUC with DeLong's interval; for more than two grades, the ordinal c likewise."""
    grade = np.asarray(truth)
    sizes = subjects_per_grade(grade, groups)
    if len(sizes) < 2:
        return UNDEFINED
    value, influence = _placements(grade, score)
    variance = _variance(influence, groups)
    if variance < 1e-20 or sizes.min() < 2:
        # DeLong's variance would call a perfect ranking certain, and cannot judge a lone case.
        return score_interval([value], 0, concordance_trials(value, sizes))
    return within(wald(value, variance), 0, 1)


def concordance_difference(
    truth: ArrayLike, first: ArrayLike, second: ArrayLike, groups: ArrayLike | None = None
) -> Estimate:
    """DeLong's paired test of two scores of the same subjects: the first's AUC less the other's."""
    grade = np.asarray(truth)
    if len(np.unique(grade)) < 2:
        return UNDEFINED
    (one, its), (other, others) = _placements(grade, first), _placements(grade, second)
    return wald(one - other, _variance(its - others, groups))


def agreement(truth: ArrayLike, predicted: ArrayLike, groups: ArrayLike | None = None) -> Estimate:
    """Quadratic weighted kappa, with the interval of Fleiss, Cohen and Everitt (1969)."""
    true, called = np.asarray(truth, dtype=float), np.asarray(predicted, dtype=float)
    kappa = weighted_kappa(true, called)
    if np.isnan(kappa):
        return UNDEFINED
    by_chance = true.var() + called.var() + (true.mean() - called.mean()) ** 2
    adds_to_chance = (true - called.mean()) ** 2 + (called - true.mean()) ** 2
    influence = ((1 - kappa) * adds_to_chance - (true - called) ** 2) / by_chance
    # Where one grade is always called, the influence is constant but for rounding.
    return within(wald(kappa, variance_of_mean(influence.round(12), groups)), -1, 1)
