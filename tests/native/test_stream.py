import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from osa_bridge import native, r
from osa_bridge.errors import InputError
from osa_bridge.native.random import stream, variates
from tests.native.samples import sample

seeds = st.integers(-(2**31) + 1, 2**31 - 1)


def test_the_first_uniforms_of_seed_1_are_the_familiar_ones():
    assert_allclose(stream.uniforms(stream.set_seed(1), 3), [0.2655087, 0.3721239, 0.5728534], 1e-6)


@pytest.mark.parametrize("count", [0, 1, 623, 624, 625, 5000])
def test_skipping_equals_drawing(count):
    skipped = stream.set_seed(3)
    stream.skip(skipped, count)
    assert stream.uniform(skipped) == stream.uniforms(stream.set_seed(3), count + 1)[-1]


@pytest.mark.parametrize("seed", [2**31, -(2**31), 1.5, np.random.RandomState(0)])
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


@pytest.mark.r
@given(seeds)
def test_a_stream_recycles_its_arguments_and_draws_nothing_for_a_constant(seed):
    code = "c(runif(7, c(0, 2, -1), 2), rnorm(5, 1:2, c(3, 0, 1)), sample(c(5, 8, 2)), sample(9))"
    ours = native.Stream(seed)
    drawn = [
        ours.runif(7, [0, 2, -1], 2),
        ours.rnorm(5, [1, 2], [3, 0, 1]),
        ours.sample([5, 8, 2]),
        ours.sample(9),
    ]
    assert_allclose(np.concatenate(drawn), r.session.evaluate(code, seed=seed), atol=1e-14)


@pytest.mark.r
@given(seeds, st.integers(1, 600), st.sampled_from([1, 3, 10**6]), st.booleans(), st.floats(0, 1))
@example(1, 200, 1, True, 1)
@example(1, 201, 1, True, 1)
@example(1, 500, 3, True, 1)
@example(1, 500, 10**6, True, 0)
@example(1, 500, 3, False, 0)
def test_weighted_samples_are_rs(seed, n, distinct, replace, share):
    prob = np.random.default_rng(abs(seed)).integers(distinct == 1, distinct + 1, n)
    prob[0] = 1
    size = max(1, int(share * np.count_nonzero(prob)))
    ours, theirs = native.Stream(seed), native.Stream(seed)
    arguments = {"size": size, "replace": replace, "prob": prob}
    expected = r.session.call("sample.int", n, seed=theirs, **arguments).value
    assert_array_equal(ours.sample(n, **arguments), expected)
    assert_array_equal(ours.random_seed, theirs.random_seed)


@pytest.mark.r
def test_a_few_out_of_very_many_are_rs():
    n = 10**7 + 1
    theirs = r.session.call("sample", n, 20_000, seed=1).value
    assert_array_equal(native.Stream(1).sample(n, 20_000), theirs)


@pytest.mark.r
def test_a_stream_goes_to_r_and_back_even_with_the_word_that_r_reads_as_na():
    ours, shared = native.Stream(5), native.Stream(5)
    state = ours.random_seed
    state[[1, 10]] = 1, -(2**31)
    ours.random_seed = shared.random_seed = state
    drawn = [shared.runif(3), r.session.evaluate("runif(2)", seed=shared), shared.runif(700)]
    assert_array_equal(np.concatenate(drawn), ours.runif(705))


@pytest.mark.r
@pytest.mark.parametrize(
    ("name", "settings"),
    [("RandomForest", {"ntree": 5}), ("Nnet", {}), ("GlmnetCV", {}), ("Mice", {"maxit": 1})],
)
def test_a_fit_moves_a_stream_as_it_moves_rs(name, settings):
    X, y, _ = sample(40, 3)
    if name == "Mice":
        X[:4, 0] = np.nan
    ours, theirs, idle = (native.Stream(3) for _ in range(3))
    for engine, shared in (native, ours), (r, theirs):
        for _ in range(2):
            getattr(engine, name)(**settings, random_state=shared).fit(X, y)
    assert ours.runif(1) == theirs.runif(1) != idle.runif(1)


@pytest.mark.parametrize(
    ("draw", "message"),
    [
        (lambda s: s.runif(-1), "n is -1"),
        (lambda s: s.runif(1, 2, 1), "max is below min"),
        (lambda s: s.rnorm(1, sd=-1), "sd is negative"),
        (lambda s: s.rnorm(1, np.nan), "mean is"),
        (lambda s: s.sample(3, 4), "replace=True"),
        (lambda s: s.sample(3, 2, prob=[1, 0, 0]), "from 1 possible"),
        (lambda s: s.sample(3, prob=[1, 2]), "3 finite weights"),
        (lambda s: s.sample(2.5), "whole number or a sequence"),
        (lambda s: setattr(s, "random_seed", np.arange(7)), "default generator"),
    ],
)
def test_a_stream_refuses_what_r_cannot_draw(draw, message):
    with pytest.raises(InputError, match=message):
        draw(native.Stream(1))
