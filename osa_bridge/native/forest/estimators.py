"""randomForest's twins: the same trees, and so the same predictions, from the same seed."""

import numpy as np

from osa_bridge.errors import NotEstimableError
from osa_bridge.estimators.base import Floats, Integers
from osa_bridge.estimators.forest import BaseForest, BaseRandomForest, BaseRandomForestRegressor
from osa_bridge.native.forest.bins import Ranked
from osa_bridge.native.forest.classification import Ballots, grow_classifiers
from osa_bridge.native.forest.gini import Counting
from osa_bridge.native.forest.importance import Shuffles
from osa_bridge.native.forest.least_squares import Summing
from osa_bridge.native.forest.regression import Guesses, grow_regressors
from osa_bridge.native.forest.rounding import Weighing, class_weights
from osa_bridge.native.forest.sampling import Sample
from osa_bridge.native.forest.subsets import Factors
from osa_bridge.native.forest.trees import Forest, Growth, writable
from osa_bridge.native.random.stream import set_seed


def _prepare(model: BaseForest, stratum: Integers) -> tuple[int, Sample, Growth]:
    """The most leaves that a tree can have, and what every tree is drawn and grown with."""
    size, columns = sum(model.sampsize_), np.arange(model.n_features_in_)
    # Rounding can make a factor's split leave one side empty, again and again, up to R's limit.
    leaves = size + 1 if model.maxnodes is None else min(model.maxnodes, size + 1)
    return (
        leaves,
        Sample.of(stratum, model.sampsize_, model.replace, model._sample_weight),
        Growth.of(columns, model.mtry_, model.nodesize, size),
    )


class RandomForest(BaseRandomForest):
    __doc__ = BaseRandomForest.__doc__

    def _fit(self, X: Floats, y: Integers) -> None:
        X, classes, inputs = writable(X), len(self.classes_), Ranked.exactly(X)
        leaves, sample, growth = _prepare(self, self._stratum)
        lane = (y // 2).astype(np.uint32) if classes > 2 else None
        level_counts, weights = self._unordered_levels(), class_weights(y, self._classwt)
        # Each mix of None and not is compiled apart, so only the plainest forest gets its own.
        is_plain = classes == 2 and (weights == 1).all() and not level_counts.any()
        factors = None if is_plain else Factors.of(level_counts, classes)
        weighing = None if is_plain else Weighing.of(X, y, weights)
        ballots = Ballots.empty(len(y), classes, self.ntree)
        shuffles = Shuffles.of(X if self.importance else X[:0], y, classes)
        counting, stream = Counting.of(inputs, y, lane), set_seed(self.random_state)

        def grow(forest: Forest, trees: slice) -> None:
            if not grow_classifiers(
                forest, X, inputs, sample, growth, counting, lane, weighing, factors,
                ballots._replace(errors=ballots.errors[trees]), shuffles, stream,
            ):  # fmt: skip
                raise NotEstimableError(
                    "Sample after sample holds fewer than two classes, or nothing to split them "
                    "by. Raise sampsize, or give it one size for each class."
                )

        self.forest_ = Forest.grown(self.ntree, leaves, grow)
        self._keep_out_of_bag(y, ballots.votes, ballots.winners, ballots.errors)
        self._keep_importances(growth.gains / self.ntree, shuffles.in_standard_errors(self.ntree))

    def _probability(self, X: Floats) -> Floats:
        return self.forest_.vote(X, len(self.classes_))


class RandomForestRegressor(BaseRandomForestRegressor):
    __doc__ = BaseRandomForestRegressor.__doc__

    def _fit(self, X: Floats, y: Floats) -> None:
        X, inputs = writable(X), Ranked.exactly(X)
        leaves, sample, growth = _prepare(self, np.zeros(len(y), np.int64))
        summing = Summing.of(inputs, y, self._unordered_levels(), len(sample.drawn))
        guesses = Guesses.empty(len(y), self.ntree)
        shuffles = Shuffles.of(X if self.importance else X[:0], y)
        stream = set_seed(self.random_state)

        def grow(forest: Forest, trees: slice) -> None:
            grow_regressors(
                forest, X, y.copy(), inputs, sample, growth, summing,
                guesses._replace(errors=guesses.errors[trees]), shuffles, stream,
            )  # fmt: skip

        self.forest_ = Forest.grown(self.ntree, leaves, grow)
        means = guesses.sums[:, 0] / guesses.times.clip(1)
        self._keep_out_of_bag(y, means, guesses.times, guesses.errors)
        self._keep_importances(growth.gains / self.ntree, shuffles.in_standard_errors(self.ntree))

    def _predict(self, X: Floats) -> Floats:
        return self.forest_.predict(X)
