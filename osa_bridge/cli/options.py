"""Options that several commands share."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option


def _describing(help: str, metavar: str) -> Any:
    return Option(help=help, metavar=metavar, rich_help_panel="Describing the data")


def _running(help: str, metavar: str) -> Any:
    return Option(help=help, metavar=metavar, rich_help_panel="Running")


Data = Annotated[Path, Argument(help="CSV, Excel, RDS, RData, SPSS, Stata, XPT or Parquet.")]
RunFolder = Annotated[Path, Argument(metavar="RUN", help="A finished run folder.")]

Study = Annotated[Path | None, _describing("A study file, as drafted by init.", "FILE")]
Outcome = Annotated[str | None, _describing("The column that holds the diagnosis.", "COL")]
Positive = Annotated[
    str | None, _describing('Its positive values, or a cut-off such as ">=5".', "V[,V]")
]
Negative = Annotated[
    str | None, _describing("Its negative values. Any other then means no outcome.", "V[,V]")
]
Id = Annotated[str | None, _describing("The column that names each subject.", "COL")]
Drop = Annotated[list[str] | None, _describing("Columns that are not predictors.", "COL,...")]
Sheet = Annotated[str | None, _describing("The sheet or R frame, if there are several.", "NAME")]
Dictionary = Annotated[Path | None, _describing("A REDCap data dictionary.", "FILE")]

Out = Annotated[Path | None, _running("The folder to write, by default under results/.", "DIR")]
Engine = Annotated[str, _running("auto takes R where it is installed.", "auto|r|native")]
TuneIn = Annotated[str, _running("Which engine searches the parameters.", "native|r")]
Methods = Annotated[str | None, _running("Only these methods, such as lda,rf.", "A,B")]
Subsets = Annotated[str | None, _running("Only these subsets of the study file.", "A,B")]
Splits = Annotated[int, _running("How many stratified 70/30 splits.", "N")]
Seed = Annotated[int, _running("The source of every random draw.", "N")]
Jobs = Annotated[int | None, _running("Worker processes, by default one per core.", "N")]
Scheduler = Annotated[str | None, _running("Send the fits to this Dask scheduler.", "ADDRESS")]

Prevalence = Annotated[
    float | None,
    Option(help="The share of cases where the model will be used, such as 0.05.", metavar="SHARE"),
]


def columns(drop: list[str] | None) -> list[str]:
    """The names in every `--drop`, which may be repeated as well as separated by commas."""
    return [name.strip() for names in drop or () for name in names.split(",") if name.strip()]
