"""Reading a run folder, and writing its files so that none is ever half written."""

import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from osa_bridge.errors import InputError
from osa_bridge.results.manifest import Manifest
from osa_bridge.results.migrations import migrate_manifest, migrate_table
from osa_bridge.results.schema import COLUMNS, SCHEMA_VERSION, Tables, conform
from osa_bridge.wording import suggestion

MANIFEST = "manifest.json"
REPORT = "report.html"
CARD = "card.html"
CARD_FILES = (CARD, "card-*.html")
EXHIBIT_FILES = ("tables/table_*.csv", "figures/figure_*.p[nd][gf]")
PARTIAL = ".partial-"


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A scratch path that replaces `path`, for its owner only, once it is written whole."""
    scratch = path.with_name(PARTIAL + path.name)
    try:
        yield scratch
        scratch.chmod(0o600)
        scratch.replace(path)
    finally:
        scratch.unlink(missing_ok=True)


def delete(folder: Path, *patterns: str) -> None:
    for path in [path for pattern in patterns for path in folder.glob(pattern)]:
        path.unlink()


def write_manifest(folder: Path, manifest: Manifest) -> None:
    with replacing(folder / MANIFEST) as scratch:
        scratch.write_text(manifest.model_dump_json(indent=2), encoding="utf-8")


def read_manifest(folder: Path) -> Manifest:
    path = folder / MANIFEST
    if not path.is_file():
        raise InputError(f"{folder} is not a run folder: it has no {MANIFEST}.")
    try:
        fields = json.loads(path.read_bytes())
        if fields["schema_version"] <= SCHEMA_VERSION:
            return migrate_manifest(Manifest.model_validate(fields))
    except (ValueError, KeyError, TypeError) as error:
        raise InputError(f"{path} is damaged or was not written by osa_bridge.") from error
    raise InputError(f"{folder} was written by a newer osa_bridge. Upgrade to open it.")


@dataclass(eq=False)
class Run:
    """A finished run folder. Tables are read when first asked for.

    Attributes
    ----------
    folder, manifest
        Its path, and its settings, versions and list of tables.
    estimates : DataFrame
        A row for each `subset`, `method`, `metric` and `group`: its `value`, and the 95% interval
        from `low` to `high`. A null `group` means all subjects.
    fits, predictions, metrics, parity : DataFrame
        The stored tables of those names. `table(name)` gives any other.
    failures : DataFrame
        The fits and final models that crashed or raised an error.
    """

    folder: Path
    manifest: Manifest
    _tables: Tables = field(default_factory=dict, repr=False)

    def table(self, name: str) -> pd.DataFrame:
        """The named table of the schema; empty if no method of this run wrote to it."""
        if name not in COLUMNS:
            raise InputError(f'There is no table "{name}". {suggestion(name, COLUMNS, most=30)}')
        if name not in self._tables:
            self._tables[name] = self._read(name)
        return self._tables[name]

    def _read(self, name: str) -> pd.DataFrame:
        if name not in self.manifest.tables:
            return pd.DataFrame({n: pd.Series(dtype=kind) for n, kind in COLUMNS[name].items()})
        path = self.folder / f"{name}.parquet"
        try:
            with pq.ParquetFile(path) as file:
                stored = file.read(use_threads=False).to_pandas(use_threads=False)
            if self.manifest.schema_version < SCHEMA_VERSION:
                stored = migrate_table(name, stored, self.folder)
            return conform(name, stored)
        except (pa.ArrowException, OSError, KeyError) as error:
            raise InputError(
                f"{path} is missing or damaged. Repeat the command that made the folder: "
                "it rewrites the tables from the fits that it kept."
            ) from error

    @property
    def fits(self) -> pd.DataFrame:
        return self.table("fits")

    @property
    def predictions(self) -> pd.DataFrame:
        return self.table("predictions")

    @property
    def metrics(self) -> pd.DataFrame:
        return self.table("metrics")

    @property
    def estimates(self) -> pd.DataFrame:
        """Each method's mean `value` of each `metric`, with its 95% interval `low` to `high`.

        `sensitivity` is at a risk of one half. The report's is `screen_sensitivity`, at the cut.
        """
        from osa_bridge.results.estimates import Evaluation

        return Evaluation(self.manifest, self.table).estimates()

    @property
    def failures(self) -> pd.DataFrame:
        """The fits and final models that crashed or raised an error."""
        fits = pd.concat([self.fits, self.table("models")])
        return fits[fits["status"] == "failed"]

    @property
    def parity(self) -> pd.DataFrame:
        return self.table("parity")


def load(folder: str | os.PathLike[str]) -> Run:
    """Open a finished run folder, of this version or an earlier one.

    Parameters
    ----------
    folder : path
        What `run`, `replicate`, `validate` or `compare` wrote.
    """
    manifest = read_manifest(Path(folder))
    if not manifest.complete:
        raise InputError(f"The run in {folder} has not finished. Repeat its command to resume it.")
    return Run(Path(folder), manifest)
