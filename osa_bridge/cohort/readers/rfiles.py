"""RDS and RData files. They are parsed as data: no R is started and no code in them runs."""

import bz2
import gzip
import lzma
import re
import warnings
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any
from zoneinfo import available_timezones

import numpy as np
import pandas as pd
import pyarrow as pa
from rdata.conversion import convert_char
from rdata.parser import parse_data

from osa_bridge.cohort.cells import as_text, key_of
from osa_bridge.cohort.readers.decoding import decode, not_text
from osa_bridge.cohort.readers.limits import check_bytes, check_shape
from osa_bridge.cohort.readers.options import Options, choose
from osa_bridge.cohort.table import DATES, Declared, Sheet
from osa_bridge.errors import InputError

_COMPRESSIONS: dict[bytes, Callable[[Path], Any]] = {
    b"\x1f\x8b": gzip.open,
    b"BZ": bz2.open,
    b"\xfd7": lzma.open,
    b"\x28\xb5": partial(pa.input_stream, compression="zstd"),
}
_DATE_CLASSES = {"Date", "POSIXct", "POSIXlt", "hms"}
_UNKNOWN_TYPE = re.compile(r"2[45]\d is not a valid RObjectType|Type RObjectType\.\w+ not impl")
_NA_INTEGER64 = np.iinfo(np.int64).min


def read_r(path: Path, options: Options) -> Sheet:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        try:
            parsed = parse_data(_unpacked(path))
        except (ValueError, NotImplementedError) as error:
            if not _UNKNOWN_TYPE.match(str(error)):
                raise
            raise InputError(
                f"{path.name} holds an object that only R can read, such as a fitted model or a "
                'function. In R, save the data frame by itself: saveRDS(frame, "cohort.rds")'
            ) from error
        encoding = options.encoding_of(path) or parsed.extra.encoding
        frames = dict(_frames(_Object(parsed.object, path.name, encoding), ""))
        return _sheet(path, frames[choose(path, "data frame", list(frames), options)])


@dataclass(frozen=True)
class _Object:
    """A node of the parsed file. The library's own conversion drops the labels."""

    node: Any
    file: str
    encoding: str | None
    """That of the strings that R has not marked with one. Files before R 3.6 do not state it."""

    def child(self, node: Any) -> "_Object":
        return _Object(node.referenced_object or node, self.file, self.encoding)

    @property
    def type(self) -> str:
        return self.node.info.type.name

    def attribute(self, name: str) -> "_Object | None":
        if self.node.attributes is None:
            return None
        return dict(self.child(self.node.attributes).members()).get(name)

    def values_of(self, attribute: str) -> list[Any]:
        found = self.attribute(attribute)
        return found.cells().tolist() if found else []

    def members(self) -> Iterator[tuple[str, "_Object"]]:
        if self.type == "VEC":
            names = self.values_of("names")
            for i, node in enumerate(self.node.value):
                name = as_text(names[i]) if i < len(names) else ""
                yield name or str(i + 1), self.child(node)
        pair = self.node
        while pair.info.type.name == "LIST":
            yield self._tag(pair), self.child(pair.value[0])
            pair = pair.value[1]

    def cells(self) -> pd.Series:
        if self.type == "STR":
            return pd.Series(self._texts(self.node.value), dtype="str")
        values = np.ma.asarray(self.node.value)
        cells = pd.Series(values.data)
        return cells.convert_dtypes().mask(values.mask) if np.ma.is_masked(values) else cells

    def _tag(self, pair: Any) -> str:
        return str(self._texts([self.child(pair.tag).node.value])[0]) if pair.tag else ""

    def _texts(self, strings: list[Any]) -> list[Any]:
        raw = b"\n".join(s.value for s in strings if s.value and not s.value.isascii())
        encoding = self.encoding or (decode(raw, self.file).encoding if raw else "ascii")
        texts = [convert_char(string, default_encoding=encoding) for string in strings]
        if any(isinstance(text, bytes) for text in texts):
            raise not_text(self.file, encoding)
        return texts


