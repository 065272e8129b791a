"""Trying an estimator on the probes of a trial that it passed."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace

from osa_bridge.parity import conditioning, pasting
from osa_bridge.parity.arguments import Case
from osa_bridge.parity.implementations import Candidate, Scripted
from osa_bridge.parity.judging import TrialJudge
from osa_bridge.parity.probes import PROBES, chosen, not_exercised
from osa_bridge.parity.recording import NotRecordedError, Source
from osa_bridge.parity.rules import LOOKS
from osa_bridge.parity.shrinking import affordable_tries, shrink
from osa_bridge.parity.sides import Sides, record
from osa_bridge.parity.trials import Trial
from osa_bridge.parity.verdicts import PASSING, Finding, with_warnings
from osa_bridge.wording import listed


def _forms(sides: Sides, trial: Trial) -> Iterator[tuple[str, Iterable[Trial]]]:
    asked = sides.comparison
    names = chosen(True if asked.probes is None else asked.probes)
    yield from ((name, trial.probes(name)) for name in names)
    is_twin = not isinstance(asked.candidate, Candidate)
    # A user's port need not take more classes than its data has.
    if trial.is_binary and is_twin and asked.probes in (None, True):
        yield "three classes", [trial.with_three_classes()]


def _probed(
    sides: Sides, judge: TrialJudge, forms: Iterable[Trial], is_first: bool
) -> Finding | str:
    """The finding on the first form of a probe that R accepts, or why there is none."""
    takes_blanks = sides.comparison.reference.takes_blanks or judge.trial.kind == "imputation"
    probe = None
    for probe in forms:
        if (probe.has_blanks and not takes_blanks) or sides.reference(probe, 0).status != "ok":
            continue
        judge = replace(judge, trial=probe)
        if sides.source.mode == "record":
            record(replace(judge, looks=()))
        found, ours = judge.finding(), sides.candidate(probe, 0)
        if found.verdict in PASSING:
            return found
        if found.verdict == "inconclusive":
            return "more seeds are needed" if judge.looks else "run once; ask for the seed test"
        if found.verdict != "different" or conditioning.doubts(sides.reference(probe, 0).warnings):
            return "R's answer settles nothing"
        if conditioning.doubts(ours.warnings):
            return "the candidate warns of its answer"
        if ours.status == "refused" and probe.has_blanks and probe.kind != "imputation":
            return "the candidate refuses blanks"
        summary = f"On {probe.name}: {found.summary.replace(f' on {probe.name}', '')}"
        found = with_warnings(found, sides.reference(probe, 0).warnings, "There R warned")
        example = _example(sides, judge) if is_first else ""
        return replace(found, summary=summary, example=example)
    return "R refuses it" if probe else "nothing to change"


def _example(sides: Sides, judge: TrialJudge) -> str:
    """A failing probe, made small where R is at hand, in both languages."""
    asked, probe = sides.comparison, judge.trial
    case = probe.case
    if sides.source.mode != "replay" and not judge.seeded:
        live, status = Sides(asked, Source(), sides.worker), sides.candidate(probe, 0).status

        def still_fails(smaller: Case) -> bool:
            trial = probe.derived(probe.name, smaller)
            theirs = live.reference(trial, 0)
            if theirs.status != "ok" or conditioning.doubts(theirs.warnings):
                return False
            if live.candidate(trial, 0).status != status:
                return False
            again = replace(judge, trial=trial, reference=live.reference, candidate=live.candidate)
            return again.finding().verdict == "different"

        case = shrink(case, still_fails, affordable_tries(sides.reference(probe, 0).seconds, 3))
    names = ["X", "y", "X_test"][: len(case)]
    script = asked.reference.script.path if isinstance(asked.reference, Scripted) else None
    arguments = [f"reference={str(script)!r}" if script else repr(asked.method_id)]
    arguments += [f"{name}={name}" for name in names]
    arguments += [f"parameters={dict(probe.parameters)!r}"] * bool(probe.parameters and not script)
    call = f"assert_parity(port, {', '.join(arguments)}, probes=False)"
    return pasting.example(case, names, asked.reference.call_text(probe), call)


def with_probes(sides: Sides, judge: TrialJudge, found: Finding) -> Finding:
    """The finding, unless a probe overturns it, with a note of what was not exercised."""
    if found.verdict not in PASSING and sides.source.mode != "record":
        return replace(found, notes=("Not exercised: the probes, which follow a pass.",))
    if sides.comparison.probes is None:
        # The seed test on every probe takes minutes, so by default it only settles a surprise.
        judge = replace(judge, looks=LOOKS[:2] if found.verdict == "exact" else ())
    left, failed = dict.fromkeys(PROBES, "not asked for"), dict[str, Finding]()
    for name, forms in _forms(sides, judge.trial):
        left[name] = "not recorded"
        with suppress(NotRecordedError):
            if isinstance(probed := _probed(sides, judge, forms, not failed), str):
                left[name] = probed
                continue
            del left[name]
            if probed.verdict == "different":
                failed[name] = probed
    if failed and found.verdict in PASSING:
        first, *others = failed
        also = f" It also fails on {listed(others)}." if others else ""
        found = replace(failed[first], summary=failed[first].summary + also)
    return replace(found, notes=(not_exercised(left),))
