"""The clustering search against a loop over scikit-learn, and Mapper against two libraries."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
import sklearn.cluster
from sklearn.base import ClusterMixin
from sklearn.model_selection import ParameterGrid

from benchmarks.harness import Case, synthetic_rows
from osa_bridge.cluster import DBSCAN, Spectral, search
from osa_bridge.cluster.graph import similarities
from osa_bridge.cluster.selection import best_case, f1_score
from osa_bridge.cluster.space import Space
from osa_bridge.explore import DISTANCES, Cover, MapperGraph, distances, mapper, unit_range

MAPPER_ROWS = 10_000
Scores = dict[str, tuple[float, float]]
"""For each distance, the best F1 score of DBSCAN and that of spectral clustering."""


def _our_search(X: np.ndarray, truth: np.ndarray) -> Scores:
    def best(model: DBSCAN | Spectral) -> float:
        return f1_score(truth, search(model, X, truth).group)

    return {name: (best(DBSCAN(metric=name)), best(Spectral(metric=name))) for name in DISTANCES}


def _their_search(X: np.ndarray, truth: np.ndarray, metrics: list[str]) -> Scores:
    def score(model: ClusterMixin, matrix: np.ndarray) -> float:
        return f1_score(truth, best_case(model.fit_predict(matrix), truth))

    scores = {}
    for metric in metrics:
        space = Space(distances(X, metric))
        dbscan = max(
            score(sklearn.cluster.DBSCAN(**point, metric="precomputed"), space.matrix)
            for point in ParameterGrid(DBSCAN().grid(space))
        )
        spectral = sklearn.cluster.SpectralClustering(2, affinity="precomputed", random_state=0)
        scores[metric] = dbscan, score(spectral, similarities(space, Spectral().k))
    return scores


def _same_scores(ours: Scores, theirs: Scores) -> bool:
    # Both spectral clusterings end in k-means from random starts; DBSCAN has no such excuse.
    return all(
        ours[metric][0] == dbscan and abs(ours[metric][1] - spectral) < 0.02
        for metric, (dbscan, spectral) in theirs.items()
    )


def _kmapper(X: np.ndarray, lens: np.ndarray, cover: Cover, clusterer: ClusterMixin) -> Any:
    import kmapper

    cubes = kmapper.Cover(cover.intervals, cover.overlap)
    graph = kmapper.KeplerMapper().map(lens, X, clusterer=clusterer, cover=cubes)
    return list(graph["nodes"].values()), sum(map(len, graph["links"].values()))


def _tda_mapper(X: np.ndarray, lens: np.ndarray, cover: Cover, clusterer: ClusterMixin) -> Any:
    from tdamapper.core import Cover as TheirCover
    from tdamapper.learn import MapperAlgorithm

    # Its cubical cover is meant for overlaps up to a half, and in version 0.12 rests on a
    # Chebyshev distance that our numba compiles to the constant 1.
    class Intervals(TheirCover):
        def apply(self, values: np.ndarray) -> list[list[int]]:
            return [rows.tolist() for rows in cover.cells(values)]

    graph = MapperAlgorithm(Intervals(), clusterer).fit_transform(X, lens)
    return [rows for _, rows in graph.nodes(data="ids")], graph.number_of_edges()


def _same_graph(ours: MapperGraph, theirs: Any) -> bool:
    members, edges = theirs
    return sorted(map(list, ours.members)) == sorted(map(sorted, members)) and edges == len(
        ours.edges
    )


def _mapper_cases() -> Iterator[Case]:
    X = unit_range(synthetic_rows(60)[1][:MAPPER_ROWS])
    arguments = X, X.sum(axis=1, keepdims=True), Cover(), sklearn.cluster.KMeans(3, random_state=0)
    for peer, theirs in (("kmapper", _kmapper), ("tda-mapper", _tda_mapper)):
        yield Case(
            name="Mapper",
            peer=peer,
            size=f"{len(X)} x {X.shape[1]}",
            target=2,
            ours=partial(mapper, *arguments),
            theirs=partial(theirs, *arguments),
            agree=_same_graph,
            note="The paper's lens and cover. Both sides call the same k-means, scikit-learn's."
            + (" The peer is given our intervals." if theirs is _tda_mapper else ""),
        )


def cases(scale: int) -> Iterator[Case]:
    _, X, outcome = synthetic_rows(scale)
    metrics = list(DISTANCES) if scale == 1 else ["manhattan"]
    yield Case(
        name="clustering search",
        peer="a loop over scikit-learn",
        size=f"{len(X)} x {X.shape[1]}",
        target=2,
        ours=partial(_our_search, X, outcome == 1),
        theirs=partial(_their_search, X, outcome == 1, metrics),
        agree=_same_scores,
        peer_share=len(metrics) / len(DISTANCES),
        note="DBSCAN and spectral, the two that scikit-learn has, given each distance matrix once."
        + ("" if scale == 1 else " The peer is timed on one of the five distances."),
    )
    if scale == 1:
        yield from _mapper_cases()
