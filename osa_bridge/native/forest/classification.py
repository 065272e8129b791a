"""A forest for classes, with every draw that randomForest makes between its trees."""

from typing import NamedTuple

import numpy as np

from osa_bridge.estimators.base import Floats, Integers
from osa_bridge.native.forest.bins import Indices, Ranked, clear
from osa_bridge.native.forest.gini import Counting, grow, is_mixed
from osa_bridge.native.forest.importance import Shuffles, score_columns
from osa_bridge.native.forest.rounding import Weighing, weigh_node
from osa_bridge.native.forest.sampling import Sample, draw
from osa_bridge.native.forest.subsets import Factors
from osa_bridge.native.forest.trees import (
    Forest,
    Growth,
    Nodes,
    Walk,
    add_tree,
    challenge,
    room_for,
    rows_of,
)
from osa_bridge.native.kernels import inlined, kernel
from osa_bridge.native.random.stream import Stream, skip

_MOST_ONE_CLASS_SAMPLES = 31  # in a row, after which R stops
_MOST_UNSPLIT_TREES = 100_000  # in a row; R would go on for ever


class Ballots(NamedTuple):
    """The votes that each row has had from the trees that left it out."""

    votes: Floats  # per row and class
    winners: Integers  # per row; -1 before its first vote
    draws: Integers  # per row, how many its election takes; negative if they decide it
    errors: Floats  # per tree, the error rate so far
    totals: Floats  # per class, in the leaf at hand
    walk: Walk

    @classmethod
    def empty(cls, n: int, classes: int, ntree: int) -> "Ballots":
        return cls(
            votes=np.zeros((n, classes)),
            winners=np.full(n, -1),
            draws=np.zeros(n, np.int64),
            errors=np.zeros(ntree),
            totals=np.zeros(classes),
            walk=Walk.of(n),
        )


@inlined
def _leading_class(totals: Floats) -> tuple[int, int]:
    """The leading class, and how many draws R takes to elect it: negative if it is tied."""
    best, winner, draws, leaders = 0.0, 0, 0, 0
    for label, total in enumerate(totals):
        draws += total >= best
        winner, leaders = (label, 1) if total > best else (winner, leaders + (total == best))
        best = max(best, total)
    return winner, -draws if leaders > 1 else draws


@kernel
def _break_tie(totals: Floats, stream: Stream) -> int:
    best, winner, ties = 0.0, 0, 1
    for label, total in enumerate(totals):
        if total >= best:
            wins, ties = challenge(total, best, ties, stream)
            best, winner = total, label if wins else winner
    return winner


@kernel
def _label_leaves(
    tree: Nodes,
    in_bag: Indices,
    counts: Integers,
    y: Integers,
    totals: Floats,
    growth: Growth,
    weighing: Weighing | None,
    stream: Stream,
) -> None:
    for at, node in enumerate(tree):
        if node["left"]:
            continue
        rows = rows_of(growth, at, in_bag)
        clear(totals)
        for row in rows:
            totals[np.uint64(y[row])] += counts[row]
        if weighing is not None:  # noqa: SIM102 (numba drops only a bare test)
            if is_mixed(rows, y):
                weigh_node(weighing, at, rows)
                for label, total in enumerate(weighing.totals):
                    totals[label] = total
        node["value"], draws = _leading_class(totals)
        if draws < 0:
            node["value"] = _break_tie(totals, stream)
        else:
            skip(stream, draws)


@kernel
def _vote_out_of_bag(
    tree: Nodes, X: Floats, y: Integers, left_out: Indices, ballots: Ballots, stream: Stream
) -> float:
    """The error rate so far. R finds it after each tree, electing every row's class anew."""
    add_tree(tree, X, left_out, ballots.walk, ballots.votes)
    for row in left_out:
        ballots.winners[row], ballots.draws[row] = _leading_class(ballots.votes[row])
    voted = right = idle_draws = 0
    for row, draws in enumerate(ballots.draws):
        if draws < 0:
            skip(stream, idle_draws)
            ballots.winners[row], idle_draws = _break_tie(ballots.votes[row], stream), 0
        idle_draws += max(draws, 0)
        voted, right = voted + (draws != 0), right + (ballots.winners[row] == y[row])
    skip(stream, idle_draws)
    return (voted - right) / voted


@kernel
def grow_classifiers(
    forest: Forest,
    X: Floats,
    inputs: Ranked,
    sample: Sample,
    growth: Growth,
    counting: Counting,
    lane: Indices | None,
    weighing: Weighing | None,
    factors: Factors | None,
    ballots: Ballots,
    shuffles: Shuffles,
    stream: Stream,
) -> bool:
    """Fill `forest`, `ballots` and `shuffles`. False if the samples keep giving no tree."""
    t, one_class, unsplit, y = 0, 0, 0, counting.target
    while t < len(ballots.errors):
        if one_class == _MOST_ONE_CLASS_SAMPLES or unsplit == _MOST_UNSPLIT_TREES:
            return False
        distinct = draw(sample, stream)
        in_bag, left_out, room = sample.rows[:distinct], sample.rows[distinct:], room_for(forest, t)
        # R checks only an unstratified sample.
        one_class = 0 if len(sample.strata) > 1 or is_mixed(in_bag, y) else one_class + 1
        if one_class:
            continue
        size = grow(
            room, inputs, in_bag, sample.counts, growth, counting, lane, weighing, factors, stream
        )
        tree = room[:size]
        _label_leaves(tree, in_bag, sample.counts, y, ballots.totals, growth, weighing, stream)
        unsplit = 0 if len(tree) > 1 else unsplit + 1
        if unsplit:
            continue
        ballots.errors[t] = _vote_out_of_bag(tree, X, y, left_out, ballots, stream)
        if len(shuffles.X):
            score_columns(tree, left_out, ballots.walk, shuffles, stream)
        forest.roots[t + 1] = forest.roots[t] + len(tree)
        t += 1
    return True
