"""Who was analysed, what cleaning did, and how the groups answered."""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from osa_bridge.cohort.log import decisions
from osa_bridge.cohort.model import FEWEST_DESCRIBED, Variable
from osa_bridge.cohort.sharing import is_withheld
from osa_bridge.report.blocks import Block, Section, Table, as_text
from osa_bridge.report.view import RunView

_OPEN_ROWS = 40


def flow(view: RunView) -> Table:
    labelled, included = view.cleaned.labelled, view.cleaned.included
    unlabelled = len(view.logged("no outcome"))

    def stage(name: str, outcome: pd.Series) -> tuple[object, ...]:
        return name, len(outcome), *(int(outcome.eq(code).sum()) for code in view.classes)

    rows = [
        ("In the file", len(included) + unlabelled),
        ("Left out: no usable outcome", unlabelled),
        stage("With an outcome", labelled.outcome),
        stage("Left out: too many blanks", labelled.outcome[~included]),
        stage("Analysed", view.cohort.outcome),
    ]
    # A site's own counts stand under Sites or periods, unless they must be concealed.
    if view.methods("classifier") and not view.settings.split_by:
        for test, split in view.table("splits").query("split == 1").groupby("test"):
            side = "test" if test else "training"
            rows.append(stage(f"First split: {side}", view.cohort.outcome[split["subject"]]))
    frame = pd.DataFrame(rows, columns=["Stage", "Subjects", *view.headers])
    return Table(
        "participant flow",
        "Participant flow",
        "From the rows of the file to the subjects analysed.",
        frame.astype(dict.fromkeys(view.headers, "Int64")),
    )


def cleaning(view: RunView) -> Table:
    rows = decisions(view.cleaned.log)
    return Table(
        "cleaning",
        "Cleaning and protective defaults",
        "Every decision taken before the analysis. The study file can override the defaults.",
        pd.DataFrame(rows, columns=["Applies to", "Decision", "Detail"]),
        folded=len(rows) > _OPEN_ROWS,
    )


def _quartiles(values: np.ndarray) -> str:
    values = values[~np.isnan(values)]
    if len(values) < FEWEST_DESCRIBED:
        return as_text(np.nan)
    low, median, high = (
        np.format_float_positional(quartile, 4, fractional=False, trim="-")
        for quartile in np.percentile(values, [25, 50, 75])
    )
    return f"{median} ({low} to {high})"


def _level_rows(variable: Variable, groups: list[np.ndarray]) -> Iterator[list[str]]:
    size = len(variable.levels)
    counts = np.array([np.bincount(g[~np.isnan(g)].astype(int), minlength=size) for g in groups]).T
    levels = dict(zip(variable.levels, counts, strict=True))
    rare = [levels.pop(level) for level in variable.levels if is_withheld(level)]
    if variable.kind == "binary" and levels:
        levels = dict([levels.popitem()])
    elif np.any(rare):
        levels["(rare answers)"] = np.sum(rare, axis=0)
    answered = counts.sum(axis=0)
    for level, count in levels.items():
        yield [
            level,
            *(
                f"{n:,} ({n / of:.0%})" if of else "0"
                for n, of in zip(count, answered, strict=True)
            ),
        ]


def characteristics(view: RunView) -> Table:
    cohort = view.cohort
    codes, members = cohort.codes(), [cohort.outcome.to_numpy() == code for code in view.classes]
    concealed = {view.subgroups.at[group, "column"] for group, _ in view.concealed}
    concealed &= view.variables.keys()
    rows = []
    for variable in cohort.variables:
        values = codes[variable.name].to_numpy()
        groups = [values, *(values[inside] for inside in members)]
        if variable.kind == "continuous":
            lines = [["median (quartiles)", *map(_quartiles, groups)]]
        else:
            lines = list(_level_rows(variable, groups))
        label = view.variable_label(variable.name)
        counted_in = groups[:1] if view.graded else groups[1:]
        blanks: Sequence[int | None] = [int(np.isnan(g).sum()) for g in counted_in]
        if variable.name in concealed:
            # By class, this input would give the counts that its subgroups' table leaves out.
            lines = [[*line[:2], *[as_text(None)] * len(members)] for line in lines]
            blanks = blanks if view.graded else [None] * len(blanks)
        rows += [[label, *line, *blanks] for line in lines]
    sizes = {"All": len(codes)} | dict(zip(view.headers, map(np.sum, members), strict=True))
    headers = [f"{group} (n = {size:,})" for group, size in sizes.items()]
    once = ["Input", *(["Blank"] if view.graded else ["Blank in cases", "Blank in controls"])]
    data = pd.DataFrame(rows, columns=[once[0], "Answer", *headers, *once[1:]])
    data = data.astype(dict.fromkeys(once[1:], "Int64"))
    shown = data.astype(object)
    shown.loc[data["Input"].duplicated(), once] = ""
    return Table(
        "characteristics",
        "Characteristics of the subjects",
        "Counts, with the share of those who answered, before imputation. Quartiles of fewer "
        f"than {FEWEST_DESCRIBED} subjects are withheld, and so is the name of an answer that "
        "fewer gave in all. A count can be smaller."
        + " An input whose subgroups are withheld is not split by class."
        * bool(concealed),
        shown,
        data=data,
        stacked=view.graded,
        folded=len(data) > _OPEN_ROWS,
    )


def section(view: RunView) -> Section:
    steps: Block = cleaning(view) if len(view.cleaned.log) else "Nothing needed cleaning."
    return Section("Who was studied", [flow(view), steps, characteristics(view)])
