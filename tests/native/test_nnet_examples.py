"""Plain calls of nnet on R's own data sets, its help pages' fits among them, in both engines."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from osa_bridge import native, r

pytestmark = pytest.mark.r
each_engine = pytest.mark.parametrize("engine", [native, r], ids=["native", "r"])
each_iris_fit = pytest.mark.parametrize("softmax", [False, True], ids=["indicators", "factor"])

BIRTHS = """with(MASS::birthwt, data.frame(
  low = factor(low), age, lwt, race = factor(race, labels = c("white", "black", "other")),
  smoke = smoke == 1, ptd = factor(ptl > 0), ht = ht == 1, ui = ui == 1, ftv = factor(pmin(ftv, 2))
))"""


def in_r(code, seed=None, **variables):
    return r.session.evaluate(code, seed=seed, **variables)


def half_of_iris_in_r(softmax, seed, maxit, reverse=False):
    code = """
    half <- c(replicate(3, sample(50, 25))) + rep(0:2 * 50, each = 25)
    d <- datasets::iris
    d$y <- if (softmax) d$Species else nnet::class.ind(d$Species)
    rows <- d[if (reverse) rev(half) else half, ]
    stats::predict(nnet::nnet(y ~ . - Species, rows, size = 2, rang = 0.1, decay = 5e-4,
                              maxit = maxit, trace = FALSE), d)
    """
    return in_r(code, seed, softmax=softmax, maxit=maxit, reverse=reverse)


def half_of_iris(engine, softmax, seed, maxit):
    X, shared = in_r("datasets::iris"), native.Stream(seed)
    y = X.pop("Species")
    half = np.concatenate([first + shared.sample(50, 25) - 1 for first in (0, 50, 100)])
    settings = {"size": 2, "rang": 0.1, "decay": 5e-4, "maxit": maxit, "random_state": shared}
    if softmax:
        net = engine.Nnet(**settings).fit(X.iloc[half], y.iloc[half])
        return net.predict_proba(X), net.notes_
    net = engine.NnetRegressor(**settings, linout=False)
    return net.fit(X.iloc[half], pd.get_dummies(y).iloc[half]).predict(X), net.notes_


@each_engine
@each_iris_fit
@pytest.mark.parametrize(("seed", "maxit"), [(6, 200), (0, 20), (1, 20)])
def test_half_of_iris_drawn_and_fitted_from_one_seed(engine, softmax, seed, maxit):
    ours, _ = half_of_iris(engine, softmax, seed, maxit)
    assert_allclose(ours, half_of_iris_in_r(softmax, seed, maxit), atol=1e-6)


@each_iris_fit
def test_from_most_seeds_the_iris_fits_are_chaotic_in_r_and_the_twin_says_so(softmax):
    chaotic = noted = 0
    for seed in range(12):
        plain, reordered = (half_of_iris_in_r(softmax, seed, 200, each) for each in (False, True))
        chaotic += np.abs(plain - reordered).max() > 1e-6
        noted += any("chaotic" in note for note in half_of_iris(native, softmax, seed, 200)[1])
    assert min(chaotic, noted) > 6


@each_engine
@pytest.mark.parametrize(
    ("data", "outcome"), [(BIRTHS, "low"), ("MASS::housing", "Sat"), ("MASS::fgl", "type")]
)
def test_multinom(engine, data, outcome):
    code = f"""
    w <- if (is.null(d$Freq)) rep(1, nrow(d)) else d$Freq
    d$Freq <- NULL
    fit <- nnet::multinom({outcome} ~ ., d, weights = w, trace = FALSE)
    list(stats::fitted(fit), c(t(stats::coef(fit))), fit$vcoefnames[-1], stats::AIC(fit))
    """
    X = in_r(data)
    fitted, estimates, terms, aic = in_r(code, d=X)
    y, weights = X.pop(outcome), X.pop("Freq") if "Freq" in X else None
    model = engine.Multinom().fit(X, y, weights)
    assert_allclose(model.predict_proba(X)[:, -fitted.shape[1] :], fitted, atol=1e-6)
    assert_allclose(np.c_[model.intercept_, model.coef_].ravel(), estimates, rtol=1e-6, atol=1e-6)
    assert model.terms_ == [
        term if term[:3] == "ptd" else term.removesuffix("TRUE") for term in terms
    ]
    assert model.aic_ == pytest.approx(aic[0])


@each_engine
def test_a_regression_network_with_a_skip_layer_and_a_factor_on_boston(engine):
    X = in_r("transform(data.frame(scale(MASS::Boston)), rad = factor(MASS::Boston$rad))")
    call = "nnet::nnet(medv ~ ., d, size = 2, decay = 1, linout = TRUE, skip = TRUE, trace = FALSE)"
    theirs = in_r(f"c(stats::fitted({call}))", 1, d=X)
    y = X.pop("medv")
    net = engine.NnetRegressor(size=2, decay=1, skip=True, random_state=1).fit(X, y)
    assert_allclose(net.predict(X), theirs, atol=1e-6)
