"""Repeating a command in its folder: what may change, and whether anything is left to do."""

from pathlib import Path
from typing import Any

from osa_bridge.cohort import load_cleaned
from osa_bridge.cohort.model import Cleaned
from osa_bridge.errors import InputError
from osa_bridge.modelling.registry import is_users_own
from osa_bridge.results.manifest import Manifest
from osa_bridge.results.store import REPORT, Run

_MAY_GROW = {"methods", "subsets", "splits"}
_CHANGE_NO_FIT = {"prevalence", "primary", "by"}


def _identity(manifest: Manifest) -> dict[str, Any]:
    """What must be equal for two runs to share fits."""
    versions = {name: v for name, v in manifest.versions.items() if not is_users_own(name)}
    return {
        **{f"{name} version": version for name, version in versions.items()},
        **manifest.settings.model_dump(exclude=_MAY_GROW | _CHANGE_NO_FIT),
        "data": manifest.data_hash[:16],
    }


def refuse_another_study(folder: Path, found: Manifest, wanted: Manifest) -> None:
    """A study may grow in its folder, but nothing that is there may be lost."""
    there, here = _identity(found), _identity(wanted)
    differences = [
        f"its {name} is {there.get(name)}, not {here.get(name)}"
        for name in sorted(here | there, key=lambda name: name != "engine")
        if there.get(name) != here.get(name)
    ]
    old, new = found.settings, wanted.settings
    lost = [name for name in old.methods if name not in new.methods]
    lost += [f"the subset {name}" for name in old.subsets if name not in new.subsets]
    lost += [f"{old.splits} splits"] * (old.splits > new.splits)
    if found.complete and lost:
        differences.append(f"it has {', '.join(lost)}, which this command would drop")
    if differences:
        raise InputError(
            f"{folder} holds a different study: {differences[0]}. "
            "Choose another folder with --out, or delete this one."
        )


def is_up_to_date(run: Run, wanted: Manifest, cleaned: Cleaned) -> bool:
    """Whether the folder holds just this study, with no failed fit and no damaged file."""
    ignored = {"created", "complete", "tables"}
    same = run.manifest.model_dump(exclude=ignored) == wanted.model_dump(exclude=ignored)
    if not (same and run.manifest.complete and (run.folder / REPORT).exists()):
        return False
    try:
        stored = load_cleaned(run.folder)
        for name in run.manifest.tables:
            run.table(name)
    except InputError:
        return False
    read_alike = stored.labelled.codebook == cleaned.labelled.codebook
    now, then = cleaned.labelled.totals, stored.labelled.totals
    read_alike = read_alike and all(now[name].equals(then[name]) for name in now)
    now, then = cleaned.labelled.strata, stored.labelled.strata
    read_alike &= now.equals(then) or (now.empty and then.empty)
    return read_alike and stored.log.equals(cleaned.log) and run.failures.empty
