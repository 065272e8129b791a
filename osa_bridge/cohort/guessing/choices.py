"""Recognising a multi-select column, whose cells list the boxes that were ticked."""

from collections import Counter

import numpy as np

from osa_bridge.cohort import thresholds as limit
from osa_bridge.cohort.cells import key_of, plain_number
from osa_bridge.cohort.coding import NO_CHOICE, ticked
from osa_bridge.cohort.decimals import may_be_ticks
from osa_bridge.cohort.guessing.doubts import Doubts
from osa_bridge.cohort.model import FEWEST_DESCRIBED
from osa_bridge.cohort.names import hints
from osa_bridge.cohort.table import Column
from osa_bridge.wording import listing


def is_multi_select(column: Column, doubts: Doubts) -> bool:
    if column.declared.multi_select:
        return True
    is_coded = any(code != label for code, label in column.declared.label_keys.items())
    if is_coded or len(column.texts) > 2**limit.MOST_BANDS:
        return False
    texts = column.texts.tolist()
    if not any(mark in text for text in texts for mark in ",;|"):
        return False
    if may_be_ticks(column.texts):
        return _are_ticks_and_not_decimals(column, doubts)
    # 1;3 lists two boxes, unless it is an age in years and months.
    is_numbered = column.texts.str.fullmatch(r"\d\d?([;|] ?\d\d?)*").all()
    has_numbers = not np.isnan(column.numbers).all() or all(text[0].isdigit() for text in texts)
    if hints(column.name, "quantity") if is_numbered else has_numbers:
        return False
    cells = [frozenset(map(key_of, ticked(text))) for text in texts]
    lists = {cell for cell in cells if len(cell) > 1}
    uses = Counter(choice for cell in lists for choice in cell)
    # "Yes, often" and "Black, non-Hispanic" are one answer each: their halves never stand alone.
    alone = uses.keys() & {choice for cell in cells if len(cell) == 1 for choice in cell}
    recombined = len(set(map(len, lists))) > 1 and min(uses.values()) > 1
    counts = _choice_counts(column)
    common = [count for count in counts.values() if count >= FEWEST_DESCRIBED]
    return bool(
        (len(alone) >= max(2, len(uses) / 2) or recombined)
        and 2 <= len(common) <= limit.MAX_LEVELS
        and sum(common) >= limit.LISTED_CHOICES_SHARE * counts.total()
    )


def common_choices(column: Column) -> tuple[str, ...]:
    """The choices that get a variable. A rare one would put its text into the shared report."""
    counts = _choice_counts(column)
    common = [choice for choice, count in counts.items() if count >= FEWEST_DESCRIBED]
    return tuple(sorted(common, key=lambda c: (np.nan_to_num(plain_number(c)), c.casefold())))


def _choice_counts(column: Column) -> Counter[str]:
    labels, shown, counts = column.declared.value_labels, dict[str, str](), Counter[str]()
    for count, text in sorted(zip(column.counts.tolist(), column.texts, strict=True), reverse=True):
        for choice in ticked(text):
            label = labels.get(key_of(choice), choice)
            if key_of(label) not in NO_CHOICE:
                counts[shown.setdefault(key_of(label), label)] += count
    return counts


def _are_ticks_and_not_decimals(column: Column, doubts: Doubts) -> bool:
    if column.words:
        return True
    numbers = sorted({int(choice) for text in column.texts for choice in ticked(text)})
    counts_up = numbers == list(range(1, len(numbers) + 1))
    if "," not in column.marks and counts_up and not hints(column.name, "quantity"):
        return True
    doubts.ask(
        f"holds {listing(column.texts[column.texts.str.contains(',')], 3, 20)}, which may be "
        "decimals or lists of ticked boxes.",
        {
            "If they are decimals": doubts.settings(type="continuous"),
            "If they are ticked boxes": doubts.settings(type="multiple"),
        },
    )
    return False
