"""From completed answers to the columns that a method is given."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any, Literal, Self

import numpy as np
import pandas as pd

from osa_bridge.cohort.model import FEWEST_DESCRIBED, Cohort, Variable
from osa_bridge.errors import NotEstimableError
from osa_bridge.modelling.protocols import Protocol

Encoding = Literal["numbers", "scaled", "mixed", "levels"]


@dataclass(frozen=True)
class Filled:
    """Numbers for the training rows and the new rows, with the same columns."""

    train: pd.DataFrame
    new: pd.DataFrame


@dataclass(frozen=True)
class Design:
    """All that one fit may see. The new rows come without their outcomes."""

    X: pd.DataFrame
    y: np.ndarray
    family: np.ndarray
    new: pd.DataFrame
    protocol: Protocol
    options: dict[str, Any] = field(default_factory=dict)
    """Estimator parameters that describe the columns, such as their levels."""

    def rows(self, mask: np.ndarray) -> Self:
        return replace(self, X=self.X[mask], y=self.y[mask], family=self.family[mask])

    def transformed(self, change: Callable[[pd.DataFrame], pd.DataFrame]) -> Self:
        return replace(self, X=change(self.X), new=change(self.new))


def indicator_codes(answers: pd.Series) -> dict[str, list[int]]:
    """Each indicator of a nominal item, with the positions, among the given answers, that it marks.

    Rare answers share one: they cannot be estimated alone, and naming one may name a subject.
    """
    counts = answers.cat.remove_unused_categories().value_counts(sort=False)
    columns: dict[str, list[int]] = {}
    for code, (level, count) in enumerate(counts.items()):
        shown = level if count >= FEWEST_DESCRIBED else "(a rare answer)"
        columns.setdefault(f"{answers.name} = {shown}", []).append(code)
    return columns


def _numbers(design: Design, cohort: Cohort) -> Design:
    if not design.protocol.leak_free:
        return design
    nominal = {
        variable.name: indicator_codes(cohort.answers[variable.name])
        for variable in cohort.variables
        if variable.kind == "nominal" and variable.name in design.X
    }

    def with_indicators(frame: pd.DataFrame) -> pd.DataFrame:
        # The first answer is the reference: its indicator would make the columns collinear.
        indicators = [
            frame[name].isin(codes).astype(float).rename(column)
            for name, columns in nominal.items()
            for column, codes in list(columns.items())[1:]
        ]
        return pd.concat([frame.drop(columns=list(nominal)), *indicators], axis=1)

    design = design.transformed(with_indicators)
    varying = design.X.columns[np.ptp(design.X.to_numpy(), axis=0) > 0]
    if varying.empty:
        raise NotEstimableError("Every column is constant in the training rows.")
    return design.transformed(lambda frame: frame[varying])


def _scaled(design: Design, cohort: Cohort) -> Design:
    if not design.protocol.leak_free:
        return design
    design = _numbers(design, cohort)
    centre, spread = design.X.mean(), design.X.std()
    return design.transformed(lambda frame: (frame - centre) / spread)


def _possible_values(design: Design, variable: Variable) -> list[float] | None:
    if variable.kind == "continuous":
        return None
    if design.protocol.leak_free:
        return np.unique(design.X[variable.name]).tolist()
    return [float(code) for code in range(len(variable.levels))]


def _mixed(design: Design, cohort: Cohort) -> Design:
    levels = [_possible_values(design, v) for v in cohort.variables if v.name in design.X]
    new = design.new.to_numpy(copy=True)
    for column, values in zip(new.T, levels, strict=True):
        # An answer that no training subject gave counts as the nearest one that somebody did.
        if values is not None:
            column[:] = np.take(values, np.abs(column[:, None] - values).argmin(axis=1))
    nearest = pd.DataFrame(new, index=design.new.index, columns=design.new.columns)
    return replace(design, new=nearest, options={"levels": levels})


def _cut(design: Design, variable: Variable) -> float:
    """The lowest value that counts as high."""
    if variable.cut is not None and not design.protocol.leak_free:
        return variable.cut
    values = design.X[variable.name]
    above = values[values > values.median()]
    return float(above.min() if len(above) else values.max())


def _named_groups(design: Design, cohort: Cohort) -> list[dict[str, list[int]]]:
    position = {name: index for index, name in enumerate(design.X)}
    return [
        {role: [position[name] for name in names] for role, names in group.model_dump().items()}
        for group in cohort.codebook.latent_groups.values()
        if position.keys() >= {*group.modal, *group.crossed}
    ]


def _levels(design: Design, cohort: Cohort) -> Design:
    design = _mixed(design, cohort)
    cuts = {
        variable.name: _cut(design, variable)
        for variable in cohort.variables
        if variable.kind == "continuous" and variable.name in design.X
    }

    def discretised(frame: pd.DataFrame) -> pd.DataFrame:
        frame = frame.copy()
        for name, cut in cuts.items():
            frame.loc[:, name] = frame[name].ge(cut).astype(float)
        return frame

    options: dict[str, Any] = {"levels": [v or [0.0, 1.0] for v in design.options["levels"]]}
    if cohort.codebook.latent_groups and not design.protocol.leak_free:
        options["groups"] = _named_groups(design, cohort)
    return replace(design.transformed(discretised), options=options)


_ENCODERS = {"numbers": _numbers, "scaled": _scaled, "mixed": _mixed, "levels": _levels}


def encode(encoding: Encoding, train: Cohort, filled: Filled, protocol: Protocol) -> Design:
    """As `numbers`, `scaled` to unit spread, `mixed` levels and numbers, or all as `levels`."""
    design = Design(
        filled.train, train.outcome.to_numpy(), train.family.to_numpy(), filled.new, protocol
    )
    return _ENCODERS[encoding](design, train)
