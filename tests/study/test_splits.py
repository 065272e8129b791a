from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from osa_bridge.cohort import synthetic_cohort
from osa_bridge.errors import InputError, NotEstimableError
from osa_bridge.modelling.splits import draw_folds, draw_sample, draw_test_sets
from osa_bridge.study.options import choose_settings


def draw(cohort, **choices):
    settings = choose_settings(cohort.codebook, protocol="paper", engine="native", **choices)
    return draw_test_sets(cohort, settings)


def test_each_split_of_the_papers_cohort_tests_32_patients_and_20_controls():
    cohort = synthetic_cohort().cohort
    test_sets = draw(cohort)
    assert [np.bincount(cohort.outcome[test]).tolist() for test in test_sets.values()] == [
        [20, 32]
    ] * 10
    assert len({test.tobytes() for test in test_sets.values()}) == 10


def test_fewer_splits_are_the_first_of_more_and_another_seed_gives_others(cleaned):
    assert (draw(cleaned.cohort, splits=2)[2] == draw(cleaned.cohort, splits=5)[2]).all()
    assert (draw(cleaned.cohort, seed=1)[2] != draw(cleaned.cohort, seed=2)[1]).any()


@given(st.integers(0, 10_000), st.integers(20, 80))
def test_a_family_is_never_parted(seed, families):
    rng = np.random.default_rng(seed)
    family, outcome = rng.integers(families, size=300), rng.integers(2, size=300)
    folds = draw_folds(outcome, family, 5, seed)
    assert (np.sum(folds, axis=0) == 1).all()
    for side in [*folds, draw_sample(outcome, family, 150, seed)]:
        assert not set(family[side]) & set(family[~side])


def test_a_cohort_whose_cases_are_one_family_is_refused(cleaned):
    cohort = cleaned.cohort
    family = pd.Series(np.where(cohort.outcome, -1, np.arange(len(cohort.outcome))))
    with pytest.raises(InputError, match="too few subjects are distinct"):
        draw(replace(cohort, groups=family))


def test_a_class_of_one_row_cannot_be_cross_validated():
    with pytest.raises(NotEstimableError):
        draw_folds([0, 0, 0, 1], range(4), 5, seed=0)


def test_a_sample_grows_to_keep_fifty_of_a_rare_class():
    outcome = (np.arange(10_000) < 100).astype(int)
    sample = draw_sample(outcome, np.arange(10_000), 1_000, seed=0)
    assert np.bincount(outcome[sample]).tolist() == [4_950, 50]
