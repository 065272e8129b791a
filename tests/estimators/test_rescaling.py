import numpy as np
import pytest
from numpy.testing import assert_allclose

from osa_bridge import native, r
from osa_bridge.errors import NotEstimableError
from tests.native.samples import graded

pytestmark = pytest.mark.parametrize("engine", [native, pytest.param(r, marks=pytest.mark.r)])
MODELS = [("Multinom", 2, {"Hess": True}), ("Multinom", 3, {"Hess": True}), ("Polr", 3, {})]


@pytest.mark.parametrize(("name", "classes", "options"), MODELS)
@pytest.mark.parametrize(("unit", "origin"), [(1e5, 0), (1e-5, 0), (1, 1e5)])
def test_the_units_do_not_change_the_answer(engine, name, classes, options, unit, origin):
    X, y, new = graded(200, 4, classes=classes)
    weights = 1 + 3 * (y == 0)
    plain, awkward = (
        getattr(engine, name)(**options).fit(each, y, weights) for each in (X, origin + unit * X)
    )
    assert plain.notes_ == []
    assert_allclose(awkward.predict_proba(origin + unit * new), plain.predict_proba(new), atol=1e-3)
    assert_allclose(awkward.coef_ * unit, plain.coef_, atol=1e-3)
    assert awkward.deviance_ == pytest.approx(plain.deviance_)
    shift = origin * awkward.coef_.sum(axis=-1)
    if name == "Polr":
        assert_allclose(awkward.zeta_ - shift, plain.zeta_, atol=1e-3)
    else:
        assert_allclose(awkward.intercept_ + shift, plain.intercept_, atol=1e-3)
    (note,) = awkward.notes_
    if unit > 1 and classes == 2:  # Here R reaches the optimum, so its fit is kept.
        assert "standard errors are too small" in note
        return
    assert "stops short" in note
    is_slope = np.arange(6) < 4 if name == "Polr" else np.arange(5) > 0
    errors = awkward.standard_errors_ * np.where(is_slope, unit, 1)
    compared = is_slope | (origin == 0)
    assert_allclose(errors[..., compared], plain.standard_errors_[..., compared], rtol=1e-3)


def test_a_fit_that_reaches_the_optimum_stays_r_s(engine):
    X, y, _ = graded(200, 4)
    model = engine.Multinom().fit(1e5 * X, y)
    assert model.fit(100 * X, y).notes_ == []
    assert_allclose(model.predict_proba(100 * X), model._probability(100 * X))


def test_with_a_decay_a_fit_that_stops_short_is_refused(engine):
    X, y, _ = graded(200, 4)
    with pytest.raises(NotEstimableError, match=r"scale of column 1, .* Standardise"):
        engine.Multinom(decay=0.1).fit(1e5 * X, y)
