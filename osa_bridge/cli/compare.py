"""`compare`."""

import ast
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

import osa_bridge
from osa_bridge.cli import options
from osa_bridge.cli.compare_function import OWN_OPTIONS, compare_functions
from osa_bridge.errors import InputError

if TYPE_CHECKING:
    from osa_bridge.parity.api import Listener


def _comparing(help: str, metavar: str, *names: str) -> Any:
    return typer.Option(*names, help=help, metavar=metavar, rich_help_panel="Comparing")


def _of_functions(help: str, metavar: str) -> Any:
    return typer.Option(help=help, metavar=metavar, rich_help_panel="Comparing any function")


def _parameter(text: str) -> tuple[str, Any]:
    name, equals, value = text.partition("=")
    if not equals:
        raise InputError(f'--param is "{text}". Write it as NAME=VALUE, such as lambda_=0.1.')
    try:
        return name.strip(), ast.literal_eval({"TRUE": "True", "FALSE": "False"}.get(value, value))
    except (ValueError, SyntaxError):
        return name.strip(), value


def _printing() -> "Listener":
    from osa_bridge.cli.terminal import say
    from osa_bridge.parity.api import Listener
    from osa_bridge.parity.verdicts import FAILING, Result
    from osa_bridge.results.manifest import Manifest

    class Printing(Listener):
        def started(self, manifest: Manifest) -> None:
            settings = manifest.settings
            self.widths = [max(map(len, names)) for names in (settings.methods, settings.subsets)]
            say(manifest.data_name + " (synthetic data)" * manifest.synthetic, style="bold")
            say("\n".join(manifest.procedure) + "\n")

        def found(self, result: Result) -> None:
            say(result.line(*self.widths), "red" if result.finding.verdict in FAILING else None)
            if small_print := result.small_print():
                say(small_print, "dim")

    return Printing()


@options.shared(*options.DESCRIBING, "out", "methods", "subsets", "jobs")
def compare(
    data: Annotated[
        Path | None, typer.Argument(help="A cohort, by default a synthetic one; or a run folder.")
    ] = None,
    other: Annotated[
        Path | None, typer.Argument(metavar="[RUN_B]", help="A second run folder.")
    ] = None,
    candidate: Annotated[
        str | None, _comparing("Your port, in place of the native twin.", "MODULE:FACTORY")
    ] = None,
    reference: Annotated[
        Path | None, _comparing("An R file that defines fit and predict.", "FILE.R")
    ] = None,
    parameters: Annotated[
        list[str] | None, _comparing("A parameter for both sides.", "NAME=VALUE", "--param")
    ] = None,
    record: Annotated[Path | None, _comparing("Keep R's answers in this file.", "FILE")] = None,
    replay: Annotated[Path | None, _comparing("Take R's answers from this file.", "FILE")] = None,
    check: Annotated[
        Path | None, _comparing("Fail if live R no longer gives this file's answers.", "FILE")
    ] = None,
    probes: Annotated[
        str | None, _comparing("Derived inputs to try, such as ties,blanks.", "all|none|A,B")
    ] = None,
    splits: Annotated[int | None, _comparing("How many 70/30 splits; by default 2.", "N")] = None,
    rows: Annotated[
        int | None, _comparing("Sample a larger cohort to about this size; by default 500.", "N")
    ] = None,
    protocol: Annotated[
        str | None, _comparing("How to encode; paper for the stand-in.", "standard|paper")
    ] = None,
    seed: Annotated[
        int | None, _comparing("The source of every random draw; by default 1.", "N")
    ] = None,
    function: Annotated[
        str | None, _of_functions("An R function: its name, its code or its file.", "R")
    ] = None,
    cases: Annotated[str | None, _of_functions("A list of argument tuples.", "MODULE:NAME")] = None,
    rtol: Annotated[
        float | None, _of_functions("Relative tolerance; by default 1e-8.", "X")
    ] = None,
    atol: Annotated[float | None, _of_functions("Absolute tolerance; by default 0.", "X")] = None,
    free: Annotated[
        str | None, _of_functions("What may differ, such as sign,order.", "A,B")
    ] = None,
    raises: Annotated[str | None, _of_functions("The error that R must give.", "PATTERN")] = None,
    **given: Any,
) -> None:
    """Check the native twins or your own port against R, or compare two finished runs."""
    given |= {k: v for k, v in locals().items() if v is not None and k != "given"}
    if probes:
        given["probes"] = {"all": True, "none": False}.get(probes, probes)
    if given.keys() & OWN_OPTIONS:
        compare_functions(given)
        return
    from osa_bridge.cli.terminal import say
    from osa_bridge.parity.page import tally
    from osa_bridge.parity.verdicts import passes
    from osa_bridge.results.store import REPORT

    if parameters:
        given["parameters"] = dict(map(_parameter, parameters))
    run = osa_bridge.compare(**given, listener=_printing())
    say(f"\n{tally(run.parity)}. Report: {run.folder / REPORT}")
    if record:
        warning = " It holds subjects' risks and imputed values: treat it as patient data."
        say(f"R's answers are in {record}.{'' if run.manifest.synthetic else warning}")
    if set(run.parity["verdict"]) == {"not_comparable"}:
        say("Nothing was compared. Try other data, or another subset.", "red")
    if not passes(run.parity["verdict"]):
        raise typer.Exit(1)
