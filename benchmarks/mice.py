"""Five imputations, with and without factors, against mice, statsmodels and scikit-learn."""

import warnings
from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from sklearn.exceptions import ConvergenceWarning
from sklearn.experimental import enable_iterative_imputer  # noqa: F401
from sklearn.impute import IterativeImputer
from statsmodels.imputation.mice import MICEData

from benchmarks.harness import Case, synthetic_rows
from osa_bridge import native, r
from osa_bridge.estimators.base import Floats

M, SWEEPS, COLUMNS = 5, 5, 20


def _mice(engine: Any, m: int, table: pd.DataFrame) -> pd.DataFrame:
    return engine.Mice(m=m, maxit=SWEEPS, random_state=1).fit(table).imputations_[0]


def _statsmodels(table: pd.DataFrame) -> pd.DataFrame:
    chain = MICEData(table, k_pmm=5)
    chain.update_all(SWEEPS)
    return chain.data


def _scikit_learn(table: pd.DataFrame) -> pd.DataFrame:
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        imputer = IterativeImputer(sample_posterior=True, max_iter=SWEEPS, random_state=1)
        return pd.DataFrame(imputer.fit_transform(table))


def _with_factors(table: pd.DataFrame) -> pd.DataFrame:
    """Items of up to five answers become factors, ordered and unordered in turn."""
    return table.astype(
        {
            name: pd.CategoricalDtype(np.unique(table[name].dropna()), ordered=j % 2 == 0)
            for j, name in enumerate(table)
            if table[name].nunique() <= 5
        }
    )


def _as_accurate(truth: Floats, ours: pd.DataFrame, theirs: pd.DataFrame) -> bool:
    errors = (np.array([ours.astype(float), theirs.astype(float)]) - truth) / truth.std(axis=0)
    return bool(np.linalg.norm(errors[0]) <= 1.15 * np.linalg.norm(errors[1]))


def _pooling(scale: int) -> Case:
    estimates, variances = np.random.default_rng(0).uniform(1, 2, (2, M * scale, COLUMNS))
    return Case(
        name="pooling",
        peer="mice",
        size=f"{M * scale} x {COLUMNS}",
        target=15,
        ours=partial(native.pool, estimates, variances, 100),
        theirs=partial(r.pool, estimates, variances, 100),
        agree=np.allclose,
    )


def cases(scale: int) -> Iterator[Case]:
    yield _pooling(scale)
    filled = synthetic_rows(scale)[1]
    truth = filled[:, np.linspace(0, filled.shape[1] - 1, COLUMNS).astype(int)]
    hidden = np.random.default_rng(0).random(truth.shape) < 0.1
    numbers = pd.DataFrame(truth).mask(hidden).add_prefix("x")
    for name, table, peer, target, theirs in (
        ("mice, m = 5", numbers, "mice", 15, partial(_mice, r, 1)),
        ("mice, m = 5", numbers, "statsmodels", 2, _statsmodels),
        ("mice, m = 5", numbers, "scikit-learn", 2, _scikit_learn),
        ("mice with factors, m = 5", _with_factors(numbers), "mice", 15, partial(_mice, r, 1)),
    ):
        yield Case(
            name=name,
            peer=peer,
            size=f"{len(table)} x {COLUMNS}",
            target=target,
            ours=partial(_mice, native, M, table),
            theirs=partial(theirs, table),
            agree=partial(_as_accurate, truth),
            peer_share=1 / M,
            note="The peer makes one of the five tables. Error on masked cells within 15% of its.",
        )
