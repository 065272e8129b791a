"""Stratified splits, folds and samples that never part the rows of a group."""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from osa_bridge.cohort.model import FEWEST_DESCRIBED, Cohort
from osa_bridge.errors import InputError, NotEstimableError
from osa_bridge.results.manifest import Settings

Mask = NDArray[np.bool_]

FINAL = 0
"""The split number of a task that fits a final model, on every subject."""
MOST_HELD_OUT = 100
FEWEST_SAMPLED = 50
"""A sample is enlarged until it holds about this many of the rarer class."""


def derived_seed(seed: int, *purpose: int) -> int:
    """An independent seed that R's `set.seed` accepts."""
    return int(np.random.SeedSequence([seed, *purpose]).generate_state(1)[0] >> 1)


def _random_positions(outcome: ArrayLike, groups: ArrayLike, seed: int) -> NDArray[np.float64]:
    """Spread each class evenly over (0, 1) in random order, with a group's rows at one point."""
    member_of, _ = pd.factorize(np.asarray(groups))
    sizes = np.bincount(member_of)
    classes = (np.bincount(member_of, weights=np.asarray(outcome)) / sizes + 0.5).astype(int)
    order = np.random.default_rng(seed).permutation(len(sizes))
    positions = np.empty(len(sizes))
    for stratum in (order[classes[order] == each] for each in np.unique(classes)):
        positions[stratum] = (sizes[stratum].cumsum() - sizes[stratum] / 2) / sizes[stratum].sum()
    return positions[member_of]


def training_rows(cohort: Cohort, test: Mask) -> Mask:
    """The rows outside the test set, less any of a child who is also in it, as at two sites."""
    return ~cohort.groups.isin(cohort.groups[test]).to_numpy()


def held_out_values(cohort: Cohort, column: str) -> dict[str, Mask]:
    """The rows of each site or period. Those with a blank or a rare value are only trained on."""
    values = cohort.strata[column]
    counts = values.value_counts(sort=False).sort_index()
    tested = counts.index[counts >= FEWEST_DESCRIBED]
    if not 2 <= len(tested) <= MOST_HELD_OUT or 2 * counts[tested].sum() < len(values):
        raise InputError(
            f"--split-by needs from 2 to {MOST_HELD_OUT} sites or periods that hold most subjects, "
            f'each with {FEWEST_DESCRIBED} or more. "{column}" has {len(tested):,}, with '
            f"{counts[tested].sum():,} of {len(values):,} subjects. Add a column that groups its "
            "values, such as the year of a date."
        )
    test_sets = {
        value if isinstance(value, str) else f"{value:.15g}": values.eq(value).to_numpy()
        for value in tested
    }
    for value, test in test_sets.items():
        if cohort.outcome[training_rows(cohort, test)].nunique() < cohort.outcome.nunique():
            raise InputError(
                f'Without "{column}" = {value}, one of the outcomes has no subject to learn from. '
                "Leave out --split-by."
            )
    return test_sets


def draw_test_sets(cohort: Cohort, settings: Settings) -> dict[int, Mask]:
    """The test rows of each split, numbered from 1. Every method and engine gets the same."""
    if settings.split_by:
        return dict(enumerate(held_out_values(cohort, settings.split_by).values(), start=1))
    test_sets = {}
    for split in range(1, settings.splits + 1):
        seed = derived_seed(settings.seed, split)
        test = _random_positions(cohort.outcome, cohort.groups, seed) < settings.test_share
        if min(cohort.outcome[side].nunique() for side in (test, ~test)) < cohort.outcome.nunique():
            raise InputError(
                f"Split {split} would leave one side without every outcome, because too few "
                "subjects are distinct: rows that repeat an id or every answer must stay "
                "together. Check the id column, or add subjects."
            )
        test_sets[split] = test
    return test_sets


def draw_folds(outcome: ArrayLike, groups: ArrayLike, count: int, seed: int) -> list[Mask]:
    """The held-out rows of each fold. There are fewer folds if a class is too small for `count`."""
    outcome = np.asarray(outcome)
    count = min(count, int(np.bincount(outcome, minlength=2).min()))
    fold_of = (_random_positions(outcome, groups, seed) * count).astype(int)
    folds = [fold_of == fold for fold in np.unique(fold_of)]
    if any(len(np.unique(outcome[~fold])) <= max(1, outcome.max()) for fold in folds):
        raise NotEstimableError("A class has too few distinct training rows to cross-validate.")
    return folds


def draw_sample(outcome: ArrayLike, groups: ArrayLike, rows: int, seed: int) -> Mask:
    """About `rows` rows with the same share of cases, or all rows if there are no more."""
    counts = np.bincount(np.asarray(outcome), minlength=2)
    share = max(rows / counts.sum(), FEWEST_SAMPLED / counts[counts > 0].min())
    # A seed of its own, so that folds drawn from `seed` are independent of the sample.
    return _random_positions(outcome, groups, derived_seed(seed, rows)) < share


def model_seed(settings: Settings, split: int | None) -> int:
    """The seed of a split's imputers and estimators, or with None of the whole cohort's."""
    return derived_seed(settings.seed, split or 0, 1)
