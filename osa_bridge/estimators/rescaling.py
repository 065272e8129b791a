"""A second fit, on standardised columns, for the models whose optimiser depends on the units.

On very large, very small or far off-centre columns, `multinom` and `polr` can report convergence
well short of the optimum.
"""

from abc import abstractmethod
from copy import copy
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from osa_bridge.estimators.base import Classifier, Floats, Integers, one_column_per_class
from osa_bridge.wording import listing

_SMALLEST_SPREAD, _LARGEST_SPREAD, _FARTHEST_CENTRE = 0.05, 50, 10
# Two converged fits may differ by this many times `reltol`, of their deviance plus this much.
_TOLERANCES, _BASE_DEVIANCE = 1000, 100
_TIGHTEST_RELTOL = 1e-14


class Rescaling(Classifier):
    """Keeps R's fit, unless standardising the columns shows that it stopped short."""

    reltol: float
    deviance_: float
    converged_: bool
    finite_: bool
    _refit: Self | None = None

    @abstractmethod
    def _unscale(self, centres: Floats, spreads: Floats) -> None:
        """Carry the attributes of a fit to standardised columns over to the user's own."""

    def _require_optimal(self, names: str) -> None:
        """Refuse a second fit that, though better, is not the optimum on the user's scale."""

    def _learn(self, X: Floats, y: Integers) -> None:
        self._refit = None
        refit = copy(self)
        refit.notes_ = self.notes_.copy()
        super()._learn(X, y)
        if not (self.converged_ and self.finite_):
            return
        centres, spreads = _moments(X, self._row_weights(len(X)))
        awkward = (spreads < _SMALLEST_SPREAD) | (spreads > _LARGEST_SPREAD)
        awkward |= np.abs(centres) > _FARTHEST_CENTRE * spreads
        if not awkward.any():
            return
        super(Rescaling, refit)._learn((X - centres) / spreads, y)
        unscaled = copy(refit)
        unscaled._unscale(centres, spreads)
        allowed = (
            _TOLERANCES * max(self.reltol, _TIGHTEST_RELTOL) * (self.deviance_ + _BASE_DEVIANCE)
        )
        if unscaled.deviance_ < self.deviance_ - allowed:
            names = listing(map(self._column_name, np.flatnonzero(awkward)))
            self._require_optimal(names)
            self.__dict__.update(unscaled.__dict__)
            self._refit, self._centres, self._spreads = refit, centres, spreads
            self._note(
                f"R's optimiser stops short of the optimum on the scale of {names}. This fit was "
                "made on standardised columns and converted back, so R's own will differ."
            )

    def predict_proba(self, X: ArrayLike) -> Floats:
        """For each row, the probability of each of `classes_`."""
        if self._refit is None:
            return super().predict_proba(X)
        standardised = (self._new_inputs(X) - self._centres) / self._spreads
        return one_column_per_class(self._refit._probability(standardised))


def _moments(X: Floats, weights: Floats) -> tuple[Floats, Floats]:
    """Each column's mean and standard deviation; 0 and 1 for a constant column."""
    shares = weights / weights.sum()
    # Shifting by a row first leaves a constant column exactly 0, whatever its mean rounds to.
    origin = X[shares.argmax()]
    shifted = X - origin
    means = shares @ shifted
    spreads = np.sqrt((shares @ np.square(shifted, out=shifted) - means**2).clip(0))
    return np.where(spreads > 0, origin + means, 0), np.where(spreads > 0, spreads, 1)
