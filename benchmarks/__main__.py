"""Runs the benchmarks, prints their table and writes `results/bench.json`."""

import json
import os
import tempfile
from collections.abc import Iterator
from dataclasses import asdict
from importlib import import_module
from itertools import chain
from pathlib import Path
from typing import Annotated

import pandas as pd
import typer
from threadpoolctl import threadpool_limits

from benchmarks import daily, growth, scores, study
from benchmarks.timing import Row, measure
from osa_bridge.cli.terminal import print_table, say

METHODS = (
    "nets",
    "mice",
    "forests",
    "bayes",
    "linear",
    "searches",
    "unsupervised",
    "overhead",
    "assertions",
)
RESULTS = Path("results/bench.json")


def _rows(
    parts: list[str], scratch: Path, fasterrisk: Path | None, data: Path | None, *, full: bool
) -> Iterator[Row]:
    if fasterrisk:
        yield from scores.rows(scratch, fasterrisk, data)
    for part in parts:
        if part == "study":
            yield from study.rows(scratch, study.SPLITS if full else 2)
            continue
        if part == "growth":
            yield from growth.rows(scratch)
            continue
        for scale in (1, 10):
            for case in import_module(f"benchmarks.{part}").cases(scale):
                with threadpool_limits(1):
                    yield measure(case)


def _cells(row: Row) -> dict[str, str]:
    return {
        "job": row.name,
        "peer": row.peer,
        "size": row.size,
        "cold s": f"{row.cold_seconds:.3g}",
        "ours s": f"{row.ours_seconds:.3g}",
        "peer s": f"{row.peer_seconds:.4g}",
        "ratio": f"{row.ratio:.2f}",
        "target": f"{row.target:g}" + ("" if row.ratio >= row.target else " missed"),
        "agree": "yes" if row.agree else "NO",
        "note": row.note,
    }


def main(
    parts: Annotated[
        list[str] | None, typer.Argument(help=f"study growth {' '.join(METHODS)}")
    ] = None,
    full: Annotated[bool, typer.Option(help="Run all ten splits of the plain R study.")] = False,
    fasterrisk: Annotated[
        Path | None, typer.Option(help="Time the points score against this Python's FasterRisk.")
    ] = None,
    score_data: Annotated[
        Path | None, typer.Option(help="For that, a folder of CSV files with the outcome first.")
    ] = None,
    baseline: Annotated[
        Path | None, typer.Option(help="Time run, predict and report against this checkout.")
    ] = None,
) -> None:
    parts = parts or ([] if fasterrisk or baseline else ["study", *METHODS])
    with tempfile.TemporaryDirectory() as folder:
        # An empty cache, so that first calls show what numba's compilation costs.
        os.environ["NUMBA_CACHE_DIR"] = str(Path(folder, "cache"))
        rows = []
        daily_rows = daily.rows(Path(folder), baseline) if baseline else ()
        for row in chain(daily_rows, _rows(parts, Path(folder), fasterrisk, score_data, full=full)):
            say(f"{row.name} at {row.size}: {row.ratio:.2f} times as fast as {row.peer}")
            rows.append(row)
        if "study" in parts:
            say(study.search_agreement(Path(folder)))
            for name, seconds in study.commands(Path(folder)).items():
                say(f"{name}: {seconds:.2f} s")

    title = (
        "On synthetic cohorts, unless a job names a file" if score_data else "On synthetic cohorts"
    )
    print_table(title, pd.DataFrame(map(_cells, rows)))
    RESULTS.parent.mkdir(exist_ok=True)
    RESULTS.write_text(json.dumps([asdict(row) | {"ratio": row.ratio} for row in rows], indent=2))
    raise typer.Exit(0 if all(row.agree for row in rows) else 1)


if __name__ == "__main__":
    typer.run(main)
