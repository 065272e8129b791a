"""Linear and quadratic discriminant analysis, as in MASS."""

from collections.abc import Hashable, Mapping, Sequence

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.linalg.lapack import dgeqrt, dtrtri
from sklearn.base import TransformerMixin

from osa_bridge.errors import InputError, NotEstimableError
from osa_bridge.estimators.base import Floats, Integers, LogOddsClassifier, against_first
from osa_bridge.estimators.labelled import in_order_of
from osa_bridge.parameters import require_nonnegative

# R's qr() calls a column dependent when the earlier ones leave less than this share of its length.
_RANK_TOLERANCE = 1e-7
_QR_BLOCK = 16

Prior = Sequence[float] | Mapping[Hashable, float] | None


def _class_priors(prior: Prior, classes: NDArray, y: Integers) -> Floats:
    counts = np.bincount(y)
    if prior is None:
        return counts / len(y)
    shares = np.asarray(in_order_of(classes.tolist(), "prior", prior), dtype=np.float64)
    if shares.shape != counts.shape or not (shares > 0).all() or round(shares.sum(), 5) != 1:
        raise InputError(
            f"prior is {prior!r}. Give {len(counts)} positive shares that add up to 1, "
            "in the order of the classes."
        )
    return shares


def _class_means(X: Floats, y: Integers) -> Floats:
    return np.array([X[y == label].mean(axis=0) for label in range(y.max() + 1)])


def within_classes(X: Floats, y: Integers, means: Floats) -> Floats:
    """Each row less its class's mean."""
    residuals = means.take(y, axis=0)
    return np.subtract(X, residuals, out=residuals)


class BaseLDA(TransformerMixin, LogOddsClassifier):
    """Linear discriminant analysis for any number of classes, as from `MASS::lda`.

    Parameters
    ----------
    prior : sequence or mapping, optional
        A probability for each of `classes_`, in order or by label. The default is their shares of
        the training rows.
    tol : float
        The smallest spread within the classes at which a column or a direction is used.

    Attributes
    ----------
    coef_, intercept_
        `decision_function` is `intercept_ + X @ coef_.T`. `terms_` names the columns.
    scaling_ : array of shape (columns, discriminants)
        R's `scaling`, each discriminant signed so that the last class lies above the first.
    svd_ : array
        For each discriminant, the ratio of the spread between the classes to that within them.
    prior_, kept_, means_, spread_
        The priors; the columns used; and for those, the class means and the spread within classes.

    Examples
    --------
    >>> from osa_bridge.native import LDA
    >>> model = LDA().fit([[0], [1], [2], [4], [5], [6]], ["a", "a", "a", "b", "b", "b"])
    >>> model.transform([[3], [5]]).round(3).tolist()
    [[0.0], [2.0]]
    """

    _multi_class = True

    def __init__(self, prior: Prior = None, tol: float = 1e-4) -> None:
        self.prior = prior
        self.tol = tol

    def _learn_inputs(self, X: Floats, y: Integers) -> None:
        require_nonnegative(self, "tol")
        self.prior_ = _class_priors(self.prior, self.classes_, y)
        means = _class_means(X, y)
        residuals = within_classes(X, y, means)
        spread = np.sqrt(np.einsum("ij,ij->j", residuals, residuals) / (len(X) - 1))
        # lda stops at a column that is constant within the classes, as a rare item is in some fold.
        self.kept_ = (spread >= self.tol) & (spread > 0)
        if not self.kept_.any():
            raise NotEstimableError("Every column is constant within the classes.")
        if not self.kept_.all():
            names = ", ".join(map(self._column_name, np.flatnonzero(~self.kept_)))
            self.notes_.append(f"Dropped as constant within the classes: {names}.")
        self.means_, self.spread_ = means[:, self.kept_], spread[self.kept_]
        if (self.means_ == self.means_[0]).all():
            raise NotEstimableError("The classes have the same mean in every column.")
        self._centre = self.prior_ @ self.means_

    def _model_inputs(self, X: Floats) -> Floats:
        return X if self.kept_.all() else X[:, self.kept_]

    def _keep_discriminants(self, scaling: Floats, svd: Floats) -> None:
        """Store the discriminants of the kept columns, and the linear rule that they imply."""
        positions = (self.means_ - self._centre) @ scaling
        self.scaling_, self.svd_ = np.zeros((len(self.kept_), len(svd))), svd
        # R's signs are whatever its LAPACK happens to give.
        self.scaling_[self.kept_] = np.where(positions[-1] < positions[0], -scaling, scaling)
        self._slopes = against_first(scaling @ positions.T)
        self._at_centre = against_first(np.log(self.prior_) - (positions**2).sum(axis=1) / 2)
        self.coef_ = np.zeros(self._slopes.shape[1:] + self.kept_.shape)
        self.coef_[..., self.kept_] = self._slopes.T
        self.intercept_ = self._at_centre - self._centre @ self._slopes

    def _log_odds(self, X: Floats) -> Floats:
        return (X - self._centre) @ self._slopes + self._at_centre

    def transform(self, X: ArrayLike) -> Floats:
        """Each row's place on the discriminants: R's `predict(model, X)$x`."""
        return (self._new_inputs(X) - self._centre) @ self.scaling_[self.kept_]

    def get_feature_names_out(self, input_features: object = None) -> NDArray[np.object_]:
        """R's names for the discriminants: LD1, LD2 and so on."""
        return np.array([f"LD{k + 1}" for k in range(len(self.svd_))], dtype=object)


