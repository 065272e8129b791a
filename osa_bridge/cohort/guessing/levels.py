"""A categorical column's answers, their order and their scores."""

from collections.abc import Collection
from difflib import get_close_matches
from typing import NamedTuple

import numpy as np

from osa_bridge.cohort import thresholds as limit
from osa_bridge.cohort.bands import in_band_order
from osa_bridge.cohort.cells import key_of, number_text, plain_number
from osa_bridge.cohort.names import hints
from osa_bridge.cohort.scales import on_scale, runs_along_a_scale
from osa_bridge.cohort.table import Column


class Levels(NamedTuple):
    scores: dict[str, float]
    """The possible answers in order, each with the number that it stands for."""
    ordered: bool


def is_labelled(column: Column) -> bool:
    labels = column.declared.value_labels
    return 0 < len(column.texts) <= len(labels) and all(key in labels for key in column.keys)


def find_levels(column: Column, *, numeric: bool) -> Levels:
    labels = column.declared.label_keys if is_labelled(column) else {}
    if numeric and all(code == label for code, label in labels.items()):
        values = column.distinct_numbers.tolist()
        scores = {number_text(value): value for value in values}
        return Levels(scores, not hints(column.name, "category"))

    texts = {key_of(text): text for text in _commonest_spellings(column)}
    declared = list(dict.fromkeys(labels.values()))
    if not (declared and column.declared.ordered) and (steps := on_scale(texts)):
        places, ordered = {step.name: step.place for step in steps.values()}, True
        if max(places.values()) > limit.LARGEST_ITEM_SCORE:
            # No form has so many steps. The long list of words gives their order alone.
            places = {name: sorted(places.values()).index(at) for name, at in places.items()}
    else:
        order, ordered = _order(list(texts), declared, column)
        places = {texts[answer]: i for i, answer in enumerate(order) if answer in texts}
    scores = {name: float(places[name]) for name in sorted(places, key=places.__getitem__)}
    return Levels(scores, ordered)


def listed_levels(names: tuple[str, ...], found: Levels) -> Levels:
    """The study file's levels. Numbers keep their values, and words count from 0."""
    if names == tuple(found.scores):
        return Levels(found.scores, found.ordered or len(names) > 2)
    scores = [plain_number(key_of(name)) for name in names]
    if np.isnan(scores).any() or scores != sorted(scores):
        scores = list(map(float, range(len(names))))
    return Levels(dict(zip(names, scores, strict=True)), ordered=True)


def slips(column: Column, listed: Collection[str]) -> list[str]:
    """The rare words, such as `somtimes`, that alone keep a column off a known scale."""
    too_many = len(column.texts) > limit.MAX_LEVELS
    if column.declared.value_labels or too_many or not column.words or on_scale(column.keys):
        return []
    counts, filled = dict.fromkeys(column.keys, 0), column.filled
    for key, count in zip(column.keys, column.counts, strict=True):
        counts[key] += count
    common = [key for key, count in counts.items() if count > max(1, limit.RARE_SHARE * filled)]
    steps = {step.name for step in (on_scale(common) or {}).values()}
    odd = [key for key in counts if key not in listed and not on_scale([*common, key])]
    if len(steps) < 2 or sum(counts[key] for key in odd) > limit.STRAY_SHARE * filled:
        return []
    # Beside two answers a third may be meant, and loses no order, so it must look like a slip.
    return [key for key in odd if len(steps) > 2 or get_close_matches(key, common)]


def _order(answers: list[str], declared: list[str], column: Column) -> tuple[list[str], bool]:
    """The order of answers that are on no known scale, and whether it is a ranking."""
    if declared and column.declared.ordered:
        return declared, True
    ranked = [answer for answer in declared if answer in answers]
    if bands := in_band_order(answers):
        # The file's direction stands: a reversed item runs from 5 down to 1.
        is_reversed = ranked == bands[::-1] and ranked != sorted(ranked)
        return (declared if ranked == bands or is_reversed else bands), True
    # Labels such as "not at all", 2, 3, 4, "very" name only the ends of a scale.
    has_numbers = any(answer.isdigit() for answer in declared[1:-1])
    is_coded = len(ranked) > 2 and not column.words
    is_rating = is_coded and (
        runs_along_a_scale(ranked)
        or (len(declared) >= limit.FEWEST_RATED and {"never", "not at all"} & {declared[0]})
    )
    return declared or sorted(answers), bool(has_numbers or is_rating)


def _commonest_spellings(column: Column) -> list[str]:
    """For each answer, its label, or else the way in which it is most often written."""
    shown: dict[str, str] = {}
    for _, text, key in sorted(zip(-column.counts, column.texts, column.keys, strict=True)):
        shown.setdefault(key, column.declared.value_labels.get(key) or text)
    return list(shown.values())
