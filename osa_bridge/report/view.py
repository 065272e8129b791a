"""A stored run, arranged for the questions that the sections ask of it."""

import json
from collections.abc import Sequence
from functools import cache, cached_property
from typing import Any

import pandas as pd

from osa_bridge.cohort import load_cleaned
from osa_bridge.cohort.log import Action
from osa_bridge.cohort.sharing import Gate
from osa_bridge.modelling.registry import METHODS
from osa_bridge.report.wording import percent
from osa_bridge.results.estimates import Evaluation
from osa_bridge.results.store import Run
from osa_bridge.wording import counted

ALPHA = 0.05


class RunView(Evaluation):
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
        self.share = float(self.cohort.outcome.mean())
        self.prevalence = self.settings.prevalence or self.share
        self.variables = {variable.name: variable for variable in self.cohort.codebook.variables}

    def rows(self, table: str, **wanted: object) -> pd.DataFrame:
        """The rows of a stored table that have the wanted values."""
        frame = self.table(table)
        for column, value in wanted.items():
            frame = frame[frame[column] == value]
        return frame

    def logged(self, action: Action) -> pd.DataFrame:
        return self.cleaned.log[self.cleaned.log["action"] == action]

    def subsets(self, table: str) -> list[str]:
        """The subsets that have rows in the table, in the run's order."""
        present = set(self.table(table)["subset"])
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
            return f"at a prevalence of {100 * self.prevalence:g}%"
        return f"for this sample only, where {percent(self.share)} are cases"

    def ranked_label(self, subset: str, method: str) -> str:
        """The label, with a warning if the method's mean is not over the same splits."""
        splits = self.rankings[subset].at[method, "splits"]
        partial = f" ({counted(splits, 'split')})" if splits < self.settings.splits else ""
        return self.label(method) + partial
