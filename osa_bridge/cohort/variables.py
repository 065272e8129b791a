"""The variables that a filled-in study file describes. Nothing is guessed here."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from osa_bridge.cohort.cells import key_of, plain_number
from osa_bridge.cohort.model import Kind, Reading, Variable
from osa_bridge.cohort.scales import on_scale, undecorated
from osa_bridge.cohort.studyfile import ColumnSpec, Derived, Described, Study
from osa_bridge.cohort.table import Column, Table
from osa_bridge.cohort.units import unit_named
from osa_bridge.errors import InputError


class Predictor(NamedTuple):
    variable: Variable
    reading: Reading


def predictors(table: Table, study: Study) -> list[Predictor]:
    """Every predictor, in the file's order. A derived one stands where its first source did."""
    found: list[Predictor] = []
    for name, spec in study.columns.items():
        if spec.role == "predictor":
            found += column_variables(table.columns[name], spec)
        found += [
            _derived(new, derived, study)
            for new, derived in study.derived.items()
            if derived.sources[0] == name
        ]
    for variable, reading in found:
        if reading.column and variable.name in table.columns:
            raise InputError(
                f'Column "{variable.name}" has the name of a part of "{reading.column}". Rename it.'
            )
    return found


def column_variables(column: Column, spec: ColumnSpec) -> Iterator[Predictor]:
    reading = Reading(
        missing=spec.missing or (), blank=spec.blank, skipped=spec.skipped, follows=spec.follows
    )
    if spec.type == "multiple":
        yield from _choices(column, spec, reading)
    elif spec.type == "continuous":
        yield from _measurements(column, spec, reading)
    elif spec.type:
        yield _categorical(column, spec, spec.type, reading)


def spellings(column: Column, levels: Sequence[str]) -> dict[str, str]:
    """The level that each way of writing an answer stands for: `Y`, `1_yes`, a labelled code."""
    own = {key_of(level): level for level in levels}
    labels = column.declared.label_keys
    # The column's own words show which scale is meant, where the levels alone would fit several.
    written = {labels.get(key, key) for key in column.keys} if len(column.texts) < 1000 else set()
    steps = on_scale(sorted({*own, *written})) or on_scale(own) or {}
    known = {word: own[key] for key in own for word in steps[key].spellings} if steps else {}
    by_place = {steps[key].place: own[key] for key in own} if steps else {}
    known |= {key: by_place[step.place] for key, step in steps.items() if step.place in by_place}
    known |= own
    known |= {
        key: known[undecorated(key)]
        for key in sorted(written - known.keys())
        if undecorated(key) in known
    }
    return known | {code: known[label] for code, label in labels.items() if label in known}


def _measurements(column: Column, spec: ColumnSpec, reading: Reading) -> Iterator[Predictor]:
    unit = unit_named(spec.unit or "")
    reading = reading.model_copy(
        update={"range": spec.range, "reverse": spec.reverse, "unit": unit}
    )
    if not spec.parts:
        yield Predictor(_variable(column.name, spec, "continuous"), reading)
    for place, part in enumerate(spec.parts or ()):
        yield Predictor(
            _variable(column.name, spec, "continuous", part),
            reading.model_copy(update={"column": column.name, "part": place}),
        )


def _choices(column: Column, spec: ColumnSpec, reading: Reading) -> Iterator[Predictor]:
    choices = spec.levels or ()
    known = {key_of(choice): choice for choice in choices}
    labels = column.declared.label_keys.items()
    known |= {code: known[label] for code, label in labels if label in known}
    for choice in choices:
        variable = _variable(column.name, spec, "binary", choice)
        rule = {"column": column.name, "choice": choice, "spellings": known, "skipped": "no"}
        yield Predictor(
            variable.model_copy(update={"levels": ("no", "yes"), "scores": (0.0, 1.0)}),
            reading.model_copy(update=rule),
        )


def _categorical(column: Column, spec: ColumnSpec, kind: Kind, reading: Reading) -> Predictor:
    levels, scores = spec.levels or (), spec.scores or ()
    known = spellings(column, levels)
    if spec.reverse and levels:
        mirror = min(scores) + max(scores)
        levels, scores = levels[::-1], tuple(mirror - score for score in scores[::-1])
    skipped = spec.skipped and known.get(key_of(spec.skipped), spec.skipped)
    if skipped and skipped not in levels:
        lowest, number = min(scores, default=1), plain_number(skipped)
        below = lowest - 1 if np.isnan(number) else min(number, lowest - 1)
        levels, scores = (skipped, *levels), (below, *scores)
        kind = "nominal" if kind == "binary" and len(levels) > 2 else kind
    return Predictor(
        _variable(column.name, spec, kind).model_copy(update={"levels": levels, "scores": scores}),
        reading.model_copy(update={"spellings": known, "skipped": skipped}),
    )


def _derived(name: str, spec: Derived, study: Study) -> Predictor:
    if spec.hours_between:
        reading = Reading(hours_between=spec.hours_between, clock=study.clock, unit="hours")
    else:
        reading = Reading(years_between=spec.years_between, dates=study.dates, unit="years")
    return Predictor(
        _variable(name, spec, "continuous"), reading.model_copy(update={"range": spec.range})
    )


def _variable(name: str, spec: Described, kind: Kind, part: str = "") -> Variable:
    suffix = part and f": {part}"
    return Variable(
        name=name + suffix,
        label=(spec.label or name) + suffix,
        kind=kind,
        cut=spec.cut,
        questionnaire=spec.questionnaire,
    )
