"""The statistics of runs whose tables are made by hand."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from scipy.special import expit, logit
from sklearn.metrics import confusion_matrix, roc_auc_score

from osa_bridge.cohort.model import FEWEST_DESCRIBED
from osa_bridge.results.calibration import calibration_intercept
from osa_bridge.results.comparisons import Comparison
from osa_bridge.results.discrimination import concordance
from osa_bridge.results.intervals import mean_interval
from osa_bridge.results.manifest import Manifest, MethodInfo, Settings
from osa_bridge.results.measures import FEWEST_OF_A_CLASS, Scored, Splits
from osa_bridge.results.metrics import auc
from osa_bridge.results.predictions import SELECTED
from osa_bridge.results.sample_size import subjects_needed
from osa_bridge.results.schema import COLUMNS, FitKey, conform
from osa_bridge.results.subgroups import subgroup_tables
from osa_bridge.study.jobs import scored

NOISE = {"good": 0.0, "base": 2.0, "same": 2.0, "blind": 1e3}
GRADES = ("none", "mild", "moderate", "severe")


def study(size=300, strata=None, sites=None, grades=(), picks=("good", "base"), outcome=None):
    """Each method sees the true log odds through its own noise. The splits pick in turn."""
    rng = np.random.default_rng(0)
    names = pd.Index([f"s{number}" for number in range(size)])
    odds, zeta = rng.normal(0, 2, size), np.array([-1, 0.5, 2] if grades else [0.5])
    drawn = ((odds + rng.logistic(size=size))[:, None] > zeta).sum(axis=1)
    truth = pd.Series(drawn if outcome is None else outcome(drawn), names)
    held_out = dict(enumerate(dict.fromkeys(sites), 1)) if sites else dict.fromkeys(range(1, 7))
    parts = []
    for split, site in held_out.items():
        test = np.equal(sites, site) if sites else rng.random(size) < 0.3
        rows = {"split": split, "subject": names, "group": range(size), "held_out": site}
        parts.append({"splits": pd.DataFrame(rows | {"test": test})})
        for method, noise in NOISE.items():
            seen = (odds + rng.normal(0, noise, size)) / (1 + noise**2 / 4)
            key, risks = FitKey("all", method, split=split), expit(seen[test, None] - zeta)
            fit = key.fit_row().assign(selected=method == picks[split % len(picks)])
            parts.append(
                scored(key, truth[test], risks, [0.2] * len(zeta), grades[1:]) | {"fits": fit}
            )
    parts.append({"models": FitKey("all", picks[0]).fit_row().assign(selected=True)})
    parts.append(subgroup_tables(pd.DataFrame(strata, names), list(strata or ())))
    settings = Settings(
        protocol="standard",
        engine="native",
        methods=tuple(NOISE),
        subsets=("all",),
        splits=len(held_out),
        split_by="site" if sites else None,
        grades=grades,
        cuts=grades[1:],
    )
    methods = {name: MethodInfo(label=name, name=name, kind="classifier") for name in NOISE}
    manifest = Manifest.model_construct(command="run", settings=settings, methods=methods)
    tables = {}
    for name, columns in COLUMNS.items():
        own = [part[name] for part in parts if name in part] or [pd.DataFrame(columns=[*columns])]
        tables[name] = conform(name, pd.concat(own, ignore_index=True))
    return Comparison(manifest, tables.get)


def rows_of(found, method):
    return found.table("predictions").query("method == @method")


@pytest.fixture(scope="module")
def plain():
    return study()


def test_the_headline_is_the_mean_over_each_splits_own_choice(plain):
    aucs = plain.scores("all", "auc")
    picked = np.where(aucs.index % 2, aucs["base"], aucs["good"])
    row = plain.estimates().query("method == 'selected' and metric == 'auc'").iloc[0]
    assert pd.isna(row["subset"])
    assert row["value"] == plain.headline.mean == pytest.approx(picked.mean())
    assert plain.selections.to_dict() == {("all", "good"): 3, ("all", "base"): 3}
    assert plain.expected(*plain.choice) == plain.measures(*SELECTED)


def test_a_choice_that_only_looks_good_is_no_better_than_chance(plain):
    assert plain.better_than_chance("all", "good")
    assert not plain.better_than_chance("all", "blind")
    lucky = study(picks=("good", *["blind"] * 6))
    assert lucky.estimate(*lucky.choice, "auc").low > 0.5
    assert not lucky.better_than_chance(*lucky.choice)
    assert lucky.sample_size(5)[1:4] == (0.7, True, subjects_needed(5, share_of(lucky), 0.7))


def share_of(evaluation):
    return evaluation.table("predictions")["truth"].mean()


def test_the_sample_size_is_judged_at_the_headline(plain):
    needed = subjects_needed(40, share_of(plain), plain.headline.mean)
    assert plain.sample_size(40)[:5] == (40, plain.headline.mean, False, needed, 300)
    assert not plain.sample_size(40).enough


def test_only_a_real_gain_beats_the_baseline(plain):
    table, aucs = plain.against_baseline("base").set_index("method"), plain.scores("all", "auc")
    assert table["better"].to_dict() == {"good": True, "same": False, "blind": False}
    gaps = aucs[table.index].sub(aucs["base"], axis=0)
    raw = 2 * stats.t.sf(abs(gaps.mean()) / (gaps.std() * np.sqrt(1 / 6 + 3 / 7)), 5)
    assert table["p"].min() == pytest.approx(3 * raw.min())
    assert plain.against_baseline("absent").empty


def test_a_subgroups_figures_come_from_its_subjects_alone():
    sex = pd.Categorical(["F", "M", None] * 99 + ["X"] * 3)
    found = study(strata={"sex": sex, "age": np.arange(300) / 20})
    assert found.subgroups.index.tolist() == [
        "sex=F", "sex=M", "sex=(blank)", "age=under 5", "age=5 to under 10", "age=10 or more",
    ]  # fmt: skip
    assert found.withheld == {"sex": 1}
    assert set(found.estimates()["group"].dropna()) == set(found.subgroups.index)
    rows = rows_of(found, "good")
    rows = rows[sex[rows["subject"].str[1:].astype(int)] == "F"]
    aucs = [roc_auc_score(each["truth"], each["probability"]) for _, each in rows.groupby("split")]
    girls, everyone = (found.estimate("all", "good", "auc", group) for group in ("sex=F", None))
    assert girls.mean == pytest.approx(np.mean(aucs))
    assert girls.error > everyone.error
    assert found.subgroups.at["sex=F", "subjects"] == rows["subject"].nunique()


@given(st.lists(st.floats(-1e6, 1e6).map(lambda x: round(x, 4)) | st.just(0.0) | st.just(np.nan)))
def test_bands_keep_the_order_of_any_numbers(values):
    strata = pd.DataFrame({"x": values}, dtype=float)
    rows = subgroup_tables(strata, ["x"])["subgroups"]
    assert sorted(rows["subject"]) == list(range(len(values)))
    ranges = rows.assign(x=strata["x"][rows["subject"]].array).groupby("level", sort=False)["x"]
    assert (np.diff(ranges.agg(["min", "max"]).dropna().to_numpy().ravel()) >= 0).all()


def test_a_site_of_one_class_gives_what_it_can():
    sites = [*"ABC" * 80, *"D" * 30, *"E" * 27, *"F" * 3]
    cases = np.r_[np.zeros(30), 1, 1, np.zeros(28)].astype(int)
    found = study(sites=sites, outcome=lambda drawn: np.r_[drawn[:240], cases])
    # E has two cases. A goes with it, or the total less the other sites would say so.
    assert found.concealed == {("site=A", None), ("site=E", None)}
    assert found.subgroups["cases"].isna().tolist() == [True, False, False, False, True]
    assert found.withheld == {"site": 1}
    by_split = dict(iter(rows_of(found, "good").groupby("split")))
    first = by_split[1]["truth"], by_split[1]["probability"]
    assert found.estimate("all", "good", "auc", "site=A")[:3] == concordance(*first)[:3]
    for site in ("site=D", "site=E"):
        known = {k for k, v in found.measures("all", "good", site).items() if v.low <= v.mean}
        assert known == {
            "accuracy", "specificity", "screen_specificity", "brier", "observed_expected",
        }  # fmt: skip
    three = [calibration_intercept(r["truth"], r["probability"]) for r in by_split.values()][:3]
    means, errors = [each.mean for each in three], [each.error for each in three]
    sizes = [r["truth"].var(ddof=0) * len(r) for r in by_split.values()][:3]
    overall = found.estimate("all", "good", "calibration_intercept")
    assert overall.mean == pytest.approx(np.average(means, weights=sizes))
    assert overall.error >= np.linalg.norm(np.multiply(errors, sizes)) / sum(sizes) - 1e-12
    spread = found.spread("all", "good")
    assert spread.loc["calibration_intercept"].tolist()[:3] == [3, min(means), max(means)]
    assert spread.at["brier", "between"] > 0


def test_one_case_at_a_tiny_site_does_not_sink_the_whole_study():
    sites = [*"ABC" * 98, *"D" * 6]
    risks = rows_of(study(sites=sites), "good")["probability"].to_numpy()[-6:]
    missed = risks == risks.min()
    found = study(sites=sites, picks=("good",), outcome=lambda drawn: np.r_[drawn[:-6], missed])
    rows, aucs = rows_of(found, "good"), found.scores("all", "auc")
    assert aucs.at[4, "good"] == 0
    cases, subjects = rows.groupby("split")["truth"].agg(["sum", "size"]).T.to_numpy()
    means = aucs.apply(np.average, weights=cases * (subjects - cases) / subjects)
    assert aucs["good"][:3].min() - 0.02 < found.headline.mean == pytest.approx(means["good"])
    assert found.better_than_chance("all", "good")
    assert found.rankings["all"]["mean"].to_dict() == pytest.approx(means.to_dict())
    gap = found.difference(("all", "good"), ("all", "base")).mean
    assert gap == pytest.approx(means["good"] - means["base"])
    curve = found.roc("all", "good", np.linspace(0, 1, 2001))
    assert curve.mean() == pytest.approx(means["good"], abs=1e-3)
    # The rates are those of one 2x2 table, so they agree with each other.
    case, flagged = rows["truth"] == 1, rows["probability"] >= 0.2
    for metric, value in {
        "screen_sensitivity": flagged[case].mean(),
        "screen_npv": 1 - case[~flagged].mean(),
        "observed_expected": case.sum() / rows["probability"].sum(),
    }.items():
        assert found.estimate("all", "good", metric).mean == pytest.approx(value)


def test_the_interval_over_unequal_sites_covers_their_true_mean():
    rng, sizes = np.random.default_rng(0), np.array([200, 90, 60, 30, 8, 2, 1])
    scores = rng.normal(0, np.sqrt(0.05**2 + 0.4**2 / sizes), (2000, len(sizes)))
    found = np.array([mean_interval(each, 0, weights=sizes)[1:3] for each in scores])
    assert 0.93 < np.mean((found[:, 0] < 0) & (found[:, 1] > 0)) < 0.99


def test_nothing_is_told_of_fewer_subjects_than_a_report_may_describe():
    assert FEWEST_OF_A_CLASS >= FEWEST_DESCRIBED


def test_grades_get_their_own_measures_and_each_cut_those_of_two_classes(plain):
    found = study(grades=GRADES, sites=[*"ABC" * 100])
    measures, stored = found.measures("all", "good"), found.table("metrics")
    per_cut = {f"{name}>={cut}" for name in plain.measures("all", "good") for cut in GRADES[1:]}
    assert measures.keys() == per_cut | {"ordinal_c", "rps", "kappa", "top_called_lowest"}
    drawn = study(grades=GRADES)
    for name in ("ordinal_c", "rps", "kappa", "auc>=moderate", "ppv>=severe", "f1>=mild"):
        mean = drawn.scores("all", name)["good"].mean()
        assert drawn.estimate("all", "good", name).mean == pytest.approx(mean)
        assert measures[name].low < measures[name].mean < measures[name].high
    rows = rows_of(found, "base")
    sums = rows.groupby("subject")[["truth", "predicted"]].sum()
    sites = rows.groupby(["split", "subject"])["truth"].sum().to_numpy().reshape(3, -1)
    pairs = (sites[:, :, None] < sites[:, None]).sum(axis=(1, 2))
    each = stored.query("method == 'good' and metric == 'ordinal_c'")["value"]
    assert found.rankings["all"].at["good", "mean"] == pytest.approx(each @ pairs / pairs.sum())
    table = confusion_matrix(sums["truth"], sums["predicted"])
    assert found.grade_table("all", "base").to_numpy().tolist() == table.tolist()
    at_a = sums[sums.index.str[1:].astype(int) % 3 == 0].query("truth == 3")
    missed = found.estimate("all", "base", "top_called_lowest", "site=A")
    assert missed.mean == pytest.approx(at_a["predicted"].eq(0).mean())


def repeated_splits(rng, size, shift, candidates):
    """Ten splits, each of which picks the input that ranks its training rows best."""
    case = np.arange(size) % 2 == 1
    inputs, parts = rng.normal(size=(candidates, size)) + shift * (case - 0.5), []
    for split in range(10):
        test = np.flatnonzero(np.repeat(rng.permutation(size // 2) < 0.15 * size, 2))
        best = inputs[auc(np.delete(case, test), np.delete(inputs, test, axis=1)).argmax()]
        parts.append((test, np.full(len(test), split), expit(best[test])))
    subjects, splits, risks = map(np.concatenate, zip(*parts, strict=True))
    risks, cuts = risks[:, None], np.full((len(risks), 1), 0.3)
    return Scored(
        (None,), case[subjects, None], risks, risks > 0.5, cuts, splits, subjects, subjects
    )


def test_on_noise_the_best_of_many_is_seldom_called_better_than_chance():
    rng = np.random.default_rng(0)
    runs = [repeated_splits(rng, 100, 0, candidates=30) for _ in range(100)]
    aucs = [Splits(each, 0.3).concordance(*each.at(0)) for each in runs]
    assert np.mean([each.mean for each in aucs]) == pytest.approx(0.5, abs=0.02)
    assert sum(each.low > 0.5 for each in aucs) <= 6


def test_intervals_over_splits_that_share_subjects_cover_the_truth():
    # A shift of 1 makes the input the true log odds.
    flagged = stats.norm.sf(logit(0.3), [0.5, -0.5])
    truth = {"calibration_slope": 1, "calibration_intercept": 0, "observed_expected": 1}
    truth |= {"screen_sensitivity": flagged[0], "screen_specificity": 1 - flagged[1]}
    rng = np.random.default_rng(0)
    runs = [repeated_splits(rng, 200, 1, candidates=1) for _ in range(100)]
    found = [Splits(each, 0.3).pending() for each in runs]
    for name, value in truth.items():
        assert (
            np.mean([low <= value <= high for _, low, high, _ in (f[name]() for f in found)]) >= 0.9
        )
    as_if_new = [Splits(replace(each, groups=np.arange(600)), 0.3) for each in runs]
    slopes = [each.calibration("calibration_slope", 0) for each in as_if_new]
    assert np.mean([slope.low <= 1 <= slope.high for slope in slopes]) < 0.85
