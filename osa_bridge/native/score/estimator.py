"""The points score as a scikit-learn classifier."""

from collections.abc import Hashable, Mapping, Sequence
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.utils import Tags

from osa_bridge.errors import InputError
from osa_bridge.estimators.base import Floats, Integers, LogOddsClassifier
from osa_bridge.native.score.conditions import Condition, ordered_choices, unordered_choices
from osa_bridge.native.score.search import Search
from osa_bridge.parameters import require_counts, require_nonnegative
from osa_bridge.wording import suggestion


class PointsScore(LogOddsClassifier):
    """A score to add up by hand: a few inputs, each with one condition and a few whole points.

    The inputs, their cut points and their points are chosen for the least log loss. Inputs may be
    numbers, text or Categoricals, with blanks. Each item has its own rule for a blank.

    Parameters
    ----------
    max_items : int
        The most inputs that the card may ask for.
    max_points : int
        The most points that one item may give.
    force, forbid : list of column names or positions
        Inputs that the card must use, and inputs that it must not.
    directions : dict from column name or position to 1 or -1
        With 1, only the higher answers of that input can earn points; with -1, only the lower.
    nominal : list of column names or positions
        Numeric columns that hold codes with no order. Text and unordered Categoricals need no
        mention.
    min_rows : int
        The fewest training rows that must answer on each side of a condition, and that must have
        a level for a condition to name it.
    penalty : float
        Half of this, times each item's squared log odds ratio, is added to the summed loss. The
        default only keeps risks off 0 and 1. More gives steadier cards from few rows.

    Attributes
    ----------
    points_ : DataFrame
        A row for each item: `input`, `condition`, and the `points` for meeting it.
    intercept_, slope_ : float
        The log odds are `intercept_ + slope_ * totals(X)`.
    cards_ : list
        The best card of at most 1, 2, ... `max_items` items. See `staged_decision_function`.

    Examples
    --------
    >>> X = pd.DataFrame({"tonsils": [0, 1, 2, 2, 3, 3, 4, 4], "age": [4, 9, 5, 8, 4, 9, 5, 8]})
    >>> PointsScore(max_items=1).fit(X, [0, 0, 0, 0, 1, 1, 1, 1]).points_
         input condition  points
    0  tonsils      >= 3       1
    """

    _factors_as = "codes"

    def __init__(
        self,
        max_items: int = 5,
        max_points: int = 5,
        *,
        force: Sequence[Hashable] = (),
        forbid: Sequence[Hashable] = (),
        directions: Mapping[Hashable, int] | None = None,
        nominal: Sequence[Hashable] = (),
        min_rows: int = 1,
        penalty: float = 0.04,
    ) -> None:
        self.max_items = max_items
        self.max_points = max_points
        self.force = force
        self.forbid = forbid
        self.directions = directions
        self.nominal = nominal
        self.min_rows = min_rows
        self.penalty = penalty

    def _fit(self, X: Floats, y: Integers) -> None:
        require_counts(max_items=self.max_items, max_points=self.max_points, min_rows=self.min_rows)
        require_nonnegative(self, "penalty")
        if not self.penalty:
            raise InputError("penalty is 0, so risks could reach 0 and 1. Give a number above it.")
        forced, forbidden = set(self._positions("force")), set(self._positions("forbid"))
        unordered = {j for j, factor in self.factors_.items() if not factor.ordered}
        unordered |= set(self._positions("nominal"))
        signs = self._signs(unordered)
        for j in forced & forbidden:
            raise InputError(f"{self._column_name(j)} is both forced and forbidden. Choose one.")
        if len(forced) > self.max_items:
            raise InputError(
                f"{len(forced)} inputs are forced, but max_items is {self.max_items}. "
                "Force fewer, or allow more."
            )
        inputs = {}
        for j, values in enumerate(np.ascontiguousarray(X.T)):
            if j in forbidden:
                continue
            choices = (
                unordered_choices(j, values, y, self.min_rows)
                if j in unordered
                else ordered_choices(j, values, self.min_rows, codes=j in self.factors_)
            )
            if choices.conditions:
                inputs[j] = choices
            elif j in forced:
                self._note(f"{self._column_name(j)} is forced, but varies too little to be used.")
        search = Search(
            list(inputs.values()),
            y,
            signs=[signs.get(j, 0) for j in inputs],
            forced=[j in forced for j in inputs],
            penalty=float(self.penalty),
        )
        self.cards_ = list(search.cards(self.max_items, self.max_points))
        _, self.intercept_, self.slope_ = self.cards_[-1]
        if not self.slope_:
            self._note("No card was found whose risk rises with its total.")

    def _positions(self, parameter: str) -> list[int]:
        given = getattr(self, parameter)
        if isinstance(given, str):
            raise InputError(f"{parameter} is {given!r}. Give a collection, such as [{given!r}].")
        names = [] if self._labels is None else list(self._labels)
        positions = []
        for name in () if given is None else given:
            if name in names:
                positions.append(names.index(name))
            elif isinstance(name, Integral) and 0 <= int(name) < self.n_features_in_:
                positions.append(int(name))
            else:
                hint = suggestion(str(name), map(str, names or range(self.n_features_in_)))
                raise InputError(f"{parameter} names {name!r}, which is no column. {hint}")
        return positions

    def _signs(self, unordered: set[int]) -> dict[int, int]:
        given = (self.directions or {}).values()
        signs = dict(zip(self._positions("directions"), given, strict=True))
        for j, sign in signs.items():
            if sign not in (1, -1):
                raise InputError(
                    f"The direction of {self._column_name(j)} is {sign!r}. Give 1 or -1."
                )
            if j in unordered:
                raise InputError(
                    f"{self._column_name(j)} has a direction, but its answers have no order. "
                    "Make it an ordered Categorical, or drop the direction."
                )
        return signs

    @property
    def points_(self) -> pd.DataFrame:
        names = self.terms_ if self._labels is None else self._labels
        rows = [
            (names[condition.column], self._worded(condition), points)
            for condition, points in self.cards_[-1].items
        ]
        return pd.DataFrame(rows, columns=["input", "condition", "points"])

    def _worded(self, condition: Condition) -> str:
        factor = self.factors_.get(condition.column)

        def shown(value: float) -> str:
            return str(factor.levels[int(value)]) if factor else repr(value).removesuffix(".0")

        if condition.cut is None:
            levels = ", ".join(map(shown, condition.levels))
            text = f"{'not in' if condition.negated else 'in'} {{{levels}}}"
        else:
            text = f"{'<' if condition.negated else '>='} {shown(condition.cut)}"
        return f"{text} or blank" if condition.blank else text

    def totals(self, X: ArrayLike) -> Integers:
        """Each row's points, added up."""
        inputs = self._new_inputs(X)
        return self.cards_[-1].totals(inputs)

    def _log_odds(self, X: Floats) -> Floats:
        return self.cards_[-1].log_odds(X)

    def staged_decision_function(self, X: ArrayLike) -> list[Floats]:
        """What `decision_function` would give with `max_items` of 1, 2, and so on."""
        inputs = self._new_inputs(X)
        return [card.log_odds(inputs) for card in self.cards_]

    def _validate(self, X: ArrayLike, **options: Any) -> Any:
        return super()._validate(X, ensure_all_finite="allow-nan", **options)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags
