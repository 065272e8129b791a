"""The two sides of `assert_same`: an R function and a Python one, each giving an `Answer`."""

import copy
import inspect
import os
import random
import re
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from osa_bridge import r
from osa_bridge.errors import InputError
from osa_bridge.parity.arguments import Case
from osa_bridge.parity.recording import Answer, Source, digests, fingerprint
from osa_bridge.r.conversion import from_r, to_r
from osa_bridge.r.values import Value, strings

_SEEDS = ("seed", "random_state", "rng")
_BUGS = (NameError, ImportError, AttributeError, SyntaxError, SystemExit)
"""Errors that are never a port's way of refusing its input."""


@dataclass(frozen=True)
class RFunction:
    code: str
    path: Path | None = None
    is_model: bool = False
    """Whether the code defines `fit` and `predict`, which are called on `(X, y, X_test)`."""

    @classmethod
    def of(cls, given: str | os.PathLike[str]) -> "RFunction":
        """From a function's name, its code, or a file that ends with it."""
        if isinstance(given, str) and not re.fullmatch(r"[^\n(){}]+\.[Rr]", given):
            return cls(given.strip())
        return cls(r.session.read_script(given).strip(), Path(given))

    def call_text(self, arguments: str) -> str:
        if self.path:
            return f"source({self.path.as_posix()!r})$value({arguments})"
        if re.fullmatch(r"[\w.:]+", self.code):
            return f"{self.code}({arguments})"
        if re.search(r"[\n;#]", self.code):
            return f"local({{\n{self.code}\n}})({arguments})"
        return f"({self.code})({arguments})"

    def answer(self, source: Source, case: Case, seed: int, about: str) -> Answer:
        arguments = Value("list", [to_r(argument) for argument in case])
        key = self.fingerprint(arguments), seed
        return source.answer(key, about, lambda: self.ask(tuple(arguments.data), seed))

    def fingerprint(self, *inputs: Value) -> str:
        """It changes with the code, so that a recording of other code is not used."""
        return fingerprint(strings(*self.code.splitlines()), *inputs)

    def ask(self, case: Case, seed: int) -> Answer:
        folder = str(self.path.parent) if self.path else "."
        arguments = Value("list", [to_r(argument) for argument in case])
        asked = [strings(self.code), strings(folder), to_r(seed), arguments, to_r(self.is_model)]
        try:
            reply, warned = r.session.exchange("call_reference", Value("list", asked))
        except r.RError as error:
            if self.is_model:
                raise InputError(f"{self.path}: {error}") from None
            raise InputError(
                f"{self.path or 'The R code'} gives no function: {error}. Give a function's name, "
                'such as "stats::mad", or code that ends with one, such as "function(x) mad(x)".'
            ) from None
        parts = dict(zip(reply.attribute("names"), reply.data, strict=True))
        packages = [f"{name} {each[0]}" for name, each in dict(from_r(parts["versions"])).items()]
        return Answer(
            "refused" if "error" in parts else "ok",
            reason=parts["error"].data[0] if "error" in parts else "",
            seconds=parts["seconds"].data.item(),
            implementation=", ".join([f"R {r.versions()['R']}", *packages]),
            result=parts.get("value"),
            warnings=tuple(warned),
            drew=bool(parts["drew"].data.item()),
            files=digests(map(Path, parts["files"].data)),
        )


@contextmanager
def _global_seed(seed: int) -> Iterator[None]:
    before = np.random.get_state(), random.getstate()
    np.random.seed(seed)
    random.seed(seed)
    try:
        yield
    finally:
        np.random.set_state(before[0])
        random.setstate(before[1])


class PythonFunction:
    def __init__(self, function: Callable[..., Any]) -> None:
        if not callable(function):
            raise InputError(f"The port is a {type(function).__name__}. Give a Python function.")
        self.function = function
        name = getattr(function, "__name__", "")
        self.name = name if name.isidentifier() else "port"
        self._signature: inspect.Signature | None = None
        # A function that is written in C may have no signature.
        with suppress(ValueError):
            self._signature = inspect.signature(function)
        self._parameters = dict(self._signature.parameters) if self._signature else {}
        self._positional = [
            name for name, each in self._parameters.items() if each.kind < each.VAR_POSITIONAL
        ]

    def argument_names(self, count: int) -> list[str]:
        """Names that both languages accept."""
        names = self._positional[:count]
        is_usable = len(names) == count and not any(name.startswith("_") for name in names)
        return names if is_usable else [f"x{place + 1}" for place in range(count)]

    def _takes(self, case: Case, seeds: dict[str, Any]) -> bool:
        """A port that could not even be called has refused nothing."""
        try:
            if self._signature:
                self._signature.bind(*case, **seeds)
        except TypeError:
            return False
        return True

    def answer(self, case: Case, seed: int | None) -> Answer:
        """`seed` goes to a parameter that is named for it, and to the global generators."""
        unfilled = self._parameters.keys() - self._positional[: len(case)]
        seeds = {
            name: np.random.default_rng(seed) if name == "rng" else seed
            for name in _SEEDS
            if name in unfilled
            and (seed is not None or self._parameters[name].default is inspect.Parameter.empty)
        }
        arguments = copy.deepcopy(case)
        try:
            with warnings.catch_warnings(action="ignore"), _global_seed(seed or 0):
                result = self.function(*arguments, **seeds)
        except (Exception, SystemExit) as error:
            reason = f"raises {type(error).__name__}: {error}"
            is_bug = isinstance(error, _BUGS) or not self._takes(case, seeds)
            return Answer("failed" if is_bug else "refused", reason=reason)
        try:
            return Answer(result=to_r(result))
        except (TypeError, ValueError) as error:
            return Answer("failed", reason=f"returns what cannot be compared. {error}")
