"""The scikit-learn interface of the imputers, written once for both engines."""

from abc import abstractmethod
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import OneToOneFeatureMixin, TransformerMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted, validate_data

from osa_bridge.errors import NotEstimableError
from osa_bridge.estimators.base import Estimator, Floats
from osa_bridge.estimators.factors import find_factors, find_logical, with_codes


class Imputer(OneToOneFeatureMixin, TransformerMixin, Estimator):
    """Fills blanks. `fit_transform` completes the training rows; `transform` completes new ones.

    Both give an array or, if the training frame had Categorical or text columns, a frame.
    An engine sees those as codes, and finds them in `factors_`, less any level that no row has.
    """

    @abstractmethod
    def _fit(self, X: Floats) -> Floats:
        """Learn from rows with blanks, and return them completed."""

    @abstractmethod
    def _complete(self, X: Floats) -> Floats:
        """Return new rows completed."""

    def _validate(self, X: ArrayLike, *, reset: bool) -> Floats:
        if self.factors_ and (reset or np.shape(X)[1:] == (self.n_features_in_,)):
            X = with_codes(pd.DataFrame(X, columns=self._labels), self.factors_)
        return validate_data(
            self, X, reset=reset, dtype=np.float64, ensure_all_finite="allow-nan", copy=True
        )

    def _as_frame(self, completed: Floats, given: ArrayLike) -> pd.DataFrame:
        index = given.index if isinstance(given, pd.DataFrame) else None
        frame = pd.DataFrame(completed, index, self._labels)
        for j, dtype in self._dtypes.items():
            codes = completed[:, j].astype(np.int64)
            values = self.factors_[j].levels[codes] if j in self.factors_ else codes == 1
            frame.isetitem(j, pd.array(values.tolist(), dtype))
        return frame

    def fit(self, X: ArrayLike, y: object = None) -> Self:
        self.fit_transform(X)
        return self

    def fit_transform(self, X: ArrayLike, y: object = None) -> Any:
        """The outcome `y` is ignored: it must never help to fill a predictor."""
        self._remember_columns(X)
        self.factors_ = find_factors(X, drop_unused=True)
        self._logical = find_logical(X)
        self._dtypes = {j: pd.DataFrame(X).dtypes.iloc[j] for j in [*self.factors_, *self._logical]}
        inputs = self._validate(X, reset=True)
        for index in np.flatnonzero(np.isnan(inputs).all(axis=0)):
            raise NotEstimableError(f"{self._column_name(index)} is blank in every training row.")
        self.notes_ = []
        completed = self._fit(inputs)
        return self._as_frame(completed, X) if self.factors_ else completed

    def transform(self, X: ArrayLike) -> Any:
        check_is_fitted(self, "notes_")
        completed = self._complete(self._validate(self._in_training_order(X), reset=False))
        return self._as_frame(completed, X) if self.factors_ else completed

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags
