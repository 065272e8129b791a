"""The registry: every method of the study is one row here, and no other file names one.

Code is named as "module:attribute", so that reading the registry imports neither R nor numba.
"""

import inspect
import sys
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import cache
from pkgutil import resolve_name
from typing import Any

from osa_bridge.modelling import factories, grids
from osa_bridge.modelling.design import Design
from osa_bridge.modelling.encoding import Encoding
from osa_bridge.results.manifest import MethodKind
from osa_bridge.results.schema import Engine

CLOSED_FORM = 1e-8
"""Two routes to one formula differ by rounding alone."""
ITERATIVE = 1e-6
"""A fixed sequence of steps, each of which amplifies the rounding of the last."""
CONVERGED = 1e-5
"""Two solvers that stop near one optimum. An error of e in the loss is sqrt(e) in the answer."""


@dataclass(frozen=True)
class ParityRule:
    """How `compare` judges a port of the method."""

    tolerance: float = CLOSED_FORM
    """The largest difference that is still `exact`."""
    parameters: Mapping[str, Any] = field(default_factory=dict)
    """What both sides are given, beyond R's defaults."""
    seeded: bool = False
    """Whether R gives a spread of answers over seeds, and not one answer."""
    cure: str = ""
    """What ports most often miss, for a difference whose shape names no cause."""


@dataclass(frozen=True, eq=False)
class Method:
    label: str
    name: str
    native: str
    r: str | None = None
    kind: MethodKind = "classifier"
    encoding: Encoding = "numbers"
    grid: Callable[[Design], grids.Grid] = grids.no_search
    shortcut: str | None = None
    """A function that scores a whole grid on one fold, faster than fitting each candidate.

    It gives log odds if the estimator knows them, and otherwise probabilities.
    """
    tuned_for_auc: bool = False
    """Whether its own probabilities are too far from risks for the Brier score to judge them."""
    linear: bool = False
    """Whether its log odds are an equation in its columns, given by `coef_` or by a card."""
    scale_varies: bool = False
    """Whether the spread of its log odds depends on the number of rows, as a linear one's does."""
    out_of_bag: str | None = None
    """An attribute with each training row's probabilities, from parts that did not see it."""
    as_settled: Callable[[Any], tuple["Method", dict[str, Any]]] | None = None
    """For a fit that cross-validated itself: what refits its choice without doing so again."""
    tuned: tuple[tuple[str, str], ...] = ()
    """The parameters that a fit settles, each with its label in the report."""
    settled: tuple[tuple[str, str], ...] = ()
    """Those that the estimator chooses for itself, each with the attribute that holds it."""
    job: str | None = None
    """A function that makes the method's own tables, such as a forest's importances."""
    sentence: str = ""
    """What a manuscript's methods paragraph must say of it."""
    paper_sentence: str = ""
    """The same, under the paper protocol."""
    needs_two_columns: bool = False
    max_rows: int | None = None
    """A method that is quadratic in rows learns from a stratified sample of about this many."""
    distance: str = "manhattan"
    """The distance under which a clustering is reported."""
    parity: ParityRule | None = None
    users_own: bool = False
    targets: tuple[str, ...] = ("two classes", "grades")
    for_grades: "Method | None" = None
    """What takes its place when the outcome has grades."""
    in_paper: bool = True
    baseline: bool = False
    """Whether it is the plain model that the others must beat."""

    @property
    def has_card(self) -> bool:
        """Whether it is a points score, which takes answers with their blanks and no imputer."""
        return self.encoding == "answers"

    @property
    def imputer(self) -> str:
        return "mice" if self.encoding in ("mixed", "levels") else "missforest"

    def engine(self, wanted: Engine) -> Engine:
        """The engine that does the work: native for whatever the paper ran in Python."""
        return wanted if self.r else "native"

    def implementation(self, engine: Engine) -> Any:
        """The estimator's class, or the function that stands for it."""
        if self.users_own:
            return factories.import_factory(self.native)
        return resolve_name(self.r if engine == "r" and self.r else self.native)

    def takes(self, engine: Engine, parameter: str) -> bool:
        return not self.users_own and parameter in _parameters(self.implementation(engine))

    def create(self, engine: Engine, **offered: Any) -> Any:
        """A new estimator, with those of the offered parameters that it takes."""
        made_by = self.implementation(engine)
        if self.users_own:
            return factories.build(made_by, offered)
        return made_by(**{name: offered[name] for name in offered.keys() & _parameters(made_by)})


