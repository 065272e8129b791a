"""`replicate` and `run`: the two ways to start a study."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, Literal

import pandas as pd

from osa_bridge.cohort import load_cohort
from osa_bridge.cohort.readers import Data, PathLike
from osa_bridge.errors import InputError
from osa_bridge.paper.standin import STAND_IN, STAND_IN_STUDY
from osa_bridge.results.store import Run
from osa_bridge.study.conduct import Monitor, conduct
from osa_bridge.study.folder import new_manifest
from osa_bridge.study.options import choose_settings

RESULTS = Path("results")


def _study(
    command: Literal["replicate", "run"],
    data: Data,
    *,
    out: PathLike,
    study: PathLike | None = None,
    outcome: str | None = None,
    positive: str | Sequence[Any] | None = None,
    id: str | None = None,
    drop: Sequence[str] = (),
    sheet: str | None = None,
    dictionary: PathLike | None = None,
    jobs: int | None = None,
    scheduler: str | None = None,
    monitor: Monitor | None = None,
    **choices: Any,
) -> Run:
    cleaned = load_cohort(
        data,
        study=study,
        outcome=outcome,
        positive=positive,
        id=id,
        drop=drop,
        sheet=sheet,
        dictionary=dictionary,
    )
    manifest = new_manifest(command, cleaned, choose_settings(cleaned.labelled.codebook, **choices))
    return conduct(cleaned, manifest, Path(out), jobs=jobs, scheduler=scheduler, monitor=monitor)


def run(
    data: Data, *, out: PathLike | None = None, protocol: str = "standard", **options: Any
) -> Run:
    """Run the paper's methods on a cohort without leaks, and write the run folder `out`.

    Describe the data with `study`, or with `outcome`, `positive`, `id` and `drop`; `sheet` and
    `dictionary` help to read it. The other options are those of the command: `engine`, `tune_in`,
    `methods`, `subsets`, `splits`, `seed`, `sensitivity`, `prevalence`, `jobs` and `scheduler`.
    `out` defaults to a folder under `results`, named after the file. Calling again resumes.
    """
    name = "run" if isinstance(data, pd.DataFrame) else Path(data).stem
    return _study("run", data, out=out or RESULTS / name, protocol=protocol, **options)


def replicate(
    data: Data | None = None,
    *,
    study: PathLike | None = None,
    out: PathLike | None = None,
    **options: Any,
) -> Run:
    """Run the paper's whole study under its own protocol. The options are those of `run`.

    Without `data`, it runs on the synthetic stand-in for the paper's private cohort.
    """
    if data is None:
        data, study = STAND_IN, study or STAND_IN_STUDY
    elif study is None and options.get("outcome") is None:
        raise InputError(
            "Your own data needs a study file: --study FILE. For a cohort laid out like the "
            f"paper's, start from a copy of {STAND_IN_STUDY}."
        )
    out = out or RESULTS / "replicate"
    return _study("replicate", data, study=study, out=out, protocol="paper", **options)
