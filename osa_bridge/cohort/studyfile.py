"""The study file: what a user says about their data. docs/study-file.md is its reference."""

import os
import re
import tomllib
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Annotated, Any, Literal, Self, cast, get_args

import tomlkit
from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    ValidationError,
    model_validator,
)
from pydantic_core import ErrorDetails

from osa_bridge.cohort.cells import DecimalMark, as_text, key_of
from osa_bridge.cohort.model import Clock, DateOrder, Kind
from osa_bridge.errors import InputError
from osa_bridge.wording import suggestion

FORMAT = 1
_WHOLE = re.compile(r"0|-?[1-9][0-9]{0,14}")


def _listed(value: object) -> object:
    return value if isinstance(value, list | tuple) else [value]


def _answer(value: object) -> object:
    return as_text(value) if isinstance(value, str | int | float) else value


def _encoding(name: str) -> str:
    try:
        "".encode(name)
    except (LookupError, ValueError):
        raise ValueError(f'"{name}" is no encoding. Give one such as "cp1251".') from None
    return name


ColumnType = Literal[Kind, "multiple"]
Names = Annotated[tuple[str, ...], BeforeValidator(_listed)]
Answer = Annotated[str, BeforeValidator(_answer)]
AnswerList = Annotated[tuple[Answer, ...], BeforeValidator(_listed)]
Share = Annotated[float, Field(ge=0, le=1)]


