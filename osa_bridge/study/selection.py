"""The method and subset that each split chooses, from what its training rows showed."""

import pandas as pd

from osa_bridge.cohort.model import Codebook
from osa_bridge.results.manifest import Settings


def largest_subset(codebook: Codebook, settings: Settings) -> str:
    return max(settings.subsets, key=lambda name: len(codebook.subsets[name]))


def ranked(fits: pd.DataFrame) -> pd.DataFrame:
    """Best first. An estimate that is not defined depends on where its solver stopped."""
    return fits.sort_values(
        ["defined", "held_out_auc", "method", "subset"], ascending=[False, False, True, True]
    )


def select(fits: pd.DataFrame, codebook: Codebook, settings: Settings) -> pd.Series:
    """True for one fit in each split: the primary one, or that with the best held-out AUC."""
    rivals = fits.dropna(subset="held_out_auc")
    if settings.primary:
        largest = largest_subset(codebook, settings)
        rivals = rivals[rivals["method"].eq(settings.primary) & rivals["subset"].eq(largest)]
    return pd.Series(fits.index.isin(ranked(rivals).drop_duplicates("split").index), fits.index)
