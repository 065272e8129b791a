"""Numbers as a reader would write them."""

import pandas as pd

from osa_bridge.report.blocks import as_text
from osa_bridge.results.intervals import Estimate

GROUPS = {"positive": "Cases", "negative": "Controls"}
METRIC_LABELS = {
    "accuracy": "Accuracy",
    "ppv": "PPV",
    "npv": "NPV",
    "sensitivity": "Sensitivity",
    "specificity": "Specificity",
    "f1": "F1",
}
CUT_LABELS = {
    "auc": "AUC",
    "screen_sensitivity": "Sensitivity",
    "screen_specificity": "Specificity",
    "screen_ppv": "PPV",
    "screen_npv": "NPV",
    "observed_expected": "Observed over expected",
    "calibration_intercept": "Calibration intercept",
    "calibration_slope": "Calibration slope",
    "brier": "Brier score",
}
"""The measures of two classes, or of one cut between grades."""
GRADED_LABELS = {
    "ordinal_c": "Ordinal c",
    "kappa": "Weighted kappa",
    "rps": "Ranked probability score",
}


def labels_of(*metrics: str) -> dict[str, str]:
    """The AUC and the screening cut's two rates, then these measures, each with its label."""
    return {m: CUT_LABELS[m] for m in ("auc", "screen_sensitivity", "screen_specificity", *metrics)}


def percent(share: float) -> str:
    """Two digits, or three near 100%, so that nothing reads as none or all unless it is."""
    if pd.isna(share):
        return as_text(share)
    if 0 < share < 0.0001:
        return "< 0.01%"
    if 0.999 < share < 1:
        return "> 99.9%"
    return f"{100 * share:.{2 if share < 0.98 else 3}g}%"


def stated(share: float) -> str:
    """A share that the user gave, with all of its digits."""
    return f"{100 * share:g}%"


def with_interval(mean: float, low: float, high: float, *, digits: int = 2) -> str:
    span = "" if pd.isna(low) else f" ({as_text(low, digits)} to {as_text(high, digits)})"
    return as_text(mean, digits) + span


def risk(value: float) -> str:
    """A cut, with enough digits to apply it."""
    return f"{100 * value:.3g}%"


def share_interval(share: Estimate) -> str:
    """In whole percent, except near the ends."""
    mean, low, high = (f"{x:.0%}" if 0.01 <= x <= 0.99 else percent(x) for x in share[:3])
    return mean if pd.isna(share.low) else f"{mean} ({low} to {high})"


def measure_text(metric: str, found: Estimate) -> str:
    """A metric with its interval, as a percentage if it is a share of subjects."""
    if metric.startswith(("screen_", "top_called")):
        return share_interval(found)
    return with_interval(*found[:3], digits=3 if metric in ("brier", "rps") else 2)


def spans(found: dict[str, Estimate]) -> dict[str, float]:
    """Each estimate as three columns of a CSV file."""
    return {
        name + end: value
        for name, estimate in found.items()
        for end, value in zip(("", "_low", "_high"), estimate, strict=False)
    }


def with_spread(mean: float, deviation: float) -> str:
    return as_text(mean) + ("" if pd.isna(deviation) else f" ± {as_text(deviation)}")


def p_value(p: float) -> str:
    return "< 0.0001" if p < 0.0001 else as_text(p, 4 if p < 0.1 else 2)
