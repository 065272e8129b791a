"""A NumPy array that remembers what R knew about it."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from osa_bridge.r.values import Type

Labels = tuple[list[str] | None, ...]


class RArray(np.ndarray):
    """An R vector or matrix that has names, or that holds integers or logicals with an NA.

    It is indexed by position, as any array is, or by name. What is computed from it has no names.

    Attributes
    ----------
    names : tuple
        For each axis, its list of names or None.
    r_type : str
        The type that it had in R, and has again when passed back.

    Examples
    --------
    >>> table = r.session.evaluate("coef(summary(lm(dist ~ speed, cars)))")
    >>> bool(table["speed", "Estimate"] == table[1, 0] == table.to_pandas().iloc[1, 0])
    True
    """

    names: Labels = ()
    r_type: Type | None = None

    @classmethod
    def of(cls, array: NDArray[Any], names: Labels, r_type: Type | None) -> "RArray":
        made = array.view(cls)
        made.names, made.r_type = names, r_type
        return made

    def to_pandas(self) -> pd.Series | pd.DataFrame:
        """A Series or DataFrame with the same names."""
        return (pd.Series if self.ndim == 1 else pd.DataFrame)(np.asarray(self), *self.names)

    def _position(self, axis: int, key: Any) -> Any:
        if not isinstance(key, str):
            return key
        names = (self.names[axis] if self.names else None) or []
        if key not in names:
            raise KeyError(key)
        return names.index(key)

    def __getitem__(self, key: Any) -> Any:
        keys = key if isinstance(key, tuple) else (key,)
        return np.asarray(self)[tuple(self._position(*each) for each in enumerate(keys))]

    def __array_wrap__(self, array: Any, context: Any = None, return_scalar: bool = False) -> Any:
        return array[()] if return_scalar else np.asarray(array)

    def __reduce__(self) -> tuple[Any, ...]:
        return RArray.of, (np.asarray(self), self.names, self.r_type)

    def __deepcopy__(self, memo: Any) -> "RArray":
        return RArray.of(np.array(self), self.names, self.r_type)

    def __repr__(self) -> str:
        is_labelled = any(self.names) and self.ndim <= 2
        return repr(self.to_pandas() if is_labelled else np.asarray(self))
