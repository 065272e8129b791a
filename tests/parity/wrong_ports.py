"""Ports with one plausible slip each. `compare` must call every one of them different."""

from functools import partial

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.ensemble import RandomForestClassifier
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import CategoricalNB

from osa_bridge import native
from osa_bridge.estimators.bayes.network import ROOT, Network, Tree


class Swapped(native.LDA):
    def _probability(self, X):
        return 1 - super()._probability(X)


class SinglePrecisionLDA(native.LDA):
    def _probability(self, X):
        return super()._probability(X).astype(np.float32)


class TextbookQDA:
    """Right as it stands."""

    def __init__(self, ddof=1, ridge=0.0):
        self.ddof, self.ridge = ddof, ridge

    def fit(self, X, y):
        self.classes = [X[y == label] for label in (0, 1)]

    def predict_proba(self, X):
        scores = []
        for rows in self.classes:
            covariance = np.cov(rows.T, ddof=self.ddof) + self.ridge * np.eye(X.shape[1])
            centred = X - rows.mean(axis=0)
            distance = (centred * np.linalg.solve(covariance, centred.T).T).sum(axis=1)
            scores.append(np.log(len(rows)) - (np.linalg.slogdet(covariance)[1] + distance) / 2)
        return both_classes(expit(scores[1] - scores[0]))


def both_classes(risk):
    return np.column_stack([1 - risk, risk])


class ThirdOfTheColumns(native.RandomForest):
    def fit(self, X, y):
        self.mtry = X.shape[1] // 3
        return super().fit(X, y)


class QuasiNewtonNet:
    """Right as it stands, with another optimiser and another random stream."""

    def __init__(self, size, decay, random_state, *, biases=1.0, penalty=1.0, squared=False):
        self.size, self.decay, self.random_state = size, decay * penalty, random_state
        self.biases, self.squared = biases, squared

    def _forward(self, weights, X):
        inner = weights[: -self.size - 1].reshape(self.size, -1)
        outer = weights[-self.size - 1 :]
        hidden = expit(X @ inner[:, 1:].T + inner[:, 0])
        return hidden, hidden @ outer[1:] + outer[0]

    def _loss(self, weights, X, y, decays):
        hidden, logits = self._forward(weights, X)
        risk = expit(logits)
        loss, errors = (np.logaddexp(0, logits) - y * logits).sum(), risk - y
        if self.squared:
            loss, errors = errors @ errors, 2 * errors * risk * (1 - risk)
        back = errors[:, None] * weights[-self.size :] * hidden * (1 - hidden)
        inner = np.column_stack([back.sum(axis=0), back.T @ X])
        gradient = np.concatenate([inner.ravel(), [errors.sum()], errors @ hidden])
        return loss + decays @ weights**2, gradient + 2 * decays * weights

    def fit(self, X, y):
        width = X.shape[1] + 1
        decays = np.full(self.size * (width + 1) + 1, self.decay)
        decays[: self.size * width + 1 : width] *= self.biases
        start = np.random.default_rng(self.random_state).uniform(-0.7, 0.7, len(decays))
        self.weights = minimize(self._loss, start, (X, y, decays), "L-BFGS-B", jac=True).x

    def predict_proba(self, X):
        return both_classes(expit(self._forward(self.weights, X)[1]))


class CountedTAN(native.TAN):
    """Right as it stands. It keeps the twin's tree and counts the tables again."""

    def parents(self, learnt):
        return learnt

    def imaginary_rows(self, table):
        return self.iss / table.size

    def _learn_network(self, codes, sizes, y):
        learnt = super()._learn_network(codes, sizes, y)
        tree, tables = Tree(self.parents(learnt.tree.parents), sizes), []
        for child, parent in enumerate(tree.parents):
            table = np.zeros((2, tree.parent_sizes[child], sizes[child]))
            np.add.at(table, (y, 0 if parent == ROOT else codes[:, parent], codes[:, child]), 1)
            table += self.imaginary_rows(table)
            tables.append((table / table.sum(axis=2, keepdims=True)).ravel())
        return Network(tree, learnt.prior, np.concatenate(tables))


class LaplaceTAN(CountedTAN):
    def imaginary_rows(self, table):
        return 1.0


class OneWrongEdge(CountedTAN):
    def parents(self, learnt):
        leaf = max(set(np.flatnonzero(learnt > 0)) - set(learnt))
        return np.where(np.arange(len(learnt)) == leaf, 0, learnt)


class LevelsFromTrainingRows(native.TAN):
    def fit(self, X, y):
        self.levels = None
        return super().fit(X, y)


def naive_bayes(levels):
    return CategoricalNB(min_categories=[len(each) for each in levels])


def no_groups(levels):
    return native.SHNB(groups=[], levels=levels)


