"""What some methods add to the results besides their predictions."""

import pandas as pd
from sklearn.base import clone

from osa_bridge.modelling.fitting import Fit
from osa_bridge.modelling.protocols import SEARCH_ROWS
from osa_bridge.results.schema import FitKey, Tables


def forest_importances(key: FitKey, fit: Fit) -> Tables:
    # Permuting is slow on a large cohort, where one split's ranking is already stable.
    if key.split != 1 and len(fit.design.y) > SEARCH_ROWS:
        return {}
    # A second forest, because asking for importances changes the random stream.
    forest = clone(fit.estimator).set_params(importance=True).fit(fit.design.X, fit.design.y)
    measures = {"gini": forest.gini_importance_, "accuracy": forest.permutation_importance_}
    rows = [
        key.rows(variable=list(fit.design.X), measure=measure, value=values)
        for measure, values in measures.items()
    ]
    return {"importances": pd.concat(rows)}


def tree_edges(key: FitKey, fit: Fit) -> Tables:
    if not fit.estimator.edges_:
        return {}
    source, target, weight = zip(*fit.estimator.edges_, strict=True)
    return {"edges": key.rows(source=source, target=target, weight=weight)}
