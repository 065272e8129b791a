"""The scikit-learn interface of the classifiers and regressors, written once for both engines."""

from abc import ABC, abstractmethod
from typing import Any, ClassVar, Literal, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from scipy.special import expit, softmax
from sklearn.base import (
    BaseEstimator,
    ClassifierMixin,
    RegressorMixin,
)
from sklearn.exceptions import NotFittedError
from sklearn.utils import Tags, check_array
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import validate_data

from osa_bridge import __version__
from osa_bridge.errors import InputError, NotEstimableError
from osa_bridge.estimators.factors import (
    Factors,
    design_matrix,
    dictionary_order,
    find_factors,
    with_codes,
)
from osa_bridge.results.metrics import classify
from osa_bridge.wording import listing

Floats = NDArray[np.float64]
Integers = NDArray[np.int64]


def _finite_numbers(given: object, dimensions: int) -> NDArray[Any] | None:
    """An array's, frame's or Series' values, if they are finite numbers in so many dimensions."""
    values = given.to_numpy() if isinstance(given, pd.DataFrame | pd.Series) else given
    if type(values) is not np.ndarray or values.ndim != dimensions or not values.size:
        return None
    is_finite = values.dtype.kind in "bi" or (values.dtype == float and np.isfinite(values).all())
    return values if is_finite else None


class Estimator(BaseEstimator, ABC):
    """After `fit`, `notes_` lists warnings and anything dropped or changed on the way."""

    notes_: list[str]
    _labels: pd.Index | None = None
    """The training frame's column names. scikit-learn keeps them only if all are text."""

    @property
    def implementation(self) -> str:
        """The package and version that do the fitting, such as `MASS 7.3-66`."""
        return f"osa_bridge {__version__}"

    def _note(self, text: str) -> None:
        if text not in self.notes_:
            self.notes_.append(text)

    def _column_name(self, index: int | np.integer) -> str:
        return f"column {index + 1}" if self._labels is None else f'"{self._labels[int(index)]}"'

    @property
    def _column_labels(self) -> list[Any]:
        """The training frame's column names, or an array's positions."""
        return list(range(self.n_features_in_) if self._labels is None else self._labels)

    def _remember_columns(self, X: ArrayLike) -> None:
        self._labels = X.columns if isinstance(X, pd.DataFrame) else None

    def _in_training_order(self, X: ArrayLike) -> ArrayLike:
        """Match a frame's columns by name: R's matrix interfaces match by position, silently."""
        labels = self._labels
        if labels is None or not isinstance(X, pd.DataFrame) or X.columns.equals(labels):
            return X
        if set(X.columns) == set(labels) and labels.is_unique:
            return X[labels]
        if hasattr(self, "feature_names_in_") and X.columns.inferred_type == "string":
            return X  # scikit-learn refuses these, and lists the names that differ.
        raise InputError(
            f"The columns are named {listing(map(repr, X.columns))}, but the model was fitted on "
            f"{listing(map(repr, labels))}. Rename them, or pass an array to match by position."
        )


