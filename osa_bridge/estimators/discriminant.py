"""Linear and quadratic discriminant analysis, as in MASS."""

from collections.abc import Sequence

import numpy as np

from osa_bridge.errors import InputError, NotEstimableError
from osa_bridge.estimators.base import Classifier, Floats, Integers
from osa_bridge.parameters import require_nonnegative

# R's qr() calls a column dependent when the earlier ones leave less than this share of its length.
_RANK_TOLERANCE = 1e-7


def _class_priors(prior: Sequence[float] | None, y: Integers) -> Floats:
    if prior is None:
        return np.bincount(y) / len(y)
    shares = np.asarray(prior, dtype=np.float64)
    if shares.shape != (2,) or not (shares > 0).all() or round(shares.sum(), 5) != 1:
        raise InputError(f"prior is {prior!r}. Give two positive shares that add up to 1.")
    return shares


def _class_means(X: Floats, y: Integers) -> Floats:
    return np.array([X[y == label].mean(axis=0) for label in (0, 1)])


class BaseLDA(Classifier):
    """`MASS::lda`. `prior` defaults to the class shares; `tol` is the smallest usable spread.

    Fitted: `prior_`, the mask `kept_`, and the kept columns' `means_` and within-class `spread_`.
    """

    def __init__(self, prior: Sequence[float] | None = None, tol: float = 1e-4) -> None:
        self.prior = prior
        self.tol = tol

    def _learn_inputs(self, X: Floats, y: Integers) -> None:
        require_nonnegative(self, "tol")
        self.prior_ = _class_priors(self.prior, y)
        means = _class_means(X, y)
        residuals = X - means[y]
        spread = np.sqrt(np.einsum("ij,ij->j", residuals, residuals) / (len(X) - 1))
        # lda stops at a column that is constant within the classes, as a rare item is in some fold.
        self.kept_ = (spread >= self.tol) & (spread > 0)
        if not self.kept_.any():
            raise NotEstimableError("Every column is constant within the classes.")
        if not self.kept_.all():
            names = ", ".join(map(self._column_name, np.flatnonzero(~self.kept_)))
            self.notes_.append(f"Dropped as constant within the classes: {names}.")
        self.means_, self.spread_ = means[:, self.kept_], spread[self.kept_]
        if np.array_equal(*self.means_):
            raise NotEstimableError("The two classes have the same mean in every column.")

    def _model_inputs(self, X: Floats) -> Floats:
        return X if self.kept_.all() else X[:, self.kept_]


class BaseQDA(Classifier):
    """`MASS::qda`. `prior` defaults to the class shares.

    Fitted: `prior_`, `means_`, and in `roots_` an upper triangular root of each class's covariance.
    """

    def __init__(self, prior: Sequence[float] | None = None) -> None:
        self.prior = prior

    def _learn_inputs(self, X: Floats, y: Integers) -> None:
        self.prior_ = _class_priors(self.prior, y)
        smallest, columns = np.bincount(y).min(), X.shape[1]
        if smallest <= columns:
            raise NotEstimableError(
                f"QDA needs more rows in each class than there are columns ({columns}), and the "
                f"smaller class has {smallest}. Use fewer columns, or LDA."
            )
        self.means_ = _class_means(X, y)
        self.roots_ = np.array([self._covariance_root(X[y == label]) for label in (0, 1)])

    def _covariance_root(self, rows: Floats) -> Floats:
        # Shifting by a row first leaves a constant column exactly 0, whatever its mean rounds to.
        centred = rows - rows[0]
        centred -= centred.mean(axis=0)
        root = np.linalg.qr(centred, mode="r") / np.sqrt(len(rows) - 1)
        spread = np.linalg.norm(root, axis=0)
        for index in np.flatnonzero(np.abs(root.diagonal()) <= _RANK_TOLERANCE * spread):
            fault = "a linear combination of earlier columns" if spread[index] else "constant"
            raise NotEstimableError(
                f"QDA cannot invert a class's covariance: within that class, "
                f"{self._column_name(index)} is {fault}. Drop the column, or use LDA."
            )
        return root
