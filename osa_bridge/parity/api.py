"""`compare` and `assert_parity`: the two ways to ask whether an estimator gives R's answers."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, closing, contextmanager
from pathlib import Path
from typing import Any

import pandas as pd

from osa_bridge import r
from osa_bridge.cohort.readers import Data, PathLike
from osa_bridge.errors import InputError
from osa_bridge.execution.workers import count_jobs
from osa_bridge.parity import plugin, runs
from osa_bridge.parity.comparisons import Probes, comparisons_for
from osa_bridge.parity.estimators import judged
from osa_bridge.parity.page import write_report
from osa_bridge.parity.recording import STAND_IN_ANSWERS, Source, answering, chosen_mode
from osa_bridge.parity.verdicts import Result, passes, tables
from osa_bridge.results.folder import RESULTS, claim, finish
from osa_bridge.results.manifest import Manifest
from osa_bridge.results.store import Run, load
from osa_bridge.study.options import Names

_FOR_RUNS = ("data", "other", "methods", "subsets", "out", "jobs", "listener")


class Listener:
    """Receives each verdict as it is reached; the default ignores them."""

    def started(self, manifest: Manifest) -> None: ...

    def found(self, result: Result) -> None: ...


def _publish(
    folder: Path, manifest: Manifest, results: Iterable[Result], listener: Listener
) -> Run:
    with claim(folder, manifest):
        listener.started(manifest)
        found = []
        for result in results:
            listener.found(result)
            found.append(result)
        run = finish(folder, manifest, tables(found))
        write_report(run)
        return run


def _source(given: dict[str, Any], *, in_test: bool) -> AbstractContextManager[Source]:
    """Where R's answers come from."""
    if mode := chosen_mode(given):
        return answering(given[mode], mode, afresh=True)
    reason = r.why_unavailable()
    if all(given[name] is None for name in ("data", "X", "reference")):
        return answering(STAND_IN_ANSWERS, "replay" if reason else "live")
    if reason and not in_test:
        raise InputError(f"{reason} Or use answers recorded where R is: --replay FILE")
    return answering(None, None if in_test else "live")


@contextmanager
def _comparing(
    given: dict[str, Any], *, asserting: bool
) -> Iterator[tuple[Manifest, Iterator[Result]]]:
    with _source(given, in_test=asserting and plugin.running is not None) as source:
        manifest, comparisons = comparisons_for(given, source, timed=not asserting)
        with closing(judged(comparisons, source, count_jobs(given["jobs"]))) as results:
            yield manifest, results


def compare(
    data: Data | None = None,
    other: PathLike | None = None,
    *,
    candidate: Any = None,
    methods: Names = None,
    reference: PathLike | None = None,
    parameters: Mapping[str, Any] | None = None,
    probes: Probes = None,
    X: Any = None,
    y: Any = None,
    X_test: Any = None,
    study: PathLike | None = None,
    outcome: str | None = None,
    positive: str | Sequence[Any] | None = None,
    negative: str | Sequence[Any] | None = None,
    grades: str | Sequence[Any] | None = None,
    id: str | None = None,
    drop: Sequence[str] = (),
    sheet: str | None = None,
    dictionary: PathLike | None = None,
    subsets: Names = None,
    protocol: str | None = None,
    splits: int = 2,
    rows: int = 500,
    seed: int = 1,
    record: PathLike | None = None,
    replay: PathLike | None = None,
    check: PathLike | None = None,
    jobs: int | None = None,
    out: PathLike | None = None,
    listener: Listener | None = None,
) -> Run:
    """Judge the native twins, or a port, against R; or one finished run against another.

    Parameters
    ----------
    data : path or DataFrame, optional
        A cohort, by default the synthetic stand-in. Or a run folder, with `other`.
    other : path, optional
        A second run folder. Only `methods`, `subsets`, `jobs` and `out` apply to two runs.
    candidate : estimator, class, function or "module:factory", optional
        The port. By default each method's native twin.
    methods : list of str, optional
        What it ports, such as "lda". By default, every method that has a twin.
    reference : path, optional
        An R file that defines `fit(x, y)` and `predict(model, x)`, in place of a method.
    parameters : dict, optional
        Given to both sides.
    probes : bool or list of str, optional
        Which derived inputs to try: by default all that R accepts. True, or names, also gives a
        random port the seed test on each.
    X, y, X_test : array or DataFrame, optional
        In place of a cohort: the training rows, their outcome and the rows to predict, which are
        X by default. Both sides get them as they are. An imputer takes X alone.
    study, outcome, positive, negative, grades, id, drop, sheet, dictionary
        How to read the cohort, as for `run`.
    subsets, protocol, splits, rows
        Which of its subsets, how to code it, how many 70/30 splits, and about how many subjects.
    seed : int
        The source of every random draw.
    record, replay, check : path, optional
        A file to keep R's answers in, to take them from, or to hold live R to.
    jobs, out, listener
        Worker processes; the folder, by default results/compare, which is replaced each time; and
        a `Listener` for verdicts as they are reached.

    Returns
    -------
    Run
        Its `parity` table has the verdicts.

    Examples
    --------
    >>> compare(candidate="my_port:make", methods="lda").parity  # doctest: +SKIP
    """
    given = dict(locals())
    folder, listener = Path(out or RESULTS / "compare"), listener or Listener()
    if other is None and not (isinstance(data, str | Path) and Path(data).is_dir()):
        with _comparing(given, asserting=False) as (manifest, results):
            return _publish(folder, manifest, results, listener)
    if other is None or not isinstance(data, str | Path):
        raise InputError("Give one data file, or two run folders: compare RUN_A RUN_B")
    for name, default in (compare.__kwdefaults__ or {}).items():
        if name not in _FOR_RUNS and given[name] is not default:
            raise InputError(f"--{name} does not apply to two finished runs. Leave it out.")
    compared = runs.compare_runs(load(data), load(other), methods, subsets, jobs)
    return _publish(folder, *compared, listener)


