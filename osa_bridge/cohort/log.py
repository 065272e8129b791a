"""The record of what cleaning decided."""

from collections.abc import Iterable
from typing import Literal

import pandas as pd

from osa_bridge.wording import counted, listed

Action = Literal[
    "read",
    "no outcome",
    "too many blanks",
    "already seen",
    "grouped",
    "dropped",
    "missing code",
    "unreadable",
    "converted",
    "reversed",
    "derived",
    "suspect",
]
LOG_COLUMNS = ["target", "name", "action", "reason"]
EXCLUSIONS: tuple[Action, ...] = ("no outcome", "too many blanks", "already seen")


class Log:
    """A reason that quotes a cell names its column, so that `sharing` can withhold it if rare."""

    def __init__(self, notes: Iterable[str] = ()) -> None:
        """It opens with the notes on how the file was read."""
        self._rows: list[tuple[str, str, Action, str]] = [("file", "", "read", n) for n in notes]

    def file(self, action: Action, reason: str) -> None:
        self._rows.append(("file", "", action, reason))

    def column(self, name: str, action: Action, reason: str) -> None:
        self._rows.append(("column", name, action, reason))

    def subjects(self, names: Iterable[str], action: Action, reason: str) -> None:
        self._rows.extend(("subject", name, action, reason) for name in names)

    def frame(self) -> pd.DataFrame:
        return pd.DataFrame(self._rows, columns=LOG_COLUMNS, dtype="str")


def decisions(log: pd.DataFrame, most_names: int | None = None) -> list[tuple[str, str, str]]:
    """What each decision applies to, what was done and why. Subjects are counted, never named."""
    rows = []
    grouped = log.groupby(["target", "action", "reason"], sort=False)["name"]
    for (target, action, reason), names in grouped:
        # A column that was left out is always named, as it may be one that the user needs.
        columns = listed(names, None if action == "dropped" else most_names)
        about = {"subject": counted(len(names), "row"), "column": columns}
        done = "dropped" if action in EXCLUSIONS else action
        rows.append((about.get(target, "The file"), done, reason))
    return rows