def _frames(value: _Object, name: str) -> Iterator[tuple[str, _Object]]:
    """Every data frame, including those inside lists, named as in R: `study$visits`."""
    classes = value.values_of("class")
    if "data.frame" in classes:
        yield name or "data", value
    # A fitted model keeps a copy of the columns that it used, which is no cohort.
    elif not {"call", "terms"} & set(value.values_of("names")):
        for inner, member in value.members():
            yield from _frames(member, f"{name}${inner}" if name else inner)


def _sheet(path: Path, frame: _Object) -> Sheet:
    members = list(frame.members())
    plain = [
        (name, column)
        for name, column in members
        if column.type in ("STR", "REAL", "INT", "LGL") and column.values_of("dim")[1:] in ([], [1])
    ]
    check_shape(path.name, len(plain[0][1].node.value) if plain else 0, len(plain))
    cells = pd.DataFrame({i: _cells(column) for i, (_, column) in enumerate(plain)})
    nested = len(members) - len(plain)
    return Sheet(
        cells.set_axis([name for name, _ in plain], axis=1),
        {name: _declared(column) for name, column in plain},
        (f"Skipped columns that hold lists or matrices: {nested}.",) if nested else (),
    )


def _cells(column: _Object) -> pd.Series:
    classes, cells = column.values_of("class"), column.cells()
    if "factor" in classes:
        return cells.map(dict(enumerate(column.values_of("levels"), start=1)))
    if "integer64" in classes:
        # bit64 keeps each integer's bits in a double.
        integers = np.asarray(column.node.value, dtype=np.float64).view(np.int64)
        return pd.Series(pd.arrays.IntegerArray(integers, integers == _NA_INTEGER64))
    if _DATE_CLASSES.intersection(classes) and column.type != "STR":
        return _times(cells.astype(float), classes, column.values_of("tzone"))
    return cells


def _times(counts: pd.Series, classes: list[str], zones: list[str]) -> pd.Series:
    """Days or seconds since 1970, written as dates and times."""
    unit, form = ("D", "%Y-%m-%d") if "Date" in classes else ("s", "%Y-%m-%d %H:%M:%S")
    times = pd.to_datetime(
        counts.where(np.isfinite(counts)).round(), unit=unit, utc=True, errors="coerce"
    )
    if zones and zones[0] in available_timezones():
        times = times.dt.tz_convert(zones[0])
    return times.dt.strftime("%H:%M:%S" if "hms" in classes else form)


def _declared(column: _Object) -> Declared:
    classes = column.values_of("class")
    return Declared(
        label=next(map(as_text, column.values_of("label")), None),
        value_labels=_value_labels(column),
        ordered="ordered" in classes,
        missing=tuple(map(key_of, [*column.values_of("na_values"), *_in_missing_range(column)])),
        unusable=DATES if _DATE_CLASSES.intersection(classes) else None,
    )


def _in_missing_range(column: _Object) -> list[float]:
    if not (span := column.values_of("na_range")):
        return []
    cells = column.cells().dropna()
    return sorted(cells[cells.between(*span)].unique())


def _value_labels(column: _Object) -> Mapping[str, str]:
    """The labels that haven keeps, or a factor's levels."""
    if labels := column.attribute("labels"):
        pairs = zip(labels.cells().tolist(), labels.values_of("names"), strict=False)
        return {key_of(code): as_text(label) for code, label in sorted(pairs)}
    return {key_of(level): as_text(level) for level in column.values_of("levels")}


def _unpacked(path: Path) -> bytes:
    with path.open("rb") as file:
        unpack = _COMPRESSIONS.get(file.read(2), partial(open, mode="rb"))
    chunks, size = [], 0
    with unpack(path) as stream:
        while chunk := stream.read(1 << 24):
            size += len(chunk)
            check_bytes(path.name, size)
            chunks.append(chunk)
    return b"".join(chunks)
