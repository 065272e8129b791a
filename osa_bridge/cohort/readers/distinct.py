"""Working on a column's distinct cells, which are far fewer than its rows."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from osa_bridge.cohort.cells import BLANKS, as_text


def distinct_texts(cells: pd.Series) -> tuple[np.ndarray, list[str]]:
    """Each row's place among the column's texts, and those texts. The last is the empty one."""
    try:
        places, values = pd.factorize(cells)
    except TypeError:  # A list in a cell has no hash.
        places, values = pd.factorize(cells.map(as_text))
    return places, [*map(as_text, values.tolist()), ""]


def for_each(cells: pd.Series, read: Callable[[str], Any], dtype: type = object) -> np.ndarray:
    """What `read` makes of each row's text."""
    places, texts = distinct_texts(cells)
    return np.array([read(text) for text in texts], dtype=dtype)[places]


def is_filled(cells: pd.Series) -> np.ndarray:
    return for_each(cells, lambda text: text.lower() not in BLANKS, bool)
