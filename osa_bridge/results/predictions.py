"""A run's stored tables, arranged by fit, split and subject."""

from collections.abc import Callable
from functools import cache, cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd

from osa_bridge.results.discrimination import distinct
from osa_bridge.results.manifest import Manifest, MethodKind
from osa_bridge.results.measures import Scored, unlike_pairs
from osa_bridge.results.subgroups import SMALLEST, concealed

Fit = tuple[str | None, str]
"""A subset and a method."""

SELECTED: Fit = (None, "selected")
"""Stands for whichever subset and method each split chose from its training rows."""


class Members(NamedTuple):
    column: str
    level: str
    subjects: np.ndarray


def _positions(names: pd.Series, among: pd.Index) -> np.ndarray:
    """Where each name stands. Millions of rows repeat few names, so each is looked up once."""
    codes, distinct = pd.factorize(names)
    return among.get_indexer(distinct).astype(np.int32)[codes]


class Predictions:
    """What was tested on whom, given a run's manifest and a function that reads its tables."""

    def __init__(self, manifest: Manifest, table: Callable[[str], pd.DataFrame]) -> None:
        self.manifest, self.settings, self.table = manifest, manifest.settings, table
        self.cuts: tuple[str | None, ...] = self.settings.cuts or (None,)
        self._scores, self._scored = cache(self._read_scores), cache(self._read_scored)

    def methods(self, kind: MethodKind) -> list[str]:
        """The methods of this kind that were asked for, in the registry's order."""
        return [
            method
            for method, info in self.manifest.methods.items()
            if info.kind == kind and method in self.settings.methods
        ]

    @cached_property
    def rules(self) -> list[str]:
        """The existing instruments that were scored. Each is a method whose subset is None."""
        return self.table("rule_totals")["method"].unique().tolist()

    @cached_property
    def _metrics(self) -> dict[str, pd.DataFrame]:
        """For each subset, a row per split and a column per metric and method."""
        rows = self.table("metrics").dropna(subset="split")
        rows = rows.assign(name=rows["metric"] + (">=" + rows["variant"]).fillna(""))
        return {
            str(subset): own.pivot(index="split", columns=["name", "method"], values="value")
            for subset, own in rows.groupby("subset")
        }

    def _read_scores(self, subset: str, metric: str) -> pd.DataFrame:
        stored = self._metrics.get(subset, pd.DataFrame()).get(metric, pd.DataFrame(dtype=float))
        return stored.reindex(
            index=range(1, self.settings.splits + 1), columns=self.methods("classifier")
        )

    def scores(self, subset: str, metric: str) -> pd.DataFrame:
        """A row per split and a column per classifier; NaN where there is no score."""
        return self._scores(subset, metric).copy(deep=False)

    @cached_property
    def _selected_fits(self) -> pd.DataFrame:
        fits = self.table("fits")
        return fits.loc[fits["selected"], ["subset", "method", "split"]]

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

    @cached_property
    def model_notes(self) -> dict[Fit, str]:
        """What each final model's fit left to say."""
        rows = self.table("models")[["subset", "method", "notes"]].dropna().to_numpy()
        return {(subset, method): notes for subset, method, notes in rows}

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
    def groups(self) -> pd.Series:
        """Each subject's group, numbered from 0."""
        rows = self.table("splits").drop_duplicates("subject")
        return pd.Series(pd.factorize(rows["group"])[0], rows["subject"], dtype=np.int32)

    @cached_property
    def _numbered(self) -> dict[str, np.ndarray]:
        """The names in the table of predictions, as numbers. A clustering's split is 0."""
        rows, cuts = self.table("predictions"), pd.Index([cut or "" for cut in self.cuts])
        return {
            "split": rows["split"].to_numpy(dtype=np.int32, na_value=0),
            "subject": _positions(rows["subject"], self.groups.index),
            "cut": _positions(rows["variant"].fillna(""), cuts),
        }

    @cached_property
    def tested_fits(self) -> dict[Fit, np.ndarray]:
        """`SELECTED` and each subset and classifier, with its rows in the table of predictions."""
        splits = self._numbered["split"]
        every = self.table("predictions").groupby(["subset", "method"], sort=False).indices
        found: dict[Fit, np.ndarray] = {
            (subset, method): rows
            for (subset, method), rows in sorted(every.items(), key=lambda item: item[1][0])
            if pd.notna(subset) and splits[rows[0]]
        }
        chosen = [
            found[subset, method][splits[found[subset, method]] == split]
            for subset, method, split in self._selected_fits.itertuples(index=False)
        ]
        return {SELECTED: np.concatenate(chosen)} | found if chosen else found

    def _read_scored(self, subset: str | None, method: str) -> Scored:
        table, is_rule = self.table("predictions"), method in self.rules
        rows = (
            np.flatnonzero(table["method"] == method)
            if is_rule
            else self.tested_fits[subset, method]
        )
        splits, subjects, cuts = (numbers[rows] for numbers in self._numbered.values())
        order = np.lexsort((cuts, subjects, splits)).reshape(-1, len(self.cuts))
        truth, called, risks, thresholds = (
            table[name].to_numpy()[rows[order]]
            for name in ("truth", "predicted", "probability", "threshold")
        )
        if is_rule:
            # A rule ranks the subjects by its totals, and has no cut but its own.
            totals = self.table("rule_totals").query("method == @method").set_index("subject")
            risks = totals["severity"].reindex(self.groups.index).to_numpy()[subjects[order]]
            thresholds = np.full(risks.shape, np.nan)
        return Scored(
            self.cuts,
            reached=truth.astype(bool),
            risks=risks,
            called=called.astype(bool),
            thresholds=thresholds,
            splits=splits[order[:, 0]],
            subjects=subjects[order[:, 0]],
            groups=self.groups.to_numpy()[subjects[order[:, 0]]],
            has_risks=not is_rule,
        )

    def test_set(self, subset: str | None, method: str, group: str | None = None) -> Scored:
        """A classifier's test predictions as arrays, for everyone or for one of `subgroups`."""
        scored = self._scored(subset, method)
        return scored if group is None else scored.of(self._members[group].subjects)

    @cached_property
    def everyone(self) -> Scored:
        """The predictions of a classifier that was tested on the most subjects."""
        return self.test_set(*max(self.tested_fits, key=lambda fit: len(self.tested_fits[fit])))

    @cached_property
    def tested(self) -> tuple[int, int]:
        """How many independent subjects were ever tested: above the lowest grade, and in it."""
        case, _ = self.everyone.at(0)
        return self.everyone.independent(case), self.everyone.independent(~case)

    @cached_property
    def split_weights(self) -> pd.Series:
        """How much each split counts towards the lead metric: sites by their size, else alike."""
        alike = pd.Series(1.0, range(1, self.settings.splits + 1))
        if not self.settings.split_by:
            return alike
        rows = pd.DataFrame(self._numbered).assign(truth=self.table("predictions")["truth"].array)
        rows = rows.drop_duplicates(["split", "subject", "cut"])
        grades = rows.groupby(["split", "subject"])["truth"].sum()
        return grades.groupby("split").apply(unlike_pairs).reindex_like(alike).fillna(0)

    @cached_property
    def _members(self) -> dict[str, Members]:
        """Each subgroup and held-out site, by a name such as `sex=F`."""
        sites = self.table("splits").query("test").dropna(subset="held_out")
        sites = sites[["subject"]].assign(column=self.settings.split_by, level=sites["held_out"])
        others = self.table("subgroups").loc[lambda rows: rows["column"] != self.settings.split_by]
        rows = pd.concat([sites, others], ignore_index=True).astype("str")
        rows["position"] = _positions(rows["subject"], self.groups.index)
        return {
            f"{column}={level}": Members(str(column), str(level), own["position"].to_numpy())
            for (column, level), own in rows.groupby(["column", "level"], sort=False)
        }

    @cached_property
    def _sizes(self) -> pd.DataFrame:
        """Each group's tested subjects, and for each cut its independent cases and controls."""
        rows = {}
        for group, (column, level, members) in self._members.items() if self.tested_fits else ():
            own = self.everyone.of(members)
            counts = distinct(own.subjects), distinct(own.subjects[own.at(0)[0]])
            classes = [(own.independent(case), own.independent(~case)) for case in own.reached.T]
            rows[group] = column, level, *counts, distinct(own.groups), classes
        columns = ["column", "level", "subjects", "cases", "independent", "classes"]
        return pd.DataFrame(rows.values(), list(rows), columns).astype({"cases": "Int64"})

    @cached_property
    def concealed(self) -> set[tuple[str, str | None]]:
        """Each group, with each cut, whose results would tell of just a few cases or controls."""
        return {
            (group, cut)
            for _, rows in self._sizes[self._sizes["independent"] >= SMALLEST].groupby("column")
            for cut, classes in zip(self.cuts, zip(*rows["classes"], strict=True), strict=True)
            for group in rows.index[concealed(np.array(classes))]
        }

    @cached_property
    def subgroups(self) -> pd.DataFrame:
        """The subgroups and sites that are large enough to show, with their tested subjects.

        `cases` is missing for a group that is `concealed`.
        """
        rows = self._sizes[self._sizes["independent"] >= SMALLEST].drop(columns="classes")
        hidden = rows.index.isin([group for group, cut in self.concealed if cut == self.cuts[0]])
        return rows.assign(cases=rows["cases"].mask(hidden))

    @cached_property
    def withheld(self) -> dict[str, int]:
        """How many of each column's groups are too small to show."""
        return self._sizes.drop(self.subgroups.index)["column"].value_counts().to_dict()
