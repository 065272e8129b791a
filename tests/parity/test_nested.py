"""Nested results are paired and compared. None of this needs R."""

import datetime

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from osa_bridge.parity.causes import cause
from osa_bridge.parity.differences import Tolerance, worst
from osa_bridge.parity.freedoms import Freedoms
from osa_bridge.parity.pairing import MismatchError, pairs
from osa_bridge.r import NA
from osa_bridge.r.conversion import to_r

M = np.array([[1.0, 5.0, 2.5], [3.0, -2.0, 7.0], [0.5, 4.0, 9.0]])
V = np.array([0.31, 0.07, 0.92, 0.55, 0.13]) / 3
FRAME = pd.DataFrame({"g": ["a", "b", "a"], "v": [1.0, 2.0, 3.0]})


def told(theirs, ours, free=(), **tolerance):
    """What a user is told, or nothing if the two agree."""
    try:
        paired = pairs(to_r(theirs), to_r(ours), Freedoms.of(free))
    except MismatchError as error:
        return str(error)
    found = worst(paired, [Tolerance(**tolerance).exceeded(pair) for pair in paired])
    return f"{found} {cause(found, {10})}" if found else ""


@pytest.mark.parametrize(
    ("theirs", "ours", "free"),
    [
        ({"p.value": 0.5, "n": 2}, {"n": 2, "p_value": 0.5}, ()),
        ({"a": 1.0, "b": [1, 2]}, (1, np.array([1, 2])), ()),
        (pd.Series({"(Intercept)": 1, "gb": 2}), pd.Series({"const": 1, "C(g)[T.b]": 2}), ()),
        (pd.Series({"a": 1.0, "b": 2.0}), {"b": 2, "a": 1}, ()),
        (M, M.tolist(), ()),
        (M, pd.DataFrame(M), ()),
        (V[:, None], V, ()),
        (FRAME, FRAME[["v", "g"]], ()),
        (pd.Categorical(["0", "1"]), np.array([0, 1]), ()),
        (NA, None, ()),
        ([NA, np.nan, np.inf], [np.nan, np.nan, np.inf], ()),
        ([1.0, 0.0, 2e-17], [1.0, 3e-16, -1e-16], ()),
        (datetime.date(2020, 1, 2), pd.Timestamp("2020-01-02"), ()),
        (M, M * [1, -1, 1], "sign"),
        (M, M[::-1], "order"),
        (M, M[:, ::-1] * [-1, 1, 1], ["sign", "columns"]),
        (FRAME, FRAME[::-1], "order"),
        ([[1, 2], [3]], [[3], [2, 1]], "order"),
        (pd.Series({"a": 1, "b": 2}), pd.Series({"b": 2, "a": 1}), "order"),
        ([1, 1, 2], [7, 7, 0], "labels"),
        ({"a": 1}, {"b": 1}, "names"),
    ],
)
def test_these_agree(theirs, ours, free):
    assert told(theirs, ours, free) == ""


