"""Carrying out comparisons of estimators. R, and a port that is named as text, run in workers."""

from collections.abc import Generator, Mapping
from dataclasses import replace
from functools import partial

import numpy as np

from osa_bridge.errors import InputError, NotEstimableError
from osa_bridge.execution.runner import completed
from osa_bridge.execution.workers import Workers, local_workers
from osa_bridge.parity.comparisons import Comparison
from osa_bridge.parity.controls import unproven
from osa_bridge.parity.implementations import Candidate
from osa_bridge.parity.judging import TrialJudge
from osa_bridge.parity.probing import with_probes
from osa_bridge.parity.recording import Answer, Key, Source
from osa_bridge.parity.sides import Sides, is_object, record
from osa_bridge.parity.verdicts import PASSING, Finding, Result, Verdict, overall, with_warnings


def _changes(sides: Sides) -> Finding | None:
    """How live R's answers differ from those in the recording."""
    recording, tolerance = sides.source.recording, sides.comparison.rule.tolerance
    for place, (key, now) in enumerate(sides.source.asked.items()):
        if recording and (key in recording.answers or not place):
            then = recording.replay(key, sides.comparison.method_id)
            is_same = then.values.shape == now.values.shape and np.allclose(
                then.values, now.values, rtol=0, atol=tolerance, equal_nan=True
            )
            if not is_same:
                versions = f"{then.implementation or 'then'} and {now.implementation or 'now'}"
                summary = f"R's answer has changed between {versions}."
                return Finding("different", summary, cure="To accept the new one, record again.")
    return None


def _never_caught(passed: Mapping[TrialJudge, Verdict]) -> str | None:
    """A control that is not caught, unless one trial of the user's data catches them all."""
    own = (j.passing_control(verdict) for j, verdict in passed.items() if not j.trial.is_derived)
    control = next(own)
    return control if control and all(own) else None


def _result(
    comparison: Comparison, source: Source, worker: Workers | None = None
) -> tuple[Result, dict[Key, Answer]]:
    """One comparison's result, and all that R was asked for it."""
    sides = Sides(comparison, source, worker)
    result = partial(Result, comparison.subset, comparison.method_id, comparison.candidate.name)
    try:
        trials = comparison.trials()
    except NotEstimableError as error:
        return result(Finding("not_comparable", str(error))), {}
    judges, findings = [], list[Finding]()
    for trial in trials:
        # A synthetic table must not make a pass of data that could not be compared.
        if trial.is_derived and overall(findings).verdict == "not_comparable":
            break
        judges.append(sides.judge(sides.accepted(trial)))
        if source.mode == "record":
            record(judges[-1])
        findings.append(judges[-1].finding())
        if findings[-1].verdict == "different" and source.mode != "record":
            break
    answers = [sides.reference(judge.trial, 0) for judge in judges]
    treatment = dict.fromkeys(said for judge in judges for said in judge.trial.treatment)
    found, times = overall(findings), [np.nan, np.nan]
    judgements = zip(judges, (each.verdict for each in findings), strict=True)
    if compared := {judge: said for judge, said in judgements if said != "not_comparable"}:
        first = next(iter(compared))
        found = with_probes(sides, first, found)
        if found.verdict in PASSING and (control := _never_caught(compared)):
            found = replace(unproven(control), notes=found.notes, points=found.points)
        if comparison.timed:
            times = sides.seconds(first.trial)
    if source.mode == "check":
        found = _changes(sides) or found
    found = with_warnings(found, (each for answer in answers for each in answer.warnings))
    cure = found.cure or comparison.rule.cure * (found.verdict == "different")
    found = replace(found, notes=(*treatment, *found.notes), cure=cure)
    return result(found, max(each.implementation for each in answers), *times), source.asked


def _check(candidate: Candidate, workers: Workers) -> None:
    """A named port is imported by a new process alone, so its latest code is what is judged."""
    if is_object(candidate):
        candidate.check()
    elif isinstance(error := workers.submit(candidate.check).exception(), InputError):
        raise InputError(str(error))


def judged(comparisons: list[Comparison], source: Source, jobs: int) -> Generator[Result]:
    """Each comparison's result, in order. Close the iterator to end the workers."""
    candidate = comparisons[0].candidate
    calls = [partial(_result, each, source.about(f"{each.method_id} ")) for each in comparisons]
    with local_workers(jobs) as workers:
        if isinstance(candidate, Candidate):
            _check(candidate, workers)
        arriving = completed({} if is_object(candidate) else dict(enumerate(calls)), workers)
        done = {}
        for place, call in enumerate(calls):
            while place not in done and (arrived := next(arriving, None)):
                done[arrived[0]] = arrived[1]
            future = done.get(place)
            if future and isinstance(future.exception(), InputError | None):
                result, asked = future.result()
            else:
                # One question at a time, so that a crash is put down to the side that caused it.
                result, asked = call(workers)
            source.asked.update(asked)
            yield result
