"""What a method that uses every subject at once is given."""

from dataclasses import dataclass

import pandas as pd

from osa_bridge.cohort.model import Cohort
from osa_bridge.results.manifest import Settings


@dataclass(frozen=True)
class Inputs:
    """One subset of the cohort, for a clustering or an exploration."""

    method: str
    subset: str
    cohort: Cohort
    """The analysed subjects, with the subset's variables."""
    labelled: Cohort
    """The same, with the subjects who have too many blanks to analyse."""
    filled: pd.DataFrame
    """The scores with their blanks imputed. The standard protocol numbers nominal levels from 0."""
    settings: Settings
