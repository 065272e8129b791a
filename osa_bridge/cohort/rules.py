"""Existing instruments: each subject's total under a published rule.

A rule reads its own items, so that it counts those too which cleaning drops or no model may use.
"""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from osa_bridge.cohort.cells import key_of, plain_number
from osa_bridge.cohort.codes import NINES
from osa_bridge.cohort.coding import Coded, code
from osa_bridge.cohort.guessing.columns import guess_column
from osa_bridge.cohort.guessing.doubts import Doubts
from osa_bridge.cohort.guessing.missing_codes import Codes, find_codes
from osa_bridge.cohort.guessing.study import column_settings
from osa_bridge.cohort.log import Log
from osa_bridge.cohort.model import Reading, Rule, Variable, as_numbers
from osa_bridge.cohort.new_answers import read_answers
from osa_bridge.cohort.outcome import COMPARISONS, cut_off
from osa_bridge.cohort.questions import UnansweredError
from osa_bridge.cohort.scales import yes_or_no
from osa_bridge.cohort.studyfile import ColumnSpec, Study, toml_key
from osa_bridge.cohort.subsets import Selector
from osa_bridge.cohort.table import Table
from osa_bridge.cohort.variables import Predictor, column_variables, predictors
from osa_bridge.errors import InputError
from osa_bridge.wording import counted, listing


def read_rules(table: Table, given: Study, study: Study, log: Log) -> dict[str, Rule]:
    """The rules that `given` states. `study` is that file filled in."""
    if given.rules and study.grades:
        log.file(
            "read", "The study file's rules are left out: a rule needs two classes, not grades."
        )
    if not given.rules or study.grades:
        return {}
    found, stated = predictors(table, study), column_settings(table, given)
    selector, rules = Selector(study, found), {}
    for name, spec in given.rules.items():
        where = f"In the study file, at {toml_key('rules', name)}"
        if not (limit := cut_off(spec.positive.strip())):
            raise InputError(f'{where}: positive is "{spec.positive}". Give a cut-off, as ">=3".')
        for entry in (entry for entry in spec.items if spec.items.count(entry) > 1):
            raise InputError(f'{where}: "{entry}" is listed twice. Name each item once.')
        names = selector.named(spec.items, f"rules.{name}.items")
        if {study.outcome, study.id} & set(names):
            raise InputError(f"{where}: the outcome and the id cannot be among its items.")
        left_out = [n for n in names if n in study.columns and study.columns[n].role == "ignore"]
        items = [item for item in found if item.variable.name in names]
        items += _ignored_items(table, given, {n: stated[n] for n in left_out}, where)
        items = [
            _with_scores(item, stated.get(item.variable.name, ColumnSpec()), where)
            for item in items
        ]
        rules[name] = Rule(
            items=tuple(variable for variable, _ in items),
            readings={variable.name: reading for variable, reading in items},
            combine=spec.combine,
            sign=limit[0],
            cut=limit[1],
        )
        _require_reachable(rules[name], where)
    return rules


def _require_reachable(rule: Rule, where: str) -> None:
    """A mean above 33, for 0.33, would flag nobody, and any model would seem to beat it."""
    if not all(item.scores for item in rule.items):
        return
    ends = np.array([(min(item.scores), max(item.scores)) for item in rule.items])
    low, high = ends.min(), ends.max()
    if rule.combine == "sum":
        # Any item but one may be blank.
        low = ends[:, 0].clip(max=0).sum() or low
        high = ends[:, 1].clip(min=0).sum() or high
    if not COMPARISONS[rule.sign](np.round([low, high], 12), rule.cut).any():
        raise InputError(
            f"{where}: the {rule.combine} of its items runs from {low:g} to {high:g}, so nobody "
            f"is {rule.sign} {rule.cut:g}. Check positive, combine and the items' scores."
        )


def _ignored_items(
    table: Table, given: Study, specs: dict[str, ColumnSpec], where: str
) -> Iterator[Predictor]:
    columns = {name: table.columns[name].with_blanks_as(specs[name].blank) for name in specs}
    codes = find_codes(columns) if given.cleaning.guess_missing_codes else {}
    for name, column in columns.items():
        wanted, doubts = specs[name].model_copy(update={"role": "predictor"}), Doubts(name, given)
        spec = guess_column(column, wanted, codes.get(name, Codes()), doubts)
        if isinstance(spec, str):
            raise InputError(f'{where}: its item "{name}" cannot be counted ({spec}). Remove it.')
        if doubts.questions:
            raise UnansweredError(doubts.questions)
        yield from column_variables(column, spec)


