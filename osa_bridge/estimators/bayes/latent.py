"""SHNB's latent variables: which columns form one, and what value it takes."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from scipy.special import chdtri

from osa_bridge.errors import InputError
from osa_bridge.estimators.base import Integers
from osa_bridge.estimators.bayes.cliques import disjoint_cliques
from osa_bridge.estimators.bayes.information import all_pairs
from osa_bridge.estimators.bayes.levels import UNKNOWN, Levels, as_levels, encode, sizes_of

Group = Mapping[str, Any]
WEAKEST_LINK = 0.1  # Nats. Two normal variables share this much at a correlation of 0.43.


class Latent(NamedTuple):
    """The modal answer of some columns, crossed with normal or abnormal in each of the others."""

    name: str
    modal: list[int]
    crossed: list[int]
    answers: int
    to_answer: list[Integers]
    """For each modal column, the place of each of its levels among the group's answers."""

    @classmethod
    def of(cls, group: Group, levels: Levels, names: Sequence[str]) -> "Latent":
        modal, crossed = list(group.get("modal", ())), list(group.get("crossed", ()))
        answers = as_levels(level for column in modal for level in levels[column])
        to_answer = [encode(levels[column][:, None], [answers])[:, 0] for column in modal]
        parts = [f"mode of {names[modal[0]]} (+{len(modal) - 1})"] if modal else []
        name = group.get("name") or " x ".join(parts + [names[column] for column in crossed])
        return cls(name, modal, crossed, max(len(answers), 1), to_answer)

    @property
    def size(self) -> int:
        return self.answers << len(self.crossed)

    def values(self, codes: Integers) -> Integers:
        """A tie goes to the lowest answer. Unknown answers cast no vote."""
        votes = np.zeros((len(codes), self.answers), dtype=np.int64)
        for column, to_answer in zip(self.modal, self.to_answer, strict=True):
            votes[np.arange(len(codes)), to_answer[codes[:, column]]] += codes[:, column] != UNKNOWN
        value = votes.argmax(axis=1)
        for column in self.crossed:
            value = 2 * value + (codes[:, column] > 0)
        unknown = (codes[:, self.crossed] == UNKNOWN).any(axis=1)
        if self.modal:
            unknown |= ~votes.any(axis=1)
        return np.where(unknown, UNKNOWN, value)


def check_groups(groups: Sequence[Group], columns: int) -> None:
    taken: set[int] = set()
    for group in groups:
        if not isinstance(group, Mapping) or set(group) - {"modal", "crossed", "name"}:
            raise InputError(f'Write the group {group!r} as {{"modal": [...], "crossed": [...]}}.')
        members = [*group.get("modal", ()), *group.get("crossed", ())]
        if not members:
            raise InputError("A group has no columns. Give it some, or leave it out.")
        for column in members:
            if not isinstance(column, int | np.integer) or not 0 <= column < columns:
                raise InputError(f"A group lists {column!r}. Use indices from 0 to {columns - 1}.")
            if column in taken:
                raise InputError(f"The groups list column index {column} twice. Keep one.")
            taken.add(int(column))


def find_groups(
    codes: Integers, levels: Levels, y: Integers, threshold: float | None
) -> list[Group]:
    """Cliques of the graph that links two columns when their information exceeds `threshold`."""
    sizes = sizes_of(levels)
    first, second, shared = all_pairs(codes, sizes, y)
    if threshold is None:
        # Under independence, 2n times the information is chi-squared.
        freedom, which = np.unique(
            (y.max() + 1) * (sizes[first] - 1) * (sizes[second] - 1), return_inverse=True
        )
        by_chance = chdtri(freedom, 0.05 / max(len(shared), 1))[which] / (2 * len(y))
        passes = shared > np.fmax(by_chance, WEAKEST_LINK)
    else:
        passes = shared > threshold
    strength = np.zeros((len(sizes), len(sizes)))
    strength[first, second] = strength[second, first] = np.where(passes, shared, 0)
    return [
        {"modal": clique, "crossed": []} if len(clique) > 2 else {"modal": [], "crossed": clique}
        for clique in disjoint_cliques(strength > 0, strength)
    ]
