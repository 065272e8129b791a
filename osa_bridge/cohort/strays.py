"""How many odd cells a column may have, and still be read as its other cells are."""

from osa_bridge.cohort.table import Column
from osa_bridge.cohort.thresholds import STRAY_CELLS, STRAY_SHARE, UNREAD_SHARE


def are_few(cells: float, column: Column) -> bool:
    """Whether so many of the column's cells are strays, which cannot change the result."""
    return bool(cells <= max(STRAY_CELLS, STRAY_SHARE * column.filled))


def are_too_many(unread: int, filled: int, share: float = UNREAD_SHARE) -> bool:
    """Whether so many unread cells show that a column is not coded as its rules say."""
    return bool(unread > max(STRAY_CELLS, share * filled))
