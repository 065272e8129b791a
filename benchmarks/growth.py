"""Whether a study's time grows faster than its rows, under a limit on memory."""

import re
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from benchmarks.commands import AUC_MARGIN, DESCRIBED, SEED, Usage, clinic, command
from benchmarks.timing import Row
from osa_bridge import load

ADDRESS_SPACE = 4 * 2**30
MORE = 10


def _estimates(used: Usage) -> str:
    """The times left that the run announced, as shares of the time that its fits then took."""
    progress = [(at, line) for at, line in used.lines if "tasks done" in line]
    said = [(at, re.search(r"about (\d+) s left", line.replace(",", ""))) for at, line in progress]
    ended = progress[-1][0]
    return " ".join(f"{int(left[1]) / (ended - at):.2f}" for at, left in said[:-1] if left)


def _subjects(folder: Path) -> int:
    return load(folder).table("splits")["subject"].nunique()


def _no_worse(large: Path, small: Path) -> bool:
    """More rows to learn from should not lower the mean AUC."""
    more, fewer = (load(path).metrics.query("metric == 'auc'")["value"] for path in (large, small))
    return bool(more.mean() >= fewer.mean() - AUC_MARGIN)


def rows(scratch: Path) -> Iterator[Row]:
    def replicate(subjects: int, *options: object) -> Usage:
        data = scratch / f"paper-{subjects}.csv"
        command("simulate", "--subjects", subjects, "--seed", SEED, "--out", data, "--force")
        return limited("replicate", data, "--study", data.with_suffix(".toml"), *options)

    def run(subjects: int, *options: object) -> Usage:
        return limited("run", clinic(subjects, scratch), *DESCRIBED, *options)

    limited = partial(command, address_space=ADDRESS_SPACE)
    for study, subjects in ((replicate, 200), (run, 20_000)):
        name = study.__name__
        warm, small, large = (scratch / f"{name}-{size}" for size in ("warm", "small", "large"))
        study(200, "--engine", "native", "--splits", 1, "--out", warm)
        few = study(subjects, "--engine", "native", "--out", small)
        many = study(MORE * subjects, "--engine", "native", "--out", large)
        yield Row(
            f"{name}, ten times the rows",
            f"ten times its own time on {_subjects(small):,}",
            f"{_subjects(large):,} rows",
            many.seconds,
            MORE * few.seconds,
            1,
            _no_worse(large, small),
            float("nan"),
            f"peak {many.megabytes:,} MB, from {few.megabytes:,}; time left, announced over "
            f"true, at each tenth: {_estimates(many)}",
        )