@cache
def _parameters(made_by: Callable[..., Any]) -> frozenset[str]:
    return frozenset(inspect.signature(made_by).parameters)


def _twins(label: str, name: str, attribute: str, **fields: Any) -> Method:
    native, r = f"osa_bridge.native:{attribute}", f"osa_bridge.r:{attribute}"
    return Method(label, name, native, r, **{"parity": ParityRule(), **fields})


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


_GLMNET = ParityRule(
    CONVERGED,
    {"thresh": 1e-14},
    cure="glmnet standardises the columns and averages the loss, so C = 1 / (n * lambda). Its "
    "cross-validation predicts at lambda.1se. Use a tight solver.",
)
_CV_GLMNET = replace(_GLMNET, seeded=True)
_FOREST = ParityRule(
    seeded=True,
    cure="R grows 500 trees on bootstrap samples, counts their votes, and makes a leaf wherever "
    "the drawn columns are constant.",
)
_NNET = ParityRule(
    ITERATIVE,
    {"size": 3, "decay": 1.0},
    seeded=True,
    cure="nnet does not scale its inputs, and adds decay times every squared weight and bias to "
    "the summed loss.",
)
_BAYES = ParityRule(cure="bnlearn spreads iss imaginary rows over all the cells of each table.")
_LIKELIHOOD = "R fits with no penalty. Use a tight solver."
_MULTINOM = _twins(
    "GLM",
    "Multinomial logistic regression",
    "Multinom",
    encoding="scaled",
    grid=grids.until_converged,
    linear=True,
    parity=ParityRule(CONVERGED, {"reltol": 1e-14, "maxit": 1000}, cure=_LIKELIHOOD),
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
        parity=ParityRule(ITERATIVE, {"epsilon": 1e-12}, cure=_LIKELIHOOD),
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
        parity=ParityRule(ITERATIVE, {"reltol": 1e-14}, cure=_LIKELIHOOD),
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
        parity=_GLMNET,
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
        parity=_CV_GLMNET,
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
        parity=_FOREST,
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
        parity=_NNET,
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
        parity=_BAYES,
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
        parity=_BAYES,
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
        parity=ParityRule(
            seeded=True,
            cure="mice draws each regression's coefficients, and then copies the answer of one of "
            "the five nearest donors.",
        ),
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


def _regressor(label: str, attribute: str, rule: ParityRule) -> Method:
    return _twins(label, f"{label} regression", attribute, kind="regressor", parity=rule)


COMPARABLE = {name: method for name, method in METHODS.items() if method.parity} | {
    "multinom": replace(_MULTINOM, targets=("grades",)),
    "naive_bayes": _twins("NB", "Naive Bayes", "NaiveBayes", encoding="levels", parity=_BAYES),
    "glmnet_regressor": _regressor("glmnet", "GlmnetRegressor", _GLMNET),
    "lasso_regressor": _regressor("Lasso", "GlmnetCVRegressor", _CV_GLMNET),
    "rf_regressor": _regressor(
        "Forest",
        "RandomForestRegressor",
        ParityRule(seeded=True, cure="R grows 500 trees, and tries a third of the columns."),
    ),
    "nnet_regressor": _regressor("Network", "NnetRegressor", _NNET),
}
"""What `compare` judges: the study's methods that R has, and the twins that no study uses."""


def is_users_own(method_id: str) -> bool:
    return ":" in method_id


def method_for(method_id: str) -> Method:
    """The registry's row, or a new one for a user's "module:factory". Nothing is imported yet."""
    if is_users_own(method_id):
        return Method(method_id, f"Estimator {method_id}", method_id, users_own=True)
    return METHODS[method_id]


def suited(graded: bool) -> list[str]:
    """The ids of the methods that take this kind of outcome."""
    target = "grades" if graded else "two classes"
    return [name for name, method in METHODS.items() if target in method.targets]


def describe(estimator: Any) -> str:
    """The package and version behind an estimator."""
    if hasattr(estimator, "implementation"):
        return str(estimator.implementation)
    package = type(estimator).__module__.partition(".")[0]
    version = getattr(sys.modules.get(package), "__version__", "")
    return f"{package.replace('sklearn', 'scikit-learn')} {version}".strip()
