"""The whole study and the other commands, timed from outside as a user starts them."""

from collections.abc import Iterator
from pathlib import Path

import loky
import pandas as pd

from benchmarks.commands import AUC_MARGIN, auc_gaps, command
from benchmarks.timing import Row
from osa_bridge import load
from osa_bridge.paper.standin import STAND_IN

SIZE = "173 x 157"
SPLITS = 10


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
    ).seconds
    if splits == SPLITS:
        return seconds, ""
    fits = load(folder).fits
    per_split = fits.loc[fits["split"].notna(), "seconds"].sum() / splits / loky.cpu_count()
    note = f"peer ran {splits} of {SPLITS} splits; the rest are extrapolated from their fits' times"
    return seconds + (SPLITS - splits) * per_split, note


def rows(scratch: Path, peer_splits: int) -> Iterator[Row]:
    def replicate(engine: str, name: str, *more: object, cache: Path | None = None) -> float:
        options = "--engine", engine, "--out", scratch / name, *more
        return command("replicate", *options, cache=cache).seconds

    peer_seconds, note = _plain_r(scratch / "plain", peer_splits)
    peer = "--engine r --tune-in r"
    for name, engine, target in (
        ("make replicate", "r", 8),
        ("whole study, native", "native", 100),
    ):
        cache = scratch / f"{engine}-cache"
        cold = replicate(engine, f"{engine}-cold", cache=cache)
        warm = replicate(engine, engine, cache=cache)
        # The margin is for means over ten splits. The R engine's run has them all, differs from
        # plain R in its searches alone, and has just been held to it.
        like = "r" if engine == "native" and peer_splits < SPLITS else "plain"
        agree = bool(auc_gaps(scratch / engine, scratch / like).abs().max() <= AUC_MARGIN)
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
    return {
        name: min(command(*c, cache=cache).seconds for _ in range(2)) for name, c in calls.items()
    }
