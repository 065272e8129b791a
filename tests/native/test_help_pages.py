"""The MASS, glmnet, bnlearn and randomForest rows of docs/twins.md, against plain R."""

import numpy as np
import pytest
from formulaic import model_matrix
from numpy.testing import assert_allclose, assert_array_equal

from osa_bridge import native
from osa_bridge.estimators.polr import METHODS
from osa_bridge.r.session import evaluate

pytestmark = pytest.mark.r

ANY_HALF = "sample(150, 75)"
HALF_OF_EACH = "c(outer(sample(50, 25), c(0, 50, 100), `+`))"


@pytest.mark.parametrize(
    ("model", "call", "rows", "columns"),
    [
        (native.LDA([1 / 3] * 3), "lda(x, y, prior = rep(1 / 3, 3))", ANY_HALF, 4),
        (native.LDA([1 / 3] * 3), "lda(x, y, prior = rep(1 / 3, 3))", ANY_HALF, 3),
        (native.LDA(), "lda(x, y)", HALF_OF_EACH, 4),
        (native.QDA(), "qda(x, y)", HALF_OF_EACH, 4),
    ],
)
def test_discriminants_on_iris(model, call, rows, columns):
    X, y, new, expected = evaluate(
        f"""d <- datasets::iris; rows <- {rows}
        x <- d[rows, 1:{columns}]; y <- d$Species[rows]; new <- d[-rows, 1:{columns}]
        list(x, y, new, predict(MASS::{call}, new)$posterior)""",
        seed=1,
    )
    assert_allclose(model.fit(X, y).predict_proba(new), expected, atol=1e-8)


def polr_on_housing(terms, method="logistic"):
    return evaluate(f"""
        fit <- MASS::polr(Sat ~ {terms}, MASS::housing, Freq, method = "{method}", Hess = TRUE)
        list(coef(summary(fit)), predict(fit, MASS::housing, type = "probs"))""")


@pytest.mark.parametrize("method", METHODS)
def test_polr_on_housing(method):
    housing = evaluate("MASS::housing")
    X = housing[["Infl", "Type", "Cont"]]
    model = native.Polr(method).fit(X, housing.Sat, housing.Freq)
    table, expected = polr_on_housing("Infl + Type + Cont", method)
    assert_allclose([*model.coef_, *model.zeta_], table[:, 0], atol=1e-6)
    assert_allclose(model.standard_errors_, table[:, 1], atol=1e-6)
    assert_allclose(model.predict_proba(X), expected, atol=1e-6)


def test_polr_with_interactions_from_a_formula():
    housing, terms = evaluate("MASS::housing"), "Infl + Type + Cont + Infl:Type + Type:Cont"
    X = model_matrix(terms, housing).drop(columns="Intercept")
    model = native.Polr().fit(X, housing.Sat, housing.Freq)
    assert_allclose(model.predict_proba(X), polr_on_housing(terms)[1], atol=1e-6)


def predictions(model, X):
    if not hasattr(model, "classes_"):
        return model.predict(X)
    return model.predict_proba(X)[:, 1] if len(model.classes_) == 2 else model.predict_proba(X)


@pytest.mark.parametrize(
    ("family", "classes", "shape", "zeros"),
    [
        ("gaussian", None, (100, 20), 0),
        ("binomial", 2, (100, 20), 0),
        ("multinomial", 4, (100, 20), 0),
        ("gaussian", None, (10_000, 200), 0.85),
    ],
)
def test_glmnet_paths(family, classes, shape, zeros):
    rng = np.random.default_rng(0)
    X = rng.normal(size=shape) * (rng.random(shape) >= zeros)
    y = rng.integers(0, classes, len(X)) if classes else rng.normal(size=len(X))
    y = y + X[:, :20] @ rng.normal(size=20) if zeros else y
    lambdas, expected = evaluate(
        """fit <- glmnet::glmnet(x, y, family)
        list(fit$lambda, drop(predict(fit, x[1:10, ], s = 0.01, type = "response")))""",
        x=X,
        y=y,
        family=family,
    )
    model = (native.Glmnet if classes else native.GlmnetRegressor)(lambda_=None, s=0.01).fit(X, y)
    assert_allclose(model.lambdas_, lambdas)
    assert_allclose(predictions(model, X[:10]), expected, atol=1e-5)


@pytest.mark.parametrize(
    ("family", "measure"),
    [("gaussian", "mse"), ("gaussian", "mae"), ("multinomial", "deviance")]
    + [("binomial", measure) for measure in ("deviance", "class", "auc")],
)
def test_cross_validated_glmnet(family, measure):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(500, 30) if family == "multinomial" else (1000, 100))
    signal = X[:, :10] @ rng.normal(size=(10, 3))
    y = {
        "gaussian": signal[:, 0] + 5 * rng.normal(size=len(X)),
        "binomial": (signal[:, 0] > rng.logistic(size=len(X))).astype(int),
        "multinomial": (signal + rng.gumbel(size=signal.shape)).argmax(axis=1),
    }[family]
    cvm, at_1se, at_min = evaluate(
        """fit <- glmnet::cv.glmnet(x, y, family = family, type.measure = measure)
        at <- function(s) drop(predict(fit, x[1:5, ], s = s, type = "response"))
        list(fit$cvm, at("lambda.1se"), at("lambda.min"))""",
        seed=1011,
        x=X,
        y=y,
        family=family,
        measure=measure,
    )
    twin = native.GlmnetCVRegressor if family == "gaussian" else native.GlmnetCV
    model = twin(type_measure=measure, random_state=1011).fit(X, y)
    assert_allclose(model.cvm_, cvm, atol=1e-5)
    assert_allclose(predictions(model, X[:5]), at_1se, atol=1e-5)
    assert_allclose(predictions(model.set_params(s="lambda.min"), X[:5]), at_min, atol=1e-5)


