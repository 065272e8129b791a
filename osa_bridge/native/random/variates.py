"""Normal and chi-square variates, by the published methods that R uses and from R's stream."""

from math import exp, expm1, factorial, lgamma, log, log1p, sqrt, tau

import numpy as np
from scipy.special import ndtri

from osa_bridge.estimators.base import Floats
from osa_bridge.native.random.stream import Stream, uniform, uniforms

_LN2 = log(2)
_POISSON_STEPS = np.cumsum([_LN2**k / factorial(k) for k in range(1, 17)])


def normals(stream: Stream, count: int) -> Floats:
    """`rnorm(count)`: inversion, with two uniforms joined for precision in the tails."""
    drawn = uniforms(stream, 2 * count)
    return ndtri((np.floor(drawn[::2] * 2**27) + drawn[1::2]) / 2**27)


def chi_square(stream: Stream, df: float) -> float:
    """`rchisq(1, df)`."""
    return 2 * (_small_gamma if df < 2 else _gamma)(stream, df / 2)


def _exponential(stream: Stream) -> float:
    """Algorithm SA of Ahrens and Dieter (1972)."""
    rest, halvings = 2 * uniform(stream), 0
    while rest <= 1:
        rest, halvings = 2 * rest, halvings + 1
    rest -= 1
    if rest <= _LN2:
        return halvings * _LN2 + rest
    count = 1 + np.searchsorted(_POISSON_STEPS, rest)
    return (halvings + uniforms(stream, count).min()) * _LN2


def _small_gamma(stream: Stream, shape: float) -> float:
    """Algorithm GS of Ahrens and Dieter (1974), for a shape below 1."""
    envelope = 1 + shape * exp(-1)
    while True:
        point = envelope * uniform(stream)
        value = point ** (1 / shape) if point < 1 else -log((envelope - point) / shape)
        if _exponential(stream) >= (value if point < 1 else (1 - shape) * log(value)):
            return value


def _gamma(stream: Stream, shape: float) -> float:
    """Algorithm GD of Ahrens and Dieter (1982): the square of a nearly normal variate."""
    centre = sqrt(shape - 0.5)

    def log_ratio(t: float) -> float:
        """The wanted density of t over the normal density."""
        at_zero = log(tau) / 2 - lgamma(shape) + centre**2 * (2 * log(centre) - 1)
        return at_zero - centre * t + t * t / 4 + 2 * centre**2 * log1p(t / (2 * centre))

    t = float(normals(stream, 1)[0])
    accepted = t >= 0
    if not accepted:
        u = uniform(stream)
        accepted = (sqrt(32) - 12 * centre) * u <= t**3 or (
            t > -2 * centre and log1p(-u) <= log_ratio(t)
        )
    while not accepted:
        middle, width, height = _laplace_envelope(shape, centre)
        distance, side = _exponential(stream), 2 * uniform(stream) - 1
        t = middle + width * (distance if side >= 0 else -distance)
        accepted = t >= -0.71874483771719 and (
            height * abs(side) <= expm1(log_ratio(t)) * exp(distance - t * t / 2)
        )
    return (centre + t / 2) ** 2


def _laplace_envelope(shape: float, centre: float) -> tuple[float, float, float]:
    """Algorithm GD's published constants."""
    if shape <= 3.686:
        return 0.463 + centre + 0.178 * centre**2, 1.235, 0.195 / centre - 0.079 + 0.16 * centre
    if shape <= 13.022:
        return 1.654 + 0.0076 * centre**2, 1.68 / centre + 0.275, 0.062 / centre + 0.024
    return 1.77, 0.75, 0.1515 / centre
