"""The study's clusterings of one subset, and the geometry that its figures show."""

import time
from dataclasses import replace

import numpy as np
import pandas as pd

from osa_bridge.cluster import search
from osa_bridge.cluster.selection import SMALLEST_SHARE, smaller_share
from osa_bridge.cluster.space import Space
from osa_bridge.explore.embedding import kernel_pca
from osa_bridge.explore.space import DISTANCES, Flags, Floats, Integers, distances
from osa_bridge.modelling.registry import METHODS
from osa_bridge.modelling.unsupervised.inputs import IMPLEMENTATION, Inputs, Sample
from osa_bridge.results.metrics import clustering_metrics
from osa_bridge.results.schema import FitKey, Tables

DENSITY_NEIGHBOURS = 10
MATRIX_DISTANCES = ("euclidean", "correlation", "manhattan")
MATRIX_SUBJECTS = 200
HISTOGRAM_BINS = 30


def _higher_answers(X: Floats, group: Flags) -> Flags:
    """Name the groups without the outcome: answers are coded so that higher is more symptomatic."""
    if not smaller_share(group):
        return np.zeros_like(group)
    return group if X[group].mean() >= X[~group].mean() else ~group


def _fit(inputs: Inputs, sample: Sample, metric: str) -> Tables:
    started = time.perf_counter()
    key, method = replace(inputs.key, variant=metric), METHODS[inputs.key.method]
    model = method.create(key.engine, metric=metric, random_state=inputs.seed)
    best_case = not inputs.settings.leak_free
    choice = search(model, sample.X, sample.truth if best_case else None)
    called = choice.group if best_case else _higher_answers(sample.X, choice.group)

    share = smaller_share(called)
    # Where cases are rare, a small group may be just the right one.
    informative = share > 0 and share >= min(SMALLEST_SHARE, smaller_share(sample.truth) / 2)
    notes = list(sample.notes)
    if best_case:
        notes.append("A best case: parameters and group names were chosen with the true labels.")
    if not informative:
        notes.append("Uninformative: one group holds all or nearly all of the subjects.")
    predicted = called.astype(int)
    return {
        "fits": key.fit_row(
            implementation=IMPLEMENTATION,
            parameters=model.get_params() | choice.parameters,
            notes=notes,
            seconds=time.perf_counter() - started,
        ),
        "predictions": key.rows(
            subject=sample.subjects,
            truth=sample.truth,
            predicted=predicted,
            probability=np.nan,
            threshold=np.nan,
        ),
        "metrics": key.metric_rows(clustering_metrics(sample.truth, predicted)),
        "clusterings": key.rows(
            headline=[metric == method.distance],
            informative=informative,
            best_case=best_case,
            subjects=len(called),
            clusters=len(np.unique(choice.labels[choice.labels >= 0])),
            smaller_share=share,
            silhouette=choice.silhouette,
        ),
    }


def cluster(inputs: Inputs) -> Tables:
    """One method under each of the five distances."""
    sample = inputs.sample()
    fits = [_fit(inputs, sample, metric) for metric in DISTANCES]
    return {name: pd.concat([fit[name] for fit in fits], ignore_index=True) for name in fits[0]}


def _histogram(key: FitKey, space: Space) -> pd.DataFrame:
    counts, edges = np.histogram(space.pairs, HISTOGRAM_BINS, (0, space.pairs.max() or 1))
    return key.rows(low=edges[:-1], high=edges[1:], pairs=counts)


def _matrix(key: FitKey, matrix: Floats, shown: Integers, truth: Integers) -> pd.DataFrame:
    row, column = np.triu_indices(len(shown))
    distance = matrix[shown[row], shown[column]]
    return key.rows(row=row, column=column, row_truth=truth[shown[row]], distance=distance)


def geometry(inputs: Inputs) -> Tables:
    """The distribution of each distance; on an outermost subset, also kernel PCA and matrices."""
    sample = inputs.sample()
    euclidean = Space(distances(sample.X))
    # Negative subjects first and each group densest first, which says nothing of the file.
    shown = inputs.draw(len(sample.X), MATRIX_SUBJECTS)
    shown = shown[np.lexsort((euclidean.reach(DENSITY_NEIGHBOURS)[shown], sample.truth[shown]))]
    histograms, matrices = [], []
    for metric in DISTANCES:
        key = replace(inputs.key, variant=metric)
        space = euclidean if metric == "euclidean" else Space(distances(sample.X, metric))
        histograms.append(_histogram(key, space))
        if inputs.is_outermost and metric in MATRIX_DISTANCES:
            matrices.append(_matrix(key, space.matrix, shown, sample.truth))
    tables = {"distance_histograms": pd.concat(histograms)}
    if inputs.is_outermost:
        x, y = kernel_pca(sample.X).T
        density = euclidean.density(DENSITY_NEIGHBOURS)
        tables["embeddings"] = inputs.key.rows(
            subject=sample.subjects, truth=sample.truth, x=x, y=y, density=density
        )
        tables["distance_matrices"] = pd.concat(matrices)
    return tables
