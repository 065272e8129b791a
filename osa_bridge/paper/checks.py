"""The printed figures that can be recomputed exactly, recomputed each time a report is made."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd

from osa_bridge import explore
from osa_bridge.cohort.model import Cleaned
from osa_bridge.paper import printed
from osa_bridge.report.blocks import Block, Heading, Note, Table
from osa_bridge.report.sections.models import cross_counts
from osa_bridge.report.view import RunView
from osa_bridge.report.wording import METRIC_LABELS
from osa_bridge.results.intervals import ALPHA
from osa_bridge.results.metrics import PAPER_METRICS, clustering_metrics
from osa_bridge.results.ranking import critical_difference, friedman
from osa_bridge.wording import listed


class Check(NamedTuple):
    """It passes if the two texts are the same, which is to the paper's own precision."""

    group: str
    about: str
    printed: str
    computed: str


def distance_checks() -> Iterator[Check]:
    for measure, *counts, emd in printed.table("craniofacial").itertuples(index=False):
        computed = explore.paper_emd(counts[:3], counts[3:])
        yield Check("Table 9, from its frequencies", measure, f"{emd:.4f}", f"{computed:.4f}")


def clustering_checks() -> Iterator[Check]:
    group = "Clustering ARI and F1, from the counts they imply"
    truth = np.repeat([1, 0], [printed.PATIENTS, printed.CONTROLS])
    for subset, method, *counts, ari, f1 in printed.table("clusterings", str).to_numpy():
        found, cleared = map(int, counts)
        sizes = [found, printed.PATIENTS - found, cleared, printed.CONTROLS - cleared]
        scores = clustering_metrics(truth, np.repeat([1, 0, 0, 1], sizes))
        yield Check(
            group,
            f"{method}, {subset}",
            f"ARI {ari}, F1 {f1}",
            f"ARI {scores['ari']:.4f}, F1 {scores['f1']:.{len(f1) - len('0.')}f}",
        )


def rank_checks() -> Iterator[Check]:
    means, group = printed.means(), "Friedman and Nemenyi, from the printed means"
    tests = {metric: friedman(printed.friedman_blocks(means[metric])) for metric in PAPER_METRICS}
    yield Check(group, "p for PPV", f"{printed.FRIEDMAN['ppv']}", f"{tests['ppv'].p_value:.3f}")
    significant = [metric for metric, test in tests.items() if test.p_value < ALPHA]
    yield Check(
        group,
        "Significant measures",
        *(", ".join(METRIC_LABELS[m] for m in each) for each in (printed.FRIEDMAN, significant)),
    )
    widest = max(np.ptp(test.ranks) for test in tests.values())
    differ = widest > critical_difference(len(printed.CLASSIFIERS), blocks=2)
    yield Check(group, "Pairs that Nemenyi separates", "none", "some" if differ else "none")


def cohort_checks(cleaned: Cleaned) -> Iterator[Check]:
    """What the paper says of its cohort, against the one that was cleaned here."""
    cohort, labelled, codebook = cleaned.cohort, cleaned.labelled, cleaned.cohort.codebook
    group = "This cohort's size and Table 2"
    for about, expected, count in (
        ("Subjects with an outcome", 187, len(labelled.outcome)),
        ("Patients analysed", printed.PATIENTS, cohort.outcome.sum()),
        ("Controls analysed", printed.CONTROLS, (1 - cohort.outcome).sum()),
        ("Inputs", 157, cohort.answers.shape[1]),
    ):
        yield Check(group, about, str(expected), str(count))
    for counts in cross_counts(cohort)[1:]:
        yield Check(group, "Merged counts", str(printed.CROSS_COUNTS), str(counts.values.tolist()))

    # The study file lists the measures in Table 9's order.
    measures, scores = printed.table("craniofacial"), labelled.scores()
    for name, row in zip(codebook.distribution_items, measures.itertuples(), strict=False):
        groups = (scores.loc[labelled.outcome == outcome, name] for outcome in (1, 0))
        emd = explore.paper_emd(
            *([group.eq(score).sum() for score in range(3)] for group in groups)
        )
        yield Check("Table 9, from this cohort", row.measure, f"{row.emd:.4f}", f"{emd:.4f}")


def blocks(view: RunView) -> list[Block]:
    checks = [*distance_checks(), *clustering_checks(), *rank_checks()]
    frame = pd.DataFrame([*checks, *cohort_checks(view.cleaned)]).rename(columns=str.capitalize)
    passed = frame["Printed"] == frame["Computed"]
    frame["Result"] = np.where(passed, "pass", "FAIL")
    tally = passed.groupby(frame["Group"], sort=False).agg(Checks="size", Passed="sum")
    failed = tally.index[tally["Passed"] < tally["Checks"]]
    caption = "Each is computed as this page is made, and must match to the printed decimals."
    if view.manifest.synthetic:
        caption += " The synthetic cohort was built to have the paper's counts, so the checks "
        caption += "on it test the cleaning and the arithmetic, not the paper."
    return [
        Heading("Exact checks"),
        Note(f"{(~passed).sum()} of {len(passed)} checks FAILED, in: {listed(failed)}.")
        if len(failed)
        else f"All {len(passed)} checks pass.",
        Table("check totals", "Checks by kind", caption, tally.reset_index()),
        Table(
            "checks",
            "Every check",
            "The paper's figure beside the one computed here.",
            frame,
            bold=pd.DataFrame({"Result": ~passed}),
            folded=passed.all(),
        ),
    ]
