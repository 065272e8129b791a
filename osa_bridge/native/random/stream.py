"""R's default random stream: the Mersenne Twister, with `sample` by rejection.

Everything but `set_seed` can be called from Python and from inside numba kernels. Indices start
at 0, so they are R's minus one.
"""

from typing import cast

import numpy as np
from numba import njit
from numpy.typing import NDArray

from osa_bridge.errors import InputError
from osa_bridge.estimators.seeds import RandomState, resolve_seed
from osa_bridge.native.kernels import inlined, kernel

Stream = NDArray[np.uint32]
"""The twister's words, the outputs made from them, and how many of those are spent."""

_WORDS = 624
_LAG = 397
_SPENT = 2 * _WORDS
_KINDS = 10403  # how `.Random.seed` names this twister, inversion and rejection


class Twister:
    """Holds a stream between fits, and shows it in R's form."""

    def __init__(self, seed: RandomState = None) -> None:
        self.state: Stream = set_seed(seed).copy()

    @property
    def random_seed(self) -> NDArray[np.int32]:
        """R's `.Random.seed`. Assign to it to go on from where an R session stands."""
        return np.r_[_KINDS, self.state[_SPENT], self.state[:_WORDS]].astype(np.int32)

    @random_seed.setter
    def random_seed(self, value: NDArray[np.int32]) -> None:
        # The word -2^31 is R's NA, which arrives as NaN.
        words = np.nan_to_num(value, nan=-(2**31)).astype(np.int64)
        if words.shape != (_WORDS + 2,) or words[0] != _KINDS or not 0 <= words[1] <= _WORDS:
            raise InputError(
                "This is not a .Random.seed of R's default generator. "
                'Call RNGkind("default", "default", "default") in R before drawing.'
            )
        self.state[_SPENT], self.state[:_WORDS] = words[1], words[2:]
        _temper(self.state)


def set_seed(random_state: RandomState) -> Stream:
    """A new stream in the state that `set.seed` leaves, or a `native.Stream`'s own, to move on."""
    if isinstance(random_state, Twister):
        return random_state.state
    seed = cast(int, resolve_seed(random_state))
    # Unsigned products and sums wrap, which gives every step of s -> 69069 s + 1 (mod 2^32).
    powers = np.cumprod(np.full(51 + _WORDS, 69069), dtype=np.uint32)
    offsets = np.cumsum(powers, dtype=np.uint32) - powers + np.uint32(1)
    stream = np.zeros(_SPENT + 1, dtype=np.uint32)
    stream[:_WORDS] = (powers * np.uint32(seed % 2**32) + offsets)[-_WORDS:]
    stream[_SPENT] = _WORDS
    return stream


@inlined
def _twist(word: np.uint32, following: np.uint32) -> np.uint32:
    joined = (word & 0x80000000) | (following & 0x7FFFFFFF)
    return np.uint32((joined >> 1) ^ (0x9908B0DF if joined & 1 else 0))


@kernel
def _refill(stream: Stream) -> None:
    # Loops with fixed offsets and no wrap-around compile to vector instructions.
    lead = _WORDS - _LAG
    for i in range(lead):
        stream[i] = stream[i + _LAG] ^ _twist(stream[i], stream[i + 1])
    for i in range(_LAG - 1):
        stream[i + lead] = stream[i] ^ _twist(stream[i + lead], stream[i + lead + 1])
    stream[_WORDS - 1] = stream[_LAG - 1] ^ _twist(stream[_WORDS - 1], stream[0])
    _temper(stream)


@kernel
def _temper(stream: Stream) -> None:
    for i in range(_WORDS):
        word = np.uint32(stream[i] ^ (stream[i] >> 11))
        word = np.uint32(word ^ ((word << 7) & 0x9D2C5680))
        word = np.uint32(word ^ ((word << 15) & 0xEFC60000))
        stream[_WORDS + i] = word ^ (word >> 18)


@inlined
def next_word(stream: Stream) -> int:
    """The 32 bits behind the next uniform."""
    spent = np.uint64(stream[_SPENT])
    if spent == _WORDS:
        _refill(stream)
        spent = np.uint64(0)
    stream[_SPENT] = spent + np.uint64(1)
    return np.int64(stream[np.uint64(_WORDS) + spent])  # type: ignore[return-value]


@kernel
def skip(stream: Stream, count: int) -> None:
    """Pass over `count` uniforms."""
    spent = stream[_SPENT] + count
    while spent > _WORDS:
        _refill(stream)
        spent -= _WORDS
    stream[_SPENT] = spent


@inlined
def uniform(stream: Stream) -> float:
    """`runif(1)`, which is never exactly 0."""
    return max(next_word(stream) / 2.0**32, 0.5 / (2.0**32 - 1))


@njit(cache=True, nogil=True)
def uniforms(stream: Stream, count: int) -> NDArray[np.float64]:
    """`runif(count)`. R's `runif(count, a, b)` is `a + (b - a) * uniforms(stream, count)`."""
    drawn = np.empty(count)
    for i in range(count):
        drawn[i] = uniform(stream)
    return drawn


@inlined
def scaled_index(stream: Stream, n: int) -> int:
    """`floor(runif(1) * n)`, the way randomForest picks."""
    return (next_word(stream) * n) >> 32


@inlined
def index(stream: Stream, n: int) -> int:
    """`sample.int(n, 1) - 1`, for n from 1 to 2^31."""
    mask = n - 1
    for shift in (1, 2, 4, 8, 16):
        mask |= mask >> shift
    while True:
        # R takes 16 bits from each uniform, and a second uniform as soon as it needs all 16.
        drawn = next_word(stream) >> 16
        if mask >= 0xFFFF:
            drawn = (drawn << 16) | (next_word(stream) >> 16)
        if drawn & mask < n:
            return drawn & mask


@njit(cache=True, nogil=True)
def sample(stream: Stream, n: int, size: int) -> NDArray[np.int64]:
    """`sample.int(n, size) - 1`, for n up to 10^7; a permutation when `size` is n."""
    if size > n:
        raise ValueError("A sample without replacement cannot be larger than its population.")
    pool = np.arange(n)
    drawn = np.empty(size, dtype=np.int64)
    for i in range(size):
        place = index(stream, n - i)
        drawn[i] = pool[place]
        pool[place] = pool[n - i - 1]
    return drawn


@njit(cache=True, nogil=True)
def sample_with_replacement(stream: Stream, n: int, size: int) -> NDArray[np.int64]:
    """`sample.int(n, size, replace = TRUE) - 1`."""
    if n < 1:
        raise ValueError("A sample cannot be drawn from an empty population.")
    drawn = np.empty(size, dtype=np.int64)
    for i in range(size):
        drawn[i] = index(stream, n)
    return drawn
