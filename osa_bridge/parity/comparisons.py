"""From what the user asked for to a checked list of comparisons."""

import inspect
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from osa_bridge import r
from osa_bridge.cohort import load_cohort
from osa_bridge.cohort.readers import Data, read_table
from osa_bridge.cohort.studyfile import Study
from osa_bridge.errors import InputError
from osa_bridge.execution.versions import versions
from osa_bridge.modelling.factories import call_with
from osa_bridge.modelling.method import Method
from osa_bridge.modelling.parity_rules import ITERATIVE, ParityRule
from osa_bridge.modelling.registry import COMPARABLE
from osa_bridge.modelling.splits import draw_sample, draw_test_sets
from osa_bridge.paper.standin import STAND_IN, STAND_IN_STUDY
from osa_bridge.parity.cohort_trials import cohort_trials
from osa_bridge.parity.implementations import Candidate, Registered, Scripted
from osa_bridge.parity.probes import MOST_CLASSES, chosen
from osa_bridge.parity.recording import Recording, Source
from osa_bridge.parity.trials import SUPERVISED, Trial, for_imputers, users_own
from osa_bridge.results.manifest import Manifest, MethodInfo, Settings
from osa_bridge.study.options import Names, choose_settings, new_manifest, some_of
from osa_bridge.wording import one_of

FEWEST_ROWS = 50
_FOR_COHORTS = (
    "data",
    "study",
    "outcome",
    "positive",
    "negative",
    "grades",
    "id",
    "drop",
    "subsets",
)

Probes = bool | str | Iterable[str] | None
TrialMaker = Callable[[Method, Mapping[str, Any]], list[Trial]]


@dataclass(frozen=True)
class Comparison:
    """One method on one subset: a line of the output."""

    subset: str
    method_id: str
    method: Method
    rule: ParityRule
    reference: Registered | Scripted
    candidate: Registered | Candidate
    make_trials: TrialMaker
    probes: Probes
    seed: int
    timed: bool

    def trials(self) -> list[Trial]:
        own = self.make_trials(self.method, self.rule.parameters)
        if self.method.kind == "imputation" and self.probes is not False:
            return [*own, *for_imputers(own[0], len(own))]
        return own


def _methods(
    names: Names, candidate: Candidate | None, path: Path | None, y: Any, replay: Recording | None
) -> dict[str, Method]:
    if path and not names:
        if candidate is None:
            raise InputError(f"Say what to compare with {path}: --candidate module:factory")
        outcomes = pd.Series([] if y is None else np.ravel(y)).dropna().drop_duplicates()
        is_number = outcomes.dtype.kind in "iuf" and (
            len(outcomes) > MOST_CLASSES or (outcomes % 1).any()
        )
        kind: Any = "regressor" if is_number else "classifier"
        return {path.stem: Method(path.stem, path.name, candidate.name, kind=kind)}
    if candidate and not names:
        raise InputError(
            f"Say which method {candidate.name} ports, such as --methods lda. The choices are: "
            f"{', '.join(COMPARABLE)}. For another R function, give --reference FILE.R"
        )
    recorded = [name for name in replay.header.methods if name in COMPARABLE] if replay else None
    methods = {
        name: COMPARABLE[name] for name in some_of("R method", names or recorded, COMPARABLE)
    }
    for name, method in methods.items():
        if path and method.kind not in SUPERVISED:
            raise InputError(f"--reference predicts an outcome. Leave {name} out of --methods.")
    return methods


def _rule(name: str, method: Method, script: Path | None, given: Mapping[str, Any]) -> ParityRule:
    # A user's R function has a stopping rule that is not known.
    rule = method.parity or ParityRule(ITERATIVE)
    if not given:
        return rule
    if script or method.kind == "exploration":
        raise InputError(f"{script or name} takes no --param. Leave it out.")
    known = [*inspect.signature(method.implementation("r")).parameters]
    valid = [parameter for parameter in known if parameter != "random_state"]
    checked = {one_of(f"parameter of {name}", key, valid): value for key, value in given.items()}
    return replace(rule, parameters={**rule.parameters, **checked})


def _from_cohort(
    given: dict[str, Any], replay: Recording | None
) -> tuple[Manifest, dict[str, TrialMaker]]:
    if given["rows"] < FEWEST_ROWS:
        raise InputError(f"--rows must be {FEWEST_ROWS} or more, not {given['rows']}.")
    protocol = given["protocol"] or ("paper" if given["data"] is None else "standard")
    if given["data"] is None:
        given = given | {"data": STAND_IN, "study": given["study"] or STAND_IN_STUDY}
    cleaned = call_with(load_cohort, given)
    whole = cleaned.cohort
    settings = choose_settings(
        whole.codebook,
        protocol=protocol,
        engine="native" if replay else "r",
        subsets=given["subsets"] or (replay.header.subsets if replay else None),
        splits=given["splits"],
        seed=given["seed"],
    )
    sample = whole.rows(draw_sample(whole.outcome, whole.groups, given["rows"], settings.seed))
    used, every = len(sample.outcome), len(whole.outcome)
    rows = f"all {every:,}" if used == every else f"a stratified sample of {used:,} of {every:,}"
    manifest = new_manifest("compare", cleaned, settings)
    manifest.procedure = (
        f"Both sides get {rows} subjects that cleaning kept, on {settings.splits} split(s), coded "
        f"as in the {settings.protocol} protocol and not scaled.",
    )
    trials = partial(cohort_trials, test_sets=draw_test_sets(sample, settings), settings=settings)
    return manifest, {
        name: partial(trials, cohort=sample.subset(name)) for name in settings.subsets
    }


