"""The logistic function and thin matrix products, in forms that compile to vector instructions.

A call to the C library's `exp` or `log` keeps a loop scalar, and those calls would be most of the
time of a small network or a long lasso path. BLAS repacks its operands at every call, which costs
more than a product with only a few lines.
"""

import math

import numpy as np

from osa_bridge.estimators.base import Floats
from osa_bridge.native.kernels import fastmath_inlined

BLOCK = 8
"""The numbers in a cache line, and the lines of a matrix that a product takes at once."""

# The Padé approximant of exp(x) of order 6 is P(x) / P(-x), where P has these coefficients.
_PADE = tuple(math.comb(6, k) / math.perm(12, k) for k in range(7))


def padded(count: int) -> int:
    """`count`, rounded up to whole blocks."""
    return count + -count % BLOCK


def aligned_zeros(lines: int, length: int) -> Floats:
    """A matrix of `padded(length)` columns whose lines each start on a cache line."""
    size = lines * padded(length)
    spare = np.zeros(size + BLOCK)
    start = -(spare.ctypes.data // spare.itemsize) % BLOCK
    return spare[start : start + size].reshape(lines, padded(length))


@fastmath_inlined
def _exp_as_fraction(z: float) -> tuple[float, float]:
    x = z / 32
    square = x * x
    even = _PADE[0] + square * (_PADE[2] + square * (_PADE[4] + square * _PADE[6]))
    odd = x * (_PADE[1] + square * (_PADE[3] + square * _PADE[5]))
    rising, falling = even + odd, even - odd
    for _ in range(5):
        rising *= rising
        falling *= falling
    return rising, falling


@fastmath_inlined
def exp_share(z: float) -> float:
    """exp(z) for z up to 0, as exact as is needed to add it to 1."""
    rising, falling = _exp_as_fraction(z)
    return 0.0 if z < -40 else rising / falling


@fastmath_inlined
def logistic(z: float, limit: float) -> float:
    """1 / (1 + exp(-z)), but exactly 0 or 1 beyond `limit`, which is at most 21."""
    rising, falling = _exp_as_fraction(z)
    inside = rising / (rising + falling)
    return 0.0 if z < -limit else 1.0 if z > limit else inside


@fastmath_inlined
def minus_log(probability: float) -> float:
    """-log(probability), for a probability of a half or more, by the series of atanh."""
    ratio = (1 - probability) / (1 + probability)
    total = 0.0
    for term in range(16):
        total = total * (ratio * ratio) + 2 / (31 - 2 * term)
    return ratio * total


@fastmath_inlined
def dot(left: Floats, right: Floats) -> float:
    total = 0.0
    for i in range(len(left)):
        total += left[i] * right[i]
    return total


@fastmath_inlined
def add_multiple(total: Floats, factor: float, vector: Floats) -> None:
    for i in range(len(vector)):
        total[i] += factor * vector[i]


@fastmath_inlined
def assign_multiple(target: Floats, factor: float, vector: Floats) -> None:
    for i in range(len(vector)):
        target[i] = factor * vector[i]


@fastmath_inlined
def project(block: Floats, vector: Floats, products: Floats) -> None:
    """`products[:8] = block[:8, :len(vector)] @ vector`."""
    a = b = c = d = e = f = g = h = 0.0
    for i in range(len(vector)):
        a += block[0, i] * vector[i]
        b += block[1, i] * vector[i]
        c += block[2, i] * vector[i]
        d += block[3, i] * vector[i]
        e += block[4, i] * vector[i]
        f += block[5, i] * vector[i]
        g += block[6, i] * vector[i]
        h += block[7, i] * vector[i]
    for line, product in enumerate((a, b, c, d, e, f, g, h)):
        products[line] = product


@fastmath_inlined
def add_combination(total: Floats, factors: Floats, block: Floats) -> None:
    """`total += factors[:8] @ block[:8, :len(total)]`."""
    # A tuple stays in registers; an array would be read again after each write to `total`.
    f = factors
    held = f[0], f[1], f[2], f[3], f[4], f[5], f[6], f[7]
    for i in range(len(total)):
        value = total[i]
        for line in range(BLOCK):
            value += held[line] * block[line, i]
        total[i] = value
