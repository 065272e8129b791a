"""scikit-learn's support vector machine, on kernel matrices that are computed once."""

from collections.abc import Mapping, Sequence
from itertools import groupby
from typing import Any

import numpy as np
import sklearn
from sklearn.calibration import CalibratedClassifierCV
from sklearn.model_selection import PredefinedSplit
from sklearn.svm import SVC

from osa_bridge.errors import NotEstimableError
from osa_bridge.estimators.base import Classifier, Floats, Integers, probabilities, second_of_two

_CALIBRATION_FOLDS = 5


def _kernel(rows: Floats, training: Floats, kernel: str, gamma: float | None) -> Floats:
    products = rows @ training.T
    if kernel == "linear":
        return products
    products *= 2
    products -= np.einsum("ij,ij->i", rows, rows)[:, None]
    products -= np.einsum("ij,ij->i", training, training)
    products *= 1 / training.shape[1] if gamma is None else gamma
    return np.exp(products, out=products)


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
        kernel = _kernel(X, self.rows_, self.kernel, self.gamma)
        if self.platt:
            return second_of_two(self.model_.predict_proba(kernel))
        return probabilities(_margins(self.model_, kernel))


def grid_scores(X: Floats, y: Integers, new: Floats, grid: Sequence[Mapping[str, Any]]) -> Floats:
    """Each candidate's margins, taken as log odds. These rank and classify, but are no risks."""
    scores = []
    with sklearn.config_context(assume_finite=True, skip_parameter_validation=True):
        for shape, candidates in groupby(grid, lambda each: (each["kernel"], each.get("gamma"))):
            within, across = _kernel(X, X, *shape), _kernel(new, X, *shape)
            for each in candidates:
                fit = _machine(each["C"], each.get("balanced", False)).fit(within, y)
                scores.append(probabilities(_margins(fit, across)))
    return np.array(scores)


def _margins(fit: SVC, kernel: Floats) -> Floats:
    """Of two classes the second's margin; of more, each class's mean margin over the others."""
    classes = len(fit.classes_)
    if classes == 2:
        return kernel[:, fit.support_] @ fit.dual_coef_[0] + fit.intercept_
    first, second = np.eye(classes)[np.array(np.triu_indices(classes, 1))]
    by_pair = fit.set_params(decision_function_shape="ovo").decision_function(kernel)
    return by_pair @ (first - second) / classes
