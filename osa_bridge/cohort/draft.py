"""Writing out a filled-in study file, with comments and any open questions."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

import numpy as np

from osa_bridge.cohort.cells import number_text, plain_number
from osa_bridge.cohort.guessing.outcome import likely_grades
from osa_bridge.cohort.guessing.study import Guess, column_settings, guess
from osa_bridge.cohort.questions import Question
from osa_bridge.cohort.readers import Data, PathLike, read_table
from osa_bridge.cohort.studyfile import (
    FORMAT,
    ColumnSpec,
    Section,
    Study,
    open_study,
    setting,
    toml_key,
)
from osa_bridge.cohort.table import Column, Table
from osa_bridge.wording import listing

QUESTION_MARK = "# QUESTION:"
GRADES_MARK = "# The outcome may have grades."
_CLEANING_HINTS = {
    "max_blank_subject": "leave out subjects with a larger share of blanks",
    "max_blank_column": "then leave out columns with a larger share of blanks",
    "guess_missing_codes": "read 9, 99, -9 and the like as blank where `missing` is not given",
    "group_repeated_ids": "keep rows with one id on one side of each split",
    "group_repeated_answers": "and rows that repeat every answer",
    "allow_leaks": "columns to keep although they determine the outcome",
    "min_class_size": "the fewest subjects that a class or grade may have",
}
_COLUMNS_HINT = """\
# Each column, as it was understood. Check the types, the order of levels and the missing codes.
#   role      "predictor" or "ignore"
#   type      "binary", "ordinal", "nominal" (no order), "continuous" or "multiple" (ticks)
#   levels    the answers from low to high; `scores` may give the number that each stands for
#   unit      that of a measurement; cells that state another are converted
#   missing   codes that mean "no answer"
#   blank     the answer that an empty cell stands for, as for a box that was not ticked
#   skipped   the answer that stands for a question which the form skipped
#   reverse   true where a high answer means fewer symptoms
#   subsets   the named sets of columns that it belongs to; each set is studied on its own"""
_WRITTEN_APART = {"format", "outcome", "positive", "negative", "id", "group", "dictionary"}
_WRITTEN_APART |= {"grades", "cleaning", "latent_groups", "derived", "columns"}
_COLUMN_KEYS = ["role", "label", "questionnaire", "type", "unit", "parts", "levels", "scores"]
_COLUMN_KEYS += ["range", "cut", "blank", "skipped", "follows", "missing", "reverse"]


def draft_study(
    data: Data,
    *,
    study: PathLike | None = None,
    outcome: str | None = None,
    positive: str | float | Sequence[object] | None = None,
    negative: str | float | Sequence[object] | None = None,
    grades: str | Sequence[object] | None = None,
    id: str | None = None,
    drop: Sequence[str] = (),
    sheet: str | None = None,
    dictionary: PathLike | None = None,
) -> str:
    """The text of a commented study file that says how each column is read.

    Running with it untouched is the same as running without it. Any question about the file
    stands near its top, with each answer as a line to uncomment.

    Parameters
    ----------
    data, study, outcome, positive, negative, grades, id, drop, sheet, dictionary
        As for `load_cohort`. The outcome may be left for later.

    Examples
    --------
    >>> text = draft_study("clinic.csv", outcome="ahi", positive=">=5")  # doctest: +SKIP
    """
    rule = {"positive": positive, "negative": negative, "grades": grades}
    given = open_study(
        study, rule, drop, outcome=outcome, id=id, sheet=sheet, dictionary=dictionary
    )
    table = read_table(data, given)
    guessed = guess(table, given, complete=False)
    sections = [
        _opening(table, given, guessed),
        *map(_question, guessed.questions),
        _cleaning(given),
        *_tables(given, guessed),
        *_columns(table, given, guessed),
    ]
    return "\n\n".join("\n".join(lines) for lines in sections) + "\n"


def _opening(table: Table, given: Study, guessed: Guess) -> Iterator[str]:
    study = guessed.study
    yield f"# A study of {table.row_count:,} rows and {len(table.columns):,} columns."
    yield from map(_comment, table.notes)
    yield f"format = {FORMAT}\n"
    if study.outcome:
        yield setting("outcome", to=study.outcome)
    else:
        yield '# outcome = "..."  # required: the column that holds the diagnosis'
    if given.grades:
        yield setting("grades", to=given.grades)
    elif given.positive:
        yield setting("positive", to=given.positive)
    else:
        yield '# positive = ["..."]  # required: the values that count as positive, or ">=5"'
        if study.outcome in table.columns:
            yield _comment(f"Its values: {listing(sorted(table.columns[study.outcome].texts))}")
    if given.negative:
        yield setting("negative", to=given.negative)
    elif study.negative and study.outcome not in guessed.doubted:
        # As a setting it would outlive an edit of `positive`, and leave subjects with no outcome.
        yield _comment(f"That makes these negative: {', '.join(study.negative)}")
    outcome = table.columns.get(study.outcome or "")
    if outcome and not given.grades and (grades := likely_grades(outcome)):
        yield f"{GRADES_MARK} To study them, put this in place of positive and negative:"
        yield f"# {setting('grades', to=grades)}"
    if study.id or given.id == "":
        yield setting("id", to=study.id or "")
    else:
        yield '# id = "..."  # the column that names the subjects'
    if given.group is not None or (study.group and "" not in guessed.doubted):
        yield setting("group", to=study.group)
    elif "" not in guessed.doubted:
        yield '# group = "..."  # a column whose rows stay on one side of each split'
    if study.dictionary:
        yield setting("dictionary", to=str(Path(study.dictionary).absolute()))
    rest = study.model_dump(exclude=_WRITTEN_APART, exclude_defaults=True)
    yield from _lines({key: value for key, value in rest.items() if not isinstance(value, dict)})


