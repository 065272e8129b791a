"""Turning a figure into its PNG and PDF files."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from io import BytesIO

import matplotlib.style
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure as Canvas
from PIL import Image

from osa_bridge.execution.runner import completed
from osa_bridge.execution.workers import local_workers
from osa_bridge.report import style
from osa_bridge.report.blocks import Figure, Hover

SYNTHETIC = "Synthetic data: no real subjects"
_FOOTER_INCHES = 0.16
_FIGURES_WORTH_A_PROCESS = 5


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


def _spot(canvas: Canvas, hover: Hover) -> Spot:
    x, y = (hover.axes.transData - canvas.transFigure).transform((hover.x, hover.y))
    width = 2 * hover.radius / 72 / canvas.get_figwidth()
    return Spot(100 * x, 100 * (1 - y), 100 * width, hover.text)


def render(figure: Figure, synthetic: bool) -> Picture:
    # Starting from the defaults keeps a user's matplotlibrc out of the report.
    with matplotlib.style.context(["default", style.RC]), warnings.catch_warnings():
        # A letter that the font lacks shows as a box, which is warning enough.
        warnings.filterwarnings("ignore", "Glyph .* missing from font")
        canvas = Canvas(figsize=figure.size, layout="constrained")
        agg = FigureCanvasAgg(canvas)
        if synthetic:
            footer = _FOOTER_INCHES / figure.size[1]
            canvas.set_layout_engine("constrained", rect=(0, footer, 1, 1 - footer))
            canvas.text(0.995, footer / 4, SYNTHETIC, ha="right", size=8, color=style.GREY)
        hovers = list(figure.draw(canvas) or ())
        agg.draw()
        png, pdf = BytesIO(), BytesIO()
        pixels = Image.frombuffer("RGBA", agg.get_width_height(), agg.buffer_rgba())
        pixels.convert("RGB").save(png, "png", compress_level=3, dpi=(canvas.dpi, canvas.dpi))
        spots = [_spot(canvas, hover) for hover in hovers]
        # The layout is the slow part of a drawing, and the PDF can reuse it.
        canvas.set_layout_engine(None)
        canvas.savefig(pdf, format="pdf", metadata={"Title": figure.heading, "CreationDate": None})
    return Picture(png.getvalue(), pdf.getvalue(), spots)


def render_all(figures: Sequence[Figure], synthetic: bool, jobs: int) -> list[Picture]:
    workers = min(jobs, len(figures) // _FIGURES_WORTH_A_PROCESS)
    if workers < 2:
        return [render(figure, synthetic) for figure in figures]
    calls = {figure: partial(render, figure, synthetic) for figure in figures}
    with local_workers(workers) as pool:
        drawn = dict(completed(calls, pool))
    return [drawn[figure].result() for figure in figures]
