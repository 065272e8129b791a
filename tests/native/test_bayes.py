import itertools

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from sklearn.metrics import mutual_info_score
from sklearn.utils.estimator_checks import parametrize_with_checks

from osa_bridge.errors import InputError, NotEstimableError
from osa_bridge.estimators.bayes.cliques import disjoint_cliques
from osa_bridge.native import SHNB, TAN, NaiveBayes
from osa_bridge.native.bayes import threshold_grid

EXCEPTIONS = {"check_estimators_nan_inf": "A blank in a new row is summed over, not refused."}


@parametrize_with_checks([TAN(), SHNB(), NaiveBayes()], expected_failed_checks=lambda _: EXCEPTIONS)
def test_scikit_learn_s_checks(estimator, check):
    check(estimator)


def answers(n=200, p=5, seed=0):
    generator = np.random.default_rng(seed)
    y = np.arange(n) % 2
    return generator.integers(0, 3, (n, p)) * (generator.random((n, p)) < 0.7 + 0.2 * y[:, None]), y


def test_posterior_worked_by_hand():
    X, y = [[0, 0], [0, 1], [1, 1], [1, 1], [1, 0]], [0, 0, 1, 1, 1]
    control = (2.5 / 6) * (0.25 / 2.5) * (0.125 / 0.25)
    case = (3.5 / 6) * (3.25 / 3.5) * (2.125 / 3.25)
    assert TAN().fit(X, y).predict_proba([[1, 1]])[0, 1] == pytest.approx(case / (case + control))


@given(st.integers(0, 999))
def test_the_tree_is_a_maximum_spanning_tree_rooted_at_the_first_column(seed):
    X, y = answers(n=70, p=6, seed=seed)
    graph = nx.Graph()
    for a, b in itertools.combinations(range(6), 2):
        shared = np.mean([mutual_info_score(X[y == k, a], X[y == k, b]) for k in (0, 1)])
        graph.add_edge(f"x{a}", f"x{b}", weight=shared)
    edges = TAN().fit(X, y).edges_
    assert nx.descendants(nx.DiGraph([edge[:2] for edge in edges]), "x0") == set(graph) - {"x0"}
    assert_allclose([edge[2] for edge in edges], [graph[a][b]["weight"] for a, b, _ in edges])
    best = nx.maximum_spanning_tree(graph).size("weight")
    assert sum(edge[2] for edge in edges) == pytest.approx(best)


@pytest.mark.parametrize("unknown", [[0], [3], [1, 2, 4], [0, 1, 2, 3, 4]])
def test_an_unknown_answer_is_summed_over_in_its_own_row(unknown):
    X, y = answers()
    model = TAN().fit(X, y)
    tree, prior, tables = model.network_
    every = np.tile(X[0], (3 ** len(unknown), 1))
    every[:, unknown] = list(itertools.product(range(3), repeat=len(unknown)))
    joint = [
        tables[tree.cells(every) + k * tree.cells_per_class].prod(axis=1).sum() for k in (0, 1)
    ]
    new = X[:3].astype(float)
    new[0, unknown] = [99, np.nan, 0.5, -1, np.inf][: len(unknown)]
    assert_allclose(model.predict_proba(new)[0], prior * joint / (prior @ joint))
    assert_allclose(model.predict_proba(new)[1:], model.predict_proba(X[1:3]))
    assert "counted as unanswered" in "".join(model.notes_)


def test_text_and_categories_mean_the_same_as_codes():
    X, y = answers(p=4)
    frame = pd.DataFrame(
        {
            "snores": np.array(["a", "b", "c"])[X[:, 0]],
            "grade": pd.Categorical.from_codes(X[:, 1], ["none", "mild", "bad", "unseen"]),
            "count": pd.array(X[:, 2] * 10, dtype="Int64"),
            "tired": X[:, 3] > 0,
        }
    )
    X[:, 3] = X[:, 3] > 0
    model, coded = TAN().fit(frame, y), TAN(levels=[range(k) for k in (3, 4, 3, 2)]).fit(X, y)
    assert {edge[1] for edge in model.edges_} == {"grade", "count", "tired"}
    assert_allclose(model.predict_proba(frame.iloc[:, ::-1]), coded.predict_proba(X))
    frame.loc[0, ["snores", "grade", "count"]] = ["new", None, pd.NA]
    assert_allclose(model.predict_proba(frame[:1]), coded.predict_proba([[9, 9, 9, X[0, 3]]]))


