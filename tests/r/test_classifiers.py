import multiprocessing
import pickle

import numpy as np
import pandas as pd
import pytest
from joblib import parallel_config
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from osa_bridge import r
from osa_bridge.errors import InputError, NotEstimableError
from osa_bridge.r.session import evaluate
from osa_bridge.resources import R_SCRIPTS

pytestmark = pytest.mark.r

# Each estimator beside what an R user would type.
PLAIN = [
    (r.LDA(prior=(0.3, 0.7)), "predict(MASS::lda(x, y, prior = c(.3, .7)), x)$posterior[, 2]"),
    (r.QDA(), "predict(MASS::qda(x, y), x)$posterior[, 2]"),
    (
        r.Glmnet(alpha=0.5, lambda_=0.02),
        "predict(glmnet::glmnet(x, y, 'binomial', alpha = .5, lambda = .02), x, type = 'resp')",
    ),
    (
        r.GlmnetCV(s="lambda.min", random_state=7),
        "predict(glmnet::cv.glmnet(x, y, family = 'binomial'), x, 'lambda.min', type = 'resp')",
    ),
    (
        r.RandomForest(ntree=30, random_state=7),
        "predict(randomForest::randomForest(x, factor(y), ntree = 30), x, 'prob')[, 2]",
    ),
    (
        r.Nnet(decay=0.1, random_state=7),
        "predict(nnet::nnet(x, y, size = 2, decay = .1, entropy = TRUE, trace = FALSE), x)",
    ),
    (r.Script(R_SCRIPTS / "examples/glm.R"), "fitted(glm(y ~ x, family = binomial))"),
    (
        r.Script(R_SCRIPTS / "examples/rpart.R", random_state=7),
        "predict(rpart::rpart(factor(y) ~ x))[, 2]",
    ),
]


def _name(case):
    return "" if isinstance(case, str) else type(case).__name__


@pytest.mark.parametrize(("estimator", "code"), PLAIN, ids=_name)
def test_gives_plain_r_s_answer_whatever_the_names_and_order(estimator, code, rows):
    X, y = rows
    expected = evaluate(code, seed=7, x=X, y=y).ravel()
    frame = pd.DataFrame(X, columns=["y", "a b", "a.b", '"); stop("é'])
    model = clone(estimator).fit(frame, np.array(["no", "yes"])[y])
    assert_allclose(model.predict_proba(frame.iloc[:, ::-1])[:, 1], expected, atol=1e-12)
    assert_allclose(model.predict_proba(frame[:1])[:, 1], expected[:1], atol=1e-12)


@pytest.mark.parametrize(("estimator", "errors"), [(r.LDA, 67), (r.QDA, 76), (r.Glmnet, 66)])
def test_ripley_s_errors_on_the_pima_data(estimator, errors, pima):
    X, y, new, truth = pima
    assert (estimator().fit(X, y).predict(new) != truth).sum() == errors


def test_implementation_names_the_package_and_its_version():
    (version,) = evaluate("packageDescription('MASS')$Version")
    assert r.LDA().implementation == f"MASS {version}"


def test_pickles_predict_in_a_process_that_never_fitted(rows, tmp_path, fresh_python):
    X, y = rows
    models = [clone(estimator).fit(X, y) for estimator, _ in PLAIN]
    (tmp_path / "models").write_bytes(pickle.dumps((models, X)))
    said = fresh_python("""
        import pathlib, pickle
        models, X = pickle.loads(pathlib.Path("models").read_bytes())
        print(*(model.predict_proba(X)[0, 1] for model in models))
    """)
    assert list(map(float, said)) == [model.predict_proba(X)[0, 1] for model in models]


@pytest.mark.parametrize("backend", ["threading", "loky"])
def test_a_grid_search_does_not_depend_on_its_workers(backend, rows):
    def scores(jobs):
        pipeline = make_pipeline(StandardScaler(), r.Nnet(random_state=3))
        grid = {"nnet__decay": np.array([0.1, 1]), "nnet__size": np.arange(1, 3)}
        search = GridSearchCV(pipeline, grid, scoring="neg_log_loss", cv=3, n_jobs=jobs)
        return search.fit(*rows).cv_results_["mean_test_score"].tolist()

    with parallel_config(backend):
        assert scores(2) == scores(1)


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
@pytest.mark.skipif("fork" not in multiprocessing.get_all_start_methods(), reason="needs fork")
def test_forked_children_without_a_seed_draw_differently(rows):
    model = r.Nnet(maxit=0).fit(*rows)
    with multiprocessing.get_context("fork").Pool(2, maxtasksperchild=1) as pool:
        one, other = pool.starmap(model.fit, [rows, rows], chunksize=1)
    assert not np.array_equal(one.weights_, other.weights_)


