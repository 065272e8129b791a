"""The forests and the two imputers beside their peers, all on one thread."""

from collections.abc import Iterator
from functools import partial
from math import isqrt
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor

from benchmarks.harness import Case, synthetic_rows
from osa_bridge import native, r
from osa_bridge.estimators.base import Floats
from osa_bridge.estimators.mice import Flags

_RANGER = """
if (is.matrix(x)) colnames(x) <- colnames(new) <- paste0("V", seq_len(ncol(x)))
model <- ranger::ranger(
  x = x, y = if (classify) factor(y) else y, num.trees = 500, mtry = mtry, num.threads = 1,
  respect.unordered.factors = "partition", verbose = FALSE
)
trees <- predict(model, new, predict.all = classify, num.threads = 1)$predictions
if (classify) sapply(seq_along(unique(y)), function(k) rowMeans(trees == k)) else trees
"""
_MISSFOREST = """
imputed <- missForest::missForest(as.data.frame(x), backend = "ranger", num.threads = 1)
as.matrix(imputed$ximp)
"""


def cases(scale: int) -> Iterator[Case]:
    scores, filled, outcome = synthetic_rows(scale)
    rng = np.random.default_rng(0)
    severity = (
        outcome + filled[:, :20].mean(axis=1) / filled[:, :20].std() + rng.normal(size=len(outcome))
    )
    grades = np.searchsorted(np.quantile(severity, [0.4, 0.7, 0.9]), severity)
    yield from _forest_cases("forest", filled, outcome)
    yield from _forest_cases("forest, four classes", filled, grades)
    yield from _forest_cases("forest, regression", filled, severity)
    items = pd.DataFrame(filled).rename(columns="V{}".format)
    factors = items.astype({name: "category" for name in items if 2 < items[name].nunique() < 8})
    # scikit-learn cannot split a factor into sets of levels.
    yield from _forest_cases("forest, factors", factors, outcome, ("ranger", "randomForest"))
    if scale > 1:
        yield from _large_cases(rng)
    yield from _imputer_cases(scores.to_numpy(), scale)


def _large_cases(rng: np.random.Generator) -> Iterator[Case]:
    """12,000 training rows, of 40 items with five answers and 10 measurements."""
    X = rng.normal(size=(17_143, 50)) + 0.5 * rng.normal(size=(17_143, 1))
    y = (X[:, ::5].sum(axis=1) + 2 * rng.logistic(size=len(X)) > 2).astype(np.int64)
    X[:, :40] = X[:, :40].round().clip(-2, 2)
    yield from _forest_cases("forest", X, y, ("ranger",), over_ranger=3)


def _forest_cases(
    name: str,
    X: Floats | pd.DataFrame,
    y: NDArray[Any],
    peers: tuple[str, ...] = ("ranger", "randomForest", "scikit-learn"),
    over_ranger: float = 2,
) -> Iterator[Case]:
    train = np.random.default_rng(0).permutation(len(X)) < round(0.7 * len(X))
    known, labels, new, classify = X[train], y[train], X[~train], y.dtype.kind != "f"
    mtry = isqrt(X.shape[1]) if classify else X.shape[1] // 3

    def answers(model: Any) -> Floats:
        model.fit(known, labels)
        return model.predict_proba(new) if classify else model.predict(new)

    def alike(ours: Floats, theirs: Floats) -> bool:
        # Two independent shares of 500 votes differ by at most sqrt(2 / 4 / 500) = 0.032 in RMS,
        # which is 0.063 of the outcome's standard deviation.
        return bool(np.sqrt(np.mean((ours - theirs) ** 2)) < 0.08 * (0.5 if classify else y.std()))

    kind = "RandomForest" if classify else "RandomForestRegressor"
    ours, in_r = (getattr(engine, kind)(random_state=1) for engine in (native, r))
    scikit = (RandomForestClassifier if classify else RandomForestRegressor)(
        500, max_features=mtry, min_samples_split=2 if classify else 6, random_state=1
    )
    data = {"x": known, "y": labels, "new": new, "classify": classify, "mtry": mtry}
    rivals = {
        "ranger": (over_ranger, partial(r.session.evaluate, _RANGER, seed=1, **data), alike),
        "randomForest": (15, partial(answers, in_r), partial(np.allclose, rtol=0, atol=1e-8)),
        "scikit-learn": (15 if name == "forest" else 2, partial(answers, scikit), alike),
    }
    for peer in peers:
        target, theirs, agree = rivals[peer]
        yield Case(
            name=name,
            peer=peer,
            size=_size(known),
            target=target,
            ours=partial(answers, ours),
            theirs=theirs,
            agree=agree,
            note="500 trees, fitted and applied to new rows",
        )


def _imputer_cases(truth: Floats, scale: int) -> Iterator[Case]:
    # R's missForest needs minutes for all the columns at ten times the rows.
    few = truth if scale == 1 else truth[:, :20]
    masked, hidden = _mask(few)
    yield Case(
        name="MissForest",
        peer="missForest with ranger",
        size=_size(few),
        target=3,
        ours=lambda: native.MissForest(random_state=1).fit_transform(masked),
        theirs=lambda: r.session.evaluate(_MISSFOREST, x=masked, seed=1),
        agree=lambda ours, theirs: _as_accurate(ours, _rounded(theirs, few), few, hidden),
        note="error on masked cells within 3% of the peer's, both rounded"
        + ("" if scale == 1 else "; both sides on the first 20 columns"),
    )
    all_masked, all_hidden = _mask(truth)
    settings = {"max_predictors": 25, "random_state": 1}
    yield Case(
        name="PMM",
        peer="mice",
        size=_size(truth),
        target=10,
        ours=lambda: native.Mice(**settings).fit_transform(all_masked),
        theirs=lambda: r.Mice(**settings).fit_transform(all_masked),
        agree=lambda ours, theirs: _as_accurate(ours, theirs, truth, all_hidden),
        note="the same 25 predictors for each column",
    )


def _mask(X: Floats) -> tuple[Floats, Flags]:
    hidden = (np.random.default_rng(0).random(X.shape) < 0.1) & ~np.isnan(X)
    return np.where(hidden, np.nan, X), hidden


def _rounded(imputed: Floats, truth: Floats) -> Floats:
    return np.where((np.nan_to_num(truth) % 1 == 0).all(axis=0), imputed.round(), imputed)


def _as_accurate(ours: Floats, theirs: Floats, truth: Floats, hidden: Flags) -> bool:
    spread = np.nanstd(truth, axis=0)
    errors = (np.array([ours, theirs]) - truth) / np.where(spread > 0, spread, 1)
    our_error, their_error = np.linalg.norm(errors[:, hidden], axis=1)
    return bool(our_error <= 1.03 * their_error)


def _size(X: Floats | pd.DataFrame) -> str:
    return "{} x {}".format(*X.shape)
