"""Estimators on arrays and frames as the user has them, against live R."""

from contextlib import nullcontext
from functools import partial
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.dummy import DummyClassifier, DummyRegressor
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler

import osa_bridge
from osa_bridge import InputError, native, r
from osa_bridge.execution.workers import local_workers
from osa_bridge.parity import assert_parity, estimators, plugin
from osa_bridge.resources import R_SCRIPTS
from tests.clinic import clinic
from tests.parity.judged import judged
from tests.parity.wrong_ports import HotDeck, HotDeckForItems, TextbookQDA

pytestmark = pytest.mark.r
GLM = R_SCRIPTS / "examples" / "glm.R"

random = np.random.default_rng(0)
y = np.arange(80) % 2
X = (random.normal(size=(80, 3)) + 0.7 * y[:, None]) * [1, 30, 400] + [0, 120, 3000]
holed = np.where(random.random(X.shape) < 0.1, np.nan, X)
frame = pd.DataFrame(X, columns=["z", "glucose", "grams"]).assign(
    bite=pd.Categorical(random.choice(["open", "deep", "cross"], 80), ["open", "deep", "cross"])
)
grades = pd.Categorical.from_codes(
    pd.qcut(X[:, 0] + y * 2, 3, labels=False)[::-1], ["no", "mild", "bad"], True
)
number = 1e-9 * (X[:, 0] + random.normal(size=80))


@pytest.fixture(scope="module", autouse=True)
def one_worker():
    """R starts once for the module, and not for each assertion."""
    with local_workers(1) as workers, pytest.MonkeyPatch.context() as patch:
        patch.setattr(estimators, "local_workers", lambda _: nullcontext(workers))
        yield


def unpenalised():
    return LogisticRegression(C=np.inf, solver="newton-cholesky", tol=1e-12)


def verdict(port, method=None, **options):
    result = judged(port, method, **{"probes": False} | options)
    return result.finding.verdict, result.described()


class Spy(native.LDA):
    def fit(self, X, y):
        Spy.seen = X, y
        return super().fit(X, y)


def test_a_port_gets_the_users_own_frame_and_labels():
    said = assert_parity(Spy, "lda", X=frame, y=grades, X_test=frame[:9], probes=False)
    assert said["verdict"].item() == "exact"
    pd.testing.assert_frame_equal(Spy.seen[0], frame)
    assert Spy.seen[1].equals(grades)


def test_columns_are_matched_to_classes_by_their_labels():
    status = pd.Series(pd.Categorical.from_codes(y, ["control", "case"]))
    assert verdict(unpenalised, "glm", X=X, y=status)[0] == "exact"


@pytest.mark.parametrize(
    ("method", "twin", "outcome"),
    [
        ("multinom", native.Multinom, grades),
        ("polr", native.Polr, grades),
        ("rf", native.RandomForest, grades),
        ("rf_regressor", native.RandomForestRegressor, number),
    ],
)
def test_twins_agree_on_factors_and_on_other_outcomes(method, twin, outcome):
    table = frame.assign(glucose=frame["glucose"] / 100, grams=frame["grams"] / 1000)
    assert verdict(twin, method, X=table, y=outcome)[0] == "exact"


def test_a_regressor_is_judged_in_the_outcomes_own_scale(tmp_path):
    script = tmp_path / "lm.R"
    script.write_text(GLM.read_text().replace("family = binomial, ", ""))
    assert verdict(LinearRegression, reference=script, X=X, y=number)[0] == "exact"
    wrong = LinearRegression(fit_intercept=False)
    assert verdict(wrong, "glmnet_regressor", X=X, y=number)[0] == "different"


def cohort(values):
    data = pd.DataFrame(values, columns=["a", "b", "c"]).assign(osa=y)
    return {"data": data, "outcome": "osa", "positive": "1"}


@pytest.mark.parametrize("data", [{"X": X, "y": y}, cohort(X)], ids=["arrays", "cohort"])
def test_a_network_that_scales_its_inputs_is_different(data):
    found, said = verdict(make_pipeline(StandardScaler(), native.Nnet(3, 1)), "nnet", **data)
    assert found == "different"
    assert "nnet does not scale" in said


class CompleteCases:
    def fit(self, X, y):
        is_whole = ~np.isnan(X).any(axis=1)
        self.model = unpenalised().fit(X[is_whole], y[is_whole])

    def predict_proba(self, X):
        is_blank = np.isnan(X).any(axis=1, keepdims=True)
        return np.where(is_blank, np.nan, self.model.predict_proba(np.nan_to_num(X)))


