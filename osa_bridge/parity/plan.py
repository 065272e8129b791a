"""From what the user asked for to a checked plan of comparisons."""

import inspect
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from osa_bridge import r
from osa_bridge.cohort import load_cohort
from osa_bridge.cohort.model import Cohort
from osa_bridge.cohort.readers import Data, PathLike
from osa_bridge.errors import InputError
from osa_bridge.modelling.registry import ITERATIVE, METHODS, Method, ParityRule
from osa_bridge.modelling.splits import Mask, derived_seed, draw_sample, draw_test_sets
from osa_bridge.paper.standin import STAND_IN, STAND_IN_STUDY
from osa_bridge.parity import trials
from osa_bridge.parity.contenders import Candidate, Contender, Registered, Scripted, scripted
from osa_bridge.parity.recording import (
    STAND_IN_ANSWERS,
    Header,
    Recording,
    new_recording,
    read_recording,
)
from osa_bridge.results.manifest import Manifest, Settings
from osa_bridge.study.options import Names, choose_settings, new_manifest, some_of
from osa_bridge.wording import one_of

COMPARABLE = tuple(name for name, method in METHODS.items() if method.parity)
FEWEST_ROWS = 50


@dataclass(frozen=True)
class Comparison:
    """One method on one subset: a line of the output."""

    subset: str
    method_id: str
    method: Method
    rule: ParityRule
    reference: Registered | Scripted
    candidate: Contender
    cohort: Cohort
    settings: Settings
    test_sets: dict[int, Mask]

    def trials(self) -> list[trials.Trial]:
        leak_free, parameters = self.settings.leak_free, self.rule.parameters
        if self.method.kind == "exploration":
            return [trials.decomposition(self.method, self.cohort, leak_free)]
        if self.method.kind == "imputation":
            seeds = {split: derived_seed(self.settings.seed, split, 2) for split in self.test_sets}
            drawn = [
                trials.imputation(f"draw {split}", self.cohort, seed, parameters)
                for split, seed in seeds.items()
            ]
            return [*drawn, trials.donor_probe(parameters)]
        return [
            trials.classification(
                f"split {split}", self.method, self.cohort, test, leak_free, parameters
            )
            for split, test in self.test_sets.items()
        ]


@dataclass(frozen=True)
class Plan:
    manifest: Manifest
    """Its `procedure` says which rows were used, and where R's answers come from."""
    comparisons: list[Comparison]
    candidate: Candidate | None
    replay: Recording | None
    record: Recording | None


def _source(is_stand_in: bool, replay: PathLike | None, recording: bool) -> Recording | None:
    """The recording to replay, or None for live R."""
    if replay and recording:
        raise InputError("--record needs live R, so it cannot be used with --replay. Give one.")
    if replay:
        return read_recording(Path(replay))
    if (reason := r.why_unavailable()) is None:
        return None
    if recording:
        raise InputError(f"--record needs R. {reason}")
    if is_stand_in:
        return read_recording(STAND_IN_ANSWERS)
    raise InputError(f"{reason} Or use answers recorded where R is: --replay FILE")


def _methods(
    names: Names, candidate: Candidate | None, script: Scripted | None, replay: Recording | None
) -> dict[str, Method]:
    if script and not names:
        if candidate is None:
            raise InputError(f"Say what to compare with {script.path}: --candidate module:factory")
        return {script.path.stem: Method(script.path.stem, script.path.name, candidate.name)}
    if candidate and not names:
        raise InputError(
            f"Say which method {candidate.name} ports, such as --methods lda. The choices are: "
            f"{', '.join(COMPARABLE)}. For another R function, give --reference FILE.R"
        )
    recorded = [name for name in replay.header.methods if name in COMPARABLE] if replay else None
    chosen = {name: METHODS[name] for name in some_of("R method", names or recorded, COMPARABLE)}
    if script and any(method.kind != "classifier" for method in chosen.values()):
        raise InputError("--reference is a classifier. Leave mice and svd out of --methods.")
    return chosen


