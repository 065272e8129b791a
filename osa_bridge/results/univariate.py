"""How well one input separates cases from controls."""

import numpy as np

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
