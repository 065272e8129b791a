"""A cleaned cohort and the codebook that says what its columns mean."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Literal, Self

import numpy as np
import pandas as pd
from pydantic import BaseModel, ConfigDict

from osa_bridge.cohort.source import Source

Kind = Literal["binary", "ordinal", "nominal", "continuous"]
Clock = Literal[12, 24]
DateOrder = Literal["day first", "month first"]

FEWEST_DESCRIBED = 5
"""A summary of fewer subjects than this comes too close to showing one of them."""
RARE_ANSWERS = "(a rare answer)"
"""The name of the indicator that such answers to an item share."""


class Variable(BaseModel):
    """One predictor."""

    model_config = ConfigDict(frozen=True)

    name: str
    label: str
    kind: Kind
    levels: tuple[str, ...] = ()
    """The possible answers, from least to most symptomatic. Empty for a continuous variable."""
    scores: tuple[float, ...] = ()
    """The number that each level stands for. Two levels may share one."""
    cut: float | None = None
    """Where the paper protocol splits a continuous variable: values at or above it are high."""
    questionnaire: str | None = None

    @property
    def dtype(self) -> pd.CategoricalDtype:
        """That of a categorical variable's answers."""
        return pd.CategoricalDtype(pd.Index(self.levels, dtype="str"), self.kind == "ordinal")


class Reading(BaseModel):
    """How a file's cells become a variable, kept so that new subjects are read alike."""

    model_config = ConfigDict(frozen=True)

    spellings: dict[str, str] = {}
    """The level that each code or case-folded answer stands for."""
    missing: tuple[str, ...] = ()
    blank: str | None = None
    """The answer that an empty cell stands for."""
    range: tuple[float, float] | None = None
    seen: tuple[float, float] | None = None
    """The lowest and highest value in the study."""
    median: float | None = None
    reverse: bool = False
    """Whether a continuous value is mirrored within its range."""
    unit: str = ""
    """The unit of the values, and of any number that is written without one."""
    skipped: str | None = None
    """The answer that stands for a question which the form skipped."""
    follows: str | None = None
    """The yes-or-no column whose no means that this question was skipped."""
    column: str | None = None
    """The column that the variable is one `choice` or one `part` of."""
    choice: str | None = None
    part: int | None = None
    hours_between: tuple[str, str] | None = None
    """The two columns of clock times that the variable is derived from."""
    clock: Clock | None = None
    years_between: tuple[str, str] | None = None
    """The two columns of dates that the variable is derived from."""
    dates: DateOrder | None = None

    def columns(self, name: str) -> tuple[str, ...]:
        """The columns that the variable of this name is read from."""
        return self.hours_between or self.years_between or (self.column or name,)

    def with_missing(self, codes: Sequence[str]) -> Self:
        return self.model_copy(update={"missing": tuple(dict.fromkeys([*self.missing, *codes]))})

    @property
    def span(self) -> tuple[float, float, float]:
        """The study's lowest, median and highest value. Format 1 kept no median."""
        low, high = self.seen or (0, 0)
        return low, self.median or (low + high) / 2, high

    @property
    def number_in_words(self) -> str:
        return "number from {:g} to {:g}".format(*self.range) if self.range else "number"


class Target(BaseModel):
    """The outcome's rule, kept so that a second cohort is classed alike."""

    model_config = ConfigDict(frozen=True)

    column: str
    positive: tuple[str, ...]
    """Levels; or, for a measured outcome, a cut-off such as `>=5` and any words beside it.

    With grades, all but the lowest, or the cut-off of each.
    """
    negative: tuple[str, ...]
    """Likewise. Without a cut-off here, the other side of the positive one is negative."""
    grades: tuple[str, ...] = ()
    """The labels from low to high. Empty for two classes."""
    measured: bool
    reading: Reading

    @property
    def classes(self) -> int:
        return len(self.grades) or 2


class LatentGroup(BaseModel):
    """Items that SHNB merges: the modal answer of `modal`, crossed with each item of `crossed`."""

    model_config = ConfigDict(frozen=True)

    modal: tuple[str, ...] = ()
    crossed: tuple[str, ...] = ()


class Rule(BaseModel):
    """An existing instrument: positive if the sum or mean of its answered items passes a cut."""

    model_config = ConfigDict(frozen=True)

    items: tuple[Variable, ...]
    readings: dict[str, Reading]
    combine: Literal["sum", "mean"]
    sign: str
    cut: float


