"""The first screen: who was studied, how well screening works, and what undermines that."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from osa_bridge.cohort.log import EXCLUSIONS, Action
from osa_bridge.report import findings
from osa_bridge.report.blocks import Block, Bullets, Heading, Note, Section, Table
from osa_bridge.report.sections.screening import headline_table
from osa_bridge.report.style import shorten
from osa_bridge.report.view import RunView
from osa_bridge.report.wording import percent, with_interval
from osa_bridge.results.univariate import strength
from osa_bridge.wording import counted, listed

_SMALL_GROUP = 50
_METHODS_SHOWN = _NAMES_SHOWN = 3
_PREDICTORS_SHOWN = 5
_COLUMNS_SHOWN = 30
_BLANKED: dict[Action, str] = {"missing code": "Missing codes", "unreadable": "Unusable values"}


def _data(view: RunView) -> str:
    cohort, codebook = view.cohort, view.cohort.codebook
    subjects, inputs, counts = len(cohort.outcome), len(view.inputs), cohort.outcome.value_counts()
    if view.graded:
        classes = f"{view.class_sizes} ({codebook.outcome})"
    else:
        classes = (
            f"{counts[1]:,} cases ({percent(view.share())}; {codebook.outcome}: "
            f"{codebook.positive}) and {counts[0]:,} controls"
        )
    synthetic = "synthetic " * codebook.synthetic
    return f"{subjects:,} {synthetic}subjects and {counted(inputs, 'input')}: {classes}."


def _suspects(view: RunView) -> Iterator[Note]:
    for reason, names in view.logged("suspect").groupby("reason", sort=False)["name"]:
        yield Note(f"Check {listed(names, _NAMES_SHOWN)}: {reason}.")


def best_methods(view: RunView) -> Table:
    each = _METHODS_SHOWN if len(view.subset_ranking) == 1 else 1
    rows = [
        (view.name(method), subset, row["mean"], row["low"], row["high"])
        for subset in view.subset_ranking.index[:_METHODS_SHOWN]
        for method, row in view.rankings[subset].head(each).iterrows()
    ]
    cells = [(name, subset, with_interval(*area)) for name, subset, *area in rows]
    shown = pd.DataFrame(cells, columns=["Method", "Inputs", "AUC (95% interval)"])
    return Table(
        "best methods",
        "Best methods",
        "AUC is the chance that a case scores above a control: 0.5 is a coin toss, 1 is perfect. "
        "The best of many looks a little better than it is.",
        shown if len(view.settings.subsets) > 1 else shown.drop(columns="Inputs"),
        data=pd.DataFrame(rows, columns=["method", "subset", "auc", "low", "high"]),
    )


def strongest_predictors(view: RunView) -> Table:
    cohort = view.cohort
    scores, case = cohort.scores(), cohort.outcome.to_numpy() > 0
    rows = []
    for variable in view.inputs:
        values = scores[variable.name].to_numpy()
        area, pattern = strength(values, case, ordered=variable.kind != "nominal")
        if variable.kind == "binary" and pattern.startswith(("higher", "lower")):
            pick = np.argmax if pattern.startswith("higher") else np.argmin
            pattern = f"“{variable.levels[pick(variable.scores)]}” more often in cases"
        rows.append((view.variable_label(variable.name), area, pattern))
    frame = pd.DataFrame(rows, columns=["Input", "AUC", "Pattern"])
    return Table(
        "strongest predictors",
        "Strongest single predictors",
        "Each input alone, on all subjects"
        + (f", with all above {view.classes[0]} as cases" if view.graded else "")
        + ". If one is known only after the diagnosis, or is part of it, the results are too "
        "good: drop it and run again.",
        frame.nlargest(_PREDICTORS_SHOWN, "AUC"),
    )


def _unfitted(view: RunView) -> Iterator[str]:
    fits = view.table("fits")
    for status, verb in (("failed", "failed"), ("not_estimable", "could not be estimated")):
        rows = fits[fits["status"] == status].fillna({"notes": ""})
        # An imputation that fails takes many methods with it, for one and the same reason.
        reasons = rows.groupby("method", sort=False)["notes"].transform("first")
        for reason, group in rows.groupby(reasons, sort=False):
            methods, subsets = group["method"].unique(), group["subset"].dropna().unique()
            where = view.in_subset(listed(subsets, 4)) if len(subsets) else ""
            tried = fits["method"].isin(methods) & fits["subset"].isin(subsets)
            # A refusal is expected of some methods, and its reason can wait for the notes.
            why = shorten(reason, 200) if status == "failed" else "The notes under Methods say why."
            yield (
                f"{listed(map(view.label, methods))} {verb} in {len(group)} of "
                f"{counted(tried.sum(), 'fit')}{where}. {why}"
            )
    undefined = [
        f"{view.label(str(method))} ({(~defined).sum()} of {counted(len(defined), 'fit')})"
        for method, defined in fits[fits["status"] == "ok"].groupby("method", sort=False)["defined"]
        if not defined.all()
    ]
    if undefined:
        yield f"There was no defined estimate for {listed(undefined)}: distrust those results."


def _cautions(view: RunView) -> Iterator[str]:
    cohort = view.cohort
    rows = sum(len(view.logged(action)) for action in EXCLUSIONS)
    parts = [counted(rows, "row")] if rows else []
    if columns := list(view.logged("dropped")["name"].unique()):
        parts.append(f"{counted(len(columns), 'column')} ({listed(columns, _COLUMNS_SHOWN)})")
    if parts:
        yield f"Cleaning left out {listed(parts)}."
    for action, what in _BLANKED.items():
        if names := list(view.logged(action)["name"].unique()):
            yield f"{what} were read as blank in {listed(names, _NAMES_SHOWN)}."
    if blank := cohort.answers.isna().mean(axis=None):
        yield f"{percent(blank)} of the answers were blank and had to be imputed."
    if repeats := int(cohort.groups.duplicated().sum()):
        yield f"{counted(repeats, 'row')} repeated another; each split kept repeats together."
    if (smaller := cohort.outcome.value_counts().min()) < _SMALL_GROUP:
        yield f"The smallest group has only {smaller} subjects, so its figures are rough."
    if not view.settings.leak_free:
        yield "This protocol lets test subjects inform the imputation, which can flatter."


def section(view: RunView) -> Section:
    blocks: list[Block] = [Heading("Who was studied"), _data(view), *_suspects(view)]
    aside, problems = [strongest_predictors(view)], list(_unfitted(view))
    if view.rankings:
        blocks += map(Note, findings.warnings(view))
        for question, answers in findings.headline(view).items():
            blocks += [Heading(question), *answers]
        aside = aside if view.graded else [headline_table(view), *aside]
        problems.insert(0, findings.sample_size(view))
    elif view.methods("classifier"):
        blocks.append("No classifier could be fitted, so there is no result to report.")
    if cautions := [*problems, *_cautions(view)]:
        blocks += [Heading("What to keep in mind"), Bullets(cautions)]
    return Section("At a glance", blocks, aside)
