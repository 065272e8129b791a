"""The one gate that decides what a report may quote.

An answer is rare if fewer than `FEWEST_DESCRIBED` subjects gave it, counting the rows of one group
as one subject. The report sees the cohort and the results only after they have passed the gate.
"""

import re
from collections.abc import Iterable
from dataclasses import replace

import numpy as np
import pandas as pd

from osa_bridge.cohort.model import FEWEST_DESCRIBED, Cleaned, Rule
from osa_bridge.cohort.table import Column, Table

RARE = "(rare answer)"

_ALIAS = re.compile(r"\(rare answer( \d+)?\)")
_CHOICES = re.compile(r"[,;|] *")
_WORD = re.compile(r"\w+")
# A shorter number in a sentence is far likelier a count than somebody's answer.
_TELLING = re.compile(r"[^\W\d]|(\d\D*){5}")
_OPENING = 20
"""A message may cut a long answer short, so this many of its characters stand for all of it."""


def is_withheld(level: str) -> bool:
    """Whether the gate gave a level this name in place of its own."""
    return bool(_ALIAS.fullmatch(level))


def _pattern(answer: str) -> str:
    """Matches the answer in any spacing, or else its opening and the rest of that line."""

    def spaced(text: str) -> str:
        return r"\s+".join(map(re.escape, text.split()))

    whole = rf"(?<!\w){spaced(answer)}(?!\w)"
    return f"{whole}|{spaced(answer[:_OPENING])}.*" if len(answer) > _OPENING else whole


def _quoted(answers: Iterable[str], text: str) -> list[str]:
    """The answers that the text quotes, case-folded and longest first."""
    text = text.casefold()
    words = set(_WORD.findall(text))

    def is_quoted(answer: str) -> bool:
        # Comparing words first spares compiling a pattern for every id of a large cohort.
        opening = _WORD.findall(answer[:_OPENING])[: -1 if len(answer) > _OPENING else None]
        return words.issuperset(opening) and bool(re.search(_pattern(answer), text))

    found = {a for a in map(str.casefold, answers) if _TELLING.search(a) and is_quoted(a)}
    return sorted(found, key=lambda answer: (-len(answer), answer))


def _redacted(texts: pd.Series, answers: Iterable[str]) -> pd.Series:
    if not (quoted := _quoted(answers, "\n".join(texts.dropna().unique()))):
        return texts
    rare = re.compile("|".join(map(_pattern, quoted)))

    def redact(text: str) -> str:
        # Folding the case can lengthen a text, as ß becomes ss.
        origin = [place for place, letter in enumerate(text) for _ in letter.casefold()]
        for found in reversed(list(rare.finditer(text.casefold()))):
            text = text[: origin[found.start()]] + RARE + text[origin[found.end() - 1] + 1 :]
        return text

    return texts.map(redact, na_action="ignore")


def _about(log: pd.DataFrame, column: str) -> pd.Series:
    """The entries that may quote the column's cells."""
    named = log["target"].eq("column") & log["name"].eq(column)
    return named | log["reason"].str.contains(f'"{column}"', regex=False)


def _places(column: Column, said: str) -> dict[str, set[int]]:
    """The cells of each answer, be it a cell, a label or a choice, that `said` may quote."""
    places: dict[str, set[int]] = {}
    said, labels = said.casefold(), column.declared.value_labels
    for place, (text, key) in enumerate(zip(column.texts.tolist(), column.keys, strict=True)):
        for answer in map(str.casefold, {key, text, labels.get(key, text), *_CHOICES.split(text)}):
            # Its first word rules out nearly every id and measurement of a large cohort.
            if answer[:_OPENING].partition(" ")[0] in said:
                places.setdefault(answer, set()).add(place)
    return places


def rare_quotes(
    table: Table, log: pd.DataFrame, groups: pd.Series, outcome: str, positive: str
) -> dict[str, tuple[str, ...]]:
    """Each column's rare cells that the log, or the words for a positive outcome, quote.

    `groups` is indexed by row. Only cleaning can tell this: a run folder keeps no outcome's text
    and no column that was left out.
    """
    subject = groups.reindex(range(table.row_count)).to_numpy()
    subject = np.where(np.isnan(subject), -1 - np.arange(len(subject)), subject)
    log, found = log.drop_duplicates(["target", "name", "reason"]), {}
    for name, column in table.columns.items():
        said = [*log["reason"][_about(log, name)].unique(), *([positive] * (name == outcome))]
        places = _places(column, "\n".join(said)) if said else {}
        found[name] = tuple(
            answer
            for answer in _quoted(places, "\n".join(said))
            if len(set(subject[np.isin(column.positions, list(places[answer]))])) < FEWEST_DESCRIBED
        )
    return {name: answers for name, answers in found.items() if answers}