class Predictor(Estimator):
    """What classifiers and regressors share: from a user's table to the numbers that are fitted.

    A frame's Categorical and text columns are factors, listed by position in `factors_`.
    """

    _factors_as: ClassVar[Literal["contrasts", "codes"]] = "contrasts"
    """Whether `_fit` gets R's design matrix, or one column of codes from 0 for each factor."""
    _drops_unused_levels: ClassVar[bool] = False
    """`glm` does, before it builds its design matrix. Most of R's models do not."""
    _sample_weight: Floats | None = None
    _is_fitted = False

    @abstractmethod
    def _fit(self, X: Floats, y: Any) -> None:
        """Learn from finite inputs, and classes coded from 0 or a numeric outcome."""

    @abstractmethod
    def _learn_outcome(self, values: NDArray[Any], given: ArrayLike) -> NDArray[Any]:
        """The outcome as `_fit` takes it, from its checked values and the user's own object."""

    def _learn_inputs(self, X: Floats, y: Any) -> None:
        """Refuse unfit data, and learn whatever `_model_inputs` needs."""

    def _model_inputs(self, X: Floats) -> Floats:
        """The columns as the engine should see them."""
        return X

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Learn from the rows of X, an array or a frame, and their outcomes y."""
        self._is_fitted, self.notes_ = False, []
        self._remember_columns(X)
        self.factors_ = self._find_factors(X)
        checked, values = self._validate(self._coded(X), y=y)
        if self._sample_weight is not None and self._sample_weight.shape != (len(checked),):
            raise InputError(f"sample_weight needs one number for each of {len(checked)} rows.")
        inputs, outcome = self._expanded(checked), self._learn_outcome(values, y)
        self._learn(inputs, outcome)
        self._is_fitted = True
        return self

    def _learn(self, X: Floats, y: Any) -> None:
        self._learn_inputs(X, y)
        self._fit(self._model_inputs(X), y)

    @property
    def terms_(self) -> list[str]:
        """The name of each fitted column, such as `raceblack` for one contrast of a factor."""
        labels = [f"x{j}" for j in range(self.n_features_in_)]
        labels = labels if self._labels is None else list(map(str, self._labels))
        expanded = self.factors_ if self._factors_as == "contrasts" else {}
        return [
            term
            for index, label in enumerate(labels)
            for term in (expanded[index].terms if index in expanded else [label])
        ]

    def _column_name(self, index: int | np.integer) -> str:
        return f'"{self.terms_[index]}"' if self.factors_ else super()._column_name(index)

    def _level_counts(self) -> Integers:
        """For each column of the user's table, its number of levels, or 0 if it is numeric."""
        counts = np.zeros(self.n_features_in_, dtype=np.int64)
        counts[list(self.factors_)] = [len(factor.levels) for factor in self.factors_.values()]
        return counts

    def _row_weights(self, rows: int) -> Floats:
        """The `sample_weight` given to `fit`, or ones."""
        return np.ones(rows) if self._sample_weight is None else self._sample_weight

    def _new_inputs(self, X: ArrayLike) -> Floats:
        """New rows, checked, in the form in which `_fit` got the training rows."""
        return self._model_inputs(self._new_design(X))

    def _new_design(self, X: ArrayLike) -> Floats:
        if not self._is_fitted:
            raise NotFittedError(f"This {type(self).__name__} is not fitted yet. Call fit first.")
        X = self._in_training_order(X)
        if self.factors_ and not isinstance(X, pd.DataFrame):
            X = pd.DataFrame(np.asarray(X, dtype=object), columns=self._labels)
        if self.factors_ and np.shape(X)[1] != self.n_features_in_:
            self._validate(X, reset=False)
        return self._expanded(self._validate(self._coded(X), reset=False))

    def _find_factors(self, X: ArrayLike) -> Factors:
        return find_factors(X, drop_unused=self._drops_unused_levels)

    def _coded(self, X: ArrayLike) -> ArrayLike:
        if not self.factors_:
            return X
        # No row tells of an unused level's contrast, so that level would pass for the first one.
        return with_codes(X, self.factors_, seen_only=self._factors_as == "contrasts")

    def _expanded(self, coded: Floats) -> Floats:
        expands = self.factors_ and self._factors_as == "contrasts"
        return design_matrix(coded, self.factors_) if expands else coded

    def _validate(self, X: ArrayLike, **options: Any) -> Any:
        # scikit-learn's checks take longer than a small fit, so what is sure to pass skips them.
        if (values := _finite_numbers(X, 2)) is not None:
            names = X.columns if isinstance(X, pd.DataFrame) else None
            if "y" in options:
                y = _finite_numbers(options["y"], 1)
                if y is not None and len(y) == len(values) and self._takes_names(names):
                    self.n_features_in_ = values.shape[1]
                    return np.ascontiguousarray(values, dtype=np.float64), y
            elif values.shape[1] == self.n_features_in_ and self._has_names(names):
                return np.ascontiguousarray(values, dtype=np.float64)
        return validate_data(self, X, dtype=np.float64, order="C", **options)

    def _takes_names(self, names: pd.Index | None) -> bool:
        """Keep distinct text as scikit-learn does. Any other names are left to it."""
        if names is None:
            self.__dict__.pop("feature_names_in_", None)
        elif names.inferred_type == "string" and names.is_unique and not names.hasnans:
            self.feature_names_in_ = names.to_numpy(dtype=object)
        else:
            return False
        return True

    def _has_names(self, names: pd.Index | None) -> bool:
        if names is None:
            return not hasattr(self, "feature_names_in_")
        return names.equals(self._labels)

    def __sklearn_is_fitted__(self) -> bool:
        # The default test would take the parameter `lambda_` for a fitted attribute.
        return self._is_fitted


