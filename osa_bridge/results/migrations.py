"""Reading a folder of format 1 as one of today's. The folder itself is never changed."""

from pathlib import Path

import pandas as pd

from osa_bridge.results.manifest import Manifest


def migrate_manifest(manifest: Manifest) -> Manifest:
    if manifest.schema_version == 1 and manifest.complete and manifest.command != "compare":
        # The log was in the folder, but not in the list.
        manifest.tables = tuple(sorted({*manifest.tables, "cleaning"}))
    return manifest


def migrate_table(name: str, table: pd.DataFrame, folder: Path) -> pd.DataFrame:
    if name == "fits":
        # Format 1 said this in its notes alone.
        undefined = table["notes"].str.contains("estimate is not defined")
        unknown = dict.fromkeys(["recipe", "held_out_auc", "promised"])
        return table.assign(
            defined=table["status"].eq("ok") & ~undefined, selected=False, **unknown
        )
    if name == "predictions":
        key = ["subset", "method", "split"]
        fits = pd.read_parquet(folder / "fits.parquet").dropna(subset=["threshold", "split"])
        return table.merge(fits[[*key, "threshold"]], "left", key)
    if name == "splits":
        groups = pd.read_parquet(folder / "cohort.parquet", columns=[" family"]).iloc[:, 0]
        return table.assign(group=table["subject"].map(groups), held_out=None)
    if name == "parity":
        return table.assign(cure="", notes="")
    if name == "embeddings" and "density" not in table:
        return table.assign(density=None)
    return table
