"""How the subjects of a second cohort differ from the study's, input by input."""

import numpy as np
import pandas as pd

from osa_bridge.results.measures import FEWEST_OF_A_CLASS


def _summary(values: pd.Series, groups: pd.Series, *, share: bool) -> tuple[float, float]:
    """The mean and the variance, unless they would tell of just a few subjects."""
    given = values.dropna()
    parts = given if share else np.zeros(len(given))
    if given.empty or groups[given.index].groupby(parts).nunique().min() < FEWEST_OF_A_CLASS:
        return np.nan, np.nan
    return given.mean(), given.var(ddof=0 if share else 1)


def compare_column(
    study: pd.Series, new: pd.Series, groups: tuple[pd.Series, pd.Series], *, share: bool
) -> dict[str, object]:
    """The two means, or shares of ones, and the new one's excess in standard deviations."""
    (before, its), (after, others) = (
        _summary(values, of, share=share) for values, of in zip((study, new), groups, strict=True)
    )
    with np.errstate(divide="ignore"):
        difference = 0.0 if after == before else (after - before) / np.sqrt((its + others) / 2)
    return {
        "measure": "share" if share else "mean",
        "study": before,
        "new": after,
        "difference": difference,
        "study_blank": study.isna().mean(),
        "new_blank": new.isna().mean(),
    }
