"""Parameters with a value for each class or column, given in order or by label."""

from collections.abc import Hashable, Mapping, Sequence
from typing import Any

import pandas as pd

from osa_bridge.errors import InputError
from osa_bridge.wording import listing


def in_order_of(labels: Sequence[Hashable], name: str, given: Any) -> Any:
    """A mapping's or Series' values, in the order of `labels`. Anything else is left as it is.

    `value_counts` sorts by frequency, so reading a Series by position would mix up the classes.
    """
    if not isinstance(given, Mapping | pd.Series):
        return given
    keys, values = list(given.keys()), [value for _, value in given.items()]
    if len(set(keys)) == len(keys) == len(labels) and set(keys) == set(labels):
        by_label = dict(zip(keys, values, strict=True))
        return [by_label[label] for label in labels]
    if isinstance(given, pd.Series) and keys in (list(labels), list(range(len(labels)))):
        return values
    raise InputError(
        f"{name} has the labels {listing(map(repr, keys))}. "
        f"Give one for each of {listing(map(repr, labels))}."
    )
