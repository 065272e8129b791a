"""R's `runif`, `rnorm` and `sample`, from a stream that fits can share."""

from numbers import Integral
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from osa_bridge.errors import InputError
from osa_bridge.estimators.base import Floats, Integers
from osa_bridge.estimators.seeds import LARGEST_SEED
from osa_bridge.native.random import stream
from osa_bridge.native.random.variates import normals
from osa_bridge.native.random.weighted import sample_weighted
from osa_bridge.parameters import require_counts

_LARGEST_POOL = 10**7


class Stream(stream.Twister):
    """R's random stream, as it stands after `set.seed(seed)`.

    Given as a `random_state`, in either engine, it goes on from where it stood, and the fit moves
    it on. scikit-learn's `clone` copies it, so each fit of a search starts from the same place.

    Parameters
    ----------
    seed : int, optional
        The argument of `set.seed`. None takes a fresh seed.

    Attributes
    ----------
    random_seed : ndarray of 626 integers
        R's `.Random.seed`. It can be assigned.

    Examples
    --------
    >>> stream = Stream(1)
    >>> stream.sample(10, 3)
    array([9, 4, 7])
    """

    def runif(self, n: int, min: ArrayLike = 0.0, max: ArrayLike = 1.0) -> Floats:
        """`runif(n, min, max)`.

        Parameters
        ----------
        n : int
            How many to draw.
        min, max : float or array
            The limits, recycled as in R.
        """
        require_counts(least=0, n=n)
        low, high = _recycled("min", min, n), _recycled("max", max, n)
        if (high < low).any():
            raise InputError("max is below min. Give the lower limit first.")
        varies = high > low
        low[varies] += (high - low)[varies] * stream.uniforms(self.state, int(varies.sum()))
        return low

    def rnorm(self, n: int, mean: ArrayLike = 0.0, sd: ArrayLike = 1.0) -> Floats:
        """`rnorm(n, mean, sd)`.

        Parameters
        ----------
        n : int
            How many to draw.
        mean, sd : float or array
            The means and standard deviations, recycled as in R.
        """
        require_counts(least=0, n=n)
        values, spread = _recycled("mean", mean, n), _recycled("sd", sd, n)
        if (spread < 0).any():
            raise InputError("sd is negative. Give a standard deviation of 0 or more.")
        varies = spread > 0
        values[varies] += spread[varies] * normals(self.state, int(varies.sum()))
        return values

    def sample(
        self,
        x: ArrayLike,
        size: int | None = None,
        replace: bool = False,
        prob: ArrayLike | None = None,
    ) -> NDArray[Any]:
        """`sample(x, size, replace, prob)`.

        Parameters
        ----------
        x : int or sequence
            What to draw from. As in R, a number n means 1 to n, so subtract 1 to index an array.
            Unlike in R, a sequence of one number means that number.
        size : int, optional
            How many to draw; by default as many as there are.
        replace : bool
            Whether an element can be drawn again.
        prob : sequence of float, optional
            A weight for each element.
        """
        population = None if isinstance(x, Integral) else np.asarray(x)
        if population is not None and population.ndim != 1:
            raise InputError("x is not a whole number or a sequence. Give one or the other.")
        n = np.asarray(x).item() if population is None else len(population)
        if not 0 <= n <= LARGEST_SEED:
            raise InputError(f"x is {n}. Give a number from 0 to {LARGEST_SEED}.")
        size = n if size is None else size
        require_counts(least=0, size=size)
        places = self._places(n, int(size), bool(replace), prob)
        return places + 1 if population is None else population[places]

    def _places(self, n: int, size: int, replace: bool, prob: ArrayLike | None) -> Integers:
        weights = None if prob is None else np.asarray(prob, dtype=np.float64)
        if weights is not None and not (
            weights.shape == (n,) and np.isfinite(weights).all() and (weights >= 0).all()
        ):
            raise InputError(f"prob does not fit x. Give {n} finite weights of 0 or more.")
        available = n if weights is None else np.count_nonzero(weights)
        if size == 0:
            return np.arange(0)
        if available < (1 if replace else size):
            raise InputError(
                f"Cannot draw {size} from {available} possible elements. "
                + ("Give some to draw from." if replace else "Draw fewer, or set replace=True.")
            )
        if weights is not None:
            return sample_weighted(self.state, weights, size, replace)
        if replace:
            return stream.sample_with_replacement(self.state, n, size)
        if n <= _LARGEST_POOL or size > n / 2:
            return stream.sample(self.state, n, size)
        # For a few out of very many, R keeps no pool and draws again after a repeat.
        seen: dict[int, None] = {}
        while lacking := size - len(seen):
            seen |= dict.fromkeys(stream.sample_with_replacement(self.state, n, lacking).tolist())
        return np.array(list(seen))


def _recycled(name: str, value: ArrayLike, n: int) -> Floats:
    values = np.asarray(value, dtype=np.float64)
    if not values.size or not np.isfinite(values).all():
        raise InputError(f"{name} is empty, missing or infinite. Give finite numbers.")
    return np.tile(values.ravel("F"), -(-n // values.size))[:n]
