"""The margins of `compare`. Each method's tolerance is in `modelling.parity_rules`."""

MARGIN = 0.125
"""The largest energy distance from R, in units of R's distance from itself, that is equivalent.

It is reached by moving R's answers by about half of their own standard deviation.
"""
VARIANCE_MARGIN = 1.5
"""The largest factor between two imputers' variances between imputations that is equivalent."""
SMALLEST_SPREAD = 1e-3
"""R's distance from itself counts as at least this, where its seeds all but agree."""
ERROR_RATE = 0.01
"""One-sided, at each look."""
CLEAR_MISS = 100
"""An exact match counts only where each control is this many tolerances from R.

Then an error of 1% in what R's answer has beyond the control's is still seen.
"""
SAME_SEEDS = 2
"""How many seeds must give R's very answer, on each trial, for a random method to be exact."""
LOOKS = (10, 20, 40, 80, 160)
"""After how many seeds the equivalence test is read."""
RECORDED_SEEDS = 40
"""A recording holds this many for a random method, or more if its own comparison drew more."""

RUNS_MARGIN = 1.0
"""Two runs are equivalent if they differ by less than the reference differs between splits."""
REIMPUTATIONS = 2
"""How many more imputations measure R's own spread, for runs whose imputers drew apart."""
REIMPUTED_MARGIN = 1.15
"""The largest factor, either way, between that spread and the candidate's distance from R.

Filling in R's mean answer is too close, by a factor of the square root of 2.
"""
