"""A run's headline statistics and their intervals, computed from its stored tables."""

from collections.abc import Callable, Iterator
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd

from osa_bridge.results.calibration import calibration_slope
from osa_bridge.results.intervals import (
    Estimate,
    auc_trials,
    holm,
    paired_difference,
    score_interval,
)
from osa_bridge.results.manifest import Manifest, MethodKind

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
        return {
            key: group.pivot(index="split", columns="method", values="value")
            for key, group in rows.groupby(["subset", "metric"])
        }

    def scores(self, subset: str, metric: str) -> pd.DataFrame:
        """A row per split and a column per classifier; NaN where there is no score."""
        return self._scores.get((subset, metric), pd.DataFrame(dtype=float)).reindex(
            index=range(1, self.settings.splits + 1), columns=self.methods("classifier")
        )

    @cached_property
    def predictions(self) -> dict[tuple[str, str], pd.DataFrame]:
        """The test predictions of each subset and classifier."""
        rows = self.table("predictions").dropna(subset="split")
        return dict(iter(rows.groupby(["subset", "method"])))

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
    def tested(self) -> tuple[int, int]:
        """How many independent cases, and controls, were ever in a test set."""
        rows = self.table("predictions").dropna(subset="split").drop_duplicates("subject")
        rows = rows.merge(self.table("splits").drop_duplicates("subject"), on="subject")
        groups, case = rows["group"], rows["truth"] == 1
        return groups[case].nunique(), groups[~case].nunique()

    def _interval(self, scores: pd.Series, trials: float) -> Estimate:
        return score_interval(scores, self.settings.test_share, trials)

    def estimate(self, subset: str, method: str, metric: str) -> Estimate:
        """A classifier's mean score, no surer than the subjects that the metric counts allow."""
        scores, (cases, controls) = self.scores(subset, metric)[method], self.tested
        found = cases * self.scores(subset, "sensitivity")[method].mean()
        cleared = controls * self.scores(subset, "specificity")[method].mean()
        trials = {
            "auc": auc_trials(scores.mean(), cases, controls),
            "accuracy": cases + controls,
            "sensitivity": cases,
            "specificity": controls,
            "ppv": found + controls - cleared,
            "npv": cleared + cases - found,
            "f1": cases + controls - cleared,
        }
        return self._interval(scores, trials.get(metric, np.inf))

    def slope(self, subset: str, method: str) -> float:
        """The calibration slope of a classifier's pooled test predictions."""
        rows = self.predictions[subset, method]
        return calibration_slope(rows["truth"], rows["probability"]).mean

    def screening(self, subset: str, method: str) -> Screening:
        fits, rows = self.table("fits"), self.predictions[subset, method]
        own = fits[fits["subset"].eq(subset) & fits["method"].eq(method)]
        cuts = own.set_index("split")["threshold"].dropna()
        if tuned := not cuts.empty:
            rows = rows[rows["split"].isin(cuts.index)]
            positive = rows["probability"] >= rows["split"].map(cuts)
        else:
            positive = rows["predicted"] == 1
        flagged = positive.groupby([rows["truth"], rows["split"]]).mean()
        rates = map(self._interval, (flagged.loc[1], 1 - flagged.loc[0]), self.tested)
        return Screening(tuned, cuts.median() if tuned else 0.5, *rates)

    def _ranked(self, aucs: pd.DataFrame) -> pd.DataFrame:
        """A row per column of `aucs`, best first, with its interval and its gap to the best.

        A column that lacks splits has a mean over other subjects, and follows the complete ones.
        """
        order = pd.DataFrame({"splits": aucs.count(), "mean": aucs.mean()}).query("splits > 0")
        order = order.sort_values(["splits", "mean"], ascending=False, kind="stable")
        rows = []
        for name, mean in order["mean"].items():
            _, low, high, _ = self._interval(aucs[name], auc_trials(mean, *self.tested))
            gap = paired_difference(aucs[name], aucs[order.index[0]], self.settings.test_share)
            rows.append((low, high, *gap))
        columns = ["low", "high", "gap", "gap_low", "gap_high", "p"]
        table = order.join(pd.DataFrame(rows, order.index, columns, dtype=float))
        table.loc[table.index[1:], "p"] = holm(table["p"].iloc[1:])
        return table

    @cached_property
    def rankings(self) -> dict[str, pd.DataFrame]:
        """The classifiers ranked by AUC, for each subset on which any could be fitted."""
        ranked = {name: self._ranked(self.scores(name, "auc")) for name in self.settings.subsets}
        return {subset: rows for subset, rows in ranked.items() if len(rows)}

    @cached_property
    def subset_ranking(self) -> pd.DataFrame:
        """The subsets ranked by the AUC of their best classifier, which `method` names."""
        best = {subset: rows.index[0] for subset, rows in self.rankings.items()}
        aucs = {subset: self.scores(subset, "auc")[method] for subset, method in best.items()}
        return self._ranked(pd.DataFrame(aucs)).assign(method=pd.Series(best))

    def _estimates(self) -> Iterator[tuple[str, str, str, Estimate]]:
        metrics = self.table("metrics")
        fits = metrics.groupby(["subset", "method"], sort=False)["metric"].unique()
        for fit, names in fits.items():
            subset, method = fit
            if fit in self.predictions:
                point = self.screening(subset, method)
                found = {name: self.estimate(subset, method, name) for name in names} | {
                    "calibration_slope": Estimate(self.slope(subset, method)),
                    "screen_sensitivity": point.sensitivity,
                    "screen_specificity": point.specificity,
                }
            else:
                found = {name: Estimate(self.clusterings.at[fit, name]) for name in names}
            yield from ((subset, method, *item) for item in found.items())

    def estimates(self) -> pd.DataFrame:
        rows = [(s, m, None, metric, *found[:3]) for s, m, metric, found in self._estimates()]
        return pd.DataFrame(rows, columns=list(COLUMNS)).astype(COLUMNS)
