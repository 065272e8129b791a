"""Values into R's memory and out of it, through rpy2. Import this only once R has started."""

from typing import Any

import numpy as np
from rpy2 import rinterface
from rpy2.rinterface import RTYPES
from rpy2.rinterface_lib.embedded import RRuntimeError

from osa_bridge.r.installation import RError
from osa_bridge.r.interrupts import raise_if_interrupted
from osa_bridge.r.values import DTYPES, NA_INTEGER, NULL, Type, Value, integers

_NUMBERS: dict[Type, Any] = {
    "logical": rinterface.BoolSexpVector,
    "integer": rinterface.IntSexpVector,
    "double": rinterface.FloatSexpVector,
}
_TYPES: dict[RTYPES, Type] = {
    RTYPES.NILSXP: "NULL",
    RTYPES.LGLSXP: "logical",
    RTYPES.INTSXP: "integer",
    RTYPES.REALSXP: "double",
    RTYPES.CPLXSXP: "complex",
    RTYPES.STRSXP: "character",
    RTYPES.VECSXP: "list",
    RTYPES.RAWSXP: "serialized",
}
_ATTRIBUTES = {"names", "dim", "dimnames", "levels", "class", "row.names", "tzone", "units"}


def invoke(closure: rinterface.SexpClosure, *arguments: Value) -> Value:
    """Call an R function that catches its own errors and passes its value through `outbound`."""
    try:
        result = closure(*map(_write, arguments))
    except RRuntimeError as error:
        raise RError(f"R abandoned the call. {error}") from None
    finally:
        raise_if_interrupted()
    return _read(result)


def _write(value: Value) -> Any:
    vector: Any
    kind, data = value.type, value.data
    if kind == "NULL":
        return rinterface.NULL
    if kind in _NUMBERS:
        vector = _NUMBERS[kind].from_memoryview(memoryview(np.ascontiguousarray(data)))
    elif kind == "serialized":
        vector = rinterface.ByteSexpVector.from_memoryview(memoryview(data))
    elif kind == "character":
        vector = rinterface.StrSexpVector(
            [rinterface.NA_Character if x is None else x for x in data]
        )
    elif kind == "complex":
        vector = rinterface.ComplexSexpVector(data.tolist())
    else:
        vector = rinterface.ListSexpVector([_write(item) for item in data])
    for name, attribute in value.attributes.items():
        if name == "row.names" and attribute.type == "integer":
            # How R says that rows are only numbered.
            attribute = integers([NA_INTEGER, -len(attribute.data)])
        if name == "class":
            vector.rclass = _write(attribute)
        else:
            vector.do_slot_assign(name, _write(attribute))
    return vector


def _read(vector: Any) -> Value:
    data: Any
    kind = _TYPES[vector.typeof]
    if kind == "NULL":
        return NULL
    if kind == "serialized":
        return Value(kind, np.asarray(vector).tobytes())
    if kind in _NUMBERS:
        data = np.asarray(vector).flatten("F") if len(vector) else np.empty(0, DTYPES[kind])
    elif kind == "character":
        data = [text if isinstance(text, str) else None for text in vector]
    elif kind == "complex":
        data = np.array(list(vector), dtype=DTYPES[kind])
    else:
        data = [_read(item) for item in vector]
    kept = (name for name in vector.list_attrs() if name in _ATTRIBUTES)
    return Value(kind, data, {name: _read(vector.do_slot(name)) for name in kept})
