"""What a clustering or an exploration measures: which columns, which rows, which subsets."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from osa_bridge import __version__
from osa_bridge.cohort.model import Cohort
from osa_bridge.explore.space import Floats, unit_range
from osa_bridge.modelling.encoding import indicator_codes, with_indicators
from osa_bridge.modelling.splits import derived_seed
from osa_bridge.results.manifest import Settings
from osa_bridge.results.schema import FitKey

IMPLEMENTATION = f"osa_bridge {__version__}"
MOST_SUBJECTS = 2000
"""A distance matrix grows with the square of the rows, so a larger cohort is sampled."""


@dataclass(frozen=True)
class Sample:
    """The subjects whose distances are taken."""

    X: Floats
    subjects: pd.Index
    truth: np.ndarray
    notes: list[str]


@dataclass(frozen=True)
class Inputs:
    """One subset of the cohort, for a method that uses every subject at once."""

    key: FitKey
    cohort: Cohort
    """The analysed subjects, with the subset's variables."""
    labelled: Cohort
    """The same, with the subjects who have too many blanks to analyse."""
    filled: pd.DataFrame
    """The scores with their blanks imputed. The standard protocol numbers nominal levels from 0."""
    settings: Settings

    @property
    def seed(self) -> int:
        return derived_seed(self.settings.seed, 0, 2)

    @property
    def subsets(self) -> dict[str, set[str]]:
        return {name: set(self.cohort.codebook.subsets[name]) for name in self.settings.subsets}

    @property
    def is_outermost(self) -> bool:
        """Whether no other subset of the run holds all of this one's variables, and more."""
        return not any(self.subsets[self.key.subset] < other for other in self.subsets.values())

    def encoded(self, numbers: pd.DataFrame) -> pd.DataFrame:
        """Under the standard protocol a nominal item becomes indicators.

        None is left out as a reference, so that any two answers lie equally far apart.
        """
        if not self.settings.leak_free:
            return numbers
        nominal, numbers = {}, numbers.copy(deep=False)
        for name in (v.name for v in self.cohort.variables if v.kind == "nominal"):
            if name in numbers:
                answers = self.cohort.answers[name].cat.remove_unused_categories()
                # An imputed blank is a position among the answers given, and so must the rest be.
                numbers[name] = numbers[name].where(answers.isna(), answers.cat.codes)
                nominal[name] = indicator_codes(answers)
        return with_indicators(numbers, nominal)

    def scaled(self) -> pd.DataFrame:
        """The completed answers, each running from 0 to 1."""
        numbers = self.encoded(self.filled)
        scaled = unit_range(numbers)
        # Two nominal answers differ in two indicators. Halved, the item weighs as any other.
        scaled[:, ~numbers.columns.isin(self.filled.columns)] /= 2
        return pd.DataFrame(scaled, numbers.index, numbers.columns, copy=False)

    def draw(self, rows: int, most: int) -> np.ndarray:
        """The positions of at most `most` of `rows` rows, drawn without looking at the outcome."""
        return np.sort(np.random.default_rng(self.seed).permutation(rows)[:most])

    def sample(self) -> Sample:
        """The paper measures raw scores. In any other cohort a column's units would decide all."""
        numbers = self.scaled() if self.settings.leak_free else self.filled
        kept = self.draw(len(numbers), MOST_SUBJECTS)
        note = f"Used a seeded random sample of {len(kept):,} of the {len(numbers):,} subjects."
        return Sample(
            numbers.to_numpy(dtype=float)[kept],
            numbers.index[kept],
            self.cohort.outcome.to_numpy()[kept],
            [note] if len(kept) < len(numbers) else [],
        )
