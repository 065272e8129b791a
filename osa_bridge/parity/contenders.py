"""The two sides of a comparison, and how each becomes an estimator for a trial."""

import copy
import hashlib
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from osa_bridge import r
from osa_bridge.errors import InputError
from osa_bridge.modelling.factories import build, import_factory
from osa_bridge.modelling.registry import METHODS
from osa_bridge.parity.trials import Trial
from osa_bridge.results.schema import Engine


@dataclass(frozen=True)
class Registered:
    """One engine's implementation of a method of the study."""

    method: str
    engine: Engine

    @property
    def name(self) -> str:
        return self.engine

    def build(self, trial: Trial, seed: int) -> Any:
        if trial.kind == "exploration":
            return METHODS[self.method].implementation(self.engine)
        return METHODS[self.method].create(self.engine, **trial.parameters, random_state=seed)


@dataclass(frozen=True)
class Scripted:
    """A user's R file. Its name changes with its code, so a recording of old code is not used."""

    path: Path
    name: str

    def build(self, trial: Trial, seed: int) -> Any:
        return r.Script(self.path, random_state=seed)


def scripted(path: Path) -> Scripted:
    if not path.is_file():
        raise InputError(f"There is no R script {path}. Give a file that defines fit and predict.")
    # By lines, so that a checkout's line endings do not matter.
    code = b"\n".join(path.read_bytes().splitlines())
    return Scripted(path, hashlib.sha256(code).hexdigest()[:16])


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

    def build(self, trial: Trial, seed: int) -> Any:
        port = self.load()
        if trial.kind == "exploration":
            return port
        return build(port, copy.deepcopy({**trial.parameters, "random_state": seed}))


Contender = Registered | Scripted | Candidate
