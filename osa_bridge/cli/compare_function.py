"""`compare --function`."""

from pathlib import Path
from typing import Any

import typer

from osa_bridge.errors import InputError

OWN_OPTIONS = ("function", "cases", "rtol", "atol", "free", "raises", "check")
"""Those that only a comparison of functions takes."""
_MODES = ("record", "replay", "check")


def _names(text: str) -> list[str]:
    return [name.strip() for name in text.split(",")]


def compare_functions(given: dict[str, Any]) -> None:
    """`given` holds the options of `compare` that the user typed."""
    from osa_bridge.cli.terminal import say
    from osa_bridge.parity.contenders import import_named
    from osa_bridge.parity.functions import compare_function

    if not {"candidate", "function", "cases"} <= given.keys():
        raise InputError(
            "To compare functions, give all three: --candidate my_port:mad --function mad "
            "--cases my_port:CASES"
        )
    for name in given.keys() - {*OWN_OPTIONS, *_MODES, "candidate", "probes", "jobs"}:
        option = "A data file" if name in ("data", "other") else f"--{name}"
        raise InputError(f"{option} does not apply to --function. Leave it out.")
    files: dict[Any, Path] = {mode: given[mode] for mode in _MODES if mode in given}
    if len(files) > 1:
        raise InputError("Give only one of --record, --replay and --check.")
    mode = next(iter(files), None)
    cases = import_named(given["cases"], "--cases")
    probes = given.get("probes", "none")
    found = compare_function(
        import_named(given["candidate"], "--candidate"),
        given["function"],
        cases() if callable(cases) else cases,
        free=_names(given["free"]) if "free" in given else (),
        probes=probes == "all" if probes in ("all", "none") else _names(probes),
        recording=files.get(mode),
        mode=mode,
        **{name: given[name] for name in ("rtol", "atol", "raises") if name in given},
    )
    say(str(found))
    if mode == "record":
        say(f"R's answers are in {files[mode]}. If the cases hold patient data, so may that file.")
    if not found.passed:
        raise typer.Exit(1)