def _own_trials(
    arrays: tuple[Any, Any, Any], method: Method, parameters: Mapping[str, Any]
) -> list[Trial]:
    return [users_own(method.kind, *arrays, parameters)]


def _from_arrays(
    X: Any, given: dict[str, Any], replay: Recording | None, how: str
) -> tuple[Manifest, dict[str, TrialMaker]]:
    engine: Any = "native" if replay else "r"
    settings = Settings(
        protocol="standard", engine=engine, methods=(), subsets=("all",), seed=given["seed"]
    )
    manifest = Manifest(
        command="compare",
        data_name="Your data",
        data_hash="",
        synthetic=False,
        seed=settings.seed,
        settings=settings,
        methods={},
        procedure=(f"Both sides get the {len(X):,} rows {how}.",),
        versions=versions(engine),
    )
    return manifest, {"all": partial(_own_trials, (X, given["y"], given["X_test"]))}


def _without_an_outcome(data: Data, given: dict[str, Any]) -> pd.DataFrame:
    """A table as it stands, less its id and the dropped columns."""
    table = read_table(data, Study(sheet=given["sheet"]))
    left_out = [given["id"] or table.id, *given["drop"]]
    dropped = {table.require(name, "to leave out") for name in left_out if name}
    columns = {}
    for name, column in table.columns.items():
        if name in dropped:
            continue
        if column.ambiguous:
            raise InputError(
                f'Column "{name}" holds {column.ambiguous}, where the comma may mark decimals or '
                "thousands. Save the numbers with a decimal point."
            )
        cells = column.texts.to_numpy(object) if column.words else column.numbers
        columns[name] = column.spread(cells)
    return pd.DataFrame(columns)


def _data(
    given: dict[str, Any], methods: dict[str, Method], replay: Recording | None
) -> tuple[Manifest, dict[str, TrialMaker]]:
    needs_outcome = any(method.kind in SUPERVISED for method in methods.values())
    if given["X"] is not None:
        for name in _FOR_COHORTS:
            if given[name] is not None and (name != "drop" or given[name]):
                raise InputError(f"{name} describes a cohort, and X is used as it is. Give one.")
        if not (given["methods"] or given["reference"]):
            raise InputError('Say which methods to compare on X, such as methods="lda".')
        return _from_arrays(given["X"], given, replay, "of X as they are")
    if given["y"] is not None or given["X_test"] is not None:
        raise InputError("y and X_test go with X. Give X too, or leave them out.")
    if given["data"] is None or needs_outcome or given["outcome"] or given["study"]:
        return _from_cohort(given, replay)
    table = _without_an_outcome(given["data"], given)
    return _from_arrays(table, given, replay, "as they were read, with text as categories")


def comparisons_for(
    given: dict[str, Any], source: Source, *, timed: bool
) -> tuple[Manifest, list[Comparison]]:
    """`given` holds the arguments of `compare`. The manifest says what was done."""
    replay = source.recording if source.mode == "replay" else None
    port = None if given["candidate"] is None else Candidate(given["candidate"])
    path = Path(given["reference"]) if given["reference"] else None
    script = Scripted.of(path) if path else None
    methods = _methods(given["methods"], port, path, given["y"], replay)
    probes = given["probes"]
    probes = probes if isinstance(probes, bool | None) else chosen(probes)

    manifest, makers = _data(given, methods, replay)
    graded = bool(manifest.settings.grades)
    methods = {name: method.for_outcome(graded) for name, method in methods.items()}
    rules = {k: _rule(k, method, path, given["parameters"] or {}) for k, method in methods.items()}
    manifest.settings = manifest.settings.model_copy(update={"methods": tuple(methods)})
    manifest.methods |= {name: MethodInfo(**vars(method)) for name, method in methods.items()}
    manifest.versions |= replay.header.versions if replay else {}
    manifest.procedure += (
        f"R was not run: its answers and times are replayed from {replay.path.name}, recorded "
        f"with R {replay.header.versions['R']}."
        if replay
        else f"The reference is live R {r.versions()['R']}.",
    )
    if source.mode == "record" and source.recording and given["record"]:
        header, settings = source.recording.header, manifest.settings
        header.data_name, header.patient_data = manifest.data_name, not manifest.synthetic
        header.methods, header.subsets = settings.methods, settings.subsets
        header.options = {name: given[name] for name in ("splits", "rows", "seed")}
        header.options["protocol"] = settings.protocol
        header.options |= {name: str(value) for name, value in (given["parameters"] or {}).items()}
    return manifest, [
        Comparison(
            subset,
            name,
            method,
            rules[name],
            script or Registered(method, "r"),
            port or Registered(method, "native"),
            make_trials,
            probes,
            manifest.seed,
            timed,
        )
        for name, method in methods.items()
        for subset, make_trials in makers.items()
    ]