class Section(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    @model_validator(mode="before")
    @classmethod
    def _known_keys(cls, given: Any) -> Any:
        for key in given if isinstance(given, dict) else ():
            if key not in cls.model_fields:
                raise ValueError(f'there is no key "{key}". {suggestion(key, cls.model_fields)}')
        return given


class Described(Section):
    """What can be said of any predictor, whether read or derived."""

    label: str | None = None
    questionnaire: str | None = None
    subsets: Names = ()
    cut: float | None = None
    range: tuple[float, float] | None = None

    @model_validator(mode="after")
    def _range_rises(self) -> Self:
        if self.range and self.range[0] >= self.range[1]:
            raise ValueError("range must give the lowest value first, then the highest.")
        return self


class ColumnSpec(Described):
    """A column's settings. Those left out are worked out from its cells."""

    role: Literal["predictor", "ignore"] | None = None
    type: ColumnType | None = None
    unit: str | None = None
    parts: tuple[str, str] | None = None
    levels: AnswerList | None = None
    scores: tuple[float, ...] | None = None
    missing: AnswerList | None = None
    blank: Answer | None = None
    skipped: Answer | None = None
    follows: str | None = None
    reverse: bool = False

    @model_validator(mode="after")
    def _levels_differ(self) -> Self:
        keys = [key_of(level) for level in self.levels or ()]
        if len(set(keys)) < len(keys):
            raise ValueError("levels lists an answer twice. List each once.")
        return self


class Derived(Described):
    hours_between: tuple[str, str] | None = None
    years_between: tuple[str, str] | None = None

    @model_validator(mode="after")
    def _has_one_rule(self) -> Self:
        if bool(self.hours_between) == bool(self.years_between):
            raise ValueError("give either hours_between or years_between.")
        return self

    @property
    def sources(self) -> tuple[str, ...]:
        return self.hours_between or self.years_between or ()


class Cleaning(Section):
    max_blank_subject: Share = 0.5
    max_blank_column: Share = 0.5
    guess_missing_codes: bool = True
    group_repeated_ids: bool = True
    group_repeated_answers: bool = True
    allow_leaks: Names = ()
    min_class_size: Annotated[int, Field(ge=2)] = 10


class LatentGroupSpec(Section):
    modal: Names = ()
    crossed: Names = ()


class ScoreSpec(Section):
    max_items: Annotated[int, Field(ge=1, le=10)] = 5
    max_points: Annotated[int, Field(ge=1, le=10)] = 5
    force: Names = ()
    forbid: Names = ()
    rising: Names = ()
    falling: Names = ()


class RuleSpec(Section):
    items: Annotated[Names, Field(min_length=1)]
    combine: Literal["sum", "mean"]
    positive: Answer


class Study(Section):
    format: int = FORMAT
    title: str | None = None
    synthetic: bool = False
    outcome: str | None = None
    positive: AnswerList = ()
    negative: AnswerList = ()
    grades: AnswerList = ()
    id: str | None = None
    """None: look for one. Empty: there is none."""
    group: Names | None = None
    """None: look for a column that repeats subjects. Empty: there is none."""
    drop: Names = ()
    clock: Clock | None = None
    dates: DateOrder | None = None
    sheet: str | None = None
    header_row: Annotated[int, Field(ge=1)] | None = None
    header_rows: Annotated[int, Field(ge=1, le=10)] | None = None
    summary_rows: AnswerList | None = None
    decimal: DecimalMark | None = None
    encoding: Annotated[str, AfterValidator(_encoding)] | None = None
    dictionary: str | None = None
    events: Names | None = None
    """None: join a record's REDCap events if that needs no choice. Empty: do not join them."""
    branching: dict[str, str] = {}
    corrections: dict[str, dict[str, Answer]] = {}
    network_exclude: Names = ()
    distribution_items: Names = ()
    cross_table: tuple[str, str] | None = None
    cleaning: Cleaning = Cleaning()
    subsets: dict[str, Names] = {}
    latent_groups: dict[str, LatentGroupSpec] = {}
    score: ScoreSpec = ScoreSpec()
    rules: dict[str, RuleSpec] = {}
    derived: dict[str, Derived] = {}
    columns: dict[str, ColumnSpec] = {}


def open_study(
    path: str | os.PathLike[str] | None,
    rule: Mapping[str, object],
    drop: Sequence[str],
    **names: object,
) -> Study:
    """The study file, with the options that were given beside it. None means not given.

    `rule` holds `positive`, `negative` and `grades`, and `names` the options that name one thing.
    """
    study = Study() if path is None else read_study(Path(path))
    named = {key: str(name) for key, name in names.items() if name is not None}
    stated = {key: _texts(values) for key, values in rule.items() if values is not None}
    dropped = [*study.drop, *([drop] if isinstance(drop, str) else map(str, drop))]
    outdated: list[str] = []
    if study.outcome and key_of(named.get("outcome", study.outcome)) != key_of(study.outcome):
        # The file's own outcome must not turn into a predictor of the new one.
        dropped.append(study.outcome)
        outdated += rule
    if stated.get("grades"):
        outdated += ["positive", "negative"]
    if stated.get("positive"):
        # The file's negative values were the other side of its own positive ones.
        is_changed = study.positive not in ((), stated["positive"])
        outdated += ["grades", "negative"] if is_changed else ["grades"]
    study = study.model_copy(
        update={**dict.fromkeys(outdated, ()), **stated, **named, "drop": tuple(dropped)}
    )
    if study.grades and (study.positive or study.negative):
        raise InputError(
            "grades cannot stand beside positive or negative: the outcome has either grades or "
            "two classes. Remove one of them from the options or the study file."
        )
    return study


def _texts(values: object) -> tuple[str, ...]:
    is_several = isinstance(values, Iterable) and not isinstance(values, str)
    return tuple(map(as_text, cast(Iterable[object], values) if is_several else [values]))


def setting(*keys: str, to: object) -> str:
    """One line of a study file, such as `columns.age.unit = "years"`."""
    value: Any = _typed(to) if keys[-1] in ("levels", "missing", "negative", "grades") else to
    return f"{toml_key(*keys)} = {_toml_1_0(tomlkit.item(value).as_string())}"


def toml_key(*keys: str) -> str:
    return _toml_1_0(tomlkit.key(keys).as_string())


def _typed(value: object) -> Any:
    """Whole numbers without quotation marks, where they are listed as answers."""
    if not isinstance(value, list | tuple):
        return value
    return [int(v) if isinstance(v, str) and _WHOLE.fullmatch(v) else v for v in value]


def _toml_1_0(text: str) -> str:
    # tomlkit writes ESC as TOML 1.1 does, which tomllib cannot read.
    return re.sub(r"\\.", lambda escape: r"\u001b" if escape[0] == r"\e" else escape[0], text)


def read_study(path: Path) -> Study:
    try:
        text = path.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise InputError(
            f"The study file {path} cannot be opened: {error.strerror}. `init` drafts one."
        ) from error
    except UnicodeDecodeError as error:
        raise InputError(f"The study file {path} is not UTF-8 text. Save it as UTF-8.") from error
    study = parse_study(text, path.name)
    if study.dictionary:
        return study.model_copy(update={"dictionary": str(path.parent / study.dictionary)})
    return study


def parse_study(text: str, name: str) -> Study:
    try:
        fields = tomllib.loads(text)
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise InputError(
            f"{name} is not valid TOML: {error}. Words need straight quotation marks, as in "
            'outcome = "osa", and no key may be given twice.'
        ) from error
    if isinstance(version := fields.get("format"), int) and version > FORMAT:
        raise InputError(
            f"{name} has format {version}, and this osa_bridge reads format {FORMAT}. Upgrade it."
        )
    try:
        return Study.model_validate(fields)
    except ValidationError as error:
        raise InputError(f"{name}{_explained(error.errors()[0])}") from error


_CHOICES = {"type": get_args(ColumnType), "role": ("predictor", "ignore")}
_EXPECTED = {
    "tuple_type": "should be a list in square brackets",
    "model_type": "should be a table of keys, under a heading in square brackets",
    "dict_type": "should be a table of keys, under a heading in square brackets",
    "string_type": "should be text in quotation marks",
    "missing": "a value is missing",
}


def _explained(error: ErrorDetails) -> str:
    keys = [part for part in error["loc"] if isinstance(part, str)]
    if error["type"] == "literal_error" and keys[-1] in _CHOICES:
        given = str(error["input"])
        problem = f'"{given}" is not allowed. {suggestion(given, _CHOICES[keys[-1]])}'
    elif error["type"] == "value_error":
        problem = str(error["ctx"]["error"])
    else:
        problem = _EXPECTED.get(error["type"], error["msg"].removeprefix("Input ")) + "."
    return f", at {'.'.join(keys)}: {problem}" if keys else f": {problem}"
