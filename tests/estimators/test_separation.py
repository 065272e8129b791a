import numpy as np
import pytest
from hypothesis import assume, given, settings
from scipy.optimize import linprog

from osa_bridge.estimators.separation import separated, why_undefined
from tests.native.samples import graded, sample, samples


@settings(max_examples=100)
@given(samples(rows=(10, 80), columns=(1, 25)))
def test_separation_agrees_with_a_linear_programme(data):
    X, y, _ = data
    design = np.column_stack([np.ones(len(X)), X[:, np.ptp(X, axis=0) > 0]])
    assume(np.linalg.matrix_rank(design) == design.shape[1])
    signed = design * (2 * y - 1)[:, None]
    best = linprog(-signed.sum(axis=0), -signed, np.zeros(len(X)), bounds=(-1, 1))
    assert (why_undefined(X, y) is not None) == (best.fun < -1e-6)


@pytest.mark.parametrize("unit", [1e-8, 1, 1e8])
def test_an_answer_given_by_one_case_alone_is_separation_until_a_control_gives_it(unit):
    X, y, _ = sample(3000, 5)
    X[:, 0] = 0
    X[np.flatnonzero(y == 1)[7], 0] = unit
    assert "separation" in why_undefined(X, y)
    X[np.flatnonzero(y == 0)[7], 0] = unit
    assert why_undefined(X, y) is None


@pytest.mark.parametrize("ordered", [False, True])
def test_among_many_rows_a_single_one_decides(ordered):
    X, y, _ = graded(5000, 2)
    assert not separated(X, y, ordered=ordered)
    X[:, 0] = y + X[:, 0] / 100
    assert separated(X, y, ordered=ordered)
    X[np.flatnonzero(y == 0)[1], 0], X[np.flatnonzero(y == 2)[1], 0] = 1.1, 0.9
    assert not separated(X[:, :1], y, ordered=ordered)


def test_too_few_rows_and_dependent_columns_are_named():
    assert why_undefined(*sample(20, 20)[:2]) == "20 rows cannot determine 21 coefficients"
    X, y, _ = sample(200, 3)
    assert "linear combinations" in why_undefined(np.column_stack([X, 1 - X[:, 0] - X[:, 1]]), y)
