"""Probes, shrinking, and the example that is printed."""

import datetime

import numpy as np
import pandas as pd
import pytest

from osa_bridge import r
from osa_bridge.parity.pasting import as_python, as_r
from osa_bridge.parity.probes import PROBES, Prober
from osa_bridge.parity.recording import fingerprint
from osa_bridge.parity.shrinking import shrink
from osa_bridge.r.conversion import to_r

random = np.random.default_rng(0)
ROWS = pd.DataFrame(random.normal(size=(50, 2)), columns=["a", "b"]).assign(
    site=pd.Categorical(random.choice(["x", "y"], 50))
)
CASE = X, y, X_test = ROWS[:40], np.arange(40) % 3 // 2, ROWS[40:]

HOLDS = {
    "ties": lambda X, y, new: X["a"].nunique() <= 5 and {*new["a"]} <= {*X["a"]},
    "blanks": lambda X, y, new: X["a"].isna().any() and new["b"].isna().any(),
    "constant column": lambda X, y, new: X["b"].nunique() == 1 < new["b"].nunique(),
    "large scale": lambda X, y, new: min(X["a"].std(), new["a"].std()) > 1e4,
    "tiny scale": lambda X, y, new: max(X["a"].std(), new["a"].std()) < 1e-8,
    "large offset": lambda X, y, new: X["a"].min() > 1e3 > abs(X["a"].mean() - new["a"].mean()),
    "few rows": lambda X, y, new: len(X) == 5,
    "wide data": lambda X, y, new: X.shape[1] > len(X),
    "rare class": lambda X, y, new: y.sum() == 1,
    "unseen level": lambda X, y, new: bool({*new["site"]} - {*X["site"].cat.categories}),
}


@pytest.mark.parametrize("name", PROBES)
def test_a_probe_of_an_estimators_rows_is_what_it_says_and_can_be_fitted(name):
    before = fingerprint(*map(to_r, CASE))
    rows, outcome, new = probe = next(Prober(CASE, outcome=1).forms(name))
    assert HOLDS[name](*probe)
    assert (len(rows), {*outcome}, [*rows]) == (len(outcome), {0, 1}, [*new])
    assert fingerprint(*map(to_r, CASE)) == before
    again = next(Prober(CASE, outcome=1).forms(name))
    assert fingerprint(*map(to_r, again)) == fingerprint(*map(to_r, probe))


@pytest.mark.parametrize("name", PROBES)
def test_arguments_keep_their_types_and_settings_are_left_alone(name):
    values = X["a"].to_numpy()
    case = (
        values.tolist(),
        np.ma.array(values, mask=y),
        pd.Series(np.arange(40), dtype="Int64").mask(y == 1),
        np.array(["u", "v"] * 20),
        pd.Series(pd.date_range("2020-01-01", periods=40)),
        [0.25, 0.5, 0.75],
        "text",
    )
    for some in (case, case[2:]):
        for probe in Prober(some).forms(name):
            assert [*map(type, probe)] == [*map(type, some)]
            assert probe[-2:] == some[-2:]


def test_shrinking_keeps_the_rows_together_and_rounds_what_is_left():
    def fails(case):
        rows, labels = case
        return "b" in rows and ((rows["b"] > 1) & (labels == 1)).any()

    rows, labels = small = shrink((X, y), fails)
    assert fails(small)
    assert (rows.shape, len(labels)) == ((3, 1), 3)
    assert rows["b"].equals(rows["b"].round(2))


@pytest.mark.r
@pytest.mark.parametrize(
    "value",
    [
        ROWS[:3].assign(when=datetime.date(2020, 1, 2), n=pd.array([1, None, 3])),
        pd.DataFrame({"s": ['a"\\\n', None]}, index=["u", "v"]),
        pd.Series([1.5, -np.inf], ["a b", "é"], name="x"),
        np.arange(6).reshape(2, 3),
        np.ma.array([True, False], mask=[1, 0]),
        {"a": None, "b": [1e-9, np.nan], "c": np.array([])},
        pd.Timestamp("2020-01-02 03:04"),
    ],
    ids=lambda value: type(value).__name__,
)
def test_the_printed_code_makes_the_value_in_both_languages(value):
    assert r.session.evaluate(f"identical(x, {as_r(to_r(value))})", x=value).item()
    again = eval(as_python(value), {"np": np, "pd": pd, "datetime": datetime})
    assert fingerprint(to_r(again)) == fingerprint(to_r(value))
