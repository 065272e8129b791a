"""Classifiers against each other, against a plain baseline and against existing rules."""

from functools import cached_property

import numpy as np
import pandas as pd

from osa_bridge.results.discrimination import concordance_difference
from osa_bridge.results.estimates import Evaluation
from osa_bridge.results.intervals import ALPHA, UNDEFINED, Estimate, holm, paired_difference
from osa_bridge.results.measures import at_cut
from osa_bridge.results.referrals import Referrals, referrals
from osa_bridge.results.sample_size import ASSUMED_AUC, SampleSize, subjects_needed


class Comparison(Evaluation):
    """Paired tests and rankings, and whether the cohort was large enough for the best model."""

    def difference(self, first: tuple[str, str], second: tuple[str, str]) -> Estimate:
        """The paired test of two classifiers' lead metric: the first's less the second's."""
        if not self._is_one_sample():
            its, others = (self.scores(s, self.lead)[method] for s, method in (first, second))
            return paired_difference(its, others, self._test_share, self.split_weights)
        one, other = self.test_set(*first), self.test_set(*second)
        shared = np.intersect1d(one.subjects, other.subjects)
        one, other = (each.of(shared) for each in (one, other))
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

    def against_rule(self, rule: str, subset: str | None, method: str) -> Referrals:
        """What a model would save at the rule's sensitivity, on the rows that both were given."""
        model, calls = self.test_set(subset, method), self.test_set(None, rule)
        calls = calls.rows(np.isin(calls.splits, model.splits))
        share = 0 if self._is_one_sample() else self._test_share
        return referrals(model, calls, share, self.settings.prevalence)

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

    def sample_size(self, parameters: int) -> SampleSize:
        """Riley's verdict on the cohort, for a model of so many parameters and the AUC found."""
        expected = self.expected(*(self.choice or next(self.subset_ranking["method"].items())))
        scored, subjects, verdicts = self.everyone, self.groups.nunique(), []
        for position, cut in enumerate(self.cuts):
            found = expected.get(at_cut("auc", cut), UNDEFINED)
            assumed = not found.low > 0.5
            auc = ASSUMED_AUC if assumed else found.mean
            # Test sets are stratified, or hold each subject once, so their share is the cohort's.
            share = float(scored.at(position)[0].mean())
            needed = subjects_needed(parameters, share, auc)
            verdicts.append(SampleSize(parameters, auc, assumed, needed, subjects, cut))
        return max(verdicts, key=lambda verdict: verdict.needed)
