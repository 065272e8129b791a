"""Our results beside the paper's, and where its printed tables disagree with themselves."""

from dataclasses import replace

import numpy as np
import pandas as pd

from osa_bridge.paper import checks, numbering, printed
from osa_bridge.paper.beside import with_printed
from osa_bridge.report.blocks import Block, Bullets, Figure, Heading, Note, Section, Table
from osa_bridge.report.sections import (
    clustering,
    comparison,
    exploration,
    models,
    overview,
    participants,
    performance,
    procedure,
    risks,
    screening,
)
from osa_bridge.report.sections.ranks import block_means
from osa_bridge.report.view import RunView
from osa_bridge.report.wording import METRIC_LABELS, p_value
from osa_bridge.results.metrics import PAPER_METRICS
from osa_bridge.results.prevalence import predictive_values
from osa_bridge.results.ranking import critical_difference, friedman
from osa_bridge.wording import listed

_SHARE = printed.PATIENTS / (printed.PATIENTS + printed.CONTROLS)


def friedman_beside_table(view: RunView) -> Table:
    means, ours = printed.means(), block_means(view)
    swapped_back = printed.swapped_back(means)

    def p(scores: pd.DataFrame, metric: str) -> float:
        present = metric in scores
        return friedman(printed.friedman_blocks(scores[metric])).p_value if present else np.nan

    data = pd.DataFrame(
        {
            "Measure": METRIC_LABELS[metric],
            "This run": friedman(ours[metric]).p_value if metric in ours else np.nan,
            "Printed": printed.FRIEDMAN.get(metric, np.nan),
            "From the printed means": p(means, metric),
            "With four rows swapped back": p(swapped_back, metric),
        }
        for metric in PAPER_METRICS
    )
    frame = data.set_index("Measure").dropna(axis="columns", how="all").map(p_value)
    frame["Printed"] = [str(printed.FRIEDMAN.get(m, "not significant")) for m in PAPER_METRICS]
    return Table(
        "friedman beside paper",
        "Friedman's p, here and in the paper",
        "The p-values from the printed means differ a little from those printed for sensitivity "
        "and F1, perhaps because the means are rounded. F1 cannot be swapped back.",
        frame.reset_index(),
        data=data,
    )


def positive_class_table(view: RunView) -> Table:
    rows = []
    for method, row in printed.means().loc["survey"].loc[list(printed.CLASSIFIERS)].iterrows():
        rates = row["sensitivity"], row["specificity"]
        rows.append(
            {
                "Method": view.label(method),
                "Printed PPV": row["ppv"],
                "If OSA is positive": predictive_values(*rates, _SHARE)[0],
                "If control is positive": predictive_values(*rates, 1 - _SHARE)[0],
                "Printed F1": row["f1"],
                "From PPV and sensitivity": 2 / (1 / row["ppv"] + 1 / row["sensitivity"]),
                "From NPV and specificity": 2 / (1 / row["npv"] + 1 / row["specificity"]),
            }
        )
    frame = pd.DataFrame(rows)
    bold = {}
    for figure, first, second in (frame.columns[1:4], frame.columns[4:]):
        bold[first] = (frame[first] - frame[figure]).abs() < (frame[second] - frame[figure]).abs()
        bold[second] = ~bold[first]
    return Table(
        "positive class",
        "Which class the paper's Table 3 counted as positive",
        "The PPV that follows from each row's sensitivity and specificity, and the F1 that "
        "follows from its other columns. Bold marks the reading nearer to the printed figure.",
        frame,
        bold=pd.DataFrame(bold),
        from_cohort=False,
    )


def _disagreements(view: RunView) -> list[str]:
    swapped, f1 = (
        listed(map(view.label, methods))
        for methods in (printed.CONTROL_AS_POSITIVE, printed.F1_OF_CONTROLS)
    )
    methods = len(printed.CLASSIFIERS)
    return [
        f"The {swapped} rows appear to count a control as positive, and the other rows OSA. "
        "Once they are swapped back, the differences in PPV and sensitivity are not significant.",
        f"The F1 of {f1} appears to be that of the controls, unlike the rest of their rows.",
        f"Nemenyi's test could not have found a difference: on two subsets it needs a rank gap of "
        f"{critical_difference(methods, 2):.2f}, and {methods} methods allow {methods - 1}.",
        f"The no-information rate is printed as 58%, but {printed.PATIENTS} patients and "
        f"{printed.CONTROLS} controls give {_SHARE:.0%}.",
        "Table 1 gives the forest's mtry as 3, 12 and 13. R's default, which the text names and "
        "this run uses, is 2, 12 and 12.",
        "Table 9's distances match those between two lists of frequencies, not between the "
        "scores. Its 0.1934 (midface, controls) must be 0.1974 for the row to sum to one.",
    ]


def section(view: RunView) -> Section:
    blocks: list[Block] = [
        "The paper is Winn, Vazquez, Loliencar, Taipale, Wang and Heo, “A survey of statistical "
        "learning techniques as applied to inexpensive pediatric Obstructive Sleep Apnea data”. "
        "Its controls had no sleep study and its share of cases was set by design, so its PPV and "
        "NPV hold only for its own sample.",
    ]
    if view.manifest.synthetic:
        blocks.append(
            Note(
                "The paper's cohort is private, and this run used a synthetic one. Similar "
                "figures do not confirm the paper, and different ones do not refute it."
            )
        )
    blocks += [
        *checks.blocks(view),
        Heading("Where the printed tables disagree with themselves"),
        "These are inferences from the printed figures alone.",
        Bullets(_disagreements(view)),
        positive_class_table(view),
        friedman_beside_table(view),
    ]
    return Section("Beside the paper", blocks)


def _is_surplus(block: Block) -> bool:
    return isinstance(block, Figure) and block.slug == "importance" and not block.number


def sections(view: RunView) -> list[Section]:
    """A study in the paper's order, with its numbers, its printed values and a section on them."""
    order = (overview, participants, exploration, models, performance, clustering, comparison)
    parts = (
        numbering.number_section(part.section(view), view) for part in (*order, screening, risks)
    )
    first, *results = (
        replace(part, blocks=[with_printed(b, view) for b in part.blocks if not _is_surplus(b)])
        for part in parts
    )
    if view.rankings:
        first = replace(first, aside=[overview.best_methods(view), *first.aside])
    return [first, *results, section(view), procedure.section(view)]


def beyond_note(view: RunView) -> Note:
    text = "This goes beyond the paper, which proposes grades but has no results for them."
    if view.manifest.synthetic:
        text += " These grades are synthetic, and were made to follow the symptoms."
    return Note(text)


def beyond(parts: list[Section], view: RunView) -> list[Section]:
    """A graded study's sections, opening with what they can and cannot say of the paper."""
    return [replace(parts[0], blocks=[beyond_note(view), *parts[0].blocks]), *parts[1:]]