@pytest.mark.parametrize(
    ("theirs", "ours", "free", "says"),
    [
        (1e-30, 1e-12, (), "result is 1e-12 where R has 1e-30"),
        ([0.5, 1e-30], [0.5, 1e-20], (), "result[1]"),
        ([1.0, 0.0], [1.0, 1e-12], (), "result[1]"),
        (np.inf, 1e308, (), "inf"),
        (np.nan, pd.NA, (), "not a missing one"),
        (np.array([10**9]), np.array([10**9 + 1]), (), "off by one"),
        ({"a": {"b": [1, 2, 3]}}, {"a": {"b": [1.1, 2, 9]}}, (), "result['a']['b'][2] is 9"),
        ({"a": 1, "b": 2}, {"a": 1}, (), "lacks R's b"),
        (pd.Series({"a": 1, "b": 2}), pd.Series({"b": 1, "a": 2}), (), "another order"),
        (pd.Series({"a": 1, "b": 2}), pd.Series({"b": 1, "a": 2}), "order", "result['a']"),
        ("007", 7, (), "is numbers (1) where R has text"),
        (1.0, None, (), "is nothing"),
        (pd.Categorical(["a"], ["b", "a"]), pd.Categorical(["a"], ["a", "b"]), (), "levels"),
        (datetime.date(2020, 1, 2), datetime.date(2020, 1, 3), (), "2020-01-03"),
        (V, V * [1, -1, 1, 1, 1], "sign", "result[1]"),
        ({"a": V, "b": V}, {"a": -V, "b": -V}, {"a": "sign"}, "result['b']"),
        (M, np.sort(M, axis=0), "order", "result["),
        (FRAME, FRAME.assign(v=[2.0, 1.0, 3.0]), "order", "result['v']"),
        ([1, 1, 2], [7, 0, 0], "labels", "result[1]"),
        (V, V * 10 / 9, (), "n/(n-1) for n = 10"),
        (V, V * 3.3, (), "constant factor of 3.3"),
        (V, V + 0.25, (), "constant shift of +0.25"),
        (V, -V, (), "sign changed"),
        (V, 1 - V, (), "other tail"),
        (M, M.T, (), "transposed"),
        (M[:2], M[:2].T, (), "transposed"),
        (V, np.sort(V), (), "another order"),
        (V, np.append(V[1:], 0), (), "off by one"),
        (V, V.astype(np.float32), (), "single precision"),
        (V, V * (1 + 1e-5 * np.arange(5)), (), "loose optimiser"),
    ],
)
def test_these_differ(theirs, ours, free, says):
    assert says in told(theirs, ours, free)


def test_tolerances_are_the_callers():
    assert told(1.0, 1.001, rtol=1e-2) == told(1e-30, 1e-12, atol=1e-9) == ""


@given(st.lists(st.lists(st.integers(0, 3), min_size=2, max_size=2), min_size=2), st.randoms())
def test_free_order_finds_any_shuffle_of_tied_rows_despite_rounding(rows, random):
    theirs = np.array(rows) + 1.0
    noise = 1 + 1e-12 * np.sin(np.arange(theirs.size)).reshape(theirs.shape)
    ours = (theirs * noise)[random.sample(range(len(rows)), len(rows))]
    assert told(theirs, ours, "order") == ""
    ours[0, 0] += 0.5
    assert told(theirs, ours, "order") != ""


@pytest.mark.parametrize(
    ("theirs", "ours"),
    [
        ([0, 2, 2, 1], [1, 2, 3, 1]),
        ([1, 2.5, 2.5, 4], [1, 2, 2, 4]),
        ([1, 1, 2, 3], [1, 2, 2, 3]),
        ([True, False, False], [True, True, False]),
    ],
    ids=["halves rounded up", "lowest rank of a tie", "the other end of a bin", "> for >="],
)
def test_a_few_wrong_counts_are_given_no_cause(theirs, ours):
    assert told(theirs, ours).endswith(" None")


def test_a_formula_is_still_named_in_one_part_of_a_result():
    assert "(n-1)/n" in told(V, V * [1, 0.9, 1, 1, 1])
    assert "off by one" in told(np.array([[1, 5], [3, 9]]), np.array([[1, 4], [3, 8]]))
    assert "variance" not in told(9, 10)


def test_rounding_noise_is_no_constant_factor():
    assert told(V, V[::-1] * 1e-17).endswith(" None")


def test_free_labels_do_not_free_measurements():
    assert "shift of +1" in told(V, V + 1, "labels")
    assert "result['k']" in told({"g": [1, 1, 2], "k": 2}, {"g": [0, 0, 1], "k": 3}, "labels")
    assert "result['size']" in told({"size": [9, 4, 2]}, {"size": [5, 7, 3]}, "labels")


def test_large_inputs_do_not_turn_true_into_rounding_noise():
    (pair,) = pairs(to_r(False), to_r(True), Freedoms.of())
    assert Tolerance().exceeded(pair, scale=1e15).all()
