import numpy as np
from scipy.special import expit

from osa_bridge.native.arithmetic import logistic, minus_log


def test_the_logistic_is_accurate_up_to_its_limit():
    z = np.linspace(-21, 21, 2001)
    np.testing.assert_allclose([logistic(each, 21.0) for each in z], expit(z), rtol=5e-14)


def test_the_logistic_is_exactly_0_or_1_beyond_its_limit():
    assert [logistic(z, 15.0) for z in (-np.inf, -1e300, -15.01, 15.01, 1e300)] == [0, 0, 0, 1, 1]


def test_minus_log_is_the_negative_logarithm():
    p = np.linspace(0.5, 1, 501)
    np.testing.assert_allclose([minus_log(each) for each in p], -np.log(p), rtol=1e-15)
