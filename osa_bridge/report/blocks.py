"""What a report is made of. Every string is plain text, escaped when the page is written."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import TYPE_CHECKING, Any, ClassVar

import pandas as pd

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure as Canvas
else:
    # matplotlib is slow to import, and the terminal's summary draws nothing.
    Axes = Canvas = Any

HALF = 4.3


@dataclass(frozen=True)
class Heading:
    text: str


@dataclass(frozen=True)
class Note:
    """A paragraph that the reader should not miss."""

    text: str


@dataclass(frozen=True)
class Bullets:
    items: Sequence[str]


@dataclass(frozen=True, eq=False)
class Exhibit:
    """A table or a figure: it has a caption, and a file of its own beside the page."""

    kind: ClassVar[str]

    slug: str
    """A few words that say which exhibit it is. With the subset, they name its file."""
    title: str
    caption: str
    """How to read it."""
    _: KW_ONLY
    subset: str = ""
    """The set of inputs that it is about, if it is one of a series."""
    number: int | None = None

    @property
    def heading(self) -> str:
        return f"{self.kind} {self.number}. {self.title}" if self.number else self.title


@dataclass(frozen=True, eq=False)
class Table(Exhibit):
    kind: ClassVar[str] = "Table"

    frame: pd.DataFrame
    """What the reader sees. The index is not shown."""
    _: KW_ONLY
    data: pd.DataFrame | None = None
    """What the CSV file holds, where `frame` has turned the numbers into text."""
    bold: pd.DataFrame | None = None
    """True for each cell to stress, with the index and any of the columns of `frame`."""
    remarks: pd.DataFrame | None = None
    """Small print under a cell, laid out like `bold`."""
    stacked: bool = False
    """Whether intervals stand under their figures, to save width."""
    digits: int = 2
    folded: bool = False
    """Closed until the reader opens it."""
    from_cohort: bool = True
    """False if it owes nothing to the cohort, so that it is never marked as synthetic."""

    def text(self) -> pd.DataFrame:
        """Each cell as it is shown."""
        cells = [
            [as_text(cell, self.digits) for cell in row] for row in self.frame.to_numpy(object)
        ]
        return pd.DataFrame(cells, self.frame.index, self.frame.columns, dtype=object)


@dataclass(frozen=True)
class Hover:
    """Text that the page shows when the reader selects a point of a figure."""

    axes: Axes
    x: float
    y: float
    text: str
    radius: float = 6
    """In points."""


@dataclass(frozen=True, eq=False)
class Figure(Exhibit):
    kind: ClassVar[str] = "Figure"

    draw: Callable[[Canvas], Iterable[Hover] | None]
    """Draws on an empty canvas, perhaps in another process."""
    _: KW_ONLY
    size: tuple[float, float] = (9, 4)
    """In inches. Nine fill the width of the page, and `HALF` fits a phone or half the page."""


@dataclass(frozen=True)
class Spot:
    """A hover area, in percent of the picture's size from its top left corner."""

    left: float
    top: float
    width: float
    text: str


@dataclass(frozen=True)
class Picture:
    png: bytes
    pdf: bytes
    spots: list[Spot]


Block = str | Heading | Note | Bullets | Table | Figure


@dataclass(frozen=True)
class Section:
    """A titled part of the page. One with no blocks is left out."""

    title: str
    blocks: Sequence[Block]
    aside: Sequence[Table] = ()
    """Small tables that stand beside the blocks on a wide screen."""
    folded: bool = False
    """Closed until the reader opens it."""

    @property
    def exhibits(self) -> list[Exhibit]:
        return [block for block in (*self.blocks, *self.aside) if isinstance(block, Exhibit)]


def as_text(value: object, digits: int = 2) -> str:
    """A cell's text. An undefined value is a dash, never a zero."""
    if pd.isna(value):
        return "\N{EN DASH}"
    return f"{value:z.{digits}f}".replace("inf", "∞") if isinstance(value, float) else str(value)
