"""The study's explorations of one subset: distributions, networks, Mapper and SVD."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import asdict, replace
from importlib import import_module
from typing import Any

import numpy as np
import pandas as pd

from osa_bridge import explore
from osa_bridge.cohort.model import FEWEST_DESCRIBED, Variable
from osa_bridge.errors import NotEstimableError
from osa_bridge.explore.distributions import Comparison, compare_groups
from osa_bridge.explore.embedding import orientation
from osa_bridge.modelling.unsupervised.inputs import IMPLEMENTATION, Inputs
from osa_bridge.results.schema import FitKey, Tables

GROUPS = {"positive": 1, "negative": 0}
NETWORK_THRESHOLDS = (0.6, 0.7)
SHOWN_ITEMS = 8
NODE_ITEMS = 3


def _fit_row(
    key: FitKey, notes: Iterable[str] = (), implementation: str = IMPLEMENTATION, **parameters: Any
) -> pd.DataFrame:
    return key.fit_row(implementation=implementation, parameters=parameters, notes=notes)


def _not_estimable(key: FitKey, reason: str) -> Tables:
    row = key.fit_row("not_estimable", implementation=IMPLEMENTATION, notes=[reason])
    return {"fits": row}


def _named_items_home(inputs: Inputs) -> str | None:
    """The narrowest subset of the run that holds the study file's distribution items."""
    items, subsets = set(inputs.cohort.codebook.distribution_items), inputs.subsets
    holders = [name for name, variables in subsets.items() if items and items <= variables]
    return min(holders, key=lambda name: len(subsets[name]), default=None)


def _unordered(variable: Variable) -> bool:
    """A nominal item is put on a scale by scores of its own, as overjet's 0, 2 and 2 do."""
    return variable.kind == "nominal" and variable.scores == tuple(range(len(variable.levels)))


def _by_outcome(values: pd.Series, outcome: pd.Series, **options: Any) -> Comparison:
    numbers, positive = values.to_numpy(), outcome.to_numpy() == 1
    return compare_groups(numbers[positive], numbers[~positive], **options)


def emd(inputs: Inputs) -> Tables:
    """Each item's distribution by group, and that of their total, from the answers as given."""
    home = _named_items_home(inputs)
    if not (inputs.key.subset == home if home else inputs.is_outermost):
        return {}
    key = inputs.key
    cohort = inputs.labelled
    scores, variables = cohort.scores(), {v.name: v for v in cohort.variables}
    names = list(cohort.codebook.distribution_items if home else variables)
    compared = {}
    for name in names:
        with suppress(NotEstimableError):
            compared[name] = _by_outcome(
                scores[name],
                cohort.outcome,
                scores=variables[name].scores,
                ordered=not _unordered(variables[name]),
            )
    if not compared:
        return _not_estimable(key, "No item has answers from both groups.")

    def separation(name: str) -> float:
        """The distance in standard deviations, so that items on any scale can be ranked."""
        spread = 0.5 if _unordered(variables[name]) else np.nanstd(scores[name].to_numpy())
        return compared[name].emd / spread if spread else 0.0

    shown = list(compared) if home else sorted(compared, key=separation, reverse=True)[:SHOWN_ITEMS]
    items: dict[str | None, Comparison] = {name: compared[name] for name in (*shown, *compared)}
    # The total has no variable name. It is left out if a group has nobody who answered every item.
    with suppress(NotEstimableError):
        items[None] = (
            _by_outcome(scores[names].sum(axis=1, skipna=False), cohort.outcome)
            if home
            else _by_outcome(inputs.scaled().sum(axis=1), inputs.cohort.outcome)
        )
    notes = [f'"{name}" has no answers in one group.' for name in names if name not in compared]
    return {
        "fits": _fit_row(key, notes, named_items=bool(home)),
        "emd": key.rows(
            variable=list(items),
            total=[name is None for name in items],
            shown=[name in shown for name in items],
            binned=[item.binned for item in items.values()],
            emd=[item.emd for item in items.values()],
            paper_emd=[item.paper_emd for item in items.values()],
        ),
        "distributions": key.rows(
            variable=[name for name, item in items.items() for _ in item.values],
            value=np.concatenate([item.values for item in items.values()]),
            positive=np.concatenate([item.first for item in items.values()]),
            negative=np.concatenate([item.second for item in items.values()]),
        ),
    }


