"""Performance measures. The positive class is always the case; an undefined measure is NaN."""

from itertools import combinations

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


def confusion_metrics(truth: ArrayLike, predicted: ArrayLike) -> dict[str, float]:
    """The paper's six measures."""
    cells = 2 * np.asarray(truth, dtype=np.int64) + np.asarray(predicted, dtype=np.int64)
    tn, fp, fn, tp = np.bincount(cells, minlength=4).tolist()
    return {
        "accuracy": _ratio(tp + tn, len(cells)),
        "ppv": _ratio(tp, tp + fp),
        "npv": _ratio(tn, tn + fn),
        "sensitivity": _ratio(tp, tp + fn),
        "specificity": _ratio(tn, tn + fp),
        "f1": _ratio(2 * tp, 2 * tp + fp + fn),
    }


def auc(truth: ArrayLike, score: ArrayLike) -> NDArray[np.float64]:
    """The area under the ROC curve, for each ranking along the last axis of `score`."""
    positive = np.asarray(truth, dtype=bool)

    def pairs_won(scores: NDArray[np.float64]) -> float:
        cases, controls = scores[positive], np.sort(scores[~positive])
        twice = np.searchsorted(controls, cases, "left") + np.searchsorted(controls, cases, "right")
        return np.nan if np.isnan(scores).any() else twice.sum() / 2

    won = np.apply_along_axis(pairs_won, -1, np.asarray(score, dtype=float))
    return won * _ratio(1, int(positive.sum()) * int((~positive).sum()))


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
    grade, scores = np.asarray(truth), np.asarray(score)
    pairs = (np.isin(grade, pair) for pair in combinations(np.unique(grade), 2))
    aucs = [auc(grade[pair] == grade[pair].max(), scores[pair]) for pair in pairs]
    return _ratio(float(np.sum(aucs)), len(aucs))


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


def clustering_metrics(truth: ArrayLike, predicted: ArrayLike) -> dict[str, float]:
    """The paper's six measures and the adjusted Rand index."""
    # Imported here so that reading a run folder does not wait for scikit-learn.
    from sklearn.metrics import adjusted_rand_score

    return {**confusion_metrics(truth, predicted), "ari": adjusted_rand_score(truth, predicted)}
