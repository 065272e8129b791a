"""Whether unpenalised logistic regression has an answer, decided from the data alone."""

import numpy as np
from scipy.optimize import nnls

from osa_bridge.estimators.base import Floats, Integers

SEPARATION = "the columns predict the outcome perfectly for some or all rows (separation)"
_SMALLEST_EIGENVALUE_SHARE = 1e-13
_TRIAL_ROWS_PER_COLUMN = 8
_SAMPLED_ROWS_PER_COLUMN = 20


def separation_note(remedy: str) -> str:
    return (
        f"The estimate is not finite: {SEPARATION}. Coefficients and standard errors "
        f"depend on where the solver stops; use fewer columns, or {remedy}."
    )


def varying_columns(X: Floats) -> Integers:
    """The columns that glmnet uses; it gives a constant one the coefficient 0."""
    return np.flatnonzero((X[0] != X).any(axis=0))


def why_undefined(X: Floats, y: Integers) -> str | None:
    """Why no single set of coefficients maximises the likelihood, or None if one does."""
    basis = _full_span(X)
    if isinstance(basis, str):
        return basis
    return SEPARATION if _is_separated(basis, y, ordered=False) else None


def why_not_unique(X: Floats) -> str | None:
    """Why different coefficients can give the same linear predictor, or None if they cannot."""
    basis = _full_span(X)
    return basis if isinstance(basis, str) else None


def _full_span(X: Floats) -> Floats | str:
    """A basis with a direction for each coefficient, or the reason that there is none."""
    coefficients = len(varying_columns(X)) + 1
    if coefficients > len(X):
        return f"{len(X)} rows cannot determine {coefficients} coefficients"
    basis = _span_with_intercept(X)
    dependent = basis.shape[1] < coefficients
    return "some columns are linear combinations of others" if dependent else basis


def separated(X: Floats, y: Integers, *, ordered: bool = False) -> bool:
    """Whether the likelihood rises for ever in some direction, so that no estimate is finite.

    The model is multinomial, or proportional odds if `ordered`. Every class must have rows.
    """
    basis = _span_with_intercept(X)
    return basis.shape[1] == len(X) or _is_separated(basis, y, ordered=ordered)


def _is_separated(basis: Floats, y: Integers, *, ordered: bool) -> bool:
    """If some rows that span every direction are not separated, more rows cannot be.

    The margins of all rows grow with the square of the classes, and are seldom needed.
    """
    margins = _cut_margins if ordered else _class_margins
    count = _SAMPLED_ROWS_PER_COLUMN * basis.shape[1]
    if len(y) > 4 * count * (y.max() + 1):
        # The rows of highest leverage hold the rare answers.
        rare = np.argpartition(-np.vecdot(basis, basis), count)[:count]
        classes = (np.flatnonzero(y == label) for label in range(y.max() + 1))
        spaced = (each[:: len(each) // count + 1] for each in classes)
        rows = np.unique(np.concatenate([rare, *spaced]))
        sampled = _orthonormal(basis[rows])
        if sampled.shape[1] == basis.shape[1] and not _separable(margins(sampled, y[rows])):
            return False
    return _separable(margins(basis, y))


def _span_with_intercept(X: Floats) -> Floats:
    centred = X[:, varying_columns(X)]
    centred -= centred.mean(axis=0)
    design = np.column_stack([np.ones(len(X)), centred])
    return _orthonormal(design / np.linalg.norm(design, axis=0))


def _orthonormal(matrix: Floats) -> Floats:
    if matrix.shape[1] > len(matrix):
        matrix = np.linalg.qr(matrix.T, mode="r").T
    eigenvalues, axes = np.linalg.eigh(matrix.T @ matrix)
    kept = eigenvalues >= _SMALLEST_EIGENVALUE_SHARE * eigenvalues[-1]
    return matrix @ (axes[:, kept] / np.sqrt(eigenvalues[kept]))


def _class_margins(basis: Floats, y: Integers) -> Floats:
    """How the parameters raise each row's own class above each other class."""
    if y.max() == 1:
        return basis * (2.0 * y - 1)[:, None]
    indicators = np.eye(y.max() + 1)
    rows, others = np.nonzero(1 - indicators[y])
    signs = (indicators[y[rows]] - indicators[others])[:, 1:]
    return _orthonormal((signs[:, :, None] * basis[rows, None]).reshape(len(rows), -1))


def _cut_margins(basis: Floats, y: Integers) -> Floats:
    """How the parameters move each row away from the cut above its class, and the cut below."""
    cuts = np.eye(y.max()) / np.sqrt(len(y))
    under, over = y < y.max(), y > 0
    return _orthonormal(
        np.block([[-basis[under], cuts[y[under]]], [basis[over], -cuts[y[over] - 1]]])
    )


def _separable(signed: Floats) -> bool:
    """Whether some direction has no row on its negative side, given orthonormal columns.

    By Stiemke's lemma there is none exactly when the rows sum to zero under weights of 1 or more.
    If there is one, every such sum has length 1 or more, so rounding cannot blur the two cases.
    """
    rows, columns = signed.shape
    target = -signed.sum(axis=0)
    # Raising the weights of a few rows is usually enough, and much quicker to try.
    stride = max(rows // (_TRIAL_ROWS_PER_COLUMN * columns), 1)
    return all(
        nnls(signed[::step].T, target)[1] > 0.5 for step in sorted({stride, 1}, reverse=True)
    )
