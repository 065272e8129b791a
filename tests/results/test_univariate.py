import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import roc_auc_score

from osa_bridge.results.univariate import strength

CASE = np.arange(200) < 80


@given(st.integers(0, 1000), st.sampled_from([-1, 1]))
def test_a_complete_ordered_input_scores_its_auc_in_either_direction(seed, sign):
    values = np.random.default_rng(seed).normal(CASE).round()
    area, pattern = strength(sign * values, CASE, ordered=True)
    assert area == pytest.approx(roc_auc_score(CASE, values))
    assert pattern == ("higher in cases" if sign == 1 else "lower in cases")


def test_a_question_put_mostly_to_cases_shows_through_its_blanks():
    values = np.where(np.arange(200) < 92, 1.0, np.nan)
    assert strength(values, CASE, ordered=True) == (0.95, "blank more often in controls")


def test_a_handful_of_answers_cannot_top_the_list():
    values = np.full(200, np.nan)
    values[[0, 1, -3, -2, -1]] = [5, 6, 1, 2, 3]
    assert strength(values, CASE, ordered=True)[0] < 0.51


def test_unordered_answers_count_whatever_their_codes():
    values = np.where(CASE, 1.0, np.arange(200) % 2 * 2)
    assert strength(values, CASE, ordered=False)[0] == 1


def test_many_meaningless_answers_do_not_look_strong():
    values = np.random.default_rng(0).integers(0, 60, 200).astype(float)
    assert strength(values, CASE, ordered=False)[0] < 0.6


@pytest.mark.parametrize("value", [1.0, np.nan])
def test_a_constant_or_blank_input_tells_nothing(value):
    assert strength(np.full(200, value), CASE, ordered=True) == (0.5, "no difference")
