from itertools import combinations, product

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import expit
from sklearn.utils.estimator_checks import parametrize_with_checks

from osa_bridge.errors import InputError
from osa_bridge.native import PointsScore
from osa_bridge.native.score.conditions import roundest

OFTEN = ["never", "rarely", "sometimes", "often", "always"]


def clinic(rows=600, seed=0):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(
        {
            "snores": pd.Categorical(rng.choice(OFTEN, rows), OFTEN, ordered=True),
            "site": rng.choice(["east", "north", "south", "west"], rows),
            "bmi": rng.normal(27, 5, rows),
            "sleep": rng.integers(5, 12, rows).astype(float),
            "noise": rng.normal(size=rows),
        }
    )
    log_odds = 3 * (X.snores >= "often") + 2 * X.site.isin(["north", "west"]) + 2 * (X.bmi >= 30)
    y = rng.random(rows) < expit(log_odds + (X.sleep < 8) - 3.5)
    return X, y.to_numpy(dtype=int)


def by_hand(points, X):
    """Add up a card from its words alone."""
    totals = np.zeros(len(X), dtype=int)
    for name, condition, worth in points.itertuples(index=False):
        column, words = X[name], condition.removesuffix(" or blank")
        if words.endswith("}"):
            met = column.isin(words[words.index("{") + 1 : -1].split(", ")) != words.startswith("n")
        else:
            sign, cut = words.split(" ")
            met = (column >= (cut if column.dtype == "category" else float(cut))) == (sign == ">=")
        totals += worth * np.where(column.isna(), words != condition, met)
    return totals


def losses(totals, on_slope, y):
    """For each row of `totals`, the least penalised loss over an intercept and a slope."""
    design = np.stack([np.ones_like(totals), totals], axis=2).astype(float)
    ridge = np.stack([0 * on_slope, on_slope], axis=1)
    line = np.zeros((len(totals), 2))
    for _ in range(25):
        risk = expit(np.einsum("cnj,cj->cn", design, line))
        gradient = np.einsum("cnj,cn->cj", design, risk - y) + ridge * line
        hessian = np.einsum("cnj,cn,cnk->cjk", design, risk * (1 - risk), design)
        line -= np.linalg.solve(hessian + ridge[:, None] * np.eye(2), gradient[..., None])[..., 0]
    log_odds = np.einsum("cnj,cj->cn", design, line)
    return (np.logaddexp(0, log_odds) - y * log_odds).sum(axis=1) + (ridge * line**2).sum(1) / 2


@pytest.mark.parametrize("seed", range(12))
def test_the_search_finds_the_card_that_trying_every_card_finds(seed):
    rng = np.random.default_rng(seed)
    items, most = [(2, 5), (3, 2), (2, 1), (1, 3)][seed % 4]
    X = np.digitize(rng.normal(size=(50, 4)) + rng.normal(size=(50, 1)), [-0.7, 0.7])
    y = rng.random(50) < expit((X - 1) @ rng.normal(size=4))
    # The slope may have either sign, so half of the points are enough.
    points = [p for p in product(range(-most, most + 1), repeat=items) if p > (0,) * items]
    points = np.array(points)
    ridge = 4.0 if seed > 7 else 0.04
    lowest = min(
        losses(points @ (X[:, columns] >= cuts).T, ridge * (points**2).sum(axis=1), y).min()
        for columns in combinations(range(4), items)
        for cuts in product((1, 2), repeat=items)
    )
    model = PointsScore(items, most, penalty=ridge).fit(X, y)
    log_odds = model.decision_function(X)
    penalty = ridge * ((model.slope_ * model.points_["points"]) ** 2).sum() / 2
    assert (np.logaddexp(0, log_odds) - y * log_odds).sum() + penalty == pytest.approx(lowest)


@parametrize_with_checks([PointsScore()])
def test_scikit_learn_s_checks(estimator, check):
    check(estimator)


def test_the_card_behind_the_data_is_recovered():
    found = PointsScore(4, 3).fit(*clinic(4000)).points_.replace(" or blank", "", regex=True)
    assert set(found.itertuples(index=False, name=None)) == {
        ("snores", ">= often", 3),
        ("site", "in {north, west}", 2),
        ("bmi", ">= 30", 2),
        ("sleep", "< 8", 1),
    }


@settings(max_examples=25, deadline=None, derandomize=True)
@given(st.integers(0, 999), st.integers(1, 6), st.integers(1, 7), st.sampled_from([0, 0.02, 0.4]))
def test_the_card_s_words_add_up_to_the_log_odds(seed, items, most, blanks):
    X, y = clinic(200, seed)
    hidden = np.random.default_rng(seed).random(X.shape)
    model = PointsScore(items, most).fit(X.mask(hidden < blanks)[:120], y[:120])
    new, card = X.mask(hidden > 0.8), model.points_
    assert card["input"].is_unique
    assert len(card) <= items
    assert card["points"].between(1, most).all()
    assert_array_equal(model.totals(new), by_hand(card, new))
    assert_allclose(
        model.decision_function(new), model.intercept_ + model.slope_ * model.totals(new)
    )
    assert model.slope_ > 0


