"""The two sides of a comparison, and how each becomes an estimator for a trial."""

import copy
import hashlib
import inspect
import sys
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

from osa_bridge import r
from osa_bridge.errors import InputError
from osa_bridge.modelling.registry import METHODS, create
from osa_bridge.parity.trials import Trial
from osa_bridge.results.schema import Engine

_SVD = {"r": "osa_bridge.r:svd", "native": "osa_bridge.native:svd"}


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
            return resolve_name(_SVD[self.engine])
        return create(METHODS[self.method], self.engine, **trial.parameters, random_state=seed)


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


def _import(name: str) -> Any:
    module, _, attribute = name.partition(":")
    if not attribute or module.endswith(".py"):
        raise InputError(
            f'--candidate is "{name}". Write it as module:factory, such as my_port:make for the '
            "function or class `make` in my_port.py."
        )
    if str(Path.cwd()) not in sys.path:
        sys.path.insert(0, str(Path.cwd()))
    try:
        return resolve_name(name)
    except (Exception, SystemExit) as error:
        raise InputError(
            f'Cannot import the candidate "{name}": {type(error).__name__}: {error}. '
            f"Its module must be installed, or be in {Path.cwd()}."
        ) from None


def _call(factory: Callable[..., Any], offered: Mapping[str, Any]) -> Any:
    taken = inspect.signature(factory).parameters
    takes_all = any(each.kind is each.VAR_KEYWORD for each in taken.values())
    return factory(**{name: value for name, value in offered.items() if takes_all or name in taken})


def _complete(estimator: Any, offered: Mapping[str, Any]) -> Any:
    """Seed every step, and fill what the factory left as None. Its other choices stand."""
    if hasattr(estimator, "get_params"):
        for path, value in estimator.get_params().items():
            name = path.rpartition("__")[2]
            if name in offered and (value is None or name == "random_state"):
                estimator.set_params(**{path: offered[name]})
    return estimator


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
        return _import(self.port) if isinstance(self.port, str) else self.port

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
        offered = copy.deepcopy({**trial.parameters, "random_state": seed})
        is_estimator = hasattr(port, "fit") and not isinstance(port, type)
        return _complete(copy.deepcopy(port) if is_estimator else _call(port, offered), offered)


Contender = Registered | Scripted | Candidate
