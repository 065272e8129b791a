import doctest

import numpy as np
import pytest
import sklearn.cluster
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.sparse.csgraph import connected_components
from sklearn.datasets import make_blobs, make_circles, make_moons
from sklearn.metrics import adjusted_rand_score, f1_score, silhouette_score
from sklearn.utils.estimator_checks import check_estimator

from osa_bridge.cluster import (
    DBSCAN,
    CkNN,
    CutClusterClassify,
    DensityThreshold,
    Spectral,
    density,
    graph,
    search,
)
from osa_bridge.cluster.density import otsu_threshold
from osa_bridge.cluster.graph import similarities
from osa_bridge.cluster.linkage import single_linkage
from osa_bridge.cluster.selection import best_case, outside_largest, silhouettes
from osa_bridge.cluster.space import Space
from osa_bridge.errors import InputError
from osa_bridge.explore import DISTANCES, distances

CLUSTERERS = [DBSCAN, CutClusterClassify, Spectral, CkNN, DensityThreshold]
SHAPES = {
    "moons": make_moons(300, noise=0.04, random_state=0),
    "rings": make_circles(300, noise=0.03, factor=0.4, random_state=0),
}
scores = arrays(float, st.tuples(st.integers(2, 25), st.integers(1, 4)), elements=st.integers(0, 2))


def test_each_passes_scikit_learns_checks():
    exceptions = {DensityThreshold: {"check_clustering": "It cannot part blobs of equal density."}}
    for clusterer in CLUSTERERS:
        check_estimator(clusterer(), expected_failed_checks=exceptions.get(clusterer), on_skip=None)


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize(
    "clusterer", [DBSCAN(0.2), CutClusterClassify(n_samples=280), Spectral(), CkNN()], ids=repr
)
def test_curved_shapes_are_recovered(clusterer, shape):
    X, truth = SHAPES[shape]
    assert adjusted_rand_score(truth, clusterer.fit_predict(X)) == 1


def test_cknn_parts_two_densities_that_no_single_eps_can():
    dense = np.mgrid[0:1:11j, 0:1:11j].reshape(2, -1).T
    sparse = np.mgrid[1.8:7.8:7j, -3:3:7j].reshape(2, -1).T
    X, truth = np.vstack([dense, sparse]), np.repeat([0, 1], [121, 49])
    assert adjusted_rand_score(truth, CkNN(k=3).fit_predict(X)) == 1
    for eps in np.linspace(0.05, 2, 40):
        labels = DBSCAN(eps, 3).fit_predict(X)
        assert -1 in labels or len(set(labels)) == 1


def test_ccc_cuts_a_thin_bridge_that_chains_two_blobs():
    blobs, truth = make_blobs(200, centers=[[0, 0], [8, 0]], cluster_std=0.6, random_state=0)
    X = np.vstack([blobs, np.column_stack([np.linspace(1, 7, 25), np.zeros(25)])])
    assert adjusted_rand_score(truth, CutClusterClassify().fit_predict(X)[:200]) == 1
    assert adjusted_rand_score(truth, CutClusterClassify(n_samples=225).fit_predict(X)[:200]) < 0.1


def test_the_density_threshold_finds_a_core_inside_a_cloud():
    random = np.random.default_rng(0)
    X = np.vstack([random.normal(0, 3, (100, 10)), random.normal(0, 1, (100, 10))])
    assert np.mean(DensityThreshold().fit_predict(X) == np.repeat([0, 1], 100)) > 0.97


@given(scores, st.sampled_from([0.5, 1, 2]), st.integers(1, 6))
def test_dbscan_equals_scikit_learns_on_tied_scores(X, eps, min_samples):
    theirs = sklearn.cluster.DBSCAN(eps, min_samples=min_samples, metric="manhattan").fit_predict(X)
    assert DBSCAN(eps, min_samples, "manhattan").fit_predict(X).tolist() == theirs.tolist()


