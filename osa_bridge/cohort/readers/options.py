"""What is known about a file before it is opened."""

import shlex
from collections.abc import Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import Path

from osa_bridge.cohort.cells import tidy
from osa_bridge.cohort.source import Source
from osa_bridge.cohort.studyfile import Study
from osa_bridge.errors import InputError
from osa_bridge.wording import listing, suggestion


@dataclass(frozen=True)
class Options:
    study: Study
    stored: Source | None = None
    """For a file of new subjects, how the study's own file was read."""

    def encoding_of(self, path: Path) -> str | None:
        """The encoding that was stated for this file, or for the study's of the same format."""
        inherited = (
            self.stored and self.stored.suffix == path.suffix.lower() and self.stored.encoding
        )
        return self.study.encoding or inherited or None

    def is_outcome(self, name: str) -> bool:
        return name.casefold() == tidy(self.study.outcome or "").casefold()

    def leaves_out(self, name: str) -> bool:
        """Whether the user drops this column, so that no doubt about it matters."""
        ignored = [key for key, spec in self.study.columns.items() if spec.role == "ignore"]
        return any(
            key.casefold() == name.casefold() or fnmatchcase(name, key)
            for key in (*self.study.drop, *ignored)
        )


def choose(path: Path, noun: str, names: Sequence[str], options: Options) -> str:
    """The sheet or frame that was asked for, or the study's, or the only one."""
    wanted = options.study.sheet
    if wanted is None and options.stored and options.stored.sheet in names:
        wanted = options.stored.sheet
    if not names:
        raise InputError(f"{path.name} holds no {noun} with data. Export the data again.")
    if wanted is None and len(names) > 1:
        raise InputError(
            f"{path.name} holds {len(names)} {noun}s ({listing(names)}). "
            f"Say which to read: --sheet {shlex.quote(names[0])}"
        )
    if wanted is not None and wanted not in names:
        raise InputError(f'{path.name} has no {noun} "{wanted}". {suggestion(wanted, names)}')
    return wanted or names[0]
