"""Turning a figure into its PNG and PDF files."""

import gc
import warnings
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future
from contextlib import contextmanager
from dataclasses import dataclass
from importlib import import_module
from io import BytesIO
from typing import Any

import matplotlib.style
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure as Canvas
from PIL import Image

from osa_bridge.execution.workers import local_workers
from osa_bridge.report import style
from osa_bridge.report.blocks import Figure, Hover

SYNTHETIC = "Synthetic data: no real subjects"
_FOOTER_INCHES = 0.16
_FIGURES_WORTH_SHARING = 6

Submit = Callable[..., Future[Any]]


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
        for spine in (spine for axes in canvas.axes for spine in axes.spines.values()):
            # The tick labels reach further, and measuring a spine places every tick again.
            spine.set_in_layout(False)
        agg.draw()
        png, pdf = BytesIO(), BytesIO()
        pixels = Image.frombuffer("RGBA", agg.get_width_height(), agg.buffer_rgba())
        pixels.convert("RGB").save(png, "png", compress_level=3, dpi=(canvas.dpi, canvas.dpi))
        spots = [_spot(canvas, hover) for hover in hovers]
        # The layout is the slow part of a drawing, and the PDF can reuse it.
        canvas.set_layout_engine(None)
        canvas.savefig(pdf, format="pdf", metadata={"Title": figure.heading, "CreationDate": None})
    return Picture(png.getvalue(), pdf.getvalue(), spots)


def _render_each(figures: Sequence[Figure], synthetic: bool) -> list[Picture]:
    # Drawing makes much garbage, and each collection would walk through every loaded library.
    gc.freeze()
    try:
        return [render(figure, synthetic) for figure in figures]
    finally:
        gc.unfreeze()


def _load() -> None:
    """A function of this module, so that a process which is sent it imports matplotlib too."""
    import_module("osa_bridge.report.outline")


@contextmanager
def second_process(jobs: int) -> Iterator[Submit | None]:
    """A process that starts now, while the sections are written, and then takes calls.

    Starting takes about as long as drawing half of a report, so a third would gain little.
    """
    if jobs < 2:
        yield None
        return
    with local_workers(1) as workers:
        loading = workers.submit(_load)

        def submit(*call: Any) -> Future[Any]:
            loading.result()
            return workers.submit(*call)

        yield submit


def render_all(figures: Sequence[Figure], synthetic: bool, submit: Submit | None) -> list[Picture]:
    if submit is None or len(figures) < _FIGURES_WORTH_SHARING:
        return _render_each(figures, synthetic)
    by_size = sorted(figures, key=lambda figure: figure.size)
    ours, theirs = by_size[::2], by_size[1::2]
    elsewhere = submit(_render_each, theirs, synthetic)
    pictures = _render_each(ours, synthetic) + elsewhere.result()
    drawn = dict(zip(ours + theirs, pictures, strict=True))
    return [drawn[figure] for figure in figures]
