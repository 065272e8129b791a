"""Which inputs a model relies on: how far its AUC on unseen rows falls when one is shuffled."""

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from osa_bridge.results.metrics import auc

if TYPE_CHECKING:
    from osa_bridge.modelling.model import Model

MOST_ROWS = 1_000
"""Of one split's test rows."""
_SHUFFLED_ROWS = 200
"""A smaller test set is shuffled several times, to reach about this many rows for each input."""
_CELLS_AT_ONCE = 500_000


def reliance(model: "Model", filled: pd.DataFrame, outcome: np.ndarray) -> pd.Series:
    """The fall for each column, averaged over the cuts that part these rows."""
    cuts = [cut for cut in range(outcome.max()) if outcome.min() <= cut]
    rng, repeats = np.random.default_rng(model.seed), max(1, _SHUFFLED_ROWS // len(filled))
    values = filled.to_numpy(float)

    def aucs(copies: np.ndarray) -> np.ndarray:
        rows = pd.DataFrame(copies.reshape(-1, values.shape[1]), columns=filled.columns, copy=False)
        risks = model.predict_filled(rows).reshape(len(copies), len(values), -1)
        return np.mean([auc(outcome > cut, risks[..., cut]) for cut in cuts], axis=0)

    def shuffled(columns: np.ndarray) -> np.ndarray:
        copies = np.tile(values, (len(columns), 1, 1))
        for copy, column in zip(copies, columns, strict=True):
            copy[:, column] = values[rng.permutation(len(values)), column]
        return copies

    each = np.repeat(np.arange(values.shape[1]), repeats)
    batches = np.array_split(each, min(len(each), 1 + len(each) * values.size // _CELLS_AT_ONCE))
    after = np.concatenate([aucs(shuffled(batch)) for batch in batches])
    return pd.Series(aucs(values[None]) - after.reshape(-1, repeats).mean(axis=1), filled.columns)
