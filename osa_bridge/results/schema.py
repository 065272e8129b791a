"""The tables of a run folder, and the rows that one fit adds to them."""

import json
from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass
from typing import Any, Literal

import pandas as pd

SCHEMA_VERSION = 2

Engine = Literal["r", "native"]
Status = Literal["ok", "not_estimable", "failed"]
Tables = dict[str, pd.DataFrame]


def _columns(declared: str) -> dict[str, str]:
    """Column types from words such as `value:float64`. A bare name holds text."""
    words = (word.partition(":") for word in declared.split())
    return {name: kind or "str" for name, _, kind in words}


KEY = "subset method variant engine split:Int64"
_FIT = (
    f"{KEY} status implementation parameters notes seconds:float64 threshold:float64 "
    "defined:bool recipe held_out_auc:float64 promised:float64 selected:bool"
)
_DECLARED = {
    "fits": _FIT,
    "models": _FIT,
    "predictions": f"{KEY} subject truth:int64 predicted:int64 probability:float64 "
    "threshold:float64",
    "metrics": f"{KEY} metric value:float64",
    "importances": f"{KEY} variable measure value:float64",
    "coefficients": f"{KEY} term estimate:float64 odds_ratio:float64 fitted_odds_ratio:float64 "
    "low:float64 high:float64",
    "reliance": f"{KEY} variable value:float64",
    "card_items": f"{KEY} variable condition points:int64 if_blank:int64",
    "card_risks": f"{KEY} total:int64 risk:float64 screen_positive:bool cases:int64 controls:int64",
    "card_lengths": f"{KEY} items:int64 auc:float64",
    "rule_totals": "method subject total:float64 severity:float64",
    "edges": f"{KEY} source target weight:float64",
    "splits": "split:Int64 subject test:bool group:int64 held_out",
    "subgroups": "subject column level",
    "case_mix": "variable measure study:float64 new:float64 difference:float64 "
    "study_blank:float64 new_blank:float64",
    "expected": "subset method metric value:float64 low:float64 high:float64",
    "cleaning": "target name action reason",
    "clusterings": f"{KEY} headline:bool informative:bool best_case:bool subjects:int64 "
    "clusters:int64 smaller_share:float64 silhouette:float64",
    "distance_histograms": f"{KEY} low:float64 high:float64 pairs:int64",
    "distance_matrices": f"{KEY} row:int64 column:int64 row_truth:int64 distance:float64",
    "distributions": f"{KEY} variable value:float64 positive:int64 negative:int64",
    "emd": f"{KEY} variable total:bool shown:bool binned:bool emd:float64 paper_emd:float64",
    "embeddings": f"{KEY} subject truth:int64 x:float64 y:float64 density:float64",
    "filtration": f"{KEY} threshold:float64 nodes:int64 edges:int64 components:int64 "
    "triangles:int64 cliques:float64",
    "loadings": f"{KEY} variable x:float64 y:float64 difference:float64",
    "singular_values": f"{KEY} component:int64 value:float64",
    "mapper_nodes": f"{KEY} node:int64 interval:int64 subjects:int64 positive:int64",
    "mapper_members": f"{KEY} node:int64 subject",
    "mapper_items": f"{KEY} node:int64 variable shift:float64",
    "parity": "subset method candidate verdict statistic:float64 tolerance:float64 explanation "
    "summary cure notes reference reference_seconds:float64 candidate_seconds:float64",
    "agreement": "subset method reference:float64 candidate:float64",
}
COLUMNS = {name: _columns(declared) for name, declared in _DECLARED.items()}


def flags_everyone(cut: str | None) -> str:
    """The note of a final model whose screening cut clears none of its own subjects."""
    return f"Its cut{f' for {cut}' if cut else ''} flags every subject that it was fitted to."


def conform(name: str, frame: pd.DataFrame) -> pd.DataFrame:
    """Give a table the schema's order and types. It must have just the schema's columns."""
    if stray := set(frame.columns) ^ COLUMNS[name].keys():
        raise KeyError(f"Table {name} and its schema differ in {sorted(stray)}.")
    types = COLUMNS[name]
    wrong = {str(n): types[str(n)] for n, its in frame.dtypes.items() if its != types[str(n)]}
    return (frame.astype(wrong) if wrong else frame)[list(types)]


@dataclass(frozen=True)
class FitKey:
    """Names one fit in every table. Classifiers have a split, clusterings a variant."""

    subset: str
    method: str
    engine: Engine = "native"
    variant: str | None = None
    split: int | None = None

    def rows(self, **columns: Any) -> pd.DataFrame:
        """Rows of a long table that belong to this fit."""
        return pd.DataFrame({**asdict(self), **columns})

    def fit_row(
        self,
        status: Status = "ok",
        *,
        implementation: str | None = None,
        parameters: Mapping[str, Any] | None = None,
        notes: Iterable[str] = (),
        seconds: float | None = None,
        threshold: float | None = None,
        defined: bool = True,
        recipe: str | None = None,
        held_out_auc: float | None = None,
        promised: float | None = None,
    ) -> pd.DataFrame:
        return self.rows(
            status=[status],
            implementation=implementation,
            parameters=json.dumps(parameters or {}),
            notes="\n".join(notes),
            seconds=seconds,
            threshold=threshold,
            defined=defined and status == "ok",
            recipe=recipe,
            held_out_auc=held_out_auc,
            promised=promised,
            selected=False,
        )

    def metric_rows(self, metrics: Mapping[str, float]) -> pd.DataFrame:
        return self.rows(metric=list(metrics), value=list(metrics.values()))
