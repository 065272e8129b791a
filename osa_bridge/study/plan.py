"""The study as a list of tasks, each of which waits for one imputation at most."""

import numpy as np

from osa_bridge.cohort.model import Cleaned
from osa_bridge.execution.tasks import Task
from osa_bridge.modelling.protocols import PROTOCOLS
from osa_bridge.modelling.registry import METHODS
from osa_bridge.modelling.splits import Mask
from osa_bridge.results.manifest import Settings
from osa_bridge.results.schema import FitKey
from osa_bridge.study import jobs

GEOMETRY = "osa_bridge.modelling.unsupervised.clustering:geometry"


class _Planner:
    def __init__(self, cleaned: Cleaned, settings: Settings, test_sets: dict[int, Mask]) -> None:
        self.cleaned, self.settings, self.test_sets = cleaned, settings, test_sets
        self.leak_free = PROTOCOLS[settings.protocol].leak_free
        whole = cleaned.cohort
        self.cohorts = {name: whole.subset(name) for name in whole.codebook.subsets}
        columns = whole.answers.shape[1]
        full = [name for name, cohort in self.cohorts.items() if cohort.answers.shape[1] == columns]
        self.everything = full[0] if full else "every column"
        self.cohorts.setdefault(self.everything, whole)
        self.has_blanks = {
            name: cohort.answers.isna().any(axis=None) for name, cohort in self.cohorts.items()
        }
        self.imputations: dict[FitKey, Task] = {}

    def imputation(self, imputer: str, subset: str, split: int | None) -> FitKey:
        """Plan, once, the imputation that a fit on this subset and split needs."""
        if self.leak_free and split is not None:
            # mice keeps no model to apply to new rows, so the twin serves both engines.
            key, test = FitKey(subset, imputer, "native", split=split), self.test_sets[split]
        else:
            scope = self.everything if self.has_blanks[subset] else subset
            key = FitKey(scope, imputer, METHODS[imputer].engine(self.settings.engine))
            test = np.zeros(len(self.cohorts[scope].outcome), dtype=bool)
        arguments = (self.cohorts[key.subset], test, self.settings)
        self.imputations.setdefault(key, Task(key, jobs.imputation, arguments))
        return key

    def classification(self, method_id: str, subset: str, split: int) -> Task:
        method = METHODS[method_id]
        key = FitKey(subset, method_id, method.engine(self.settings.engine), split=split)
        arguments = (self.cohorts[subset], self.test_sets[split], self.settings)
        needs = self.imputation(method.imputer, subset, split)
        return Task(key, jobs.classification, arguments, needs)

    def description(self, key: FitKey, job: str) -> Task:
        needs = self.imputation("missforest", key.subset, None)
        return Task(key, jobs.description, (job, self.cleaned, self.settings), needs)


def plan(cleaned: Cleaned, settings: Settings, test_sets: dict[int, Mask]) -> list[Task]:
    """Imputations first, then split by split, which keeps the pace and so the ETA steady."""
    planner = _Planner(cleaned, settings, test_sets)
    tasks = []
    for subset in settings.subsets:
        for name in settings.methods:
            method = METHODS[name]
            if method.kind in ("clustering", "exploration"):
                key = FitKey(subset, name, method.engine(settings.engine))
                tasks.append(planner.description(key, method.native))
        if any(METHODS[name].kind == "clustering" for name in settings.methods):
            tasks.append(planner.description(FitKey(subset, "geometry"), GEOMETRY))

    # The searches are the long tasks: started first, they leave no core idle at the end.
    by_length = sorted(settings.methods, key=lambda name: METHODS[name].shortcut is None)
    for split in test_sets:
        for name in by_length:
            for subset in settings.subsets:
                if METHODS[name].kind == "classifier":
                    tasks.append(planner.classification(name, subset, split))
                elif METHODS[name].kind == "imputation":
                    planner.imputation(name, subset, split)
    return [*planner.imputations.values(), *tasks]
