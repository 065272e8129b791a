"""Each statistic of one sample against R or statsmodels, and what repeated ids do to it."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy import stats
from scipy.special import expit, logit
from statsmodels.stats.inter_rater import cohens_kappa

from osa_bridge import r
from osa_bridge.results.calibration import (
    brier_score,
    calibration_intercept,
    calibration_slope,
    observed_expected,
    recalibrations,
)
from osa_bridge.results.curves import calibration_curve, decision_curve, net_benefit
from osa_bridge.results.discrimination import agreement, concordance, concordance_difference
from osa_bridge.results.intervals import proportion
from osa_bridge.results.metrics import ordinal_c
from osa_bridge.results.sample_size import cox_snell, riley_criteria, subjects_needed

THRESHOLDS = np.array([0.1, 0.3, 0.6])
STATISTICS = [concordance, calibration_intercept, calibration_slope, observed_expected, brier_score]


def sample(seed, size=200, digits=6):
    """Outcomes, and risks that are too low and too extreme."""
    rng = np.random.default_rng(seed)
    odds = rng.normal(-0.5, 1.5, size)
    return rng.random(size) < expit(0.4 + 0.7 * odds), expit(odds.round(digits))


def in_r(code, truth, risk, **more):
    setting = "lp <- qlogis(p); tight <- glm.control(1e-14, 100); z <- qnorm(0.975)\n"
    return r.session.evaluate(setting + code, y=truth.astype(float), p=risk, **more)


@pytest.mark.r
@settings(max_examples=8)
@given(st.integers(0, 1000), st.sampled_from([0, 6]))
def test_the_auc_and_its_paired_test_are_procs(seed, digits):
    truth, risk = sample(seed, digits=digits)
    other = risk + np.random.default_rng(seed + 1).normal(0, 0.3, len(risk))
    expected = in_r(
        """
        curve <- function(x) pROC::roc(c(y), c(x), direction = "<", quiet = TRUE)
        test <- pROC::roc.test(curve(p), curve(other), method = "delong")
        unname(c(pROC::ci.auc(curve(p))[c(2, 1, 3)], test$conf.int, test$p.value))
        """,
        truth,
        risk,
        other=other,
    )
    found = [*concordance(truth, risk)[:3], *concordance_difference(truth, risk, other)[1:]]
    assert_allclose(found, expected, rtol=1e-9)


@pytest.mark.r
@settings(max_examples=8)
@given(st.integers(0, 1000), st.sampled_from([0, -9]))
def test_calibration_is_glms(seed, shift):
    truth, risk = sample(seed)
    risk = expit(logit(risk) + shift)
    expected = in_r(
        """
        shifted <- glm(y ~ 1, binomial, offset = lp, control = tight, start = -mean(lp))
        scaled <- glm(y ~ lp, binomial, control = tight)
        brier <- function(risk) with(t.test((y - risk)^2), estimate + c(0, -z, z) * stderr)
        share <- prop.test(sum(y), length(y), correct = FALSE)
        unname(c(
          coef(shifted), confint.default(shifted), coef(scaled)[2], confint.default(scaled)[2, ],
          c(share$estimate, share$conf.int) / mean(p),
          brier(p), brier(fitted(shifted)), brier(fitted(scaled))
        ))
        """,
        truth,
        risk,
    )
    found = [statistic(truth, risk) for statistic in STATISTICS[1:]]
    found += [line.brier for line in recalibrations(truth, risk).values()]
    assert_allclose(np.array(found)[:, :3].ravel(), expected, rtol=1e-6)


@pytest.mark.r
@pytest.mark.parametrize(("size", "at"), [(120, [0.1, 0.5, 0.9]), (600, [0.05, 0.35, 0.65, 0.95])])
def test_the_smooth_curve_is_glms_on_a_natural_spline(size, at):
    truth, risk = sample(1, size)
    band = calibration_curve(truth, risk)
    expected = in_r(
        """
        knots <- quantile(lp, at); ends <- c(1, length(knots))
        fit <- glm(y ~ splines::ns(lp, knots = knots[-ends], Boundary.knots = knots[ends]),
                   binomial, control = tight)
        with(predict(fit, data.frame(lp = qlogis(x)), se.fit = TRUE),
             unname(plogis(c(fit, fit - z * se.fit, fit + z * se.fit))))
        """,
        truth,
        risk,
        at=np.array(at),
        x=band.x,
    )
    assert_allclose(np.ravel(band[1:]), expected, rtol=1e-6)


@pytest.mark.r
def test_the_decision_curve_is_a_mean_with_its_interval():
    truth, risk = sample(2)
    expected = in_r(
        """
        c(t(sapply(cuts, function(cut) {
          gain <- (p >= cut) * (y - (1 - y) * cut / (1 - cut))
          mean(gain) + c(0, -z, z) * t.test(gain)$stderr
        })))
        """,
        truth,
        risk,
        cuts=THRESHOLDS,
    )
    assert_allclose(np.ravel(decision_curve(truth, risk, THRESHOLDS)[1:]), expected)


def test_the_decision_curve_at_a_stated_prevalence_follows_from_the_two_rates():
    truth, risk = sample(3, 2000)
    band = decision_curve(truth, risk, THRESHOLDS, prevalence=0.1)
    assert_allclose(band.value, net_benefit(truth, risk, THRESHOLDS, 0.1))
    true, false = ((risk[side, None] >= THRESHOLDS).mean(axis=0) for side in (truth, ~truth))
    variance = 0.1**2 * true * (1 - true) / truth.sum()
    variance += (0.9 * THRESHOLDS / (1 - THRESHOLDS)) ** 2 * false * (1 - false) / (~truth).sum()
    assert_allclose(band.high - band.value, 1.96 * np.sqrt(variance), rtol=1e-3)


@pytest.mark.r
@settings(max_examples=8)
@given(st.integers(1, 200), st.floats(0.03, 0.9), st.floats(0.55, 0.97))
def test_the_sample_size_is_pmsampsizes(parameters, prevalence, auc):
    r2 = cox_snell(auc, prevalence)
    code = """unname(pmsampsize::pmsampsize(
        "b", csrsquared = r2, parameters = parameters, prevalence = f)$results_table[, 1])"""
    expected = r.session.evaluate(code, r2=r2, parameters=parameters, f=prevalence).tolist()
    found = [
        *riley_criteria(parameters, prevalence, r2),
        subjects_needed(parameters, prevalence, auc),
    ]
    assert found == expected


@pytest.mark.r
def test_the_r2_of_an_auc_is_that_of_a_glm_on_two_normal_classes():
    code = """
        x <- c(qnorm(ppoints(16000)), qnorm(ppoints(4000), sqrt(2) * qnorm(0.8)))
        fit <- glm(rep(0:1, c(16000, 4000)) ~ x, binomial)
        1 - exp((fit$deviance - fit$null.deviance) / 20000)
    """
    assert cox_snell(0.8, 0.2) == pytest.approx(r.session.evaluate(code)[0], abs=1e-4)


@given(st.integers(0, 1000))
def test_kappa_and_its_error_are_statsmodels(seed):
    rng = np.random.default_rng(seed)
    truth = rng.integers(4, size=150)
    called = np.clip(truth + rng.integers(-2, 2, 150), 0, 3)
    table = np.bincount(4 * truth + called, minlength=16).reshape(4, 4)
    peer, found = cohens_kappa(table, wt="quadratic"), agreement(truth, called)
    assert found.mean == pytest.approx(peer.kappa)
    assert found.error**2 * 149 / 150 == pytest.approx(peer.var_kappa)


def test_the_error_of_the_ordinal_c_is_the_jackknifes():
    rng = np.random.default_rng(0)
    truth = rng.choice(4, 120, p=[0.4, 0.3, 0.2, 0.1])
    score = truth + rng.normal(0, 2, 120)
    without = np.array([ordinal_c(np.delete(truth, i), np.delete(score, i)) for i in range(120)])
    variance = sum((np.sum(truth == k) - 1) * without[truth == k].var() for k in range(4))
    found = concordance(truth, score)
    assert (found.mean, found.error**2) == pytest.approx((ordinal_c(truth, score), variance))


@pytest.mark.parametrize("hits", [0, 17, 20])
def test_a_proportion_has_wilsons_interval(hits):
    wilson = stats.binomtest(hits, 20).proportion_ci(method="wilson")
    assert proportion(np.arange(20) < hits)[1:3] == pytest.approx(tuple(wilson))


def widths(truth, risk, groups):
    estimates = [statistic(truth, risk, groups) for statistic in STATISTICS] + [
        concordance_difference(truth, risk, risk.round(1), groups),
        agreement(truth, risk > 0.5, groups),
        proportion(risk > 0.5, groups),
        proportion(risk > 0, groups),
        calibration_curve(truth, risk, groups),
        decision_curve(truth, risk, THRESHOLDS, groups),
    ]
    return np.array([np.mean(each.high - each.low) for each in estimates])


def test_copies_of_each_subject_narrow_no_interval():
    truth, risk = sample(4, 400)
    once, copies = widths(truth, risk, None), np.tile(np.arange(400), 4)
    assert_allclose(widths(truth[copies], risk[copies], copies), once, rtol=0.02)
    assert (widths(truth[copies], risk[copies], None) < 0.55 * once).all()


def test_intervals_cover_the_truth_when_visits_of_one_child_are_alike():
    rng, covered = np.random.default_rng(0), []
    for _ in range(150):
        child = np.repeat(np.arange(150), rng.integers(1, 6, 150))
        odds = rng.normal(0, 1.3, 150)[child] + rng.normal(0, 0.3, len(child))
        truth, risk = rng.random(150)[child] < expit(odds), expit(odds)
        found = [each(truth, risk, child) for each in STATISTICS[1:4]]
        covered.append([e.low <= true <= e.high for e, true in zip(found, (0, 1, 1), strict=True)])
    assert np.mean(covered, axis=0).min() >= 0.92


def test_a_perfect_ranking_is_not_certain():
    found = concordance(np.arange(20) >= 10, np.arange(20))
    assert (found.mean, found.high) == pytest.approx((1, 1))
    assert found.low < 0.9


@pytest.mark.parametrize("risk", [[0.1, 0.2, 0.8, 0.9], [0.5] * 4, [0.9, 0.8, 0.2, 0.1]])
def test_the_slope_and_the_curve_are_undefined_without_overlap(risk):
    assert np.isnan(calibration_slope([0, 0, 1, 1], risk).mean)
    assert calibration_curve([0, 0, 1, 1], risk) is None


@pytest.mark.filterwarnings("error")
@given(st.lists(st.tuples(st.booleans(), st.sampled_from([0, 1e-40, 0.2, 0.7, 1])), min_size=1))
def test_any_sample_gives_intervals_that_hold_their_value_or_are_missing(rows):
    truth, risk = map(np.array, zip(*rows, strict=True))
    groups = np.arange(len(rows)) // 2
    calibration_curve(truth, risk, groups)
    for statistic in STATISTICS:
        value, low, high, _ = statistic(truth, risk, groups)
        assert not np.isinf(value)
        assert np.isnan(low) or low - 1e-9 <= value <= high * (1 + 1e-9) + 1e-9
