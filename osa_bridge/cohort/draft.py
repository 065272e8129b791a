"""Drafting a study file that spells out what the defaults would do."""

import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

import tomli_w

from osa_bridge.cohort.cells import number_text
from osa_bridge.cohort.log import Log
from osa_bridge.cohort.outcome import code_outcome
from osa_bridge.cohort.plan import Plan, make_plan, open_study
from osa_bridge.cohort.readers import Data, PathLike
from osa_bridge.cohort.studyfile import FORMAT, Section
from osa_bridge.cohort.table import Column
from osa_bridge.wording import listing

_CLEANING_HINTS = {
    "max_blank_subject": "leave out subjects with a larger share of blanks",
    "max_blank_column": "then leave out columns with a larger share of blanks",
    "guess_missing_codes": "read 9, 99, -9 and the like as blank where `missing` is not given",
    "group_repeated_ids": "keep rows with one id on one side of each split",
    "group_repeated_answers": "and rows that repeat every answer",
    "allow_leaks": "columns to keep although they determine the outcome",
    "min_class_size": "the fewest subjects that either class may have",
}
_COLUMNS_HINT = """\
# Each column, as it was understood. Check the types, the order of levels and the missing codes.
#   role      "predictor" or "ignore"
#   type      "binary", "ordinal", "nominal" (no order) or "continuous"
#   levels    the answers from low to high; `scores` may give the number that each stands for
#   missing   codes that mean "no answer"
#   blank     the answer that an empty cell stands for, as for a box that was not ticked
#   reverse   true where a high answer means fewer symptoms
#   subsets   the named sets of columns that it belongs to; each set is studied on its own"""
_ABOUT_THE_FILE = {
    "negative",
    "title",
    "synthetic",
    "drop",
    "sheet",
    "header_row",
    "header_rows",
    "summary_rows",
    "events",
    "decimal",
    "encoding",
}
_PASSED_ON = _ABOUT_THE_FILE | {"network_exclude", "distribution_items", "cross_table"}


def draft_study(
    data: Data,
    *,
    study: PathLike | None = None,
    outcome: str | None = None,
    positive: str | float | Sequence[object] | None = None,
    negative: str | float | Sequence[object] | None = None,
    id: str | None = None,
    drop: Sequence[str] = (),
    sheet: str | None = None,
    dictionary: PathLike | None = None,
) -> str:
    """A commented study file. Running with it untouched is the same as running without it."""
    plan = make_plan(
        data, open_study(study, outcome, positive, negative, id, drop, sheet, dictionary)
    )
    sections = [_opening(plan), _cleaning(plan), *_groups(plan), [_COLUMNS_HINT], *_columns(plan)]
    return "\n\n".join("\n".join(lines) for lines in sections) + "\n"


def _opening(plan: Plan) -> Iterator[str]:
    study, table = plan.study, plan.table
    yield f"# A study of {table.row_count:,} rows and {len(table.columns):,} columns."
    yield from map(_comment, table.notes)
    yield f"format = {FORMAT}\n"
    if plan.outcome:
        yield _line("outcome", plan.outcome)
    else:
        yield '# outcome = "..."  # required: the column that holds the diagnosis'
    if plan.outcome and study.positive:
        # A wrong value is better refused now than when the study is run.
        code_outcome(plan, plan.outcome, Log())
    if study.positive:
        yield _line("positive", study.positive)
    else:
        yield '# positive = ["..."]  # required: the values that count as positive, or ">=5"'
        if plan.outcome:
            yield _comment(f"Its values: {listing(sorted(table.columns[plan.outcome].texts))}")
    if plan.id or study.id == "":
        yield _line("id", plan.id or "")
    else:
        yield '# id = "..."  # the column that names the subjects'
    if study.dictionary:
        yield _line("dictionary", str(Path(study.dictionary).absolute()))
    yield from _lines(study.model_dump(include=_PASSED_ON, exclude_defaults=True))


def _cleaning(plan: Plan) -> Iterator[str]:
    yield "[cleaning]"
    for key, value in plan.study.cleaning.model_dump().items():
        yield f"{_line(key, value):<30} # {_CLEANING_HINTS[key]}"


def _groups(plan: Plan) -> Iterator[list[str]]:
    study = plan.study
    if study.subsets:
        yield ["[subsets]", *_lines(study.subsets)]
    if study.branching:
        yield ["[branching]", *_lines(study.branching)]
    for name, group in study.latent_groups.items():
        yield [f"[latent_groups.{_key(name)}]", *_lines(_given(group))]
    for name, derived in study.derived.items():
        yield [
            f"[derived.{_key(name)}]",
            *_lines(_given(derived) | _subsets(plan, derived.subsets)),
        ]


def _columns(plan: Plan) -> Iterator[list[str]]:
    for name, column in plan.table.columns.items():
        heading, given = f"[columns.{_key(name)}]", _given(plan.specs[name])
        if name in plan.ignored:
            given.pop("role", None)
            yield [heading, f'role = "ignore"  {_comment(plan.ignored[name])}', *_lines(given)]
        elif name in plan.predictors:
            yield [f"{heading}  {_comment(_summary(column))}", *_lines(_settings(plan, name))]
        elif given:
            yield [heading, *_lines(given)]


def _settings(plan: Plan, name: str) -> dict[str, object]:
    spec = plan.predictors[name].spec
    order = ("role", "label", "questionnaire", "type", "levels", "scores", "range", "cut", "blank")
    settings = {key: getattr(spec, key) for key in order if getattr(spec, key) is not None}
    if plan.specs[name].scores is None:
        # Left implicit, so that editing the levels needs no second edit.
        settings.pop("scores", None)
    for key, answers in (("levels", spec.levels), ("missing", spec.missing)):
        if answers is not None:
            settings[key] = [
                int(a) if re.fullmatch(r"0|-?[1-9][0-9]{0,14}", a) else a for a in answers
            ]
    return settings | {"reverse": spec.reverse} | _subsets(plan, spec.subsets)


def _subsets(plan: Plan, own: tuple[str, ...]) -> dict[str, object]:
    specs = [*plan.study.columns.values(), *plan.study.derived.values()]
    named = plan.study.subsets or any(spec.subsets for spec in specs)
    return {"subsets": own if named else ["all"]}


def _summary(column: Column) -> str:
    filled = f"{column.counts.sum():,} of {len(column.positions):,} filled"
    if column.words:
        return filled
    return f"{filled}, {number_text(column.numbers.min())} to {number_text(column.numbers.max())}"


def _given(section: Section) -> dict[str, object]:
    return section.model_dump(exclude_defaults=True)


def _lines(settings: Mapping[str, object]) -> list[str]:
    return [_line(key, value) for key, value in settings.items()]


def _line(key: str, value: object) -> str:
    return f"{_key(key)} = {_value(value)}"


def _value(value: object) -> str:
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(_value, value))}]"
    return tomli_w.dumps({"": value}).removeprefix('"" = ').removesuffix("\n")


def _key(name: str) -> str:
    return tomli_w.dumps({name: 0}).removesuffix(" = 0\n")


def _comment(text: str) -> str:
    return "# " + "".join(c if c.isprintable() else " " for c in text)
