"""Taking a folder for a run, without harming anything that is already there."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, Literal

from filelock import FileLock, Timeout

from osa_bridge.cohort import fingerprint
from osa_bridge.cohort.model import Cleaned
from osa_bridge.errors import InputError
from osa_bridge.execution.versions import versions
from osa_bridge.modelling.protocols import PROTOCOLS
from osa_bridge.modelling.registry import METHODS
from osa_bridge.results.manifest import Manifest, MethodInfo, Settings
from osa_bridge.results.store import MANIFEST, PARTIAL, read_manifest, write_manifest

LOCK = ".lock"
ELSEWHERE = "Choose another folder with --out, or delete this one."


def new_manifest(
    command: Literal["replicate", "run", "compare"], cleaned: Cleaned, settings: Settings
) -> Manifest:
    codebook = cleaned.labelled.codebook
    return Manifest(
        command=command,
        created=datetime.now(UTC).isoformat(timespec="seconds"),
        data_name=codebook.title,
        data_hash=fingerprint(cleaned),
        synthetic=codebook.synthetic,
        seed=settings.seed,
        settings=settings,
        methods={
            name: MethodInfo(label=method.label, name=method.name, kind=method.kind)
            for name, method in METHODS.items()
        },
        procedure=PROTOCOLS[settings.protocol].sentences(settings.methods),
        versions=versions(settings.engine),
    )


def _identity(manifest: Manifest) -> dict[str, Any]:
    """What must be equal for two runs to share fits. The prevalence changes only the report."""
    return {
        "command": manifest.command,
        **manifest.settings.model_dump(exclude={"prevalence"}),
        "data": manifest.data_hash[:16],
        **{f"{name} version": version for name, version in manifest.versions.items()},
    }


def _refuse_another_study(folder: Path, found: Manifest, wanted: Manifest) -> None:
    there, here = _identity(found), _identity(wanted)
    for name in here | there:
        if there.get(name) != here.get(name):
            raise InputError(
                f"{folder} holds a different study: its {name} is {there.get(name)}, not "
                f"{here.get(name)}. {ELSEWHERE}"
            )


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


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Keep other runs out. The system lifts the lock if this process is killed."""
    lock = FileLock(folder / LOCK, mode=0o600)
    try:
        lock.acquire(blocking=False)
    except Timeout as error:
        raise InputError(
            f"Another run is using {folder}. Wait for it, or choose another folder with --out."
        ) from error
    try:
        yield
    finally:
        lock.release()


@contextmanager
def claim(folder: Path, manifest: Manifest) -> Iterator[Manifest]:
    """Hold a new folder, or one with this same study in it. Gives the folder's manifest."""
    _make_private(folder)
    with locked(folder):
        if not (folder / MANIFEST).exists():
            write_manifest(folder, manifest)
        found = read_manifest(folder)
        _refuse_another_study(folder, found, manifest)
        # The folder holds patient data, wherever in a repository it is made.
        if not (folder / ".gitignore").exists():
            (folder / ".gitignore").write_text("*\n")
        yield found