@pytest.mark.parametrize(("hidden", "condition"), [(1, ">= 1 or blank"), (0, ">= 1")])
def test_many_blanks_go_the_way_of_their_outcomes(hidden, condition):
    y = np.tile([0, 1], 50)
    X = np.where((y == hidden) & (np.arange(100) < 40), np.nan, y)[:, None]
    assert PointsScore().fit(X, y).points_["condition"].item() == condition


def test_a_few_blanks_go_the_way_of_most_answers():
    y = np.repeat([1, 0], [30, 70])
    X = np.where(np.arange(100) < 9, np.nan, y)[:, None]
    assert PointsScore().fit(X, y).points_["condition"].item() == ">= 1"


def test_each_shorter_card_is_the_one_that_a_lower_limit_gives():
    X, y = clinic()
    staged = PointsScore(7).fit(X, y).staged_decision_function(X)
    assert len(staged) == 7
    for items, log_odds in enumerate(staged, start=1):
        assert_array_equal(log_odds, PointsScore(items).fit(X, y).decision_function(X))


@pytest.mark.parametrize("items", [1, 2, 4])
def test_forced_and_forbidden_inputs(items):
    used = set(PointsScore(items, force=["noise"], forbid=[0]).fit(*clinic()).points_["input"])
    assert "noise" in used
    assert "snores" not in used
    assert len(used) == items


@pytest.mark.parametrize("force", [[], ["snores", "sleep"]])
def test_a_fixed_direction_holds_against_the_data(force):
    X, y = clinic()
    model = PointsScore(force=force, directions={"snores": -1, "sleep": 1, "bmi": 1}).fit(X, y)
    conditions = model.points_.set_index("input")["condition"]
    assert set(conditions.index) >= {"bmi", *force}
    assert conditions.get("snores", "<").startswith("<")
    assert conditions.get("sleep", ">=").startswith(">=")
    assert model.slope_ >= 0


def test_no_condition_names_or_sets_apart_fewer_than_min_rows():
    y = np.repeat([1, 0], [4, 56])
    odd = ["a", "a", "b", "b", *["c", "d"] * 28]
    X = pd.DataFrame({"word": odd, "size": np.arange(60.0)})
    X["grade"] = pd.Categorical(odd, ["c", "d", "a", "b"], ordered=True)
    for name in X:
        model = PointsScore(min_rows=5).fit(X[[name]], y)
        assert np.bincount(model.totals(X[[name]])).min() >= 5
        assert not {"a", "b"} & set(model.points_["condition"].item().removesuffix(" or blank"))


def test_many_unordered_codes_are_parted_by_their_risks():
    codes = np.tile(np.arange(9.0), 20)[:, None]
    y = np.isin(codes[:, 0], [1, 4, 8])
    assert PointsScore(nominal=[0]).fit(codes, y).points_["condition"].item() == "in {1, 4, 8}"


def test_inputs_that_never_vary_give_the_share_of_cases():
    X = np.tile([1.0, np.nan], (8, 1))
    model = PointsScore(force=[0]).fit(X, [1, 1, 0, 0, 0, 0, 0, 0])
    assert model.points_.empty
    assert_allclose(model.predict_proba(X)[:, 1], 0.25, atol=1e-4)
    assert "forced, but varies too little" in model.notes_[0]


@pytest.mark.parametrize(
    ("low", "high", "cut"),
    [(29.1, 30.4, 30), (2, 3, 3), (0.2, 0.3, 0.3), (27.1, 27.9, 27.5), (-3, 4, 0), (-7, -5.5, -6)],
)
def test_a_cut_point_is_a_round_number(low, high, cut):
    assert roundest(low, high) == cut


@settings(derandomize=True)
@given(st.sets(st.floats(-1e300, 1e300), min_size=2, max_size=2))
def test_a_cut_point_parts_any_two_numbers(pair):
    assert min(pair) < roundest(*sorted(pair)) <= max(pair)


@pytest.mark.parametrize(
    ("parameters", "message"),
    [
        ({"max_items": 0}, "max_items is 0"),
        ({"penalty": 0}, "penalty is 0"),
        ({"force": ["snore"]}, 'Did you mean "snores"'),
        ({"force": "bmi"}, "Give a collection"),
        ({"force": ["bmi"], "forbid": [2]}, "both forced and forbidden"),
        ({"force": ["bmi", "site"], "max_items": 1}, "2 inputs are forced"),
        ({"directions": {"site": 1}}, "no order"),
        ({"directions": {"bmi": "up"}}, "Give 1 or -1"),
    ],
)
def test_impossible_requests_are_refused(parameters, message):
    with pytest.raises(InputError, match=message):
        PointsScore(**parameters).fit(*clinic(50))
