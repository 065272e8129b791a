"""The whole study and the other commands, timed from outside as a user starts them."""

import os
import subprocess
import sys
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import loky
import pandas as pd

from benchmarks.timing import Row, timed
from osa_bridge import load
from osa_bridge.paper.standin import STAND_IN

SIZE = "173 x 157"
SPLITS = 10
AUC_MARGIN = 0.03
"""Imputations and chaotic nets differ between engines, so mean AUCs need only be this close."""


def command(
    *arguments: object,
    cache: Path | None = None,
    cwd: Path | None = None,
    checkout: Path | None = None,
) -> float:
    """Seconds that one command takes. An empty `cache` makes numba compile everything."""
    call = [sys.executable, "-m", "osa_bridge", *map(str, arguments)]
    given = {"NUMBA_CACHE_DIR": cache, "PYTHONPATH": checkout}
    environment = os.environ | {name: str(path.resolve()) for name, path in given.items() if path}
    # An installed package has its bytecode.
    environment.pop("PYTHONDONTWRITEBYTECODE", None)
    start = partial(subprocess.run, call, check=True, capture_output=True, env=environment, cwd=cwd)
    return timed(start)[0]


def auc_gaps(ours: Path, theirs: Path) -> pd.Series:
    """How much higher each classifier's AUC is, averaged over the fits that both runs made."""
    left, right = (load(folder).metrics.query("metric == 'auc'") for folder in (ours, theirs))
    pairs = left.merge(right, on=["subset", "method", "split"])
    # Unpenalised regression has no defined answer at p > n.
    pairs = pairs[(pairs["method"] != "lr") | (pairs["subset"] == "craniofacial")]
    return (pairs["value_x"] - pairs["value_y"]).groupby(pairs["method"]).mean()


def search_agreement(scratch: Path) -> str:
    """How the twin's choice of network compares with that of R's own search, after `rows`."""

    def nets(name: str) -> pd.DataFrame:
        run = load(scratch / name)
        auc = run.metrics.query("method == 'nnet' and metric == 'auc'")
        return auc.merge(run.fits, on=["subset", "method", "split"])

    pairs = nets("r").merge(nets("plain"), on=["subset", "split"], suffixes=("_twin", "_r"))
    pairs["same"] = pairs["parameters_twin"] == pairs["parameters_r"]
    summary = pairs.groupby("subset").agg(
        searches=("same", "size"),
        same_choice=("same", "sum"),
        auc_twin=("value_twin", "mean"),
        auc_r=("value_r", "mean"),
    )
    return str(summary.round(3).to_string())


def _plain_r(folder: Path, splits: int) -> tuple[float, str]:
    seconds = command(
        "replicate", "--engine", "r", "--tune-in", "r", "--splits", splits, "--out", folder
    )
    if splits == SPLITS:
        return seconds, ""
    fits = load(folder).fits
    per_split = fits.loc[fits["split"].notna(), "seconds"].sum() / splits / loky.cpu_count()
    note = f"peer ran {splits} of {SPLITS} splits; the rest are extrapolated from their fits' times"
    return seconds + (SPLITS - splits) * per_split, note


def rows(scratch: Path, peer_splits: int) -> Iterator[Row]:
    def replicate(engine: str, name: str, *more: object, cache: Path | None = None) -> float:
        return command("replicate", "--engine", engine, "--out", scratch / name, *more, cache=cache)

    peer_seconds, note = _plain_r(scratch / "plain", peer_splits)
    peer = "--engine r --tune-in r"
    for name, engine, target in (
        ("make replicate", "r", 8),
        ("whole study, native", "native", 100),
    ):
        cache = scratch / f"{engine}-cache"
        cold = replicate(engine, f"{engine}-cold", cache=cache)
        warm = replicate(engine, engine, cache=cache)
        agree = bool(auc_gaps(scratch / engine, scratch / "plain").abs().max() <= AUC_MARGIN)
        yield Row(name, peer, SIZE, warm, peer_seconds, target, agree, cold, note)

    alone = replicate("native", "alone", "--jobs", 1, cache=cache)
    same = load(scratch / "alone").predictions.equals(load(scratch / "native").predictions)
    yield Row(f"{loky.cpu_count()} cores", "--jobs 1", SIZE, warm, alone, 1.85, same, cold)


def commands(scratch: Path) -> dict[str, float]:
    """Warm seconds for each of the other commands, on the folder that `rows` made."""
    run, risks = scratch / "native", scratch / "risks.csv"
    calls = {
        "--help": ["--help"],
        "init": ["init", STAND_IN, "--force", "--out", scratch / "study.toml"],
        "resume a finished run": ["replicate", "--engine", "native", "--out", run],
        "report": ["report", run],
        "predict": ["predict", run, STAND_IN, "--method", "rf", "--force", "--out", risks],
        "export csv": ["export", run, "--format", "csv"],
        "export rdata": ["export", run, "--format", "rdata"],
        "export xlsx": ["export", run, "--format", "xlsx"],
        "compare": ["compare", "--out", scratch / "compare"],
    }
    cache = scratch / "native-cache"
    return {name: min(command(*c, cache=cache) for _ in range(2)) for name, c in calls.items()}
