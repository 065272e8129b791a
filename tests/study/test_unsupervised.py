import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import pdist
from sklearn.metrics import adjusted_rand_score

from osa_bridge.cohort import load_cohort
from osa_bridge.modelling.registry import METHODS
from osa_bridge.modelling.unsupervised.clustering import cluster, geometry
from osa_bridge.modelling.unsupervised.exploration import emd, mapper, network, svd
from osa_bridge.modelling.unsupervised.inputs import Inputs
from osa_bridge.paper.standin import STAND_IN, STAND_IN_STUDY
from osa_bridge.results.manifest import Settings
from osa_bridge.results.schema import FitKey

CLUSTERERS = [name for name, method in METHODS.items() if method.kind == "clustering"]
EXPLORATIONS = {"emd": emd, "network": network, "mapper": mapper, "svd": svd}


def inputs_of(cleaned, method, subset="all", protocol="standard", engine="native"):
    cohort = cleaned.cohort.subset(subset)
    settings = Settings(
        protocol=protocol, engine=engine, methods=(method,), subsets=tuple(cohort.codebook.subsets)
    )
    filled = cohort.scores().ffill().bfill()
    return Inputs(
        FitKey(subset, method, engine), cohort, cleaned.labelled.subset(subset), filled, settings
    )


def cohort_of(**columns):
    return load_cohort(pd.DataFrame(columns), outcome="osa", positive="1")


@pytest.fixture(scope="module")
def stand_in():
    return load_cohort(STAND_IN, study=STAND_IN_STUDY)


@pytest.fixture(scope="module")
def planted():
    """Two items form groups that are nearly the outcome; the other two are noise."""
    random = np.random.default_rng(0)
    osa = np.repeat([0, 1], 40)
    symptomatic = np.roll(osa, 4)
    return cohort_of(
        osa=osa,
        snoring=random.normal(10 * symptomatic),
        pauses=random.normal(10 * symptomatic),
        weight=random.normal(30_000, 4_000, 80),
        clinic=random.choice(["north", "south", "east"], 80),
    )


def test_table_9_is_reproduced_from_the_stand_in(stand_in):
    tables = emd(inputs_of(stand_in, "emd", "craniofacial", "paper"))
    items = tables["emd"].query("shown")
    printed = [0.1243, 0.1179, 0.1507, 0.1234, 0.1817, 0.1498, 0.0633, 0.0846]
    on_the_score_axis = [0.3729, 0.1997, 0.2496, 0.2621, 0.2961, 0.4493, 0.1899, 0.1858]
    assert items["paper_emd"].round(4).tolist() == printed
    assert items["emd"].round(4).tolist() == on_the_score_axis
    counted = tables["distributions"].groupby("variable", dropna=False)[["positive", "negative"]]
    assert counted.sum().to_numpy().tolist() == [[111, 76]] * 9


def test_networks_run_once_and_leave_out_the_childs_questionnaire(stand_in):
    assert network(inputs_of(stand_in, "network", "survey", "paper")) == {}
    edges = network(inputs_of(stand_in, "network", "combined", "paper"))["edges"]
    cohort = stand_in.cohort
    assert not {*edges["source"], *edges["target"]} & set(cohort.codebook.network_exclude)
    scores = cohort.scores().drop(columns=list(cohort.codebook.network_exclude))
    r = scores[cohort.outcome == 0].corr().to_numpy()
    expected = np.sort(r[np.triu(r > 0.6, 1)])
    np.testing.assert_allclose(np.sort(edges.query("variant == 'negative'")["weight"]), expected)


def test_items_are_ranked_whatever_their_units(planted):
    assert set(emd(inputs_of(planted, "emd"))["emd"]["variable"][:2]) == {"snoring", "pauses"}


def test_mappers_tables_agree_and_say_nothing_of_small_nodes(stand_in):
    tables = mapper(inputs_of(stand_in, "mapper", "craniofacial", "paper"))
    nodes, members = tables["mapper_nodes"].set_index("node"), tables["mapper_members"]
    outcomes = members["subject"].map(stand_in.cohort.outcome).groupby(members["node"])
    assert outcomes.size().tolist() == nodes["subjects"].tolist()
    assert outcomes.sum().tolist() == nodes["positive"].tolist()
    assert (nodes["subjects"] < 5).any()
    assert set(tables["mapper_items"]["node"]) == set(nodes.index[nodes["subjects"] >= 5])