class Weighted(Predictor):
    """Gives `fit` a `sample_weight`, for the models to which R gives `weights`."""

    def fit(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Learn from the rows of X and their outcomes y. `sample_weight` is R's `weights`."""
        self._is_fitted, self._sample_weight = False, None
        if sample_weight is not None:
            weights = _finite_numbers(sample_weight, 1)
            if weights is None:
                weights = check_array(sample_weight, ensure_2d=False, input_name="sample_weight")
            if weights.min() < 0 or not weights.any():
                raise InputError("sample_weight needs no weight below zero, and some above it.")
            self._sample_weight = weights.astype(np.float64)
        return super().fit(X, y)


class Classifier(ClassifierMixin, Predictor):
    """An engine supplies `_fit` and `_probability`.

    `classes_` follows the levels of a Categorical outcome, and is sorted for any other.
    scikit-learn's scorers assume the sorted order, so give them the codes of a Categorical.
    """

    _multi_class: ClassVar[bool] = False
    """Whether the model takes more than two classes."""

    @abstractmethod
    def _probability(self, X: Floats) -> Floats:
        """A column for each class. With two classes, the second's probability alone will do."""

    def _learn_outcome(self, values: NDArray[Any], given: ArrayLike) -> Integers:
        if isinstance(getattr(given, "dtype", None), pd.CategoricalDtype):
            declared = pd.Categorical(given)
            used = declared.remove_unused_categories()
            classes, outcome = used.categories.to_numpy(), used.codes.astype(np.int64)
            if len(empty := declared.categories.difference(used.categories)):
                self._note(f"Left out for having no rows: the class {listing(map(repr, empty))}.")
            if not used.categories.is_monotonic_increasing:
                self._note(
                    "The classes follow the outcome's levels, which are not sorted. "
                    "scikit-learn's scorers assume that they are, so give those its codes."
                )
        else:
            if values.dtype.kind not in "bi":
                check_classification_targets(values)
            classes, outcome = np.unique(values, return_inverse=True)
            self._note_if_r_sorts_otherwise(classes.tolist())
        if len(classes) > 2 and not self._multi_class:
            raise InputError("Only binary classification is supported. Merge the classes into two.")
        if len(classes) < 2:
            raise NotEstimableError("The training rows hold only one class.")
        if self._sample_weight is not None:
            for label in classes[np.bincount(outcome, self._sample_weight) == 0].tolist():
                raise NotEstimableError(f"Every row of the class {label!r} has weight 0.")
        self.classes_ = classes
        return outcome

    def _note_if_r_sorts_otherwise(self, classes: list[Any]) -> None:
        # scikit-learn's metrics need text in Python's order, which has "OSA" before "control".
        if isinstance(classes[0], str) and sorted(classes, key=dictionary_order) != classes:
            self._note(
                f"The classes are in Python's order ({listing(classes)}), and R's differs. "
                "For R's signs and draws, give the outcome as a Categorical with R's levels."
            )

    def predict_proba(self, X: ArrayLike) -> Floats:
        """For each row, the probability of each of `classes_`."""
        return one_column_per_class(self._probability(self._new_inputs(X)))

    def predict(self, X: ArrayLike) -> NDArray[Any]:
        """Each row's most probable class. A tie goes to the earlier one."""
        # R's own predict() breaks ties at random, which uses up the stream.
        shares = self.predict_proba(X)
        return self.classes_[classify(shares[:, 1]) if shares.shape[1] == 2 else shares.argmax(1)]

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = self._multi_class
        return tags


def one_column_per_class(probability: Floats) -> Floats:
    return np.column_stack([1 - probability, probability]) if probability.ndim == 1 else probability


def second_of_two(shares: Floats) -> Floats:
    """Probabilities with the classes on the last axis; of two classes, the second's alone."""
    return shares[..., 1] if shares.shape[-1] == 2 else shares


class LogOddsClassifier(Classifier):
    """A classifier that knows its log odds, which stay apart where probabilities reach 0 or 1."""

    @abstractmethod
    def _log_odds(self, X: Floats) -> Floats:
        """What `decision_function` returns."""

    def decision_function(self, X: ArrayLike) -> Floats:
        """With two classes, each row's log odds of the second.

        With more, a column for each class: its log probability, plus a constant for the row.
        """
        return self._log_odds(self._new_inputs(X))

    def _probability(self, X: Floats) -> Floats:
        return probabilities(self._log_odds(X))


def probabilities(log_odds: Floats) -> Floats:
    """From what `decision_function` returns to what `_probability` does."""
    return expit(log_odds) if log_odds.ndim == 1 else softmax(log_odds, axis=1)


def against_first(scores: Floats) -> Floats:
    """Scores with the classes on the last axis; two classes become the second's log odds."""
    return scores[..., 1] - scores[..., 0] if scores.shape[-1] == 2 else scores


class Regressor(RegressorMixin, Predictor):
    """A model of one numeric outcome. An engine supplies `_fit` and `_predict`."""

    @abstractmethod
    def _predict(self, X: Floats) -> Floats:
        """One number for each row."""

    def _learn_outcome(self, values: NDArray[Any], given: ArrayLike) -> Floats:
        categorical = isinstance(getattr(given, "dtype", None), pd.CategoricalDtype)
        if categorical or (values.dtype.kind in "OU" and isinstance(values[0], str)):
            raise InputError(
                f"The outcome is categorical or text, and {type(self).__name__} needs numbers. "
                "Convert it, or use a classifier."
            )
        return np.ascontiguousarray(values, dtype=np.float64)

    def predict(self, X: ArrayLike) -> Floats:
        """The expected outcome of each row."""
        return self._predict(self._new_inputs(X))
