"""What both sides are asked: the same rows, folds and parameters."""

import hashlib
import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from osa_bridge.cohort.model import Cohort
from osa_bridge.modelling.design import Design
from osa_bridge.modelling.encoding import Encoder
from osa_bridge.modelling.imputation import Imputation
from osa_bridge.modelling.registry import METHODS, Method
from osa_bridge.modelling.splits import Mask
from osa_bridge.results.manifest import MethodKind

IMPUTED_COLUMNS = 12
"""R's mice is too slow on a wide table to run from many seeds, so each trial draws this many."""
HIDDEN_SHARE = 0.1
"""The share of answers blanked for an imputer, so that a complete cohort tests it too."""


@dataclass(frozen=True, eq=False)
class Trial:
    """One input, whose answer is a vector: risks, imputed values or a decomposition."""

    name: str
    kind: MethodKind
    X: pd.DataFrame
    y: np.ndarray = field(default_factory=lambda: np.empty(0))
    new: pd.DataFrame = field(default_factory=pd.DataFrame)
    parameters: Mapping[str, Any] = field(default_factory=dict)

    @cached_property
    def fingerprint(self) -> str:
        """Equal for equal inputs, even where two machines round their last digits apart."""
        digest = hashlib.sha256(json.dumps(self.parameters, sort_keys=True, default=list).encode())
        for values in (self.X, self.y, self.new):
            rounded = np.asarray(values, dtype="<f8").round(6) + 0.0
            digest.update(str(rounded.shape).encode())
            digest.update(np.nan_to_num(rounded, nan=np.inf).tobytes())
        return digest.hexdigest()[:16]


def _median_filled(method: Method, cohort: Cohort, train: Cohort, leak_free: bool) -> pd.DataFrame:
    """No imputer is used, so that one port's fault cannot change another's trial."""
    numbers = Imputation(METHODS[method.imputer], "native", train, leak_free, 0).numbers
    medians = numbers(train.answers).quantile(0.5, interpolation="lower")
    return numbers(cohort.answers).fillna(medians)


def classification(
    name: str,
    method: Method,
    cohort: Cohort,
    test: Mask,
    leak_free: bool,
    parameters: Mapping[str, Any],
) -> Trial:
    """A split of the study, encoded as there. A tuned method gets the middle of its grid."""
    train = cohort.rows(~test)
    filled = _median_filled(method, cohort, train, leak_free)
    encoder = Encoder(method.encoding, leak_free).fit(train, filled[~test])
    X, y = encoder.transform(filled), train.outcome.to_numpy()
    design = Design(X[~test], y, train.groups.to_numpy(), leak_free, encoder.options)
    grid = method.grid(design)
    given = {**design.options, **grid[len(grid) // 2], **parameters}
    given.pop("random_state", None)
    return Trial(name, "classifier", design.X, design.y, X[test], given)


def imputation(name: str, cohort: Cohort, seed: int, parameters: Mapping[str, Any]) -> Trial:
    """Some columns, with their own blanks and a few more."""
    random, codes = np.random.default_rng(seed), cohort.codes()
    codes = codes.iloc[:, np.sort(random.permutation(codes.shape[1])[:IMPUTED_COLUMNS])]
    blanked = codes.mask(random.random(codes.shape) < HIDDEN_SHARE).dropna(axis=1, how="all")
    return Trial(name, "imputation", blanked, parameters=parameters)


def donor_probe(parameters: Mapping[str, Any]) -> Trial:
    """A synthetic total that its parts predict almost exactly.

    On real items the noise in the regression hides how donors are matched: one donor and five
    give nearly the same spread. Here the matching is all that is left to vary.
    """
    random = np.random.default_rng(0)
    probe = pd.DataFrame(random.random((160, 3)), columns=["a", "b", "c"])
    probe["total"] = probe.sum(axis=1) + 1e-3 * random.random(len(probe))
    probe.loc[::3, "total"] = np.nan
    return Trial("the synthetic donor probe", "imputation", probe, parameters=parameters)


def decomposition(method: Method, cohort: Cohort, leak_free: bool) -> Trial:
    filled = _median_filled(method, cohort, cohort, leak_free)
    return Trial("all rows", "exploration", filled - filled.mean())
