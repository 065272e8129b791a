"""Two finished runs of one study, compared through their tables."""

from dataclasses import replace
from datetime import UTC, datetime
from functools import cache

import numpy as np
import pandas as pd

from osa_bridge.errors import InputError
from osa_bridge.modelling.parity_rules import ParityRule
from osa_bridge.modelling.registry import imputer_for, method_for
from osa_bridge.parity.controls import LABELS, NO_INPUTS, unproven
from osa_bridge.parity.equivalence import interval
from osa_bridge.parity.explanations import furthest_subjects
from osa_bridge.parity.reimputation import Reimputation
from osa_bridge.parity.rules import CLEAR_MISS, RUNS_MARGIN, SMALLEST_SPREAD
from osa_bridge.parity.verdicts import PASSING, Finding, Result, within
from osa_bridge.results.manifest import Manifest
from osa_bridge.results.schema import SCHEMA_VERSION
from osa_bridge.results.store import Run
from osa_bridge.study.options import Names, some_of
from osa_bridge.wording import counted

_FIT = ["subset", "method", "variant", "split"]
_SIDES = ("_a", "_b")


def _require_one_study(a: Run, b: Run) -> None:
    for run in (a, b):
        if run.manifest.command in ("compare", "validate"):
            made = "a comparison" if run.manifest.command == "compare" else "a validation"
            raise InputError(f"{run.folder} is {made}. Give folders of run or replicate.")
    for what, left, right in (
        ("data", a.manifest.data_hash, b.manifest.data_hash),
        ("seed", a.manifest.seed, b.manifest.seed),
        ("protocol", a.manifest.settings.protocol, b.manifest.settings.protocol),
    ):
        if left != right:
            raise InputError(
                f"{a.folder} and {b.folder} differ in their {what}, so their fits did not see the "
                f"same rows. Repeat one of them with the other's {what}."
            )


def _paired(a: pd.DataFrame, b: pd.DataFrame) -> pd.DataFrame:
    return a.merge(b, on=_FIT, suffixes=_SIDES)


def _paired_values(a: pd.DataFrame, b: pd.DataFrame) -> pd.DataFrame:
    """Each of `a`'s risks, or its clusters where the method gives no risk, beside `b`'s."""
    a, b = (each.assign(value=each["probability"].fillna(each["predicted"])) for each in (a, b))
    return a.merge(b, "left", on=[*_FIT, "subject"], suffixes=_SIDES)


def _rule(name: str) -> ParityRule:
    return method_for(name).parity or ParityRule()


def _by_spread(pairs: pd.DataFrame, leeway: str) -> Finding:
    """A run holds one seed per split, so the yardstick is how a risk moves between splits."""
    by_split = (pairs["value_b"] - pairs["value_a"]).pow(2).groupby(pairs["split"]).mean() ** 0.5
    # With grades, each variant is the risk of another outcome.
    by_subject = pairs.groupby(["subject", "variant"], dropna=False)
    between = np.sqrt(2 * by_subject["value_a"].var().mean())
    if np.isnan(between):
        return Finding("inconclusive", "The runs differ, and share too few splits to judge it.")
    ratios = by_split / max(between, SMALLEST_SPREAD)
    gap = interval(ratios.mean(), ratios.sem(), len(ratios))
    summary = (
        f"The runs differ by {gap.estimate:z.2f} of the reference's own change between splits "
        f"({gap.low:z.2f} to {gap.high:z.2f}, margin {RUNS_MARGIN:g}), over {len(ratios)} splits."
    )
    return Finding(gap.against(RUNS_MARGIN), f"{summary} {leeway}", gap.estimate, RUNS_MARGIN)


def _leeway(name: str) -> str | None:
    """What, besides rounding and imputation, can stand between two correct runs of this method."""
    rule = _rule(name)
    if "thresh" in rule.parameters:
        return "A study stops glmnet at its loose default threshold."
    return "The method is random." if rule.seeded else None


def _is_imputed_apart(name: str, a: Run, b: Run) -> bool:
    method = method_for(name)
    engines = [set(run.fits["engine"][run.fits["method"] == imputer_for(method)]) for run in (a, b)]
    is_shared = method.kind == "classifier" and not a.manifest.settings.leak_free
    return is_shared and engines[0] != engines[1]


def _step_by_step(
    name: str, subset: str, fits: pd.DataFrame, again: Reimputation, found: Finding
) -> Finding:
    """`found` is the difference between the runs, which their imputations may explain."""
    if not again.cleaned.cohort.subset(subset).answers.isna().any(axis=None):
        return found
    if not (tables := again.completed_tables(name, subset)):
        lost = "The runs imputed with different engines, and a journal lacks the completed table."
        return Finding("inconclusive", lost, cure="Repeat each run's command.")
    for role, run, table in zip(("reference", "candidate"), again.runs, tables, strict=True):
        pairs = _paired_values(run.predictions, again.refitted(name, subset, table))
        model = _judge(name, fits, pairs, None)
        if model.verdict != "exact":
            summary = f"The {role}'s risks are not the twin's on its own completed table."
            return replace(model, summary=f"{summary} {model.summary}")
    spread = again.spread(name, subset, *tables)
    summary = f"The model is exact on each run's own completed table. {spread.summary}"
    return replace(spread, summary=summary, points=found.points)


