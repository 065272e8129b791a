"""The points score against FasterRisk, which pins old libraries and so has a Python of its own."""

import os
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from subprocess import PIPE, Popen

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from benchmarks.harness import Case, synthetic_rows
from benchmarks.timing import Row, measure
from osa_bridge import native
from osa_bridge.estimators.base import Floats

ITEMS = (3, 5, 8)
WORST_LOSS_RATIO = 1.005


def _tables(folder: Path | None) -> Iterator[tuple[str, Floats]]:
    """The outcome, then inputs of 0 and 1, since FasterRisk learns no cut points."""
    if folder:
        for path in sorted(folder.glob("*.csv")):
            yield path.stem, pd.read_csv(path).to_numpy(dtype=float)
        return
    for scale in (1, 10):
        _, X, y = synthetic_rows(scale)
        high = np.median(X, axis=0) < X
        yield "synthetic", np.column_stack([y, high[:, high.any(axis=0)]]).astype(float)


def _ours(table: Floats, items: int, losses: dict[str, float]) -> float:
    X, y = table[:, 1:], table[:, 0]
    log_odds = native.PointsScore(items).fit(X, y).decision_function(X)
    losses["ours"] = np.logaddexp(0, (1 - 2 * y) * log_odds).sum()
    return losses["ours"]


def _theirs(peer: Popen, path: Path, items: int, losses: dict[str, float]) -> float:
    print(items, path, file=peer.stdin, flush=True)
    losses["theirs"] = float(peer.stdout.readline())
    return losses["theirs"]


def rows(scratch: Path, python: Path, folder: Path | None) -> Iterator[Row]:
    command = [python, Path(__file__).with_name("fasterrisk_peer.py")]
    one_core = os.environ | {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
    with Popen(command, stdin=PIPE, stdout=PIPE, text=True, env=one_core) as peer:
        for number, (name, table) in enumerate(_tables(folder)):
            np.save(path := scratch / f"scores{number}.npy", table)
            for items in ITEMS:
                losses: dict[str, float] = {}
                case = Case(
                    name=f"score of {items} items, {name}",
                    peer="FasterRisk",
                    size=f"{len(table)} x {table.shape[1] - 1}",
                    target=10,
                    ours=partial(_ours, table, items, losses),
                    theirs=partial(_theirs, peer, path, items, losses),
                    agree=lambda ours, theirs: ours <= WORST_LOSS_RATIO * theirs,
                )
                with threadpool_limits(1):
                    row = measure(case)
                yield replace(row, note="Loss {ours:.2f} against {theirs:.2f}.".format(**losses))
