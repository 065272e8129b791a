from itertools import combinations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy.spatial.distance import cdist, pdist, squareform

from osa_bridge import explore
from osa_bridge.errors import InputError, NotEstimableError

ROWS = np.random.default_rng(0).normal(size=(30, 6))


@pytest.mark.parametrize(
    ("metric", "expected"),
    [
        ("euclidean", np.linalg.norm(ROWS[:, None] - ROWS, axis=2)),
        ("manhattan", np.abs(ROWS[:, None] - ROWS).sum(axis=2)),
        ("cosine", cdist(ROWS, ROWS, "cosine")),
        ("correlation", 1 - np.corrcoef(ROWS)),
        ("pearson", 1 - np.abs(np.corrcoef(ROWS))),
    ],
)
def test_distances_follow_their_definitions(metric, expected):
    np.testing.assert_allclose(explore.distances(ROWS, metric), expected, atol=1e-12)


@given(
    arrays(float, (8, 3), elements=st.sampled_from([0, 0.1, 0.7, 2])),
    st.sampled_from(list(explore.DISTANCES)),
)
def test_copies_are_exactly_zero_apart(X, metric):
    d = explore.distances(np.vstack([X, X]), metric)
    assert (d >= 0).all()
    assert (d == d.T).all()
    assert not d.diagonal().any()
    assert not d.diagonal(8).any()


def test_constant_rows_are_alike_and_uncorrelated_with_the_rest():
    d = explore.distances([[0.1, 0.1, 0.1], [2, 2, 2], [0, 1, 2]], "correlation")
    assert d.tolist() == [[0, 0, 1], [0, 0, 1], [1, 1, 0]]


def test_blanks_are_refused():
    with pytest.raises(InputError, match="Impute"):
        explore.distances([[1, np.nan], [2, 3]])


def test_kernel_pca_gives_the_eigenvectors_of_the_centred_kernel():
    squared = pdist(ROWS, "sqeuclidean")
    centring = np.eye(30) - 1 / 30
    kernel = centring @ np.exp(-squareform(squared) / (2 * np.median(squared))) @ centring
    values, vectors = np.linalg.eigh(kernel)
    expected = (vectors * np.sqrt(values.clip(min=0)))[:, :-3:-1]
    np.testing.assert_allclose(abs(explore.kernel_pca(ROWS + 1e6)), abs(expected), atol=1e-8)


def test_kernel_pca_of_identical_rows_is_the_origin():
    assert explore.kernel_pca(np.ones((300, 2))).tolist() == [[0, 0]] * 300


def test_the_profile_row_of_table_9_keeps_the_score_that_nobody_has():
    profile = explore.compare_groups(np.repeat([0, 2], [83, 28]), np.repeat([0, 2], [71, 5]))
    assert profile.first.tolist() == [83, 0, 28]
    assert round(profile.paper_emd, 4) == 0.1243
    assert profile.emd == pytest.approx(2 * (28 / 111 - 5 / 76))


def test_the_papers_variant_cannot_tell_opposite_groups_apart():
    opposite = explore.compare_groups([0, 0, np.nan], [2, 2])
    assert (opposite.emd, opposite.paper_emd) == (2, 0)


def test_unordered_answers_are_one_step_apart():
    assert explore.compare_groups([0, 0], [0, 5], ordered=False).emd == 0.5


def test_binning_loses_nobody_and_leaves_the_distance_exact():
    shifted = explore.compare_groups(ROWS[:, 0], ROWS[:, 0] + 0.01)
    assert shifted.binned
    assert shifted.first.sum() == shifted.second.sum() == 30
    assert shifted.emd == pytest.approx(0.01)


def test_a_group_without_answers_cannot_be_compared():
    with pytest.raises(NotEstimableError):
        explore.compare_groups([np.nan], [1])


@pytest.mark.filterwarnings("error")
def test_correlations_use_the_rows_that_hold_both_answers():
    X = np.where(np.random.default_rng(1).random(ROWS.shape) < 0.35, np.nan, ROWS + 1e6)
    X[:, 4], X[:, 5] = 0.1, np.nan
    r, both = explore.correlations(X), ~np.isnan(X[:, :2]).any(axis=1)
    assert r[0, 1] == pytest.approx(np.corrcoef(ROWS[both, :2].T)[0, 1], abs=1e-8)
    assert np.isnan(r[4:]).all()
    assert np.isnan(explore.correlations(X, min_pairs=both.sum() + 1)[0, 1])


def test_the_filtration_of_a_known_network():
    r = np.eye(8)
    for i, j in combinations(range(4), 2):
        r[i, j] = r[j, i] = 0.65
    r[4, 5] = r[5, 4] = 0.7
    assert explore.filtration(r, [-1, 0.6, 0.65, 0.7]) == [
        (0.7, 0, 0, 0, 0, 0),
        (0.65, 2, 1, 1, 0, 0),
        (0.6, 6, 7, 2, 4, 1),
        (-1, 8, 28, 1, 56, 1),
    ]


def test_exponentially_many_cliques_are_left_uncounted():
    part = np.arange(60) // 3
    (step,) = explore.filtration((part[:, None] != part).astype(float), [0.5])
    assert step.cliques is None
    assert step.triangles == 27 * 20 * 19 * 18 // 6
