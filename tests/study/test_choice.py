"""Which model a run chooses, what it says of that model, and testing it site by site."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from scipy.special import expit

import osa_bridge
from osa_bridge import InputError
from tests.clinic import DESCRIBED, clinic
from tests.study.helpers import computed, settings_for

QUICK = {"engine": "native", "splits": 2, "jobs": 1}
WORDS = ["never", "rarely", "sometimes", "often", "always"]


@pytest.fixture(autouse=True)
def no_report(monkeypatch):
    monkeypatch.setattr("osa_bridge.study.reporting.write_report", lambda *_: None)


def test_each_split_and_the_run_choose_the_best_held_out_auc(finished):
    fits = pd.concat([finished.fits, finished.table("models").assign(split=0)])
    fits = fits.dropna(subset="held_out_auc")
    best = fits.groupby("split")["held_out_auc"].transform("max")
    assert fits["selected"].equals(fits["held_out_auc"] == best)
    (chosen,) = finished.table("models").query("selected")["method"]
    new = clinic(20, seed=3)
    by_default, by_name = (osa_bridge.predict(finished, new, m).risks for m in (None, chosen))
    pd.testing.assert_frame_equal(by_default, by_name)
    assert list(by_default) == ["subject", "probability", "screen_positive", "blanks", "note"]


def test_a_primary_method_is_the_headline_however_it_does(tmp_path):
    run = osa_bridge.run(clinic(), **DESCRIBED, **QUICK, out=tmp_path, methods="lda", primary="DT")
    assert set(run.fits.query("selected")["method"]) == {"dt"}
    aucs = run.estimates.query("metric == 'auc'").set_index("method")["value"]
    assert aucs["selected"] == aucs["dt"] < aucs["lda"]
    for subset in (None, "all", "ALL"):
        assert osa_bridge.predict(run, clinic(5), subset=subset).model.startswith("Decision tree")


def test_no_other_model_stands_in_for_a_primary_one_that_cannot_be_fitted(tmp_path):
    raw = clinic().dropna()
    raw["bite"] = raw["bite"].mask(raw["osa"] == "yes", "deep")
    run = osa_bridge.run(raw, **DESCRIBED, **QUICK, out=tmp_path, methods="lda", primary="qda")
    with pytest.raises(InputError, match="QDA cannot be fitted"):
        osa_bridge.predict(run, raw)
    assert osa_bridge.predict(run, raw, "lda").model.startswith("Linear")


def test_a_column_that_is_named_like_an_answer_is_refused_until_it_is_dropped(tmp_path):
    raw = clinic().assign(**{"bite = open": clinic(seed=1)["age"]})
    options = {**DESCRIBED, **QUICK, "out": tmp_path, "methods": "lda"}
    with pytest.raises(InputError, match='"bite = open" would name both an answer to "bite"'):
        osa_bridge.run(raw, **options)
    run = osa_bridge.run(raw, **options, drop="bite = open")
    assert run.table("coefficients")["term"].eq("bite = open").sum() == 1


def test_a_failure_to_find_what_the_model_relies_on_costs_nothing_else(cleaned, monkeypatch):
    settings = settings_for("lda", splits=2)
    _, whole = computed(cleaned, settings)
    monkeypatch.setattr("osa_bridge.study.jobs.reliance", None)
    _, table = computed(cleaned, settings)
    fits = table("fits")
    assert fits.loc[fits["status"] == "failed", "variant"].tolist() == ["reliance"] * 2
    assert fits.loc[fits["selected"], "split"].tolist() == [1, 2]
    assert table("predictions").equals(whole("predictions"))


def test_the_chosen_model_relies_most_on_the_strongest_sign(finished):
    reliance = finished.table("reliance").groupby("variable")["value"].mean()
    assert len(reliance) == 6
    assert reliance.idxmax() == "snoring"


def in_words(rows, seed):
    raw = clinic(rows, seed).dropna()
    return raw.assign(sleepy=raw["sleepy"].map(dict(enumerate(WORDS))), snoring=raw["snoring"] + 1)


def by_hand(terms, row):
    total = terms["(Intercept)"]
    for name, answer in row.items():
        total += terms[name] * answer if name in terms else terms.get(f"{name} = {answer}", 0)
    return expit(total)


@pytest.mark.parametrize("prevalence", [None, 0.05])
def test_the_equation_in_the_users_units_gives_the_risks_of_predict(tmp_path, prevalence):
    study = tmp_path / "study.toml"
    study.write_text(
        "[columns.age]\nreverse = true\nrange = [0, 18]\n[columns.snoring]\nreverse = true"
    )
    methods, new = ["lda", "glm", "lr", "lasso"], in_words(40, seed=1)
    run = osa_bridge.run(
        in_words(300, seed=0), **DESCRIBED, **QUICK, study=study, out=tmp_path / "run",
        methods=methods, prevalence=prevalence,
    )  # fmt: skip
    for method in methods:
        rows = run.table("coefficients").query("method == @method")
        terms = rows.set_index("term")["estimate"].to_dict()
        expected = [by_hand(terms, row) for _, row in new.drop(columns=["child", "osa"]).iterrows()]
        risks = osa_bridge.predict(run, new, method).risks["probability"]
        np.testing.assert_allclose(risks, expected, rtol=1e-9)
        assert rows["low"].notna().any() == (method == "glm")


def with_towns(rare):
    """The first town by the alphabet has one child, and each of the rare ones a control."""
    raw = in_words(300, seed=0)
    raw["town"] = np.resize(["York", "Bath", "York", "Hull"], len(raw))
    raw.loc[raw.index[raw["osa"] == "no"][:rare], "town"] = ["Ayr", *"UVWXYZ"][:rare]
    return raw


@pytest.mark.parametrize(("rare", "counts_as"), [(2, "York"), (7, "(a rare answer)")])
def test_the_equation_covers_a_rare_answer_and_predict_warns_if_it_is_arbitrary(
    tmp_path, rare, counts_as
):
    raw = with_towns(rare)
    run = osa_bridge.run(raw, **DESCRIBED, **QUICK, out=tmp_path, methods="glm")
    terms = run.table("coefficients").set_index("term")["estimate"]
    assert terms["town = York"] == 0
    assert terms.index.str.startswith("town").sum() == 3 + (rare == 7)
    prediction = osa_bridge.predict(run, raw)
    inputs = raw.drop(columns=["child", "osa"])
    inputs["town"] = inputs["town"].where(raw["town"].isin(["York", "Bath", "Hull"]), counts_as)
    expected = [by_hand(terms, row) for _, row in inputs.iterrows()]
    np.testing.assert_allclose(prediction.risks["probability"], expected, rtol=1e-9)
    # Seven controls and no case give no finite odds ratio.
    assert ("not defined by the data" in prediction.model) == (rare == 7)
    assert prediction.risks["note"].str.contains("not defined").all() == (rare == 7)


def test_odds_ratios_have_walds_intervals_unless_cells_were_imputed(tmp_path):
    raw = clinic(200)[["snoring", "weight", "child", "osa"]]
    complete = raw.dropna()
    tables = [
        osa_bridge.run(rows, **DESCRIBED, **QUICK, out=tmp_path / str(len(rows)), methods="glm")
        .table("coefficients")
        .set_index("term")
        for rows in (complete, raw)
    ]
    inputs = sm.add_constant(complete[["snoring", "weight"]])
    peer = sm.Logit(complete["osa"] == "yes", inputs).fit(disp=False)
    expected = np.exp(pd.concat([peer.params, peer.conf_int()], axis=1).drop("const"))
    ours = tables[0].loc[expected.index, ["fitted_odds_ratio", "low", "high"]]
    np.testing.assert_allclose(ours, expected, rtol=1e-4)
    assert tables[1]["low"].isna().all()


def test_a_model_of_noise_is_said_to_be_no_better_than_chance(tmp_path):
    raw = clinic().drop(columns=["snoring", "sleepy", "mouth_breathing", "weight"])
    run = osa_bridge.run(raw, **DESCRIBED, **QUICK, out=tmp_path, methods="lda")
    prediction = osa_bridge.predict(run, raw.dropna())
    assert "better than chance" in prediction.model
    assert prediction.risks["note"].str.contains("better than chance").all()


def test_with_few_cases_predict_says_what_can_be_promised(tmp_path):
    run = osa_bridge.run(clinic(30), **DESCRIBED, **QUICK, out=tmp_path, methods="gnb")
    prediction = osa_bridge.predict(run, clinic(20, seed=1), prevalence=0.1)
    assert f"flags {int(100 * 0.2 ** (1 / 12))}% of cases" in prediction.model
    assert "too few cases to promise 90%" in prediction.model
    (cut,), risks = prediction.cuts, prediction.risks
    assert f"{cut:.4f}" in prediction.model
    assert risks["screen_positive"].eq(risks["probability"] >= cut).all()


def test_each_site_is_held_out_in_turn_and_a_child_seen_at_two_is_never_on_both_sides(tmp_path):
    raw = clinic(150).assign(site=np.repeat(["north", "south", "west"], 50))
    raw.loc[100, "child"] = raw.loc[0, "child"]
    run = osa_bridge.run(
        raw, **DESCRIBED, engine="native", jobs=1, out=tmp_path, methods="lda", split_by="site"
    )
    splits = run.table("splits")
    assert splits.groupby("held_out")["test"].sum().to_dict() == dict.fromkeys(set(raw["site"]), 50)
    assert splits.groupby(["split", "group"])["test"].nunique().max() == 1
    assert splits.groupby("held_out").size().tolist() == [149, 150, 149]
    assert not run.table("coefficients")["term"].str.contains("site").any()


def test_a_column_that_is_no_site_is_refused(tmp_path):
    with pytest.raises(InputError, match="Add a column that groups its values"):
        osa_bridge.run(clinic(), **DESCRIBED, **QUICK, out=tmp_path, split_by="weight")
