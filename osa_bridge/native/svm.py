"""scikit-learn's support vector machine, on kernel matrices that are computed once."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby
from typing import Any

import numpy as np
import sklearn
from sklearn.calibration import CalibratedClassifierCV
from sklearn.model_selection import PredefinedSplit
from sklearn.svm import SVC
from sklearn.utils import gen_batches

from osa_bridge.errors import NotEstimableError
from osa_bridge.estimators.base import Classifier, Floats, Integers, probabilities, second_of_two

_CALIBRATION_FOLDS = 5
_CELLS_AT_ONCE = 2**16
_CALIBRATED_AT_ONCE = 1_000


def _kernel(rows: Floats, training: Floats, kernel: str, gamma: float | None) -> Floats:
    products = rows @ training.T
    if kernel == "linear":
        return products
    lengths = np.einsum("ij,ij->i", training, training)
    for batch in _batches(rows, training):
        block = products[batch]
        block *= 2
        block -= np.einsum("ij,ij->i", rows[batch], rows[batch])[:, None]
        block -= lengths
        block *= 1 / training.shape[1] if gamma is None else gamma
        np.exp(block, out=block)
    return products


def _batches(rows: Floats, training: Floats) -> Iterator[slice]:
    """Rows whose part of the kernel stays in the processor's cache."""
    yield from gen_batches(len(rows), max(16, _CELLS_AT_ONCE // len(training)))


def _machine(C: float, balanced: bool) -> SVC:
    return SVC(kernel="precomputed", C=C, class_weight="balanced" if balanced else None)


class SVM(Classifier):
    """`SVC` with a "linear" or "rbf" kernel, and Platt's probabilities from held-out margins.

    `balanced` weighs all classes alike in the margin. The probabilities keep the base rate.
    `foldid` gives each row's fold for holding out, in place of five stratified ones.
    Without `platt`, the margin is only mapped to (0, 1), for a caller who calibrates it.
    """

    _multi_class = True

    def __init__(
        self,
        kernel: str = "rbf",
        C: float = 1.0,
        gamma: float | None = None,
        balanced: bool = False,
        foldid: Integers | None = None,
        platt: bool = True,
    ) -> None:
        self.kernel = kernel
        self.C = C
        self.gamma = gamma
        self.balanced = balanced
        self.foldid = foldid
        self.platt = platt

    @property
    def implementation(self) -> str:
        return f"scikit-learn {sklearn.__version__}"

    def _fit(self, X: Floats, y: Integers) -> None:
        folds = min(_CALIBRATION_FOLDS, int(np.bincount(y).min()))
        if folds < 2:
            raise NotEstimableError("A class has one training row, too few to calibrate on.")
        cv = folds if self.foldid is None else PredefinedSplit(self.foldid)
        self.rows_ = X
        self.model_ = _machine(self.C, self.balanced)
        if self.platt:
            self.model_ = CalibratedClassifierCV(self.model_, cv=cv, ensemble=False)
        self.model_.fit(_kernel(X, X, self.kernel, self.gamma), y)

    def _probability(self, X: Floats) -> Floats:
        shape = self.kernel, self.gamma
        if not self.platt:
            return probabilities(_margins(self.model_, X, self.rows_, *shape))
        batches = gen_batches(len(X), _CALIBRATED_AT_ONCE)
        kernels = (_kernel(X[batch], self.rows_, *shape) for batch in batches)
        return second_of_two(np.vstack([self.model_.predict_proba(each) for each in kernels]))


def grid_scores(X: Floats, y: Integers, new: Floats, grid: Sequence[Mapping[str, Any]]) -> Floats:
    """Each candidate's margins, taken as log odds. These rank and classify, but are no risks."""
    scores = []
    with sklearn.config_context(assume_finite=True, skip_parameter_validation=True):
        for shape, candidates in groupby(grid, lambda each: (each["kernel"], each.get("gamma"))):
            within = _kernel(X, X, *shape)
            for each in candidates:
                fit = _machine(each["C"], each.get("balanced", False)).fit(within, y)
                scores.append(probabilities(_margins(fit, new, X, *shape)))
    return np.array(scores)


def _margins(fit: SVC, new: Floats, training: Floats, kernel: str, gamma: float | None) -> Floats:
    """Of two classes the second's margin; of more, each class's mean margin over the others."""
    vectors, (weights, intercepts) = training[fit.support_], _by_class(fit)
    if kernel == "linear":
        return new @ (vectors.T @ weights) + intercepts
    parts = [_kernel(new[at], vectors, kernel, gamma) @ weights for at in _batches(new, vectors)]
    return np.concatenate(parts) + intercepts


def _by_class(fit: SVC) -> tuple[Floats, Floats]:
    """The support vectors' weights in each margin that `_margins` gives, and the intercepts."""
    if (classes := len(fit.classes_)) == 2:
        return fit.dual_coef_[0], fit.intercept_
    # A vector has a weight against each other class, which counts for its own if that comes first.
    own = np.repeat(np.arange(classes), fit.n_support_)
    others = np.arange(classes - 1)[:, None] + (np.arange(classes - 1)[:, None] >= own)
    unit = np.eye(classes) / classes
    by_pair = unit[np.minimum(own, others)] - unit[np.maximum(own, others)]
    first, second = unit[np.array(np.triu_indices(classes, 1))]
    return np.einsum("ov,ovc->vc", fit.dual_coef_, by_pair), fit.intercept_ @ (first - second)
