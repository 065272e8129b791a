"""An existing instrument's calls on the rows that the models are tested on. Nothing is fitted."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from osa_bridge.cohort.model import Codebook, Cohort
from osa_bridge.cohort.outcome import COMPARISONS
from osa_bridge.errors import InputError
from osa_bridge.modelling.registry import METHODS, is_users_own
from osa_bridge.modelling.splits import Mask
from osa_bridge.results.manifest import MethodInfo
from osa_bridge.results.metrics import auc, confusion_metrics
from osa_bridge.results.predictions import SELECTED
from osa_bridge.results.schema import FitKey, Tables


def rule_methods(codebook: Codebook) -> dict[str, MethodInfo]:
    """The manifest's entry for each rule."""
    for name in codebook.rules:
        if not name.strip() or name.casefold() in (*METHODS, SELECTED[1]) or is_users_own(name):
            raise InputError(
                f'In the study file, the rule "{name}" could be taken for a method. Give it a name '
                'of its own with no colon, such as "psq".'
            )
    return {name: MethodInfo(label=name, name=name, kind="rule") for name in codebook.rules}


def with_rules(tables: Tables, cohort: Cohort, test_sets: Mapping[int, Mask]) -> Tables:
    """The tables with each rule's rows added. A subject who answered no item is not flagged."""
    added: dict[str, list[pd.DataFrame]] = {}
    for name, rule in cohort.codebook.rules.items():
        totals, truth = cohort.totals[name].to_numpy(), cohort.outcome.to_numpy()
        flagged = COMPARISONS[rule.sign](totals, rule.cut).astype(np.int64)
        severity = totals if ">" in rule.sign else -totals
        severity = np.nan_to_num(severity, nan=np.nanmin(severity, initial=0) - 1)
        subjects = pd.DataFrame({"method": name, "subject": cohort.outcome.index})
        added.setdefault("rule_totals", []).append(subjects.assign(total=totals, severity=severity))
        for split, test in test_sets.items():
            key = FitKey("", name, split=split)
            calls = key.rows(
                subject=cohort.outcome.index,
                truth=truth,
                predicted=flagged,
                probability=flagged.astype(float),
                threshold=0.5,
            )
            metrics = confusion_metrics(truth[test], flagged[test])
            metrics["auc"] = float(auc(truth[test], severity[test]))
            added.setdefault("predictions", []).append(calls[test].assign(subset=None))
            added.setdefault("metrics", []).append(key.metric_rows(metrics).assign(subset=None))
    return tables | {name: pd.concat([tables.get(name), *rows]) for name, rows in added.items()}
