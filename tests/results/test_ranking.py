import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from osa_bridge.resources import DATA
from osa_bridge.results.ranking import critical_difference, friedman, inseparable_spans


def printed_means(metric):
    rows = pd.read_csv(DATA / "paper" / "performance.csv").dropna().query("metric == @metric")
    return rows.pivot(index="subset", columns="method", values="mean").drop("combined")


@pytest.mark.parametrize(
    ("metric", "p"), [("ppv", 0.0171), ("sensitivity", 0.0035), ("f1", 0.0044)]
)
def test_the_printed_means_give_the_papers_significant_p_values(metric, p):
    assert round(friedman(printed_means(metric)).p_value, 4) == p


@pytest.mark.parametrize("metric", ["accuracy", "npv", "specificity"])
def test_the_other_measures_are_not_significant(metric):
    assert friedman(printed_means(metric)).p_value > 0.05


@given(st.integers(0, 10**6), st.integers(3, 8), st.integers(5, 9))
def test_the_statistic_is_scipys_chi_square_in_f_form(seed, blocks, methods):
    scores = np.random.default_rng(seed).random((blocks, methods))
    chi = stats.friedmanchisquare(*scores.T).statistic
    expected = (blocks - 1) * chi / (blocks * (methods - 1) - chi)
    assert friedman(scores).statistic == pytest.approx(expected)


def test_full_agreement_gets_its_exact_chance_and_not_zero():
    result = friedman([[0.9, 0.8, 0.7], [0.6, 0.5, 0.4]])
    assert result.ranks.tolist() == [1, 2, 3]
    assert result.p_value == pytest.approx(1 / 6)


def test_rounding_noise_does_not_break_a_tie():
    assert friedman([[0.1 + 0.2, 0.3], [0.5, 0.5]]).p_value == 1


def test_one_block_is_refused():
    with pytest.raises(ValueError, match="two blocks"):
        friedman([[1, 2, 3]])


def test_critical_differences():
    assert round(critical_difference(10, 2), 2) == 9.58
    # For two methods the test is a sign test in its normal form.
    assert critical_difference(2, 16) == pytest.approx(1.959964 / 4)


def test_spans_are_the_largest_groups_within_the_difference():
    assert inseparable_spans([3, 1, 2, 7, 3.5], 2) == [(1, 3), (2, 3.5)]


@pytest.mark.parametrize("methods", [2, 3, 10, 14, 40])
def test_the_critical_difference_has_scipys_studentized_range(methods):
    expected = stats.studentized_range.ppf(0.95, methods, np.inf)
    found = critical_difference(methods, 3) / np.sqrt(methods * (methods + 1) / 36)
    assert found == pytest.approx(expected, rel=1e-8)