def _without_answers(rule: Rule) -> Rule:
    items = tuple(item.model_copy(update={"levels": ()}) for item in rule.items)
    return rule.model_copy(update={"items": items, "readings": {}})


def _rare_levels(answers: pd.Series, groups: np.ndarray) -> dict[str, int]:
    """Each rare level with its number among them, given each row's group as a number from 0."""
    levels, codes = answers.cat.categories, pd.Categorical(answers).codes
    given = pd.unique((groups * len(levels) + codes)[codes >= 0])
    subjects = np.bincount(given % len(levels), minlength=len(levels))
    return {level: number for number, level in enumerate(levels[subjects < FEWEST_DESCRIBED], 1)}


class Gate:
    """Gives the cohort and the results tables without their rare answers and subjects' ids."""

    def __init__(self, cleaned: Cleaned) -> None:
        self._cleaned, cohort = cleaned, cleaned.cohort
        self._aliases: dict[str, dict[str, str]] = {}
        common, groups = set(), pd.factorize(cohort.groups)[0]
        for variable in (each for each in cohort.variables if each.levels):
            rare = _rare_levels(cohort.answers[variable.name], groups)
            common |= {level.casefold() for level in variable.levels if level not in rare}
            self._aliases[variable.name] = {
                level: f"(rare answer {number})" if len(rare) > 1 else RARE
                for level, number in rare.items()
            }
        levels = {level for aliases in self._aliases.values() for level in aliases}
        # A word that is a common answer to some other item, such as "no", singles nobody out.
        self._private = [level for level in levels if level.casefold() not in common]
        self._private += list(cleaned.labelled.answers.index)

    def cohort(self) -> Cleaned:
        """The cleaned cohort, with rare levels renamed and nothing rare in its log."""
        labelled, log = self._cleaned.labelled, self._cleaned.log.copy()
        codebook, answers = labelled.codebook, labelled.answers.copy()
        variables = []
        for variable in codebook.variables:
            if aliases := self._aliases.get(variable.name):
                answers[variable.name] = answers[variable.name].cat.rename_categories(aliases)
                levels = tuple(answers[variable.name].cat.categories)
                variable = variable.model_copy(update={"levels": levels})
            variables.append(variable)
        for name in {*self._aliases, *codebook.withheld}:
            if rare := [*self._aliases.get(name, ()), *codebook.withheld.get(name, ())]:
                about = _about(self._cleaned.log, name)
                log.loc[about, "reason"] = _redacted(log["reason"][about], rare)
        log.loc[log["target"] == "subject", "name"] = ""
        rare_outcomes = codebook.withheld.get(codebook.outcome, ())
        positive = _redacted(pd.Series([codebook.positive]), rare_outcomes).item()
        shown = {
            "variables": tuple(variables),
            "positive": positive,
            "withheld": {},
            "readings": {},
            "rules": {name: _without_answers(rule) for name, rule in codebook.rules.items()},
        }
        labelled = replace(labelled, answers=answers, codebook=codebook.model_copy(update=shown))
        return replace(self._cleaned, labelled=labelled, log=log)

    def table(self, frame: pd.DataFrame) -> pd.DataFrame:
        """A results table, with nothing rare in the names of indicators or in the fits' notes."""
        indicators = {
            f"{name} = {level}": f"{name} = {alias}"
            for name, aliases in self._aliases.items()
            for level, alias in aliases.items()
        }
        frame = frame.copy(deep=False)
        for name in {"variable", "term", "source", "target"}.intersection(frame.columns):
            if quoted := indicators.keys() & set(frame[name].unique()):
                frame[name] = frame[name].replace({term: indicators[term] for term in quoted})
        if "notes" in frame:
            frame["notes"] = _redacted(frame["notes"], self._private)
        return frame
