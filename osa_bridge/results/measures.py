"""Every measure of one model with its interval: in one sample, over splits, or over sites."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import pairwise
from typing import Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from osa_bridge.results.calibration import (
    brier_score,
    calibration_intercept,
    calibration_slope,
    observed_expected,
)
from osa_bridge.results.discrimination import (
    agreement,
    concordance,
    concordance_trials,
    distinct,
    subjects_per_grade,
)
from osa_bridge.results.intervals import (
    UNDEFINED,
    Estimate,
    Floats,
    mean_interval,
    proportion,
    score_interval,
    within,
)
from osa_bridge.results.metrics import median_grade, ordinal_c, screen, weighted_kappa

Mask = NDArray[np.bool_]
Measures = dict[str, Estimate]
Pending = dict[str, Callable[[], Estimate]]
"""Measures that are computed when they are called."""

FEWEST_OF_A_CLASS = 5
"""A subgroup's or a site's measure is withheld if it rests on fewer cases, or controls."""

_CALIBRATION = {
    "calibration_slope": calibration_slope,
    "calibration_intercept": calibration_intercept,
    "observed_expected": observed_expected,
}
_PREDICTIVE = ("ppv", "npv", "f1", "screen_ppv", "screen_npv")
_NEED_BOTH = ("auc", "calibration_slope", "calibration_intercept", *_PREDICTIVE)
_NEED_CASES = (*_NEED_BOTH, "sensitivity", "screen_sensitivity")
_NEED_CONTROLS = (*_NEED_BOTH, "specificity", "screen_specificity")


def at_cut(metric: str, cut: str | None) -> str:
    """The name of a two-class metric at a cut between grades, as `auc>=moderate` or `auc>=5`."""
    if cut is None:
        return metric
    return metric + cut if cut.startswith(("<", ">")) else f"{metric}>={cut}"


@dataclass(frozen=True)
class Scored:
    """A model's test predictions: a row per subject, split after split, and a column per cut."""

    cuts: tuple[str | None, ...]
    reached: Mask
    risks: Floats
    called: Mask
    thresholds: Floats
    """The screening cuts; NaN where a fit has none."""
    splits: np.ndarray
    subjects: np.ndarray
    groups: np.ndarray
    """Rows with one value here are not independent: they repeat a subject or an id."""
    has_risks: bool = True
    """False for a rule, whose `risks` are totals that only rank the subjects."""

    @cached_property
    def grades(self) -> np.ndarray:
        return self.reached.sum(axis=1)

    @cached_property
    def weights(self) -> Floats:
        """Each row's share of its group, so that a sum of them counts independent subjects."""
        return 1 / np.bincount(self.groups)[self.groups]

    @cached_property
    def each_split(self) -> list[slice]:
        edges = np.flatnonzero(np.diff(self.splits, prepend=-1, append=-1))
        return [slice(start, stop) for start, stop in pairwise(edges)]

    def at(self, cut: int = 0) -> tuple[Mask, Floats]:
        """Who reached the cut at this position, and their risks of it."""
        return self.reached[:, cut], self.risks[:, cut]

    def flagged(self, cut: int = 0) -> tuple[Mask, Mask]:
        """Who screens positive, and who was screened. With no screening cut, it is one half."""
        threshold = self.thresholds[:, cut]
        if np.isnan(threshold).all():
            return self.called[:, cut], np.ones(len(threshold), dtype=bool)
        return screen(self.risks, self.thresholds)[:, cut], ~np.isnan(threshold)

    def rows(self, mask: Mask | slice) -> Self:
        names = ("reached", "risks", "called", "thresholds", "splits", "subjects", "groups")
        return replace(self, **{name: getattr(self, name)[mask] for name in names})

    def of(self, subjects: np.ndarray) -> Self:
        return self.rows(np.isin(self.subjects, subjects))

    def independent(self, mask: Mask) -> int:
        return distinct(self.groups[mask])


def unlike_pairs(truth: ArrayLike) -> float:
    """The pairs of subjects with different outcomes, per subject: an AUC's worth of evidence."""
    counts = np.bincount(np.asarray(truth, dtype=int))
    return float((counts.sum() - counts @ counts / counts.sum()) / 2)


class Sample:
    """Measures of one set of predictions, as in a validation or at one held-out site."""

    def __init__(self, scored: Scored) -> None:
        self.scored = scored

    def rate(self, hits: Mask, among: Mask, scale: Callable[[float], float] = float) -> Estimate:
        return Estimate(*map(scale, proportion(hits[among], self.scored.groups[among])[:3]))

    def concordance(self, truth: np.ndarray, score: Floats) -> Estimate:
        return concordance(truth, score, self.scored.groups)

    def squared_error(self, truth: Mask, risks: Floats) -> Estimate:
        return brier_score(truth, risks, self.scored.groups)

    def agreement(self, truth: np.ndarray, called: np.ndarray) -> Estimate:
        return agreement(truth, called, self.scored.groups)

    def calibration(self, metric: str, cut: int) -> Estimate:
        return _CALIBRATION[metric](*self.scored.at(cut), self.scored.groups)

    def _of_risks(self, cut: int) -> Pending:
        calibration = {name: partial(self.calibration, name, cut) for name in _CALIBRATION}
        return {"brier": partial(self.squared_error, *self.scored.at(cut)), **calibration}

    def _rates(self, case: Mask, called: Mask, among: Mask, prefix: str = "") -> Pending:
        return {
            f"{prefix}ppv": lambda: self.rate(case, among & called),
            f"{prefix}npv": lambda: self.rate(~case, among & ~called),
            f"{prefix}sensitivity": lambda: self.rate(called, among & case),
            f"{prefix}specificity": lambda: self.rate(~called, among & ~case),
        }

    def _two_classes(self, cut: int) -> Pending:
        (case, risk), called = self.scored.at(cut), self.scored.called[:, cut]
        everyone = np.ones_like(case)
        return {
            "accuracy": lambda: self.rate(case == called, everyone),
            **self._rates(case, called, everyone),
            # F1 rises with the share of true positives among all but the true negatives.
            "f1": lambda: self.rate(case & called, case | called, lambda x: 2 * x / (1 + x)),
            "auc": lambda: self.concordance(case, risk),
            **(self._of_risks(cut) if self.scored.has_risks else {}),
            **self._rates(case, *self.scored.flagged(cut), prefix="screen_"),
        }

    def _graded(self) -> Pending:
        scored, called = self.scored, median_grade(self.scored.risks)
        return {
            "ordinal_c": lambda: self.concordance(scored.grades, scored.risks.sum(axis=1)),
            "rps": lambda: self.squared_error(scored.reached, scored.risks),
            "kappa": lambda: self.agreement(scored.grades, called),
            "top_called_lowest": lambda: self.rate(called == 0, scored.reached[:, -1]),
        }

    def pending(self) -> Pending:
        found = self._graded() if len(self.scored.cuts) > 1 else {}
        for position, cut in enumerate(self.scored.cuts):
            found |= {at_cut(name, cut): each for name, each in self._two_classes(position).items()}
        return found


