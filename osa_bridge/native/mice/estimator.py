"""mice's twin: chained equations, with mice's order of draws."""

from hashlib import shake_128
from itertools import product

import numpy as np

from osa_bridge.estimators.base import Floats, Integers
from osa_bridge.estimators.factors import Factors
from osa_bridge.estimators.mice import BaseMice, Flags, alphabetical_ranks
from osa_bridge.estimators.seeds import Seed
from osa_bridge.native.mice.classes import fit_class_model
from osa_bridge.native.mice.models import Model, Problem, RandomDonor
from osa_bridge.native.mice.numbers import Matcher, Normal
from osa_bridge.native.mice.pruning import constant_columns, duplicate_columns
from osa_bridge.native.random.stream import Stream, set_seed

_HIGHEST_CORRELATION = 0.99
_PRUNED = "Imputed without some predictors, which were redundant on the observed rows"


class _Layout:
    """A working table holds the user's columns, and then each factor's contrasts."""

    def __init__(self, columns: int, factors: Factors) -> None:
        self.contrasts = {j: factor.contrasts for j, factor in factors.items()}
        self.places = [np.array([j]) for j in range(columns)]
        self.width = columns
        for j, contrasts in self.contrasts.items():
            self.places[j] = self.width + np.arange(contrasts.shape[1])
            self.width += contrasts.shape[1]
        self.design = np.concatenate(self.places)
        self.owners = np.repeat(np.arange(columns), list(map(len, self.places)))

    def table(self, X: Floats) -> Floats:
        table = np.zeros((len(X), self.width))
        table[:, : X.shape[1]] = X
        for j in self.contrasts:
            rows = np.flatnonzero(~np.isnan(X[:, j]))
            self.fill(table, rows, j, X[rows, j])
        return table

    def fill(self, table: Floats, rows: Integers, j: int, values: Floats) -> None:
        table[rows, j] = values
        if j in self.contrasts:
            table[rows[:, None], self.places[j]] = self.contrasts[j][values.astype(np.int64)]

    def predictors(self, chosen: Flags) -> Integers:
        """The table's columns that stand for the user's `chosen` ones in a regression."""
        return self.design[chosen[self.owners]]


