"""The rows that each tree grows on, drawn as randomForest draws them."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from osa_bridge.estimators.base import Floats, Integers
from osa_bridge.native.forest.bins import Indices, clear
from osa_bridge.native.kernels import inlined, kernel
from osa_bridge.native.random.stream import Stream, scaled_index, uniform


class Sample(NamedTuple):
    """How to draw a sample, and the last one drawn."""

    members: Indices  # the rows, stratum by stratum
    strata: Integers  # per stratum: its number of rows, and how many to draw
    replace: bool
    weights: Floats  # per row; empty for equal chances
    subtotals: Floats  # a binary tree of weights, whose node i is the sum of 2i and 2i + 1
    drawn: Indices  # in the order of the draws
    counts: Integers  # per row, how often it was drawn
    rows: Indices  # those that were drawn, then those left out, both in order

    @classmethod
    def of(
        cls, stratum: Integers, sizes: Sequence[int], replace: bool, weights: Floats | None = None
    ) -> "Sample":
        n = len(stratum)
        return cls(
            members=np.argsort(stratum, kind="stable").astype(np.uint32),
            strata=np.array([np.bincount(stratum), sizes], np.int64).T.copy(),
            replace=bool(replace),
            weights=np.zeros(0) if weights is None else weights / weights.max(),
            subtotals=np.zeros(0 if weights is None else 2 << n.bit_length()),
            drawn=np.zeros(sum(sizes), np.uint32),
            counts=np.zeros(n, np.int64),
            rows=np.zeros(n, np.uint32),
        )


@kernel
def draw(sample: Sample, stream: Stream) -> int:
    """Draw anew, and count the distinct rows drawn."""
    counts, rows, first, done = sample.counts, sample.rows, 0, 0
    for stratum in sample.strata:
        members, drawn = sample.members[first:][: stratum[0]], sample.drawn[done:][: stratum[1]]
        if len(sample.weights):
            _draw_by_weight(sample, members, drawn, stream)
        else:
            _draw_evenly(sample, members, drawn, stream)
        first, done = first + len(members), done + len(drawn)
    clear(counts)
    distinct = 0
    for row in sample.drawn:
        distinct += counts[row] == 0
        counts[row] += 1
    inside, outside = 0, distinct
    for row, count in enumerate(counts):
        rows[np.uint64(inside if count else outside)] = row
        inside, outside = inside + (count > 0), outside + (count == 0)
    return distinct


@inlined
def _draw_evenly(sample: Sample, members: Indices, drawn: Indices, stream: Stream) -> None:
    pool, left = sample.rows, len(members)
    for i, row in enumerate(members):
        pool[i] = row
    for i in range(len(drawn)):
        pick = np.uint64(scaled_index(stream, left))
        drawn[i] = pool[pick]
        if not sample.replace:
            left -= 1
            pool[pick] = pool[left]


@inlined
def _draw_by_weight(sample: Sample, members: Indices, drawn: Indices, stream: Stream) -> None:
    """Each draw takes the first row at which the weights so far pass a uniform share of all."""
    sums, leaves = sample.subtotals, 1
    while leaves < len(members):
        leaves *= 2
    for i in range(leaves):
        sums[leaves + i] = sample.weights[members[i]] if i < len(members) else 0
    for node in range(leaves - 1, 0, -1):
        sums[node] = sums[2 * node] + sums[2 * node + 1]
    for i in range(len(drawn)):
        node, rest = 1, uniform(stream) * sums[1]
        while node < leaves:
            right = (rest > sums[2 * node]) & (sums[2 * node + 1] > 0)
            node, rest = 2 * node + right, rest - right * sums[2 * node]
        drawn[i] = members[node - leaves]
        if not sample.replace:
            sums[node] = 0
            while node > 1:
                node //= 2
                sums[node] = sums[2 * node] + sums[2 * node + 1]