@pytest.mark.parametrize(
    ("model", "learner", "method", "rows"),
    [
        (native.NaiveBayes(method="mle"), "naive.bayes", "mle", 5000),
        (native.NaiveBayes(method="mle"), "naive.bayes", "mle", 4000),
        (native.TAN(), "tree.bayes", "bayes", 5000),
    ],
)
def test_bayesian_classifiers(model, learner, method, rows):
    train, new, expected = evaluate(f"""
        d <- bnlearn::learning.test; train <- d[1:{rows}, ]; new <- d[4001:5000, ]
        fit <- bnlearn::bn.fit(bnlearn::{learner}(train, "A"), train, method = "{method}")
        list(train, new, t(attr(predict(fit, new, prob = TRUE), "prob")))""")
    model.fit(train.drop(columns="A"), train.A)
    assert_allclose(model.predict_proba(new.drop(columns="A")), expected, atol=1e-8)


IRIS, SEPALS = "x <- iris[-5]; y <- iris$Species", "x <- iris[-1]; y <- iris[[1]]"
ROUGHLY_FIXED = "for (j in 1:4) x[sample(150, 10), j] <- NA; x <- randomForest::na.roughfix(x)"
CARS = "data(imports85, package = 'randomForest'); d <- droplevels(na.omit(imports85[-2]))"
VERSICOLOR = "weights <- ifelse(iris$Species == 'versicolor', 3, 1)"


@pytest.mark.parametrize(
    ("data", "settings", "only_in_r"),
    [
        (IRIS, {}, ""),
        (IRIS, {"importance": True}, "proximity = TRUE"),
        (IRIS, {"sampsize": [20, 30, 20]}, ""),
        (IRIS, {"maxnodes": 4, "ntree": 30}, ""),
        (f"{IRIS}; {VERSICOLOR}", {}, ""),
        (f"{IRIS}; {ROUGHLY_FIXED}", {}, ""),
        (f"{IRIS}; rows <- runif(150) < 0.8; x <- x[rows, ]; y <- y[rows]", {}, ""),
        ("x <- matrix(runif(500), 100); y <- gl(2, 50)", {}, ""),
        (f"{CARS}; x <- d[names(d) != 'numOfDoors']; y <- d$numOfDoors", {"ntree": 100}, ""),
        (f"{CARS}; x <- d[names(d) != 'price']; y <- d$price", {"ntree": 100}, ""),
        ("d <- na.omit(airquality); x <- d[-1]; y <- d$Ozone", {"importance": True}, ""),
        ("d <- na.omit(airquality); x <- d[-1]; y <- d$Ozone", {"importance": True, "mtry": 3}, ""),
        ("x <- mtcars[-1]; y <- mtcars$mpg", {"importance": True, "ntree": 1000}, ""),
        ("x <- cbind(swiss[-c(1, 5)], few = swiss$Catholic < 50); y <- sqrt(swiss[[1]])", {}, ""),
        ("x <- data.frame(a = gl(53, 10), b = runif(530)); y <- rnorm(530)", {"ntree": 10}, ""),
        (SEPALS, {"ntree": 101}, "proximity = TRUE, oob.prox = FALSE"),
        (f"{SEPALS}; {VERSICOLOR}", {}, ""),
    ],
)
def test_forests(data, settings, only_in_r):
    X, y, weights, expected, errors, importances = evaluate(
        f"""weights <- NULL; {data}; set.seed(71)
        arguments <- c(list(x, y, weights = weights), list({only_in_r}), settings)
        fit <- do.call(randomForest::randomForest, arguments)
        list(x, y, weights, unclass(predict(fit, x, if (is.factor(y)) "prob" else "response")),
             c(fit$mse, fit$err.rate)[seq_len(fit$ntree)], randomForest::importance(fit))""",
        seed=1,
        settings=settings,
    )
    classify = y.dtype == "category"
    twin = native.RandomForest if classify else native.RandomForestRegressor
    model = twin(random_state=71, **settings).fit(X, y, weights)
    assert_allclose((model.predict_proba if classify else model.predict)(X), expected, 0, 1e-8)
    assert_allclose(model.oob_errors_, errors, 1e-10)
    assert_allclose(model.impurity_importance_, importances[:, -1], 1e-10)
    if model.importance:
        assert_allclose(model.permutation_importance_, importances[:, -2], 1e-10)


@pytest.mark.parametrize(
    ("call", "count"),
    [("combine(fifty(), fifty(), fifty())", 3), ("grow(fifty(), 50)", 2)],
)
def test_forests_joined_from_one_stream(call, count):
    iris, expected = evaluate(
        f"""fifty <- function() randomForest::randomForest(Species ~ ., iris, ntree = 50)
        fit <- with(asNamespace("randomForest"), function(fifty) {call})(fifty)
        list(iris, unclass(predict(fit, iris, "vote", norm.votes = FALSE)))""",
        seed=1,
    )
    X, forest = iris.iloc[:, :4], native.RandomForest(50, random_state=native.Stream(1))
    shares = sum(forest.fit(X, iris.Species).predict_proba(X) for _ in range(count))
    assert_array_equal((50 * shares).round(), expected)
