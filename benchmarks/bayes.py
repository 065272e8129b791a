"""TAN and naive Bayes, fitted and then asked for posteriors, against bnlearn and scikit-learn."""

from collections.abc import Iterator
from functools import partial

import numpy as np
from sklearn.naive_bayes import CategoricalNB
from sklearn.preprocessing import OrdinalEncoder

from benchmarks.harness import Case, as_accurate, predictions, synthetic_grades, synthetic_rows
from osa_bridge import native, r

_FRAME = """
data <- data.frame(lapply(as.data.frame(x), factor), class = factor(y))
list(train = structure(list(data[train, ]), class = "rows"),
     new = structure(list(data[!train, ]), class = "rows"))
"""
_BNLEARN = """
suppressWarnings({{
  tree <- bnlearn::{}(train[[1]], "class")
  model <- bnlearn::bn.fit(tree, train[[1]], method = "bayes", iss = 1)
  t(attr(predict(model, new[[1]], prob = TRUE), "prob"))
}})
"""


def _categories(X: np.ndarray) -> np.ndarray:
    """The columns that vary, with each measurement cut at its median."""
    many = np.array([len(np.unique(column)) > 10 for column in X.T])
    cut = np.where(many, np.median(X, axis=0) < X, X)
    return cut[:, np.ptp(cut, axis=0) > 0]


def cases(scale: int) -> Iterator[Case]:
    _, filled, outcome = synthetic_rows(scale)
    X, grades = _categories(filled), synthetic_grades(scale)[2]
    train = np.random.default_rng(0).random(len(X)) < 0.7
    levels, size = [np.unique(column) for column in X.T], f"{train.sum()} x {X.shape[1]}"
    tan, naive = native.TAN(levels=levels), native.NaiveBayes(levels=levels)
    for name, model, learner, y, target in (
        ("TAN, fit and predict", tan, "tree.bayes", outcome, 5),
        ("TAN, three classes", tan, "tree.bayes", grades, 2),
        ("naive Bayes, three classes", naive, "naive.bayes", grades, 2),
    ):
        frames = r.session.evaluate(_FRAME, x=X, y=y, train=train)
        yield Case(
            name=name,
            peer="bnlearn",
            size=size,
            target=target,
            ours=partial(predictions, model, X[train], y[train], X[~train]),
            theirs=partial(r.session.evaluate, _BNLEARN.format(learner), **frames),
            agree=partial(np.allclose, rtol=0, atol=1e-8),
            note="The peer starts from ready-made factors and uses bnlearn's predictor, not gRain.",
        )
    codes = OrdinalEncoder(dtype=int).fit_transform(X)
    # The twin's imaginary row, spread over a typical table.
    peer = CategoricalNB(alpha=0.1, min_categories=list(map(len, levels)))
    yield Case(
        name="naive Bayes, three classes",
        peer="scikit-learn",
        size=size,
        target=2,
        ours=partial(predictions, naive, X[train], grades[train], X[~train]),
        theirs=partial(predictions, peer, codes[train], grades[train], codes[~train]),
        agree=partial(as_accurate, grades[~train]),
        note="The peer starts from ready-made codes.",
    )