class HotDeck:
    def __init__(self, random_state):
        self.random = np.random.default_rng(random_state)

    def fit_transform(self, X):
        for column, blank in zip(X.T, np.isnan(X).T, strict=True):
            column[blank] = self.random.choice(column[~blank], blank.sum())
        return X


def scaled_svd(X):
    return np.linalg.svd(X / np.maximum(X.std(axis=0), 1e-12), full_matrices=False)


def eigenvalues_for_singular_values(X):
    u, d, v = np.linalg.svd(X, full_matrices=False)
    return u, d**2, v


ON_SURVEY = {
    "denominator n": ("lda", LinearDiscriminantAnalysis),
    "uniform priors": ("lda", partial(native.LDA, prior=(0.5, 0.5))),
    "classes swapped": ("lda", Swapped),
    "single precision": ("lda", SinglePrecisionLDA),
    "no standardisation": ("lasso", partial(native.GlmnetCV, standardize=False)),
    "lambda.min": ("lasso", partial(native.GlmnetCV, s="lambda.min")),
    "elastic net": ("lasso", partial(native.GlmnetCV, alpha=0.5)),
    "mtry p/3": ("rf", ThirdOfTheColumns),
    "no bootstrap": ("rf", partial(RandomForestClassifier, 500, bootstrap=False)),
    "leaves of 5 rows": ("rf", partial(RandomForestClassifier, 500, min_samples_leaf=5)),
    "100 trees": ("rf", partial(native.RandomForest, ntree=100)),
    "no decay on biases": ("nnet", partial(QuasiNewtonNet, biases=0.0)),
    "half the decay": ("nnet", partial(QuasiNewtonNet, penalty=0.5)),
    "squared error": ("nnet", partial(QuasiNewtonNet, squared=True)),
    "Laplace smoothing": ("tan", LaplaceTAN),
    "one wrong edge": ("tan", OneWrongEdge),
    "no tree": ("tan", naive_bayes),
    "levels from the training rows": ("tan", LevelsFromTrainingRows),
    "no latent groups": ("shnb", no_groups),
    "iss 10": ("shnb", partial(native.SHNB, iss=10.0)),
    "mean imputation": ("mice", SimpleImputer),
    "one donor": ("mice", partial(native.Mice, donors=1)),
    "twenty donors": ("mice", partial(native.Mice, donors=20)),
    "no predictors": ("mice", HotDeck),
    "columns scaled": ("svd", scaled_svd),
    "squared singular values": ("svd", eigenvalues_for_singular_values),
}
ON_CRANIOFACIAL = {
    "denominator n in each class": ("qda", partial(TextbookQDA, ddof=0)),
    "a small ridge": ("qda", partial(TextbookQDA, ridge=1e-6)),
    "scikit-learn's default penalty": ("lr", LogisticRegression),
}


class TextbookMatching:
    """Right as it stands, with a random stream of its own."""

    def __init__(self, random_state, *, bayesian=True):
        self.random, self.bayesian = np.random.default_rng(random_state), bayesian

    def _matched(self, known, values, wanted):
        solver = np.linalg.pinv(known)
        fitted = drawn = solver @ values
        if self.bayesian:
            scatter = ((values - known @ fitted) ** 2).sum()
            variance = scatter / self.random.chisquare(max(len(known) - len(solver), 1))
            noise = solver @ self.random.normal(size=len(known))
            drawn = fitted + np.sqrt(variance) * noise
        distances = np.abs((wanted @ drawn)[:, None] - known @ fitted)
        ties = self.random.random(distances.shape)
        donors = np.lexsort((ties, distances))[:, :5]
        return values[self.random.permuted(donors, axis=1)[:, 0]]

    def fit_transform(self, X):
        blanks = np.isnan(X)
        X = HotDeck(self.random).fit_transform(X)
        for j in np.tile(np.flatnonzero(blanks.any(axis=0)), 5):
            others, blank = np.delete(X, j, axis=1), blanks[:, j]
            others = others[:, np.ptp(others[~blank], axis=0) > 0]
            scores = (others - others.mean(axis=0)) / others.std(axis=0)
            design = np.column_stack([np.ones(len(X)), scores])
            X[blank, j] = self._matched(design[~blank], X[~blank, j], design[blank])
        return X


class HotDeckForItems:
    """mice for measurements, and any observed answer for an item."""

    def __init__(self, random_state):
        self.seed = random_state

    def fit_transform(self, X):
        is_item = [len(np.unique(column[~np.isnan(column)])) <= 7 for column in X.T]
        matched = native.Mice(random_state=self.seed).fit_transform(X)
        return np.where(is_item, HotDeck(self.seed).fit_transform(X), matched)
