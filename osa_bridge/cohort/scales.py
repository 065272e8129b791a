"""Answers in words whose order is known."""

import re
from collections.abc import Collection, Sequence
from typing import NamedTuple

NON_ANSWERS = frozenset(
    {"don't know", "dont know", "do not know", "dk", "not sure", "unsure", "unknown", "unk"}
    | {"refused", "declined", "prefer not to say", "prefer not to answer", "no answer"}
    | {"not answered", "no response", "not applicable", "not available", "not recorded"}
    | {"not reported", "unknown / not reported", "not done", "missing", "na_na", "pending"}
    | {"-", "\N{EN DASH}", "\N{EM DASH}"}
)

# Steps are parted by commas, and spellings of one step by bars. The first scale that holds all
# of a column's words is used, so scales that share words give them the same place where they can.
_SCALES = (
    "no|n|false|f|0|nein|non|nee|falsch|faux, yes|y|true|t|1|ja|oui|si|sí|sim|wahr|vrai",
    "negative|neg|-, positive|pos|+",
    "absent, present",
    "unchecked, checked",
    "normal, abnormal",
    "female|f|girl|woman, male|m|boy|man",
    "never, rarely|seldom, sometimes|occasionally, often|frequently, always",
    "never, almost never|hardly ever, sometimes, often, almost always",
    "never, rarely|seldom, sometimes|occasionally, often|frequently, almost always|very often",
    "never, rarely|seldom, sometimes|occasionally, usually|most of the time, always",
    "never, sometimes, about half the time, most of the time, always",
    "never, almost never|hardly ever, very rarely, rarely, seldom, occasionally, sometimes, "
    "fairly often, often, frequently, very often|very frequently, usually|most of the time, "
    "almost always|nearly always, always",
    "no, sometimes|somewhat|maybe, yes",
    "none of the time, hardly any of the time, a little of the time, some of the time, "
    "a good bit of the time, most of the time, all of the time",
    "not at all, several days, more than half the days, nearly every day",
    "never, less than monthly, monthly, weekly, daily|daily or almost daily",
    "not at all, a little|a little bit|slightly, somewhat|moderately, quite a bit|very|a lot, "
    "extremely|very much",
    "not at all, just a little|a little, pretty much|quite a bit, very much",
    "not true, somewhat true|sometimes true, certainly true|very true|often true",
    "would never doze|no chance, slight chance, moderate chance, high chance",
    "would never doze|would never fall asleep, "
    "slight chance of dozing|slight chance of falling asleep, "
    "moderate chance of dozing|moderate chance of falling asleep, "
    "high chance of dozing|high chance of falling asleep",
    "definitely not, probably not, might or might not, probably yes, definitely yes",
    "strongly disagree, disagree, neutral|undecided|neither agree nor disagree, agree, "
    "strongly agree",
    "strongly disagree, disagree, somewhat disagree|slightly disagree, "
    "neutral|undecided|neither agree nor disagree, somewhat agree|slightly agree, agree, "
    "strongly agree",
    "very dissatisfied, dissatisfied, neutral, satisfied, very satisfied",
    "none|no|normal|absent, mild, moderate, severe, very severe",
    "none|no|normal|absent|negative, minimal|slight, mild|low, moderate, severe|marked, "
    "very severe",
    "no|none|nil|negative|neg|0|-, trace, +, ++, +++, ++++",
    "very low, low, medium|moderate|normal|average|intermediate|middle, high, very high",
    "none|no, low, medium|moderate|intermediate, high, very high",
    "very unlikely, unlikely, somewhat unlikely, somewhat likely, likely, very likely",
    "very small, small, medium, large, very large",
    "very poor, poor, fair, good, very good, excellent",
    "very bad, bad|fairly bad, fair, good|fairly good, very good",
    "underweight, normal|normal weight|healthy weight, overweight, obese",
    "i, ii, iii, iv, v",
    "0, i, ii, iii, iv, v",
)
_STEPS = [[step.split("|") for step in scale.split(", ")] for scale in _SCALES]
_PLACES = [{word: i for i, step in enumerate(scale) for word in step} for scale in _STEPS]

