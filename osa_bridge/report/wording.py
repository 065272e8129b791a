"""Numbers as a reader would write them."""

import pandas as pd

from osa_bridge.report.blocks import as_text

GROUPS = {"positive": "Cases", "negative": "Controls"}
METRIC_LABELS = {
    "accuracy": "Accuracy",
    "ppv": "PPV",
    "npv": "NPV",
    "sensitivity": "Sensitivity",
    "specificity": "Specificity",
    "f1": "F1",
}


def percent(share: float) -> str:
    """Two digits, or three near 100%, so that nothing reads as none or all unless it is."""
    if pd.isna(share):
        return as_text(share)
    if 0 < share < 0.0001:
        return "< 0.01%"
    if 0.999 < share < 1:
        return "> 99.9%"
    return f"{100 * share:.{2 if share < 0.98 else 3}g}%"


def with_interval(mean: float, low: float, high: float, *, digits: int = 2) -> str:
    span = "" if pd.isna(low) else f" ({as_text(low, digits)} to {as_text(high, digits)})"
    return as_text(mean, digits) + span


def with_spread(mean: float, deviation: float) -> str:
    return as_text(mean) + ("" if pd.isna(deviation) else f" ± {as_text(deviation)}")


def p_value(p: float) -> str:
    return "< 0.0001" if p < 0.0001 else as_text(p, 4 if p < 0.1 else 2)
