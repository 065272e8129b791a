"""Taking a folder without harming anything that is already there, and finishing it."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import BaseFileLock, FileLock, SoftFileLock, Timeout

from osa_bridge.errors import InputError
from osa_bridge.results.manifest import Manifest
from osa_bridge.results.schema import Tables, conform
from osa_bridge.results.store import (
    CARD_FILES,
    EXHIBIT_FILES,
    MANIFEST,
    PARTIAL,
    REPORT,
    Run,
    delete,
    read_manifest,
    replacing,
    write_manifest,
)

RESULTS = Path("results")
LOCK = ".lock"
MARKER = f"{LOCK}.held"


def _make_private(folder: Path) -> None:
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        if not (folder / MANIFEST).exists():
            if any(not path.name.startswith((LOCK, PARTIAL)) for path in folder.iterdir()):
                raise InputError(f"{folder} holds other files. Choose a new folder with --out.")
            folder.chmod(0o700)
        else:
            read_manifest(folder)
        (folder / LOCK).touch(mode=0o600)
    except OSError as error:
        raise InputError(
            f"Cannot write to {folder}: {error.strerror}. Choose another folder with --out."
        ) from error


def _acquire(lock: BaseFileLock, folder: Path, advice: str = "") -> BaseFileLock:
    try:
        # Long enough for a second attempt: the first only clears a killed run's marker.
        lock.acquire(timeout=0.5)
    except Timeout as error:
        raise InputError(
            f"Another run is using {folder}. Wait for it, or choose another folder with --out."
            + advice
        ) from error
    return lock


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Keep other runs out. A killed run leaves no lock that stops the next on its machine."""
    try:
        # filelock's own fallback would take the lock file of any earlier run for a live one's.
        lock = _acquire(FileLock(folder / LOCK, mode=0o600, fallback_to_soft=False), folder)
    except OSError:
        # Some cluster file systems have no locks, and each says so with an error of its own.
        advice = f" If that run was killed on another machine, delete {folder / MARKER}."
        lock = _acquire(SoftFileLock(folder / MARKER, mode=0o600), folder, advice)
    try:
        yield
    finally:
        lock.release()


@contextmanager
def claim(folder: Path, manifest: Manifest) -> Iterator[Manifest]:
    """Hold a new folder, or one that the same command made. Gives the manifest that is there."""
    _make_private(folder)
    with locked(folder):
        if not (folder / MANIFEST).exists():
            write_manifest(folder, manifest)
        found = read_manifest(folder)
        if found.command != manifest.command:
            raise InputError(
                f"{folder} was made by `{found.command}`, and `{manifest.command}` leaves it "
                "alone. Choose another folder with --out."
            )
        # The folder holds patient data, wherever in a repository it is made.
        if not (folder / ".gitignore").exists():
            (folder / ".gitignore").write_text("*\n")
        yield found


def finish(
    folder: Path, manifest: Manifest, tables: Tables, save: Callable[[Path], None] | None = None
) -> Run:
    """Replace a claimed folder's results with `tables` and what `save` writes, and finish it."""
    earlier = read_manifest(folder)
    write_manifest(folder, manifest.model_copy(update={"complete": False}))
    outdated = [f"{name}.parquet" for name in earlier.tables if name not in tables]
    delete(folder, REPORT, *CARD_FILES, *EXHIBIT_FILES, *outdated)
    if save:
        save(folder)
    for name, frame in tables.items():
        with replacing(folder / f"{name}.parquet") as scratch:
            conform(name, frame).to_parquet(scratch, index=False)
    finished = manifest.model_copy(update={"complete": True, "tables": tuple(sorted(tables))})
    write_manifest(folder, finished)
    return Run(folder, finished)
