"""How well one input separates cases from controls, or follows the grades."""

import numpy as np
import pandas as pd

from osa_bridge.results.discrimination import concordance
from osa_bridge.results.metrics import auc

_FOLDS = 5


def _held_out_excess(codes: np.ndarray, case: np.ndarray) -> np.ndarray:
    """Score each unordered answer by how much more often other cases gave it than controls.

    Scored on the same rows, any column with many answers would look strong.
    """
    fold = np.empty(len(case), dtype=int)
    fold[np.argsort(case, kind="stable")] = np.arange(len(case)) % _FOLDS
    excess = np.empty(len(case))
    for held_out in (fold == each for each in range(_FOLDS)):
        known = ~held_out
        surplus = np.bincount(codes[known], case[known] - case[known].mean(), codes.max() + 1)
        sizes = np.bincount(codes[known], minlength=len(surplus))
        excess[held_out] = (surplus / (sizes + 1))[codes[held_out]]
    return excess


def strength(values: np.ndarray, case: np.ndarray, *, ordered: bool) -> tuple[float, str]:
    """The AUC of one input, by its values or by its blanks if they tell more, and its pattern."""
    answered = ~np.isnan(values)
    by_blanks = answered[~case].mean() - answered[case].mean()
    group = "cases" if by_blanks > 0 else "controls"
    readings = [(0.5 + abs(by_blanks) / 2, f"blank more often in {group}")]
    # A pair with a blank is a tie, so that a handful of answers cannot top the list.
    if pairs := answered[case].mean() * answered[~case].mean():
        given, truth = values[answered], case[answered]
        if ordered:
            lead = float(auc(truth, given)) - 0.5
            lead, pattern = abs(lead), f"{'higher' if lead > 0 else 'lower'} in cases"
        else:
            excess = _held_out_excess(np.unique(given, return_inverse=True)[1], truth)
            lead, pattern = float(auc(truth, excess)) - 0.5, "answers differ"
        readings.append((0.5 + lead * pairs, pattern))
    best = max(readings, key=lambda reading: reading[0])
    return best if best[0] > 0.5 else (0.5, "no difference")


def trends(scores: pd.DataFrame, grades: pd.Series, groups: pd.Series) -> pd.DataFrame:
    """Each input's ordinal c, over all grades and over those above the lowest, with intervals.

    Blanks are left out. The inputs whose interval lies furthest from one half come first.
    """
    rows = []
    for _, values in scores.items():
        among = values.notna(), values.notna() & (grades > 0)
        found = (concordance(grades[each], values[each], groups[each]) for each in among)
        rows.append([number for estimate in found for number in estimate[:3]])
    columns = [name + end for name in ("c", "c_cases") for end in ("", "_low", "_high")]
    table = pd.DataFrame(rows, scores.columns, columns)
    surest = np.maximum(table["c_low"] - 0.5, 0.5 - table["c_high"])
    return table.iloc[np.argsort(-surest.to_numpy(), kind="stable")]
