"""Running tasks in worker processes or on Dask, and keeping each result as it arrives."""
