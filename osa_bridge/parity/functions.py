"""`assert_same` and `compare_function`: any Python function against any R function."""

import os
import textwrap
import warnings
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Any

from osa_bridge.errors import InputError
from osa_bridge.modelling.parity_rules import CLOSED_FORM
from osa_bridge.parity import pasting, plugin
from osa_bridge.parity.arguments import Case
from osa_bridge.parity.callables import PythonFunction, RFunction
from osa_bridge.parity.cases import CaseVerdict, Judge
from osa_bridge.parity.differences import Tolerance
from osa_bridge.parity.freedoms import Free, Freedoms
from osa_bridge.parity.pairing import is_blank
from osa_bridge.parity.probes import PROBES, Prober, chosen, not_exercised
from osa_bridge.parity.recording import Answer, Mode, Source, answering
from osa_bridge.parity.shrinking import affordable_tries, shrink
from osa_bridge.parity.verdicts import FAILING, PASSING, Verdict, severity
from osa_bridge.r import why_unavailable
from osa_bridge.r.conversion import to_r
from osa_bridge.r.values import NULL
from osa_bridge.wording import counted, listed

_ONLY_BLANKS = "Both sides give only NA, as a wrong port would. Add a case on which R has a value."


@dataclass(frozen=True)
class FunctionVerdict:
    """What `compare_function` found. Printing it gives the whole explanation.

    Attributes
    ----------
    verdict : str
        `exact`, `equivalent`, `different`, `inconclusive` or `not_comparable`.
    explanation : str
    failed : tuple of str
        The cases and probes that failed, such as "case 2" and "ties".
    warnings : tuple of str
        R's warnings on the user's cases.
    not_exercised : dict
        The reason for each case and probe that was not compared.
    """

    verdict: Verdict
    explanation: str
    failed: tuple[str, ...]
    warnings: tuple[str, ...]
    not_exercised: dict[str, str]

    @property
    def passed(self) -> bool:
        return self.verdict in PASSING

    def __str__(self) -> str:
        warned = [f"R warned: {warning}" for warning in self.warnings]
        lines = [self.explanation, *warned, not_exercised(self.not_exercised)]
        return f"{self.verdict}: " + "\n".join(filter(None, lines))


@dataclass(frozen=True)
class _Trial:
    name: str
    case: Case
    found: CaseVerdict
    probe_of: str = ""


def _checked(cases: Iterable[Case]) -> dict[str, Case]:
    named = {f"case {number}": case for number, case in enumerate(cases, 1)}
    if not named:
        raise InputError(
            "There are no cases. Give a list of argument tuples, such as [(x,), (z,)]."
        )
    for name, case in named.items():
        if not isinstance(case, tuple):
            raise InputError(
                f"Each case must be a tuple of arguments, and {name} is a {type(case).__name__}. "
                "For one argument, write [(x,)]."
            )
        try:
            for argument in case:
                to_r(argument)
        except (TypeError, ValueError) as error:
            raise InputError(f"In {name}: {error}") from None
    return named


def _probed(judge: Judge, name: str, origin: str, prober: Prober) -> _Trial:
    found = CaseVerdict("not_comparable", "nothing in the cases to change")
    for derived in prober.forms(name):
        if judge.from_r(derived, about=f'the probe "{name}"').status == "ok":
            found = judge.verdict(derived)
            if found.verdict in ("inconclusive", "not_comparable"):
                found = CaseVerdict("not_comparable", "R's answer settles nothing")
            return _Trial(name, derived, found, origin)
        found = CaseVerdict("not_comparable", "R refuses it")
    return _Trial(name, prober.case, found, origin)


def _trials(judge: Judge, cases: dict[str, Case], probes: list[str]) -> Iterator[_Trial]:
    own = [_Trial(name, case, judge.verdict(case, name)) for name, case in cases.items()]
    yield from own
    is_failing = any(trial.found.verdict in FAILING for trial in own)
    if not is_failing or judge.source.mode == "record":
        for trial in own:
            if trial.found.reference and trial.found.reference.status == "ok" and probes:
                prober = Prober(trial.case)
                yield from (_probed(judge, name, trial.name, prober) for name in probes)


