"""The inputs that best separate the groups by themselves, which is where a leak shows."""

import numpy as np
import pandas as pd

from osa_bridge.report.blocks import Table
from osa_bridge.report.view import RunView
from osa_bridge.results.univariate import strength

SHOWN = 5


def strongest_predictors(view: RunView) -> Table:
    cohort = view.cohort
    used = {name for s in view.settings.subsets for name in cohort.codebook.subsets[s]}
    scores, case = cohort.scores(), cohort.outcome.to_numpy() == 1
    rows = []
    for variable in (each for each in cohort.variables if each.name in used):
        values = scores[variable.name].to_numpy()
        area, pattern = strength(values, case, ordered=variable.kind != "nominal")
        if variable.kind == "binary" and pattern.startswith(("higher", "lower")):
            pick = np.argmax if pattern.startswith("higher") else np.argmin
            pattern = f"“{variable.levels[pick(variable.scores)]}” more often in cases"
        rows.append((view.variable_label(variable.name), area, pattern))
    frame = pd.DataFrame(rows, columns=["Input", "AUC", "Pattern"])
    return Table(
        "strongest predictors",
        "Strongest single predictors",
        "Each input alone, on all subjects. If one is known only after the diagnosis, or is part "
        "of it, the results are too good: drop it and run again.",
        frame.nlargest(SHOWN, "AUC"),
    )
