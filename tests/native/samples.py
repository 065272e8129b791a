"""Synthetic data for testing the twins of MASS, glmnet and nnet."""

import numpy as np
from hypothesis import strategies as st

from osa_bridge import r
from osa_bridge.errors import NotEstimableError


def sample(rows, columns, seed=0, share=0.5, ties=False, constant=False):
    """Training rows, their outcomes, and 20 new rows."""
    rng = np.random.default_rng(seed)
    y = (np.arange(rows + 20) < max(share * rows, 4)).astype(int)
    y[:rows] = rng.permutation(y[:rows])
    X = rng.normal(size=(len(y), columns)) + 0.4 * rng.normal(size=(len(y), 1))
    X += np.outer(y, rng.uniform(-0.8, 0.8, columns))
    if ties:
        X = X.round()
    if constant:
        X[:rows, -1] = 0.1
    return X[:rows], y[:rows], X[rows:]


def samples(rows=(20, 120), columns=(2, 60)):
    return st.builds(
        sample,
        st.integers(*rows),
        st.integers(*columns),
        st.integers(0, 2**31),
        st.sampled_from([0.5, 0.2, 0.75]),
        st.booleans(),
        st.booleans(),
    )


def graded(rows, columns, seed=0, classes=3, ties=False):
    """Training rows, their ordered classes, of which each has a fair share, and 20 new rows."""
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(rows + 20, columns)) + 0.4 * rng.normal(size=(rows + 20, 1))
    X = X.round() if ties else X
    latent = X[:rows] @ rng.normal(size=columns) / np.sqrt(columns) + rng.logistic(size=rows)
    shares = np.cumsum(rng.uniform(1, 2, classes))
    y = np.searchsorted(np.quantile(latent, shares[:-1] / shares[-1]), latent)
    return X[:rows], y, X[rows:]


def graded_samples(rows=(60, 150), columns=(1, 8), classes=(3, 5)):
    sizes = st.integers(*rows), st.integers(*columns)
    return st.builds(graded, *sizes, st.integers(0, 2**31), st.integers(*classes), st.booleans())


def some_weights(rows, weighted=True):
    """Uneven weights with a few zeros, or None."""
    weights = np.random.default_rng(rows).uniform(0.2, 3, rows)
    return np.where(np.arange(rows) % 17 == 16, 0, weights) if weighted else None


def fit_or_none(model, X, y):
    try:
        return model.fit(X, y)
    except NotEstimableError:
        return None


def gap(one, other, X):
    return np.abs(one.predict_proba(X) - other.predict_proba(X)).max()


def pima_errors(model):
    """Mistakes among the 332 test rows of Ripley's Pima data."""
    train, test = (r.session.evaluate(f"data.matrix(MASS::Pima.{part})") for part in ("tr", "te"))
    model.fit(train[:, :-1], train[:, -1])
    return (model.predict(test[:, :-1]) != test[:, -1]).sum()
