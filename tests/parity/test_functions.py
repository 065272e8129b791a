"""`assert_same` against live R."""

import textwrap

import numpy as np
import pytest
from scipy import stats
from sklearn.linear_model import LogisticRegression

from osa_bridge import native, r
from osa_bridge.errors import InputError
from osa_bridge.parity import assert_same, compare_function

pytestmark = pytest.mark.r
x = np.random.default_rng(0).normal(size=40)


def root(value):
    if value < 0:
        raise ValueError("negative")
    return value**0.5


ROOT = "function(v) { if (v < 0) stop('v is negative'); sqrt(v) }"


def test_tiny_p_values_are_told_apart():
    with pytest.raises(AssertionError, match=r"^different: On case 1: result is \S+e-"):
        assert_same(
            lambda a, b: stats.ttest_ind(a, b).pvalue,
            "function(a, b) wilcox.test(a, b)$p.value",
            [(x, x + 20)],
        )


@pytest.mark.parametrize(
    "data", [x, x * 1e9, np.arange(1, 12) ** 2], ids=["unit", "large", "whole"]
)
def test_noise_around_a_true_zero_passes_and_a_small_error_does_not(data):
    def residual_sum(y):
        at = np.arange(len(y))
        return np.sum(y - np.polyval(np.polyfit(at, y, 1), at))

    code = "function(y) sum(resid(lm(y ~ seq_along(y))))"
    assert residual_sum(data) != r.session.call(code, data).value.item()
    assert_same(residual_sum, code, [(data,)])
    assert not compare_function(lambda y: 1e-9 * y.max(), code, [(data,)]).passed


def test_an_ill_posed_case_is_not_comparable_and_is_no_pass():
    hilbert = 1 / (np.arange(12) + np.arange(12)[:, None] + 1)
    arguments = lambda A: np.linalg.pinv(A, rtol=0)[:, 0], "function(A) solve(A, tol = 0)[, 1]"
    with pytest.raises(AssertionError, match="not_comparable: Nothing was compared"):
        assert_same(*arguments, [(hilbert,)])
    with pytest.warns(UserWarning, match="case 2 was not compared"):
        assert_same(*arguments, [(hilbert[:3, :3],), (hilbert,)])


def test_a_step_in_r_is_not_taken_for_an_ill_posed_case():
    halves = np.array([0.5, 2.5, 4.5])
    assert (
        compare_function(lambda v: np.floor(v + 0.5), "round", [(halves,)]).verdict == "different"
    )


def test_a_fit_that_r_says_did_not_converge_is_not_comparable():
    found = compare_function(
        lambda v, y: LogisticRegression().fit(v[:, None], y).coef_,
        "function(v, y) coef(glm(y ~ v, binomial))[2]",
        [(x, x > 0)],
    )
    assert found.verdict == "not_comparable"
    assert "R warned: glm.fit: algorithm did not converge" in str(found)


def test_an_error_can_be_the_expected_result():
    assert_same(root, ROOT, [(4,), (-1,)])
    assert_same(root, ROOT, [(-1,)], raises="is negative")
    for port, case, raises in [(abs, -1, "negative"), (root, -1, "other"), (root, 4, "negative")]:
        assert compare_function(port, ROOT, [(case,)], raises=raises).verdict == "different"
    assert compare_function(lambda v: abs(v) ** 0.5, ROOT, [(4,), (-1,)]).failed == ("case 2",)


@pytest.mark.parametrize(
    ("port", "code"), [(root, "function(v) no_such(v)"), (lambda v: None, "function(v) NULL")]
)
def test_nothing_compared_is_no_pass(port, code):
    with pytest.raises(AssertionError, match="Nothing was compared"):
        assert_same(port, code, [(-1,)])


@pytest.mark.parametrize(
    ("code", "cases", "options", "says"),
    [
        ("mean", [], {}, "no cases"),
        ("mean", [x], {}, r"write \[\(x,\)\]"),
        ("mean", (x,), {}, "must be a tuple"),
        ("mean", [({1},)], {}, "set cannot cross"),
        ("maen", [(x,)], {}, "'maen' not found"),
        ("function(x", [(x,)], {}, "gives no function"),
        ("1 + 1", [(x,)], {}, "not a function"),
        ("absent.R", [(x,)], {}, "Cannot read"),
        ("mean", [(x,)], {"free": "sing"}, 'Did you mean "sign"'),
        ("mean", [(x,)], {"probes": ["tie"]}, 'Did you mean "ties"'),
        ("mean", [(x,)], {"rtol": np.nan}, "rtol"),
    ],
)
def test_a_bad_call_is_explained(code, cases, options, says):
    with pytest.raises(InputError, match=says):
        assert_same(np.mean, code, cases, **options)


