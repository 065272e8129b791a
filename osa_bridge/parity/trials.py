"""A trial: one input that both sides are given, with the same parameters and seeds."""

import hashlib
import json
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from osa_bridge.errors import InputError
from osa_bridge.estimators.base import Floats
from osa_bridge.estimators.factors import find_factors, with_codes
from osa_bridge.parity.arguments import Case
from osa_bridge.parity.probes import Prober
from osa_bridge.parity.recording import fingerprint
from osa_bridge.r.conversion import to_r
from osa_bridge.results.manifest import MethodKind

SUPERVISED = ("classifier", "regressor")


@dataclass(frozen=True, eq=False)
class Trial:
    """Its answer is a vector: probabilities, predictions, imputed values or a decomposition."""

    name: str
    kind: MethodKind
    case: Case
    """`(X, y, X_test)`, or `(X,)` for a method that takes no outcome."""
    parameters: Mapping[str, Any] = field(default_factory=dict)
    number: int = 0
    """Trials with different numbers have different seeds."""
    as_given: bool = False
    """Whether a port gets the tables in their own form, and not as arrays of floats."""
    treatment: tuple[str, ...] = ()
    """Sentences that say what was done to the user's data."""
    filled: "Trial | None" = None
    """The same without its blanks, for a side that refuses them."""
    is_derived: bool = False
    """Whether the user did not ask for this very input, so that any error of R's is a refusal."""
    cells_only: bool = False
    """Whether an imputer is judged without the completed table's means and correlations."""

    @property
    def X(self) -> Any:
        return self.case[0]

    @cached_property
    def outcome(self) -> pd.Categorical:
        """A classifier's training labels, with the classes in R's order."""
        return pd.Categorical(self.case[1]).remove_unused_categories()

    @property
    def is_binary(self) -> bool:
        return self.kind == "classifier" and len(self.outcome.categories) == 2

    def numbers(self, table: Any) -> Floats:
        """A table like X, with codes for its categories and NaN for its blanks."""
        return with_codes(table, find_factors(self.X)).to_numpy(np.float64, na_value=np.nan)

    @cached_property
    def has_blanks(self) -> bool:
        return any(np.any(pd.isna(table)) for table in self.case)

    @cached_property
    def fingerprint(self) -> str:
        settings = json.dumps(self.parameters, sort_keys=True, default=_listed)
        if self.as_given:
            return fingerprint(to_r(settings), *map(to_r, self.case))
        digest = hashlib.sha256(settings.encode())
        for values in (*self.case, np.empty(0), np.empty((0, 0)))[:3]:
            numbers = np.asarray(values, dtype="<f8") + 0.0
            digest.update(str(numbers.shape).encode())
            digest.update(np.nan_to_num(numbers, nan=np.inf).tobytes())
        return digest.hexdigest()[:16]

    def derived(self, name: str, case: Case) -> "Trial":
        return replace(self, name=name, case=case, filled=None, is_derived=True)

    @cached_property
    def _prober(self) -> Prober:
        return Prober(self.case, outcome=1 if self.kind in SUPERVISED else None)

    def probes(self, name: str) -> Iterator["Trial"]:
        return (self.derived(f'the probe "{name}"', case) for case in self._prober.forms(name))

    def reordered(self) -> "Trial":
        X, y, new = self.case
        backwards = np.arange(len(X))[::-1]
        return self.derived(self.name, (X.take(backwards, axis=0), y.take(backwards), new))

    def with_three_classes(self) -> "Trial":
        """Every other row of the first class becomes a class of its own."""
        codes = self.outcome.codes.astype(np.int64)
        codes[np.flatnonzero(codes == 0)[::2]] = 2
        return self.derived('the probe "three classes"', (self.X, codes, self.case[2]))


def _listed(array: Any) -> Any:
    return np.asarray(array).tolist()


def _table(name: str, given: Any) -> Any:
    table = given if isinstance(given, pd.DataFrame) else np.asarray(given)
    is_numeric = isinstance(table, pd.DataFrame) or table.dtype.kind in "biuf"
    if table.ndim != 2 or not table.size or not is_numeric or np.ma.is_masked(given):
        raise InputError(f"{name} must be a DataFrame, or a matrix of numbers with NaN for blanks.")
    return table


def _without_blanks(table: Any, training: Any) -> Any:
    frame = pd.DataFrame(table).copy()
    for name, column in pd.DataFrame(training).items():
        if len(known := column.dropna()):
            is_number = known.dtype.kind in "iuf"
            typical = known.quantile(0.5, interpolation="lower") if is_number else known.mode()[0]
            frame[name] = frame[name].fillna(typical)
    return frame if isinstance(table, pd.DataFrame) else frame.to_numpy()


def users_own(kind: MethodKind, X: Any, y: Any, new: Any, parameters: Mapping[str, Any]) -> Trial:
    """The user's arrays or frames, untouched."""
    case: Case = (X := _table("X", X),)
    if kind in SUPERVISED:
        y = y if isinstance(y, pd.Series | pd.Categorical) else np.asarray(y)
        if y.shape != (len(X),) or np.any(pd.isna(y)):
            raise InputError(f"y needs one outcome, and no blank, for each of X's {len(X)} rows.")
        case = X, y, X if new is None else _table("X_test", new)
        if case[2].shape[1] != X.shape[1]:
            raise InputError(f"X_test needs the {X.shape[1]} columns of X.")
    elif new is not None:
        raise InputError("X_test is for a classifier or a regressor. Leave it out.")
    trial = Trial("your data", kind, case, parameters, as_given=True)
    if kind == "imputation" and not trial.has_blanks:
        raise InputError("X has no blank for an imputer to fill. Set some of its cells to NaN.")
    if kind == "imputation" or not trial.has_blanks:
        return trial
    filled = tuple(each if each is y else _without_blanks(each, X) for each in case)
    return replace(trial, filled=replace(trial, case=filled))


def for_imputers(like: Trial, number: int) -> list[Trial]:
    """Two synthetic tables, each of which shows a fault that real data can hide."""
    # One donor and five give the same spread, unless the parts all but determine their total.
    random = np.random.default_rng(0)
    parts = pd.DataFrame(random.random((160, 3)), columns=["a", "b", "c"])
    parts["total"] = parts.sum(axis=1) + 1e-3 * random.random(len(parts))
    parts.loc[::3, "total"] = np.nan
    # Uncertainty about the regression is most of the spread only where most answers are blank.
    severity = random.normal(size=(200, 1)) + 0.9 * random.normal(size=(200, 6))
    items = pd.DataFrame(np.clip((2 + severity).round(), 0, 4), columns=list("abcdef"))
    items = items.mask(random.random(items.shape) < [0, 0, 0, 0.75, 0.75, 0.75])
    tables = {"the synthetic donor probe": parts, "the synthetic questionnaire": items}
    return [
        replace(
            like.derived(name, (table if isinstance(like.X, pd.DataFrame) else table.to_numpy(),)),
            number=number + place,
            cells_only=table is parts,
        )
        for place, (name, table) in enumerate(tables.items())
    ]
