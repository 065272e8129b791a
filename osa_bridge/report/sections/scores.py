"""What each clustering chose, and how well it did."""

import json
from dataclasses import dataclass

import pandas as pd

from osa_bridge.report.blocks import Table, as_text
from osa_bridge.report.view import RunView

FIT = ["subset", "method", "variant"]
DIGITS = {"ari": 4, "f1": 5, "eps": 3}
MARK = "\N{DAGGER}"
MARK_NOTE = f" {MARK} Uninformative: one group holds all or nearly all of the subjects."


def results(view: RunView) -> pd.DataFrame:
    """One row for each score and chosen parameter of each fit, with its text for a table."""
    fits = view.rows("clusterings").merge(view.table("fits")[[*FIT, "parameters"]], on=FIT)
    chosen = pd.DataFrame(
        {**{column: fit[column] for column in FIT}, "quantity": name, "value": value}
        for fit in fits.to_dict("records")
        for name, value in json.loads(fit["parameters"]).items()
        if name != "metric"
    )
    scores = view.table("metrics").rename(columns={"metric": "quantity"})[chosen.columns]
    rows = fits.merge(pd.concat([scores, chosen.astype({"value": float})]), on=FIT)
    return rows.assign(text=[_text(row) for row in rows.to_dict("records")])


def _text(row: dict) -> str:
    quantity, value = row["quantity"], row["value"]
    unlimited = quantity == "n_neighbors" and pd.isna(value)
    text = "all" if unlimited else as_text(value, DIGITS.get(quantity, 0))
    marked = quantity in ("ari", "f1") and not row["informative"]
    return text + MARK if marked else text


@dataclass(frozen=True, eq=False)
class Grid(Table):
    """Text in a grid for the page, and one number to a row for the CSV file."""

    cells: pd.DataFrame
    """For each row of `data`: the row of the grid, its column and its text."""


def pivoted(cells: pd.DataFrame) -> pd.DataFrame:
    rows: dict[str, dict[str, str]] = {}
    for down, across, text in cells.to_numpy():
        rows.setdefault(down, {cells.columns[0]: down})[across] = text
    return pd.DataFrame(rows.values(), columns=[cells.columns[0], *cells.iloc[:, 1].unique()])


def _grid(
    slug: str,
    title: str,
    caption: str,
    rows: pd.DataFrame,
    *,
    down: pd.Series,
    across: pd.Series,
    subset: str = "",
) -> Grid:
    cells = pd.concat([down, across, rows["text"]], axis=1)
    data = rows[[*FIT, "quantity", "value", "informative", "best_case"]]
    caption += (
        " A best case: the parameters were chosen for the highest F1 against the true outcome."
        if rows["best_case"].any()
        else " The parameters were chosen by silhouette, without the outcome."
    )
    caption += MARK_NOTE if rows["text"].str.contains(MARK).any() else ""
    return Grid(slug, title, caption, pivoted(cells), cells, data=data, subset=subset)


def ari_table(view: RunView, everything: pd.DataFrame, subset: str) -> Table:
    rows = everything.query("subset == @subset and headline and quantity == 'ari'")
    return _grid(
        "ari",
        f"Adjusted Rand index of the clusterings ({subset})",
        "1 means that the two groups found are exactly the cases and the controls, and 0 is what "
        "chance gives. The distance is Manhattan, but Euclidean for the density threshold."
        + view.sampling(rows["subjects"].max()),
        rows,
        down=rows["quantity"].str.upper().rename("Score"),
        across=rows["method"].map(view.label),
        subset=subset,
    )


def distance_table(view: RunView, everything: pd.DataFrame, subset: str) -> Table:
    best_case = not view.settings.leak_free
    quantity, name = ("f1", "F1 score") if best_case else ("ari", "Adjusted Rand index")
    rows = everything[(everything["subset"] == subset) & (everything["quantity"] == quantity)]
    share = view.rows("predictions", **rows.iloc[0][FIT])["truth"].mean()
    baseline = (
        f"Calling everyone a case scores {2 * share / (1 + share):.5f}, so only more is of use."
        if best_case
        else "Chance scores 0, and a perfect match with the outcome 1."
    )
    return _grid(
        f"{quantity} by distance",
        f"{name} under each distance ({subset})",
        f"{baseline} Correlation is 1 - r between two subjects' answers, and Pearson is 1 - |r|."
        + view.sampling(rows["subjects"].max()),
        rows,
        down=rows["variant"].str.capitalize().rename("Distance"),
        across=rows["method"].map(view.label),
        subset=subset,
    )


def parameter_tables(view: RunView, everything: pd.DataFrame) -> list[Table]:
    tables: list[Table] = []
    if len(eps := everything[everything["quantity"] == "eps"]):
        tables.append(
            _grid(
                "dbscan eps",
                "DBSCAN's chosen radius",
                "Subjects within this distance, eps, are neighbours. Each value is in the units of "
                "its own distance: the distributions above show where it falls.",
                eps,
                down=eps["subset"].rename("Subset"),
                across=eps["variant"].str.capitalize(),
            )
        )
    chosen = everything[everything["headline"] & everything["quantity"].ne("eps")]
    labels = [view.tuned(row.method).get(row.quantity) for row in chosen.itertuples()]
    if len(rows := chosen.assign(label=labels).dropna(subset="label")):
        tables.append(
            _grid(
                "clustering parameters",
                "The other chosen parameters",
                "For the fits of the adjusted Rand tables. Density is measured at the k-th nearest "
                "subject. CkNN first joins subjects within each other's neighbourhood, CCC "
                "clusters only the densest subjects that it keeps, and DBSCAN grows clusters from "
                "subjects with min_samples neighbours.",
                rows,
                down=(rows["method"].map(view.label) + ": " + rows["label"]).rename("Parameter"),
                across=rows["subset"],
            )
        )
    return tables
