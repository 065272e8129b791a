"""Checks on an estimator's numeric parameters."""

import math
from numbers import Integral, Real

from osa_bridge.errors import InputError


def require_counts(*, least: int = 1, optional: bool = False, **parameters: object) -> None:
    """Refuse any parameter that is not a whole number from `least` up, or None if `optional`."""
    for name, value in parameters.items():
        is_count = isinstance(value, Integral) and int(value) >= least
        if not (is_count or (optional and value is None)):
            raise InputError(f"{name} is {value!r}. Give a whole number of at least {least}.")


def require_nonnegative(owner: object, *names: str) -> None:
    """Refuse a parameter of `owner` that is not a finite number of 0 or more."""
    for name in names:
        value = getattr(owner, name)
        if not isinstance(value, Real) or not 0 <= float(value) < math.inf:
            raise InputError(f"{name} is {value!r}. Give a finite number of 0 or more.")