def _failure(judge: Judge, port: PythonFunction, trial: _Trial) -> str:
    """The difference, and a small example of it where R is at hand to find one."""
    found, case = trial.found, trial.case
    where = f'the probe "{trial.name}" of {trial.probe_of}' if trial.probe_of else trial.name
    lines = [f"On {where}: {found.explanation}", *filter(None, [found.cause])]
    warned = found.reference.warnings if found.reference and trial.probe_of else ()
    lines += [f"There R warned: {warning}" for warning in warned]
    if found.fault[:1] not in ((), ("spread",), ("expected",)) and not why_unavailable():
        live = replace(judge, source=Source())
        # A verdict of `different` takes seven calls of R.
        tries = affordable_tries(live.from_r(case).seconds, 7)
        case = shrink(case, lambda smaller: live.verdict(smaller).fault == found.fault, tries)
        if (small := live.verdict(case)).explanation != found.explanation:
            lines.append(f"In this smaller example: {small.explanation}")
    names = port.argument_names(len(case))
    calls = judge.reference.call_text(", ".join(names)), f"{port.name}({', '.join(names)})"
    return "\n".join(
        [*lines, "", textwrap.indent(pasting.example(case, names, *calls), "    "), ""]
    )


def _agreement(judge: Judge, compared: list[_Trial]) -> str:
    cases = counted(sum(not trial.probe_of for trial in compared), "case")
    probes = list(dict.fromkeys(trial.name for trial in compared if trial.probe_of))
    used = max(trial.found.reference.implementation for trial in compared if trial.found.reference)
    recording = judge.source.recording if judge.source.mode == "replay" else None
    return (
        f"It agrees with {used}{f', as recorded in {recording.path.name},' if recording else ''} "
        f"on {cases}{f' and the probes {listed(probes)}' if probes else ''} "
        f"(rtol {judge.tolerance.rtol:g}, atol {judge.tolerance.atol:g}). "
        + next((t.found.explanation for t in compared if t.found.verdict == "equivalent"), "")
    ).strip()


def _has_values(trial: _Trial) -> bool:
    """Whether more than blanks were compared. Nothing from nothing counts, as NA from NA does."""
    found, answer = trial.found, trial.found.reference
    if not answer or answer.status != "ok":
        return bool(found.compared)
    if trial.case and all(is_blank(to_r(each)) for each in trial.case):
        return found.verdict in PASSING
    is_random = found.verdict == "equivalent"
    return bool(found.compared) and (is_random or not is_blank(answer.result or NULL))


def _concluded(
    judge: Judge, port: PythonFunction, trials: list[_Trial], probes: list[str]
) -> FunctionVerdict:
    own = [trial for trial in trials if not trial.probe_of]
    compared = [trial for trial in trials if trial.found.verdict != "not_comparable"]
    failed = [trial for trial in trials if trial.found.verdict in FAILING]
    left = {name: "the cases came first" if name in probes else "not asked for" for name in PROBES}
    left |= {trial.name: trial.found.explanation.rstrip(".") for trial in trials}
    for trial in compared:
        left.pop(trial.name, None)
    names = tuple(dict.fromkeys(trial.name for trial in failed))
    verdict: Verdict = max((t.found.verdict for t in trials), key=severity)
    if failed:
        first = next(trial for trial in failed if trial.found.verdict == verdict)
        others = [name for name in names if name != first.name]
        explanation = _failure(judge, port, first)
        explanation += f"\nIt also fails on {listed(others, 10)}." if others else ""
    elif any(map(_has_values, own)):
        explanation = _agreement(judge, compared)
    else:
        verdict, found = "not_comparable", own[0].found
        nothing = _ONLY_BLANKS if found.compared else "Neither side gives a value."
        explanation = f"Nothing was compared. {found.explanation or nothing}"
        if found.reference and found.reference.status != "ok":
            explanation += " If that error is the expected result, pass its wording as raises=."
    answers = (trial.found.reference for trial in own if trial.found.reference)
    warned = tuple(dict.fromkeys(warning for answer in answers for warning in answer.warnings))
    return FunctionVerdict(verdict, explanation, names, warned, left)


