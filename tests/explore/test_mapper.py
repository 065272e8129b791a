import networkx as nx
import numpy as np
import pytest
from scipy.spatial import ConvexHull
from scipy.spatial.distance import pdist
from sklearn.cluster import DBSCAN, AgglomerativeClustering, KMeans

from osa_bridge.errors import InputError
from osa_bridge.explore import Cover, mapper
from osa_bridge.explore.mapper_graph import LENSES
from osa_bridge.explore.mapper_layout import mapper_layout

ANGLES = np.linspace(0, 2 * np.pi, 200, endpoint=False)
CIRCLE = np.column_stack([np.cos(ANGLES), np.sin(ANGLES)])


@pytest.mark.filterwarnings("ignore:Number of distinct clusters")
@pytest.mark.parametrize("cover", [Cover(), Cover(4, 0.5), Cover(10, 0), Cover(1, 0.2)], ids=repr)
@pytest.mark.parametrize("axes", [1, 2])
@pytest.mark.parametrize(
    "clusterer", [AgglomerativeClustering(3), DBSCAN(0.6, min_samples=3), KMeans(3, random_state=1)]
)
def test_the_graph_equals_keplermappers(clusterer, axes, cover):
    kmapper = pytest.importorskip("kmapper")
    # Half-point scores put many subjects exactly on the ends of intervals.
    X = np.random.default_rng(0).integers(0, 3, (120, 6)) / 2
    lens = np.column_stack([X.sum(axis=1), X[:, 0] - X[:, 1]])[:, :axes]
    theirs = kmapper.KeplerMapper().map(
        lens, X, clusterer=clusterer, cover=kmapper.Cover(cover.intervals, cover.overlap)
    )
    ours = mapper(X, lens, cover, clusterer)
    number = {name: node for node, name in enumerate(theirs["nodes"])}
    links = [[number[a], number[b]] for a, ends in theirs["links"].items() for b in ends]
    assert [rows.tolist() for rows in ours.members] == list(theirs["nodes"].values())
    assert sorted(ours.edges.tolist()) == sorted(links)


@pytest.mark.parametrize("lens", ["sum", "pca", lambda X: X[:, 0]])
def test_a_circle_becomes_one_loop(lens):
    graph = mapper(CIRCLE, lens, Cover(6, 0.3), DBSCAN(0.1, min_samples=2))
    assert nx.is_isomorphic(nx.Graph(graph.edges.tolist()), nx.cycle_graph(10))
    shared = [len(np.intersect1d(graph.members[a], graph.members[b])) for a, b in graph.edges]
    assert graph.shared.tolist() == shared


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("lens", LENSES)
def test_identical_rows_are_one_node(lens):
    graph = mapper(np.ones((9, 2)), lens)
    assert [len(rows) for rows in graph.members] == [9]
    assert graph.edges.shape == (0, 2)


def test_too_few_rows_give_an_empty_graph():
    assert mapper([[0.0], [1.0]]).members == []


def test_bad_choices_are_named():
    with pytest.raises(InputError, match="not a lens"):
        mapper(CIRCLE, "height")
    with pytest.raises(InputError, match="3 values for 200 rows"):
        mapper(CIRCLE, [1, 2, 3])
    with pytest.raises(InputError, match="overlap"):
        Cover(5, 60)


def laid_out(X, **options):
    graph = mapper(X, **options)
    sizes = np.array([len(rows) for rows in graph.members])
    cells = np.array(graph.cells)
    return graph, mapper_layout(cells, sizes, graph.edges, graph.shared, (430, 185), 18)


@pytest.mark.parametrize("seed", range(8))
def test_laid_out_nodes_lie_apart_inside_the_box_and_rise_with_the_lens(seed):
    graph, places = laid_out(np.random.default_rng(seed).normal(size=(20 + 30 * seed, 1 + seed)))
    assert pdist(places).min() >= 36
    assert ((places >= 18) & (places <= (412, 167))).all()
    assert np.corrcoef(graph.cells, places[:, 0])[0, 1] > 0.5


def test_the_graph_of_a_circle_is_drawn_as_a_loop():
    graph, places = laid_out(CIRCLE, lens=CIRCLE[:, 0], cover=Cover(5, 0.3), clusterer=DBSCAN(0.2))
    assert len(ConvexHull(places).vertices) == len(graph.members) == 8
