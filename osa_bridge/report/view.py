"""A stored run, arranged for the questions that the sections ask of it."""

import json
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from functools import cache, cached_property, reduce
from operator import and_
from typing import Any

import pandas as pd

from osa_bridge.cohort import load_cleaned
from osa_bridge.cohort.log import Action
from osa_bridge.cohort.model import Variable
from osa_bridge.cohort.sharing import Gate
from osa_bridge.modelling.registry import METHODS
from osa_bridge.report.style import shorten
from osa_bridge.report.wording import GROUPS, percent, stated
from osa_bridge.results.comparisons import Comparison
from osa_bridge.results.measures import at_cut
from osa_bridge.results.predictions import SELECTED, Fit
from osa_bridge.results.prevalence import adjust_risk
from osa_bridge.results.store import Run
from osa_bridge.wording import counted, listed

NO_BETTER = "no better than chance"
_FEW_TEST_SETS = 10
_NEARLY_NONE = 0.15
"""A sensitivity or specificity below this marks a classifier that gives one answer to all."""
_MOST_LINES = 3


class RunView(Comparison):
    """A run's statistics, cohort and tables, and the words that name their parts.

    It keeps only what has passed the sharing gate, so no section can quote a rare answer.
    """

    def __init__(self, run: Run, rank_tested: Sequence[str] | None = None) -> None:
        gate = Gate(load_cleaned(run.folder))
        super().__init__(run.manifest, cache(lambda name: gate.table(run.table(name))))
        self.rank_tested = rank_tested or self.methods("classifier")
        """The classifiers that Friedman's test compares."""
        self.cleaned = gate.cohort()
        self.cohort = self.cleaned.cohort
        self.graded = bool(grades := self.settings.grades)
        self.classes = dict(enumerate(grades)) or {1: GROUPS["positive"], 0: GROUPS["negative"]}
        """The name of each value of the outcome, in the order in which to show them."""
        self.headers = [f"Grade {name}" if grades else name for name in self.classes.values()]
        self.carried_to = None if self.manifest.command == "validate" else self.settings.prevalence
        """The prevalence to carry stored risks to. A validation's are already there."""
        self.lead_name = "ordinal c" if grades else "AUC"
        self.calibrated = self.settings.leak_free and self.manifest.schema_version > 1
        self.variables = {variable.name: variable for variable in self.cohort.codebook.variables}

    def share(self, cut: str | None = None) -> float:
        """The share of subjects who reach the cut; by default, who are above the lowest grade."""
        return float(self.cohort.outcome.gt(self.cuts.index(cut) if cut else 0).mean())

    def prevalence(self, cut: str | None = None) -> float:
        return self.carried_to or self.share(cut)

    @cached_property
    def inputs(self) -> list[Variable]:
        """The variables of the subsets that were studied."""
        used = {name for s in self.settings.subsets for name in self.cohort.codebook.subsets[s]}
        return [variable for variable in self.cohort.variables if variable.name in used]

    @cached_property
    def model(self) -> tuple[str, str]:
        """The subset and method that the run chose, or else those that did best."""
        return self.choice or next(self.subset_ranking["method"].items())

    @property
    def candidates(self) -> int:
        """How many pairs of a subset and a method were tested."""
        return sum(map(len, self.rankings.values()))

    @property
    def featured(self) -> Fit:
        """Whose test results are the study's: the splits' own choices, if they made any."""
        return SELECTED if SELECTED in self.tested_fits else self.model

    @cached_property
    def baseline(self) -> str | None:
        """The plain method that the others must beat, if it ran."""
        known = (method for method in self.methods("classifier") if method in METHODS)
        return next((method for method in known if METHODS[method].baseline), None)

    @cached_property
    def recipe(self) -> dict[str, Any]:
        """What the chosen final model settled. Empty if the run stored none."""
        recipes = self.rows("models", selected=True)["recipe"]
        return json.loads(recipes.iloc[0]) if len(recipes) else {}

    def threshold(self, cut: str | None) -> float:
        """The final model's screening cut, or else the splits' median, at the prevalence."""
        in_sample = (
            self.recipe["thresholds"][self.cuts.index(cut)]
            if self.recipe
            else self.screening(*self.featured, cut).cut
        )
        return float(adjust_risk(in_sample, self.share(cut), self.carried_to))

    def with_rivals(self, fit: Fit) -> dict[str, Fit]:
        """The lines of a figure by their labels: this fit, then those to hold it against."""
        if fit == SELECTED:
            plain = (self.model[0], self.baseline or "")
            only_plain = self.selections.index.tolist() == [plain]
            rivals = [plain] if plain in self.tested_fits and not only_plain else []
            return {"The model": fit} | {self.name(method): (s, method) for s, method in rivals}
        fits = list(dict.fromkeys([fit, *self.subset_ranking["method"].items()]))[:_MOST_LINES]
        return {
            self.label(method) + (f", {shorten(subset, 20)}" if len(fits) > 1 else ""): (
                subset,
                method,
            )
            for subset, method in fits
        }

    def rows(self, table: str, **wanted: object) -> pd.DataFrame:
        """The rows of a stored table that have the wanted values."""
        frame = self.table(table)
        matches = [frame[column].array == value for column, value in wanted.items()]
        return frame[reduce(and_, matches)] if matches else frame

    def logged(self, action: Action) -> pd.DataFrame:
        return self.cleaned.log[self.cleaned.log["action"] == action]

    def subsets(self, table: str) -> list[str]:
        """The subsets that have rows in the table, in the run's order."""
        present = set(self.table(table)["subset"].unique())
        return [name for name in self.settings.subsets if name in present]

    def author(self, table: str) -> str:
        """The method that wrote a table which no other method writes to."""
        return self.table(table)["method"].iloc[0]

    def parameters(self, table: str, subset: str) -> dict[str, Any]:
        """The parameters of the fit that wrote the subset's rows of that table."""
        fits = self.rows("fits", method=self.author(table), subset=subset)
        return json.loads(fits["parameters"].iloc[0])

    def tuned(self, method: str) -> dict[str, str]:
        """The label of each parameter that a fit settles. A user's own method declares none."""
        return dict(METHODS[method].tuned) if method in METHODS else {}

    def label(self, method: str) -> str:
        """A supporting job, such as the clusterings' geometry, has only its id."""
        known = self.manifest.methods
        return known[method].label if method in known else method

    def name(self, method: str) -> str:
        return self.manifest.methods[method].name

    def full_name(self, method: str) -> str:
        name, label = self.name(method), self.label(method)
        return name if label.lower() in name.lower() else f"{name} ({label})"

    def name_in_sentence(self, method: str) -> str:
        name = self.name(method)
        return name[0].lower() + name[1:] if method in METHODS else name

    def variable_label(self, name: str) -> str:
        label = self.variables[name].label if name in self.variables else name
        return name if label == name else f"{label} ({name})"

    @cached_property
    def _short_labels(self) -> dict[str, str]:
        labels = pd.Series({name: variable.label for name, variable in self.variables.items()})
        return dict(labels.mask(labels.duplicated(keep=False), labels + " (" + labels.index + ")"))

    def short_label(self, name: str) -> str:
        """The label alone, unless two variables share it. An indicator column has only its name."""
        return self._short_labels.get(name, name)

    def sampling(self, used: int) -> str:
        """A caption's last sentence, if only `used` of the subjects were."""
        everyone = len(self.cohort.outcome)
        sentence = f" Based on a seeded random sample of {used:,} of the {everyone:,} subjects."
        return sentence if used < everyone else ""

    def in_subset(self, subset: str) -> str:
        """Words that name the subset, unless it is the only one."""
        several = len(self.cohort.codebook.subsets) > 1
        return f" on the {subset} inputs" if several else ""

    @property
    def scope(self) -> str:
        """Words for where the figures that depend on the prevalence hold."""
        if self.settings.prevalence:
            return f"at a prevalence of {stated(self.settings.prevalence)}"
        if self.graded:
            return "for this sample's mix of grades only"
        return f"for this sample only, where {percent(self.share())} are cases"

    @property
    def class_sizes(self) -> str:
        """Words for how many subjects each class has."""
        return listed(
            f"{self.cohort.outcome.eq(code).sum():,} "
            + (f"of grade {name}" if self.graded else name.lower())
            for code, name in self.classes.items()
        )

    def reaching(self, cut: str) -> str:
        """Words for being at this grade or above it."""
        target = self.cohort.codebook.target
        if target and target.measured:
            return f"{target.column} {target.positive[self.cuts.index(cut)]}"
        return f"grade {cut}" + ("" if cut == self.cuts[-1] else " or above")

    @property
    def two_groups(self) -> list[str]:
        """A paragraph for the methods that know nothing of grades, if there are any."""
        text = f"Here the controls are grade {self.classes[0]}, and the cases are all the others."
        return [text] if self.graded else []

    def titled(self, title: str, cut: str | None) -> str:
        return f"{title}: {self.reaching(cut)}" if cut else title

    @property
    def few_test_sets(self) -> str:
        """Words for the test sets, if they are few enough to widen an interval."""
        splits, site = self.settings.splits, self.settings.split_by
        if not 1 < splits < _FEW_TEST_SETS:
            return ""
        return f"{splits} values of {site}" if site else f"{splits} splits"

    def one_sided(
        self, subset: str | None, method: str, cut: str | None = None, prefix: str = "screen_"
    ) -> str:
        """Words for a classifier that gives nearly everyone one answer, at its cut or at a half."""
        for rate, who in (("specificity", "everyone"), ("sensitivity", "no one")):
            share = self.estimate(subset, method, at_cut(prefix + rate, cut)).mean
            if share < _NEARLY_NONE:
                return f"flags nearly {who}"
        return ""

    def _cut_faults(self, subset: str, method: str, cut: str | None) -> Iterator[str]:
        if useless := self.splits_clearing_nobody(subset, method, cut):
            splits = len(self.test_set(subset, method).each_split)
            yield "flags everyone" + f" in {useless} of {splits}" * (useless < splits)
        else:
            yield self.one_sided(subset, method, cut)
        if self.clears_nobody(subset, method, cut):
            yield "its final model flags everyone"

    @cached_property
    def _states(self) -> dict[tuple[str, str], Counter[str]]:
        states: dict[tuple[str, str], Counter[str]] = defaultdict(Counter)
        fits = self.table("fits")[["subset", "method", "status", "defined"]]
        for subset, method, status, defined in fits.to_numpy():
            states[subset, method]["not defined" if status == "ok" and not defined else status] += 1
        return states

    def lapses(self, subset: str, method: str) -> list[str]:
        """How often a method's fits failed, were refused, or had no defined estimate."""
        states = self._states[subset, method]
        return [
            state.replace("_", " ")
            + (f" in {count} of {states.total()}" if len(states) > 1 else "")
            for state, count in states.items()
            if state != "ok"
        ]

    def against_chance(self, subset: str | None, method: str) -> str:
        """Words for a classifier that was not shown to beat guessing, else nothing."""
        if self.estimate(subset, method, self.lead).low > 0.5:
            return ""
        if self.few_test_sets and self.interval_of_subjects(subset, method).low > 0.5:
            return f"cannot be told from chance with only {self.few_test_sets}"
        return NO_BETTER

    def caveats(self, subset: str, method: str, cut: str | None = None) -> str:
        """Whatever undermines a classifier's results, in a few words. Grades need the `cut`."""
        at_the_cut = self._cut_faults(subset, method, cut) if cut in self.cuts else ()
        found = [*self.lapses(subset, method), *at_the_cut, self.against_chance(subset, method)]
        return ", ".join(filter(None, found))

    def ranked_label(self, subset: str, method: str) -> str:
        """The label, with a warning if the method's mean is not over the same splits."""
        splits = self.rankings[subset].at[method, "splits"]
        partial = f" ({counted(splits, 'split')})" if splits < self.settings.splits else ""
        return self.label(method) + partial
