"""The study as a list of tasks, each of which waits for one imputation at most."""

import hashlib
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from osa_bridge.cohort.model import Cleaned
from osa_bridge.execution.tasks import Task
from osa_bridge.modelling.method import Method
from osa_bridge.modelling.registry import METHODS, imputer_for, method_for
from osa_bridge.modelling.reliance import MOST_ROWS
from osa_bridge.modelling.splits import FINAL, Mask
from osa_bridge.results.manifest import Manifest
from osa_bridge.results.schema import FitKey

JOBS = "osa_bridge.study.jobs"
GEOMETRY = "osa_bridge.modelling.unsupervised.clustering:geometry"
MOST_SHUFFLED_SPLITS = 10
ENOUGH_SHUFFLED_ROWS = 3_000


class _Planner:
    def __init__(self, cleaned: Cleaned, manifest: Manifest, test_sets: dict[int, Mask]) -> None:
        self.cleaned, self.settings, self.versions = cleaned, manifest.settings, manifest.versions
        whole = cleaned.cohort
        self.test_sets = {FINAL: np.zeros(len(whole.outcome), dtype=bool), **test_sets}
        self.cohorts = {name: whole.subset(name) for name in whole.codebook.subsets}
        columns = whole.answers.shape[1]
        full = [name for name, cohort in self.cohorts.items() if cohort.answers.shape[1] == columns]
        self.everything = full[0] if full else "every column"
        self.cohorts.setdefault(self.everything, whole)
        self.has_blanks = {
            name: cohort.answers.isna().any(axis=None) for name, cohort in self.cohorts.items()
        }
        self.columns = {name: _digest(*cohort.answers) for name, cohort in self.cohorts.items()}
        self.imputations: dict[FitKey, Task] = {}

    def _on_split(self, key: FitKey, job: str, needs: FitKey | None) -> Task:
        arguments = (self.cohorts[key.subset], self.test_sets[key.split or 0], self.settings)
        imputed = needs and self.columns[needs.subset]
        # A final model's equation holds at the prevalence.
        prevalence = self.settings.prevalence if key.split == FINAL else None
        inputs = _digest(
            self.columns[key.subset], imputed, self.versions.get(key.method), prevalence
        )
        return Task(key, job, arguments, needs, inputs)

    def imputation(self, imputer: str, subset: str, split: int | None) -> FitKey:
        """Plan, once, the imputation that a fit on this subset and split needs."""
        if self.settings.leak_free and split is not None:
            # mice keeps no model to apply to new rows, so the twin serves both engines.
            key = FitKey(subset, imputer, "native", split=split or None)
        else:
            scope = self.everything if self.has_blanks[subset] else subset
            key = FitKey(scope, imputer, METHODS[imputer].engine(self.settings.engine))
        self.imputations.setdefault(key, self._on_split(key, f"{JOBS}:imputation", None))
        return key

    def classification(self, method_id: str, subset: str, split: int) -> Task:
        method = method_for(method_id)
        key = FitKey(subset, method_id, method.engine(self.settings.engine), split=split)
        if method.has_card:
            task = self._on_split(key, f"{JOBS}:classification", None)
            codebook = self.cleaned.labelled.codebook
            # A card words its items with their units, and with what an empty answer stands for.
            stated = codebook.score_limits, codebook.readings
            return replace(task, inputs=_digest(task.inputs, *stated))
        return self._on_split(
            key, f"{JOBS}:classification", self.imputation(imputer_for(method), subset, split)
        )

    def description(self, key: FitKey, job: str, method: Method) -> Task:
        needs = self.imputation(imputer_for(method), key.subset, None)
        # What is described on one subset depends on which others the run has.
        others = [(name, self.columns[name]) for name in (*self.settings.subsets, needs.subset)]
        return Task(
            key, f"{JOBS}:description", (job, self.cleaned, self.settings), needs, _digest(others)
        )


def _digest(*parts: Any) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:16]


def plan_reliance(tasks: list[Task], chosen: pd.Series, fits: pd.DataFrame) -> list[Task]:
    """What the run's chosen model relies on, in the first splits that fitted it."""
    own = fits[fits["subset"].eq(chosen["subset"]) & fits["method"].eq(chosen["method"])]
    recipes = own.dropna(subset="recipe").set_index("split")["recipe"].drop(FINAL)
    by_key, planned, rows = {task.key: task for task in tasks}, [], 0
    for split, recipe in recipes.head(MOST_SHUFFLED_SPLITS).items():
        fit = by_key[FitKey(chosen["subset"], chosen["method"], chosen["engine"], split=split)]
        cohort, test, _ = fit.arguments
        if cohort.outcome[test].nunique() > 1 and rows < ENOUGH_SHUFFLED_ROWS:
            rows += min(test.sum(), MOST_ROWS)
            key, arguments = replace(fit.key, variant="reliance"), (*fit.arguments, recipe)
            planned.append(replace(fit, key=key, job=f"{JOBS}:shuffling", arguments=arguments))
    return [*(by_key[task.needs] for task in planned if task.needs), *planned]


def plan(cleaned: Cleaned, manifest: Manifest, test_sets: dict[int, Mask]) -> list[Task]:
    """Split by split, each with its imputations first, which keeps the pace and the ETA steady."""
    planner, settings = _Planner(cleaned, manifest, test_sets), manifest.settings
    methods = {name: method_for(name) for name in settings.methods}
    tasks = []
    for subset in settings.subsets:
        for name, method in methods.items():
            if method.kind in ("clustering", "exploration") and method.job:
                key = FitKey(subset, name, method.engine(settings.engine))
                tasks.append(planner.description(key, method.job, method))
        for method in [each for each in methods.values() if each.kind == "clustering"][:1]:
            tasks.append(planner.description(FitKey(subset, "geometry"), GEOMETRY, method))

    # Forests and searches are the long tasks, and the final models have the most rows. Started
    # first, they leave no core idle at the end.
    by_length = sorted(methods, key=lambda n: (not methods[n].out_of_bag, not methods[n].shortcut))
    for split in [*[FINAL] * settings.leak_free, *test_sets]:
        for name in by_length:
            for subset in settings.subsets:
                if methods[name].kind == "classifier":
                    tasks.append(planner.classification(name, subset, split))
                elif methods[name].kind == "imputation" and split != FINAL:
                    planner.imputation(name, subset, split)
    # Whatever uses every subject comes first, as other fits may wait for it.
    return sorted([*planner.imputations.values(), *tasks], key=lambda task: task.key.split or 0)
