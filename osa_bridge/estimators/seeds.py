"""What a `random_state` means, in both engines: R's `set.seed`, or a stream that goes on."""

import secrets
import zlib
from numbers import Integral
from typing import Protocol, runtime_checkable

import numpy as np
from numpy.typing import NDArray

from osa_bridge.errors import InputError

LARGEST_SEED = 2**31 - 1
"""R's largest integer."""


@runtime_checkable
class Resumable(Protocol):
    """A random stream that can be handed to R and taken back, as `native.Stream` can."""

    random_seed: NDArray[np.int32]
    """R's `.Random.seed`."""


Seed = int | Resumable
RandomState = Seed | None


def resolve_seed(random_state: RandomState) -> Seed:
    """The argument for R's `set.seed`, a fresh one for None, or the stream to draw from."""
    if random_state is None:
        return secrets.randbits(31)
    if isinstance(random_state, Integral) and abs(int(random_state)) <= LARGEST_SEED:
        return int(random_state)
    if isinstance(random_state, Resumable):
        return random_state
    raise InputError(
        f"The seed {random_state!r} is not an R integer. "
        f"Use a whole number within ±{LARGEST_SEED}, or a native.Stream."
    )


def lasting_seed(seed: Seed) -> int:
    """A number that a model can keep for later draws. A stream gives one without moving."""
    return seed if isinstance(seed, int) else zlib.crc32(seed.random_seed.astype("<i4").data) >> 1