@pytest.mark.parametrize("metric", DISTANCES)
def test_dbscan_equals_scikit_learns_over_its_grid(metric):
    space = Space(distances(np.random.default_rng(1).normal(size=(80, 4)), metric))
    for eps in DBSCAN().grid(space)["eps"]:
        theirs = sklearn.cluster.DBSCAN(eps, min_samples=5, metric="precomputed").fit(space.matrix)
        assert DBSCAN(eps, 5).label(space).tolist() == theirs.labels_.tolist()


def test_cknn_is_the_last_two_component_graph_of_its_definition():
    X = np.random.default_rng(2).normal(size=(40, 2))
    d = distances(X)
    d_k = np.sort(d)[:, 4]
    ratio = d / np.sqrt(np.outer(d_k, d_k))
    graphs = (connected_components(ratio < delta) for delta in np.unique(ratio)[::-1])
    expected = next(labels for count, labels in graphs if count == 2)
    assert adjusted_rand_score(expected, CkNN(k=4).fit_predict(X)) == 1


def test_cknn_joins_neighbours_before_other_pairs():
    X = np.array([[0], [1], [2], [4], [5], [6], [20.0]])
    assert CkNN(k=1).fit_predict(X).tolist() == [0, 0, 0, 0, 0, 0, 1]
    assert CkNN(k=1, n_neighbors=1).fit_predict(X).tolist() == [1, 1, 1, 0, 0, 0, 0]


def test_spectral_equals_scikit_learns_on_the_same_graph():
    X, _ = make_blobs(90, centers=3, cluster_std=2, random_state=5)
    theirs = sklearn.cluster.SpectralClustering(3, affinity="precomputed", random_state=0)
    expected = theirs.fit_predict(similarities(Space(distances(X)), 7))
    assert adjusted_rand_score(expected, Spectral(3).fit_predict(X)) == 1


def test_spectral_does_not_spend_a_cluster_on_one_far_outlier():
    blobs, truth = make_blobs(100, centers=[[0, 0], [8, 0]], random_state=0)
    labels = Spectral().fit_predict(np.vstack([blobs, [[1e6, 0]]]))
    assert adjusted_rand_score(truth, labels[:100]) == 1


def test_otsus_threshold_leaves_the_least_variance_within_classes():
    values = np.random.default_rng(3).gamma(2, size=60).round(1)

    def within(cut):
        return sum(part.var() * len(part) for part in (values[values <= cut], values[values > cut]))

    assert otsu_threshold(values) == min(np.unique(values)[:-1], key=within)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("clusterer", CLUSTERERS)
@given(X=scores, metric=st.sampled_from(list(DISTANCES)))
def test_copies_and_constant_rows_stay_together(clusterer, X, metric):
    X = np.vstack([X, X[:1], np.zeros((2, X.shape[1]))])
    labels = search(clusterer(metric=metric), X).labels
    assert labels[0] == labels[-3]
    assert labels[-1] == labels[-2]


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("clusterer", CLUSTERERS)
def test_identical_rows_are_one_cluster(clusterer):
    choice = search(clusterer(), np.ones((12, 3)))
    assert not choice.labels.any()
    assert not choice.group.any()


@pytest.mark.parametrize("clusterer", CLUSTERERS)
def test_a_precomputed_matrix_gives_the_same_labels(clusterer):
    X = SHAPES["moons"][0]
    given_matrix = clusterer(metric="precomputed").fit_predict(distances(X, "manhattan"))
    assert given_matrix.tolist() == clusterer(metric="manhattan").fit_predict(X).tolist()


@pytest.mark.parametrize(
    ("clusterer", "message"),
    [
        (DBSCAN(eps=0), "eps must be above 0"),
        (CkNN(k=0), "k is 0. Give a whole number"),
        (CutClusterClassify(n_samples=0.5), "n_samples is 0.5. Give a whole number"),
        (Spectral(metric="hamming"), "Choose one of"),
        (CkNN(metric="precomputed"), "symmetric matrix"),
    ],
)
def test_bad_parameters_are_named(clusterer, message):
    with pytest.raises(InputError, match=message):
        clusterer.fit(np.arange(9.0).reshape(3, 3))


