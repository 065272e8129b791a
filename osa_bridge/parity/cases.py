"""The verdict on one case: one call of a function on each side."""

import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache, partial
from typing import Any

import numpy as np

from osa_bridge.parity import conditioning
from osa_bridge.parity.arguments import Case, tables_of
from osa_bridge.parity.callables import RFunction
from osa_bridge.parity.causes import cause
from osa_bridge.parity.differences import Mask, Tolerance, worst
from osa_bridge.parity.freedoms import Freedoms
from osa_bridge.parity.pairing import MismatchError, Pair, is_blank, pairs
from osa_bridge.parity.recording import Answer, NotRecordedError, Source, is_random
from osa_bridge.parity.rules import LOOKS, RECORDED_SEEDS
from osa_bridge.parity.verdicts import Verdict
from osa_bridge.r.conversion import to_r
from osa_bridge.r.values import NULL, Value

_CHANGES_FORM = "R's result changes its form with the seed. Return a summary of a fixed size."


@dataclass(frozen=True)
class CaseVerdict:
    verdict: Verdict
    explanation: str = ""
    fault: tuple[Any, ...] = ()
    """What kind of difference it is, and where. A smaller example must show the same."""
    compared: int = 0
    """How many values."""
    reference: Answer | None = None
    cause: str | None = None


class _StopError(Exception):
    def __init__(self, verdict: Verdict, explanation: str, fault: tuple[Any, ...] = ()) -> None:
        self.found = CaseVerdict(verdict, explanation, fault)


