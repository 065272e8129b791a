"""A user's own estimator, named as "module:factory"."""

import copy
import hashlib
import inspect
import sys
from collections.abc import Callable, Mapping
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

from osa_bridge.errors import InputError


def import_factory(name: str) -> Any:
    """Importing runs code, so `name` must come from the user's call and never from a file."""
    module, _, attribute = name.partition(":")
    if not attribute or module.endswith(".py") or module == "__main__":
        raise InputError(
            f'"{name}" names no object. Write it as module:factory, such as my_port:make for '
            "the function or class `make` in my_port.py."
        )
    if str(Path.cwd()) not in sys.path:
        sys.path.insert(0, str(Path.cwd()))
    try:
        return resolve_name(name)
    except (Exception, SystemExit) as error:
        raise InputError(
            f'Cannot import "{name}": {type(error).__name__}: {error}. '
            f"Its module must be installed, or be in {Path.cwd()}."
        ) from None


def call_with(factory: Callable[..., Any], offered: Mapping[str, Any]) -> Any:
    """Call `factory` with those of the offered keywords that it takes."""
    taken = inspect.signature(factory).parameters
    takes_all = any(each.kind is each.VAR_KEYWORD for each in taken.values())
    return factory(**{name: value for name, value in offered.items() if takes_all or name in taken})


def build(factory: Any, offered: Mapping[str, Any]) -> Any:
    """A new estimator from a function, a class or an estimator to copy.

    Every step is seeded, and what the factory left as None is filled. Its other choices stand.
    """
    is_estimator = hasattr(factory, "fit") and not isinstance(factory, type)
    estimator = copy.deepcopy(factory) if is_estimator else call_with(factory, offered)
    if hasattr(estimator, "get_params"):
        for path, value in estimator.get_params().items():
            name = path.rpartition("__")[2]
            if name in offered and (value is None or name == "random_state"):
                estimator.set_params(**{path: offered[name]})
    return estimator


def check_classifier(name: str) -> None:
    factory = import_factory(name)
    try:
        estimator = build(factory, {"random_state": 0})
    except Exception as error:
        raise InputError(f"{name} gave no estimator: {type(error).__name__}: {error}") from None
    if not (hasattr(estimator, "fit") and hasattr(estimator, "predict_proba")):
        raise InputError(
            f"{name} gives a {type(estimator).__name__}, which lacks fit or predict_proba. A study "
            "needs a classifier that gives probabilities, such as SVC(probability=True)."
        )


def source_files(name: str) -> list[Path]:
    """The factory's file, and those beside it that it draws on."""
    import_factory(name)
    waiting = [sys.modules[name.partition(":")[0]]]
    files: list[Path] = []
    while waiting:
        module = waiting.pop()
        path = Path(getattr(module, "__file__", None) or "")
        if path.is_file() and path not in files and (not files or path.parent == files[0].parent):
            files.append(path)
            waiting += filter(None, map(inspect.getmodule, vars(module).values()))
    return files


def source_digest(name: str) -> str:
    """Changes when the user edits the estimator, so that its earlier fits are not reused."""
    return hashlib.sha256(b"".join(map(Path.read_bytes, source_files(name)))).hexdigest()[:16]
