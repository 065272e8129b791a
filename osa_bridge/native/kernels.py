"""How numba compiles the functions that allocate nothing.

A `kernel` rounds as written, which following R's ties needs. A `fastmath_kernel` may reorder sums
and fuse products, so that its loops use vector instructions; infinities and NaN keep their meaning.
The `inlined` forms are compiled into the loops that call them.
"""

from collections.abc import Callable
from typing import Any

from numba import njit

_Decorator = Callable[[Callable[..., Any]], Any]
_EXACT: dict[str, Any] = {
    "cache": True,
    "nogil": True,
    "error_model": "numpy",
    "no_cfunc_wrapper": True,
    # Private to numba. Without it, each array passed costs a reference count.
    "_nrt": False,
}
_FAST: dict[str, Any] = _EXACT | {"fastmath": {"reassoc", "contract"}}

kernel: _Decorator = njit(**_EXACT)
inlined: _Decorator = njit(**_EXACT, forceinline=True)
view: _Decorator = njit(inline="always")
"""For a one-liner that returns part of an array, as no kernel may. Its callers get a copy of it."""
fastmath_kernel: _Decorator = njit(**_FAST)
fastmath_inlined: _Decorator = njit(**_FAST, forceinline=True)
