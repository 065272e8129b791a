"""Putting trials to R, or to its recording, and to the candidate."""

from dataclasses import replace
from functools import partial

import numpy as np

from osa_bridge.errors import InputError
from osa_bridge.execution.workers import Workers
from osa_bridge.modelling.splits import derived_seed
from osa_bridge.parity.comparisons import Comparison
from osa_bridge.parity.implementations import Candidate, Implementation, Scripted
from osa_bridge.parity.judging import TrialJudge
from osa_bridge.parity.recording import Answer, Key, Source, is_random
from osa_bridge.parity.rules import LOOKS, RECORDED_SEEDS
from osa_bridge.parity.trials import SUPERVISED, Trial


def is_object(side: Implementation) -> bool:
    """A port given as an object runs here, where a debugger, coverage and fixtures reach it."""
    return isinstance(side, Candidate) and not isinstance(side.port, str)


class Sides:
    """Puts each question to each side once: in this process, or in a worker that may die."""

    def __init__(self, comparison: Comparison, source: Source, worker: Workers | None) -> None:
        self.comparison, self.source, self.worker = comparison, source, worker
        self._ours: dict[Key, Answer] = {}

    def key(self, trial: Trial, number: int) -> Key:
        asked = self.comparison
        seed = derived_seed(asked.seed, trial.number, 3, number)
        return f"{asked.method_id} {asked.reference.name} {trial.fingerprint}", seed

    def ask(self, side: Implementation, trial: Trial, seed: int) -> Answer:
        if self.worker is None or is_object(side):
            return side.answer(trial, seed)
        future = self.worker.submit(side.answer, trial, seed)
        if (error := future.exception()) is None or isinstance(error, InputError):
            return future.result()
        reason = f"its process died ({type(error).__name__}): a crash, or memory ran out"
        return Answer("failed", reason=reason)

    def reference(self, trial: Trial, number: int) -> Answer:
        asked, key = self.comparison, self.key(trial, number)

        def from_r() -> Answer:
            answer = self.ask(asked.reference, trial, key[1])
            may_refuse = trial.is_derived or trial.filled
            is_refusal = answer.status == "failed" and may_refuse
            return replace(answer, status="refused") if is_refusal else answer

        return self.source.answer(key, f"{asked.method_id} on {asked.subset}", from_r)

    def candidate(self, trial: Trial, number: int) -> Answer:
        if (key := self.key(trial, number)) not in self._ours:
            self._ours[key] = self.ask(self.comparison.candidate, trial, key[1])
        return self._ours[key]

    def accepted(self, trial: Trial) -> Trial:
        """The trial with its blanks, or filled. A port must take a user's own arrays if R does."""
        if not (trial.filled and trial.has_blanks):
            return replace(trial, filled=None)
        if not self.comparison.reference.takes_blanks or self.reference(trial, 0).status != "ok":
            refuser = "R"
        elif not trial.as_given and self.candidate(trial, 0).status == "refused":
            refuser = "the candidate"
        else:
            return trial
        said = f"Blanks were filled with training medians or modes, as {refuser} refuses them."
        return replace(trial.filled, treatment=(*trial.treatment, said))

    def judge(self, trial: Trial) -> TrialJudge:
        rule, is_script = self.comparison.rule, isinstance(self.comparison.reference, Scripted)
        seeded = is_random(partial(self.reference, trial)) if is_script else rule.seeded
        sides = self.reference, self.candidate
        return TrialJudge(trial, *sides, rule.tolerance, seeded, heeds_warnings=is_script)

    def seconds(self, trial: Trial) -> list[float]:
        """R's time and the candidate's, from the second seed: the first pays for starting up."""
        if self.source.mode == "replay":
            return [np.nan, np.nan]  # A recorded time is another machine's.
        sides = (self.reference, self.candidate)
        return [ask(trial, 1).seconds if ask(trial, 0).status == "ok" else np.nan for ask in sides]


def record(judge: TrialJudge) -> None:
    """Ask R what another candidate may need."""
    ask, trial = judge.reference, judge.trial
    if ask(trial, 0).status != "ok":
        return
    if not judge.seeded and trial.kind in SUPERVISED:
        ask(trial.reordered(), 0)
    elif judge.seeded and judge.looks == LOOKS:
        answers = {ask(trial, number).values.tobytes() for number in range(RECORDED_SEEDS)}
        # A lasso's few distinct answers say little each, and an imputer has three tests to pass.
        is_slow = len(answers) < RECORDED_SEEDS or trial.kind == "imputation"
        for number in range(LOOKS[-1] * is_slow):
            ask(trial, number)
