"""The methods for factors: a logistic, multinomial or proportional odds model, then a class."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple, Self

import numpy as np
from scipy.linalg.lapack import dpotrf
from scipy.special import expit

from osa_bridge.errors import NotEstimableError
from osa_bridge.estimators.base import Floats, Integers
from osa_bridge.native.glm import fit_binomial
from osa_bridge.native.mice.models import Problem
from osa_bridge.native.nnet.multinom import Multinom
from osa_bridge.native.nnet.training import Trained, Trainer
from osa_bridge.native.polr.estimator import fit_ordinal
from osa_bridge.native.polr.likelihood import class_probabilities
from osa_bridge.native.random.stream import Stream, uniforms
from osa_bridge.native.random.variates import normals

_SEPARATED = "Imputed almost at random, as the predictors separate the classes"
_NOT_ORDINAL = "Imputed as unordered, as the proportional odds model could not be started"


class Training(NamedTuple):
    """The rows that a model is fitted to."""

    X: Floats
    y: Integers
    weights: Floats
    codes: Integers
    """The column's code for each value of y."""

    @classmethod
    def of(cls, problem: Problem, ranks: Integers, *, as_mice: bool) -> Self:
        """The observed rows, with the made-up ones of White, Daniel and Royston (2010).

        Those stop any predictor from separating the classes: for each predictor and class, two
        light rows lie half a standard deviation either side of the means. With them, mice takes
        the classes in the order of `ranks`. It adds none for a column with a single blank.
        """
        inputs = problem.table.take(problem.predictors, axis=1)
        X, y = inputs[problem.rows], problem.table[problem.rows, problem.column].astype(np.int64)
        p, classes = len(problem.predictors), len(ranks)
        if p == 0 or (as_mice and len(X) == len(inputs) - 1):
            return cls(X, y, np.ones(len(y)), np.arange(classes))
        lines = np.ascontiguousarray(inputs.T)
        shifts = np.diag(lines.std(axis=1, ddof=1) / 2)
        made_up = lines.mean(axis=1) + np.vstack([shifts, -shifts])
        made_up = made_up.clip(lines.min(axis=1), lines.max(axis=1)).repeat(classes, axis=0)
        return cls(
            np.vstack([X, made_up]),
            np.append(ranks[y], np.arange(len(made_up)) % classes),
            np.append(np.ones(len(y)), np.full(len(made_up), (p + 1) / len(made_up))),
            ranks.argsort(),
        )


class ClassModel(NamedTuple):
    """Draws each row's class from its probabilities, by one uniform."""

    predictors: Integers
    probabilities: Callable[[Floats], Floats]
    """A column for each of `codes`. Of two, the first will do."""
    codes: Integers
    warning: str | None = None

    def draw(self, table: Floats, rows: Integers, stream: Stream) -> Floats:
        return self.draw_by_row(table, rows, uniforms(stream, len(rows))[:, None])

    def draw_by_row(self, table: Floats, rows: Integers, uniforms: Floats) -> Floats:
        shares = self.probabilities(table[rows].take(self.predictors, axis=1))
        below = shares[:, : len(self.codes) - 1].cumsum(axis=1)
        return self.codes[(uniforms[:, :1] > below).sum(axis=1)].astype(np.float64)


def fit_class_model(
    method: str, problem: Problem, ranks: Integers, stream: Stream, *, as_mice: bool
) -> ClassModel:
    """Fit "logreg", "polyreg" or "polr". Only the first draws its coefficients."""
    training = Training.of(problem, ranks, as_mice=as_mice)
    if method == "polr":
        return _ordinal(problem.predictors, training)
    if method == "polyreg":
        return _multinomial(problem.predictors, training)
    fit = fit_binomial(training.X, training.y, training.weights)
    root, singular = dpotrf(fit.covariance, lower=True)
    if singular or np.isnan(fit.coefficients).any():
        if not as_mice:
            raise NotEstimableError("A logistic regression is singular. Set max_predictors.")
        return fit_class_model(method, problem, ranks, stream, as_mice=False)  # mice would stop.
    drawn = fit.coefficients + root @ normals(stream, len(root))
    separated = fit.finite is False or not fit.converged
    # A small uniform gives the second class here, and the first in the other methods.
    return ClassModel(
        problem.predictors,
        partial(_logistic, drawn),
        training.codes[::-1],
        _SEPARATED if separated else None,
    )


def _logistic(coefficients: Floats, X: Floats) -> Floats:
    return expit(coefficients[0] + X @ coefficients[1:, None])


def _ordinal(predictors: Integers, training: Training) -> ClassModel:
    fit = fit_ordinal(training.X, training.y, training.weights)
    if fit.restarted:
        return _multinomial(predictors, training)._replace(warning=_NOT_ORDINAL)
    shares = partial(class_probabilities, coefficients=fit.coefficients, cuts=fit.cuts)
    return ClassModel(predictors, shares, training.codes)


def _multinomial(predictors: Integers, training: Training) -> ClassModel:
    X, y, weights, codes = training
    trained = Multinom().train(Trainer.of_classes(X, y, weights, len(codes)))
    return ClassModel(
        predictors, trained.outputs if len(codes) > 2 else partial(_first_share, trained), codes
    )


def _first_share(trained: Trained, X: Floats) -> Floats:
    return 1 - trained.outputs(X)