@pytest.mark.parametrize("data", [{"X": holed, "y": y}, cohort(holed)], ids=["arrays", "cohort"])
def test_blanks_reach_both_sides_where_r_takes_them(data):
    zero_fill = make_pipeline(FunctionTransformer(np.nan_to_num), unpenalised())
    assert verdict(zero_fill, reference=GLM, **data)[0] == "different"
    found, said = verdict(CompleteCases, reference=GLM, **data)
    assert (found, "Blanks were filled" in said) == ("exact", False)


def test_blanks_that_r_refuses_are_filled_and_the_verdict_says_so():
    found, said = verdict(native.LDA, "lda", X=holed, y=y)
    assert found == "exact"
    assert "Blanks were filled with training medians or modes, as R refuses them" in said
    assert verdict(unpenalised, reference=GLM, X=holed, y=y)[0] == "different"


def test_an_answer_that_r_warns_of_is_no_standard():
    wide = np.random.default_rng(1).normal(size=(80, 45))
    found, said = verdict(LogisticRegression, reference=GLM, X=wide, y=y, X_test=wide[::-1] / 9)
    assert found == "not_comparable"
    assert "did not converge" in said


def test_an_answer_that_moves_with_the_order_of_the_rows_is_no_standard(tmp_path):
    script = tmp_path / "first_rows.R"
    script.write_text(GLM.read_text().replace("cbind(x, y)", "cbind(x, y)[1:50, ]"))
    found, said = verdict(unpenalised, reference=script, X=X, y=y)
    assert found == "not_comparable"
    assert "R differs from itself" in said


class DriftingQDA(TextbookQDA):
    """Right, but for large values."""

    def predict_proba(self, X):
        self.classes = [rows + 1e-6 * (rows.mean(axis=0) > 1e4) * rows for rows in self.classes]
        return super().predict_proba(X)


def test_a_probe_finds_the_fault_by_default_and_its_example_can_be_pasted():
    assert verdict(DriftingQDA, "qda", X=X, y=y)[0] == "exact"
    found = judged(DriftingQDA, "qda", X=X, y=y).finding
    assert (found.verdict, 'probe "large scale"' in found.summary) == ("different", True)
    in_r, in_python = found.example.split("# Python")
    assert r.session.evaluate(in_r + "nrow(X)").item() < 12
    with pytest.raises(AssertionError, match="different"):
        exec(in_python, {"np": np, "assert_parity": assert_parity, "port": DriftingQDA})
    said = assert_parity(TextbookQDA, "qda", X=X, y=y)["explanation"].item()
    assert "Not exercised: blanks, constant column" in said


class OneTableFiveTimes(native.Mice):
    def fit_transform(self, X):
        self.imputations_ = [super().fit_transform(X)] * self.m
        return self.imputations_[0]


def test_an_imputer_needs_no_outcome_and_all_its_tables_count():
    several = {"X": holed, "parameters": {"m": 5, "maxit": 1}}
    assert verdict(native.Mice, "mice", **several)[0] == "exact"
    assert verdict(OneTableFiveTimes, "mice", **several)[0] == "different"
    assert verdict(native.Mice, "mice", data=clinic(), id="child")[0] == "exact"


def test_an_imputer_that_loses_the_correlations_is_different():
    items = np.clip((random.normal(size=(150, 1)) + random.normal(size=(150, 4))).round(), -2, 2)
    items[random.random(items.shape) < 0.2] = np.nan
    assert verdict(HotDeckForItems, "mice", X=items)[0] == "different"


def test_a_recording_follows_the_files_that_the_reference_sources(tmp_path):
    script, helper, file = tmp_path / "main.R", tmp_path / "helper.R", tmp_path / "r.parquet"
    script.write_text("source('helper.R')")
    helper.write_text(GLM.read_text())
    check = partial(assert_parity, unpenalised, reference=script, X=X, y=y, probes=False)
    for mode in ("record", "replay", "check"):
        check(**{mode: file})
    with pytest.raises(InputError, match="has no answer"):
        check(replay=file, X=X * (1 + 1e-12))
    helper.write_text(GLM.read_text().replace("binomial", 'binomial("probit")'))
    with pytest.raises(InputError, match=r"stale: .*helper\.R has changed"):
        check(replay=file)