class Mice(BaseMice):
    __doc__ = BaseMice.__doc__

    def _impute(self, X: Floats, seed: Seed) -> list[Floats]:
        self._blank, self._layout = np.isnan(X), _Layout(X.shape[1], self._discrete)
        self._ranks = {j: alphabetical_ranks(factor) for j, factor in self._discrete.items()}
        self._set_aside_redundant(X)
        tables = [self._layout.table(X) for _ in range(self.m)]
        self._table, stream = tables[0], set_seed(seed)
        self._models: dict[int, Model] = {}
        blanks = {j: rows.nonzero()[0] for j, rows in enumerate(self._blank.T) if rows.any()}
        chained = [j for j in blanks if not self._set_aside[j]]
        events: dict[str, set[int]] = {}

        def visit(table: Floats, j: int, stream: Stream, *, last: bool) -> None:
            model, pruned = self._model(table, j, stream, as_mice=True)
            self._layout.fill(table, blanks[j], j, model.draw(table, blanks[j], stream))
            if last and not self._set_aside[j]:
                for event in filter(None, (_PRUNED if pruned else None, model.warning)):
                    events.setdefault(event, set()).add(j)
            # For a lone blank, mice fits classes with no guard against separation.
            if last and table is self._table and not (j in self._ranks and len(blanks[j]) == 1):
                self._models[j] = model

        for j, table in product(chained, tables):
            self._layout.fill(
                table, blanks[j], j, self._random_donor(j).draw(table, blanks[j], stream)
            )
        for sweep, table, j in product(range(self.maxit), tables, chained):
            visit(table, j, stream, last=sweep == self.maxit - 1)
        # mice makes none of these draws, so a shared stream must not move.
        spare = stream.copy()
        for table, j in product(tables, [j for j in blanks if self._set_aside[j]]):
            visit(table, j, spare, last=True)
        for event, columns in events.items():
            self._note_columns(event, sorted(columns))
        return [table[:, : X.shape[1]].copy() for table in tables]

    def _set_aside_redundant(self, X: Floats) -> None:
        incomplete = self._blank.any(axis=0)
        constant = constant_columns(X)
        # mice looks for duplicates only among the columns that still predict something.
        in_use = self.predictors_[~(constant & incomplete)].any(axis=0) & ~constant
        duplicate = np.zeros_like(constant)
        duplicate[in_use] = duplicate_columns(X[:, in_use])
        self._set_aside = constant | duplicate
        self.predictors_[:, self._set_aside] = False
        self._note_columns("Constant, so not used as predictors", np.flatnonzero(constant))
        self._note_columns(
            "Collinear with another column, so not used as predictors", np.flatnonzero(duplicate)
        )

    def _note_columns(self, event: str, columns: Integers | list[int]) -> None:
        if len(columns):
            self._note(f"{event}: {', '.join(map(self._column_name, columns))}.")

    def _random_donor(self, j: int) -> RandomDonor:
        return RandomDonor(self._table[~self._blank[:, j], j])

    def _model(self, table: Floats, j: int, stream: Stream, *, as_mice: bool) -> tuple[Model, bool]:
        """Column j's model, and whether it lost any predictor."""
        method = self.method_[j]
        if method == "sample":
            return self._random_donor(j), False
        rows = (~self._blank[:, j]).nonzero()[0]
        candidates = self._layout.predictors(self.predictors_[j])
        # A column outside the chain feeds nothing back, so its double may predict it.
        chained = len(rows) < len(table) and not self._set_aside[j]
        highest = _HIGHEST_CORRELATION if chained else np.inf
        problem = Problem.pruned(table, rows, j, candidates, highest)
        pruned = len(problem.predictors) < len(candidates)
        if method == "pmm":
            return Matcher.fit(problem, self.ridge, self.donors, stream), pruned
        if method == "norm":
            return Normal.fit(problem, self.ridge, stream), pruned
        as_mice = as_mice and chained
        return fit_class_model(method, problem, self._ranks[j], stream, as_mice=as_mice), pruned

    def _complete(self, X: Floats) -> Floats:
        table, blank = self._layout.table(X), np.isnan(X)
        blanks = {j: rows.nonzero()[0] for j, rows in enumerate(blank.T) if rows.any()}
        # A column that was complete in training gets its model now, from the training rows alone.
        models = {
            j: self._models.get(j)
            or self._model(self._table, j, set_seed(self.seed_), as_mice=False)[0]
            for j in sorted(blanks, key=lambda j: self._set_aside[j])
        }
        draws = _own_uniforms(X, blank, self.seed_, 1 + 2 * self.maxit)
        cell = blank.cumsum().reshape(blank.shape) - 1
        for j, rows in blanks.items():
            model = models[j]
            pool = (
                RandomDonor(model.values) if isinstance(model, Matcher) else self._random_donor(j)
            )
            self._layout.fill(table, rows, j, pool.draw_by_row(table, rows, draws[cell[rows, j]]))
        for sweep, (j, model) in product(range(self.maxit), models.items()):
            rows = blanks[j]
            own = draws[cell[rows, j], 2 * sweep : 2 * sweep + 2]
            self._layout.fill(table, rows, j, model.draw_by_row(table, rows, own))
        return np.ascontiguousarray(table[:, : X.shape[1]])


def _own_uniforms(X: Floats, blank: Flags, seed: int, count: int) -> Floats:
    """`count` uniforms for each blank cell, row by row, fixed by the seed and its row's values."""
    # Equal rows must be equal bytes, which -0.0 and the many NaNs are not.
    content = (np.where(blank, np.inf, X) + 0.0).astype("<f8")
    digests = (
        shake_128(b"%d:" % seed + row.tobytes()).digest(4 * count * blanks)
        for row, blanks in zip(content, blank.sum(axis=1).tolist(), strict=True)
    )
    return np.frombuffer(b"".join(digests), "<u4").reshape(-1, count) / 2**32