@dataclass(frozen=True)
class Judge:
    """All that a verdict depends on, but for the case."""

    reference: RFunction
    source: Source
    port: Callable[[Case, int | None], Answer]
    tolerance: Tolerance
    free: Freedoms
    raises: str | None = None

    def from_r(self, case: Case, number: int = 0, about: str = "this case") -> Answer:
        return self.reference.answer(self.source, case, number + 1, about)

    def _is_random(self, case: Case) -> bool:
        return is_random(partial(self.from_r, case))

    def record(self, case: Case) -> None:
        """Ask R what another port may need."""
        if self.from_r(case).status != "ok":
            return
        if self._is_random(case):
            for number in range(RECORDED_SEEDS):
                self.from_r(case, number)
        else:
            for whole in (False, True):
                for nudged in conditioning.nudged(case, whole=whole):
                    self.from_r(nudged)

    def verdict(self, case: Case, about: str = "this case") -> CaseVerdict:
        theirs = self.from_r(case, about=about)
        try:
            if theirs.status != "ok" or self.raises is not None:
                found = self._by_error(case, theirs)
            elif self._is_random(case):
                found = self._by_seeds(case)
            else:
                found = self._by_tolerance(case)
        except _StopError as stop:
            found = stop.found
        is_excused = found.verdict == "different" and found.fault[0] in ("value", "refused")
        if is_excused and conditioning.warned_undefined(theirs.warnings):
            found = CaseVerdict("not_comparable", conditioning.UNSETTLED)
        return replace(found, reference=theirs)

    def _by_error(self, case: Case, theirs: Answer) -> CaseVerdict:
        stops = f'R stops with "{theirs.reason}"'
        if theirs.status == "ok" or not re.search(self.raises or "", theirs.reason):
            does = "R answers" if theirs.status == "ok" else stops
            expected = f'an error with "{self.raises}" is expected'
            return CaseVerdict("different", f"{does}, where {expected}.", ("expected",))
        ours = self.port(case, None)
        both = f"{stops}, and the port {ours.reason or 'answers'}."
        if ours.status != "refused":
            return CaseVerdict("different", both, ("answers", theirs.reason))
        return CaseVerdict("exact", both, compared=int(self.raises is not None))

    def _paired(self, theirs: Answer, ours: Answer) -> list[Pair]:
        if theirs.status != "ok":
            raise _StopError("inconclusive", f'From another seed R stops with "{theirs.reason}".')
        if ours.status == "refused" and is_blank(theirs.result or NULL):
            raise _StopError("not_comparable", f"R gives only NA, and the port {ours.reason}.")
        if ours.status != "ok":
            fault = ours.status, ours.reason.partition(":")[0]
            raise _StopError("different", f"R answers, and the port {ours.reason}", fault)
        try:
            return pairs(theirs.result or NULL, ours.result or NULL, self.free)
        except MismatchError as error:
            raise _StopError("different", str(error), ("form", error.path)) from None

    def _repeats(self, case: Case, ours: Answer, paired: list[Pair], whole: bool) -> list[Any]:
        """For each pair, the same pair at each nudge. Empty if R's answer changes its form."""
        with suppress(_StopError):
            nudged = conditioning.nudged(case, whole=whole)
            repeats = [self._paired(self.from_r(each), ours) for each in nudged]
            if all(_form(each) == _form(paired) for each in repeats):
                return list(zip(*repeats, strict=True))
        return []

    def _by_tolerance(self, case: Case) -> CaseVerdict:
        ours = self.port(case, None)
        paired = self._paired(self.from_r(case), ours)
        scale = conditioning.scale_of(Value("list", [to_r(each) for each in case])) or 1
        wrong = [self.tolerance.exceeded(pair, scale) for pair in paired]
        unsettled: list[Mask] = [np.zeros_like(mask) for mask in wrong]
        for whole in (False, True):
            if not any(
                mask.any() and pair.is_numeric for mask, pair in zip(wrong, paired, strict=True)
            ):
                break
            for place, repeats in enumerate(self._repeats(case, ours, paired, whole)):
                if (pair := paired[place]).is_numeric and not pair.is_whole:
                    wrong[place] &= ~conditioning.is_noise(pair, repeats, scale)
                    if not whole:
                        unsettled[place] = conditioning.is_unsettled(pair, repeats, wrong[place])
        settled = [mask & ~other for mask, other in zip(wrong, unsettled, strict=True)]
        if difference := worst(paired, settled):
            why = cause(difference, {len(table) for table in tables_of(case).values()})
            sides = (difference.pair.theirs, difference.pair.ours)
            blanks = tuple(side[difference.cell] != side[difference.cell] for side in sides)
            fault = ("value", difference.pair.path, blanks)
            return CaseVerdict("different", str(difference), fault, cause=why)
        if difference := worst(paired, wrong):
            moves = "But R's own answer moves as far when the inputs change in their 14th digit."
            return CaseVerdict("not_comparable", f"{difference} {moves}")
        return CaseVerdict("exact", compared=sum(mask.size for mask in wrong))

    def _by_seeds(self, case: Case) -> CaseVerdict:
        # SciPy is slow to import, and only a random function needs it.
        from osa_bridge.parity.spread import by_spread

        @cache
        def draw(number: int) -> list[Pair]:
            theirs = self.from_r(case, number)
            try:
                paired = self._paired(theirs, self.port(case, number + 1))
            except _StopError:
                self._require_one_form(case)
                raise
            if number and _form(paired) != _form(draw(0)):
                raise _StopError("inconclusive", _CHANGES_FORM)
            return paired

        compared = sum(pair.theirs.size for pair in draw(0))
        first = (pair for number in range(LOOKS[0]) for pair in draw(number))
        if not any(self.tolerance.exceeded(pair).any() for pair in first):
            return CaseVerdict("exact", compared=compared)
        try:
            finding = by_spread(draw, self.tolerance)
        except NotRecordedError:
            return CaseVerdict("inconclusive", "R's other seeds are not recorded. Record again.")
        return CaseVerdict(finding.verdict, finding.summary, ("spread",), compared)

    def _require_one_form(self, case: Case) -> None:
        first, *others = (self.from_r(case, number).result or NULL for number in range(LOOKS[0]))
        try:
            for other in others:
                pairs(first, other, self.free)
        except MismatchError:
            raise _StopError("inconclusive", _CHANGES_FORM) from None


def _form(paired: list[Pair]) -> list[Any]:
    return [(pair.path, pair.theirs.shape, pair.is_numeric) for pair in paired]