def network(inputs: Inputs) -> Tables:
    """Each group's correlation network, from the answers as given: imputed ones would add edges."""
    if not inputs.is_outermost:
        return {}
    key, cohort = inputs.key, inputs.cohort
    scores = cohort.scores().drop(columns=list(cohort.codebook.network_exclude), errors="ignore")
    if scores.shape[1] < 2:
        return _not_estimable(key, "A correlation network needs two variables or more.")
    numbers = inputs.encoded(scores)
    edges, steps = [], []
    for group, outcome in GROUPS.items():
        of_group = replace(key, variant=group)
        r = explore.correlations(numbers[cohort.outcome == outcome])
        source, target = np.nonzero(np.triu(explore.adjacency(r, min(NETWORK_THRESHOLDS))))
        names = numbers.columns
        edges.append(
            of_group.rows(source=names[source], target=names[target], weight=r[source, target])
        )
        counts = pd.DataFrame(explore.filtration(r)).astype({"cliques": "Int64"})
        steps.append(of_group.rows(**counts))
    return {
        "fits": _fit_row(key, thresholds=NETWORK_THRESHOLDS, variables=scores.shape[1]),
        "edges": pd.concat(edges),
        "filtration": pd.concat(steps),
    }


def _distinguishing_items(key: FitKey, X: pd.DataFrame, members: list[np.ndarray]) -> pd.DataFrame:
    """The items on which each node's mean is most standard deviations from the cohort's."""
    values = X.to_numpy()
    mean, spread = values.mean(axis=0), values.std(axis=0)
    found = []
    for node, rows in enumerate(members):
        if len(rows) >= FEWEST_DESCRIBED:
            shift = (values[rows].mean(axis=0) - mean) / np.where(spread > 0, spread, 1)
            largest = np.argsort(-np.abs(shift), kind="stable")[:NODE_ITEMS]
            found += [(node, X.columns[item], shift[item]) for item in largest if shift[item]]
    table = pd.DataFrame(found, columns=["node", "variable", "shift"])
    return key.rows(**table.astype({"node": int, "variable": str, "shift": float}))


def mapper(inputs: Inputs) -> Tables:
    """The Mapper graph of the subjects, with the paper's lens, cover and clusterer."""
    key = inputs.key
    X, truth, cover = inputs.scaled(), inputs.cohort.outcome.to_numpy(), explore.Cover()
    graph = explore.mapper(X, "sum", cover, random_state=inputs.seed)
    if not graph.members:
        return _not_estimable(key, "No interval of the lens holds three subjects.")
    nodes, sizes = np.arange(len(graph.members)), [len(rows) for rows in graph.members]
    placed = np.concatenate(graph.members)
    lost = len(X) - len(np.unique(placed))
    notes = [f"Subjects in no node, as their interval holds under three: {lost}."] if lost else []
    source, target = graph.edges.T.astype(str)
    return {
        "fits": _fit_row(key, notes, lens="sum", **asdict(cover), n_clusters=3),
        "mapper_nodes": key.rows(
            node=nodes,
            interval=graph.cells,
            subjects=sizes,
            positive=[truth[rows].sum() for rows in graph.members],
        ),
        "mapper_members": key.rows(node=nodes.repeat(sizes), subject=X.index[placed]),
        "mapper_items": _distinguishing_items(key, X, graph.members),
        "edges": key.rows(source=source, target=target, weight=graph.shared),
    }


def svd(inputs: Inputs) -> Tables:
    """The first two singular vectors of the scaled answers, uncentred as in the paper."""
    key = inputs.key
    X, truth = inputs.scaled(), inputs.cohort.outcome.to_numpy()
    if X.shape[1] < 2:
        return _not_estimable(key, "Two singular vectors need two variables or more.")
    engine = import_module(f"osa_bridge.{key.engine}")
    d, u, v = engine.svd(X.to_numpy())
    # A vector whose singular value is zero is arbitrary, and would differ between the engines.
    sign = orientation(v[:, :2]) * (d[:2] > 1e-10 * d[0])
    subjects, variables = u[:, :2] * sign, v[:, :2] * sign
    difference = X[truth == 1].mean() - X[truth == 0].mean()
    made_by = f"R {engine.versions()['R']}" if key.engine == "r" else f"numpy {np.__version__}"
    return {
        "fits": _fit_row(key, implementation=made_by),
        "singular_values": key.rows(component=np.arange(len(d)) + 1, value=d),
        "embeddings": key.rows(
            subject=X.index, truth=truth, x=subjects[:, 0], y=subjects[:, 1], density=np.nan
        ),
        "loadings": key.rows(
            variable=X.columns, x=variables[:, 0], y=variables[:, 1], difference=difference.array
        ),
    }
