"""A command writes a file that the user names only if that destroys nothing."""

from collections.abc import Iterable
from pathlib import Path
from typing import Annotated

from typer import Option

from osa_bridge.errors import InputError

Force = Annotated[bool, Option("--force", help="Replace the file if it exists.")]


def check_free(path: Path, *, force: bool, inputs: Iterable[Path | None] = ()) -> None:
    if path.exists() and any(each and each.exists() and path.samefile(each) for each in inputs):
        raise InputError(f"{path} is this command's own input. Name another file with --out.")
    if path.is_dir():
        raise InputError(f"{path} is a folder. Name a file with --out.")
    if path.exists() and not force:
        raise InputError(f"{path} exists. Name another file with --out, or replace it: --force")
    if not path.parent.is_dir():
        raise InputError(f"There is no folder {path.parent}. Make it, or change --out.")
