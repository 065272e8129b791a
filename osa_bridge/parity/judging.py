"""From two sides' answers to a verdict, asking for no more seeds than it takes."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from osa_bridge.estimators.base import Floats
from osa_bridge.parity import explanations
from osa_bridge.parity.answers import Answer
from osa_bridge.parity.equivalence import gap_when_clear
from osa_bridge.parity.rules import LOOKS, MARGIN, SAME_SEEDS
from osa_bridge.parity.trials import Trial
from osa_bridge.parity.verdicts import Finding

Side = Callable[[int], Answer]
"""A side's answer to one trial, from the seed with this number. It is asked repeatedly."""


class _NoAnswerError(Exception):
    def __init__(self, finding: Finding) -> None:
        self.finding = finding


def _from_r(answer: Answer) -> Floats:
    if answer.status == "refused":
        raise _NoAnswerError(Finding("not_comparable", f"R has no answer. {answer.reason}"))
    if answer.status == "failed":
        raise _NoAnswerError(Finding("inconclusive", "R gave no answer.", details=answer.reason))
    return answer.values


def _from_candidate(answer: Answer) -> Floats:
    if answer.status != "ok":
        summary = f"The candidate {answer.status} where R answers."
        raise _NoAnswerError(Finding("different", summary, details=answer.reason))
    return answer.values


def _draw(reference: Side, candidate: Side, seeds: int) -> tuple[Floats, Floats]:
    theirs = np.array([_from_r(reference(number)) for number in range(seeds)])
    return theirs, np.array([_from_candidate(candidate(number)) for number in range(seeds)])


def _explained(finding: Finding, trial: Trial, theirs: Floats, ours: Floats) -> Finding:
    means = theirs.mean(axis=0), ours.mean(axis=0)
    finding = replace(finding, points=np.column_stack(means))
    if finding.verdict != "different":
        return finding
    if trial.kind != "classifier":
        cause: str | None = explanations.furthest_parts(trial, *means)
    else:
        cause = explanations.known_cause(theirs[0], ours[0], trial.y)
    if cause:
        return replace(finding, summary=f"{finding.summary} {cause}")
    given = [f"{k}={v}" for k, v in trial.parameters.items() if isinstance(v, str | int | float)]
    return replace(
        finding,
        summary=finding.summary + f" R was given {', '.join(given)}." * bool(given),
        details=explanations.furthest_subjects(trial.new.index.to_numpy(), *means),
    )


def _by_tolerance(trial: Trial, theirs: Floats, ours: Floats, tolerance: float) -> Finding:
    largest = float(np.abs(ours - theirs).max(initial=0))
    seeds = " from the same seeds" * (len(theirs) > 1)
    summary = f"Largest difference {largest:.2g}{seeds} (tolerance {tolerance:g})."
    finding = Finding("exact" if largest <= tolerance else "different", summary, largest, tolerance)
    return _explained(finding, trial, theirs, ours)


def _by_spread(trial: Trial, reference: Side, candidate: Side) -> Finding:
    gap, theirs, ours = gap_when_clear(lambda seeds: _draw(reference, candidate, seeds))
    verdict, summary = gap.against(MARGIN), f"{gap.described(len(theirs))} on {trial.name}."
    if verdict != "equivalent":
        summary += " " + explanations.spread_and_shift(theirs, ours)
    return _explained(Finding(verdict, summary, gap.estimate, MARGIN), trial, theirs, ours)


def is_random(reference: Side) -> bool:
    """Whether R's answer depends on its seed, for a function that the registry does not know."""
    first, others = reference(0), map(reference, range(1, LOOKS[0]))
    return first.status == "ok" and any(
        not np.array_equal(first.values, other.values) for other in others
    )


def judge(
    trial: Trial, reference: Side, candidate: Side, *, tolerance: float, seeded: bool
) -> Finding:
    try:
        first = _draw(reference, candidate, SAME_SEEDS if seeded else 1)
        finding = _by_tolerance(trial, *first, tolerance)
        if finding.verdict == "exact" or not seeded:
            return finding
        return _by_spread(trial, reference, candidate)
    except _NoAnswerError as stop:
        return stop.finding
