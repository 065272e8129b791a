"""The two sides of a comparison of estimators, each of which gives an `Answer` to a trial."""

import copy
import warnings
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from osa_bridge import r
from osa_bridge.errors import InputError, NotEstimableError
from osa_bridge.modelling.factories import build, import_factory
from osa_bridge.modelling.method import Method
from osa_bridge.parity.answers import UnusableError, answered, from_script
from osa_bridge.parity.callables import RFunction
from osa_bridge.parity.recording import Answer
from osa_bridge.parity.trials import Trial
from osa_bridge.results.schema import Engine


def _failure(error: BaseException) -> Answer:
    """A ValueError is how an estimator turns down its input."""
    is_worded = isinstance(error, NotEstimableError | UnusableError)
    reason = str(error) if is_worded else f"{type(error).__name__}: {error}"
    return Answer("refused" if isinstance(error, ValueError) else "failed", reason=reason)


def _with_warnings(built: Any, trial: Trial, *, labels: bool) -> Answer:
    with warnings.catch_warnings(record=True, action="always") as warned:
        answer = answered(built, trial, labels=labels)
    said = [*getattr(built, "notes_", ()), *(str(each.message) for each in warned)]
    return replace(answer, warnings=tuple(dict.fromkeys(said)))


@dataclass(frozen=True)
class Registered:
    """One engine's implementation of a row of the registry."""

    method: Method
    name: Engine
    takes_blanks = False

    def answer(self, trial: Trial, seed: int) -> Answer:
        try:
            built = (
                self.method.implementation(self.name)
                if trial.kind == "exploration"
                else self.method.create(self.name, **trial.parameters, random_state=seed)
            )
            answer = _with_warnings(built, trial, labels=self.name == "native")
        except Exception as error:
            is_misuse = isinstance(error, ValueError) and not isinstance(error, NotEstimableError)
            if is_misuse and self.name == "r" and not trial.is_derived:
                raise InputError(f"R's {self.method.label} cannot take this. {error}") from None
            return _failure(error)
        if self.name == "native":
            return answer
        if undefined := getattr(built, "undefined_", None):
            return Answer("refused", reason=f"The estimate is not defined: {undefined}.")
        implementation = getattr(built, "implementation", None) or f"R {r.versions()['R']}"
        return replace(answer, implementation=implementation)

    def call_text(self, trial: Trial) -> str:
        return f"# Then fit as {str(self.method.r).replace(':', '.')} does: see r_scripts/."


@dataclass(frozen=True)
class Scripted:
    """A user's R file that defines `fit` and `predict`."""

    script: RFunction
    takes_blanks = True

    @classmethod
    def of(cls, path: Path) -> "Scripted":
        if not path.is_file():
            raise InputError(
                f"There is no R script {path}. Give a file that defines fit and predict."
            )
        return cls(replace(RFunction.of(path), is_model=True))

    @property
    def name(self) -> str:
        return self.script.fingerprint()

    def answer(self, trial: Trial, seed: int) -> Answer:
        X, y, new = trial.case
        if isinstance(X, pd.DataFrame):
            X, new = X.reset_index(drop=True), pd.DataFrame(new, columns=X.columns)
        y = pd.Categorical(trial.outcome.codes) if trial.kind == "classifier" else np.asarray(y)
        answer = self.script.ask((X, y, new), seed)
        try:
            if answer.result is None:
                raise UnusableError(f"{self.script.path}: {answer.reason}")
            return replace(answer, values=from_script(answer.result, trial), result=None)
        except UnusableError as error:
            return replace(answer, status="failed", reason=str(error), result=None)

    def call_text(self, trial: Trial) -> str:
        y = "factor(as.integer(factor(y)) - 1)" if trial.kind == "classifier" else "y"
        path = Path(self.script.path or "").as_posix()
        return f"source({path!r})\npredict(fit(as.data.frame(X), {y}), as.data.frame(X_test))"


@dataclass(frozen=True)
class Candidate:
    """A user's port: "module:factory", or a factory, a class or an estimator itself."""

    port: Any

    @property
    def name(self) -> str:
        if isinstance(self.port, str):
            return self.port
        named = self.port if hasattr(self.port, "__qualname__") else type(self.port)
        return f"{named.__module__}:{named.__qualname__}"

    def load(self) -> Any:
        return import_factory(self.port) if isinstance(self.port, str) else self.port

    def check(self) -> None:
        port = self.load()
        if not (callable(port) or hasattr(port, "fit")):
            raise InputError(
                f"The candidate {self.name} is a {type(port).__name__}. Give an estimator, its "
                "class, or a function that returns one."
            )

    def answer(self, trial: Trial, seed: int) -> Answer:
        if not trial.as_given:
            trial = replace(trial, case=tuple(map(np.asarray, trial.case)))
        try:
            built = self.load()
            if trial.kind != "exploration":
                built = build(built, copy.deepcopy({**trial.parameters, "random_state": seed}))
            return _with_warnings(built, trial, labels=True)
        except (Exception, SystemExit) as error:
            return _failure(error)


Implementation = Registered | Scripted | Candidate
