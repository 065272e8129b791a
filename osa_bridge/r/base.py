"""What every R estimator does: one call to fit, one to predict, and R's warnings as notes."""

import re
from abc import abstractmethod
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from osa_bridge.errors import NotEstimableError
from osa_bridge.estimators.base import Classifier, Estimator, Floats, Predictor, Regressor
from osa_bridge.estimators.seeds import resolve_seed
from osa_bridge.r import session
from osa_bridge.r.installation import RError, versions


def package_versions(*packages: str) -> str:
    known = versions()
    return ", ".join(f"{name} {known.get(name, '(not installed)')}" for name in packages)


class REstimator(Estimator):
    _package: ClassVar[str]
    _refusals: ClassVar[str | None] = None
    """A pattern for the errors by which the package says that it is undefined on the data."""

    @property
    def implementation(self) -> str:
        return package_versions(self._package)

    def _call(self, function: str, *args: Any, **kwargs: Any) -> Any:
        try:
            value, warnings = session.call(function, *args, **kwargs)
        except RError as error:
            if self._refusals and re.search(self._refusals, str(error)):
                raise NotEstimableError(f"{self._package}: {error}") from None
            raise
        for warning in warnings:
            self._note(warning)
        return value


class RPredictor(REstimator, Predictor):
    """`model_` is the package's own object, serialised: it can be pickled and shared by threads."""

    @property
    @abstractmethod
    def _predictor(self) -> str:
        """The R function that predicts."""

    def _fit_in_r(
        self, function: str, X: NDArray[Any], y: NDArray[Any], **arguments: Any
    ) -> dict[str, Any]:
        """Call `function`, with the seed if there is one, and `weights` if `fit` was given any."""
        seed = resolve_seed(self.random_state) if hasattr(self, "random_state") else None
        if self._sample_weight is not None:
            arguments["weights"] = self._sample_weight
        fitted: dict[str, Any] = self._call(function, X, y, seed=seed, **arguments)
        self.model_: bytes = fitted["model"]
        return fitted

    def _predict_in_r(self, X: Floats, columns: int = 1, **arguments: Any) -> Floats:
        predicted = self._call(self._predictor, self.model_, X, **arguments)
        if isinstance(predicted, np.ndarray):
            if columns > 1 and predicted.shape == (len(X), columns):
                return predicted
            if columns <= 2 and predicted.size == len(X):
                return predicted.ravel()
        raise RError(f"{self.implementation} did not predict one number for each row.")


class RClassifier(RPredictor, Classifier):
    """`_predictor` gives a column for each class, or of two classes the second's alone."""

    def _probability(self, X: Floats, **arguments: Any) -> Floats:
        columns = len(self.classes_) if self._multi_class else 1
        probability = self._predict_in_r(X, columns, **arguments)
        if not 0 <= probability.min() <= probability.max() <= 1:
            raise RError(f"{self.implementation} predicted NA, or values outside 0 to 1.")
        return probability


class RRegressor(RPredictor, Regressor):
    """`_predictor` gives one number for each row."""

    def _predict(self, X: Floats, **arguments: Any) -> Floats:
        predicted = self._predict_in_r(X, **arguments)
        if not np.isfinite(predicted).all():
            raise RError(f"{self.implementation} predicted NA or an infinite value.")
        return predicted