def _question(question: Question) -> Iterator[str]:
    yield f"{QUESTION_MARK}{_comment(question.doubt)[1:]}"
    for meaning, lines in question.answers.items():
        yield _comment(f"  {meaning}, uncomment:")
        yield from (f"# {line}" for line in lines.split("\n"))


def _cleaning(study: Study) -> Iterator[str]:
    yield "[cleaning]"
    for key, value in study.cleaning.model_dump().items():
        yield f"{setting(key, to=value):<30} # {_CLEANING_HINTS[key]}"


def _tables(given: Study, guessed: Guess) -> Iterator[list[str]]:
    for key, value in given.model_dump(exclude=_WRITTEN_APART, exclude_defaults=True).items():
        if isinstance(value, dict):
            yield from _table(value, key)
    for name, group in given.latent_groups.items():
        yield from _table(_given(group), "latent_groups", name)
    for name, derived in guessed.study.derived.items():
        yield from _table(
            _given(derived) | _subsets(given, guessed, derived.subsets), "derived", name
        )


def _table(settings: Mapping[str, object], *keys: str) -> Iterator[list[str]]:
    inner = {key: value for key, value in settings.items() if isinstance(value, dict)}
    if not inner:
        yield [f"[{toml_key(*keys)}]", *_lines(settings)]
    for key, value in inner.items():
        yield from _table(value, *keys, key)


def _columns(table: Table, given: Study, guessed: Guess) -> Iterator[list[str]]:
    if table.questions:
        yield ["# The columns depend on the answers above, and are worked out when the study runs."]
        for name, spec in given.columns.items():
            yield from _table(_given(spec), "columns", name)
        return
    yield [_COLUMNS_HINT]
    for name, stated in column_settings(table, given).items():
        spec, heading = guessed.study.columns[name], f"[columns.{toml_key(name)}]"
        remarks = "; ".join(guessed.remarks[name])
        if name in guessed.doubted or not spec.role:
            # An answer names the column at the top of the file, where a heading here would clash.
            if own := _given(stated):
                yield [heading, *_lines(own)]
            elif name == guessed.study.outcome and spec.missing and name not in guessed.doubted:
                yield [heading, setting("missing", to=spec.missing)]
        elif spec.role == "ignore":
            own = _given(stated.model_copy(update={"role": None}))
            yield [heading, f'role = "ignore"  {_comment(remarks)}', *_lines(own)]
        else:
            summary = "; ".join(filter(None, [_summary(table.columns[name]), remarks]))
            subsets = _lines(_subsets(given, guessed, spec.subsets))
            yield [f"{heading}  {_comment(summary)}", *_settings(spec, stated), *subsets]


def _settings(spec: ColumnSpec, stated: ColumnSpec) -> Iterator[str]:
    for key in _COLUMN_KEYS:
        if (value := getattr(spec, key)) is None:
            continue
        if key != "scores" or stated.scores:
            yield setting(key, to=value)
        elif value not in (tuple(range(len(value))), tuple(map(plain_number, spec.levels or ()))):
            # Only shown, so that editing the levels needs no second edit.
            yield f"# {setting(key, to=value)}"


def _subsets(given: Study, guessed: Guess, own: tuple[str, ...]) -> dict[str, object]:
    specs = [*given.columns.values(), *given.derived.values()]
    named = given.subsets or any(spec.subsets for spec in specs)
    # A column that is still in question has no line here, and would be left out of "all".
    return {"subsets": own if named or guessed.questions else ["all"]}


def _summary(column: Column) -> str:
    filled = f"{column.filled:,} of {len(column.positions):,} filled"
    if not len(column.texts) or np.isnan(column.numbers).any():
        return filled
    return f"{filled}, {number_text(column.numbers.min())} to {number_text(column.numbers.max())}"


def _given(section: Section) -> dict[str, object]:
    return section.model_dump(exclude_defaults=True)


def _lines(settings: Mapping[str, object]) -> list[str]:
    return [setting(key, to=value) for key, value in settings.items()]


def _comment(text: str) -> str:
    return "# " + "".join(c if c.isprintable() else " " for c in text)