def _changes(judge: Judge, trials: list[_Trial]) -> str | None:
    """How live R differs from its recording, which here stands where the port does."""
    recorded = Source("replay", judge.source.recording)

    def earlier(case: Case, seed: int | None) -> Answer:
        answer = judge.reference.answer(recorded, case, seed or 1, "a case or one of its probes")
        return replace(answer, reason=answer.reason and f'stops with "{answer.reason}"')

    for trial in trials:
        if now := trial.found.reference:
            found = replace(judge, port=earlier).verdict(trial.case)
            if found.verdict not in ("exact", "not_comparable"):
                return (
                    f"R's answer has changed between {earlier(trial.case, 1).implementation} and "
                    f"{now.implementation}. On {trial.name}, with the recording in the place of "
                    f"the port, {found.explanation} To accept the new answer, record again."
                )
    return None


def compare_function(
    python: Callable[..., Any],
    r: str | os.PathLike[str],
    cases: Iterable[Case],
    *,
    rtol: float = CLOSED_FORM,
    atol: float = 0.0,
    free: Free = (),
    raises: str | None = None,
    probes: bool | Iterable[str] = False,
    recording: str | os.PathLike[str] | None = None,
    mode: Mode | None = None,
) -> FunctionVerdict:
    """Judge a Python function against an R function, and return the verdict whatever it is.

    Parameters
    ----------
    python, r, cases, rtol, atol, free, raises, probes, recording, mode
        As for `assert_same`.

    Examples
    --------
    >>> compare_function(np.var, "var", [(np.arange(5.0),)]).verdict
    'different'
    """
    port, reference, named = PythonFunction(python), RFunction.of(r), _checked(cases)
    tolerance, freedoms, names = Tolerance(rtol, atol), Freedoms.of(free), chosen(probes)
    with answering(recording, mode) as source:
        judge = Judge(reference, source, port.answer, tolerance, freedoms, raises)
        trials = list(_trials(judge, named, names))
        if source.mode == "record":
            for trial in trials:
                judge.record(trial.case)
    found = _concluded(judge, port, trials, names)
    if source.mode == "check" and (changes := _changes(judge, trials)):
        return replace(found, verdict="different", explanation=changes)
    return found


def assert_same(
    python: Callable[..., Any],
    r: str | os.PathLike[str],
    cases: Iterable[Case],
    *,
    rtol: float = CLOSED_FORM,
    atol: float = 0.0,
    free: Free = (),
    raises: str | None = None,
    probes: bool | Iterable[str] = False,
    recording: str | os.PathLike[str] | None = None,
    mode: Mode | None = None,
) -> FunctionVerdict:
    """Fail unless a Python function gives what an R function gives, on every case.

    It also fails if nothing could be compared.

    Parameters
    ----------
    python : callable
        The port.
    r : str or Path
        An R function's name, or R code or a file whose last value is a function.
    cases : list of tuple
        The arguments of each call. Both sides get them as they are.
    rtol, atol : float
        A number is right within `atol + rtol * abs(R's number)`.
    free : str, list of str or dict
        What may differ: "sign", "order", "columns", "labels" or "names". A dict frees only the
        parts of the result that it names, as in `{"rotation": "sign"}`.
    raises : str, optional
        A pattern. R must stop on every case with a message that matches, and the port must raise.
    probes : bool or list of str
        Also try inputs derived from the cases: all the probes, or those named.
    recording : str or Path, optional
        A file of R's answers. Under pytest each test has one by default.
    mode : {"live", "replay", "record", "check"}, optional
        What to do with the recording. By default it is replayed, or as pytest's options say.

    Returns
    -------
    FunctionVerdict
        With R's warnings, and what was not exercised.

    Examples
    --------
    >>> x = np.array([2.5, 1.0, 7.25, 3.0])
    >>> assert_same(lambda x: np.std(x, ddof=1), "sd", [(x,)]).verdict
    'exact'
    """
    given = dict(locals())
    __tracebackhide__ = True
    found = compare_function(**given)
    if not found.passed:
        raise AssertionError(str(found))
    for name in found.not_exercised.keys() - PROBES.keys():
        warnings.warn(f"{name} was not compared: {found.not_exercised[name]}.", stacklevel=2)
    if plugin.running:
        plugin.running.report(str(found))
    return found
