"""Each classifier's measures and their intervals, computed from a run's stored tables."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cache
from typing import NamedTuple

import numpy as np
import pandas as pd

from osa_bridge.results.curves import roc
from osa_bridge.results.discrimination import concordance_trials, distinct, subjects_per_grade
from osa_bridge.results.intervals import UNDEFINED, Estimate, Floats, score_interval
from osa_bridge.results.manifest import Manifest
from osa_bridge.results.measures import (
    FEWEST_OF_A_CLASS,
    Measures,
    Pending,
    Sample,
    Scored,
    Sites,
    Splits,
    at_cut,
    thin,
    unlike_pairs,
)
from osa_bridge.results.metrics import median_grade
from osa_bridge.results.predictions import SELECTED, Fit, Predictions
from osa_bridge.results.schema import flags_everyone
from osa_bridge.results.subgroups import SMALLEST

COLUMNS = {
    **dict.fromkeys(["subset", "method", "group", "metric"], "str"),
    **dict.fromkeys(["value", "low", "high"], "float64"),
}


class Screening(NamedTuple):
    """How a classifier did on test subjects, at cuts that were set without them."""

    tuned: bool
    """Whether the cuts were chosen to reach the wanted sensitivity, or are one half."""
    cut: float
    """The median over the splits, as a risk in the sample."""
    sensitivity: Estimate
    specificity: Estimate


class Evaluation(Predictions):
    """How well each classifier did. A measure is computed when it is first asked for."""

    def __init__(self, manifest: Manifest, table: Callable[[str], pd.DataFrame]) -> None:
        super().__init__(manifest, table)
        self.lead = "ordinal_c" if self.settings.grades else "auc"
        """The metric that ranks the classifiers."""
        self._pending = cache(self._plan)

    @property
    def headline(self) -> Estimate | None:
        """The lead metric of choosing a model and using it. None if the splits chose nothing."""
        return self.estimate(*SELECTED, self.lead) if SELECTED in self.tested_fits else None

    @property
    def _test_share(self) -> float:
        """For Nadeau and Bengio's correction, which test sets that share nobody do not need."""
        return 0 if self.settings.split_by else self.settings.test_share

    def _is_one_sample(self, group: str | None = None) -> bool:
        one_site = (
            group is not None and self.subgroups.at[group, "column"] == self.settings.split_by
        )
        return one_site or self.manifest.command == "validate"

    def _plan(self, subset: str | None, method: str, group: str | None) -> Pending:
        scored = self.test_set(subset, method, group)
        if group is not None and distinct(scored.groups) < SMALLEST:
            return dict.fromkeys(self._pending(subset, method, None), lambda: UNDEFINED)
        if self._is_one_sample(group):
            design = Sample(scored)
        else:
            design = Sites(scored) if self.settings.split_by else Splits(scored, self._test_share)
        withheld = set() if group is None else set(thin(scored))
        return {
            name: (lambda: UNDEFINED) if name in withheld else cache(compute)
            for name, compute in design.pending().items()
        }

    def measures(self, subset: str | None, method: str, group: str | None = None) -> Measures:
        """Every metric of a classifier, for everyone or for one of `subgroups`."""
        return {name: compute() for name, compute in self._pending(subset, method, group).items()}

    def estimate(
        self, subset: str | None, method: str, metric: str, group: str | None = None
    ) -> Estimate:
        return self._pending(subset, method, group)[metric]()

    def screening(self, subset: str | None, method: str, cut: str | None = None) -> Screening:
        """At the named cut between grades, or at the lowest."""
        scored, cut = self.test_set(subset, method), cut or self.cuts[0]
        firsts = [split.start for split in scored.each_split]
        thresholds = scored.thresholds[firsts, self.cuts.index(cut)]
        tuned = not np.isnan(thresholds).all()
        rates = ("screen_sensitivity", "screen_specificity")
        return Screening(
            tuned,
            float(np.nanmedian(thresholds)) if tuned else 0.5,
            *(self.estimate(subset, method, at_cut(rate, cut)) for rate in rates),
        )

    def splits_clearing_nobody(self, subset: str | None, method: str, cut: str | None) -> int:
        """In how many test sets the cut flagged everyone, though there were controls to clear."""
        scored, position = self.test_set(subset, method), self.cuts.index(cut)
        (case, _), (flagged, _) = scored.at(position), scored.flagged(position)
        return sum(
            bool(flagged[split].all() and (~case[split]).sum() >= FEWEST_OF_A_CLASS)
            for split in scored.each_split
        )

    def clears_nobody(self, subset: str | None, method: str, cut: str | None) -> bool:
        """Whether the final model's cut flags all of the subjects that it was fitted to."""
        return flags_everyone(cut) in self.model_notes.get((subset, method), "")

    def roc(self, subset: str | None, method: str, rates: Floats, cut: str | None = None) -> Floats:
        """The mean sensitivity at each false positive rate."""
        return self._mean_roc(self.test_set(subset, method), rates, cut)

    def specificity_at(
        self, subset: str | None, method: str, sensitivity: float, cut: str | None = None
    ) -> float:
        """The mean specificity of cuts that are placed, in hindsight, at this sensitivity."""
        scored = self.test_set(subset, method)
        mirrored = replace(scored, reached=~scored.reached, risks=-scored.risks)
        return self._mean_roc(mirrored, np.array([round(1 - sensitivity, 9)]), cut).item()

    def _mean_roc(self, scored: Scored, rates: Floats, cut: str | None) -> Floats:
        # Each split has its own model, whose risks need not rank alongside another's.
        case, risk = scored.at(self.cuts.index(cut) if cut else 0)
        if not (splits := [split for split in scored.each_split if unlike_pairs(case[split])]):
            return rates * np.nan
        curves = [roc(case[split], risk[split], rates) for split in splits]
        sizes = [unlike_pairs(case[split]) for split in splits]
        return np.average(curves, axis=0, weights=sizes if self.settings.split_by else None)

    def interval_of_subjects(self, subset: str | None, method: str) -> Estimate:
        """The lead metric with its narrowest interval, which no number of splits could better."""
        scored, mean = self.test_set(subset, method), self.estimate(subset, method, self.lead).mean
        sizes = subjects_per_grade(scored.grades, scored.groups)
        return score_interval([mean], 0, concordance_trials(mean, sizes))

    def grade_table(self, subset: str | None, method: str) -> pd.DataFrame:
        """Subjects by true grade (rows) and predicted grade. One tested twice is two halves."""
        scored, grades = self.test_set(subset, method), list(self.settings.grades)
        counts = np.zeros((len(grades), len(grades)))
        shares = 1 / np.bincount(scored.subjects)[scored.subjects]
        np.add.at(counts, (scored.grades, median_grade(scored.risks)), shares)
        return pd.DataFrame(counts, grades, grades)

    def spread(self, subset: str | None, method: str) -> pd.DataFrame:
        """Each metric's range over the held-out sites, and their deviation beyond chance."""
        sites = self.subgroups.index[self.subgroups["column"] == self.settings.split_by]
        found = [self.measures(subset, method, site) for site in sites]
        values, errors = (
            pd.DataFrame([{k: getattr(v, part) for k, v in site.items()} for site in found])
            for part in ("mean", "error")
        )
        between = (values.var() - (errors**2).mean()).clip(lower=0) ** 0.5
        columns = {"sites": values.count(), "lowest": values.min(), "highest": values.max()}
        return pd.DataFrame(columns | {"between": between})

    def _stands_for(self, subset: str | None, method: str) -> Fit:
        """The run's choice was the best of many, so `SELECTED` says what to expect of it."""
        chosen = (subset, method) == self.choice and SELECTED in self.tested_fits
        return SELECTED if chosen else (subset, method)

    def expected(self, subset: str | None, method: str) -> Measures:
        """What a final model should reach on new subjects; nothing if it was never tested."""
        fit = self._stands_for(subset, method)
        return self.measures(*fit) if fit in self.tested_fits else {}

    def better_than_chance(self, subset: str | None, method: str) -> bool:
        """Whether the interval of the expected lead metric lies above one half."""
        fit = self._stands_for(subset, method)
        return fit in self.tested_fits and bool(self.estimate(*fit, self.lead).low > 0.5)

    def card_cut(self, subset: str) -> tuple[float, float]:
        """The sensitivity and specificity of the final card's cut, on the rows that made it."""
        rows = self.table("card_risks").query("subset == @subset")
        counts = rows[["cases", "controls"]]
        found, needless = counts[rows["screen_positive"]].sum() / counts.sum()
        return found, 1 - needless

    def card_lengths(self, subset: str) -> pd.DataFrame:
        """The AUC of the best points score of each length: `mean`, `low` and `high`."""
        rows = self.table("card_lengths").query("subset == @subset").dropna(subset="auc")
        found = {}
        for items, aucs in rows.set_index("split").groupby("items")["auc"]:
            trials = concordance_trials(aucs.mean(), np.array(self.tested[::-1]))
            weights = self.split_weights[aucs.index]
            found[items] = score_interval(aucs, self._test_share, trials, weights)[:3]
        return pd.DataFrame(found.values(), list(found), ["mean", "low", "high"])

    def _estimates(self) -> Iterator[tuple]:
        for fit in (*self.tested_fits, *((None, rule) for rule in self.rules)):
            for group in (None, *self.subgroups.index):
                # Not through the cache, which would keep the rows of every group of every fit.
                for metric, compute in self._plan(*fit, group).items():
                    yield (*fit, group, metric, *compute()[:3])
        unsplit = self.table("metrics").query("split.isna()")[["subset", "method", "metric"]]
        for subset, method, metric in unsplit.drop_duplicates().to_numpy():
            value = self.clusterings.at[(subset, method), metric]
            yield subset, method, None, metric, value, np.nan, np.nan

    def estimates(self) -> pd.DataFrame:
        return pd.DataFrame(self._estimates(), columns=list(COLUMNS)).astype(COLUMNS)
