"""`compare` and `assert_parity`: the two ways to ask whether a port gives R's answers."""

from collections.abc import Iterable
from contextlib import closing
from pathlib import Path
from typing import Any

from osa_bridge.cohort.readers import Data, PathLike
from osa_bridge.errors import InputError
from osa_bridge.execution.workers import count_jobs
from osa_bridge.parity import runs
from osa_bridge.parity.examination import examine
from osa_bridge.parity.page import write_report
from osa_bridge.parity.plan import plan
from osa_bridge.parity.verdicts import FAILING, Result, tables
from osa_bridge.results.folder import RESULTS, claim, finish
from osa_bridge.results.manifest import Manifest
from osa_bridge.results.store import Run, load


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


def _is_folder(data: Data | None) -> bool:
    return isinstance(data, str | Path) and Path(data).is_dir()


def compare(
    data: Data | None = None,
    other: PathLike | None = None,
    *,
    out: PathLike | None = None,
    jobs: int | None = None,
    listener: Listener | None = None,
    **options: Any,
) -> Run:
    """Judge the native twins, or `candidate`, against R. The verdicts are the result's `parity`.

    `data` is a cohort, described as for `run`; by default it is the synthetic stand-in. The other
    options are those of the command: `candidate`, `reference`, `methods`, `subsets`, `parameters`,
    `protocol`, `splits`, `rows`, `seed`, `record` and `replay`. Given two finished run folders,
    it compares their predictions. `out` defaults to results/compare, and is replaced each time.
    """
    folder, listener = Path(out or RESULTS / "compare"), listener or Listener()
    if other is None and not _is_folder(data):
        planned = plan(data, **options)
        with closing(examine(planned, count_jobs(jobs))) as results:
            return _publish(folder, planned.manifest, results, listener)
    if other is None or not isinstance(data, str | Path):
        raise InputError("Give one data file, or two run folders: compare RUN_A RUN_B")
    chosen = {name: options.pop(name, None) for name in ("methods", "subsets")}
    for name in options:
        raise InputError(f"--{name} does not apply to two finished runs. Leave it out.")
    return _publish(folder, *runs.compare_runs(load(data), load(other), **chosen), listener)


def assert_parity(
    candidate: Any,
    method: str | None = None,
    data: Data | None = None,
    *,
    jobs: int | None = None,
    **options: Any,
) -> None:
    """Fail a test unless `candidate` is exact or equivalent wherever R has an answer.

    It also fails if R has no answer anywhere, since nothing was checked. The options are those of
    `compare`, and no folder is written.
    """
    __tracebackhide__ = True
    planned = plan(data, candidate=candidate, methods=method, **options)
    results = list(examine(planned, count_jobs(jobs)))
    verdicts = {result.finding.verdict for result in results}
    if verdicts.intersection(FAILING) or verdicts == {"not_comparable"}:
        headline = f"{results[0].candidate} was not shown to agree with R."
        raise AssertionError("\n".join([headline, *(result.line() for result in results)]))
