"""The state of a fit, and the cross-products that let coordinate descent do without the rows."""

from typing import NamedTuple

from osa_bridge.estimators.base import Floats, Integers
from osa_bridge.native.arithmetic import dot
from osa_bridge.native.kernels import fastmath_inlined, fastmath_kernel

ROWS_IN_CACHE = 512
_Four = tuple[float, float, float, float]


class Model(NamedTuple):
    """The coefficients, and the weighted least-squares problem that approximates the loss there."""

    columns: Floats
    shares: Floats
    """Each row's share of the case weights."""
    factors: Floats
    """Each column's multiple of the penalty."""
    y: Floats
    coefficients: Floats
    logits: Floats
    weights: Floats
    residuals: Floats
    curvatures: Floats
    """Each column's weighted sum of squares."""
    before: Floats
    """The coefficients at which the loss was approximated."""
    scores: Floats
    """The size of each excluded column's gradient, when it was last checked."""
    gradient: Floats
    products: Floats
    """The strong columns' weighted cross-products; empty where there would be too many.

    With these and `gradient`, a sweep takes the same steps without reading the rows.
    """
    weighted: Floats
    """Room for four weighted columns, over as many rows as stay in the fastest cache."""
    strong: Integers
    """The columns that the strong rule has admitted, in their own order."""
    active: Integers
    """The columns that have been non-zero, in order of entry."""
    stages: Integers
    """How far each column has come: excluded, strong or active."""
    sweeps: Integers
    """How many the first, second and later Newton steps last took."""


@fastmath_inlined
def column_at(model: Model, order: Integers, place: int) -> int:
    """The intercept follows the columns in `order`."""
    return order[place] if place < len(order) else len(model.columns) - 1


@fastmath_kernel
def take_products(model: Model, order: Integers) -> None:
    """Fill in the gradient and the products of the columns in `order`, and of the intercept."""
    products, count = model.products, len(order) + 1
    for start in range(0, len(model.weights), ROWS_IN_CACHE):
        rows = slice(start, start + ROWS_IN_CACHE)
        weights = model.weights[rows]
        for first in range(0, count, 4):
            for a in range(min(4, count - first)):
                j = column_at(model, order, first + a)
                column, weighted = model.columns[j, rows], model.weighted[a]
                for i in range(len(column)):
                    weighted[i] = weights[i] * column[i]
                part = dot(model.residuals[rows], column)
                model.gradient[j] = part + (model.gradient[j] if start else 0.0)
            for second in range(0, first + 1, 4):
                sums = _four_by_four(model, order, second, rows)
                for a in range(min(4, count - first)):
                    line = products[column_at(model, order, first + a)]
                    for b in range(min(4, count - second)):
                        k = column_at(model, order, second + b)
                        line[k] = sums[a][b] + (line[k] if start else 0.0)
    for place in range(count):
        j = column_at(model, order, place)
        model.curvatures[j] = products[j, j]
        for k in order[:place]:
            products[k, j] = products[j, k]


@fastmath_inlined
def _four_by_four(model: Model, order: Integers, place: int, rows: slice) -> tuple[_Four, ...]:
    """The products of `weighted` with four columns from `place` on. The sums stay in registers."""
    e = model.columns[column_at(model, order, place), rows]
    f = model.columns[column_at(model, order, place + 1), rows]
    g = model.columns[column_at(model, order, place + 2), rows]
    h = model.columns[column_at(model, order, place + 3), rows]
    a = b = c = d = (0.0, 0.0, 0.0, 0.0)
    for i in range(len(e)):
        values = e[i], f[i], g[i], h[i]
        a = _plus_multiple(a, model.weighted[0, i], values)
        b = _plus_multiple(b, model.weighted[1, i], values)
        c = _plus_multiple(c, model.weighted[2, i], values)
        d = _plus_multiple(d, model.weighted[3, i], values)
    return a, b, c, d


@fastmath_inlined
def _plus_multiple(totals: _Four, factor: float, values: _Four) -> _Four:
    (a, b, c, d), (e, f, g, h) = totals, values
    return a + factor * e, b + factor * f, c + factor * g, d + factor * h
