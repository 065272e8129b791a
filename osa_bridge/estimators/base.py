"""The scikit-learn interface, written once for both engines."""

from abc import ABC, abstractmethod
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClassifierMixin, OneToOneFeatureMixin, TransformerMixin
from sklearn.exceptions import NotFittedError
from sklearn.utils import Tags
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from osa_bridge import __version__
from osa_bridge.errors import NotEstimableError
from osa_bridge.results.metrics import classify

Floats = NDArray[np.float64]
Integers = NDArray[np.int64]


def _is_plain(X: ArrayLike, y: ArrayLike | None) -> bool:
    """Whether X is a finite matrix of doubles, and y, if given, one whole number for each row."""
    if type(X) is not np.ndarray or X.dtype != np.float64 or X.ndim != 2 or not X.size:
        return False
    whole = y is None or (type(y) is np.ndarray and y.dtype.kind in "bi" and y.shape == X.shape[:1])
    return whole and bool(np.isfinite(X).all())


class Estimator(BaseEstimator, ABC):
    """After `fit`, `notes_` lists warnings and anything dropped or changed on the way."""

    notes_: list[str]

    @property
    def implementation(self) -> str:
        """The package and version that do the fitting, such as `MASS 7.3-66`."""
        return f"osa_bridge {__version__}"

    def _column_name(self, index: int | np.integer) -> str:
        names = getattr(self, "feature_names_in_", None)
        return f"column {index + 1}" if names is None else f'"{names[index]}"'

    def _in_training_order(self, X: ArrayLike) -> ArrayLike:
        """Match a frame's columns by name: R's matrix interfaces match by position, silently."""
        names = getattr(self, "feature_names_in_", None)
        if isinstance(X, pd.DataFrame) and names is not None and set(X.columns) == set(names):
            return X[list(names)]
        return X


class Classifier(ClassifierMixin, Estimator):
    """A two-class model. An engine supplies `_fit` and `_probability`."""

    @abstractmethod
    def _fit(self, X: Floats, y: Integers) -> None:
        """Learn from finite inputs and outcomes coded 0 and 1."""

    @abstractmethod
    def _probability(self, X: Floats) -> Floats:
        """The probability of outcome 1 for each row."""

    def _learn_inputs(self, X: Floats, y: Integers) -> None:
        """Refuse unfit data, and learn whatever `_model_inputs` needs."""

    def _model_inputs(self, X: Floats) -> Floats:
        """The columns as the engine should see them."""
        return X

    def _validate(self, X: ArrayLike, **options: Any) -> Any:
        # scikit-learn's checks take longer than a small fit, so arrays that need none skip them.
        if _is_plain(X, options.get("y")) and not hasattr(self, "feature_names_in_"):
            if options.get("y") is not None:
                self.n_features_in_ = np.shape(X)[1]
                return np.ascontiguousarray(X), options["y"]
            if "y" not in options and np.shape(X)[1] == self.n_features_in_:
                return np.ascontiguousarray(X)
        return validate_data(self, X, dtype=np.float64, order="C", **options)

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        inputs, labels = self._validate(X, y=y)
        if labels.dtype.kind not in "bi":
            check_classification_targets(labels)
        classes, outcome = np.unique(labels, return_inverse=True)
        if len(classes) > 2:
            raise ValueError("Only binary classification is supported. Merge the classes into two.")
        if len(classes) < 2:
            raise NotEstimableError("The training rows hold only one class.")
        self.notes_ = []
        self._learn_inputs(inputs, outcome)
        self._fit(self._model_inputs(inputs), outcome)
        self.classes_ = classes
        return self

    def predict_proba(self, X: ArrayLike) -> Floats:
        if not self.__sklearn_is_fitted__():
            raise NotFittedError(f"This {type(self).__name__} is not fitted yet. Call fit first.")
        inputs = self._validate(self._in_training_order(X), reset=False)
        positive = self._probability(self._model_inputs(inputs))
        return np.column_stack([1 - positive, positive])

    def predict(self, X: ArrayLike) -> NDArray[Any]:
        # R's own predict() breaks ties at random, which uses up the stream.
        chosen = classify(self.predict_proba(X)[:, 1])
        return self.classes_[chosen]

    def __sklearn_is_fitted__(self) -> bool:
        # The default test would take the parameter `lambda_` for a fitted attribute.
        return hasattr(self, "classes_")

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = False
        return tags


class Imputer(OneToOneFeatureMixin, TransformerMixin, Estimator):
    """Fills blanks. `fit_transform` completes the training rows; `transform` completes new ones."""

    @abstractmethod
    def _fit(self, X: Floats) -> Floats:
        """Learn from rows with blanks, and return them completed."""

    @abstractmethod
    def _complete(self, X: Floats) -> Floats:
        """Return new rows completed."""

    def _validate(self, X: ArrayLike, *, reset: bool) -> Floats:
        return validate_data(
            self, X, reset=reset, dtype=np.float64, ensure_all_finite="allow-nan", copy=True
        )

    def fit(self, X: ArrayLike, y: object = None) -> Self:
        self.fit_transform(X)
        return self

    def fit_transform(self, X: ArrayLike, y: object = None) -> Floats:
        """The outcome `y` is ignored: it must never help to fill a predictor."""
        inputs = self._validate(X, reset=True)
        for index in np.flatnonzero(np.isnan(inputs).all(axis=0)):
            raise NotEstimableError(f"{self._column_name(index)} is blank in every training row.")
        self.notes_ = []
        return self._fit(inputs)

    def transform(self, X: ArrayLike) -> Floats:
        check_is_fitted(self)
        return self._complete(self._validate(self._in_training_order(X), reset=False))

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags
