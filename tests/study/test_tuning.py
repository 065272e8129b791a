from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.model_selection import GridSearchCV
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier

from osa_bridge.modelling.design import Design
from osa_bridge.modelling.registry import METHODS
from osa_bridge.modelling.tuning import fold_scores, search
from osa_bridge.native.neighbours import KNN


def design_of(protocol, seed):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(rng.normal(size=(80, 6)))
    y = (X[0] + X[1] * X[2] + rng.normal(size=80) > 0).to_numpy(dtype=int)
    return Design(X, y, np.arange(80), protocol == "standard")


def as_cv(folds):
    return [(np.flatnonzero(~fold), np.flatnonzero(fold)) for fold in folds]


@pytest.mark.parametrize("protocol", ["paper", "standard"])
@pytest.mark.parametrize(
    ("method", "estimator"),
    [("dt", DecisionTreeClassifier(random_state=3)), ("svm", SVC()), ("knn", KNN())],
)
def test_the_search_makes_the_choice_of_grid_search_cv(protocol, method, estimator):
    design = design_of(protocol, seed=len(method))
    grid = [{k: [v] for k, v in each.items()} for each in METHODS[method].grid(design)]
    if method == "svm":
        estimator = SVC(class_weight="balanced" if protocol == "standard" else None)
        grid = [{k: v for k, v in each.items() if k not in ("balanced", "platt")} for each in grid]
    leak_free = "roc_auc" if method == "svm" else "neg_brier_score"
    scoring = "accuracy" if protocol == "paper" else leak_free
    peer = GridSearchCV(estimator, grid, scoring=scoring, cv=as_cv(design.folds(3)))
    peer.fit(design.X, design.y)
    assert search(METHODS[method], "native", design, 3)[0].items() >= peer.best_params_.items()


@pytest.mark.parametrize("method", ["dt", "knn", "nnet", "svm"])
def test_a_shortcut_gives_the_probabilities_of_separate_fits(method):
    design = design_of("standard", seed=5)
    grid = [{"random_state": 1, **each} for each in METHODS[method].grid(design)]
    method, fold = METHODS[method], design.folds(1)[0]
    quick, plain = (
        fold_scores(each, "native", design.as_array(), grid, fold)
        for each in (method, replace(method, shortcut=None))
    )
    np.testing.assert_allclose(quick, plain, atol=1e-9)


@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize("method", ["tan", "shnb"])
def test_networks_that_share_a_tree_give_the_scores_of_separate_fits(method, classes):
    rng = np.random.default_rng(classes)
    y = np.arange(90) % classes
    X = (rng.normal(size=(90, 1)) + rng.normal(size=(90, 7)) + y[:, None]).round().clip(0, 2)
    # The last level is in no row, and still takes its share of the imaginary ones.
    design = Design(X, y, np.arange(90), True, {"levels": [[0, 1, 2, 3]] * 7})
    method, fold = METHODS[method], design.folds(1)[0]
    grid = [{"random_state": 1, **each} for each in method.grid(design)]
    quick, plain = (
        fold_scores(each, "native", design, grid, fold)
        for each in (method, replace(method, shortcut=None))
    )
    assert np.ptp(plain, axis=0).min() > 0
    np.testing.assert_array_equal(quick, plain)
