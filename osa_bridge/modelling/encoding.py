"""From completed answers to the columns that a method is given."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, Self

import numpy as np
import pandas as pd

from osa_bridge.cohort.model import FEWEST_DESCRIBED, RARE_ANSWERS, Cohort, Variable
from osa_bridge.errors import InputError, NotEstimableError

Encoding = Literal["numbers", "scaled", "mixed", "levels", "answers"]
Indicators = dict[str, list[int]]


def _level_counts(answers: pd.Series) -> dict[Any, int]:
    """How often each level is given, in their order, and without those that never are."""
    given = pd.Categorical(answers)
    counts = np.bincount(given.codes[given.codes >= 0], minlength=len(given.categories))
    return {level: n for level, n in zip(given.categories, counts.tolist(), strict=True) if n}


def term_name(item: object, answer: str) -> str:
    """What an answer is called as a column, and in an equation."""
    return f"{item} = {answer}"


def refuse_ambiguous_names(variables: Sequence[Variable]) -> None:
    taken = {variable.name for variable in variables}
    for item in (variable for variable in variables if variable.kind == "nominal"):
        names = {term_name(item.name, answer) for answer in (*item.levels, RARE_ANSWERS)}
        for name in sorted(names & taken):
            raise InputError(
                f'"{name}" would name both an answer to "{item.name}" and another input. '
                "Rename one of the columns, or leave it out with --drop."
            )
        taken |= names


def indicator_codes(answers: pd.Series) -> Indicators:
    """Each indicator of a nominal item, with the positions, among the given answers, that it marks.

    Rare answers share one: they cannot be estimated alone, and naming one may name a subject.
    """
    columns: Indicators = {}
    for code, (level, count) in enumerate(_level_counts(answers).items()):
        shown = level if count >= FEWEST_DESCRIBED else RARE_ANSWERS
        columns.setdefault(term_name(answers.name, shown), []).append(code)
    return columns


def _against_the_commonest(answers: pd.Series, groups: pd.Series) -> tuple[str, Indicators]:
    """The reference answer, whose indicator would make the columns collinear, and the others.

    Rare answers that are few even together count as the reference. An indicator of two controls
    would clear everyone who gave such an answer.
    """
    given = answers
    if not groups.is_unique:
        given = answers[~pd.MultiIndex.from_arrays([answers, groups]).duplicated()]
    counts = np.array(list(_level_counts(given).values()))
    columns = indicator_codes(given)
    reference = max(columns, key=lambda column: counts[columns[column]].max())
    return reference, {
        column: codes
        for column, codes in columns.items()
        if column != reference and counts[codes].sum() >= FEWEST_DESCRIBED
    }


def with_indicators(numbers: pd.DataFrame, nominal: Mapping[str, Indicators]) -> pd.DataFrame:
    """Replace each nominal item, given as positions, by its indicators. A blank stays blank."""
    given = dict(zip(numbers.columns.tolist(), numbers.to_numpy(float).T, strict=True))
    columns = [(name, values) for name, values in given.items() if name not in nominal] + [
        (column, np.where(np.isnan(given[name]), np.nan, (given[name][:, None] == codes).any(1)))
        for name, indicators in nominal.items()
        for column, codes in indicators.items()
    ]
    values = np.array([values for _, values in columns]).reshape(len(columns), len(numbers))
    return pd.DataFrame(values.T, numbers.index, [name for name, _ in columns], copy=False)


@dataclass
class Encoder:
    """Gives `numbers`, numbers `scaled` to unit spread, `mixed` levels and numbers, or `levels`."""

    encoding: Encoding
    leak_free: bool
    nominal: dict[str, Indicators] = field(default_factory=dict)
    references: dict[str, str] = field(default_factory=dict)
    constant: list[str] = field(default_factory=list)
    scale: tuple[pd.Series, pd.Series] | None = None
    levels: dict[str, list[float]] = field(default_factory=dict)
    cuts: dict[str, float] = field(default_factory=dict)
    options: dict[str, Any] = field(default_factory=dict)
    """Estimator parameters that describe the columns, such as their levels."""

    def fit(self, train: Cohort, filled: pd.DataFrame) -> Self:
        variables = [variable for variable in train.variables if variable.name in filled]
        if self.encoding in ("mixed", "levels"):
            self._learn_levels(train, variables, filled)
        elif self.leak_free:
            self._learn_numbers(train, variables, filled)
        return self

    def transform(self, filled: pd.DataFrame) -> pd.DataFrame:
        X = with_indicators(filled, self.nominal)
        X = X.drop(columns=self.constant) if self.constant else X
        values = X.to_numpy(copy=True)
        if self.scale:
            centre, spread = self.scale
            values = (values - centre.to_numpy()) / spread.to_numpy()
        for name, column in zip(X.columns.tolist(), values.T, strict=True):
            if name in self.cuts:
                column[:] = column >= self.cuts[name]
            elif known := self.levels.get(name):
                # An answer that no training subject gave counts as the nearest that somebody did.
                column[:] = np.take(known, np.abs(column[:, None] - known).argmin(axis=1))
        return pd.DataFrame(values, X.index, X.columns, copy=False)

    def _learn_numbers(self, train: Cohort, variables: list[Variable], X: pd.DataFrame) -> None:
        for name in (variable.name for variable in variables if variable.kind == "nominal"):
            found = _against_the_commonest(train.answers[name], train.groups)
            self.references[name], self.nominal[name] = found
        X = with_indicators(X, self.nominal)
        self.constant = list(X.columns[np.ptp(X.to_numpy(), axis=0) == 0])
        if len(self.constant) == X.shape[1]:
            raise NotEstimableError("Every column is constant in the training rows.")
        if self.encoding == "scaled":
            X = X.drop(columns=self.constant)
            self.scale = X.mean(), X.std()

    def _learn_levels(self, train: Cohort, variables: list[Variable], X: pd.DataFrame) -> None:
        columns = dict(zip(X.columns.tolist(), X.to_numpy().T, strict=True))
        for variable in variables:
            values = columns[variable.name]
            if variable.kind != "continuous":
                known = np.unique(values) if self.leak_free else range(len(variable.levels))
                self.levels[variable.name] = list(map(float, known))
            elif self.encoding == "levels":
                stated = None if self.leak_free else variable.cut
                self.cuts[variable.name] = _above_median(values) if stated is None else stated
        self.options["levels"] = [
            [0.0, 1.0] if name in self.cuts else self.levels.get(name) for name in X
        ]
        if self.encoding == "levels" and train.codebook.latent_groups and not self.leak_free:
            self.options["groups"] = _named_groups(train, X.columns)


def _above_median(values: np.ndarray) -> float:
    """The lowest value that counts as high."""
    above = values[values > np.median(values)]
    return float(above.min() if len(above) else values.max())


def _named_groups(cohort: Cohort, columns: pd.Index) -> list[dict[str, list[int]]]:
    position = {name: index for index, name in enumerate(columns)}
    return [
        {role: [position[name] for name in names] for role, names in group.model_dump().items()}
        for group in cohort.codebook.latent_groups.values()
        if position.keys() >= {*group.modal, *group.crossed}
    ]
