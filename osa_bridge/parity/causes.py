"""The slip that turns R's values into a port's, where the difference has a known shape."""

from collections.abc import Collection
from itertools import permutations
from typing import Any

import numpy as np
from numpy.typing import NDArray

from osa_bridge.parity.differences import ROUNDING, Difference, largest, relative_errors
from osa_bridge.parity.pairing import Pair

_CLOSE = 1e-6
_LOOSE = 1e-3
"""The largest relative error that is put down to an optimiser's stopping rule."""
_SINGLE = 1e-5
_FACTORS = {
    2: "as between a one-sided and a two-sided test",
    100: "as between shares and percentages",
    1.4826: "as R's mad() multiplies by 1.4826",
    np.log(2): "as between logarithms to the bases 2 and e",
    np.log(10): "as between logarithms to the bases 10 and e",
}


def _same(one: Any, other: Any) -> bool:
    return bool(np.allclose(one, other, rtol=_CLOSE, atol=0, equal_nan=True))


def _rearranged(theirs: NDArray[Any], ours: NDArray[Any]) -> str | None:
    def matches(moved: NDArray[Any], target: NDArray[Any] = ours) -> bool:
        if moved.shape != target.shape or theirs.dtype == object:
            return bool(np.array_equal(moved, target))
        return bool(np.allclose(moved, target, _CLOSE, 1e-12 * largest(theirs), equal_nan=True))

    def in_order(cells: NDArray[Any], axis: int | None) -> NDArray[Any]:
        return np.sort(cells.astype(str) if cells.dtype == object else cells, axis=axis)

    if matches(theirs):
        return None
    if theirs.ndim == 2 and matches(theirs.T):
        return "It is R's matrix transposed."
    if theirs.dtype != object and matches(
        np.where(np.nansum(theirs * ours, 0) < 0, -theirs, theirs)
    ):
        which = "sign" if matches(-theirs) else "sign of some columns"
        return f'It is R\'s with the {which} changed. If that is as good, pass free="sign".'
    for axis, freedom in enumerate(["order", "columns"][: theirs.ndim]):
        if matches(in_order(theirs, axis), in_order(ours, axis)):
            order = "reverse" if matches(np.flip(theirs, axis)) else "another"
            return (
                f'It has R\'s values in {order} order. If that is as good, pass free="{freedom}".'
            )
    if len(theirs) > 3 and (matches(theirs[1:], ours[:-1]) or matches(theirs[:-1], ours[1:])):
        return "It has R's values one place along: an index is off by one."
    return None


def denominators(factor: float, rows: Collection[int]) -> tuple[str, str, str] | None:
    """A factor as a fraction such as n/(n-1), in words; then its two terms."""
    for n in sorted(rows):
        for above, below in sorted(permutations(range(min(n, 3)), 2), key=sum):
            ratio = (n - above) / (n - below)
            for power, form in ((1, "{}"), (0.5, "the square root of {}")):
                if abs(factor - ratio**power) <= 1e-4 * abs(ratio**power - 1):
                    top, bottom = (f"(n-{less})" if less else "n" for less in (above, below))
                    named = f"which is {form.format(f'{top}/{bottom}')} for n = {n}"
                    return named, top.strip("()"), bottom.strip("()")
    return None


def _scaled(theirs: NDArray[Any], ours: NDArray[Any], rows: Collection[int]) -> str | None:
    factors = ours / theirs
    factor = float(factors[0])
    is_constant = _same(factors, factor) and _same(factors - 1, factor - 1)
    if not (is_constant and ROUNDING < abs(factor) < np.inf):
        return None
    known = (
        why for size, why in _FACTORS.items() if _same(size, factor) or _same(size, 1 / factor)
    )
    fraction = denominators(factor, rows)
    if (
        why := f"{fraction[0]}: check the denominator of a variance"
        if fraction
        else next(known, "")
    ):
        return f"It is R's times a constant factor of {factor:.6g}, {why}."
    return f"It is R's times a constant factor of {factor:.6g}." if np.ptp(theirs) else None


def _shifted(theirs: NDArray[Any], ours: NDArray[Any]) -> str | None:
    shift = float(ours[0] - theirs[0])
    if not _same(ours - theirs, shift):
        return None
    if abs(shift) == 1 and (theirs == theirs.round()).all():
        return (
            f"It is R's {shift:+.0f}: an index is off by one, as R counts from 1 and Python from 0."
        )
    is_telling = np.ptp(theirs) or _same(shift, round(shift))
    return f"It is R's plus a constant shift of {shift:+.6g}." if is_telling else None


def _are_counts(values: NDArray[Any], rows: Collection[int]) -> bool:
    """Whether these could be counts, ranks or shares of the rows."""
    return any(np.allclose(values * n, (values * n).round(), 0, 1e-9) for n in (2, *rows))


def _by_formula(pair: Pair, wrong: NDArray[np.bool_], rows: Collection[int]) -> str | None:
    theirs, ours = pair.theirs[wrong], pair.ours[wrong]
    if wrong.size > 1 and np.isin([pair.theirs, pair.ours], (0, 1)).all():
        return "It is the opposite of R's." if wrong.all() else None
    # Among counts, a few wrong values fit some formula by chance, so the right ones must fit too.
    if _are_counts(np.append(theirs, ours), rows):
        columns = wrong.any(axis=0) & np.isfinite(pair.theirs) & np.isfinite(pair.ours)
        columns &= (pair.theirs != 0) | (pair.ours != 0)
        if (columns & ~wrong).any():
            return None
    if _same(ours, 1 - theirs) and (theirs != theirs.round()).any():
        return "It is 1 minus R's: the other tail, or the other class."
    is_whole = (theirs == theirs.round()).all() and (ours == ours.round()).all()
    if is_whole and not np.ptp(theirs):
        return _shifted(theirs, ours)
    return _scaled(theirs, ours, rows) or _shifted(theirs, ours)


@np.errstate(all="ignore")
def cause(difference: Difference, rows: Collection[int] = ()) -> str | None:
    """A sentence, or None. `rows` holds the lengths of the inputs, any of which may be n."""
    pair = difference.pair
    if pair.theirs.dtype.kind == "c" or pair.ours.dtype.kind == "c":
        return None
    if (found := _rearranged(pair.theirs, pair.ours)) or not pair.is_numeric:
        return found
    theirs, ours = pair.theirs[difference.wrong], pair.ours[difference.wrong]
    if np.isnan(theirs).all() and np.isnan(ours).all():
        return "R's NaN is an undefined number, and not a missing one."
    if np.isnan(theirs).all() or np.isnan(ours).all():
        return "Only one side has a number: check what each does with blanks and degenerate data."
    if not ours.any() and largest(theirs) < 1e-15:
        return "It gives 0 for a tiny value, as 1 - cdf does where sf would not."
    if found := _by_formula(pair, difference.wrong, rows):
        return found
    error = relative_errors(pair)[difference.wrong].max()
    if error < _SINGLE and (ours == ours.astype(np.float32)).all():
        return "Its values have single precision. Compute in float64."
    if error < _LOOSE:
        return (
            "The leading digits agree, as with a loose optimiser on either side: tighten both. "
            "A formula can lose digits by cancellation, or by a rounded constant such as 1.4826."
        )
    return None
