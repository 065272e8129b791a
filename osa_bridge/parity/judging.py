"""The verdict on one trial of an estimator, from no more seeds than it takes."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache, partial

import numpy as np

from osa_bridge.estimators.base import Floats
from osa_bridge.parity import conditioning, explanations
from osa_bridge.parity.answers import standardised
from osa_bridge.parity.controls import Control, controls
from osa_bridge.parity.equivalence import gap_when_clear, variance_ratio
from osa_bridge.parity.recording import Answer
from osa_bridge.parity.rules import CLEAR_MISS, LOOKS, MARGIN, SAME_SEEDS, VARIANCE_MARGIN
from osa_bridge.parity.trials import SUPERVISED, Trial
from osa_bridge.parity.verdicts import PASSING, Finding, Verdict, overall, within
from osa_bridge.wording import counted

Side = Callable[[Trial, int], Answer]
"""A side's answer to a trial, from the seed with this number. It is asked repeatedly."""

_UNSETTLED = Finding("not_comparable", conditioning.UNSETTLED)
_LEFT_OUT = Finding(
    "not_comparable",
    "The candidate refuses the rows, and R was given them without a constant column.",
    cure="Leave that column out of X.",
)
_RECORD_MORE = "No more seeds are recorded: compare with live R, or record with this candidate."


class _NoAnswerError(Exception):
    def __init__(self, finding: Finding) -> None:
        self.finding = finding


def _from_r(answer: Answer) -> Floats:
    if answer.status == "refused":
        raise _NoAnswerError(Finding("not_comparable", "R has no answer.", details=answer.reason))
    if answer.status == "failed":
        raise _NoAnswerError(Finding("inconclusive", "R gave no answer.", details=answer.reason))
    return answer.values


def _from_candidate(answer: Answer, known: np.ndarray) -> Floats:
    if answer.status != "ok":
        reason = answer.reason
    elif broken := np.count_nonzero(~np.isfinite(answer.values[known])):
        reason = f"{broken} of its {known.sum()} values are NaN or infinite."
    else:
        return answer.values
    summary = (
        f"The candidate {'refused' if answer.status == 'refused' else 'failed'} where R answers."
    )
    raise _NoAnswerError(Finding("different", summary, details=f"{reason.rstrip('.')}."))


def _moments(trial: Trial, stack: Floats) -> Floats:
    """By seed and completed table: each filled column's mean, then its correlations."""
    X = standardised(X := trial.numbers(trial.X), X)
    blank = np.isnan(X)
    filled = blank.any(axis=0)
    pairs = np.triu(filled[:, None] | filled, k=1)
    moments = []
    for cells in stack.reshape(-1, blank.sum()):
        X[blank] = cells
        scores = standardised(X, X)
        moments.append(np.append(X.mean(axis=0)[filled], (scores.T @ scores)[pairs] / len(X)))
    return np.reshape(moments, (len(stack), trial.parameters.get("m", 1), -1))


