"""`replicate` and `run`: the two ways to start a study."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from osa_bridge.cohort import load_cohort
from osa_bridge.cohort.readers import Data, PathLike
from osa_bridge.errors import InputError
from osa_bridge.modelling.factories import call_with
from osa_bridge.modelling.splits import held_out_values
from osa_bridge.paper.standin import STAND_IN, STAND_IN_STUDY
from osa_bridge.results.folder import RESULTS
from osa_bridge.results.manifest import Command
from osa_bridge.results.store import Run
from osa_bridge.study.options import Names, choose_settings, new_manifest, split_names
from osa_bridge.study.pipeline import Monitor, run_study


def _study(command: Command, given: dict[str, Any]) -> Run:
    """Each step takes its own options from those given."""
    site = [given["split_by"]] if given.get("split_by") else []
    drop = [given["drop"]] if isinstance(given["drop"], str) else given["drop"]
    # A model cannot have learned anything of a site that it has never seen.
    kept = {"keep": [*split_names(given.get("by")), *site], "drop": [*drop, *site]}
    cleaned = call_with(load_cohort, given | kept)
    if site:
        given = given | {"splits": len(held_out_values(cleaned.cohort, *site))}
    settings = call_with(choose_settings, given | {"codebook": cleaned.labelled.codebook})
    manifest, folder = new_manifest(command, cleaned, settings), Path(given["out"])
    return run_study(cleaned, manifest, folder, given["jobs"], given["scheduler"], given["monitor"])


def run(
    data: Data,
    *,
    study: PathLike | None = None,
    outcome: str | None = None,
    positive: str | Sequence[Any] | None = None,
    negative: str | Sequence[Any] | None = None,
    grades: str | Sequence[Any] | None = None,
    id: str | None = None,
    drop: Sequence[str] = (),
    sheet: str | None = None,
    dictionary: PathLike | None = None,
    protocol: str = "standard",
    sensitivity: float = 0.9,
    prevalence: float | None = None,
    primary: str | None = None,
    by: Names = None,
    split_by: str | None = None,
    out: PathLike | None = None,
    engine: str = "auto",
    tune_in: str = "native",
    methods: Names = None,
    subsets: Names = None,
    splits: int = 10,
    seed: int = 1,
    jobs: int | None = None,
    scheduler: str | None = None,
    monitor: Monitor | None = None,
) -> Run:
    """Run the paper's methods on a cohort, without leaks. Calling again resumes or extends it.

    Parameters
    ----------
    data : path or DataFrame
        One row for each subject.
    study : path, optional
        A study file. The next options override its keys of the same names.
    outcome, positive, negative
        The diagnosis' column; its positive values, or a cut-off such as ">=5"; and its negative
        values, where they are not plain.
    grades : str or list, optional
        In place of those two: the outcome's grades from low to high, or cuts such as ">=1,>=5".
    id, drop
        The column that names subjects, and columns that are no predictors.
    sheet, dictionary
        The sheet or R frame to read, and a REDCap data dictionary.
    protocol : {"standard", "paper"}
        The paper's imputes before it splits.
    sensitivity, prevalence : float
        What the screening cut should reach, and the share of cases where it will be used.
    primary : str, optional
        The method fixed beforehand, on the largest subset. Otherwise the run selects one.
    by : list of str, optional
        Columns whose values, or bands, are subgroups to give results for.
    split_by : str, optional
        A column of sites or periods. Each in turn is the test set, in place of random splits.
    out : path, optional
        The run folder; by default the file's name under `results`.
    engine, tune_in : {"auto", "r", "native"}
        Which engine fits the models, and which searches their parameters.
    methods, subsets : list of str, optional
        Only these. A method such as "mylab:make" is your own scikit-learn classifier.
    splits, seed : int
        How many 70/30 splits, and the source of every random draw.
    jobs, scheduler, monitor
        Worker processes; a Dask scheduler's address; a `Monitor` for progress.

    Examples
    --------
    >>> run("clinic.xlsx", outcome="ahi", positive=">=5").estimates  # doctest: +SKIP
    """
    out = out or RESULTS / ("run" if isinstance(data, pd.DataFrame) else Path(data).stem)
    return _study("run", locals())


def replicate(
    data: Data | None = None,
    *,
    study: PathLike | None = None,
    outcome: str | None = None,
    positive: str | Sequence[Any] | None = None,
    negative: str | Sequence[Any] | None = None,
    grades: str | Sequence[Any] | None = None,
    id: str | None = None,
    drop: Sequence[str] = (),
    sheet: str | None = None,
    dictionary: PathLike | None = None,
    sensitivity: float = 0.9,
    prevalence: float | None = None,
    out: PathLike | None = None,
    engine: str = "auto",
    tune_in: str = "native",
    methods: Names = None,
    subsets: Names = None,
    splits: int = 10,
    seed: int = 1,
    jobs: int | None = None,
    scheduler: str | None = None,
    monitor: Monitor | None = None,
) -> Run:
    """Run the paper's whole study under its own protocol.

    Parameters
    ----------
    data : path or DataFrame, optional
        Your copy of the paper's cohort; by default the synthetic stand-in.
    out : path, optional
        The run folder; by default results/replicate, or results/replicate-grades.
    study, outcome, positive, negative, grades, id, drop, sheet, dictionary
        How to read the cohort, as for `run`.
    sensitivity, prevalence, engine, tune_in, methods, subsets, splits, seed
        As for `run`.
    jobs, scheduler, monitor
        Where the fits run and who is told of their progress, as for `run`.
    """
    if data is None:
        data, study = STAND_IN, study or STAND_IN_STUDY
    elif study is None and outcome is None:
        raise InputError(
            "Your own data needs a study file: --study FILE. For a cohort laid out like the "
            f"paper's, start from a copy of {STAND_IN_STUDY}."
        )
    out = out or RESULTS / ("replicate-grades" if grades else "replicate")
    return _study("replicate", locals() | {"protocol": "paper"})
