"""Where the report answers each item of the TRIPOD+AI reporting guideline."""

from collections.abc import Sequence

import pandas as pd

from osa_bridge.report.blocks import Section, Table

_METHODS = ("Methods",)
_ITEMS: list[tuple[str, tuple[str, ...], str]] = [
    ("Title", (), "Name the outcome, the population and the kind of study"),
    ("Abstract", ("At a glance",), "Write it"),
    ("Background", (), "The clinical need, the intended users and known inequalities"),
    ("Aims", (), "What the study set out to do"),
    ("Source of the data", (), "Where and when they were collected"),
    ("Who could take part", (), "Setting, eligibility and any treatment"),
    ("Preparing the data", ("cleaning",), "Checks made before this file"),
    ("Outcome", _METHODS, "How it was measured, by whom, and blind to what"),
    ("Inputs", ("characteristics",), "Why these, and how and when they were measured"),
    ("Sample size", ("At a glance",), "How the size came about"),
    ("Blanks", ("characteristics", "Methods"), "Why answers were missing"),
    ("Analysis", _METHODS, ""),
    ("Unequal classes", _METHODS, ""),
    ("Fairness", ("Subgroups",), "Which groups matter (--by), and what was done for them"),
    ("What the model gives", ("screening result",), "Why that sensitivity is the right aim"),
    ("Training against test data", ("Methods", "Sites or periods"), ""),
    ("Ethics", (), "Approval and consent"),
    ("Open science", ("settings",), "Funding, conflicts, protocol, registration, data and code"),
    ("Involving patients", (), "How patients and the public took part"),
    ("Who was studied", ("participant flow", "characteristics"), ""),
    ("Numbers in each analysis", ("participant flow",), ""),
    ("The full model", ("The model", "equation"), "How others can get it"),
    ("Performance", ("screening result", "grading", "calibration", "Subgroups", "spread"), ""),
    ("Updating the model", (), "Nothing was updated here"),
    ("Interpretation", (), "What the results mean beside other studies"),
    ("Limits", ("At a glance",), "Bias in who was recruited, and in how they were measured"),
    ("Use in practice", (), "Who uses it, what they do with poor input, and what comes next"),
]
"""In the guideline's order: the topic, the sections and exhibits on it, and the authors' part."""


def section(others: Sequence[Section]) -> Section:
    """The checklist for these sections, whose exhibits have their numbers."""
    places = {part.title: part.title for part in others if part.blocks}
    for exhibit in (each for part in others for each in part.exhibits):
        places.setdefault(exhibit.slug, f"{exhibit.kind} {exhibit.number}")
    rows = []
    for item, (topic, wanted, authors) in enumerate(_ITEMS, start=1):
        where = ", ".join(places[name] for name in wanted if name in places)
        rows.append((f"{item}. {topic}", where or "Not in this report", authors))
    table = Table(
        "tripod",
        "The TRIPOD+AI items",
        "Journals ask for this checklist (Collins and others, BMJ 2024). The topics are in our own "
        "words: submit the official form.",
        pd.DataFrame(rows, columns=["Item", "Where it is answered", "Left to the authors"]),
        from_cohort=False,
    )
    return Section("Checklist for a manuscript", [table])
