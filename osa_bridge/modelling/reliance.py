"""Which inputs a model relies on: how far its AUC on unseen rows falls when one is shuffled."""

import numpy as np
import pandas as pd

from osa_bridge.modelling.model import Model
from osa_bridge.results.metrics import auc

MOST_ROWS = 1_000
_SHUFFLED_ROWS = 200
"""A smaller test set is shuffled several times, to reach about this many rows for each input."""
_CELLS_AT_ONCE = 2_000_000


def reliance(model: Model, filled: pd.DataFrame, outcome: np.ndarray) -> pd.Series:
    """The fall for each column, averaged over the cuts that part these rows."""
    cuts = [cut for cut in range(outcome.max()) if outcome.min() <= cut]
    rng, repeats = np.random.default_rng(model.seed), max(1, _SHUFFLED_ROWS // len(filled))

    def aucs(copies: list[pd.DataFrame]) -> np.ndarray:
        risks = model.predict_filled(pd.concat(copies, ignore_index=True))
        risks = risks.reshape(len(copies), len(filled), -1)
        return np.mean([auc(outcome > cut, risks[..., cut]) for cut in cuts], axis=0)

    def shuffled(name: str) -> pd.DataFrame:
        copy = filled.copy()
        copy[name] = filled[name].array[rng.permutation(len(filled))]
        return copy

    names = np.repeat(filled.columns.to_numpy(), repeats)
    batches = np.array_split(names, min(len(names), 1 + len(names) * filled.size // _CELLS_AT_ONCE))
    after = np.concatenate([aucs(list(map(shuffled, batch))) for batch in batches])
    return pd.Series(aucs([filled]) - after.reshape(-1, repeats).mean(axis=1), filled.columns)