@dataclass(frozen=True)
class TrialJudge:
    trial: Trial
    reference: Side
    candidate: Side
    tolerance: float
    seeded: bool
    looks: tuple[int, ...] = LOOKS
    heeds_warnings: bool = False
    """For a user's script. The package's own estimators refuse an undefined fit outright."""

    @property
    def _warnings(self) -> tuple[str, ...]:
        return self.reference(self.trial, 0).warnings if self.heeds_warnings else ()

    def finding(self) -> Finding:
        if not self.seeded and any(map(conditioning.UNCONVERGED.search, self._warnings)):
            return _UNSETTLED
        try:
            found = self._by_tolerance()
            if found.verdict == "different" and self.seeded:
                found = overall(list(self._by_seeds()))
        except _NoAnswerError as stop:
            found = stop.finding
        if found.verdict == "different" and not self.seeded:
            return self._undefined(found) or found
        if found.verdict in PASSING:
            return self._beyond_the_numbers() or found
        return found

    def passing_control(self, verdict: Verdict) -> str | None:
        """A control that the check which gave this pass does not show to be different."""

        def is_caught(control: Control) -> bool:
            def wrong(trial: Trial, number: int) -> Answer:
                return Answer(values=control(self.reference(trial, number).values, number))

            judge = replace(self, candidate=wrong)
            if verdict == "exact":
                theirs, ours = judge._draw(self._same_seeds)
                return bool(np.abs(ours - theirs).max() > CLEAR_MISS * self.tolerance)
            with suppress(_NoAnswerError):
                return any(each.verdict == "different" for each in judge._by_seeds())
            return False

        return next((name for name, each in controls(self.trial) if not is_caught(each)), None)

    @property
    def _same_seeds(self) -> int:
        return SAME_SEEDS if self.seeded and not self.trial.is_derived else 1

    def _draw(self, seeds: int) -> tuple[Floats, Floats]:
        """Both sides' answers by seed, with 0 wherever R has NA."""
        theirs = np.array([_from_r(self.reference(self.trial, n)) for n in range(seeds)])
        known = np.isfinite(theirs)
        ours = [_from_candidate(self.candidate(self.trial, n), known[n]) for n in range(seeds)]
        return np.where(known, theirs, 0), np.where(known, ours, 0)

    def _explained(self, found: Finding, theirs: Floats, ours: Floats) -> Finding:
        known = np.isfinite(self.reference(self.trial, 0).values)
        means = theirs.mean(axis=0), ours.mean(axis=0)
        found = replace(found, points=np.column_stack(means)[known])
        if found.verdict != "different":
            return found
        if cause := explanations.known_cause(self.trial, theirs[0][known], ours[0][known]):
            return replace(found, summary=f"{found.summary} {cause[0]}", cure=cause[1])
        simple = str | int | float
        given = [f"{k}={v}" for k, v in self.trial.parameters.items() if isinstance(v, simple)]
        summary = found.summary + f" R was given {', '.join(given)}." * bool(given)
        return replace(found, summary=summary, details=explanations.furthest(self.trial, *means))

    def _by_tolerance(self) -> Finding:
        theirs, ours = self._draw(self._same_seeds)
        largest = float(np.abs(ours - theirs).max(initial=0))
        found = within(largest, self.tolerance, " from the same seeds" * self.seeded)
        return self._explained(found, theirs, ours)

    def _by_seeds(self) -> Iterator[Finding]:
        if not self.looks:
            yield Finding("inconclusive", "")
            return
        gap, theirs, ours = gap_when_clear(self._draw, self.looks)
        verdict = gap.against(MARGIN)
        summary = f"{gap.described(len(theirs))} on {self.trial.name}."
        if verdict != "equivalent":
            summary += " " + explanations.spread_and_shift(theirs, ours)
        found = self._explained(Finding(verdict, summary, gap.estimate, MARGIN), theirs, ours)
        yield self._if_cut_short(found, len(theirs))
        if verdict != "different" and self.trial.kind == "imputation" and not self.trial.cells_only:
            yield from self._completed_tables()

    def _if_cut_short(self, found: Finding, seeds: int) -> Finding:
        is_cut = found.verdict == "inconclusive" and seeds < self.looks[-1]
        return replace(found, cure=_RECORD_MORE) if is_cut else found

    def _completed_tables(self) -> Iterator[Finding]:
        """What an analysis takes from an imputer: correlations, and the variance for pooling."""
        name, means = self.trial.name, np.isnan(self.trial.numbers(self.trial.X)).any(axis=0).sum()

        @cache
        def moments(seeds: int) -> tuple[Floats, Floats]:
            theirs, ours = map(partial(_moments, self.trial), self._draw(seeds))
            return theirs, ours

        def correlations(seeds: int) -> tuple[Floats, Floats]:
            theirs, ours = (side[..., means:].reshape(seeds, -1) for side in moments(seeds))
            return theirs, ours

        gap, theirs, ours = gap_when_clear(correlations, self.looks)
        summary = (
            f"{gap.described(len(theirs))} in the completed table's correlations, on {name}. "
            f"Their mean size is {np.abs(ours).mean():.2f} against R's {np.abs(theirs).mean():.2f}."
        )
        found = Finding(gap.against(MARGIN), summary, gap.estimate, MARGIN)
        yield self._if_cut_short(found, len(theirs))

        margin = np.log(VARIANCE_MARGIN)
        gap, theirs, ours = gap_when_clear(
            moments, self.looks, lambda *sides: variance_ratio(*sides).size(), margin
        )
        if (verdict := gap.against(margin)) != "equivalent":
            ratio, low, high = np.exp(variance_ratio(theirs, ours))
            summary = (
                f"Its variance between imputations is {ratio:.2f} of R's ({low:.2f} to {high:.2f}, "
                f"margin a factor of {VARIANCE_MARGIN}) after {len(theirs)} seeds on {name}."
            )
            cure = "Draw the regression's coefficients anew for each imputation." * bool(ratio < 1)
            found = Finding(verdict, summary, gap.estimate, margin, cure=cure)
            yield self._if_cut_short(found, len(theirs))

    def _undefined(self, found: Finding) -> Finding | None:
        """R's answer is no standard if R doubts it, or moves as far on the rows in reverse."""
        theirs = self.reference(self.trial, 0)
        if conditioning.warned_undefined(self._warnings):
            return _UNSETTLED
        if self.trial.kind not in SUPERVISED:
            return None
        is_refused = self.trial.as_given and self.candidate(self.trial, 0).status == "refused"
        if is_refused and any(map(conditioning.LEFT_OUT.search, theirs.warnings)):
            return _LEFT_OUT
        again = self.reference(self.trial.reordered(), 0)
        if again.status != "ok":
            return None
        moved = np.nan_to_num(np.abs(again.values - theirs.values)).max()
        # A probe may be chaotic, where one reordering understates how far R can move.
        reach = self.tolerance if self.trial.is_derived else found.statistic
        if np.isnan(found.statistic) or conditioning.ALLOWANCE * moved < reach:
            return None
        itself = f"But R differs from itself by {moved:.2g} on the same rows in reverse order."
        return Finding("not_comparable", f"Largest difference {found.statistic:.2g}. {itself}")

    def _beyond_the_numbers(self) -> Finding | None:
        theirs, ours = self.reference(self.trial, 0), self.candidate(self.trial, 0)
        if extra := int((np.isfinite(ours.values) & ~np.isfinite(theirs.values)).sum()):
            summary = f"It gives {counted(extra, 'number')} where R gives NA."
            return Finding("different", summary, extra, 0, cure="Give NaN for those rows.")
        if ours.mislabelled and not self.trial.is_derived:
            summary = (
                f"Its probabilities agree, but its labels do not: predict gives {ours.mislabelled} "
                f"of {len(self.trial.case[2])} rows a class that is not the most probable."
            )
            cure = "Take each label from predict_proba."
            return Finding("different", summary, ours.mislabelled, 0, cure=cure)
        return None
