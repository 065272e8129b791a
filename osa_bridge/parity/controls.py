"""Answers that are known to be no port's. A pass counts only where the same check fails them."""

from collections.abc import Callable, Iterator

import numpy as np

from osa_bridge.estimators.base import Floats, second_of_two
from osa_bridge.parity.answers import standardised
from osa_bridge.parity.trials import Trial
from osa_bridge.parity.verdicts import Finding

Control = Callable[[Floats, int], Floats]
"""A wrong answer, from R's answer and the number of its seed."""

LABELS = "class labels in place of probabilities"
NO_INPUTS = "a model that ignores its inputs"
RANDOM_DONORS = "an imputer that picks random donors"
_CURES = {
    LABELS: "Predict rows nearer the boundary. To compare labels alone, use assert_same.",
    NO_INPUTS: "Use columns that predict the outcome, or a smaller penalty.",
    RANDOM_DONORS: "Use columns that predict each other, and far fewer of them than rows.",
}


def unproven(control: str) -> Finding:
    """What takes the place of a pass."""
    summary = f"They agree, but here the check cannot tell the reference from {control}."
    return Finding("not_comparable", summary, cure=_CURES[control])


def random_donors(X: Floats, seed: int) -> Floats:
    """X with each blank filled by any observed value of its column."""
    random, filled = np.random.default_rng(seed), X.copy()
    for column, blank in zip(filled.T, np.isnan(X).T, strict=True):
        if not blank.all():
            column[blank] = random.choice(column[~blank], blank.sum())
    return filled


def controls(trial: Trial) -> Iterator[tuple[str, Control]]:
    """Each control for this kind of method, with its description."""
    if trial.kind == "classifier":
        shares = second_of_two(np.bincount(trial.outcome.codes) / len(trial.X))
        yield LABELS, lambda theirs, _: theirs.round()
        yield NO_INPUTS, lambda theirs, _: np.resize(shares, theirs.shape)
    elif trial.kind == "regressor":
        y = np.asarray(trial.case[1], dtype=float)
        yield NO_INPUTS, lambda theirs, _: np.full_like(theirs, y.mean() / (y.std() or 1))
    elif trial.kind == "imputation":
        X, tables = standardised(X := trial.numbers(trial.X), X), trial.parameters.get("m", 1)

        def drawn(_: Floats, number: int) -> Floats:
            seeds = range(number * tables, (number + 1) * tables)
            return np.concatenate([random_donors(X, seed)[np.isnan(X)] for seed in seeds])

        yield RANDOM_DONORS, drawn
