"""Models and whole studies in this process, with no folder and no report."""

import numpy as np
import pandas as pd

from osa_bridge.cohort.model import Codebook, Cohort, Variable
from osa_bridge.execution.tasks import FILLED, perform
from osa_bridge.modelling.splits import draw_test_sets
from osa_bridge.results.manifest import Settings
from osa_bridge.results.schema import COLUMNS, conform
from osa_bridge.study.computing import compute
from osa_bridge.study.options import new_manifest


def cohort_of(X, y, groups=None):
    variables = [Variable(name=name, label=name, kind="continuous") for name in X]
    groups = pd.Series(np.arange(len(y)) if groups is None else groups)
    return Cohort(X, pd.Series(y), groups, Codebook.model_construct(variables=variables))


def settings_for(method, engine="native", **more):
    return Settings(protocol="standard", engine=engine, methods=(method,), subsets=("all",), **more)


def computed(cleaned, settings, test_sets=None):
    """A study's manifest, and a function that gives its tables."""
    manifest, done = new_manifest("run", cleaned, settings), {}

    def run_all(tasks, before):
        for task in (each for each in tasks if each.key not in done):
            filled = task.needs and done[task.needs].tables[FILLED]
            done[task.key] = perform(task, filled)
        return done

    test_sets = test_sets or draw_test_sets(cleaned.cohort, settings)
    tables = compute(cleaned, manifest, test_sets, run_all)
    return manifest, lambda name: conform(
        name, tables.get(name, pd.DataFrame(columns=[*COLUMNS[name]]))
    )
