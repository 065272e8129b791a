"""Drawing figures in two processes. Nothing heavy is imported, so the second can start early."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any

from osa_bridge.execution.workers import Workers, load

if TYPE_CHECKING:
    from osa_bridge.report.blocks import Figure, Picture

Submit = Callable[..., Future[Any]]

LIBRARIES = ("osa_bridge.report.drawing", "osa_bridge.report.outline")
MAPPER_LIBRARIES = ("osa_bridge.explore.mapper_layout", "scipy.optimize")
"""Worth loading early in a process that would otherwise wait for the sections."""


def second_process(workers: Workers) -> Submit:
    """Have one of this machine's workers load what drawing needs. Gives the way to call on it."""
    loading = workers.submit(load, LIBRARIES)

    def submit(*call: Any) -> Future[Any]:
        # A busy worker would be passed over for a new one.
        loading.exception()
        return workers.submit(*call)

    return submit


def _render(figure: "Figure", synthetic: bool) -> "Picture":
    from osa_bridge.report.drawing import render

    return render(figure, synthetic)


def _draw_unclaimed(
    figures: Sequence["Figure"], synthetic: bool, claims: Path
) -> dict[int, "Picture"]:
    """The pictures of the figures that no other process has begun, the largest first."""
    pictures = {}
    for place in sorted(range(len(figures)), key=lambda place: figures[place].size, reverse=True):
        try:
            (claims / str(place)).mkdir()
        except FileExistsError:
            continue
        pictures[place] = _render(figures[place], synthetic)
    return pictures


@contextmanager
def drawing(
    figures: Sequence["Figure"], synthetic: bool, submit: Submit | None
) -> Iterator[dict["Figure", "Picture"]]:
    """Gives a dictionary that holds every figure's picture once the block has ended.

    The second process draws during the block, and this one joins it afterwards.
    """
    pictures: dict[Figure, Picture] = {}
    with TemporaryDirectory(ignore_cleanup_errors=True) as claims:
        task = figures, synthetic, Path(claims)
        elsewhere = submit(_draw_unclaimed, *task) if submit and figures else None
        yield pictures
        drawn = _draw_unclaimed(*task) if figures else {}
        if elsewhere and not elsewhere.exception():
            drawn |= elsewhere.result()
    for place, figure in enumerate(figures):
        # The second process may have been killed. An error of its own is met again here.
        pictures[figure] = drawn.get(place) or _render(figure, synthetic)
