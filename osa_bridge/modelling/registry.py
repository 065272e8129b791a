"""The registry: every method of the study is one row here.

Code is named as "module:attribute", so that reading the registry imports neither R nor numba.
"""

import inspect
import sys
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from pkgutil import resolve_name
from typing import Any, Literal

from osa_bridge.modelling import grids
from osa_bridge.modelling.design import Design, Encoding
from osa_bridge.results.manifest import MethodKind
from osa_bridge.results.schema import Engine


@dataclass(frozen=True)
class Method:
    label: str
    name: str
    native: str
    r: str | None = None
    kind: MethodKind = "classifier"
    encoding: Encoding = "numbers"
    grid: Callable[[Design], grids.Grid] = grids.no_search
    shortcut: str | None = None
    """A function that scores a whole grid on one fold, faster than fitting each candidate."""
    scores_are_risks: bool = True
    """False if the shortcut's scores only rank and classify, and so have no Brier score."""
    tuned: tuple[tuple[str, str], ...] = ()
    """The parameters that a fit settles, each with its label in the report."""
    details: str | None = None
    """A function that adds tables, such as importances, to a fit's results."""
    needs_two_columns: bool = False
    max_rows: int | None = None
    """A method that is quadratic in rows learns from a stratified sample of about this many."""
    parity: Literal["deterministic", "seeded"] | None = None
    """Whether `compare` expects one answer from R, or a spread of answers over seeds."""

    @property
    def imputer(self) -> str:
        return "mice" if self.encoding in ("mixed", "levels") else "missforest"

    def engine(self, wanted: Engine) -> Engine:
        """The engine that does the work: native for whatever the paper ran in Python."""
        return wanted if self.r else "native"


def _twins(label: str, name: str, attribute: str, **fields: Any) -> Method:
    native, r = f"osa_bridge.native:{attribute}", f"osa_bridge.r:{attribute}"
    return Method(label, name, native, r, **{"parity": "deterministic", **fields})


def _clustering(label: str, name: str, **tuned: str) -> Method:
    return Method(
        label,
        name,
        "osa_bridge.modelling.unsupervised.clustering:cluster",
        kind="clustering",
        tuned=tuple(tuned.items()),
    )


def _exploration(label: str, name: str, job: str) -> Method:
    return Method(
        label, name, f"osa_bridge.modelling.unsupervised.exploration:{job}", kind="exploration"
    )


METHODS = {
    "lda": _twins("LDA", "Linear discriminant analysis", "LDA"),
    "qda": _twins("QDA", "Quadratic discriminant analysis", "QDA"),
    "lr": _twins("LR", "Logistic regression", "Glmnet", needs_two_columns=True),
    "lasso": _twins(
        "Lasso",
        "Lasso logistic regression",
        "GlmnetCV",
        needs_two_columns=True,
        parity="seeded",
        tuned=(("lambda", "lambda"),),
    ),
    "dt": Method(
        "DT",
        "Decision tree",
        "sklearn.tree:DecisionTreeClassifier",
        grid=grids.tree,
        tuned=(("ccp_alpha", "alpha"),),
        shortcut="osa_bridge.native.subtrees:grid_probabilities",
    ),
    "rf": _twins(
        "RF",
        "Random forest",
        "RandomForest",
        tuned=(("mtry", "mtry"),),
        details="osa_bridge.modelling.details:forest_importances",
        parity="seeded",
    ),
    "nnet": _twins(
        "NNET",
        "Neural network",
        "Nnet",
        encoding="scaled",
        grid=grids.nnet,
        tuned=(("size", "size"), ("decay", "decay"), ("random_state", "seed")),
        shortcut="osa_bridge.native.nnet.estimators:grid_probabilities",
        parity="seeded",
    ),
    "svm": Method(
        "SVM",
        "Support vector machine",
        "osa_bridge.native.svm:SVM",
        encoding="scaled",
        grid=grids.svm,
        tuned=(("kernel", "kernel"), ("C", "C"), ("gamma", "gamma")),
        shortcut="osa_bridge.native.svm:grid_scores",
        scores_are_risks=False,
        max_rows=3_000,
    ),
    "knn": Method(
        "k-NN",
        "Nearest neighbours",
        "osa_bridge.native.neighbours:KNN",
        encoding="scaled",
        grid=grids.knn,
        tuned=(("n_neighbors", "k"),),
        shortcut="osa_bridge.native.neighbours:grid_probabilities",
        max_rows=20_000,
    ),
    "gnb": Method("GNB", "Naive Bayes", "osa_bridge.native.naive_bayes:MixedNB", encoding="mixed"),
    "tan": _twins(
        "TAN",
        "Tree-augmented naive Bayes",
        "TAN",
        encoding="levels",
        details="osa_bridge.modelling.details:tree_edges",
    ),
    "shnb": _twins(
        "SHNB",
        "Semi-hierarchical naive Bayes",
        "SHNB",
        encoding="levels",
        grid=grids.shnb,
        tuned=(("threshold", "threshold"),),
        details="osa_bridge.modelling.details:tree_edges",
    ),
    "dbscan": _clustering("DBSCAN", "Density-based spatial clustering", min_samples="min_samples"),
    "ccc": _clustering("CCC", "Cut-Cluster-Classify", n_samples="subjects kept", k="k"),
    "spectral": _clustering("Spectral", "Spectral clustering"),
    "cknn": _clustering(
        "CkNN", "Continuous nearest neighbours", n_neighbors="neighbourhood", k="k"
    ),
    "density": _clustering("Threshold q_k", "Threshold on sample density", k="k"),
    "mice": _twins("mice", "Predictive mean matching", "Mice", kind="imputation", parity="seeded"),
    "missforest": Method(
        "MissForest", "Forest imputation", "osa_bridge.native:MissForest", kind="imputation"
    ),
    "network": _exploration("Networks", "Correlation networks", "network"),
    "mapper": _exploration("Mapper", "Mapper graph", "mapper"),
    "svd": Method(
        "SVD",
        "Singular value decomposition",
        "osa_bridge.modelling.unsupervised.exploration:svd",
        "osa_bridge.modelling.unsupervised.exploration:svd",
        kind="exploration",
        parity="deterministic",
    ),
    "emd": _exploration("EMD", "Distributions by group", "emd"),
}


@cache
def implementation(method: Method, engine: Engine) -> Any:
    """The method's estimator class, or its job if it has no estimator."""
    return resolve_name(method.r if engine == "r" and method.r else method.native)


@cache
def takes(method: Method, engine: Engine, parameter: str) -> bool:
    return parameter in inspect.signature(implementation(method, engine)).parameters


def create(method: Method, engine: Engine, **offered: Any) -> Any:
    """A new estimator, with those of the offered parameters that it takes."""
    taken = {name: value for name, value in offered.items() if takes(method, engine, name)}
    return implementation(method, engine)(**taken)


def describe(estimator: Any) -> str:
    """The package and version behind an estimator."""
    if hasattr(estimator, "implementation"):
        return str(estimator.implementation)
    package = type(estimator).__module__.partition(".")[0]
    return f"{package.replace('sklearn', 'scikit-learn')} {sys.modules[package].__version__}"
