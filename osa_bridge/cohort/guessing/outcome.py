"""Settling which of the outcome's values are positive and negative, or which grade each is."""

import re
from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from osa_bridge.cohort.bare_numbers import is_known_unit
from osa_bridge.cohort.cells import key_of, number_text
from osa_bridge.cohort.guessing import measurements
from osa_bridge.cohort.guessing.doubts import Doubts
from osa_bridge.cohort.guessing.levels import Levels, find_levels
from osa_bridge.cohort.guessing.missing_codes import Codes, outcome_codes, settle_codes
from osa_bridge.cohort.model import Reading, Target
from osa_bridge.cohort.names import hints
from osa_bridge.cohort.outcome import MERGED, classes, cut_off
from osa_bridge.cohort.scales import on_scale, undecorated
from osa_bridge.cohort.studyfile import ColumnSpec, Study, setting
from osa_bridge.cohort.table import Column
from osa_bridge.cohort.thresholds import MAX_LEVELS
from osa_bridge.cohort.variables import spellings
from osa_bridge.errors import InputError
from osa_bridge.wording import counted, listing

_UNDECIDED = re.compile(
    r"\?|\b(inconclusive|indeterminate|equivocal|borderline|unclear|uncertain|maybe|possibl[ey]|"
    r"probabl[ey]|likely|query|rule out|r/o|suspect(ed)?|undetermined|awaiting|awaited|pending|"
    r"invalid|failed|incomplete|insufficient|cancell?ed|repeat|unknown|untested|nd|ni|dna|tbc|tbd|"
    r"no.show|not attended|withdr[ae]wn?|lost|dropped out|unklar|fraglich|douteux|dudoso)\b"
)
"""A word anywhere in an outcome's value that keeps it from being a control unasked."""
_PAEDIATRIC_CUTS = (">=1", ">=5", ">=10")


def guess_outcome(column: Column, study: Study, doubts: Doubts) -> Study:
    """The study with its outcome's rule spelt out, and the outcome's own settings."""
    spec = study.columns[column.name]
    positive, negative, grades = (
        _parted(column, values) for values in (study.positive, study.negative, study.grades)
    )
    listed = (*positive, *negative, *(part for grade in grades for part in MERGED.split(grade)))
    named = spec.model_copy(update={"levels": (*listed, *(spec.levels or ()))})
    is_measured = all(map(cut_off, grades)) if grades else any(map(cut_off, positive))
    codes = outcome_codes(column) if study.cleaning.guess_missing_codes else Codes()
    if not is_measured:
        # A value of its own kind is asked about below, with any others.
        codes = Codes(certain=codes.certain)
    missing = settle_codes(column, named, codes, doubts, any_cell_matters=True)
    column = column.without(missing)
    if not len(column.texts):
        raise InputError(f'Outcome column "{column.name}" is blank. Name another with --outcome.')
    if len(set(column.keys[:MAX_LEVELS])) == 1:
        raise InputError(
            f'Outcome column "{column.name}" has one class: every subject has '
            f'"{column.texts[0]}". A study needs both cases and controls. Add the other class, '
            "or name another column with --outcome."
            + ' If a blank means "no", set blank for this column in a study file.'
            * bool((column.positions < 0).any())
        )
    if is_measured and not _are_named_levels(column, grades or positive):
        found, rule = _by_cut_off(column, spec, grades or positive, negative, bool(grades), doubts)
    elif grades:
        found, rule = _by_grade(column, grades, missing, doubts)
    else:
        found, rule = _by_value(column, positive, negative, doubts)
    spec = spec.model_copy(update={"missing": missing, "role": None, **found})
    return study.model_copy(update={**rule, "columns": {**study.columns, column.name: spec}})


def likely_grades(column: Column) -> tuple[str, ...]:
    """The grades to suggest: an outcome's ordered answers, or the usual cuts of an apnea index."""
    if len(set(column.keys)) > MAX_LEVELS or (column.numbers % 1 > 0).any():
        return _PAEDIATRIC_CUTS if hints(column.name, "apnea index") else ()
    undecided = (key for key in column.keys if _UNDECIDED.search(key))
    column = column.without([*undecided, *outcome_codes(column).certain])
    levels = find_levels(column, numeric=not column.words)
    return tuple(levels.scores) if levels.ordered and len(levels.scores) > 2 else ()


def _parted(column: Column, values: Sequence[str]) -> list[str]:
    """The values asked for. Commas part them, unless the whole is one value or a cut-off."""
    return [
        part.strip()
        for text in values
        for part in (
            [text] if cut_off(text) or column.holds([key_of(text)]).any() else text.split(",")
        )
        if part.strip()
    ]


def _are_named_levels(column: Column, positive: list[str]) -> bool:
    """Whether what looks like a cut-off is one of a few bands or words, with no number beside."""
    if not all(column.holds([key_of(value)]).any() for value in positive):
        return False
    if sum(cut_off(value) is not None for value in positive) > 1:
        return True
    rule = Target(
        column="", positive=tuple(positive), negative=(), measured=True, reading=Reading()
    )
    is_labelled = any(key in column.declared.value_labels for key in column.keys if key.isdigit())
    return is_labelled or bool(
        np.isnan(column.numbers).all() and np.isnan(classes(column, rule)).any()
    )


