import numpy as np
import pandas as pd
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from scipy.special import expit
from scipy.stats import multivariate_normal
from sklearn.utils.estimator_checks import parametrize_with_checks

from osa_bridge import native, r
from osa_bridge.errors import InputError, NotEstimableError
from tests.native.samples import fit_or_none, gap, graded_samples, pima_errors, sample, samples

priors = st.sampled_from([None, (0.5, 0.5), (0.9, 0.1)])


@parametrize_with_checks([native.LDA(), native.QDA()])
def test_scikit_learn_checks(estimator, check):
    check(estimator)


@pytest.mark.r
@given(samples(columns=(2, 150)), priors)
def test_lda_matches_mass(data, prior):
    X, y, new = data
    assert gap(native.LDA(prior).fit(X, y), r.LDA(prior).fit(X, y), new) < 1e-8


@pytest.mark.r
@pytest.mark.parametrize("noise", [0, 1e-6, 1e-4, 3e-4, 1e-2])
def test_lda_matches_mass_on_either_side_of_its_rank_cut(noise):
    X, y, _ = sample(80, 6)
    X[:, 0] = X[:, 1] + noise * X[:, 0]
    assert gap(native.LDA().fit(X, y), r.LDA().fit(X, y), X) < 1e-8


@pytest.mark.r
@given(samples(columns=(1, 12)), priors)
def test_qda_matches_mass_and_refuses_the_same_data(data, prior):
    X, y, new = data
    # Bare MASS, since r.QDA shares the twin's refusals.
    refused = r.session.evaluate("inherits(try(MASS::qda(x, y), TRUE), 'try-error')", x=X, y=y)
    ours = fit_or_none(native.QDA(prior), X, y)
    assert (ours is None) == refused.item()
    assume(ours is not None)
    assert gap(ours, r.QDA(prior).fit(X, y), new) < 1e-8


@pytest.mark.r
def test_published_errors_on_pima():
    assert (pima_errors(native.LDA()), pima_errors(native.QDA())) == (67, 76)


def test_probabilities_follow_from_normal_densities():
    X, y, new = sample(60, 3, share=0.25)
    groups = X[y == 0], X[y == 1]
    own = [np.cov(group.T) for group in groups]
    pooled = (44 * own[0] + 14 * own[1]) / 58
    for model, covariances in (native.LDA(), [pooled] * 2), (native.QDA(), own):
        control, case = (
            multivariate_normal(group.mean(axis=0), covariance).logpdf(new)
            for group, covariance in zip(groups, covariances, strict=True)
        )
        expected = expit(case - control + np.log(15 / 45))
        np.testing.assert_allclose(model.fit(X, y).predict_proba(new)[:, 1], expected, atol=1e-12)


def test_lda_notes_what_it_leaves_out():
    X, y, _ = sample(40, 2)
    frame = pd.DataFrame({"a": X[:, 0], "b": X[:, 1], "sum": X.sum(axis=1), "rare": 0.0})
    dropped, collinear = native.LDA().fit(frame, y).notes_
    assert '"rare"' in dropped
    assert "uses the 2 directions" in collinear


def test_lda_refuses_classes_with_the_same_means():
    with pytest.raises(NotEstimableError, match="same mean"):
        native.LDA().fit([[0, 0], [1, 1], [0, 1], [1, 0]], [0, 0, 1, 1])


def test_qda_names_why_it_cannot_be_fitted():
    X, y, _ = sample(40, 20)
    with pytest.raises(NotEstimableError, match=r"columns \(20\).* smallest class has 20"):
        native.QDA().fit(X, y)
    frame = pd.DataFrame({"a": X[:, 0], "b": X[:, 1]})
    with pytest.raises(NotEstimableError, match='"c" is constant'):
        native.QDA().fit(frame.assign(c=np.where(y, 0.1, X[:, 2])), y)
    with pytest.raises(NotEstimableError, match='"c" is a linear combination'):
        native.QDA().fit(frame.assign(c=frame.a - frame.b), y)


@pytest.mark.parametrize("model", [native.LDA, native.QDA])
@pytest.mark.parametrize("prior", [(0.5, 0.6), (1, 0), (1,), (0.2, 0.3, 0.5)])
def test_bad_priors_are_refused(model, prior):
    with pytest.raises(InputError, match="prior"):
        model(prior).fit(*sample(40, 2)[:2])


@pytest.mark.r
@given(graded_samples(columns=(1, 100)), st.booleans())
def test_lda_matches_mass_on_several_classes(data, even):
    X, y, new = data
    prior = np.full(y.max() + 1, 1 / (y.max() + 1)) if even else None
    ours, theirs = (engine.LDA(prior).fit(X, y) for engine in (native, r))
    assert gap(ours, theirs, new) < 1e-8
    np.testing.assert_allclose(ours.svd_, theirs.svd_, rtol=1e-8)
    np.testing.assert_allclose(ours.scaling_, theirs.scaling_, rtol=1e-8, atol=1e-8)
    placed = r.session.evaluate("predict(m, new)$x", m=theirs.model_, new=new)
    np.testing.assert_allclose(np.abs(ours.transform(new)), np.abs(placed), atol=1e-8)


@pytest.mark.r
@given(graded_samples(rows=(100, 150), columns=(2, 6)))
def test_qda_matches_mass_on_several_classes(data):
    X, y, new = data
    ours, theirs = (engine.QDA().fit(X, y) for engine in (native, r))
    assert gap(ours, theirs, new) < 1e-8
    np.testing.assert_allclose(ours.decision_function(new), theirs.decision_function(new))


@pytest.mark.r
def test_lda_on_forensic_glass_is_that_of_mass():
    glass = r.session.evaluate("MASS::fgl")
    model = native.LDA().fit(glass.drop(columns="type"), glass.type)
    expected = r.session.evaluate("predict(MASS::lda(type ~ ., MASS::fgl), MASS::fgl)$posterior")
    assert model.classes_.tolist() == ["WinF", "WinNF", "Veh", "Con", "Tabl", "Head"]
    np.testing.assert_allclose(model.predict_proba(glass.drop(columns="type")), expected, atol=1e-8)
