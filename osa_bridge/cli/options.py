"""Options that several commands share, each declared once."""

import inspect
from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

Data = Annotated[Path, Argument(help="CSV, Excel, RDS, RData, SPSS, Stata, SAS or Parquet.")]
RunFolder = Annotated[Path, Argument(metavar="RUN", help="A finished run folder.")]

_PANELS: dict[str, dict[str, tuple[Any, str, str]]] = {
    "Describing the data": {
        "study": (Path, "FILE", "A study file, as drafted by init."),
        "outcome": (str, "COL", "The column that holds the diagnosis."),
        "positive": (str, "V[,V]", 'Its positive values, or a cut-off such as ">=5".'),
        "negative": (str, "V[,V]", "Its negative values. Any other then means no outcome."),
        "grades": (str, "A,B,C", 'Its grades from low to high, or cuts such as ">=1,>=5,>=10".'),
        "id": (str, "COL", "The column that names each subject."),
        "drop": (list[str], "COL,...", "Columns that are not predictors."),
        "sheet": (str, "NAME", "The sheet or R frame, if there are several."),
        "dictionary": (Path, "FILE", "A REDCap data dictionary."),
    },
    "Screening": {
        "protocol": (str, "standard|paper", "paper imputes before it splits."),
        "sensitivity": (float, "SHARE", "What the screening cut should reach; by default 0.9."),
        "prevalence": (float, "SHARE", "The share of cases where the model will be used."),
        "primary": (str, "METHOD", "The model fixed beforehand. Otherwise the run selects one."),
        "by": (list[str], "COL,...", "Also give results for the subgroups of these columns."),
        "split_by": (str, "COL", "Test on each site or period in turn, not on random splits."),
    },
    "Running": {
        "out": (Path, "DIR", "The folder to write, by default under results/."),
        "engine": (str, "auto|r|native", "auto takes R where it is installed."),
        "tune_in": (str, "native|r", "Which engine searches the parameters; by default native."),
        "methods": (str, "A,B", "Only these, such as lda,rf; or your own, as module:factory."),
        "subsets": (str, "A,B", "Only these subsets of the study file."),
        "splits": (int, "N", "How many stratified 70/30 splits; by default 10."),
        "seed": (int, "N", "The source of every random draw; by default 1."),
        "jobs": (int, "N", "Worker processes, by default and at most one per core."),
        "scheduler": (str, "ADDRESS", "Send the fits to this Dask scheduler."),
    },
}
DESCRIBING, SCREENING, RUNNING = map(tuple, _PANELS.values())
_SHARED = {
    name: Annotated[kind | None, Option(help=help, metavar=metavar, rich_help_panel=panel)]
    for panel, options in _PANELS.items()
    for name, (kind, metavar, help) in options.items()
}


def shared(*names: str) -> Callable[[Callable[..., None]], Callable[..., None]]:
    """Add these options to a command, which gets those that were given as its `**given`."""

    def decorate(command: Callable[..., None]) -> Callable[..., None]:
        *own, given = inspect.signature(command).parameters.values()

        @wraps(command)
        def with_options(**values: Any) -> None:
            for name, value in list(values.items()):
                if name in names and value is None:
                    del values[name]
                elif isinstance(value, list) and name in names:
                    # Columns may be listed with commas, as well as by repeating the option.
                    values[name] = [p.strip() for v in value for p in v.split(",") if p.strip()]
            command(**values)

        added = [
            inspect.Parameter(name, given.KEYWORD_ONLY, default=None, annotation=_SHARED[name])
            for name in names
        ]
        vars(with_options)["__signature__"] = inspect.Signature([*own, *added])
        with_options.__annotations__ = {each.name: each.annotation for each in (*own, *added)}
        return with_options

    return decorate
