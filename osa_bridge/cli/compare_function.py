"""`compare --function`."""

from pathlib import Path
from typing import Any

import typer

from osa_bridge.errors import InputError

OWN_OPTIONS = ("function", "cases", "rtol", "atol", "free", "raises")
"""Those that only a comparison of functions takes."""
_MODES = ("record", "replay", "check")


def compare_functions(given: dict[str, Any]) -> None:
    """`given` holds the options of `compare` that the user typed."""
    from osa_bridge.cli.terminal import say
    from osa_bridge.modelling.factories import import_factory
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
    cases = import_factory(given["cases"])
    found = compare_function(
        import_factory(given["candidate"]),
        given["function"],
        cases() if callable(cases) else cases,
        free=[name.strip() for name in given["free"].split(",")] if "free" in given else (),
        recording=files.get(mode),
        mode=mode,
        **{name: given[name] for name in ("rtol", "atol", "raises", "probes") if name in given},
    )
    say(str(found))
    if mode == "record":
        say(f"R's answers are in {files[mode]}. If the cases hold patient data, so may that file.")
    if not found.passed:
        raise typer.Exit(1)
