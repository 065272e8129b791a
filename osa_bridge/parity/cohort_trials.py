"""The trials that a cohort gives for one method. Nothing is scaled, and blanks stay blank."""

import inspect
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from osa_bridge.cohort.model import Cohort
from osa_bridge.modelling.design import Design
from osa_bridge.modelling.encoding import Encoder, with_indicators
from osa_bridge.modelling.imputation import Imputation
from osa_bridge.modelling.method import Method
from osa_bridge.modelling.registry import METHODS, imputer_for
from osa_bridge.modelling.splits import Mask, derived_seed
from osa_bridge.parity.trials import Trial
from osa_bridge.results.manifest import Settings

DRAWN_COLUMNS = 12
"""On a wide table mice is too slow to run from many seeds, and a plain regression is undefined."""
HIDDEN_SHARE = 0.1
"""The share of answers blanked for an imputer, so that a complete cohort tests it too."""

_CODED = "The cohort was cleaned, and coded as numbers."
_DRAWN = f"At most {DRAWN_COLUMNS} columns were drawn"


def cohort_trials(
    method: Method,
    parameters: Mapping[str, Any],
    cohort: Cohort,
    test_sets: Mapping[int, Mask],
    settings: Settings,
) -> list[Trial]:
    if method.kind == "exploration":
        numbers, filled = _numbers(method, cohort, np.ones(len(cohort.outcome), bool), settings)
        whole = Trial("all rows", method.kind, (filled,), treatment=(_CODED,))
        return [replace(whole, case=(numbers,), filled=whole)]
    trials = []
    for number, (split, test) in enumerate(test_sets.items()):
        trial = Trial(f"split {split}", method.kind, (), parameters, number, treatment=(_CODED,))
        random = np.random.default_rng(derived_seed(settings.seed, split, 2))
        if method.kind == "imputation":
            trials.append(_imputation(replace(trial, name=f"draw {split}"), cohort, random))
        else:
            trials.append(_split(trial, method, cohort, test, settings, random))
    return trials


def _numbers(
    method: Method, cohort: Cohort, train: Mask, settings: Settings
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """With blanks, and with medians for them: an imputer's fault must not reach this verdict."""
    coder = Imputation(
        METHODS[imputer_for(method)], "native", cohort.rows(train), settings.leak_free, 0
    )
    given = coder.numbers(cohort.answers)
    medians = given[train].quantile(0.5, interpolation="lower").to_numpy()
    return given, given.where(given.notna(), np.broadcast_to(medians, given.shape))


def _drawn(table: pd.DataFrame, random: np.random.Generator) -> pd.DataFrame:
    return table.iloc[:, np.sort(random.permutation(table.shape[1])[:DRAWN_COLUMNS])]


def _split(
    trial: Trial,
    method: Method,
    cohort: Cohort,
    test: Mask,
    settings: Settings,
    random: np.random.Generator,
) -> Trial:
    train, leak_free = cohort.rows(~test), settings.leak_free
    numbers, filled = _numbers(method, cohort, ~test, settings)
    encoding = "numbers" if method.encoding == "scaled" else method.encoding
    encoder = Encoder(encoding, leak_free).fit(train, filled[~test])
    X, y = encoder.transform(filled), train.outcome.to_numpy()
    design = Design(X[~test], y, train.groups.to_numpy(), leak_free, encoder.options)
    given = {**design.options, **_without_a_default(method, design), **trial.parameters}
    if method.kind == "regressor" or ("two classes" not in method.targets and y.max() < 2):
        X = _drawn(X, random)
        y = (
            y + X[~test].rank(pct=True).mean(axis=1).to_numpy() + random.normal(size=len(y))
        ).round(3)
        y = y if method.kind == "regressor" else pd.qcut(y, 3, labels=False)
        made = f"{_DRAWN}, and a synthetic outcome made from them and the real one."
        trial = replace(trial, treatment=(_CODED, made))
    complete = replace(trial, case=(X[~test], y, X[test]), parameters=given)
    X = X.mask(with_indicators(numbers, encoder.nominal).isna())
    return replace(complete, case=(X[~test], y, X[test]), filled=complete)


def _without_a_default(method: Method, design: Design) -> dict[str, Any]:
    """The middle of the study's grid, for the parameters that R's side leaves open."""
    if not method.r:
        return {}
    grid, known = method.grid(design), inspect.signature(method.implementation("r")).parameters
    middle = grid[len(grid) // 2].items()
    return {k: v for k, v in middle if known[k].default is None and k != "random_state"}


def _imputation(trial: Trial, cohort: Cohort, random: np.random.Generator) -> Trial:
    codes = _drawn(cohort.codes(), random)
    blanked = codes.mask(random.random(codes.shape) < HIDDEN_SHARE).dropna(axis=1, how="all")
    hidden = f"{_DRAWN}, and {HIDDEN_SHARE:.0%} more of their cells blanked."
    return replace(trial, case=(blanked,), treatment=(_CODED, hidden))
