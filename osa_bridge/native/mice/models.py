"""What every imputation method is given, and what it gives back."""

from typing import NamedTuple, Protocol, Self

import numpy as np
from numba import njit

from osa_bridge.estimators.base import Floats, Integers
from osa_bridge.native.mice.pruning import usable_predictors
from osa_bridge.native.random.stream import Stream, sample_with_replacement


class Model(Protocol):
    """One column's fitted model, which draws values for some rows of a table."""

    @property
    def warning(self) -> str | None:
        """What went badly in the fit, as the start of a note."""

    def draw(self, table: Floats, rows: Integers, stream: Stream) -> Floats:
        """As mice does, from its stream."""

    def draw_by_row(self, table: Floats, rows: Integers, uniforms: Floats) -> Floats:
        """From each row's own two `uniforms`, so that no row affects another."""


class Problem(NamedTuple):
    """A column to fill, the rows where it was observed, and the predictors that mice keeps."""

    table: Floats
    rows: Integers
    column: int
    predictors: Integers
    scatter: Floats
    """Of the predictors and then the column, about their `means` on those rows."""
    means: Floats

    @classmethod
    def pruned(
        cls, table: Floats, rows: Integers, column: int, candidates: Integers, highest: float
    ) -> Self:
        """Keep the usable `candidates` whose correlation with the column is below `highest`."""
        centred, means = _centre(table, rows, np.append(candidates, column))
        scatter = centred.T @ centred
        kept = usable_predictors(scatter, len(rows), highest)
        if len(kept) < len(candidates):
            block = np.append(kept, len(candidates))
            scatter, means = scatter.take(block, 0).take(block, 1), means[block]
        return cls(table, rows, column, candidates[kept], scatter, means)


class RandomDonor(NamedTuple):
    """The method "sample", with which every chain also starts: any observed value."""

    values: Floats
    warning: None = None

    def draw(self, table: Floats, rows: Integers, stream: Stream) -> Floats:
        # R doubles a lone value, which its `sample` would take for a count.
        values = self.values.repeat(2) if len(self.values) == 1 else self.values
        return values[sample_with_replacement(stream, len(values), len(rows))]

    def draw_by_row(self, table: Floats, rows: Integers, uniforms: Floats) -> Floats:
        return self.values[(uniforms[:, -1] * len(self.values)).astype(np.int64)]


@njit(cache=True, nogil=True)
def _centre(table: Floats, rows: Integers, columns: Integers) -> tuple[Floats, Floats]:
    block, means = np.empty((len(rows), len(columns))), np.zeros(len(columns))
    for i, row in enumerate(rows):
        for j, column in enumerate(columns):
            block[i, j] = table[row, column]
            means[j] += block[i, j]
    means /= len(rows)
    for i in range(len(rows)):
        for j in range(len(columns)):
            block[i, j] -= means[j]
    return block, means