class ScoreLimits(BaseModel):
    """What the study file asks of the points score."""

    model_config = ConfigDict(frozen=True)

    max_items: int = 5
    max_points: int = 5
    force: tuple[str, ...] = ()
    forbid: tuple[str, ...] = ()
    rising: tuple[str, ...] = ()
    """Variables on which only the higher answers can earn points."""
    falling: tuple[str, ...] = ()


class Codebook(BaseModel):
    """All that is known of a cohort apart from its rows."""

    model_config = ConfigDict(frozen=True)

    title: str
    synthetic: bool = False
    outcome: str
    positive: str
    """What counts as positive, in words, such as `mild, severe` or `>=5`."""
    withheld: dict[str, tuple[str, ...]] = {}
    """Each column's rare cells that the log or `positive` quotes, and that a report must not."""
    variables: tuple[Variable, ...]
    subsets: dict[str, tuple[str, ...]]
    latent_groups: dict[str, LatentGroup] = {}
    network_exclude: tuple[str, ...] = ()
    """Variables left out of the correlation networks."""
    distribution_items: tuple[str, ...] = ()
    """Variables whose distributions are compared between the groups. Empty: let the data choose."""
    cross_table: tuple[str, str] | None = None
    """The two variables of Table 2."""
    id: str | None = None
    """The column that names the subjects."""
    grouped_by: tuple[str, ...] = ()
    """The columns whose repeated values mark one subject or one family."""
    readings: dict[str, Reading] = {}
    decimal: Literal[".", ","] | None = None
    """The decimal mark, if the study file states it."""
    source: Source = Source()
    score_limits: ScoreLimits = ScoreLimits()
    rules: dict[str, Rule] = {}
    target: Target | None = None
    """None in format 1, which kept only `outcome` and `positive`."""

    @property
    def grades(self) -> tuple[str, ...]:
        return self.target.grades if self.target else ()


@dataclass(frozen=True)
class Cohort:
    """Labelled subjects. The tables share one index of unique subject names."""

    answers: pd.DataFrame
    """A categorical of its levels, or floats if continuous, for each variable. Blanks are NaN."""
    outcome: pd.Series
    """1 for positive and 0 for not; or the grade, counted from 0."""
    groups: pd.Series
    """Rows with one value here repeat an id or every answer, and stay on one side of a split."""
    codebook: Codebook
    strata: pd.DataFrame = field(default_factory=pd.DataFrame)
    """The columns kept for subgroups or splits, typed like `answers`. They may be no predictors."""
    totals: pd.DataFrame = field(default_factory=pd.DataFrame)
    """The total under each of the codebook's rules; NaN if no item was answered."""

    @property
    def variables(self) -> list[Variable]:
        by_name = {variable.name: variable for variable in self.codebook.variables}
        return [by_name[name] for name in self.answers.columns]

    def scores(self) -> pd.DataFrame:
        """The answers as numbers, for the methods that measure."""
        return as_numbers(self.answers, self.variables, scored=True)

    def codes(self) -> pd.DataFrame:
        """The answers as positions among their levels, for the methods that count."""
        return as_numbers(self.answers, self.variables, scored=False)

    def subset(self, name: str) -> Self:
        return replace(self, answers=self.answers[list(self.codebook.subsets[name])])

    def rows(self, mask: np.ndarray) -> Self:
        return replace(
            self,
            answers=self.answers[mask],
            outcome=self.outcome[mask],
            groups=self.groups[mask],
            strata=self.strata if self.strata.empty else self.strata[mask],
            totals=self.totals if self.totals.empty else self.totals[mask],
        )


@dataclass(frozen=True)
class Cleaned:
    """What cleaning made of a file."""

    labelled: Cohort
    """Every subject with an outcome, including those with too many blanks to analyse."""
    included: np.ndarray
    """True for each labelled subject that is analysed."""
    log: pd.DataFrame
    """One row per decision: `target` (file, subject or column), `name`, `action`, `reason`."""

    @property
    def cohort(self) -> Cohort:
        return self.labelled.rows(self.included)


def as_numbers(
    answers: pd.DataFrame, variables: Sequence[Variable], *, scored: bool
) -> pd.DataFrame:
    """Each level as its score or its position; continuous values as they are."""

    def numbers(variable: Variable) -> np.ndarray:
        column = answers[variable.name]
        if variable.kind == "continuous":
            return column.to_numpy(dtype=float)
        values = variable.scores if scored else range(len(variable.levels))
        # A blank has code -1, which picks the NaN at the end.
        return np.array([*values, np.nan])[column.cat.codes.to_numpy()]

    return pd.DataFrame({v.name: numbers(v) for v in variables}, index=answers.index)