def test_the_silhouette_equals_scikit_learns():
    X, truth = SHAPES["moons"]
    groups = np.array([truth == 1, np.arange(300) == 7, truth < 2, truth > 2])
    expected = [*(silhouette_score(X, group) for group in groups[:2]), np.nan, np.nan]
    assert silhouettes(Space(distances(X)), groups) == pytest.approx(expected, nan_ok=True)


@given(scores, st.integers(1, 3), st.integers(1, 30), st.data())
def test_linkage_and_neighbours_equal_scipys_and_a_full_sort(X, height, k, data):
    X = np.vstack([X, X + 1, X[::-1] * 2])
    space = Space(distances(X, "manhattan"))
    theirs = fcluster(linkage(space.pairs, "single"), height, "distance")
    assert adjusted_rand_score(theirs, single_linkage(space.matrix).cut(height)) == 1
    chosen = np.arange(len(X)) >= data.draw(st.integers(0, len(X) - 1))
    assert (space.nearest_among(chosen) == np.where(chosen, space.matrix, np.inf).argmin(1)).all()
    assert (space.nearest(k)[0] == space.matrix.argsort(kind="stable")[:, : k + 1]).all()


@pytest.mark.parametrize("shape", ["cloud", "islands", "chain"])
def test_spectral_on_many_rows_gives_the_labels_of_a_full_decomposition(shape, monkeypatch):
    cloud = np.random.default_rng(0).normal(size=(450, 5))
    islands, chain = cloud + 1000 * (cloud[:, :1] > 1), np.arange(450.0)[:, None] ** 1.1
    X = {"cloud": cloud, "islands": islands, "chain": chain}[shape]
    labels = Spectral().fit_predict(X)
    monkeypatch.setattr(graph, "_FEWEST_FOR_LANCZOS", 451)
    assert labels.tolist() == Spectral().fit_predict(X).tolist()


def test_distances_that_overflow_are_refused():
    with pytest.raises(InputError, match="overflow"):
        CkNN().fit(1e200 * np.eye(3))


def test_the_truth_names_two_groups_and_places_the_outliers():
    labels = np.array([0, 0, 0, 1, 1, 2, -1])
    assert outside_largest(labels).tolist() == [0, 0, 0, 1, 1, 1, 1]
    truth = np.array([1, 1, 1, 0, 0, 1, 1], dtype=bool)
    assert best_case(labels, truth).tolist() == [1, 1, 1, 0, 0, 0, 1]


def test_a_search_with_labels_takes_the_best_f1_of_separate_fits():
    X, truth = make_blobs(90, centers=2, cluster_std=(1, 4), random_state=4)
    fitted = {
        k: f1_score(truth, best_case(DensityThreshold(k).fit_predict(X), truth == 1))
        for k in (2, 3, 5, 10, 25)
    }
    choice = search(DensityThreshold(), X, truth)
    assert choice.parameters == {"k": max(fitted, key=fitted.get)}
    assert f1_score(truth, choice.group) == max(fitted.values())


def test_a_search_without_labels_is_not_won_by_one_outlier():
    blobs, truth = make_blobs(100, centers=[[0, 0], [8, 0]], random_state=0)
    choice = search(DBSCAN(), np.vstack([blobs, [[200, 200]]]))
    assert adjusted_rand_score(truth, choice.group[:100]) > 0.9


def test_a_search_refuses_outcomes_that_are_not_0_and_1():
    with pytest.raises(InputError, match="coded 0 or 1"):
        search(CkNN(), np.eye(4), [1, 2, 1, 2])


@pytest.mark.parametrize("module", [density, graph])
def test_the_examples_in_the_docstrings_are_right(module):
    failed, attempted = doctest.testmod(module)
    assert attempted > failed == 0
