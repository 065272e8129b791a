"""The SVM, k-NN and tree searches against `GridSearchCV` on the same folds."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from sklearn.model_selection import GridSearchCV
from sklearn.neighbors import KNeighborsClassifier
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier

from benchmarks.harness import Case, synthetic_rows
from osa_bridge.modelling.design import Design
from osa_bridge.modelling.registry import METHODS
from osa_bridge.modelling.tuning import search

SEED = 1
PEERS = {
    "svm": SVC(),
    "knn": KNeighborsClassifier(),
    "dt": DecisionTreeClassifier(random_state=SEED),
}


def _grid_search(method: str, design: Design) -> dict[str, Any]:
    grid = [{k: [v] for k, v in each.items()} for each in METHODS[method].grid(design)]
    folds = design.folds(SEED)
    cv = [(np.flatnonzero(~fold), np.flatnonzero(fold)) for fold in folds]
    peer = GridSearchCV(PEERS[method], grid, cv=cv, refit=False).fit(design.X.to_numpy(), design.y)
    return {"random_state": SEED, **peer.best_params_}


def cases(scale: int) -> Iterator[Case]:
    _, X, y = synthetic_rows(scale)
    rows = 121 * scale
    inputs = pd.DataFrame(X[:rows])
    design = Design(inputs, y[:rows], np.arange(rows), leak_free=False)
    for method in PEERS:
        yield Case(
            name=f"{METHODS[method].label} search",
            peer="GridSearchCV",
            size=f"{rows} x {X.shape[1]}",
            target=4,
            ours=partial(search, METHODS[method], "native", design, SEED),
            theirs=partial(_grid_search, method, design),
            agree=lambda ours, theirs: ours[0] == theirs,
        )
