"""MASS, glm and glmnet: one fit and its predictions, against R, scikit-learn and statsmodels."""

import warnings
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis, QuadraticDiscriminantAnalysis
from sklearn.linear_model import LassoCV, LogisticRegression
from statsmodels.api import Logit, add_constant
from statsmodels.miscmodels.ordinal_model import OrderedModel

from benchmarks.harness import Case, as_accurate, predictions, synthetic_grades, synthetic_rows
from osa_bridge import native, r
from osa_bridge.estimators.base import Floats

SEED = 1
Peer = Callable[[Floats, NDArray[Any], Floats], Floats]
# Fitting and predicting in one call keeps the cost of carrying the model out of R off the peer.
LDA = "predict(MASS::lda(x, y), new)$posterior"
QDA = "predict(MASS::qda(x, y), new)$posterior"
GLM = "plogis(cbind(1, new) %*% glm.fit(cbind(1, x), y, family = binomial())$coefficients)"
POLR = "predict(MASS::polr(factor(y) ~ ., data.frame(x), Hess = TRUE), data.frame(new), 'probs')"
LASSO = "drop(predict(glmnet::cv.glmnet(x, y, family = '{}'), new, type = 'response'))"


def _in_r(code: str, X: Floats, y: NDArray[Any], new: Floats) -> Floats:
    return r.session.evaluate(code, seed=SEED, x=X, y=y, new=new)


def _logit(X: Floats, y: NDArray[Any], new: Floats) -> Floats:
    risks = Logit(y, add_constant(X)).fit(disp=False).predict(add_constant(new))
    return np.column_stack([1 - risks, risks])


def _ordered(X: Floats, y: NDArray[Any], new: Floats) -> Floats:
    with warnings.catch_warnings(action="ignore"):
        return OrderedModel(y, X, distr="logit").fit(method="lbfgs", disp=False).predict(new)


def _same(tolerance: float, ours: Floats, theirs: Floats) -> bool:
    """Of two classes, R may give the second alone."""
    ours, theirs = (each.reshape(len(each), -1) for each in (ours, theirs))
    return np.allclose(ours[:, -theirs.shape[1] :], theirs, rtol=0, atol=tolerance)


def cases(scale: int) -> Iterator[Case]:
    _, X, cases = synthetic_rows(scale)
    _, score, grades = synthetic_grades(scale)
    rows = 121 * scale
    X = X[:, np.all([X[:rows][cases[:rows] == label].std(axis=0) > 0 for label in (0, 1)], axis=0)]
    # At the paper's size, the unpenalised models are defined on the craniofacial columns only.
    few, some = (X[:, -8:], X[:, -8:]) if scale == 1 else (X, X[:, -40:])
    lda = {"scikit-learn": partial(predictions, LinearDiscriminantAnalysis())}
    qda = {"scikit-learn": partial(predictions, QuadraticDiscriminantAnalysis())}
    newton = LogisticRegression(C=np.inf, solver="newton-cholesky")
    glm = {"scikit-learn": partial(predictions, newton), "statsmodels": _logit}
    lasso, linear = native.GlmnetCV(random_state=SEED), native.GlmnetCVRegressor(random_state=SEED)
    lasso_cv = {"scikit-learn": partial(predictions, LassoCV(cv=10))}
    # scikit-learn has no logistic lasso nearly as fast as glmnet's.
    jobs: list[tuple[str, Any, Floats, NDArray[Any], str, str, float, dict[str, Peer]]] = [
        ("LDA", native.LDA(), X, cases, "MASS", LDA, 1e-8, {}),
        ("LDA, three classes", native.LDA(), X, grades, "MASS", LDA, 1e-8, lda),
        ("QDA", native.QDA(), few, cases, "MASS", QDA, 1e-8, {}),
        ("QDA, three classes", native.QDA(), some, grades, "MASS", QDA, 1e-8, qda),
        ("logistic regression", native.Glm(), some, cases, "glm.fit", GLM, 1e-8, glm),
        ("polr", native.Polr(), some, grades, "MASS", POLR, 1e-6, {"statsmodels": _ordered}),
        ("cross-validated lasso", lasso, X, cases, "glmnet", LASSO.format("binomial"), 1e-5, {}),
        ("multinomial lasso", lasso, X, grades, "glmnet", LASSO.format("multinomial"), 1e-5, {}),
        ("Gaussian lasso", linear, X, score, "glmnet", LASSO.format("gaussian"), 1e-5, lasso_cv),
    ]
    for name, model, inputs, y, package, code, tolerance, others in jobs:
        data = inputs[:rows], y[:rows], inputs[rows:]
        size, ours = f"{rows} x {inputs.shape[1]}", partial(predictions, model, *data)
        yield Case(
            name, package, size, 2, ours, partial(_in_r, code, *data), partial(_same, tolerance)
        )
        for peer, theirs in others.items():
            yield Case(
                name, peer, size, 2, ours, partial(theirs, *data), partial(as_accurate, y[rows:])
            )