def assert_parity(
    candidate: Any,
    method: str | None = None,
    data: Data | None = None,
    *,
    X: Any = None,
    y: Any = None,
    X_test: Any = None,
    reference: PathLike | None = None,
    parameters: Mapping[str, Any] | None = None,
    probes: Probes = None,
    study: PathLike | None = None,
    outcome: str | None = None,
    positive: str | Sequence[Any] | None = None,
    negative: str | Sequence[Any] | None = None,
    grades: str | Sequence[Any] | None = None,
    id: str | None = None,
    drop: Sequence[str] = (),
    sheet: str | None = None,
    dictionary: PathLike | None = None,
    subsets: Names = None,
    protocol: str | None = None,
    splits: int = 2,
    rows: int = 500,
    seed: int = 1,
    record: PathLike | None = None,
    replay: PathLike | None = None,
    check: PathLike | None = None,
    jobs: int | None = None,
) -> pd.DataFrame:
    """Fail unless an estimator is exact or equivalent wherever R has an answer.

    It also fails if nothing could be compared. No folder is written. Under pytest, R's answers on
    your own data are recorded and replayed as for `assert_same`.

    Parameters
    ----------
    candidate : estimator, class, function or "module:factory"
        The port.
    method : str, optional
        What it ports, such as "lda". Not needed with `reference`.
    data : path or DataFrame, optional
        A cohort. Without it or X, the synthetic stand-in is used.
    X, y, X_test : array or DataFrame, optional
        The training rows, their outcome and the rows to predict, which are X by default. Both
        sides get them as they are. An imputer takes X alone.
    reference, parameters, probes, seed, record, replay, check, jobs
        As for `compare`.
    study, outcome, positive, negative, grades, id, drop, sheet, dictionary
        How to read the cohort, as for `run`.
    subsets, protocol, splits, rows
        How to use it, as for `compare`.

    Returns
    -------
    DataFrame
        The verdicts, whose `explanation` has R's warnings and what was not exercised.

    Examples
    --------
    >>> assert_parity(MyLDA, "lda", X=X, y=y, X_test=new)  # doctest: +SKIP
    """
    __tracebackhide__ = True
    with _comparing({**locals(), "methods": method}, asserting=True) as (manifest, found):
        results = list(found)
    told = "\n".join([*manifest.procedure, *(result.described() for result in results)])
    if not passes(result.finding.verdict for result in results):
        raise AssertionError(f"{results[0].candidate} was not shown to agree with R.\n{told}")
    if plugin.running:
        plugin.running.report(told)
    return tables(results)["parity"]
