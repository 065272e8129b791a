"""The groups of variables that a study file names: subsets, latent groups and the like."""

from collections.abc import Iterable, Sequence
from difflib import get_close_matches
from fnmatch import fnmatchcase
from typing import Any

from osa_bridge.cohort.model import LatentGroup, ScoreLimits, Variable
from osa_bridge.cohort.studyfile import Described, Study
from osa_bridge.cohort.variables import Predictor
from osa_bridge.errors import InputError
from osa_bridge.wording import suggestion


class Selector:
    """Finds the kept variables that a name, a questionnaire or a pattern stands for."""

    def __init__(self, study: Study, kept: Sequence[Predictor]) -> None:
        self._kept = [predictor.variable.name for predictor in kept]
        self.specs: dict[str, Described] = {**study.columns, **study.derived}
        self._members = {name: [name] for name in self.specs}
        for variable, reading in kept:
            if reading.column:
                self._members[reading.column].append(variable.name)
                self._members[variable.name] = [variable.name]
        self._names = list(self._members)
        for name, spec in self.specs.items():
            if spec.questionnaire and spec.questionnaire not in self._names:
                self._members.setdefault(spec.questionnaire, []).extend(self._members[name])

    def select(self, entries: Iterable[str], key: str) -> tuple[str, ...]:
        """In the order of the entries. Columns that cleaning dropped are passed over."""
        kept = set(self._kept)
        return tuple(name for name in self.named(entries, key) if name in kept)

    def named(self, entries: Iterable[str], key: str) -> list[str]:
        """Every column and variable that the entries stand for, kept or not."""
        chosen = []
        for entry in entries:
            names = self._members.get(entry) or [
                n for name in self._names if fnmatchcase(name, entry) for n in self._members[name]
            ]
            if not names:
                raise InputError(
                    f'In the study file, at {key}: "{entry}" is no column or questionnaire. '
                    + suggestion(entry, self._members)
                )
            chosen += names
        return list(dict.fromkeys(chosen))


def named_groups(study: Study, predictors: Sequence[Predictor]) -> dict[str, Any]:
    """The codebook's fields that list variables."""
    selector, kept = Selector(study, predictors), [variable for variable, _ in predictors]
    pair = selector.select(study.cross_table or (), "cross_table")
    latent = {
        name: LatentGroup(
            modal=selector.select(group.modal, f"latent_groups.{name}.modal"),
            crossed=selector.select(group.crossed, f"latent_groups.{name}.crossed"),
        )
        for name, group in study.latent_groups.items()
    }
    _check_latent_groups(latent, kept)
    if any(v.kind == "continuous" for v in kept if v.name in pair):
        raise InputError("In the study file, at cross_table: name two columns that have levels.")
    return {
        "subsets": _subsets(study, selector, [variable.name for variable in kept]),
        "latent_groups": {name: g for name, g in latent.items() if g.modal or g.crossed},
        "network_exclude": selector.select(study.network_exclude, "network_exclude"),
        "distribution_items": selector.select(study.distribution_items, "distribution_items"),
        "cross_table": pair if len(pair) == 2 else None,
    }


def score_limits(study: Study, predictors: Sequence[Predictor]) -> ScoreLimits:
    selector = Selector(study, predictors)
    spec, lists = study.score, ("force", "forbid", "rising", "falling")
    named = {key: selector.select(getattr(spec, key), f"score.{key}") for key in lists}
    force, forbid, rising, falling = map(set, named.values())
    unordered = {variable.name for variable, _ in predictors if variable.kind == "nominal"}
    unusable = {entry for entry in spec.force if not selector.select([entry], "score.force")}
    for names, problem in (
        (unusable, "is forced, but is ignored, constant or too often blank. Do not force it."),
        (force & forbid, "is both forced and forbidden. Choose one."),
        (rising & falling, "is both rising and falling. Choose one."),
        (unordered & (rising | falling), "has no order to rise or fall in. List its levels."),
    ):
        if names:
            raise InputError(f'In the study file, under [score]: "{min(names)}" {problem}')
    if len(force) > spec.max_items:
        raise InputError(
            f"In the study file, under [score]: {len(force)} columns are forced, but max_items "
            f"is {spec.max_items}. Force fewer, or allow more."
        )
    return ScoreLimits(max_items=spec.max_items, max_points=spec.max_points, **named)


def _subsets(study: Study, selector: Selector, kept: list[str]) -> dict[str, tuple[str, ...]]:
    members = {
        name: set(selector.select(entries, f"subsets.{name}"))
        for name, entries in study.subsets.items()
    }
    for column, spec in selector.specs.items():
        for name in spec.subsets:
            members.setdefault(name, set()).update(selector.select([column], "subsets") or [column])
    for name, chosen in members.items():
        alike = get_close_matches(name, members.keys() - {name}, n=1, cutoff=0.8)
        if alike and len(chosen) == 1 < len(members[alike[0]]) and name not in study.subsets:
            raise InputError(
                f'In the study file, only "{chosen.pop()}" is in the subset "{name}". Did you mean '
                f'"{alike[0]}"? If not, list the subset under [subsets].'
            )
    subsets = {name: tuple(v for v in kept if v in chosen) for name, chosen in members.items()}
    for name, variables in subsets.items():
        if not name or not all(c.isalnum() or c in "_- " for c in name):
            raise InputError(
                f'In the study file, the subset "{name}" needs a name made of letters, digits, '
                "spaces, hyphens or underscores, because files are named after it."
            )
        if not variables:
            raise InputError(
                f'The subset "{name}" has no usable column: all are ignored, constant or too '
                "often blank. Remove it from the study file, or add columns to it."
            )
    return subsets or {"all": tuple(kept)}


def _check_latent_groups(groups: dict[str, LatentGroup], kept: Sequence[Variable]) -> None:
    continuous = {variable.name for variable in kept if variable.kind == "continuous"}
    seen: set[str] = set()
    for name, group in groups.items():
        for member in (*group.modal, *group.crossed):
            where = f'In the study file, at latent_groups.{name}: "{member}"'
            if member in seen:
                raise InputError(f"{where} is listed twice. A column can join one group, once.")
            if member in continuous and member in group.modal:
                raise InputError(f"{where} is continuous and has no modal answer. Cross it.")
            seen.add(member)
