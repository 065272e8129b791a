"""Carrying out a plan. Threads only wait and do sums; R and the ports run in worker processes."""

from collections.abc import Generator, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from functools import partial
from queue import SimpleQueue

import numpy as np

from osa_bridge.errors import InputError, NotEstimableError
from osa_bridge.execution.workers import Workers
from osa_bridge.modelling.splits import derived_seed
from osa_bridge.parity.answers import Answer, answer, answer_in
from osa_bridge.parity.contenders import Candidate, Scripted
from osa_bridge.parity.judging import is_random, judge
from osa_bridge.parity.lending import lent_worker
from osa_bridge.parity.plan import Comparison, Plan
from osa_bridge.parity.recording import Key
from osa_bridge.parity.rules import RECORDED_SEEDS
from osa_bridge.parity.trials import Trial
from osa_bridge.parity.verdicts import Finding, Result, overall

_MORE_SEEDS = (
    "The recorded seeds do not settle it. Compare with live R, or record again with this candidate."
)


def _is_object(candidate: object) -> bool:
    """A port given as an object runs here, where a debugger, coverage and fixtures reach it."""
    return isinstance(candidate, Candidate) and not isinstance(candidate.port, str)


def _fastest(answers: dict[Key, Answer]) -> float:
    """The first fit also pays for starting R or compiling, which is not the method's cost."""
    return min((each.seconds for each in answers.values() if each.status == "ok"), default=np.nan)


class _Examiner:
    """Puts one comparison's questions to both sides, each question once."""

    def __init__(self, plan: Plan, comparison: Comparison, worker: Workers) -> None:
        self.plan, self.comparison, self.worker = plan, comparison, worker
        self.theirs: dict[Key, Answer] = {}
        self.ours: dict[Key, Answer] = {}

    def _key(self, trial: Trial, place: int, number: int) -> Key:
        asked = self.comparison
        seed = derived_seed(asked.settings.seed, place, 3, number)
        return f"{asked.method_id} {asked.reference.name} {trial.fingerprint}", seed

    def _reference(self, trial: Trial, place: int, number: int) -> Answer:
        asked, key = self.comparison, self._key(trial, place, number)
        if replay := self.plan.replay:
            if number >= RECORDED_SEEDS and key not in replay.answers:
                return Answer("failed", reason=_MORE_SEEDS)
            self.theirs[key] = replay.replay(key, f"{asked.method_id} on {asked.subset}")
        elif key not in self.theirs:
            self.theirs[key] = answer_in(self.worker, asked.reference, trial, key[1])
        return self.theirs[key]

    def _candidate(self, trial: Trial, place: int, number: int) -> Answer:
        candidate, key = self.comparison.candidate, self._key(trial, place, number)
        if key not in self.ours:
            ask = answer if _is_object(candidate) else partial(answer_in, self.worker)
            self.ours[key] = ask(candidate, trial, key[1])
        return self.ours[key]

    def _is_seeded(self, trial: Trial, place: int) -> bool:
        if isinstance(self.comparison.reference, Scripted):
            return is_random(partial(self._reference, trial, place))
        return self.comparison.rule.seeded

    def _record(self, trials: list[Trial]) -> None:
        """Ask R what another candidate is likely to need."""
        for place, trial in enumerate(trials):
            for number in range(RECORDED_SEEDS if self._is_seeded(trial, place) else 1):
                if self._reference(trial, place, number).status != "ok":
                    break

    def _findings(self) -> Iterator[Finding]:
        try:
            trials = self.comparison.trials()
        except NotEstimableError as error:
            yield Finding("not_comparable", str(error))
            return
        if self.plan.record:
            self._record(trials)
        for place, trial in enumerate(trials):
            finding = judge(
                trial,
                partial(self._reference, trial, place),
                partial(self._candidate, trial, place),
                tolerance=self.comparison.rule.tolerance,
                seeded=self._is_seeded(trial, place),
            )
            yield finding
            if finding.verdict == "different":
                return

    def result(self) -> Result:
        asked, finding = self.comparison, overall(list(self._findings()))
        if self.plan.record:
            self.plan.record.answers.update(self.theirs)
        return Result(
            asked.subset,
            asked.method_id,
            asked.candidate.name,
            finding,
            max((each.implementation for each in self.theirs.values()), default=""),
            _fastest(self.theirs),
            _fastest(self.ours),
        )


def _check(candidate: Candidate, worker: Workers) -> None:
    """A named port is imported by a new process alone, so its latest code is what is judged."""
    if _is_object(candidate):
        candidate.check()
    elif isinstance(error := worker.submit(candidate.check).exception(), InputError):
        raise InputError(str(error))


def examine(plan: Plan, jobs: int) -> Generator[Result]:
    """Each comparison's result, in the plan's order. Close the iterator to end the workers."""
    with ExitStack() as stack:
        threads = stack.enter_context(ThreadPoolExecutor(jobs))
        # Entered after the threads, so killed before them: that is what wakes a waiting thread.
        workers = [stack.enter_context(lent_worker()) for _ in plan.comparisons[:jobs]]
        stack.callback(threads.shutdown, wait=False, cancel_futures=True)
        if plan.candidate:
            _check(plan.candidate, workers[0])
        idle: SimpleQueue[Workers] = SimpleQueue()
        for worker in workers:
            idle.put(worker)

        def settle(comparison: Comparison) -> Result:
            worker = idle.get()
            try:
                return _Examiner(plan, comparison, worker).result()
            finally:
                idle.put(worker)

        if _is_object(plan.candidate):
            yield from (_Examiner(plan, each, workers[0]).result() for each in plan.comparisons)
        else:
            yield from threads.map(settle, plan.comparisons)
    if plan.record:
        plan.record.write()
