"""Commands timed from outside, as a user starts them, and the cohorts that they are given."""

import os
import resource
import subprocess
import sys
import time
from functools import partial
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from osa_bridge import load
from osa_bridge.cohort import simulate

AUC_MARGIN = 0.03
"""Imputations and chaotic nets differ between engines, so mean AUCs need only be this close."""
SEED = 314
"""Nothing was tuned to it."""
DESCRIBED = "--outcome", "osa", "--positive", "mild,moderate,severe", "--id", "subject_id"
_INPUTS, _SIMULATED_AT_ONCE = 46, 50_000


class Usage(NamedTuple):
    seconds: float
    megabytes: int
    """The peak resident memory of its largest process."""
    lines: list[tuple[float, str]]
    """What it printed, and after how many seconds."""


def command(
    *arguments: object,
    cache: Path | None = None,
    cwd: Path | None = None,
    checkout: Path | None = None,
    address_space: int | None = None,
) -> Usage:
    """An empty `cache` makes numba compile everything. `address_space` is each process's bytes."""
    call = [sys.executable, "-u", "-m", "osa_bridge", *map(str, arguments)]
    given = {"NUMBA_CACHE_DIR": cache, "PYTHONPATH": checkout}
    environment = os.environ | {name: str(path.resolve()) for name, path in given.items() if path}
    # An installed package has its bytecode.
    environment.pop("PYTHONDONTWRITEBYTECODE", None)
    limit = None
    if address_space:
        limit = partial(resource.setrlimit, resource.RLIMIT_AS, (address_space, address_space))
    started = time.perf_counter()
    with subprocess.Popen(
        call, stdout=subprocess.PIPE, text=True, env=environment, cwd=cwd, preexec_fn=limit
    ) as process:
        lines = [(time.perf_counter() - started, line) for line in process.stdout or ()]
        _, status, used = os.wait4(process.pid, 0)
    if status:
        raise RuntimeError(f"{call} failed:\n" + "".join(line for _, line in lines))
    per_megabyte = 2**20 if sys.platform == "darwin" else 2**10
    return Usage(time.perf_counter() - started, used.ru_maxrss // per_megabyte, lines)


def clinic(subjects: int, scratch: Path) -> Path:
    """A synthetic cohort of 46 inputs."""
    inputs: list[str] = []
    parts: list[pd.DataFrame] = []
    while sum(map(len, parts)) < subjects:
        drawn = min(2 * subjects, _SIMULATED_AT_ONCE)
        raw = simulate(drawn, SEED + len(parts))[0].dropna(subset="osa")
        if not inputs:
            answered = raw.columns[raw.notna().mean() > 0.8][5:]
            names = pd.Series([name for name in answered if not name.endswith("_time")])
            inputs = names.sample(_INPUTS, random_state=0).sort_index().tolist()
        parts.append(raw.loc[raw[inputs].notna().mean(axis=1) > 0.5, ["osa", *inputs]])
    cohort = pd.concat(parts).head(subjects)
    cohort.insert(0, "subject_id", [f"synthetic-{number}" for number in range(subjects)])
    cohort.to_csv(path := scratch / f"clinic-{subjects}.csv", index=False)
    return path


def auc_gaps(ours: Path, theirs: Path) -> pd.Series:
    """How much higher each classifier's AUC is, averaged over the fits that both runs made."""
    left, right = (load(folder).metrics.query("metric == 'auc'") for folder in (ours, theirs))
    pairs = left.merge(right, on=["subset", "method", "split"])
    # The paper's unpenalised regression has no defined answer at p > n.
    pairs = pairs[(pairs["method"] != "lr") | ~pairs["subset"].isin(["survey", "combined"])]
    return (pairs["value_x"] - pairs["value_y"]).groupby(pairs["method"]).mean()
