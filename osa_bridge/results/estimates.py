"""A run's statistics and their intervals, computed from its stored tables."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cache, cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd

from osa_bridge.results.curves import roc
from osa_bridge.results.discrimination import (
    concordance_difference,
    concordance_trials,
    subjects_per_grade,
)
from osa_bridge.results.intervals import (
    UNDEFINED,
    Estimate,
    Floats,
    holm,
    paired_difference,
    score_interval,
)
from osa_bridge.results.manifest import Manifest, MethodKind
from osa_bridge.results.measures import (
    FEWEST_OF_A_CLASS,
    Measures,
    Sample,
    Scored,
    Sites,
    Splits,
    at_cut,
    thin,
    unlike_pairs,
)
from osa_bridge.results.metrics import median_grade
from osa_bridge.results.referrals import Referrals, referrals
from osa_bridge.results.sample_size import SampleSize, subjects_needed
from osa_bridge.results.subgroups import SMALLEST

Fit = tuple[str | None, str]
"""A subset and a method."""

SELECTED: Fit = (None, "selected")
"""Stands for whichever subset and method each split chose from its training rows."""
ASSUMED_AUC = 0.7
"""What a study is sized for if it found nothing better than chance."""
ALPHA = 0.05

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


class Evaluation:
    """The statistics of a run, given its manifest and a function that reads its tables."""

    def __init__(self, manifest: Manifest, table: Callable[[str], pd.DataFrame]) -> None:
        self.manifest, self.settings, self.table = manifest, manifest.settings, table
        self.cuts: tuple[str | None, ...] = self.settings.cuts or (None,)
        self.lead = "ordinal_c" if self.settings.grades else "auc"
        """The metric that ranks the classifiers."""
        self._padded = cache(self._pad)
        self._scored, self._measures = cache(self._read_scored), cache(self._measure)

    def methods(self, kind: MethodKind) -> list[str]:
        """The methods of this kind that were asked for, in the registry's order."""
        return [
            method
            for method, info in self.manifest.methods.items()
            if info.kind == kind and method in self.settings.methods
        ]

    @cached_property
    def _scores(self) -> dict[tuple[str, str], pd.DataFrame]:
        rows = self.table("metrics").dropna(subset="split")
        names = (rows["metric"] + (">=" + rows["variant"]).fillna("")).rename("name")
        return {
            key: group.pivot(index="split", columns="method", values="value")
            for key, group in rows.groupby(["subset", names])
        }

    def scores(self, subset: str, metric: str) -> pd.DataFrame:
        """A row per split and a column per classifier; NaN where there is no score."""
        return self._padded(subset, metric).copy(deep=False)

    def _pad(self, subset: str, metric: str) -> pd.DataFrame:
        return self._scores.get((subset, metric), pd.DataFrame(dtype=float)).reindex(
            index=range(1, self.settings.splits + 1), columns=self.methods("classifier")
        )

    @cached_property
    def _selected_fits(self) -> pd.DataFrame:
        fits = self.table("fits")
        return fits.loc[fits["selected"], ["subset", "method", "split"]]

    @cached_property
    def predictions(self) -> dict[Fit, pd.DataFrame]:
        """The test predictions of each subset and classifier, and of `SELECTED`."""
        rows = self.table("predictions").dropna(subset="split")
        found = dict(iter(rows.groupby(["subset", "method"], sort=False)))
        chosen = [
            found[subset, method].loc[lambda own, split=split: own["split"] == split]
            for subset, method, split in self._selected_fits.itertuples(index=False)
        ]
        return {SELECTED: pd.concat(chosen)} | found if chosen else found

    @cached_property
    def selections(self) -> pd.Series:
        """How many splits chose each subset and method, the commonest first."""
        return self._selected_fits.value_counts(["subset", "method"])

    @cached_property
    def choice(self) -> tuple[str, str] | None:
        """The subset and method of the run's own model, which `predict` uses."""
        models = self.table("models")
        chosen = models.loc[models["selected"], ["subset", "method"]]
        return next(chosen.itertuples(index=False, name=None), None)

    @property
    def headline(self) -> Estimate | None:
        """The lead metric of choosing a model and using it. None if the splits chose nothing."""
        return self.estimate(*SELECTED, self.lead) if SELECTED in self.predictions else None

    @cached_property
    def clusterings(self) -> pd.DataFrame:
        """The clustering that stands for each subset and method, with its scores as columns."""
        table, key = self.table("clusterings"), ["subset", "method", "variant"]
        if table.empty:
            return pd.DataFrame()
        rows = self.table("metrics").query("split.isna()")
        scores = rows.pivot(index=key, columns="metric", values="value")
        return table[table["headline"]].join(scores, on=key).set_index(["subset", "method"])

    @cached_property
    def _groups(self) -> pd.Series:
        """Each subject's group, numbered from 0."""
        rows = self.table("splits").drop_duplicates("subject")
        return pd.Series(pd.factorize(rows["group"])[0], rows["subject"])

    def _read_scored(self, subset: str | None, method: str) -> Scored:
        is_rule = method in self.rules
        rows = self._rule_rows(method) if is_rule else self.predictions[subset, method]
        subjects = self._groups.index.get_indexer(rows["subject"])
        splits = rows["split"].to_numpy(dtype=int)
        cuts = pd.Index([cut or "" for cut in self.cuts]).get_indexer(rows["variant"].fillna(""))
        order = np.lexsort((cuts, subjects, splits)).reshape(-1, len(self.cuts))
        return Scored(
            self.cuts,
            reached=rows["truth"].to_numpy(dtype=bool)[order],
            risks=rows["probability"].to_numpy()[order],
            called=rows["predicted"].to_numpy(dtype=bool)[order],
            thresholds=rows["threshold"].to_numpy()[order],
            splits=splits[order[:, 0]],
            subjects=subjects[order[:, 0]],
            groups=self._groups.to_numpy()[subjects[order[:, 0]]],
            has_risks=not is_rule,
        )

    @cached_property
    def rules(self) -> list[str]:
        """The existing instruments that were scored. Each is a method whose subset is None."""
        return self.table("rule_totals")["method"].unique().tolist()

    def _rule_rows(self, rule: str) -> pd.DataFrame:
        """A rule's predictions, ranked by its totals."""
        rows = self.table("predictions").query("method == @rule")
        rows = rows.merge(self.table("rule_totals"), on=["method", "subject"])
        return rows.assign(probability=rows["severity"], threshold=np.nan)

    def against_rule(self, rule: str, subset: str | None, method: str) -> Referrals:
        """What a model would save at the rule's sensitivity, on the rows that both were given."""
        model, calls = self.test_set(subset, method), self.test_set(None, rule)
        calls = calls.rows(np.isin(calls.splits, model.splits))
        share = 0 if self._is_one_sample() else self._test_share
        return referrals(model, calls, share, self.settings.prevalence)

    def test_set(self, subset: str | None, method: str, group: str | None = None) -> Scored:
        """A classifier's test predictions as arrays, for everyone or for one of `subgroups`."""
        scored = self._scored(subset, method)
        if group is None:
            return scored
        return scored.rows(np.isin(scored.subjects, self._members.loc[[group], "position"]))

    @cached_property
    def _everyone(self) -> Scored:
        """The predictions of a classifier that was tested on the most subjects."""
        return self.test_set(*max(self.predictions, key=lambda fit: len(self.predictions[fit])))

    @cached_property
    def tested(self) -> tuple[int, int]:
        """How many independent subjects were ever tested: above the lowest grade, and in it."""
        case, _ = self._everyone.at(0)
        return self._everyone.independent(case), self._everyone.independent(~case)

    @cached_property
    def _members(self) -> pd.DataFrame:
        """The subjects of each subgroup and held-out site, indexed by the group's name."""
        sites = self.table("splits").query("test").dropna(subset="held_out")
        sites = sites[["subject"]].assign(column=self.settings.split_by, level=sites["held_out"])
        others = self.table("subgroups").loc[lambda rows: rows["column"] != self.settings.split_by]
        rows = pd.concat([sites, others], ignore_index=True).astype("str")
        rows["position"] = self._groups.index.get_indexer(rows["subject"])
        return rows.set_axis(rows["column"] + "=" + rows["level"])

    @cached_property
    def _sizes(self) -> pd.DataFrame:
        sizes = self._members.loc[~self._members.index.duplicated(), ["column", "level"]]
        counts = []
        for group in sizes.index if self.predictions else ():
            inside = np.isin(self._everyone.subjects, self._members.loc[[group], "position"])
            sides = (inside, inside & (case := self._everyone.at(0)[0]), inside & ~case)
            subjects, cases, _ = (len(np.unique(self._everyone.subjects[side])) for side in sides)
            independent, *classes = map(self._everyone.independent, sides)
            told = not 0 < min(classes) < FEWEST_OF_A_CLASS
            counts.append((subjects, cases if told else None, independent))
        sizes = sizes.iloc[: len(counts)]
        columns = ["subjects", "cases", "independent"]
        return sizes.join(pd.DataFrame(counts, sizes.index, columns, dtype="Int64"))

    @cached_property
    def subgroups(self) -> pd.DataFrame:
        """The subgroups and sites that are large enough to show, with their tested subjects.

        `cases` is missing where it would tell of just a few cases, or controls.
        """
        return self._sizes[self._sizes["independent"] >= SMALLEST]

    @cached_property
    def withheld(self) -> dict[str, int]:
        """How many of each column's groups are too small to show."""
        return self._sizes.drop(self.subgroups.index)["column"].value_counts().to_dict()

    @property
    def _test_share(self) -> float:
        """For Nadeau and Bengio's correction, which test sets that share nobody do not need."""
        return 0 if self.settings.split_by else self.settings.test_share

    @cached_property
    def split_weights(self) -> pd.Series:
        """How much each split counts towards the lead metric: sites by their size, else alike."""
        alike = pd.Series(1.0, range(1, self.settings.splits + 1))
        if not self.settings.split_by:
            return alike
        rows = self.table("predictions").drop_duplicates(["split", "subject", "variant"])
        grades = rows.groupby(["split", "subject"])["truth"].sum()
        return grades.groupby("split").apply(unlike_pairs).reindex_like(alike).fillna(0)

    def _is_one_sample(self, group: str | None = None) -> bool:
        one_site = (
            group is not None and self.subgroups.at[group, "column"] == self.settings.split_by
        )
        return one_site or self.manifest.command == "validate"

    def _measure(self, subset: str | None, method: str, group: str | None) -> Measures:
        scored = self.test_set(subset, method, group)
        if group is not None and len(np.unique(scored.groups)) < SMALLEST:
            return dict.fromkeys(self.measures(subset, method), UNDEFINED)
        if self._is_one_sample(group):
            found = Sample(scored).measures()
        elif self.settings.split_by:
            found = Sites(scored).measures()
        else:
            found = Splits(scored, self._test_share).measures()
        unsaid = set() if group is None else set(thin(scored))
        return {name: UNDEFINED if name in unsaid else each for name, each in found.items()}

    def measures(self, subset: str | None, method: str, group: str | None = None) -> Measures:
        """Every metric of a classifier, for everyone or for one of `subgroups`."""
        return self._measures(subset, method, group)

    def estimate(
        self, subset: str | None, method: str, metric: str, group: str | None = None
    ) -> Estimate:
        return self.measures(subset, method, group)[metric]

    def screening(self, subset: str | None, method: str, cut: str | None = None) -> Screening:
        """At the named cut between grades, or at the lowest."""
        scored, cut = self.test_set(subset, method), cut or self.cuts[0]
        firsts = np.unique(scored.splits, return_index=True)[1]
        thresholds = scored.thresholds[firsts, self.cuts.index(cut)]
        tuned = not np.isnan(thresholds).all()
        rates = ("screen_sensitivity", "screen_specificity")
        return Screening(
            tuned,
            float(np.nanmedian(thresholds)) if tuned else 0.5,
            *(self.estimate(subset, method, at_cut(rate, cut)) for rate in rates),
        )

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

    def expected(self, subset: str | None, method: str) -> Measures:
        """What a final model should reach on new subjects; nothing if it was never tested.

        The run's choice was the best of many, so it gets the measures of `SELECTED`.
        """
        chosen = (subset, method) == self.choice and SELECTED in self.predictions
        fit = SELECTED if chosen else (subset, method)
        return self.measures(*fit) if fit in self.predictions else {}

    def better_than_chance(self, subset: str | None, method: str) -> bool:
        """Whether the interval of the expected lead metric lies above one half."""
        return bool(self.expected(subset, method).get(self.lead, UNDEFINED).low > 0.5)

    def difference(self, first: tuple[str, str], second: tuple[str, str]) -> Estimate:
        """The paired test of two classifiers' lead metric: the first's less the second's."""
        if not self._is_one_sample():
            its, others = (self.scores(s, self.lead)[method] for s, method in (first, second))
            return paired_difference(its, others, self._test_share, self.split_weights)
        one, other = self.test_set(*first), self.test_set(*second)
        shared = np.intersect1d(one.subjects, other.subjects)
        one, other = (each.rows(np.isin(each.subjects, shared)) for each in (one, other))
        ranks = one.risks.sum(axis=1), other.risks.sum(axis=1)
        return concordance_difference(one.grades, *ranks, one.groups)

    def against_baseline(self, baseline: str) -> pd.DataFrame:
        """Each classifier's gain on the baseline with the same inputs, with Holm's p values."""
        rows = [
            (subset, method, *self.difference((subset, method), (subset, baseline)))
            for subset, ranking in self.rankings.items()
            if baseline in ranking.index
            for method in ranking.index.drop(baseline)
        ]
        table = pd.DataFrame(rows, columns=["subset", "method", "gap", "low", "high", "p"])
        table["p"] = holm(table["p"])
        table["better"] = (table["gap"] > 0) & (table["p"] < ALPHA)
        return table.sort_values("gap", ascending=False, kind="stable", ignore_index=True)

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

    def sample_size(self, parameters: int) -> SampleSize:
        """Riley's verdict on the cohort, for a model of so many parameters and the AUC found."""
        expected = self.expected(*(self.choice or next(self.subset_ranking["method"].items())))
        scored, subjects, verdicts = self._everyone, self._groups.nunique(), []
        for position, cut in enumerate(self.cuts):
            found = expected.get(at_cut("auc", cut), UNDEFINED)
            assumed = not found.low > 0.5
            auc = ASSUMED_AUC if assumed else found.mean
            # Test sets are stratified, or hold each subject once, so their share is the cohort's.
            share = float(scored.at(position)[0].mean())
            needed, events = subjects_needed(parameters, share, auc), round(share * subjects)
            verdicts.append(SampleSize(parameters, auc, assumed, needed, subjects, events, cut))
        return max(verdicts, key=lambda verdict: verdict.needed)

    def _ranked(self, fits: dict[str, tuple[str, str]]) -> pd.DataFrame:
        """A row per named fit, best first, with its interval and its gap to the best.

        A fit that lacks splits has a mean over other subjects, and follows the complete ones.
        """
        scores = pd.DataFrame({name: self.scores(s, self.lead)[m] for name, (s, m) in fits.items()})
        scores = scores.dropna(axis="columns", how="all")
        means = {name: self.estimate(*fits[name], self.lead).mean for name in scores}
        order = pd.DataFrame({"splits": scores.count(), "mean": pd.Series(means, dtype=float)})
        order = order.sort_values(["splits", "mean"], ascending=False, kind="stable")
        ranked = [fits[name] for name in order.index]
        rows = [
            (*self.estimate(*fit, self.lead)[1:3], *self.difference(fit, ranked[0]))
            for fit in ranked
        ]
        columns = ["low", "high", "gap", "gap_low", "gap_high", "p"]
        table = order.join(pd.DataFrame(rows, order.index, columns, dtype=float))
        table.loc[table.index[1:], "p"] = holm(table["p"].iloc[1:])
        return table

    @cached_property
    def rankings(self) -> dict[str, pd.DataFrame]:
        """The classifiers ranked by the lead metric, for each subset on which any was fitted."""
        ranked = {
            subset: self._ranked(
                {method: (subset, method) for method in self.methods("classifier")}
            )
            for subset in self.settings.subsets
        }
        return {subset: rows for subset, rows in ranked.items() if len(rows)}

    @cached_property
    def subset_ranking(self) -> pd.DataFrame:
        """The subsets ranked by their best classifier, which `method` names."""
        best = {subset: rows.index[0] for subset, rows in self.rankings.items()}
        return self._ranked({fit[0]: fit for fit in best.items()}).assign(method=pd.Series(best))

    def _estimates(self) -> Iterator[tuple]:
        for fit in (*self.predictions, *((None, rule) for rule in self.rules)):
            for group in (None, *self.subgroups.index):
                for metric, found in self.measures(*fit, group).items():
                    yield (*fit, group, metric, *found[:3])
        unsplit = self.table("metrics").query("split.isna()")[["subset", "method", "metric"]]
        for subset, method, metric in unsplit.drop_duplicates().to_numpy():
            value = self.clusterings.at[(subset, method), metric]
            yield subset, method, None, metric, value, np.nan, np.nan

    def estimates(self) -> pd.DataFrame:
        return pd.DataFrame(self._estimates(), columns=list(COLUMNS)).astype(COLUMNS)
