"""The first screen: which data, what did best and how surely, and what went wrong."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from osa_bridge.cohort.log import EXCLUSIONS, Action
from osa_bridge.report.blocks import Block, Bullets, Heading, Note, Section, Table
from osa_bridge.report.style import shorten
from osa_bridge.report.view import ALPHA, RunView
from osa_bridge.report.wording import percent, with_interval
from osa_bridge.results.prevalence import predictive_values
from osa_bridge.results.univariate import strength
from osa_bridge.wording import counted, listed

_SMALL_GROUP = 50
_METHODS_SHOWN = _NAMES_SHOWN = 3
_PREDICTORS_SHOWN = 5
_COLUMNS_SHOWN = 30
_BLANKED: dict[Action, str] = {"missing code": "Missing codes", "unreadable": "Unusable values"}


def _data(view: RunView) -> str:
    cohort, codebook = view.cohort, view.cohort.codebook
    subjects, inputs = cohort.answers.shape
    cases = int(cohort.outcome.sum())
    return (
        f"{subjects:,} {'synthetic ' if codebook.synthetic else ''}subjects and "
        f"{counted(inputs, 'input')}: {cases:,} cases ({percent(view.share)}; "
        f"{codebook.outcome}: {codebook.positive}) and {subjects - cases:,} controls."
    )


def _suspects(view: RunView) -> Iterator[Note]:
    for reason, names in view.logged("suspect").groupby("reason", sort=False)["name"]:
        yield Note(f"Check {listed(names, _NAMES_SHOWN)}: {reason}.")


def _certainty(view: RunView, rivals: pd.DataFrame) -> str:
    if rivals["splits"].max() < 2:
        return "One split cannot tell the methods apart."
    close = rivals.index[~(rivals["p"] < ALPHA)]
    if close.empty:
        return "It was clearly ahead of the other methods that finished."
    if len(close) == len(rivals) > 1:
        return "Its lead over each of the other methods could be chance."
    if len(close) > _NAMES_SHOWN:
        return f"Its lead over {len(close)} of the {len(rivals)} other methods could be chance."
    return f"Its lead over {listed(map(view.name_in_sentence, close))} could be chance."


def _best(view: RunView) -> Iterator[str]:
    subset, best = next(view.subset_ranking.iterrows())
    name = view.name(best["method"])
    rivals = view.rankings[subset].iloc[1:]
    rivals = rivals[rivals["splits"] == best["splits"]]
    sentences = [
        f"{name}{view.in_subset(subset)} reached an AUC of {best['mean']:.2f} in held-out "
        f"subjects (95% interval {best['low']:.2f} to {best['high']:.2f})."
    ]
    if best["low"] <= 0.5:
        sentences.append("That is not clearly better than tossing a coin.")
    if len(rivals):
        sentences.append(_certainty(view, rivals))
    yield " ".join(sentences)

    point = view.screening(subset, best["method"])
    values = predictive_values(point.sensitivity.mean, point.specificity.mean, view.prevalence)
    cut = "its screening cut" if point.tuned else "a risk cut of one half"
    results = [
        f"{percent(value)} of {kind} results would be right"
        for kind, value in zip(("positive", "negative"), values, strict=True)
        if pd.notna(value)
    ]
    yield (
        f"At {cut} it found {percent(point.sensitivity.mean)} of cases and cleared "
        f"{percent(point.specificity.mean)} of controls. Then {listed(results)} "
        f"({view.scope})."
    )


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
    used = {name for s in view.settings.subsets for name in cohort.codebook.subsets[s]}
    scores, case = cohort.scores(), cohort.outcome.to_numpy() == 1
    rows = []
    for variable in (each for each in cohort.variables if each.name in used):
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
        "Each input alone, on all subjects. If one is known only after the diagnosis, or is part "
        "of it, the results are too good: drop it and run again.",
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
            yield (
                f"{listed(map(view.label, methods))} {verb} in {len(group)} of "
                f"{counted(tried.sum(), 'fit')}{where}. "
                + ("One of the reasons: " if group["notes"].nunique() > 1 else "")
                + shorten(reason, 200)
            )


def _cautions(view: RunView) -> Iterator[str]:
    cohort = view.cohort
    rows = sum(len(view.logged(action)) for action in EXCLUSIONS)
    parts = [counted(rows, "row")] if rows else []
    if columns := list(view.logged("dropped")["name"].unique()):
        parts.append(f"{counted(len(columns), 'column')} ({listed(columns, _COLUMNS_SHOWN)})")
    if parts:
        yield f"Cleaning left out {listed(parts)}, for the reasons under Participants."
    for action, what in _BLANKED.items():
        if names := list(view.logged(action)["name"].unique()):
            yield f"{what} were read as blank in {listed(names, _NAMES_SHOWN)}."
    if blank := cohort.answers.isna().mean(axis=None):
        yield f"{percent(blank)} of the answers were blank and had to be imputed."
    if repeats := int(cohort.groups.duplicated().sum()):
        yield f"{counted(repeats, 'row')} repeated another; each split kept repeats together."
    if (smaller := cohort.outcome.value_counts().min()) < _SMALL_GROUP:
        yield f"The smaller group has only {smaller} subjects, so every figure is rough."
    if not view.settings.leak_free:
        yield "The paper's protocol lets test subjects inform the imputation, which can flatter."


def section(view: RunView) -> Section:
    blocks: list[Block] = [Heading("Which data"), _data(view), *_suspects(view)]
    aside = [strongest_predictors(view)]
    if view.rankings:
        blocks += [Heading("What did best, and how sure that is"), *_best(view)]
        aside.insert(0, best_methods(view))
    elif view.methods("classifier"):
        blocks.append("No classifier could be fitted, so there is no result to report.")
    problems = list(_unfitted(view)) or ["No fit failed."]
    blocks += [Heading("What went wrong"), Bullets([*problems, *_cautions(view)])]
    return Section("At a glance", blocks, aside)