_NO_ANSWER = re.compile(
    r"not (yet )?(measured|asked|assessed|tested|known|stated|given|performed|collected|obtained|"
    r"documented|examined|ascertained|specified)|no (data|information|result)|"
    r"missing( (data|value|answer|info|information|code)| ?[(:,/-].*)|-{3,}|n/k|"
    r"(failed|cancell?ed) (study|test|psg|recording)|(study|test|psg) (failed|cancell?ed|not done)|"
    r"(refused|declined|unable) to (answer|say|tell|respond|recall|assess|measure|obtain|examine|"
    r"determine|complete|perform|test|score|attend)|did not attend|asked but unknown|nask|asku|"
    # Answers are compared case-folded, which spells ß as ss.
    r"navu|keine angabe|weiss nicht|unbekannt|ne sai[st] pas|inconnu|no sabe|no sé|desconocido|"
    r"não sei|non so|weet niet|geen antwoord|onbekend"
)
_CODE_PREFIX = re.compile(r"^\(?\d+ ?[_=:.)-] ?(?=[^\W\d])|^\d+ (?=[^\W\d])")
_GLOSS = re.compile(r" \(.*\)$")
_GRADED_YES = re.compile(r"yes(?: \(|, | - |: )(.+?)\)?")
_YES_OR_NO = ("no", "negative", "absent", "unchecked")


class Step(NamedTuple):
    place: int
    name: str
    spellings: list[str]


def undecorated(key: str) -> str:
    """An answer without the code or gloss that some exports add: `1_yes`, `often (3-4 nights)`."""
    return _GLOSS.sub("", _CODE_PREFIX.sub("", key))


def is_non_answer(key: str) -> bool:
    """Whether an answer says that there is none, with or without its code: `9 - unknown`."""
    return undecorated(key) in NON_ANSWERS or _NO_ANSWER.fullmatch(undecorated(key)) is not None


def yes_or_no(key: str) -> bool | None:
    """What `Y`, `FALSE`, `1` or `absent` says; None for any other answer."""
    for steps, places in zip(_STEPS, _PLACES, strict=True):
        if len(steps) == 2 and steps[0][0] in _YES_OR_NO and undecorated(key) in places:
            return bool(places[undecorated(key)])
    return None


def on_scale(keys: Collection[str]) -> dict[str, Step] | None:
    """Each answer's step on the first scale that holds them all."""
    words = {key: undecorated(key) for key in keys}
    glossed = {word for key, word in words.items() if _GLOSS.search(key)}
    # "Yes (current)" and "Yes (past)" are two answers.
    merges = sum(word in glossed for word in words.values()) > len(glossed)
    if not merges and (steps := _steps(words)):
        return steps
    grades = _grades(keys)
    steps = _steps(grades) if 2 < len(set(grades.values())) == len(grades) else None
    return steps and {key: Step(step.place, key, []) for key, step in steps.items()}


def runs_along_a_scale(keys: Sequence[str]) -> bool:
    """Whether the first and last are steps of one scale, and any other step lies in its place."""
    for places in _PLACES:
        known = [places[word] for word in map(undecorated, keys) if word in places]
        has_ends = undecorated(keys[0]) in places and undecorated(keys[-1]) in places
        if (
            has_ends
            and max(known) - min(known) > 1
            and known in (sorted(known), sorted(known)[::-1])
        ):
            return True
    return False


def _grades(keys: Collection[str]) -> dict[str, str]:
    """The word that grades each answer, as in `Yes (mild)`, `mild OSA` and `grade II`."""
    words = {key: (m[1] if (m := _GRADED_YES.fullmatch(key)) else undecorated(key)) for key in keys}
    words = {key: re.sub("^(grade|stage) ", "", word) for key, word in words.items()}
    lasts = {word.rpartition(" ")[2] for word in words.values() if " " in word}
    noun = f" {lasts.pop()}" if len(lasts) == 1 else ""
    return {key: word.removesuffix(noun) for key, word in words.items()}


def _steps(words: dict[str, str]) -> dict[str, Step] | None:
    distinct = set(words.values())
    for scale, places in zip(_STEPS, _PLACES, strict=True):
        if not distinct <= places.keys():
            continue
        # Y and yes are one answer. A form that offers both "seldom" and "rarely" means two.
        if len(scale) == 2 or len({places[word] for word in distinct}) == len(distinct):
            return {key: _step(word, places[word], scale) for key, word in words.items()}
    return None


def _step(word: str, place: int, scale: list[list[str]]) -> Step:
    # 0 and 1 stand for no and yes only where the column itself uses them so.
    spellings = [spelling for spelling in scale[place] if not spelling.isdigit()]
    return Step(place, scale[place][0] if len(scale) == 2 else word, spellings)