class BaseQDA(LogOddsClassifier):
    """Quadratic discriminant analysis for any number of classes, as from `MASS::qda`.

    Parameters
    ----------
    prior : sequence or mapping, optional
        A probability for each of `classes_`, in order or by label. The default is their shares of
        the training rows.

    Attributes
    ----------
    prior_, means_
        Each class's prior and mean.
    roots_ : array of shape (classes, columns, columns)
        An upper triangular root of each class's covariance.

    Examples
    --------
    >>> from osa_bridge.native import QDA
    >>> QDA().fit([[-1], [0], [1], [-9], [0], [9]], [0, 0, 0, 1, 1, 1]).predict([[0], [5]])
    array([0, 1])
    """

    _multi_class = True

    def __init__(self, prior: Prior = None) -> None:
        self.prior = prior

    def _learn_inputs(self, X: Floats, y: Integers) -> None:
        self.prior_ = _class_priors(self.prior, self.classes_, y)
        smallest, columns = np.bincount(y).min(), X.shape[1]
        if smallest <= columns:
            raise NotEstimableError(
                f"QDA needs more rows in each class than there are columns ({columns}), and the "
                f"smallest class has {smallest}. Use fewer columns, or LDA."
            )
        self.means_ = _class_means(X, y)
        self.roots_ = np.array([self._covariance_root(X[y == k]) for k in range(len(self.means_))])

    def _log_odds(self, X: Floats) -> Floats:
        scores = np.empty((len(X), len(self.prior_)))
        for label, (mean, root) in enumerate(zip(self.means_, self.roots_, strict=True)):
            whitened = (X - mean) @ dtrtri(root)[0]
            log_volume = np.log(np.abs(root.diagonal())).sum()
            scores[:, label] = -log_volume - 0.5 * np.einsum("ij,ij->i", whitened, whitened)
        return against_first(scores + np.log(self.prior_))

    def _covariance_root(self, rows: Floats) -> Floats:
        # Shifting by a row first leaves a constant column exactly 0, whatever its mean rounds to.
        centred = rows - rows[0]
        centred -= centred.mean(axis=0)
        columns = rows.shape[1]
        factored = dgeqrt(min(_QR_BLOCK, columns), centred)[0]
        root = np.triu(factored[:columns]) / np.sqrt(len(rows) - 1)
        spread = np.linalg.norm(root, axis=0)
        for index in np.flatnonzero(np.abs(root.diagonal()) <= _RANK_TOLERANCE * spread):
            fault = "a linear combination of earlier columns" if spread[index] else "constant"
            raise NotEstimableError(
                f"QDA cannot invert a class's covariance: within that class, "
                f"{self._column_name(index)} is {fault}. Drop the column, or use LDA."
            )
        return root