_Settled = tuple[dict[str, object], dict[str, tuple[str, ...]]]
"""The outcome column's settings, and the study's keys that state its rule."""


def _by_cut_off(
    column: Column,
    spec: ColumnSpec,
    positive: list[str],
    negative: list[str],
    graded: bool,
    doubts: Doubts,
) -> _Settled:
    positive, negative = (
        [cut[0] + number_text(cut[1]) if (cut := cut_off(value)) else value for value in side]
        for side in (positive, negative)
    )
    if graded:
        _check_cuts(positive)
    elif any(sum(cut_off(value) is not None for value in s) > 1 for s in (positive, negative)):
        raise InputError(
            "Give --positive one cut-off, and --negative at most one. For several, use --grades."
        )
    amounts = measurements.amounts_of(column, spec)
    unit = measurements.settle_unit(column, amounts, spec, doubts)
    if not (spec.unit or is_known_unit(unit) or np.isnan(column.numbers).all()):
        # The word in "2.1 CPAP" is no unit, and may change what the number means.
        unit = ""
    rule = Target(
        column=column.name,
        positive=tuple(positive),
        negative=tuple(negative),
        grades=("", *positive) if graded else (),
        measured=True,
        reading=Reading(unit=unit),
    )
    values = classes(column, rule)
    unread = np.isnan(values)
    if unread.all():
        raise InputError(
            f'A cut-off needs numbers, but "{column.name}" holds {listing(column.texts, 6)}. '
            f"Give {'--grades' if graded else '--positive'} the values, parted by commas."
        )
    if unread.any() and not any(map(cut_off, negative)):
        texts = column.texts[unread].tolist()
        blanked = doubts.blanking(texts)
        answers = {"If those subjects have no outcome, or one that you write in": blanked}
        if not (graded or negative or any(map(cut_off, texts))):
            answers["If they are controls"] = setting("negative", to=texts)
        doubts.ask(
            f"is the outcome, and has {counted(column.counts[unread].sum(), 'cell')} that "
            f"{', '.join(filter(cut_off, positive))} cannot class: {listing(texts, 8, 30)}.",
            answers,
        )
    found: dict[str, object] = {"type": "continuous", "unit": unit or None, "levels": None}
    if graded:
        return found, {"grades": tuple(positive)}
    _check_both_classes(column, positive, 1 in values, not (values == 1).all())
    return found, {"positive": tuple(positive), "negative": tuple(negative)}


def _check_cuts(cuts: list[str]) -> None:
    # Of two cut-offs at one number, the strict one is met by fewer: >=0 comes before >0.
    steps = [
        (sign[0], number if ">" in sign else -number, "=" not in sign)
        for sign, number in filter(None, map(cut_off, cuts))
    ]
    if len(steps) < 2 or any(a[0] != b[0] or a >= b for a, b in pairwise(steps)):
        raise InputError(
            "--grades needs two or more cut-offs, each further out than the last, as in "
            '">=1,>=5,>=10" or "<92,<85". For two classes, use --positive.'
        )


def _levels(column: Column, cut_offs: str) -> Levels:
    if len(set(column.keys)) > MAX_LEVELS:
        way_out = (
            f"Give {cut_offs}"
            if len(column.words) < len(column.texts) / 2
            else "Name a column with a few classes, using --outcome"
        )
        raise InputError(
            f'Outcome column "{column.name}" has over {MAX_LEVELS} different values. {way_out}.'
        )
    return find_levels(column, numeric=not column.words)


def _by_grade(
    column: Column, asked: list[str], missing: tuple[str, ...], doubts: Doubts
) -> _Settled:
    levels = _levels(column, 'cut-offs, such as --grades ">=1,>=5,>=10"')
    if len(asked) < 3:
        raise InputError("--grades needs three or more grades. For two classes, use --positive.")
    parts = [[g] if column.holds([key_of(g)]).any() else MERGED.split(g) for g in asked]
    grades = [_chosen(column, levels, values, "grades") for values in parts]
    graded = [name for grade in grades for name in grade]
    if twice := [name for name in levels.scores if graded.count(name) > 1]:
        raise InputError(f"{listing(twice)} is given as more than one grade. Give each value once.")
    ranks = [list(levels.scores).index(grade[0]) for grade in grades]
    is_scale = levels.ordered and not all(name.isdigit() for name in levels.scores)
    # Bare codes may stand for anything, and a scale of words may worsen in either direction.
    if is_scale and ranks not in (sorted(ranks), sorted(ranks)[::-1]):
        raise InputError(
            f'The grades of "{column.name}" are out of order: its scale runs '
            f"{listing(levels.scores, MAX_LEVELS)}. Give --grades from low to high."
        )
    if others := [name for name in levels.scores if name not in graded]:
        keys = [key for key, name in spellings(column, [*levels.scores]).items() if name in others]
        blanks = sorted({column.keys[place] for place in np.flatnonzero(column.holds(keys))})
        doubts.ask(
            f"is the outcome, and has {counted(column.counts[column.holds(keys)].sum(), 'cell')} "
            f"in no grade: {listing(others, MAX_LEVELS)}. Add any that is a grade to --grades, "
            f'alone or merged with one, as in "{graded[-1]} or {others[0]}".',
            {"If those subjects have no outcome": doubts.settings(missing=[*missing, *blanks])},
        )
    typed = {key_of(value): value for values in parts for value in values}
    labels = (" or ".join(typed.get(key_of(name), name) for name in grade) for grade in grades)
    rule = {"grades": tuple(labels)}
    return {"type": "ordinal", "levels": tuple(graded)}, rule


