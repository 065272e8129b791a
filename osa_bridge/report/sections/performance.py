"""Six measures for every method, calling a risk above one half positive."""

from collections.abc import Iterator
from typing import Any

import pandas as pd

from osa_bridge.report.blocks import Block, Section, Table
from osa_bridge.report.view import RunView
from osa_bridge.report.wording import METRIC_LABELS, percent, with_spread
from osa_bridge.results.metrics import PAPER_METRICS
from osa_bridge.wording import counted


def _classifier_rows(view: RunView, subset: str) -> Iterator[dict[str, Any]]:
    scores = {metric: view.scores(subset, metric) for metric in PAPER_METRICS}
    summaries = {metric: (s.mean(), s.std(), s.count()) for metric, s in scores.items()}
    for method, splits in zip(view.methods("classifier"), scores["accuracy"].count(), strict=True):
        row: dict[str, Any] = {"method": method, "splits": splits}
        notes = view.lapses(subset, method)
        if splits:
            notes += filter(None, [view.one_sided(subset, method, prefix="")])
        row["sound"] = not notes
        for metric, (means, deviations, counts) in summaries.items():
            row |= {metric: means[method], f"{metric}_sd": deviations[method]}
            if undefined := splits - counts[method]:
                notes.append(f"no {METRIC_LABELS[metric]} in {undefined} of {view.settings.splits}")
        yield row | {"note": ", ".join(notes)}


def _clustering_rows(view: RunView, subset: str) -> Iterator[dict[str, Any]]:
    for method in view.methods("clustering"):
        if (subset, method) not in view.clusterings.index:
            yield {"method": method, "note": ", ".join(view.lapses(subset, method))}
            continue
        row = view.clusterings.loc[subset, method]
        kind = "best case" if row["best_case"] else "clustering"
        note = kind if row["informative"] else "uninformative"
        if row["subjects"] < len(view.cohort.outcome):
            note += f", on a sample of {row['subjects']:,}"
        yield {"method": method, **row[[*PAPER_METRICS, "ari"]], "note": note}


def measures(view: RunView, subset: str) -> pd.DataFrame:
    """A row per classifier and clustering, with the mean and deviation of each measure."""
    rows = [*_classifier_rows(view, subset), *_clustering_rows(view, subset)]
    pairs = [name for metric in PAPER_METRICS for name in (metric, f"{metric}_sd")]
    frame = pd.DataFrame(rows, columns=["method", "splits", *pairs, "ari", "note", "sound"])
    return frame.astype({"splits": "Int64"})


def _caption(view: RunView) -> str:
    sentences = []
    if view.methods("classifier"):
        splits = view.settings.splits
        summary = f"mean ± standard deviation over {splits} test sets"
        sentences.append(
            f"Classifiers: {summary if splits > 1 else 'one test set'}, calling a risk above one "
            "half positive. Bold marks the best of those that nothing undermines."
        )
    if view.methods("clustering"):
        how = (
            "never see the labels: the group with higher answers is called positive."
            if view.settings.leak_free
            else "are a best case, tuned with the true labels."
        )
        sentences.append(f"Clusterings have no test set, and {how}")
        sentences.append("An uninformative one put nearly everyone in one group.")
    majority = max(view.share(), 1 - view.share())
    return " ".join([*sentences, f"Always naming the larger group has accuracy {majority:.2f}."])


def performance_table(view: RunView, subset: str) -> Table:
    data = measures(view, subset)
    frame = pd.DataFrame({"Method": data["method"].map(view.label)})
    bold = pd.DataFrame(index=data.index)
    for metric in PAPER_METRICS:
        complete = view.scores(subset, metric).dropna(axis="columns").columns
        whole = data["method"].isin(complete) & data["sound"].eq(True)
        label, rounded = METRIC_LABELS[metric], data[metric].map("{:.2f}".format).astype(float)
        frame[label] = list(map(with_spread, data[metric], data[f"{metric}_sd"]))
        bold[label] = whole & rounded.eq(rounded[whole].max())
    if data["note"].ne("").any():
        frame["Note"] = data["note"]
    inputs = counted(len(view.cohort.codebook.subsets[subset]), "input")
    return Table(
        "performance",
        f"Performance: {subset} ({inputs})",
        _caption(view),
        frame,
        data=data.drop(columns="sound"),
        bold=bold,
        subset=subset,
    )


def scored_subsets(view: RunView) -> tuple[str, ...]:
    scored = view.methods("classifier") or view.methods("clustering")
    return view.settings.subsets if scored and not view.graded else ()


def section(view: RunView) -> Section:
    blocks: list[Block] = [performance_table(view, name) for name in scored_subsets(view)]
    if blocks:
        blocks.insert(
            0,
            "Sensitivity is the share of cases found, and specificity the share of controls "
            "cleared. PPV and NPV are the shares of positive and of negative results that were "
            "right; F1 balances PPV and sensitivity. Accuracy, PPV, NPV and F1 hold only for "
            f"this sample, where {percent(view.share())} are cases.",
        )
    return Section("Performance at a cut of one half", blocks)