class Splits(Sample):
    """Means over splits that share subjects, no surer than the independent subjects allow.

    Calibration is judged on the splits' predictions together, as one split holds too few.
    """

    def __init__(self, scored: Scored, test_share: float) -> None:
        self.scored, self.test_share = scored, test_share

    def _each(self, statistic: Callable[..., float], *columns: np.ndarray) -> list[float]:
        return [statistic(*(each[split] for each in columns)) for split in self.scored.each_split]

    def weights(self, evidence: Callable[[np.ndarray], float], column: np.ndarray) -> Floats:
        """How much each split counts. Random splits are of one size, so all count alike."""
        return np.ones(len(self.scored.each_split))

    def rate(self, hits: Mask, among: Mask, scale: Callable[[float], float] = float) -> Estimate:
        counts = zip(self._each(np.sum, hits & among), self._each(np.sum, among), strict=True)
        shares = [scale(right / tried) if tried else np.nan for right, tried in counts]
        trials = self.scored.weights[among].sum()
        return score_interval(shares, self.test_share, trials, self.weights(np.sum, among))

    def concordance(self, truth: np.ndarray, score: Floats) -> Estimate:
        values = np.array(self._each(ordinal_c, truth, score))
        if np.isnan(values).all():
            return UNDEFINED
        sizes = subjects_per_grade(truth, self.scored.groups)
        weights = self.weights(unlike_pairs, truth)
        mean = score_interval(values, 0, weights=weights).mean
        return score_interval(values, self.test_share, concordance_trials(mean, sizes), weights)

    def squared_error(self, truth: Mask, risks: Floats) -> Estimate:
        pooled = super().squared_error(truth, risks)
        trials = pooled.mean * (1 - pooled.mean) / pooled.error**2 if pooled.error > 0 else np.inf
        errors = self._each(np.mean, (risks - truth) ** 2)
        return score_interval(errors, self.test_share, trials, self.weights(len, truth))

    def agreement(self, truth: np.ndarray, called: np.ndarray) -> Estimate:
        values, pooled = self._each(weighted_kappa, truth, called), super().agreement(truth, called)
        weights = self.weights(unlike_pairs, truth)
        return within(mean_interval(values, self.test_share, pooled.error, weights), -1, 1)


class Sites(Splits):
    """Means over test sets that share no subject, such as sites."""

    def __init__(self, scored: Scored) -> None:
        super().__init__(scored, test_share=0)

    def weights(self, evidence: Callable[[np.ndarray], float], column: np.ndarray) -> Floats:
        """Counted alike, one missed case at a tiny site would outweigh hundreds found elsewhere."""
        return np.array(self._each(evidence, column), dtype=float)

    def calibration(self, metric: str, cut: int) -> Estimate:
        # Site by site, so that the interval widens where some run high and others low.
        name, is_ratio = at_cut(metric, self.scored.cuts[cut]), metric == "observed_expected"
        found = [
            UNDEFINED if name in thin(site) else Sample(site).calibration(metric, cut)
            for site in map(self.scored.rows, self.scored.each_split)
        ]
        values, errors = np.array([(each.mean, each.error) for each in found]).T
        if not (known := ~np.isnan(values)).any():
            return UNDEFINED
        case, risk = self.scored.at(cut)
        weights = self.weights(np.sum, risk) if is_ratio else self.weights(unlike_pairs, case)
        least_error = np.linalg.norm((weights * errors)[known]) / weights[known].sum()
        mean = mean_interval(values, 0, float(least_error), weights)
        return within(mean, 0 if is_ratio else -np.inf, np.inf)


def thin(scored: Scored) -> Iterator[str]:
    """The metrics that would rest on too few cases or controls."""
    for position, cut in enumerate(scored.cuts):
        case = scored.reached[:, position]
        for side, metrics in ((case, _NEED_CASES), (~case, _NEED_CONTROLS)):
            if scored.independent(side) < FEWEST_OF_A_CLASS:
                yield from (at_cut(metric, cut) for metric in metrics)
    if scored.independent(scored.reached[:, -1]) < FEWEST_OF_A_CLASS:
        yield "top_called_lowest"
    if (subjects_per_grade(scored.grades, scored.groups) >= FEWEST_OF_A_CLASS).sum() < 2:
        yield from ("ordinal_c", "kappa")
