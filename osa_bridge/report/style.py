"""The one look of every figure. The colours are Okabe and Ito's, safe for colour-blind readers."""

import textwrap
from typing import Any

BLUE, ORANGE, GREEN, RED = "#0072B2", "#E69F00", "#009E73", "#D55E00"
PURPLE, SKY, YELLOW, BLACK = "#CC79A7", "#56B4E9", "#F0E442", "#1A1A1A"
GREY, PALE = "#767676", "#E4E4E4"
PALETTE = (BLUE, ORANGE, GREEN, RED, PURPLE, SKY, BLACK, YELLOW)
CASE, CONTROL = ORANGE, BLUE
GROUP_COLOURS = {"positive": CASE, "negative": CONTROL}
MARKERS = "osD^vPX*"
COLORMAP = "cividis"

RC: dict[Any, Any] = {
    # A label such as $x_1$ is somebody's column name, not a formula.
    "text.parse_math": False,
    # Fitting letters to the pixel grid takes a tenth of the time, and gains nothing at this size.
    "text.hinting": "no_hinting",
    "font.family": "DejaVu Sans",
    "font.size": 9,
    "text.color": BLACK,
    # No title has to dodge a tick, and checking that measures every tick label.
    "axes.titley": 1.0,
    "axes.titlesize": 10,
    "axes.titleweight": "bold",
    "axes.edgecolor": GREY,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
    "axes.prop_cycle": f"cycler(color={list(PALETTE)})",
    "grid.color": PALE,
    "xtick.color": GREY,
    "ytick.color": GREY,
    "xtick.labelcolor": BLACK,
    "ytick.labelcolor": BLACK,
    "legend.frameon": False,
    "image.cmap": COLORMAP,
    "figure.dpi": 150,
}


def class_colours(classes: int) -> list[Any]:
    """For cases and controls, or for grades from low to high."""
    from matplotlib import colormaps

    ramp = [colormaps["plasma"](0.88 * step / (classes - 1)) for step in range(classes)]
    return ramp if classes > 2 else [CASE, CONTROL]


def shorten(label: str, width: int = 40) -> str:
    """A label on one line of at most `width` characters, keeping both of its ends."""
    label = " ".join(label.split())
    if len(label) <= width:
        return label
    # Items of one questionnaire often share their opening words.
    tail = width // 3
    return f"{label[: width - tail - 1]}…{label[-tail:]}"


def wrap(label: str, width: int = 28, lines: int = 2) -> str:
    """A label on a few short lines."""
    return textwrap.fill(label, width, max_lines=lines, placeholder="…")