def test_a_column_with_one_level_is_dropped_and_a_lone_predictor_works():
    X, y = answers(p=1)
    padded = np.column_stack([np.ones(len(y)), X])
    model = TAN().fit(padded, y)
    assert (model.edges_, model.notes_) == ([], ['Dropped for having one level: "x0".'])
    assert_allclose(model.predict_proba(padded), TAN().fit(X, y).predict_proba(X))
    with pytest.raises(NotEstimableError, match="one level"):
        TAN().fit(padded[:, :1], y)


def test_latent_variables_worked_by_hand():
    X = np.array([[1, 1, 2, 0], [3, 2, 3, 5], [3, 2, 1, 7], [2, 2, 2, 0]])
    model = SHNB([{"modal": [0, 1, 2], "crossed": [3]}]).fit(X, [0, 1, 0, 1])
    assert model._model_inputs(X).ravel().tolist() == [0, 5, 1, 2]
    unknown = np.array([[9, 9, 3, 0], [9, 9, 9, 0], [1, 1, 1, 9]])
    assert model._model_inputs(unknown).ravel().tolist() == [4, -1, -1]


def test_shnb_is_tan_on_the_latent_variables():
    X, y = answers()
    model = SHNB([{"modal": [], "crossed": [0, 2]}]).fit(X, y)
    latent = np.column_stack([X[:, [1, 3, 4]], 2 * (X[:, 0] > 0) + (X[:, 2] > 0)])
    assert_allclose(model.predict_proba(X), TAN().fit(latent, y).predict_proba(latent))
    assert model.edges_[-1][1] == "x0 x x2"


def test_planted_cliques_are_recovered_and_noise_is_left_alone():
    X, y = answers(n=300, p=40)
    assert SHNB().fit(X, y).groups_ == []
    generator = np.random.default_rng(1)
    for clique in ([3, 9, 17, 20, 31], [5, 6]):
        copied = generator.random((300, len(clique))) < 0.85
        X[:, clique] = np.where(copied, X[:, clique[:1]], X[:, clique])
    planted = [{"modal": [3, 9, 17, 20, 31], "crossed": []}, {"modal": [], "crossed": [5, 6]}]
    assert SHNB().fit(X, y).groups_ == planted
    grid = threshold_grid(X, y)
    assert len(grid) == 4
    assert planted[0] in SHNB(threshold=grid[1]).fit(X, y).groups_


@given(st.integers(2, 40), st.floats(0, 1), st.integers(0, 999))
def test_cliques_are_disjoint_and_maximal_and_leave_no_link(columns, density, seed):
    graph = nx.gnp_random_graph(columns, density, seed)
    strength = nx.to_numpy_array(graph)
    for clique in disjoint_cliques(strength > 0, strength):
        assert clique in map(sorted, nx.find_cliques(graph, clique))
        graph.remove_nodes_from(clique)
    assert graph.number_of_edges() == 0


@pytest.mark.parametrize(
    ("model", "message"),
    [
        (TAN(iss=0), "iss is 0"),
        (TAN(levels=[[0, 1]] * 5), "column 1 holds 2.0, which `levels` lacks"),
        (TAN(levels=[[0, 1, 2]]), "each of 5 columns"),
        (TAN(levels=[range(2000)] * 5), "2000 levels"),
        (SHNB(threshold=-1), "threshold is -1"),
        (SHNB([[0, 1]]), "Write the group"),
        (SHNB([{"modal": []}]), "no columns"),
        (SHNB([{"modal": [0, 5]}]), "indices from 0 to 4"),
        (SHNB([{"modal": [0, 1]}, {"crossed": [1, 2]}]), "index 1 twice"),
    ],
)
def test_bad_parameters_are_named(model, message):
    with pytest.raises(InputError, match=message):
        model.fit(*answers())


def test_blanks_in_training_rows_are_refused():
    with pytest.raises(InputError, match="column 2 has blanks"):
        TAN().fit([[0, 1], [1, np.nan]], [0, 1])