def _rule(
    name: str, method: Method, script: Scripted | None, given: Mapping[str, Any]
) -> ParityRule:
    # A user's R function has a stopping rule that is not known.
    rule = method.parity or ParityRule(ITERATIVE)
    if given and (script or method.kind == "exploration"):
        raise InputError(f"{script.path if script else name} takes no --param. Leave it out.")
    if not given:
        return rule
    known = [*inspect.signature(method.implementation("r")).parameters]
    valid = [parameter for parameter in known if parameter != "random_state"]
    checked = {one_of(f"parameter of {name}", key, valid): value for key, value in given.items()}
    return replace(rule, parameters={**rule.parameters, **checked})


def _procedure(
    whole: Cohort, sample: Cohort, settings: Settings, replay: Recording | None
) -> tuple[str, ...]:
    used, every = len(sample.outcome), len(whole.outcome)
    rows = f"all {every:,}" if used == every else f"a stratified sample of {used:,} of {every:,}"
    source = (
        f"R was not run: its answers and times are replayed from {replay.path.name}, recorded "
        f"with R {replay.header.versions['R']}."
        if replay
        else f"The reference is live R {r.versions()['R']}."
    )
    return (
        f"Both sides get {rows} subjects, on {settings.splits} split(s), encoded as in the "
        f"{settings.protocol} protocol.",
        source,
    )


def plan(
    data: Data | None = None,
    *,
    candidate: Any = None,
    reference: PathLike | None = None,
    methods: Names = None,
    subsets: Names = None,
    parameters: Mapping[str, Any] | None = None,
    protocol: str | None = None,
    splits: int = 2,
    rows: int = 500,
    seed: int = 1,
    record: PathLike | None = None,
    replay: PathLike | None = None,
    study: PathLike | None = None,
    **description: Any,
) -> Plan:
    if rows < FEWEST_ROWS:
        raise InputError(f"--rows must be {FEWEST_ROWS} or more, not {rows}.")
    port = None if candidate is None else Candidate(candidate)
    script = scripted(Path(reference)) if reference else None
    source = _source(data is None and script is None, replay, record is not None)
    chosen = _methods(methods, port, script, source)
    rules = {name: _rule(name, each, script, parameters or {}) for name, each in chosen.items()}

    if data is None:
        data, study, protocol = STAND_IN, study or STAND_IN_STUDY, protocol or "paper"
    cleaned = load_cohort(data, study=study, **description)
    whole = cleaned.cohort
    settings = choose_settings(
        whole.codebook,
        protocol=protocol or "standard",
        engine="native" if source else "r",
        subsets=subsets or (source.header.subsets if source else None),
        splits=splits,
        seed=seed,
    ).model_copy(update={"methods": tuple(chosen)})
    sample = whole.rows(draw_sample(whole.outcome, whole.groups, rows, seed))
    test_sets = draw_test_sets(sample, settings)

    manifest = new_manifest("compare", cleaned, settings)
    manifest.procedure = _procedure(whole, sample, settings, source)
    manifest.versions |= source.header.versions if source else {}
    comparisons = [
        Comparison(
            subset,
            name,
            method,
            rules[name],
            script or Registered(name, "r"),
            port or Registered(name, "native"),
            sample.subset(subset),
            settings,
            test_sets,
        )
        for name, method in chosen.items()
        for subset in settings.subsets
    ]
    if record is None:
        return Plan(manifest, comparisons, port, source, None)
    options = {"protocol": settings.protocol, "splits": splits, "rows": rows, "seed": seed}
    header = Header(
        data_name=manifest.data_name,
        patient_data=not manifest.synthetic,
        versions=r.versions(),
        methods=settings.methods,
        subsets=settings.subsets,
        options=options | dict(parameters or {}),
    )
    return Plan(manifest, comparisons, port, None, new_recording(Path(record), header))
