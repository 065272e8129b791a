"""The paper's numbers for the report's tables and figures."""

from dataclasses import replace
from itertools import groupby
from math import inf
from typing import Any

from osa_bridge.report.blocks import Exhibit, Section
from osa_bridge.report.view import RunView

SUBSETS = ("survey", "craniofacial", "combined")
_BY_DISTANCE = dict(zip(SUBSETS, (12, 13, 14), strict=True))
NUMBERS: dict[tuple[str, str], int | dict[str, int]] = {
    ("Table", "parameters"): 1,
    ("Table", "by answer"): 2,
    ("Table", "merged"): 2,
    ("Table", "performance"): dict(zip(SUBSETS, (3, 5, 7), strict=True)),
    ("Table", "ari"): dict(zip(SUBSETS, (4, 6, 8), strict=True)),
    ("Table", "distributions"): 9,
    ("Table", "dbscan eps"): 10,
    ("Table", "clustering parameters"): 11,
    ("Table", "f1 by distance"): _BY_DISTANCE,
    ("Table", "ari by distance"): _BY_DISTANCE,
    ("Figure", "distributions"): 2,
    ("Figure", "total"): 3,
    ("Figure", "networks"): 4,
    ("Figure", "mapper"): 5,
    ("Figure", "svd"): 6,
    ("Figure", "importance"): {"combined": 7, "survey": 8},
    ("Figure", "kernel pca"): 9,
    ("Figure", "density and distances"): 10,
    ("Figure", "distance distributions"): 11,
}


def _series(block: object) -> tuple[str, str]:
    return (block.kind, block.slug) if isinstance(block, Exhibit) else ("", "")


def numbered(block: Any, view: RunView) -> Any:
    """The block with its number. Subsets of other names than the paper's take them in order."""
    number, subsets = NUMBERS.get(_series(block)), view.settings.subsets
    if isinstance(number, dict):
        own = dict(zip(subsets, number.values(), strict=False))
        number = (own if set(SUBSETS).isdisjoint(subsets) else number).get(block.subset)
    return replace(block, number=number) if number else block


def number_section(section: Section, view: RunView) -> Section:
    """The section with its exhibits numbered, and each series in the order of its numbers."""
    blocks = []
    for _, series in groupby((numbered(block, view) for block in section.blocks), _series):
        blocks += sorted(series, key=lambda block: getattr(block, "number", None) or inf)
    return replace(section, blocks=blocks)
