"""Lists, counts and hints, as messages and the report write them."""

import re
from collections.abc import Collection, Iterable
from difflib import get_close_matches

from osa_bridge.errors import InputError

_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def printable(text: str) -> str:
    """The text with its control characters spelt out, so that a terminal does not obey them."""
    return _CONTROL.sub(lambda found: ascii(found[0])[1:-1], text)


def listed(words: Iterable[str], most: int | None = None) -> str:
    """`a, b and c`. Past `most` words, the rest are only counted."""
    *first, last = names = list(words) or [""]
    if most is not None and len(names) > most:
        first, last = names[:most], f"{len(names) - most:,} more"
    return f"{', '.join(first)} and {last}" if first else last


def listing(items: Iterable[str], most: int = 12, longest: int = 60) -> str:
    """A user's own names or values, cut short enough for a message."""
    texts = [text if len(text) <= longest else text[: longest - 3] + "..." for text in items]
    return listed(texts, most) if len(texts) > most else ", ".join(texts)


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def suggestion(name: str, choices: Iterable[str], most: int = 12) -> str:
    """The nearest choice, or the choices if none is near."""
    folded = {choice.casefold(): choice for choice in choices}
    if nearest := get_close_matches(name.casefold(), folded, n=1):
        return f'Did you mean "{folded[nearest[0]]}"?'
    return f"The choices are: {listing(folded.values(), most)}."


def one_of(what: str, name: str, valid: Collection[str]) -> str:
    """The valid name that the user meant, whatever its letter case."""
    meant = (
        name if name in valid else {each.casefold(): each for each in valid}.get(name.casefold())
    )
    if meant is None:
        raise InputError(f'There is no {what} "{name}". {suggestion(name, valid, most=len(valid))}')
    return meant
