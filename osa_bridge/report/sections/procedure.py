"""The methods paragraph, and the record of what ran, both written from the stored run."""

from collections.abc import Iterator

import pandas as pd

from osa_bridge.cohort.log import EXCLUSIONS
from osa_bridge.report.blocks import Block, Section, Table
from osa_bridge.report.sections.ranks import block_means
from osa_bridge.report.style import shorten
from osa_bridge.report.view import RunView
from osa_bridge.report.wording import percent, stated
from osa_bridge.wording import counted, listed

_NOTES_LISTED = 3


def _classification(view: RunView) -> Iterator[str]:
    settings, manifest = view.settings, view.manifest
    labels = [
        f"{view.name_in_sentence(method)} ({view.label(method)})"
        for method in view.methods("classifier")
    ]
    yield f"We evaluated {listed(labels)} " + (
        f"by holding out each of {settings.splits} values of {settings.split_by} in turn."
        if settings.split_by
        else f"on {counted(settings.splits, 'random split')}, stratified by outcome and shared by "
        f"all methods, with {percent(settings.test_share)} of subjects held out for testing."
    )
    yield "No class was resampled or reweighted."
    if settings.primary:
        yield f"The primary model, {view.label(settings.primary)}, was fixed beforehand."
    if view.cohort.groups.duplicated().any():
        yield "Rows that repeated an id or every answer were kept on one side of each split."
    yield from manifest.procedure
    if view.calibrated:
        yield f"The sensitivity aimed at was {stated(settings.sensitivity)}."
    elif settings.leak_free:
        yield (
            f"Screening thresholds were set to reach {stated(settings.sensitivity)} sensitivity "
            "on out-of-fold predictions for the training rows."
        )
    if settings.splits > 1:
        how = (
            ", each weighted by its size, with 95% intervals that treat them as independent"
            if settings.split_by
            else " with 95% intervals, at Nadeau and Bengio's variance for overlapping training "
            "sets"
        )
        yield (
            f"We report means over the test sets{how}. Methods were compared on their "
            f"{view.lead_name} by paired t-tests at the same variance, with Holm's adjustment."
        )
    else:
        yield "The 95% intervals reflect only the size of the one test set."
    yield "The cohort's size was judged by the criteria of Riley and others (2020)."
    if block_means(view):
        yield "Ranks were compared by Friedman's test (Iman-Davenport form) and Nemenyi's test."
    if settings.prevalence:
        yield (
            "Predictive values, risk cuts and net benefit were carried to a prevalence of "
            f"{stated(settings.prevalence)} by Bayes' rule."
        )
    yield "There was no external validation."


def methods_paragraph(view: RunView) -> str:
    cohort, settings = view.cohort, view.settings
    codebook = cohort.codebook
    sizes = [f"{len(codebook.subsets[name]):,} {name}" for name in settings.subsets]
    inputs = counted(cohort.answers.shape[1], "input")
    outcome = (
        f"graded by {codebook.outcome} as {listed(settings.grades)}"
        if view.graded
        else f"{cohort.outcome.sum():,} of them cases ({codebook.outcome}: {codebook.positive})"
    )
    sentences = [
        f"We analysed {len(cohort.outcome):,} {'synthetic ' if codebook.synthetic else ''}"
        f"subjects, {outcome}, using "
        + (f"{listed(sizes)} inputs." if len(codebook.subsets) > 1 else f"{inputs}.")
    ]
    for action in EXCLUSIONS:
        if excluded := len(view.logged(action)):
            sentences.append(f"We left out {counted(excluded, 'row')} with {action}.")
    if view.methods("classifier"):
        sentences += _classification(view)
    if clusterings := view.methods("clustering"):
        tuning = "by silhouette" if settings.leak_free else "with the true labels"
        sentences.append(
            f"Subjects were clustered by {listed(map(view.label, clusterings))}, with "
            f"parameters chosen {tuning}."
        )
    versions = view.manifest.versions
    tools = dict.fromkeys(
        [f"{name} {versions[name]}" for name in ("osa_bridge", "Python", "R") if name in versions]
        + view.table("fits")["implementation"].dropna().tolist()
    )
    sentences.append(f"The analysis used {listed(tools)}, with seed {settings.seed}.")
    return " ".join(sentences)


def implementation_table(view: RunView) -> Table:
    by_method = dict(iter(view.table("fits").groupby("method")))
    rows = [
        {
            "Label": view.label(method),
            "Method": view.name(method),
            "Fitted by": ", ".join(fits["implementation"].dropna().unique()) or None,
            "Fits": len(fits),
            "Finished": int(fits["status"].eq("ok").sum()),
        }
        for method in view.manifest.methods
        if (fits := by_method.get(method)) is not None
    ]
    caption = "The name behind each label, and the package that did the work."
    return Table("methods", "What ran", caption, pd.DataFrame(rows), folded=True)


def note_tables(view: RunView) -> list[Table]:
    fits = view.table("fits")
    notes = fits.assign(notes=fits["notes"].str.split("\n")).explode("notes").dropna(subset="notes")
    counts = notes[notes["notes"] != ""].groupby(["method", "status", "notes"], sort=False).size()
    data = counts.reset_index(name="fits")
    rows = []
    for (method, status), own in data.groupby(["method", "status"], sort=False):
        lines = list(zip(own["notes"], own["fits"], strict=True))
        if len(lines) > _NOTES_LISTED:
            commonest = own.at[own["fits"].idxmax(), "notes"]
            lines = [(f"{len(lines):,} different notes, such as: {commonest}", own["fits"].sum())]
        label, state = view.label(str(method)), str(status).replace("_", " ")
        rows += [(label, state, shorten(note, 400), count) for note, count in lines]
    frame = pd.DataFrame(rows, columns=["Method", "Status", "Note", "Times"])
    caption = "The warnings and remarks that the fits left. The CSV file has every one."
    table = Table("notes", "Notes from the fits", caption, frame, data=data, folded=True)
    return [table] if rows else []


def record_table(view: RunView) -> Table:
    manifest = view.manifest
    facts = {
        "command": manifest.command,
        **view.settings.model_dump(exclude={"methods", "subsets"}),
        "data hash": manifest.data_hash,
        **manifest.versions,
    }
    rows = [
        (name, ", ".join(value) if isinstance(value, tuple) else str(value))
        for name, value in facts.items()
        if value not in (None, ())
    ]
    frame = pd.DataFrame(rows, columns=["Item", "Value"])
    caption = "What is needed to repeat this run."
    return Table("settings", "Settings and versions", caption, frame, folded=True)


def section(view: RunView) -> Section:
    blocks: list[Block] = [methods_paragraph(view)]
    if len(view.table("fits")):
        blocks += [implementation_table(view), *note_tables(view)]
    closing = "This is research output, not a diagnosis."
    return Section("Methods", [*blocks, record_table(view), closing])