def _with_scores(item: Predictor, stated: ColumnSpec, where: str) -> Predictor:
    """The item with the numbers that its answers count for. Those of words are never guessed."""
    variable, reading = item
    levels, keys = variable.levels, list(map(key_of, variable.levels))
    numbers, said = np.array(list(map(plain_number, keys))), list(map(yes_or_no, keys))
    if not levels or len(stated.scores or ()) == len(levels):
        return item
    # A reversed item is mirrored between its ends, which the answers given may not reach.
    if not np.isnan(numbers).any() and (stated.levels or not stated.reverse):
        if len(levels) == 1:
            # A second cohort may have the answers that nobody here gave.
            update = {"kind": "continuous", "levels": (), "scores": ()}
            return Predictor(variable.model_copy(update=update), reading)
        scores = variable.scores if stated.reverse else tuple(numbers.tolist())
    elif None not in said and len(set(said)) == len(said):
        levels += tuple(word for word in ("no", "yes") if yes_or_no(word) not in said)
        scores = tuple(float(yes_or_no(key_of(level)) != stated.reverse) for level in levels)
    else:
        raise InputError(
            f'{where}: its item "{variable.name}" has the answers {listing(levels, 8)}. Say what '
            f"each counts for, with levels and scores under [{toml_key('columns', variable.name)}]"
            ", and list under missing any that counts for nothing."
        )
    return Predictor(variable.model_copy(update={"levels": levels, "scores": scores}), reading)


def rules_of(table: Table, rules: dict[str, Rule], log: Log) -> dict[str, Rule]:
    """The rules whose items a second cohort has. A site need not use the same instruments."""
    usable = {}
    for name, rule in rules.items():
        columns = (
            each for item, reading in rule.readings.items() for each in reading.columns(item)
        )
        if absent := [column for column in columns if not table.find(column)]:
            log.file("read", f'The rule "{name}" is left out: there is no {listing(absent, 8)}.')
        else:
            usable[name] = rule
    return usable


def rule_totals(
    table: Table, rules: dict[str, Rule], index: pd.Index, log: Log, *, new: bool = False
) -> pd.DataFrame:
    """Each row's sum or mean of its answered items; NaN if there is none."""
    totals = {}
    for name, rule in rules.items():
        values = pd.DataFrame(
            {item.name: _values(table, item, rule.readings[item.name], new) for item in rule.items}
        )
        total = values.sum(axis=1, min_count=1) if rule.combine == "sum" else values.mean(axis=1)
        # 0.1 + 0.2 must not be above a cut-off of 0.3.
        totals[name] = total.round(12).to_numpy()
        lacking = counted(values.isna().any(axis=1).sum(), "row")
        log.file(
            "read",
            f'The rule "{name}" is positive at a {rule.combine} {rule.sign} {rule.cut:g} of '
            f"{listing(values, 30)}. It lacks some of them in {lacking}, and all in "
            f"{total.isna().sum():,}.",
        )
    return pd.DataFrame(totals, index)


def _values(table: Table, item: Variable, reading: Reading, new: bool) -> np.ndarray:
    coded = _new_answers(table, item, reading) if new else code(table, item, reading)
    answers = pd.DataFrame({item.name: coded.answers})
    values = as_numbers(answers, [item], scored=True).to_numpy()[:, 0]
    if new and item.levels and item.scores == tuple(map(plain_number, item.levels)):
        # A model takes a new number for the nearest that it knows. A rule counts it as written.
        column = table.columns[table.require(item.name, "an item of a rule")]
        written = column.spread(column.numbers)
        return np.where(np.isnan(values + written), values, written)
    return values


def _new_answers(table: Table, item: Variable, reading: Reading) -> Coded:
    new = read_answers(table, item, reading, NINES)
    if new.misfit:
        raise InputError(
            f'Column "{item.name}", an item of the study\'s rule, {new.misfit}. Write its cells '
            "as the study did."
        )
    return new.coded
