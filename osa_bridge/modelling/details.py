"""What some methods add to the results besides their predictions."""

import pandas as pd
from sklearn.base import clone

from osa_bridge.modelling.design import SEARCH_ROWS
from osa_bridge.modelling.model import Model
from osa_bridge.results.schema import FitKey, Tables

_MOST_PERMUTED_ROWS = 10_000


def forest_importances(key: FitKey, model: Model) -> Tables:
    # Permuting is slow on a large cohort, where one split's ranking is already stable.
    if key.split != 1 and len(model.design.y) > SEARCH_ROWS:
        return {}
    design = model.design.sample(_MOST_PERMUTED_ROWS, model.seed)
    X, y = design.X, design.y
    # A second forest, because asking for importances changes the random stream.
    forest = clone(model.estimator).set_params(importance=True).fit(X, y)
    measures = {"gini": forest.gini_importance_, "accuracy": forest.permutation_importance_}
    rows = [key.rows(variable=list(X), measure=name, value=v) for name, v in measures.items()]
    return {"importances": pd.concat(rows)}


def tree_edges(key: FitKey, model: Model) -> Tables:
    if not model.estimator.edges_:
        return {}
    source, target, weight = zip(*model.estimator.edges_, strict=True)
    return {"edges": key.rows(source=source, target=target, weight=weight)}
