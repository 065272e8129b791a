"""`predict`, `validate`, `report` and `export`: the commands that start from a finished run."""

import gc
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option, echo

import osa_bridge
from osa_bridge.cli import options
from osa_bridge.cli.new_files import Force, check_free

Method = Annotated[
    str | None, Option(help="A classifier such as rf; by default the run's choice.", metavar="M")
]
Subset = Annotated[
    str | None, Option(help="By default the run's choice, or its largest.", metavar="NAME")
]
Engine = Annotated[str | None, Option(help="By default, the run's.", metavar="r|native")]


@options.shared("prevalence", "sheet")
def predict(
    run: options.RunFolder,
    new: Annotated[Path, Argument(help="New subjects, with the study's column names.")],
    out: Annotated[Path, Option(help="The CSV or .xlsx file to write.", metavar="FILE")],
    method: Method = None,
    subset: Subset = None,
    engine: Engine = None,
    force: Force = False,
    **given: Any,
) -> None:
    """Give each new subject a risk. This is research output, not a diagnosis."""
    from osa_bridge.cli.terminal import print_log, say
    from osa_bridge.results.spreadsheet import write_csv, write_workbook
    from osa_bridge.study.predict import NOT_A_DIAGNOSIS

    if out.suffix.lower() not in (".csv", ".xlsx"):
        raise osa_bridge.InputError(f"--out is {out}. Name a .csv or an .xlsx file.")
    check_free(out, force=force, inputs=(new,))
    prediction = osa_bridge.predict(run, new, method, subset=subset, engine=engine, **given)
    if out.suffix.lower() == ".xlsx":
        write_workbook({"risks": prediction.rounded()}, out)
    else:
        write_csv(prediction.rounded(), out)
    say(prediction.model, style="bold")
    print_log(prediction.log)
    scored = prediction.risks["screen_positive"].count()
    say(f"Wrote risks for {scored:,} of {len(prediction.risks):,} subjects to {out}.")
    say(NOT_A_DIAGNOSIS)


@options.shared("out", "by", "prevalence", "sheet")
def validate(
    run: options.RunFolder,
    new: Annotated[Path, Argument(help="A second cohort, with the study's columns and outcome.")],
    method: Method = None,
    subset: Subset = None,
    engine: Engine = None,
    **given: Any,
) -> None:
    """Test a run's model and screening cut, unchanged, on a second cohort."""
    from osa_bridge.cli.terminal import print_log, print_summary

    validation = osa_bridge.validate(run, new, method, subset=subset, engine=engine, **given)
    print_log(validation.table("cleaning"))
    print_summary(validation)


@options.shared("jobs")
def report(run: options.RunFolder, **given: Any) -> None:
    """Rebuild a run's report, tables and figures from its stored results."""
    from osa_bridge.execution.workers import count_jobs, local_workers
    from osa_bridge.report.parallel import LIBRARIES, MAPPER_LIBRARIES

    shared = count_jobs(given.get("jobs")) > 1
    # First, so that the two processes load their libraries at the same time.
    with local_workers(1, LIBRARIES + MAPPER_LIBRARIES if shared else ()) as workers:
        from osa_bridge.results.folder import locked
        from osa_bridge.study.reporting import write_report

        gc.freeze()  # Or the collector would search the libraries for garbage.
        finished = osa_bridge.load(run)
        with locked(run):
            if finished.manifest.command == "compare":
                from osa_bridge.parity import page as parity_page

                path = parity_page.write_report(finished)
            else:
                path = write_report(finished, workers.submit if shared else None)
    echo(f"Report: {path}")


def export(
    run: options.RunFolder,
    format: Annotated[str, Option(help="For R, Excel or anything.", metavar="rdata|xlsx|csv")],
) -> None:
    """Write a run's tables to its export folder. They hold patient data."""
    for path in osa_bridge.export(run, format):
        echo(path)
