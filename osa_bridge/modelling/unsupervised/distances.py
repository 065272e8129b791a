"""What the clusterings and explorations measure: which columns, which rows, which subsets."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from osa_bridge import __version__
from osa_bridge.explore.space import Floats, unit_range
from osa_bridge.modelling.design import indicator_codes
from osa_bridge.modelling.splits import derived_seed
from osa_bridge.modelling.unsupervised.inputs import Inputs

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


def follows_paper(inputs: Inputs) -> bool:
    return inputs.settings.protocol == "paper"


def seed_of(inputs: Inputs) -> int:
    return derived_seed(inputs.settings.seed, 0, 2)


def _indicators(answers: pd.Series, numbers: pd.Series) -> pd.DataFrame:
    """One column for each answer given. An imputed blank is a position among those answers."""
    given = answers.cat.remove_unused_categories().cat
    position = numbers.where(answers.isna(), given.codes)
    columns = {name: position.isin(codes) for name, codes in indicator_codes(answers).items()}
    return pd.DataFrame(columns, index=answers.index, dtype=float).mask(position.isna(), axis=0)


def encoded(inputs: Inputs, numbers: pd.DataFrame) -> pd.DataFrame:
    """Under the standard protocol a nominal item becomes indicators.

    None is left out as a reference, so that any two answers lie equally far apart.
    """
    if follows_paper(inputs):
        return numbers
    nominal = [v.name for v in inputs.cohort.variables if v.kind == "nominal" and v.name in numbers]
    indicators = [_indicators(inputs.cohort.answers[name], numbers[name]) for name in nominal]
    return pd.concat([numbers.drop(columns=nominal), *indicators], axis=1)


def scaled(inputs: Inputs) -> pd.DataFrame:
    """The completed answers, each running from 0 to 1."""
    numbers = encoded(inputs, inputs.filled)
    # Two nominal answers differ in two indicators. Halved, the item weighs as much as any other.
    weights = np.where(numbers.columns.isin(inputs.filled.columns), 1, 0.5)
    return pd.DataFrame(unit_range(numbers) * weights, index=numbers.index, columns=numbers.columns)


def draw(inputs: Inputs, rows: int, most: int) -> np.ndarray:
    """The positions of at most `most` of `rows` rows, drawn without looking at the outcome."""
    return np.sort(np.random.default_rng(seed_of(inputs)).permutation(rows)[:most])


def sample(inputs: Inputs) -> Sample:
    """The paper measures raw scores. In any other cohort a column's units would decide all."""
    numbers = inputs.filled if follows_paper(inputs) else scaled(inputs)
    kept = draw(inputs, len(numbers), MOST_SUBJECTS)
    note = f"Used a seeded random sample of {len(kept):,} of the {len(numbers):,} subjects."
    return Sample(
        numbers.to_numpy(dtype=float)[kept],
        numbers.index[kept],
        inputs.cohort.outcome.to_numpy()[kept],
        [note] if len(kept) < len(numbers) else [],
    )


def subsets_of_run(inputs: Inputs) -> dict[str, set[str]]:
    return {name: set(inputs.cohort.codebook.subsets[name]) for name in inputs.settings.subsets}


def is_outermost(inputs: Inputs) -> bool:
    """Whether no other subset of the run holds all of this one's variables, and more."""
    subsets = subsets_of_run(inputs)
    return not any(subsets[inputs.subset] < other for other in subsets.values())
