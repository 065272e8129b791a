"""Turning a figure into its PNG and PDF files."""

import warnings
from io import BytesIO

import matplotlib.style
from matplotlib.axis import Axis
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.backends.backend_pdf import FigureCanvasPdf
from matplotlib.figure import Figure as Canvas
from PIL import Image

from osa_bridge.report import style
from osa_bridge.report.blocks import Figure, Hover, Picture, Spot

SYNTHETIC = "Synthetic data: no real subjects"
_FOOTER_INCHES = 0.16


def _spot(canvas: Canvas, hover: Hover) -> Spot:
    x, y = (hover.axes.transData - canvas.transFigure).transform((hover.x, hover.y))
    width = 2 * hover.radius / 72 / canvas.get_figwidth()
    return Spot(100 * x, 100 * (1 - y), 100 * width, hover.text)


def _pin_label(canvas: Canvas, axis: Axis) -> None:
    """Keep the label where it is. Placing it means measuring every tick label again."""
    x, y = (axis.label.get_transform() - canvas.transFigure).transform(axis.label.get_position())
    axis.set_label_coords(x, y, canvas.transFigure)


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
        scales = [axis for axes in canvas.axes for axis in (axes.xaxis, axes.yaxis)]
        for axis in scales:
            if not axis.get_label_text():
                axis.label.set_visible(False)
                axis.set_label_coords(0, 0)
        agg.draw()
        png, pdf = BytesIO(), BytesIO()
        pixels = Image.frombuffer("RGBA", agg.get_width_height(), agg.buffer_rgba())
        pixels.convert("RGB").save(png, "png", compress_level=3, dpi=(canvas.dpi, canvas.dpi))
        spots = [_spot(canvas, hover) for hover in hovers]
        # The layout is the slow part of a drawing, and the PDF can reuse it.
        canvas.set_layout_engine(None)
        for axis in scales:
            _pin_label(canvas, axis)
        metadata = {"Title": figure.heading, "CreationDate": None}
        FigureCanvasPdf(canvas).print_figure(pdf, format="pdf", metadata=metadata)
    return Picture(png.getvalue(), pdf.getvalue(), spots)
