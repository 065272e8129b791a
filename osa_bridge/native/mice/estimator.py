"""mice's twin: chained predictive mean matching, with mice's order of draws."""

from hashlib import shake_128

import numpy as np

from osa_bridge.estimators.base import Floats, Integers
from osa_bridge.estimators.mice import BaseMice, Flags
from osa_bridge.estimators.seeds import lasting_seed, resolve_seed
from osa_bridge.native.mice.matching import Matcher, fit_matcher
from osa_bridge.native.mice.pruning import constant_columns, duplicate_columns
from osa_bridge.native.random.stream import Stream, sample_with_replacement, set_seed

_HIGHEST_CORRELATION = 0.99


class Mice(BaseMice):
    """`mice(m = 1, method = "pmm")`; see `BaseMice` for the parameters.

    Where mice leaves a constant or duplicate column blank, this fills it after the last sweep.
    `transform` completes each new row on its own, from the training rows' regressions and donors.
    """

    def _fit(self, X: Floats) -> Floats:
        self.table_, self.blank_ = np.ascontiguousarray(X), np.isnan(X)
        seed = resolve_seed(self.random_state)
        self.seed_ = lasting_seed(seed)
        self.predictors_ = self.predictors(X)
        self._set_aside_redundant()
        self.matchers_: dict[int, Matcher] = {}
        stream, incomplete = set_seed(seed), self.blank_.any(axis=0)
        chained = np.flatnonzero(incomplete & ~self.set_aside_)
        for j in chained.tolist():
            blank = self.blank_[:, j]
            observed = self.table_[~blank, j]
            picks = sample_with_replacement(stream, len(observed), blank.sum())
            self.table_[blank, j] = observed[picks]
        for j in [*np.tile(chained, self.maxit), *np.flatnonzero(incomplete & self.set_aside_)]:
            matcher = self.matchers_[j] = self._matcher(j, stream)
            rows = self.blank_[:, j].nonzero()[0]
            nearness = sample_with_replacement(stream, self._pool(matcher), len(rows))
            self.table_[rows, j] = matcher.values[matcher.donors(self.table_, rows, nearness)]
        self._note_regressions()
        return self.table_.copy()

    def _set_aside_redundant(self) -> None:
        incomplete = self.blank_.any(axis=0)
        constant = constant_columns(self.table_)
        # mice looks for duplicates only among the columns that still predict something.
        in_use = self.predictors_[~(constant & incomplete)].any(axis=0) & ~constant
        duplicate = np.zeros_like(constant)
        duplicate[in_use] = duplicate_columns(self.table_[:, in_use])
        self.set_aside_ = constant | duplicate
        self.predictors_[:, self.set_aside_] = False
        self._note_event("Constant, so not used as predictors", np.flatnonzero(constant))
        self._note_event(
            "Collinear with another column, so not used as predictors", np.flatnonzero(duplicate)
        )

    def _note_regressions(self) -> None:
        offered = self.predictors_.sum(axis=1)
        last = [(j, matcher) for j, matcher in self.matchers_.items() if not self.set_aside_[j]]
        self._note_event(
            "Imputed without some predictors, which were redundant on the observed rows",
            [j for j, matcher in last if len(matcher.predictors) < offered[j]],
        )
        self._note_event(
            "Imputed with a ridge penalty, as the regression was nearly singular",
            [j for j, matcher in last if matcher.ridged],
        )

    def _note_event(self, event: str, columns: Integers | list[int]) -> None:
        if len(columns):
            self.notes_.append(f"{event}: {', '.join(map(self._column_name, columns))}.")

    def _pool(self, matcher: Matcher) -> int:
        return min(self.donors, len(matcher.values))

    def _matcher(self, j: int, stream: Stream) -> Matcher:
        rows, candidates = (~self.blank_[:, j]).nonzero()[0], self.predictors_[j].nonzero()[0]
        # A column outside the chain feeds nothing back, so its double may predict it.
        chained = len(rows) < len(self.table_) and not self.set_aside_[j]
        highest = _HIGHEST_CORRELATION if chained else np.inf
        return fit_matcher(self.table_, rows, j, candidates, highest, self.ridge, stream)

    def _complete(self, X: Floats) -> Floats:
        table, blank = np.ascontiguousarray(X), np.isnan(X)
        wanted = np.flatnonzero(blank.any(axis=0)).tolist()
        # A column that was complete in training gets its model now, from the training rows alone.
        matchers = {
            j: self.matchers_.get(j) or self._matcher(j, set_seed(self.seed_)) for j in wanted
        }
        draws = _own_uniforms(table, blank, self.seed_, 1 + 2 * self.maxit)
        cell = blank.cumsum().reshape(blank.shape) - 1
        for j, matcher in matchers.items():
            start = draws[cell[blank[:, j], j], -1] * len(matcher.values)
            table[blank[:, j], j] = matcher.values[start.astype(int)]
        for sweep in range(self.maxit):
            for j in sorted(wanted, key=lambda j: self.set_aside_[j]):
                matcher, rows = matchers[j], blank[:, j].nonzero()[0]
                near, tie = draws[cell[rows, j], 2 * sweep : 2 * sweep + 2].T
                places = matcher.donors(table, rows, (near * self._pool(matcher)).astype(np.int64))
                table[rows, j] = matcher.values[_among_equals(matcher.scores, places, tie)]
        return table


def _own_uniforms(X: Floats, blank: Flags, seed: int, count: int) -> Floats:
    """`count` uniforms for each blank cell, row by row, fixed by the seed and its row's values."""
    # Equal rows must be equal bytes, which -0.0 and the many NaNs are not.
    content = (np.where(blank, np.inf, X) + 0.0).astype("<f8")
    digests = (
        shake_128(b"%d:" % seed + row.tobytes()).digest(4 * count * blanks)
        for row, blanks in zip(content, blank.sum(axis=1).tolist(), strict=True)
    )
    return np.frombuffer(b"".join(digests), "<u4").reshape(-1, count) / 2**32


def _among_equals(ascending: Floats, places: Integers, uniforms: Floats) -> Integers:
    """Any donor with the same score. A frozen order would give every new row the same few."""
    first = np.searchsorted(ascending, ascending[places], "left")
    end = np.searchsorted(ascending, ascending[places], "right")
    return first + (uniforms * (end - first)).astype(np.int64)
