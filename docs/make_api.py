"""Writes api.md from the docstrings: `python docs/make_api.py`."""

import inspect
import pkgutil
import re
import textwrap
from collections import Counter
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import osa_bridge.native

PAGE = Path(__file__).with_name("api.md")
INTRODUCTION = """\
# API reference

The commands are thin shells over the functions of `osa_bridge`, whose keywords are the commands'
options. Scripts need no `__main__` guard. [Your own cohort](your-cohort.md#the-same-from-python)
has an example, and so has `help()` for most names.

`osa_bridge.r` has the estimators of `osa_bridge.native` under the same names and with the same
parameters, except `MissForest`, `PointsScore` and `RidgePolr`. See [the twins](twins.md).

`python docs/make_api.py` makes this page from the docstrings, so edit those.
"""
NAMES = {
    "osa_bridge": "replicate run predict validate compare load export InputError NotEstimableError",
    "osa_bridge.results.store": "Run",
    "osa_bridge.parity": "assert_parity assert_same compare_function",
    "osa_bridge.cohort": "load_cohort draft_study simulate synthetic_cohort UnansweredError",
    "osa_bridge.native": " ".join(osa_bridge.native.__all__),
    "osa_bridge.r": "Script session.evaluate session.call is_na versions why_unavailable RError",
    "osa_bridge.cluster": "DBSCAN CutClusterClassify Spectral CkNN DensityThreshold search",
    "osa_bridge.explore": "mapper Cover unit_range compare_groups correlations filtration "
    "distances kernel_pca",
}


def documented(module: str) -> dict[str, Callable[..., Any]]:
    return {name: pkgutil.resolve_name(f"{module}:{name}") for name in NAMES[module].split()}


def parameters(thing: Callable[..., Any]) -> list[inspect.Parameter]:
    """Those that a user gives: none for an error or a result."""
    if isinstance(thing, type) and (issubclass(thing, Exception) or thing.__name__ == "Run"):
        return []
    listed = inspect.signature(thing).parameters.values()
    return [each.replace(annotation=each.empty) for each in listed]


def sections(thing: Callable[..., Any]) -> tuple[str, dict[str, str]]:
    """A NumPy-style docstring's opening text, and its sections by heading."""
    opening, *rest = re.split(r"^(\w[\w ]*)\n-{3,}\n", inspect.getdoc(thing) or "", flags=re.M)
    return opening.strip(), dict(zip(rest[::2], rest[1::2], strict=True))


def _wrapped(text: str, indent: str) -> str:
    return textwrap.fill(text, 100, subsequent_indent=indent, break_on_hyphens=False)


def _bullets(section: str) -> Iterator[str]:
    for term, meaning in re.findall(r"^(\S.*)((?:\n +.*)*)", section, flags=re.M):
        names, _, kind = term.partition(" : ")
        named = ", ".join(f"`{name}`" for name in names.split(", ")) + f" ({kind})" * bool(kind)
        yield _wrapped(": ".join(filter(None, [f"- {named}", " ".join(meaning.split())])), "  ")


def _entry(name: str, thing: Callable[..., Any]) -> Iterator[str]:
    opening, parts = sections(thing)
    yield f"### {name}"
    if given := parameters(thing):
        yield f"```text\n{_wrapped(name + str(inspect.Signature(given)), '    ')}\n```"
    yield opening
    for heading in ("Parameters", "Returns", "Attributes"):
        if heading in parts:
            yield f"{heading}:\n\n" + "\n".join(_bullets(parts[heading]))


def _link(name: str, anchors: Counter[str]) -> str:
    """`run` and `Run` would share an anchor, so the second is numbered."""
    anchor = name.lower().replace(".", "")
    earlier = anchors[anchor]
    anchors[anchor] += 1
    return f"[{name}](#{anchor}{f'-{earlier}' if earlier else ''})"


def page() -> str:
    contents, entries, anchors = ["| module | names |", "|---|---|"], [], Counter[str]()
    for module in NAMES:
        things = documented(module)
        links = (_link(name, anchors) for name in things)
        contents.append(f"| `{module}` | {', '.join(links)} |")
        entries.append(f"## {module}")
        entries += [part for name, thing in things.items() for part in _entry(name, thing)]
    return "\n\n".join([INTRODUCTION.strip(), "\n".join(contents), *entries]) + "\n"


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