def _by_value(column: Column, positive: list[str], negative: list[str], doubts: Doubts) -> _Settled:
    levels = _levels(column, 'a cut-off, such as --positive ">=5"')
    cases = _chosen(column, levels, positive, "positive")
    others = [name for name in levels.scores if name not in cases]
    _check_both_classes(column, cases, True, bool(others))
    controls = _chosen(column, levels, negative, "negative") if negative else others
    if both := [name for name in controls if name in cases]:
        raise InputError(f"{listing(both)} is given as both positive and negative. Choose one.")
    if not negative and not _are_known_negative(levels, cases, others):
        _ask_which_are_negative(column, cases, others, doubts)
    rule = {"positive": tuple(cases), "negative": tuple(controls)}
    return {"type": "nominal", "levels": tuple(levels.scores)}, rule


def _chosen(column: Column, levels: Levels, values: list[str], side: str) -> list[str]:
    """The levels that these values name. `yes` names both `Yes (mild)` and `Yes (severe)`."""
    names = list(levels.scores)
    known = spellings(column, names)
    found = {
        value: {known[key]} if key in known else {known[k] for k in known if undecorated(k) == key}
        for value, key in zip(values, map(key_of, values), strict=True)
    }
    if found and all(found.values()):
        return [name for name in names if any(name in meant for meant in found.values())]
    lacks = next((f'no value "{value}". It has ' for value in found if not found[value]), "")
    examples = {"positive": names[1:] if levels.ordered else names[-1:], "negative": names[:1]}
    graded = ",".join(likely_grades(column)) if not values else ""
    raise InputError(
        f'Outcome column "{column.name}" has {lacks}{counted(len(names), "value")} '
        f"({listing(names, MAX_LEVELS)}). Say which count as {side}, as in: "
        f'--{side} "{",".join(examples.get(side, names))}"'
        + (graded and f'. Or study the grades, from low to high: --grades "{graded}"')
    )


def _are_known_negative(levels: Levels, cases: list[str], others: list[str]) -> bool:
    """The only other value is, and so is the rest of a scale that is cut in two."""
    if any(_UNDECIDED.search(key_of(name)) for name in others):
        return False
    if len(others) == 1:
        return True
    names = list(levels.scores)
    # Among bare codes 1, 2, 3, the two that are not positive may be "no" and "not known".
    may_fall = not all(name.isdigit() for name in names)
    if [name.startswith("-") for name in names[:2]] == [True, False]:
        # A lone -1 may be a code.
        return False
    return levels.ordered and (
        cases == names[-len(cases) :] or (may_fall and cases == names[: len(cases)])
    )


def _ask_which_are_negative(
    column: Column, cases: list[str], others: list[str], doubts: Doubts
) -> None:
    known = spellings(column, [*cases, *others])
    cells = {name: column.holds(k for k in known if known[k] == name) for name in others}
    counts = {name: int(column.counts[held].sum()) for name, held in cells.items()}

    def likelihood(name: str) -> tuple[bool, bool, int]:
        key = key_of(name)
        is_opposite = bool(on_scale([key, key_of(cases[0])])) or key in ("0", "no", "control")
        return not _UNDECIDED.search(key), is_opposite, counts[name]

    likeliest = max(others, key=likelihood)
    answers = {
        f"If only {likeliest} is negative, and the rest have no outcome": [likeliest],
        "If they are all negative": others,
    }
    values = listing((f"{name} ({counts[name]:,})" for name in others), MAX_LEVELS)
    doubts.ask(
        f"is the outcome. Beside {listing(cases)} it holds {values}, and not all of these are "
        "known to be negative. Add any that is positive to --positive, and give the negative "
        "ones to --negative or in the study file.",
        {
            meaning: setting("negative", to=negative)
            for meaning, negative in list(answers.items())[len(others) == 1 :]
        },
    )


def _check_both_classes(column: Column, positive: list[str], cases: bool, controls: bool) -> None:
    if not (cases and controls):
        raise InputError(
            f'With --positive "{", ".join(positive)}", {"every" if cases else "no"} subject is '
            f'positive in "{column.name}". A study needs both classes: check the column and '
            "--positive."
        )
