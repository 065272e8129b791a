"""The order of answers such as `<6 mo`, `1-2 yr` and `twice a week`."""

import re
from collections import defaultdict
from collections.abc import Sequence
from itertools import pairwise

from osa_bridge.cohort.units import UNITS, ZERO_WORDS, dimension, unit_named

_NUMBER_WORDS = {"once": 1, "twice": 2} | {
    word: number
    for number, word in enumerate(["one", "two", "three", "four", "five", "six", "seven"], start=1)
}
_PERIODS = {"daily": "day", "nightly": "day", "weekly": "week", "monthly": "month"}
_NOTHING = ZERO_WORDS | {"not at all", "not during the past month"}
_BAND = re.compile(
    r"(\d+_)?(?P<below><=?|≤|under|less than|fewer than|up to)?(?P<above>>|over|more than)?"
    r"(>=|≥|at least)? ?(?P<start>\d+([.,]\d+)?)"
    r"(?P<rest>( ?(-|\N{EN DASH}|to) ?\d|\+| or | and | ?[^\W\d_]{2,}\b| ?[%hy]$)?)(?P<tail>.*)"
)
_PERIOD = re.compile(r"(?:\ba |\bper |\beach |/ ?)(\w+)")


def in_band_order(keys: Sequence[str]) -> list[str] | None:
    """Bands such as `<5`, `5-9` and `10+` from low to high; None if these are not bands."""
    starts, numbers, sizes = {}, {}, defaultdict[str, set[float]](set)
    for key in keys:
        if key in _NOTHING:
            starts[key], numbers[key] = (-1.0, 0), -1.0
            continue
        text = _in_digits(key)
        band = _BAND.fullmatch(text)
        if not band or (text[0].isdigit() and band["tail"] and not band["rest"]):
            return None
        kind, size = _measure(band["rest"] + band["tail"])
        start = numbers[key] = float(band["start"].replace(",", "."))
        starts[key] = (start * size, bool(band["above"]) - bool(band["below"]))
        if kind or start:
            sizes[kind].add(size)
    if len(sizes) > 1:
        # In `<5`, `5-9`, `10+ years` one unit serves them all.
        if sum(len(found) for kind, found in sizes.items() if kind) > 1:
            return None
        starts = {key: (numbers[key], side) for key, (_, side) in starts.items()}
    ordered = sorted(keys, key=starts.__getitem__)
    return ordered if all(starts[a] != starts[b] for a, b in pairwise(ordered)) else None


def _in_digits(key: str) -> str:
    key = re.sub(r"[$£€]|(?<=\d),(?=\d{3}\b)", "", key)
    key = re.sub(r"^(almost )?every ", "1 a ", re.sub(r"^(grade|stage) ", "", key))
    key = re.sub(r"[a-z]+", lambda word: str(_NUMBER_WORDS.get(word[0], word[0])), key)
    key = re.sub("|".join(_PERIODS), lambda word: f"1 a {_PERIODS[word[0]]}", key)
    return re.sub(r"(?<=\d) a ", " times a ", key)


def _measure(text: str) -> tuple[str, float]:
    """What the first number of a band measures, and the size of its unit."""
    period = _PERIOD.search(text)
    if period and dimension(per := unit_named(period[1].replace("night", "day"))) == "time":
        kind, size = _measure(text[: period.start()])
        is_count = kind != "time" or size == UNITS["days"].size
        return ("rate", 1 / UNITS[per].size) if is_count else ("time", size)
    for word in re.findall(r"[^\W\d]+", text):
        if word != "in" and (unit := unit_named(word)) in UNITS:
            return UNITS[unit].dimension, UNITS[unit].size
    return "", 1.0