def test_r_s_warnings_become_notes(rows, capfd):
    X, y = rows
    assert r.LDA().fit(np.column_stack([X, X[:, 0]]), y).notes_ == ["variables are collinear"]
    assert capfd.readouterr() == ("", "")


def test_lda_drops_a_column_that_is_constant_within_the_classes(rows):
    X, y = rows
    model = r.LDA().fit(np.column_stack([X, y]), y)
    assert model.notes_ == ["Dropped as constant within the classes: column 5."]
    assert_allclose(
        model.predict_proba(np.column_stack([X, y])), r.LDA().fit(X, y).predict_proba(X)
    )


def test_glmnet_that_does_not_converge_is_refused_and_not_one_half(rows):
    with pytest.raises(NotEstimableError, match="did not converge"):
        r.Glmnet(maxit=2).fit(*rows)


def test_glmnet_takes_thresh_without_a_deprecation_and_notes_separation(rows):
    X, y = rows
    tight = r.Glmnet(thresh=1e-20).fit(X, y)
    assert tight.notes_ == []
    exact = evaluate("coef(glm(y ~ x, family = binomial, epsilon = 1e-14))", x=X, y=y)
    assert_allclose([tight.intercept_, *tight.coef_], exact, atol=1e-8)
    assert "not defined" in r.Glmnet().fit(X, X[:, 0] > 0).notes_[0]


def test_nnet_takes_more_than_a_thousand_weights_and_minimises_entropy(rows):
    y = rows[1]
    X = np.random.default_rng(1).normal(size=(len(y), 157))
    model = r.Nnet(size=7, maxit=1, random_state=1).fit(X, y)
    assert len(model.weights_) == 158 * 7 + 8
    assert model.value_ == pytest.approx(-np.log(model.predict_proba(X)[range(60), y]).sum())


def test_the_forest_classifies_a_numeric_outcome_and_refuses_constant_inputs(rows):
    X, y = rows
    model = r.RandomForest(ntree=5).fit(X, y.astype(float))
    assert evaluate("m$type", m=model.model_) == ["classification"]
    with pytest.raises(NotEstimableError, match="constant"):
        r.RandomForest().fit(np.ones_like(X), y)
    with pytest.raises(ValueError, match="NaN"):
        model.predict(np.full((1, 4), np.nan))


def test_tied_votes_are_not_broken_at_random(rows):
    X, y = rows
    model = r.RandomForest(ntree=2, random_state=1).fit(X, y)
    tied = model.predict_proba(X)[:, 1] == 0.5
    assert tied.sum() > 10
    assert_array_equal(model.predict(X)[tied], 0)


@pytest.mark.parametrize(
    ("code", "message"),
    [
        ("fit <- function(x, y) 1", "own.R: it defines no `predict`"),
        ("fit <- function(", "own.R: .*unexpected end of input"),
        ("fit <- function(x, y) 1; predict <- function(model, x) 0.5", "one number for each row"),
        ("fit <- function(x, y) y; predict <- function(model, x) model", "one number for each row"),
        ("fit <- function(x, y) 1; predict <- function(model, x) x$V1", "outside 0 to 1"),
        ("fit <- function(x, y) 1; predict <- function(model, x) x$V1 * NA", "NA"),
    ],
)
def test_a_faulty_script_is_named_with_its_fault(code, message, rows, tmp_path):
    (tmp_path / "own.R").write_text(code)
    with pytest.raises(r.RError, match=message):
        r.Script(tmp_path / "own.R").fit(*rows).predict(rows[0])


def test_a_script_finds_the_files_beside_it(rows, tmp_path):
    (tmp_path / "own.R").write_text("source('helper.R')")
    (tmp_path / "helper.R").write_text((R_SCRIPTS / "examples/glm.R").read_text())
    assert r.Script(tmp_path / "own.R").fit(*rows).files_ == [(tmp_path / "helper.R").resolve()]


def test_a_missing_script_is_bad_input(rows, tmp_path):
    with pytest.raises(InputError, match="Cannot read"):
        r.Script(tmp_path / "none.R").fit(*rows)
