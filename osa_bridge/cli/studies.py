"""`replicate` and `run`."""

from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

import typer

import osa_bridge
from osa_bridge.cli import options


def _watch(start: Callable[..., Any], given: dict[str, Any]) -> None:
    from osa_bridge.cli.terminal import monitoring, print_summary

    with monitoring() as monitor:
        finished = start(**given, monitor=monitor)
    print_summary(finished)
    if len(finished.failures):
        raise typer.Exit(1)


@options.shared(*options.DESCRIBING, *options.RUNNING)
def replicate(
    data: Annotated[
        Path | None, typer.Argument(help="Your copy of the cohort; by default a synthetic one.")
    ] = None,
    **given: Any,
) -> None:
    """Make every table and figure of the paper, under the paper's protocol."""
    _watch(osa_bridge.replicate, given | {"data": data})


@options.shared(*options.DESCRIBING, *options.SCREENING, *options.RUNNING)
def run(data: options.Data, **given: Any) -> None:
    """Run the same study, without leaks, on your own cohort."""
    _watch(osa_bridge.run, given | {"data": data})