def _answered(fits: pd.DataFrame) -> pd.DataFrame:
    return fits[fits["status_a"].eq("ok") & fits["defined_a"]]


def _judge(name: str, fits: pd.DataFrame, pairs: pd.DataFrame, leeway: str | None) -> Finding:
    if fits["status_a"].eq("failed").any():
        return Finding("inconclusive", "The reference has failed fits. Repeat its command.")
    if (answered := _answered(fits)).empty:
        return Finding("not_comparable", "The reference has no answer.", details=_note(fits, "a"))
    if len(lost := answered[answered["status_b"] != "ok"]):
        summary = f"The candidate lacks {len(lost)} fit(s) that the reference has."
        return Finding("different", summary, details=_note(lost, "b"))

    pairs = pairs.merge(answered[_FIT])
    theirs, ours = points = pairs[["value_a", "value_b"]].to_numpy(dtype=float).T
    if lacking := int((np.isnan(ours) & ~np.isnan(theirs)).sum()):
        return Finding("different", f"The candidate lacks {counted(lacking, 'prediction')}.")
    largest = float(np.abs(ours - theirs).max()) if len(pairs) else np.inf
    finding = within(largest, _rule(name).tolerance)
    if finding.verdict == "different" and leeway:
        finding = _by_spread(pairs, leeway)
    if finding.verdict == "different":
        subjects = pairs["subject"].to_numpy()
        finding = replace(finding, details=furthest_subjects(subjects, theirs, ours))
    return replace(finding, points=points.T)


def _note(fits: pd.DataFrame, side: str) -> str:
    return str(fits[f"notes_{side}"].iloc[0])


def _unless_a_control_passes(
    found: Finding, name: str, fits: pd.DataFrame, pairs: pd.DataFrame, *, by_spread: bool
) -> Finding:
    """The pass, if labels or one risk for everybody would have failed in the candidate's place."""
    pairs = pairs.merge(_answered(fits)[_FIT])
    theirs = pairs["value_a"]
    typical = pairs.groupby(["variant", "split"], dropna=False)["value_a"].transform("mean")
    for control, risks in ((LABELS, theirs.round()), (NO_INPUTS, typical)):
        is_near = (risks - theirs).abs().max() <= CLEAR_MISS * _rule(name).tolerance
        if is_near or (
            by_spread and _by_spread(pairs.assign(value_b=risks), "").verdict in PASSING
        ):
            return replace(unproven(control), points=found.points)
    return found


def compare_runs(
    a: Run, b: Run, methods: Names, subsets: Names, jobs: int | None = None
) -> tuple[Manifest, list[Result]]:
    """The first run is the reference, unless only the second was made with R."""
    _require_one_study(a, b)
    if (a.manifest.settings.engine, b.manifest.settings.engine) == ("native", "r"):
        a, b = b, a
    predicting = [
        name for name, m in a.manifest.methods.items() if m.kind in ("classifier", "clustering")
    ]
    fits = _paired(a.fits[a.fits["method"].isin(predicting)], b.fits)
    if fits.empty:
        raise InputError(f"{a.folder} and {b.folder} share no classifier or clustering.")
    shared = [name for name in predicting if name in set(fits["method"])]
    chosen_methods = some_of("shared method", methods, shared)
    chosen_subsets = some_of("shared subset", subsets, list(fits["subset"].unique()))

    pairs = _paired_values(a.predictions, b.predictions)
    groups, again = fits.groupby(["method", "subset"]), cache(lambda: Reimputation(a, b, jobs))
    results = []
    for name in chosen_methods:
        for subset in (each for each in chosen_subsets if (name, each) in groups.groups):
            some = groups.get_group((name, subset))
            found = _judge(name, some, pairs, _leeway(name))
            by_spread = found.verdict == "equivalent"
            if found.verdict == "different" and len(found.points) and _is_imputed_apart(name, a, b):
                found = _step_by_step(name, subset, some, again(), found)
            if found.verdict in PASSING and method_for(name).parity:
                found = _unless_a_control_passes(found, name, some, pairs, by_spread=by_spread)
            # A single fit may have paid for starting R, or for compiling.
            times = some[["seconds_a", "seconds_b"]].min() if len(some) > 1 else (np.nan, np.nan)
            implementation = some["implementation_a"].iloc[0]
            results.append(
                Result(subset, name, b.folder.resolve().name, found, implementation, *times)
            )
    settings = a.manifest.settings.model_copy(
        update={"methods": chosen_methods, "subsets": chosen_subsets}
    )
    procedure = [
        f"The {role} is {run.folder.resolve().name} ({run.manifest.settings.engine} engine)."
        for role, run in (("reference", a), ("candidate", b))
    ]
    manifest = a.manifest.model_copy(
        update={
            "command": "compare",
            "schema_version": SCHEMA_VERSION,
            "complete": False,
            "created": datetime.now(UTC).isoformat(timespec="seconds"),
            "settings": settings,
            "procedure": tuple(procedure),
            "tables": (),
        }
    )
    return manifest, results
