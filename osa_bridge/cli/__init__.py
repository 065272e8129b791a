"""Arguments and terminal output. Commands import their work when called, to keep `--help` quick."""

import atexit
import errno
import gc
import os
import sys

import typer

from osa_bridge.cli import cohorts, compare, doctor, folders, studies
from osa_bridge.errors import InputError
from osa_bridge.execution.limits import (
    FRUGAL_ENVIRONMENT,
    address_space_shortage,
    collect_less_often,
)
from osa_bridge.wording import printable

_OUT_OF_MEMORY = "Memory ran out. Nothing finished is lost: repeat with fewer --jobs."

app = typer.Typer(
    help="Screening methods for pediatric sleep apnea, in R and in native twins.",
    no_args_is_help=True,
    add_completion=False,
    # Rich's tracebacks can print local variables, which here are patients' data.
    pretty_exceptions_enable=False,
)
for command in (
    studies.replicate,
    studies.run,
    compare.compare,
    cohorts.init,
    folders.predict,
    folders.validate,
    folders.report,
    folders.export,
    cohorts.simulate,
    doctor.doctor,
):
    app.command()(command)


@app.callback()
def _check_memory() -> None:
    if shortage := address_space_shortage():
        print(shortage, file=sys.stderr)
        raise typer.Exit(1)


def main() -> None:
    os.environ.update(FRUGAL_ENVIRONMENT | dict(os.environ))
    collect_less_often()
    # The last collection would free nothing that ending the process does not.
    atexit.register(gc.freeze)
    try:
        app(prog_name="osa-bridge")
    except InputError as error:
        message, status = str(error), 2
    except OSError as error:
        message, status = f"A file could not be used: {error}. Nothing finished is lost.", 2
        if error.errno == errno.ENOMEM:
            message, status = _OUT_OF_MEMORY, 1
    except MemoryError:
        message, status = _OUT_OF_MEMORY, 1
    print(printable(message), file=sys.stderr)
    sys.exit(status)
