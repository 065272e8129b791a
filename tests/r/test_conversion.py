"""Values cross to R and back unchanged."""

import datetime
import json
import pickle

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

from osa_bridge import r
from osa_bridge.r.conversion import from_r, to_r
from osa_bridge.r.session import evaluate
from osa_bridge.r.values import Value

pytestmark = pytest.mark.r

FROM_R = [
    "NULL",
    "list()",
    "c(1, NA, NaN, Inf)",
    "c(1L, NA)",
    "1:3",
    "c(TRUE, NA)",
    "c(a = TRUE, b = FALSE)",
    "integer()",
    "c(1i, 2)",
    "c('007', 'NA', NA, '', '\\u00e9')",
    "c(a = 'x', b = NA)",
    "matrix(letters[1:6], 2)",
    "matrix(1:6, 2, dimnames = list(c('a', 'b'), NULL))",
    "array(1:8 / 2, c(2, 2, 2))",
    "factor(c('lo', NA, 'hi'), c('lo', 'mid', 'hi'), ordered = TRUE)",
    "factor(c(a = '10', b = '2'), c('2', '10'))",
    "as.Date(c('1969-12-31', NA, '2024-02-29'))",
    "as.POSIXct(c('2024-03-31 03:30:00.25', NA), tz = 'Europe/Paris')",
    "as.difftime(c(1.5, NA), units = 'secs')",
    "list(a = NULL, b = list(1, 'x', list(c = 2L)))",
    "list(a = 1, a = 2, 3)",
    "list('a', 'b')",
    "iris",
    "mtcars",
    "airquality",
    "data.frame(d = as.Date('2020-01-02') + c(0, NA), s = c('007', NA), l = c(NA, TRUE))",
    "quote(stop('not run'))",
    "as.raw(1:3)",
]


@pytest.mark.parametrize("code", FROM_R)
def test_what_r_gives_goes_back_identical(code):
    value = pickle.loads(pickle.dumps(evaluate(code)))
    assert evaluate(f"identical(x, {code})", x=value).item(), evaluate("deparse(x)", x=value)


@pytest.mark.parametrize(
    ("value", "code"),
    [
        (3, "3"),
        (np.array([1, 2]), "1:2"),
        (np.array([2**40]), "2^40"),
        (np.array([-(2**31)]), "-2^31"),
        ([1.5, None, np.nan], "c(1.5, NA, NaN)"),
        ([True, None], "c(TRUE, NA)"),
        ([1, "a"], "list(1, 'a')"),
        (np.array(["007"], dtype=object), "'007'"),
        (pd.Series(["007", None]), "c('007', NA)"),
        (np.ma.array([[1.0, 2], [3, 4]], mask=[[0, 1], [0, 0]]), "matrix(c(1, 3, NA, 4), 2)"),
        (np.ma.array([1, 2], mask=[1, 0]), "c(NA, 2L)"),
        (pd.Series([1.0, 2], ["a", "b"]), "c(a = 1, b = 2)"),
        (pd.Series([1, None], dtype="Int64"), "c(1L, NA)"),
        (pd.Categorical([10, 2]), "factor(c(10, 2))"),
        (datetime.date(2020, 1, 2), "as.Date('2020-01-02')"),
        (pd.Timestamp("2020-01-02 03:00+02:00"), "as.POSIXct('2020-01-02 01:00', 'UTC')"),
        (np.array(["NaT"], dtype="datetime64[D]"), "as.Date(NA_real_)"),
        (pd.DataFrame([[1.0, 2.0]], columns=["x y"] * 2), "list2DF(list(`x y` = 1, `x y` = 2))"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_r_receives(value, code):
    assert evaluate(f"identical(x, {code})", x=value).item(), evaluate("deparse(x)", x=value)


def test_a_frame_comes_back_as_it_went_also_from_json():
    frame = pd.DataFrame(
        {
            "id": ["007", None],
            "grade": pd.Categorical(["mild", None], ["none", "mild"], ordered=True),
            "snores": pd.array([None, True]),
            "visits": [1, 2],
            "seen": pd.to_datetime(["2024-01-01 12:00:00.5", None]).tz_localize("Asia/Tokyo"),
        },
        index=["a", "b"],
    )
    assert_frame_equal(evaluate("x", x=frame), frame)
    stored = json.dumps(to_r(frame).to_json())
    assert_frame_equal(from_r(Value.from_json(json.loads(stored))), frame)


def test_na_is_a_nan_that_can_be_told_apart():
    numbers = evaluate("c(1, NA, NaN)")
    assert (np.isnan(numbers).tolist(), r.is_na(numbers).tolist()) == ([0, 1, 1], [0, 1, 0])


def test_names_index_an_array_and_are_lost_rather_than_misplaced():
    table = evaluate("matrix(1:4 / 1, 2, dimnames = list(c('a', 'b'), c('u', 'v')))")
    assert table["b", "u"] == table[1, 0] == table.to_pandas().loc["b", "u"] == 2
    for derived in (table.T, table[::-1], table + 1, np.sort(table)):
        assert evaluate("dimnames(x)", x=derived) is None


def test_a_matrix_column_is_spread_out():
    frame = evaluate("aggregate(len ~ supp, ToothGrowth, range)")
    assert frame.columns.tolist() == ["supp", "len.1", "len.2"]


@pytest.mark.parametrize("value", [2**53 + 1, np.array([2**60]), [2**70, 1], "a\0b"], ids=repr)
def test_what_r_cannot_hold_is_refused(value):
    with pytest.raises(ValueError, match="cannot hold"):
        evaluate("x", x=value)
