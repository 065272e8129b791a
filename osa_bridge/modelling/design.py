"""The training rows as an estimator sees them."""

from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np

from osa_bridge.modelling.splits import Mask, draw_folds, draw_sample

SEARCH_ROWS = 2_500
"""The standard protocol tunes on a stratified sample of about this many training rows."""


@dataclass(frozen=True)
class Design:
    X: Any
    """A frame, or an array where the columns' names do not matter."""
    y: np.ndarray
    groups: np.ndarray
    leak_free: bool
    options: dict[str, Any] = field(default_factory=dict)
    """Estimator parameters that describe the columns, such as their levels."""

    def rows(self, mask: Mask) -> Self:
        return replace(self, X=self.X[mask], y=self.y[mask], groups=self.groups[mask])

    def as_array(self) -> Self:
        return replace(self, X=np.asarray(self.X))

    def sample(self, rows: int, seed: int) -> Self:
        return self.rows(draw_sample(self.y, self.groups, rows, seed))

    def folds(self, seed: int) -> list[Mask]:
        return draw_folds(self.y, self.groups, 5 if self.leak_free else 10, seed)
