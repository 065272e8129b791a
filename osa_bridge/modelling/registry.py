"""The registry: every method of the study is one row here, and no other file names one.

Code is named as "module:attribute", so that reading the registry imports neither R nor numba.
"""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from osa_bridge.modelling import grids, parity_rules
from osa_bridge.modelling.method import Method


def _twins(label: str, name: str, attribute: str, **fields: Any) -> Method:
    native, r = f"osa_bridge.native:{attribute}", f"osa_bridge.r:{attribute}"
    return Method(label, name, native, r, **{"parity": parity_rules.ParityRule(), **fields})


def _clustering(label: str, name: str, attribute: str, **fields: Any) -> Method:
    job = "osa_bridge.modelling.unsupervised.clustering:cluster"
    return Method(
        label, name, f"osa_bridge.cluster:{attribute}", kind="clustering", job=job, **fields
    )


def _exploration(job: str) -> dict[str, Any]:
    return {"kind": "exploration", "job": f"osa_bridge.modelling.unsupervised.exploration:{job}"}


def _path_to_penalty(lasso: Any) -> tuple[Method, dict[str, Any]]:
    # Small steps, as glmnet can diverge when it starts cold at a small penalty.
    return METHODS["lr"], {"lambda_": lasso.lambdas_[lasso.lambdas_ >= lasso.s_], "random_state": 0}


_MULTINOM = _twins(
    "GLM",
    "Multinomial logistic regression",
    "Multinom",
    encoding="scaled",
    grid=grids.until_converged,
    linear=True,
    parity=parity_rules.MULTINOMIAL,
)

METHODS = {
    "lda": _twins("LDA", "Linear discriminant analysis", "LDA", linear=True),
    "qda": _twins("QDA", "Quadratic discriminant analysis", "QDA"),
    "glm": _twins(
        "GLM",
        "Plain logistic regression",
        "Glm",
        linear=True,
        for_grades=_MULTINOM,
        parity=parity_rules.GLM,
        in_paper=False,
        baseline=True,
    ),
    "polr": _twins(
        "POLR",
        "Proportional odds regression",
        "Polr",
        encoding="scaled",
        linear=True,
        targets=("grades",),
        parity=parity_rules.POLR,
    ),
    "ridge_polr": Method(
        "Ridge POLR",
        "Penalised proportional odds regression",
        "osa_bridge.native:RidgePolr",
        grid=grids.ridge,
        shortcut="osa_bridge.native.polr.ridge:grid_probabilities",
        tuned=(("penalty", "penalty"),),
        targets=("grades",),
    ),
    "lr": _twins(
        "LR",
        "Logistic regression",
        "Glmnet",
        linear=True,
        needs_two_columns=True,
        parity=parity_rules.GLMNET,
    ),
    "lasso": _twins(
        "Lasso",
        "Lasso logistic regression",
        "GlmnetCV",
        grid=grids.lasso,
        linear=True,
        as_settled=_path_to_penalty,
        tuned=(("lambda", "lambda"),),
        settled=(("lambda", "s_"),),
        sentence="The lasso's penalty had the least deviance, cross-validated on training rows.",
        paper_sentence="The lasso's penalty was the largest within one standard error of the least "
        "deviance, cross-validated on training rows.",
        needs_two_columns=True,
        parity=parity_rules.CV_GLMNET,
    ),
    "dt": Method(
        "DT",
        "Decision tree",
        "sklearn.tree:DecisionTreeClassifier",
        grid=grids.tree,
        shortcut="osa_bridge.native.subtrees:grid_probabilities",
        tuned=(("ccp_alpha", "alpha"),),
    ),
    "rf": _twins(
        "RF",
        "Random forest",
        "RandomForest",
        tuned=(("mtry", "mtry"),),
        settled=(("mtry", "mtry_"),),
        out_of_bag="oob_votes_",
        job="osa_bridge.modelling.details:forest_importances",
        parity=parity_rules.FOREST,
    ),
    "nnet": _twins(
        "NNET",
        "Neural network",
        "Nnet",
        encoding="scaled",
        grid=grids.nnet,
        scale_varies=True,
        shortcut="osa_bridge.native.nnet:grid_probabilities",
        tuned=(("size", "size"), ("decay", "decay"), ("random_state", "seed")),
        parity=parity_rules.NNET,
    ),
    "svm": Method(
        "SVM",
        "Support vector machine",
        "osa_bridge.native.svm:SVM",
        encoding="scaled",
        grid=grids.svm,
        scale_varies=True,
        shortcut="osa_bridge.native.svm:grid_scores",
        tuned_for_auc=True,
        tuned=(("kernel", "kernel"), ("C", "C"), ("gamma", "gamma")),
        max_rows=3_000,
    ),
    "knn": Method(
        "k-NN",
        "Nearest neighbours",
        "osa_bridge.native.neighbours:KNN",
        encoding="scaled",
        grid=grids.knn,
        shortcut="osa_bridge.native.neighbours:grid_probabilities",
        tuned=(("n_neighbors", "k"),),
        max_rows=20_000,
    ),
    "gnb": Method("GNB", "Naive Bayes", "osa_bridge.native.naive_bayes:MixedNB", encoding="mixed"),
    "tan": _twins(
        "TAN",
        "Tree-augmented naive Bayes",
        "TAN",
        encoding="levels",
        parity=parity_rules.BAYES,
        grid=grids.tan,
        shortcut="osa_bridge.native.bayes:tan_log_odds",
        tuned_for_auc=True,
        tuned=(("iss", "iss"),),
        job="osa_bridge.modelling.details:tree_edges",
    ),
    "shnb": _twins(
        "SHNB",
        "Semi-hierarchical naive Bayes",
        "SHNB",
        encoding="levels",
        parity=parity_rules.BAYES,
        grid=grids.shnb,
        shortcut="osa_bridge.native.bayes:shnb_log_odds",
        tuned_for_auc=True,
        tuned=(("threshold", "threshold"), ("iss", "iss")),
        job="osa_bridge.modelling.details:tree_edges",
    ),
    "score": Method(
        "Score",
        "Points score",
        "osa_bridge.native:PointsScore",
        encoding="answers",
        grid=grids.points,
        linear=True,
        sentence="The points score's items, cut points, points and rules for blanks were chosen "
        "for the least ridge-penalised log loss on training rows, with nothing imputed.",
        targets=("two classes",),
        in_paper=False,
    ),
    "dbscan": _clustering(
        "DBSCAN",
        "Density-based spatial clustering",
        "DBSCAN",
        tuned=(("min_samples", "min_samples"),),
    ),
    "ccc": _clustering(
        "CCC",
        "Cut-Cluster-Classify",
        "CutClusterClassify",
        tuned=(("n_samples", "subjects kept"), ("k", "k")),
    ),
    "spectral": _clustering("Spectral", "Spectral clustering", "Spectral"),
    "cknn": _clustering(
        "CkNN",
        "Continuous nearest neighbours",
        "CkNN",
        tuned=(("n_neighbors", "neighbourhood"), ("k", "k")),
    ),
    "density": _clustering(
        "Threshold q_k",
        "Threshold on sample density",
        "DensityThreshold",
        tuned=(("k", "k"),),
        distance="euclidean",
    ),
    "mice": _twins(
        "mice",
        "Predictive mean matching",
        "Mice",
        kind="imputation",
        encoding="mixed",
        parity=parity_rules.MICE,
    ),
    "missforest": Method(
        "MissForest", "Forest imputation", "osa_bridge.native:MissForest", kind="imputation"
    ),
    "network": Method(
        "Networks",
        "Correlation networks",
        "osa_bridge.explore:correlations",
        **_exploration("network"),
    ),
    "mapper": Method(
        "Mapper", "Mapper graph", "osa_bridge.explore:mapper", **_exploration("mapper")
    ),
    "svd": _twins("SVD", "Singular value decomposition", "svd", **_exploration("svd")),
    "emd": Method(
        "EMD", "Distributions by group", "osa_bridge.explore:compare_groups", **_exploration("emd")
    ),
}


def _regressor(label: str, attribute: str, rule: parity_rules.ParityRule) -> Method:
    return _twins(label, f"{label} regression", attribute, kind="regressor", parity=rule)


COMPARABLE = {name: method for name, method in METHODS.items() if method.parity} | {
    "multinom": replace(_MULTINOM, targets=("grades",)),
    "naive_bayes": _twins(
        "NB", "Naive Bayes", "NaiveBayes", encoding="levels", parity=parity_rules.BAYES
    ),
    "glmnet_regressor": _regressor("glmnet", "GlmnetRegressor", parity_rules.GLMNET),
    "lasso_regressor": _regressor("Lasso", "GlmnetCVRegressor", parity_rules.CV_GLMNET),
    "rf_regressor": _regressor("Forest", "RandomForestRegressor", parity_rules.REGRESSION_FOREST),
    "nnet_regressor": _regressor("Network", "NnetRegressor", parity_rules.NNET),
}
"""What `compare` judges: the study's methods that R has, and the twins that no study uses."""


def is_users_own(method_id: str) -> bool:
    return ":" in method_id


def method_for(method_id: str) -> Method:
    """The registry's row, or a new one for a user's "module:factory". Nothing is imported yet."""
    if is_users_own(method_id):
        return Method(method_id, f"Estimator {method_id}", method_id, users_own=True)
    return METHODS[method_id]


def classifiers(method_ids: Iterable[str]) -> list[str]:
    return [name for name in method_ids if method_for(name).kind == "classifier"]


def imputer_for(method: Method) -> str:
    return "mice" if method.encoding in ("mixed", "levels") else "missforest"


def suited(graded: bool) -> list[str]:
    """The ids of the methods that take this kind of outcome."""
    target = "grades" if graded else "two classes"
    return [name for name, method in METHODS.items() if target in method.targets]
