"""What a process may take. Nothing heavy is imported, so that this can come before NumPy."""

import gc
import sys

# Libraries read these as they load. One thread each: the processes fill the cores, a sum's order
# cannot vary with --jobs, and OpenBLAS keeps no buffer for every core of a large machine.
FRUGAL_ENVIRONMENT = {
    "OMP_NUM_THREADS": "1",
    "OPENBLAS_NUM_THREADS": "1",
    "MKL_NUM_THREADS": "1",
    "VECLIB_MAXIMUM_THREADS": "1",
    # Arrow's own allocator reserves a gigabyte of addresses, which counts against `ulimit -v`.
    "ARROW_DEFAULT_MEMORY_POOL": "system",
}

LEAST_ADDRESS_SPACE = 1_500 * 2**20
"""Bytes. With much less, a library ends the process as it loads, and Python cannot say why."""


def collect_less_often() -> None:
    """At the default pace, the garbage collector takes a tenth of the time of importing."""
    gc.set_threshold(50_000)


def address_space_shortage() -> str | None:
    """Why this process has too little memory to start on a study, or None if it has enough."""
    if sys.platform == "win32":
        return None
    import resource

    limit, _ = resource.getrlimit(resource.RLIMIT_AS)
    if limit == resource.RLIM_INFINITY or limit >= LEAST_ADDRESS_SPACE:
        return None
    return (
        f"Memory is limited to {limit >> 20:,} MB for each process, and osa-bridge needs "
        f"{LEAST_ADDRESS_SPACE >> 20:,} MB or more. Raise `ulimit -v`, or ask for more memory "
        "for the job."
    )