@pytest.mark.r
def test_both_engines_give_one_svd(planted):
    ours, theirs = (svd(inputs_of(planted, "svd", engine=engine)) for engine in ("native", "r"))
    assert theirs["fits"]["engine"].item() == "r"
    for name in ("embeddings", "loadings"):
        np.testing.assert_allclose(ours[name][["x", "y"]], theirs[name][["x", "y"]], atol=1e-10)


@pytest.mark.parametrize("method", CLUSTERERS)
def test_the_standard_protocol_never_looks_at_the_outcome(planted, method):
    inputs = inputs_of(planted, method)
    shuffled = inputs.cohort.outcome.sample(frac=1, random_state=0).set_axis(inputs.filled.index)
    one, other = (
        cluster(inputs),
        cluster(replace(inputs, cohort=replace(inputs.cohort, outcome=shuffled))),
    )
    assert one["predictions"]["predicted"].equals(other["predictions"]["predicted"])
    assert one["fits"]["parameters"].equals(other["fits"]["parameters"])
    assert not one["clusterings"]["best_case"].any()


def test_any_two_nominal_answers_are_one_apart(planted):
    indicators = inputs_of(planted, "spectral").scaled().filter(like="clinic = ")
    assert pdist(indicators.drop_duplicates(), "cityblock").tolist() == [1, 1, 1]


def test_indicators_follow_the_answers_where_two_share_a_score(stand_in):
    inputs = inputs_of(stand_in, "network", "craniofacial")
    answers = inputs.cohort.answers["overjet"]
    answers = answers.mask(np.arange(len(answers)) == 0)
    cohort = replace(inputs.cohort, answers=inputs.cohort.answers.assign(overjet=answers))
    columns = replace(inputs, cohort=cohort).encoded(cohort.scores())
    assert columns.filter(like="overjet = ").iloc[0].isna().tolist() == [True] * 3
    for level in ("normal", "increased", "reverse"):
        assert columns[f"overjet = {level}"][1:].tolist() == (answers[1:] == level).tolist()


def test_large_units_do_not_hide_planted_groups(planted):
    inputs = inputs_of(planted, "spectral")
    inputs = replace(inputs, filled=inputs.filled.drop(columns="clinic"))
    calls = cluster(inputs)["predictions"].query("variant == 'manhattan'")
    assert calls["predicted"].tolist() == (inputs.filled["snoring"] > 5).tolist()


def test_the_paper_protocol_marks_best_cases_and_single_clusters(stand_in):
    tables = cluster(inputs_of(stand_in, "cknn", "survey", "paper"))
    for fit in tables["clusterings"].merge(tables["fits"]).itertuples():
        calls = tables["predictions"].query("variant == @fit.variant")
        ari = tables["metrics"].query("variant == @fit.variant and metric == 'ari'")["value"]
        assert ari.item() == adjusted_rand_score(calls["truth"], calls["predicted"])
        assert fit.informative == (0.05 <= calls["predicted"].mean() <= 0.95)
        assert ("Uninformative" in fit.notes) != fit.informative
        assert "best case" in fit.notes
        assert fit.headline == (json.loads(fit.parameters)["metric"] == "manhattan")
    assert not tables["clusterings"]["informative"].all()


def test_a_large_cohort_is_sampled_and_says_so(planted, monkeypatch):
    monkeypatch.setattr("osa_bridge.modelling.unsupervised.inputs.MOST_SUBJECTS", 30)
    inputs = inputs_of(planted, "density")
    tables, drawn = cluster(inputs), geometry(inputs)["embeddings"]["subject"]
    assert tables["fits"]["notes"].str.contains("sample of 30 of the 80").all()
    assert set(tables["predictions"]["subject"]) == set(drawn)
    assert len(drawn) == 30


@pytest.mark.filterwarnings("error")
def test_one_yes_or_no_item_is_enough_or_is_refused_in_words():
    cleaned = cohort_of(osa=[0, 1] * 20, snores=[0, 1, 1, 1, 0] * 8)
    statuses = {
        name: job(inputs_of(cleaned, name))["fits"]["status"].item()
        for name, job in EXPLORATIONS.items()
    }
    assert statuses == {
        "emd": "ok",
        "network": "not_estimable",
        "mapper": "ok",
        "svd": "not_estimable",
    }
    for method in CLUSTERERS:
        assert (
            cluster(inputs_of(cleaned, method))["metrics"]
            .query("metric == 'ari'")["value"]
            .notna()
            .all()
        )
    assert (
        geometry(inputs_of(cleaned, "geometry"))["embeddings"][["x", "y", "density"]]
        .notna()
        .all(axis=None)
    )
