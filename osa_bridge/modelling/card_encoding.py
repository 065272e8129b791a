"""From answers, with their blanks, to a points score's columns; and its conditions back to words.

A card names only answers that many subjects gave, so that it can be shared as it stands.
"""

import operator
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import pandas as pd

from osa_bridge.cohort.model import FEWEST_DESCRIBED, Cohort, Reading, Variable
from osa_bridge.modelling.encoding import Encoder

if TYPE_CHECKING:
    from osa_bridge.native.score.conditions import Condition

_NUMBER_WORDS = {
    "{} or more": operator.ge,
    "under {}": operator.lt,
    "{} or less": operator.le,
    "over {}": operator.gt,
}


class CardEncoder(Encoder):
    """Gives a measurement as it is written, and an answer as a code that rare ones share."""

    def fit(self, train: Cohort, filled: pd.DataFrame) -> Self:
        self.variables, self._readings = train.variables, train.codebook.readings
        self._common = {
            v.name: train.groups.groupby(train.answers[v.name], observed=False).nunique().to_numpy()
            >= FEWEST_DESCRIBED
            for v in self.variables
            if v.levels
        }
        self._codes = {v.name: _codes(v, self._common[v.name]) for v in self.variables if v.levels}
        self._mirrors = {
            name: sum(reading.range)
            for name, reading in self._readings.items()
            if reading.reverse and reading.range
        }
        self.options = self._options(train)
        return self

    def _options(self, train: Cohort) -> dict[str, Any]:
        wanted = train.codebook.score_limits

        def places(names: tuple[str, ...]) -> list[int]:
            return [place for place, v in enumerate(self.variables) if v.name in names]

        return {
            "max_items": wanted.max_items,
            "max_points": wanted.max_points,
            "force": places(wanted.force),
            "forbid": places(wanted.forbid),
            "directions": {
                place: -sign if self.variables[place].name in self._mirrors else sign
                for names, sign in ((wanted.rising, 1), (wanted.falling, -1))
                for place in places(names)
            },
            "nominal": [place for place, v in enumerate(self.variables) if v.kind == "nominal"],
            "min_rows": FEWEST_DESCRIBED,
        }

    def transform(self, filled: pd.DataFrame) -> pd.DataFrame:
        values = filled.to_numpy(dtype=float, copy=True)
        for name, column in zip(filled, values.T, strict=True):
            if name in self._codes:
                answered = ~np.isnan(column)
                column[answered] = self._codes[name][column[answered].astype(np.int64)]
            elif name in self._mirrors:
                # Mirroring twice leaves an error, which could put a value on a cut's wrong side.
                column[:] = (self._mirrors[name] - column).round(9)
        return pd.DataFrame(values, filled.index, filled.columns)

    def worded(self, condition: "Condition") -> str:
        """Which answers meet the condition, such as `3 or more`, and which gaps are no blanks."""
        variable = self.variables[condition.column]
        reading = self._readings.get(variable.name, Reading())
        if variable.levels:
            text = self._levels_worded(variable, condition)
        else:
            amount = f"{condition.cut:.15g} {reading.unit.partition(':')[0]}".rstrip()
            text = f"under {amount}" if condition.negated else f"{amount} or more"
        if reading.blank is not None:
            text += f"; left empty, it counts as {reading.blank}"
        if reading.skipped is not None and not reading.choice:
            text += f"; if it was not to be asked, it counts as {reading.skipped}"
        return text

    def _levels_worded(self, variable: Variable, condition: "Condition") -> str:
        levels, common = np.array(variable.levels, dtype=object), self._common[variable.name]
        codes = self._codes[variable.name]
        met = condition.met_by(codes)
        if condition.cut is not None:
            edge = levels[np.where(common & (codes >= condition.cut), codes, np.inf).argmin()]
            numbers = pd.Series(pd.to_numeric(levels, errors="coerce"), levels)
            on_a_scale = len(levels) > 2 and numbers.notna().all()
            for words, compare in _NUMBER_WORDS.items():
                if on_a_scale and (compare(numbers, numbers[edge]) == met).all():
                    return words.format(edge)
            if not (common[met].all() or common[~met].all()):
                return f"lower than “{edge}”" if condition.negated else f"“{edge}” or higher"
        return _either(levels[met]) if common[met].all() else f"any but {_either(levels[~met])}"


def _codes(variable: Variable, common: np.ndarray) -> np.ndarray:
    """Each level's code. Rare ones share one, or on a scale take that of the level below."""
    if variable.kind == "nominal":
        return np.where(common, np.arange(len(common)), -1.0)
    scores = np.array(variable.scores)
    return np.searchsorted(np.unique(scores[common]), scores, side="right").astype(float)


def _either(levels: np.ndarray) -> str:
    *first, last = (f"“{level}”" for level in levels)
    return f"{', '.join(first)} or {last}" if first else last
