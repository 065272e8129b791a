"""Made-up subjects whose risks a run stores, to tell later whether a refit is the same model."""

import numpy as np
import pandas as pd

PROBES = 24


def probe_rows(answers: pd.DataFrame) -> pd.DataFrame:
    """Rows that mix the subjects' answers, since many a model knows its own rows by heart.

    The rule is part of the run folder's format, so it draws on no random generator.
    """
    rows = np.arange(PROBES)
    columns = {}
    for place, (name, column) in enumerate(answers.items()):
        donors = (7_919 * rows * (place % 3 + 1) + 104_729 * place) % len(answers)
        # A few rows get a blank, so that the imputer is probed too.
        blank = (rows == place) & (place < min(4, answers.shape[1] - 1))
        columns[name] = column.iloc[donors].reset_index(drop=True).mask(blank)
    return pd.DataFrame(columns)