def test_a_port_cannot_change_the_cases_and_r_code_leaves_nothing_behind(tmp_path):
    def in_place(values):
        values.sort()
        return values

    (tmp_path / "helper.R").write_text("ordered_values <- sort")
    (tmp_path / "main.R").write_text("source('helper.R')\nf <- function(x) ordered_values(x)")
    data = x.copy()
    assert_same(in_place, tmp_path / "main.R", [(data,)])
    assert (data == x).all()
    assert not r.session.evaluate("exists('ordered_values')").item()


@pytest.mark.parametrize(
    ("port", "code", "verdict"),
    [
        (lambda n, seed: native.Stream(seed).runif(n), "runif", "exact"),
        (lambda n, rng: rng.normal(size=n), "rnorm", "equivalent"),
        (lambda n: np.random.permutation(n) + 1, "sample", "equivalent"),
        (
            lambda n, rng: rng.choice(["a", "b"], n),
            "\\(n) sample(letters[1:2], n, TRUE)",
            "equivalent",
        ),
        (lambda n, rng: rng.normal(0, 1.5, n), "rnorm", "different"),
        (lambda n, rng: rng.integers(1, n + 1, n), "sample", "different"),
        (np.zeros, "rnorm", "different"),
        (lambda n, rng: [rng.normal(size=n), n + 1e-3], "\\(n) list(rnorm(n), n)", "different"),
        (
            lambda n, rng: [rng.normal(size=9 * n), rng.normal(2)],
            "\\(n) list(rnorm(9 * n), rnorm(1))",
            "different",
        ),
        (lambda n, rng: rng.normal([0] * 9 * n + [50]), "\\(n) rnorm(9 * n + 1)", "different"),
        (lambda n, rng: rng.normal(size=9 * n + 1), "\\(n) c(rnorm(9 * n), NA)", "different"),
        (
            lambda n, rng: [rng.normal(size=n), rng.normal(), []],
            "\\(n) list(rnorm(n), rnorm(1), numeric())",
            "equivalent",
        ),
        (
            lambda n, rng: np.unique(rng.integers(n, size=n)),
            "\\(n) unique(rpois(n, 9))",
            "inconclusive",
        ),
    ],
)
def test_a_random_function_gets_the_seed_test(port, code, verdict):
    assert compare_function(port, code, [(30,)]).verdict == verdict


def test_a_probe_that_fails_is_shrunk_to_programs_that_show_the_fault():
    def port(values):
        return values.argsort().argsort() + 1

    found = compare_function(port, "function(v) rank(v)", [(x,)], probes=True)
    example = textwrap.dedent(found.explanation.split("\n\n")[1])
    in_r, in_python = example.split("# Python\n")
    *setup, call = in_python.splitlines()
    scope = {"np": np, "port": port}
    exec("\n".join(setup), scope)
    assert len(scope["values"]) == 3
    assert (eval(call, scope) != r.session.evaluate(in_r)).any()


def test_a_verdict_lists_what_was_not_exercised():
    found = assert_same(
        np.median, "function(x) quantile(x, 0.5)", [(x,)], probes=["blanks", "ties"]
    )
    assert found.not_exercised["blanks"] == "R refuses it"
    assert found.not_exercised["few rows"] == "not asked for"
    assert "ties" not in found.not_exercised


def test_agreeing_on_nothing_but_blanks_is_no_pass():
    holed = np.append(x, np.nan)
    found = compare_function(np.var, "sd", [(holed,)])
    assert found.verdict == "not_comparable"
    assert "only NA" in found.explanation
    assert_same(np.mean, "mean", [(holed,), (x,)])


def test_a_port_that_cannot_be_called_has_not_raised_the_expected_error():
    found = compare_function(lambda a, b: 0, ROOT, [(-1.0,)], raises="negative")
    assert found.verdict == "different"
    assert "missing 1 required" in found.explanation
