"""`compare --function`."""

from typing import Any

import typer

from osa_bridge.errors import InputError

OWN_OPTIONS = ("function", "cases", "rtol", "atol", "free", "raises")
"""Those that only a comparison of functions takes."""


def compare_functions(given: dict[str, Any]) -> None:
    """`given` holds the options of `compare` that the user typed."""
    from osa_bridge.cli.terminal import say
    from osa_bridge.modelling.factories import import_factory
    from osa_bridge.parity.functions import compare_function
    from osa_bridge.parity.recording import FILE_MODES, chosen_mode

    if not {"candidate", "function", "cases"} <= given.keys():
        raise InputError(
            "To compare functions, give all three: --candidate my_port:mad --function mad "
            "--cases my_port:CASES"
        )
    for name in given.keys() - {*OWN_OPTIONS, *FILE_MODES, "candidate", "probes", "jobs"}:
        option = "A data file" if name in ("data", "other") else f"--{name}"
        raise InputError(f"{option} does not apply to --function. Leave it out.")
    mode = chosen_mode(given)
    cases = import_factory(given["cases"])
    found = compare_function(
        import_factory(given["candidate"]),
        given["function"],
        cases() if callable(cases) else cases,
        free=[name.strip() for name in given["free"].split(",")] if "free" in given else (),
        recording=given[mode] if mode else None,
        mode=mode,
        **{name: given[name] for name in ("rtol", "atol", "raises", "probes") if name in given},
    )
    say(str(found))
    if mode == "record":
        say(f"R's answers are in {given[mode]}. If the cases hold patient data, so may that file.")
    if not found.passed:
        raise typer.Exit(1)
