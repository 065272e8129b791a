"""The figures that the paper prints. Its cohort is private, so these are all that we have of it."""

import numpy as np
import pandas as pd

from osa_bridge.resources import DATA

CLASSIFIERS = ("lda", "lr", "dt", "rf", "nnet", "svm", "knn", "gnb", "tan", "shnb")
PATIENTS, CONTROLS = 106, 67
FRIEDMAN = {"ppv": 0.017, "sensitivity": 0.005, "f1": 0.005}
"""The measures that it found significant; it gives no p for the others."""
TOTAL_EMD = 0.0415
CROSS_COUNTS = [[96, 23], [29, 25]]

CONTROL_AS_POSITIVE = ("lda", "lr", "rf", "nnet")
"""Rows whose columns fit one another only if a control counted as positive."""
F1_OF_CONTROLS = ("dt", "svm", "knn")
_OPPOSITE = {"ppv": "npv", "npv": "ppv", "sensitivity": "specificity", "specificity": "sensitivity"}


def table(name: str, dtype: type | None = None) -> pd.DataFrame:
    return pd.read_csv(DATA / "paper" / f"{name}.csv", dtype=dtype)


def means() -> pd.DataFrame:
    """Tables 3, 5 and 7: a row per subset and method, a column per measure."""
    return table("performance").pivot(index=["subset", "method"], columns="metric", values="mean")


def swapped_back(scores: pd.DataFrame) -> pd.DataFrame:
    """`means()` with OSA as the positive class in every row. F1 cannot be recovered."""
    rows = scores.index.isin(CONTROL_AS_POSITIVE, level="method")
    return pd.concat([scores[~rows], scores[rows].rename(columns=_OPPOSITE)]).drop(columns="f1")


def friedman_blocks(scores: pd.Series) -> np.ndarray:
    """What the paper gave to Friedman's test, from one column of `means()`."""
    cells = scores.to_dict()
    return np.array([[cells[s, m] for m in CLASSIFIERS] for s in ("survey", "craniofacial")])
