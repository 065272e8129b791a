"""Ctrl-C during a call into R. Import this only once R has started.

Python runs its signal handlers whenever R polls for events. In rpy2's own callback for that, the
KeyboardInterrupt is printed and lost. This one stops R, and keeps the exception for the caller.
rpy2 has no public way to replace that callback, which is why its version is bounded.
"""

import os

from rpy2.rinterface_lib.openrlib import ffi, rlib

_raised: list[BaseException] = []


def _stop_r(kind: type, exception: BaseException, traceback: object) -> None:
    _raised.append(exception)
    rlib.R_interrupts_pending = 1


def raise_if_interrupted() -> None:
    if _raised:
        exception = _raised[0]
        _raised.clear()
        rlib.R_interrupts_pending = 0
        raise exception


if os.name == "posix":  # R for Windows has no such hook.
    _poll = ffi.callback("void(void)", lambda: None, onerror=_stop_r)
    rlib.ptr_R_ProcessEvents = _poll
