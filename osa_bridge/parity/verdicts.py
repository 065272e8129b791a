"""What a comparison found."""

import textwrap
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal, get_args

import numpy as np
import pandas as pd

from osa_bridge.estimators.base import Floats
from osa_bridge.wording import listed

Verdict = Literal["not_comparable", "exact", "equivalent", "inconclusive", "different"]
"""In the order in which one trial's verdict overrules another's."""

PASSING = ("exact", "equivalent")
FAILING = ("inconclusive", "different")
severity = get_args(Verdict).index


def passes(verdicts: Iterable[str]) -> bool:
    """Nothing failed, and something was compared."""
    found = set(verdicts) - {"not_comparable"}
    return bool(found) and found.isdisjoint(FAILING)


@dataclass(frozen=True, eq=False)
class Finding:
    verdict: Verdict
    summary: str
    """Names no subject, so that the report can be shared."""
    statistic: float = np.nan
    tolerance: float = np.nan
    details: str = ""
    """May name subjects, or quote an error that holds their data."""
    points: Floats = field(default_factory=lambda: np.empty((0, 2)))
    """R's and the candidate's value for each thing compared, averaged over the seeds."""
    cure: str = ""
    notes: tuple[str, ...] = ()
    """What was done to the data, and what was not exercised."""
    example: str = ""
    """A failing input as code. It holds subjects' values, so it is printed and not stored."""


def within(largest: float, tolerance: float, how: str = "") -> Finding:
    """The finding from the largest difference."""
    summary = f"Largest difference {largest:.2g}{how} (tolerance {tolerance:g})."
    return Finding("exact" if largest <= tolerance else "different", summary, largest, tolerance)


def with_warnings(found: Finding, warnings: Iterable[str], lead: str = "R warned") -> Finding:
    said = listed((f'"{each}"' for each in dict.fromkeys(warnings)), most=3)
    return replace(found, details=f"{found.details} {lead}: {said}.") if said else found


def overall(findings: Sequence[Finding]) -> Finding:
    """The worst of several trials. Those that R refused count only if it refused them all."""
    worst = max(findings, key=lambda each: (severity(each.verdict), each.statistic))
    refused = sum(each.verdict == "not_comparable" for each in findings)
    left_out = f" {refused} other trial(s) could not be compared." * (0 < refused < len(findings))
    points = np.vstack([each.points for each in findings])
    return replace(worst, summary=worst.summary + left_out, points=points)


@dataclass(frozen=True)
class Result:
    """One row of parity.parquet."""

    subset: str
    method: str
    candidate: str
    finding: Finding
    reference: str = ""
    reference_seconds: float = np.nan
    candidate_seconds: float = np.nan

    @property
    def evidence(self) -> str:
        found = self.finding
        return " ".join(f"{found.summary} {found.details} {found.cure}".split())

    @property
    def notes(self) -> str:
        return " ".join(filter(None, self.finding.notes))

    def line(self, method_width: int = 0, subset_width: int = 0) -> str:
        return (
            f"{self.method:<{method_width}}  {self.subset:<{subset_width}}  "
            f"{self.finding.verdict:<14}  {self.evidence}"
        )

    def small_print(self) -> str:
        return textwrap.indent(f"{self.notes}\n\n{self.finding.example}".strip(), "    ")

    def described(self) -> str:
        return f"{self.line()}\n{self.small_print()}"


def tables(results: Sequence[Result]) -> dict[str, pd.DataFrame]:
    rows = [
        vars(result)
        | vars(result.finding)
        | {"explanation": f"{result.evidence} {result.notes}".strip(), "notes": result.notes}
        for result in results
    ]
    points = [
        pd.DataFrame(result.finding.points, columns=["reference", "candidate"]).assign(
            subset=result.subset, method=result.method
        )
        for result in results
    ]
    return {
        "parity": pd.DataFrame(rows).drop(columns=["finding", "details", "points", "example"]),
        "agreement": pd.concat(points),
    }