def test_a_check_shows_that_rs_answer_has_changed(tmp_path):
    script, file = tmp_path / "upgraded.R", tmp_path / "r.parquet"
    link = f'binomial(if (dir.exists("{tmp_path.as_posix()}/new")) "probit" else "logit")'
    script.write_text(GLM.read_text().replace("binomial", link))
    verdict(unpenalised, reference=script, X=X, y=y, record=file)
    (tmp_path / "new").mkdir()
    assert (
        "R's answer has changed" in verdict(unpenalised, reference=script, X=X, y=y, check=file)[1]
    )


def test_under_pytest_a_test_has_its_own_recording(tmp_path, monkeypatch):
    item = SimpleNamespace(nodeid="a::test", path=tmp_path / "a.py", add_report_section=print)
    monkeypatch.setattr(plugin, "running", plugin.RunningTest(item, "record"))
    assert_parity(native.LDA, "lda", X=X, y=y, probes="ties")
    monkeypatch.setattr(plugin, "running", plugin.RunningTest(item, None))
    monkeypatch.setattr(r, "why_unavailable", lambda: "R was not found.")
    assert_parity(native.LDA, "lda", X=X, y=y, probes="ties")
    with pytest.raises(AssertionError, match=r"(?s)replayed.*denominator"):
        assert_parity(LinearDiscriminantAnalysis, "lda", X=X, y=y)


def test_the_page_gives_the_cure(tmp_path):
    osa_bridge.compare(candidate=LinearDiscriminantAnalysis, methods="lda", X=X, y=y, out=tmp_path)
    assert "Divide the scatter by n-2" in (tmp_path / "report.html").read_text("utf-8")


@pytest.mark.parametrize(
    ("method", "options", "message"),
    [
        ("lda", {"X": X}, "y needs one outcome"),
        ("lda", {"X": X[:, 0], "y": y}, "X must be a DataFrame"),
        ("lda", {"X": X, "y": y, "X_test": X[:, :2]}, "the 3 columns"),
        ("lda", {"X": X, "y": y, "data": clinic()}, "Give one"),
        ("lda", {"y": y}, "go with X"),
        ("glm", {"X": X, "y": grades}, "binary"),
        ("mice", {"X": X}, "no blank"),
    ],
)
def test_bad_arrays_say_the_way_out(method, options, message):
    with pytest.raises(InputError, match=message):
        assert_parity(native.LDA, method, **options)


@pytest.mark.parametrize("scale", [[1, 1, 1e-12], 1e-12])
def test_rs_imputer_leaves_no_blank_among_tiny_numbers(scale):
    assert np.isfinite(r.Mice(random_state=1).fit_transform(holed * scale)).all()


def test_a_port_that_refuses_a_constant_column_as_mass_does_is_not_called_different():
    class Strict(native.LDA):
        def fit(self, X, y):
            raise ValueError("variable 2 appears to be constant within groups")

    X = np.column_stack([np.sin(np.arange(20)), np.ones(20)])
    with pytest.raises(AssertionError, match=r"not_comparable.*without a constant column"):
        assert_parity(Strict, "lda", X=X, y=np.arange(20) % 2, probes=False)


@pytest.mark.parametrize("probes", [False, ["ties"]])
def test_probabilities_of_only_0_and_1_pass_no_port(probes):
    far = {"X": X, "y": y, "X_test": X + np.array([999, 0, 0]), "probes": probes}
    for port in (native.LDA, LinearDiscriminantAnalysis):
        with pytest.raises(AssertionError, match=r"not_comparable.*class labels"):
            assert_parity(port, "lda", **far)
    assert verdict(DummyClassifier, "lda", **far)[0] == "different"


@pytest.mark.parametrize(
    ("port", "method", "outcome"),
    [(DummyClassifier, "lr", y), (DummyRegressor, "glmnet_regressor", X[:, 0])],
)
def test_a_model_that_learnt_nothing_passes_no_port(port, method, outcome):
    found, said = verdict(port, method, X=X[:, 1:], y=outcome, parameters={"lambda_": 99})
    assert (found, "ignores its inputs" in said) == ("not_comparable", True)


def test_the_seed_test_passes_no_port_where_it_would_pass_labels():
    apart = X + 1e4 * y[:, None]
    found, said = verdict(native.LDA, "rf", X=apart, y=y)
    assert (found, "class labels" in said) == ("not_comparable", True)


def test_random_donors_do_not_pass_where_mice_does_no_better():
    # With no iteration, mice returns the random donors that it starts from.
    random = np.random.default_rng(2)
    noise = np.where(random.random((40, 12)) < 0.3, np.nan, random.normal(size=(40, 12)))
    found, said = verdict(HotDeck, "mice", X=noise, parameters={"maxit": 0})
    assert (found, "random donors" in said) == ("not_comparable", True)
