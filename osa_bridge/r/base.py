"""What every R estimator does: one call to fit, one to predict, and R's warnings as notes."""

import re
from abc import abstractmethod
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from osa_bridge.errors import NotEstimableError
from osa_bridge.estimators.base import Classifier, Estimator, Floats, Integers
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

    def _note(self, text: str) -> None:
        if text not in self.notes_:
            self.notes_.append(text)


class RClassifier(REstimator, Classifier):
    """`model_` is the package's own object, serialised: it can be pickled and shared by threads."""

    @property
    @abstractmethod
    def _predictor(self) -> str:
        """The R function that gives probabilities."""

    def _fit_in_r(
        self, function: str, X: NDArray[Any], y: Integers, **arguments: Any
    ) -> dict[str, Any]:
        seed = resolve_seed(self.random_state) if hasattr(self, "random_state") else None
        fitted: dict[str, Any] = self._call(function, X, y, seed=seed, **arguments)
        self.model_: bytes = fitted["model"]
        return fitted

    def _probability(self, X: Floats, **arguments: Any) -> Floats:
        probability = self._call(self._predictor, self.model_, X, **arguments)
        if not (isinstance(probability, np.ndarray) and probability.size == len(X)):
            raise RError(f"{self.implementation} did not predict one number for each row.")
        if not 0 <= probability.min() <= probability.max() <= 1:
            raise RError(f"{self.implementation} predicted NA, or values outside 0 to 1.")
        return probability.ravel()
