import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from osa_bridge import r
from osa_bridge.errors import InputError
from osa_bridge.native.random import stream, variates

seeds = st.integers(-(2**31) + 1, 2**31 - 1)


def test_the_first_uniforms_of_seed_1_are_the_familiar_ones():
    assert_allclose(stream.uniforms(stream.set_seed(1), 3), [0.2655087, 0.3721239, 0.5728534], 1e-6)


@pytest.mark.parametrize("count", [0, 1, 623, 624, 625, 5000])
def test_skipping_equals_drawing(count):
    skipped = stream.set_seed(3)
    stream.skip(skipped, count)
    assert stream.uniform(skipped) == stream.uniforms(stream.set_seed(3), count + 1)[-1]


@pytest.mark.parametrize("seed", [2**31, -(2**31)])
def test_a_seed_that_r_refuses_is_refused(seed):
    with pytest.raises(InputError, match="not an R integer"):
        stream.set_seed(seed)


def test_impossible_samples_are_refused():
    with pytest.raises(ValueError, match="larger than its population"):
        stream.sample(stream.set_seed(1), 3, 4)
    with pytest.raises(ValueError, match="empty population"):
        stream.sample_with_replacement(stream.set_seed(1), 0, 4)


@pytest.mark.r
@given(seeds)
def test_uniforms_and_normals_are_rs(seed):
    theirs = r.session.evaluate("c(runif(1500), rnorm(500))", seed=seed)
    state = stream.set_seed(seed)
    assert_array_equal(stream.uniforms(state, 1500), theirs[:1500])
    assert_allclose(variates.normals(state, 500), theirs[1500:], atol=1e-14)


@pytest.mark.r
@given(seeds, st.integers(1, 300))
@example(1, 1)
@example(1, 2**15)
@example(1, 2**15 + 1)
@example(1, 100_000)
def test_samples_are_rs(seed, n):
    code = "c(sample.int(n), sample.int(n, 50, TRUE), sample.int(n, n %/% 2)) - 1"
    state = stream.set_seed(seed)
    ours = [
        stream.sample(state, n, n),
        stream.sample_with_replacement(state, n, 50),
        stream.sample(state, n, n // 2),
    ]
    assert_array_equal(np.concatenate(ours), r.session.evaluate(code, n=n, seed=seed))


@pytest.mark.r
@pytest.mark.parametrize("df", [1, 2, 3, 7, 8, 26, 27, 9000])
def test_chi_squares_are_rs(df):
    state = stream.set_seed(df)
    ours = [variates.chi_square(state, df) for _ in range(3000)]
    assert_allclose(ours, r.session.evaluate("rchisq(3000, df)", df=df, seed=df), rtol=1e-10)
