"""Performance measures. The positive class is always the case; an undefined measure is NaN."""

from itertools import combinations
from math import comb

import numpy as np
from numpy.typing import ArrayLike, NDArray

PAPER_METRICS = ("accuracy", "ppv", "npv", "sensitivity", "specificity", "f1")


def classify(probability: ArrayLike) -> NDArray[np.int64]:
    """The one decision rule of every method and engine: positive above one half."""
    return (np.asarray(probability) > 0.5).astype(np.int64)


def screen(risks: ArrayLike, thresholds: ArrayLike) -> NDArray[np.bool_]:
    """Who is flagged at each cut. A flag at a higher cut is one at every lower cut too."""
    reached = np.greater_equal(risks, thresholds)
    return np.logical_or.accumulate(reached[:, ::-1], axis=1)[:, ::-1]


def _ratio(part: float, whole: float) -> float:
    return part / whole if whole else np.nan


def _cells(truth: ArrayLike, predicted: ArrayLike) -> NDArray[np.intp]:
    """The 2x2 table: a row per true class, controls first."""
    cell = 2 * np.asarray(truth, dtype=np.int64) + np.asarray(predicted, dtype=np.int64)
    return np.bincount(cell, minlength=4).reshape(2, 2)


def confusion_metrics(truth: ArrayLike, predicted: ArrayLike) -> dict[str, float]:
    """The paper's six measures."""
    (tn, fp), (fn, tp) = _cells(truth, predicted).tolist()
    return {
        "accuracy": _ratio(tp + tn, tp + tn + fp + fn),
        "ppv": _ratio(tp, tp + fp),
        "npv": _ratio(tn, tn + fn),
        "sensitivity": _ratio(tp, tp + fn),
        "specificity": _ratio(tn, tn + fp),
        "f1": _ratio(2 * tp, 2 * tp + fp + fn),
    }


def _share_won(cases: NDArray[np.float64], controls: NDArray[np.float64]) -> float:
    """The share of pairs in which the case scores higher. A tie counts as a half."""
    if np.isnan(cases).any() or np.isnan(controls).any():
        return np.nan
    # Sorted cases are found several times faster.
    cases, controls = np.sort(cases), np.sort(controls)
    twice = controls.searchsorted(cases, "left") + controls.searchsorted(cases, "right")
    return float(twice.sum() / 2 * _ratio(1, len(cases) * len(controls)))


def auc(truth: ArrayLike, score: ArrayLike) -> NDArray[np.float64]:
    """The area under the ROC curve, for each ranking along the last axis of `score`."""
    case, scores = np.asarray(truth, dtype=bool), np.asarray(score, dtype=float)
    return np.apply_along_axis(lambda row: _share_won(row[case], row[~case]), -1, scores)[()]


def brier(truth: ArrayLike, probability: ArrayLike) -> NDArray[np.float64]:
    """The mean squared error of the risks along the last axis of `probability`."""
    return np.mean((np.asarray(probability) - np.asarray(truth)) ** 2, axis=-1)


def classifier_metrics(truth: ArrayLike, probability: ArrayLike) -> dict[str, float]:
    """The paper's six measures, the AUC and the Brier score."""
    return {
        **confusion_metrics(truth, classify(probability)),
        "auc": float(auc(truth, probability)),
        "brier": float(brier(truth, probability)),
    }


def median_grade(reached: ArrayLike) -> NDArray[np.int64]:
    """The predicted grade: the median of the distribution given by the risks of each cut."""
    return classify(reached).sum(axis=-1)


def ordinal_c(truth: ArrayLike, score: ArrayLike) -> float:
    """The mean AUC over the pairs of grades that occur."""
    grade, scores = np.asarray(truth), np.asarray(score, dtype=float)
    by_grade = [scores[grade == each] for each in np.unique(grade)]
    aucs = [_share_won(higher, lower) for lower, higher in combinations(by_grade, 2)]
    return _ratio(sum(aucs), len(aucs))


def weighted_kappa(truth: ArrayLike, predicted: ArrayLike) -> float:
    """Cohen's kappa with quadratic weights, for grades numbered in their order."""
    true, called = np.asarray(truth), np.asarray(predicted)
    by_chance = true.var() + called.var() + (true.mean() - called.mean()) ** 2
    return float(1 - _ratio(np.mean((true - called) ** 2), by_chance))


def graded_metrics(truth: ArrayLike, reached: ArrayLike) -> dict[str, float]:
    """Ordinal c, the ranked probability score and weighted kappa.

    `truth` holds grades from 0, and `reached` a column for each cut: the risk of reaching it.
    """
    grade, risks = np.asarray(truth), np.asarray(reached, dtype=float)
    return {
        "ordinal_c": ordinal_c(grade, risks.sum(axis=1)),
        "rps": float(brier(grade[:, None] > np.arange(risks.shape[1]), risks).mean()),
        "kappa": weighted_kappa(grade, median_grade(risks)),
    }


def adjusted_rand_index(truth: ArrayLike, predicted: ArrayLike) -> float:
    """Hubert and Arabie's index of two labellings with 0 and 1."""
    cells = _cells(truth, predicted)
    both, by_truth, by_call, pairs = (
        sum(comb(count, 2) for count in np.ravel(counts).tolist())
        for counts in (cells, cells.sum(axis=1), cells.sum(axis=0), cells.sum())
    )
    most = pairs * (by_truth + by_call) - 2 * by_truth * by_call
    return 2 * (pairs * both - by_truth * by_call) / most if most else 1.0


def clustering_metrics(truth: ArrayLike, predicted: ArrayLike) -> dict[str, float]:
    """The paper's six measures and the adjusted Rand index."""
    return {**confusion_metrics(truth, predicted), "ari": adjusted_rand_index(truth, predicted)}
