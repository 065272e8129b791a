"""How long a study's remaining tasks will take."""

from collections.abc import Sequence


def seconds_left(finished_at: Sequence[float], left: int, per_split: int) -> float | None:
    """From the pace of the later half of the tasks so far. None until a split's worth are done.

    The first tasks wait for libraries to load and kernels to compile. Those of one split differ a
    thousandfold in length, so the pace is taken over whole splits.
    """
    steps = len(finished_at) - 1
    recent = per_split * max(1, steps // 2 // per_split)
    if steps < recent:
        return None
    return left * (finished_at[-1] - finished_at[-1 - recent]) / recent
