"""An R value held in Python, as R holds it: a type, a flat vector and attributes. Needs no R.

Everything that crosses takes this form on the way, and so does whatever is compared or recorded.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

Type = Literal["NULL", "logical", "integer", "double", "complex", "character", "list", "serialized"]
DTYPES = {"logical": np.int32, "integer": np.int32, "double": np.float64, "complex": np.complex128}

NA_INTEGER = -(2**31)
_NA_MARK = 1954
NA = np.array(0x7FF8 << 48 | _NA_MARK, dtype=np.uint64).view(np.float64).item()
"""R's missing number. It is a NaN with a mark in its low bits, so NumPy takes it for any NaN."""


def is_na(numbers: ArrayLike) -> NDArray[np.bool_]:
    """Which numbers are R's `NA`, as distinct from the `NaN` of an undefined result.

    Parameters
    ----------
    numbers : array-like of float

    Examples
    --------
    >>> is_na([1.0, NA, float("nan")]).tolist()
    [False, True, False]
    """
    floats = np.asarray(numbers, dtype=np.float64)
    return np.isnan(floats) & (floats.view(np.uint64) & 0xFFFFFFFF == _NA_MARK)


@dataclass(frozen=True, eq=False, slots=True)
class Value:
    type: Type
    data: Any = ()
    """By columns: an array of DTYPES, a list of str and None, a list of values, or bytes."""
    attributes: Mapping[str, "Value"] = field(default_factory=dict)

    def attribute(self, name: str) -> Any:
        return self.attributes[name].data if name in self.attributes else None

    def inherits(self, name: str) -> bool:
        return name in (self.attribute("class") or ())

    @property
    def shape(self) -> tuple[int, ...]:
        dim = self.attribute("dim")
        return (len(self.data),) if dim is None else tuple(dim.tolist())

    @property
    def labels(self) -> tuple[list[str] | None, ...]:
        """The names along each axis."""
        if dimnames := self.attribute("dimnames"):
            return tuple(axis.data or None for axis in dimnames)
        return (self.attribute("names"),) if len(self.shape) == 1 else (None,) * len(self.shape)

    def having(self, attributes: Mapping[str, "Value"]) -> "Value":
        return Value(self.type, self.data, {**self.attributes, **attributes})

    def to_json(self) -> list[Any]:
        """Plain lists. Numbers are kept as their bytes, to the last bit and NA apart from NaN."""
        if self.type == "list":
            data: Any = [item.to_json() for item in self.data]
        elif self.type in DTYPES or self.type == "serialized":
            data = bytes(self.data).hex()
        else:
            data = list(self.data)
        return [self.type, data, {name: each.to_json() for name, each in self.attributes.items()}]

    @classmethod
    def from_json(cls, parts: Sequence[Any]) -> "Value":
        kind, data, attributes = parts
        if kind == "list":
            data = [cls.from_json(item) for item in data]
        elif kind == "serialized":
            data = bytes.fromhex(data)
        elif kind in DTYPES:
            data = np.frombuffer(bytes.fromhex(data), DTYPES[kind])
        return cls(kind, data, {name: cls.from_json(each) for name, each in attributes.items()})


NULL = Value("NULL")


def strings(*texts: str | None) -> Value:
    return Value("character", list(texts))


def integers(numbers: ArrayLike) -> Value:
    return Value("integer", np.asarray(numbers, dtype=np.int32))
