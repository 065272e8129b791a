"""Two nested results laid side by side, as pairs of arrays that can be compared cell by cell.

The containers may differ, as a dict does from a named vector. Names, shapes and kinds may not.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from osa_bridge.parity.freedoms import Freedoms, align, matching_rows
from osa_bridge.r.conversion import from_r
from osa_bridge.r.values import NA, NA_INTEGER, Value, integers, strings
from osa_bridge.wording import counted, listing

Path = tuple[str | int, ...]
Labels = list[str] | None
_KINDS = {"Date": "dates", "POSIXct": "times", "difftime": "durations"}


def written(path: Path) -> str:
    return "result" + "".join(f"[{step!r}]" for step in path)


class MismatchError(Exception):
    """The two results differ in form, so that their values cannot be paired."""

    def __init__(self, path: Path, problem: str) -> None:
        super().__init__(f"{written(path)} {problem}")
        self.path = path


@dataclass(frozen=True, eq=False)
class Pair:
    """R's cells and the port's, of one shape. Text, dates and times are objects."""

    path: Path
    theirs: NDArray[Any]
    ours: NDArray[Any]
    labels: Sequence[Labels]
    is_whole: bool = False
    """Both sides hold integers or logicals, which no tolerance applies to."""

    @property
    def is_numeric(self) -> bool:
        return self.theirs.dtype != object

    def place(self, cell: tuple[int, ...]) -> str:
        steps = (names[i] if names else int(i) for names, i in zip(self.labels, cell, strict=True))
        return written(self.path) + f"[{', '.join(map(repr, steps))}]" * (self.theirs.size > 1)


def pairs(theirs: Value, ours: Value, free: Freedoms) -> list[Pair]:
    """R's values, each moved to where the port has it. Raises `MismatchError`."""
    return list(_pairs(theirs, ours, free, ()))


def _pairs(theirs: Value, ours: Value, free: Freedoms, path: Path) -> Iterator[Pair]:
    if "NULL" in (theirs.type, ours.type):
        if theirs.type != "list" and len(theirs.data) == 1 and is_blank(theirs):
            yield Pair(path, np.array([NA]), np.array([NA]), [None])
        elif len(theirs.data) or len(ours.data):
            raise MismatchError(path, f"is {_described(ours)} where R has {_described(theirs)}.")
        return
    if theirs.type != "list" or ours.type != "list":
        theirs, ours = _as_matrix(theirs), _as_matrix(ours)
    if theirs.type != "list" and ours.type != "list":
        yield _cells(theirs, ours, free.at(path), path)
        return
    matched = _matched(_as_list(theirs, ours), _as_list(ours, theirs), free, path)
    if theirs.inherits("data.frame"):
        matched = _rows_matched(theirs, ours, matched, free.at(path), path)
        free = free.without("order")
    for step, their_item, our_item in matched:
        yield from _pairs(their_item, our_item, free, (*path, step))


def is_blank(value: Value) -> bool:
    """Whether it holds nothing but NA and NaN, if anything."""
    if value.type == "list":
        return all(map(is_blank, value.data))
    return not len(value.data) or bool(_blanks(_array(value)).all())


def _blanks(cells: NDArray[Any]) -> NDArray[np.bool_]:
    return np.equal(cells, None) if cells.dtype == object else np.isnan(cells)  # type: ignore[call-overload]


def _kind(value: Value) -> str:
    if value.type == "character" or value.inherits("factor"):
        return "text"
    if value.type in ("list", "serialized"):
        return "items"
    return next((kind for name, kind in _KINDS.items() if value.inherits(name)), "numbers")


def _described(value: Value) -> str:
    if value.type == "NULL":
        return "nothing"
    return f"{_kind(value)} ({' x '.join(map(str, value.shape))})"


def _array(value: Value) -> NDArray[Any]:
    kind, data = _kind(value), value.data
    if value.inherits("factor"):
        data = np.array([None, *value.attribute("levels")], dtype=object)[np.maximum(data, 0)]
    elif kind in ("text", "items"):
        data = np.array(list(data), dtype=object)
    elif kind != "numbers":
        about = {
            name: each for name, each in value.attributes.items() if name in ("class", "units")
        }
        moments = from_r(Value(value.type, data, about))
        moments = moments.tz_convert(None).to_numpy() if kind == "times" else moments
        data = moments.astype(f"{moments.dtype.kind}8[us]").astype(object)
    elif value.type in ("logical", "integer"):
        data = np.where(data == NA_INTEGER, NA, data)
    return data.reshape(value.shape, order="F")


def _plain(name: str | None) -> str:
    """A name without what R and Python spell differently by habit."""
    name = re.sub(r"C\((\w+)\)|\[T\.(.*?)\]", r"\1\2", name or "")
    return "(Intercept)" if name in ("const", "Intercept") else name.replace("_", ".")


def _given(names: Labels) -> Labels:
    """Names, unless they only number the places, as pandas does from 0."""
    return names if names and names != [str(i) for i in range(len(names))] else None


def _row_names(frame: Value) -> Labels:
    rows = frame.attributes.get("row.names")
    return rows.data if rows and rows.type == "character" else None


def _as_matrix(value: Value) -> Value:
    columns = value.data if value.inherits("data.frame") else []
    if not columns or any(_kind(column) != "numbers" for column in columns):
        return value
    axes = (_row_names(value), _given(value.attribute("names")))
    attributes = {
        "dim": integers([len(columns[0].data), len(columns)]),
        "dimnames": Value("list", [strings(*names or ()) for names in axes]),
    }
    return Value("double", np.concatenate([_array(column) for column in columns]), attributes)


def _taken(value: Value, places: NDArray[np.intp]) -> Value:
    flat = places.ravel("F")
    data = value.data[flat] if isinstance(value.data, np.ndarray) else [value.data[i] for i in flat]
    kept = {k: v for k, v in value.attributes.items() if k not in ("names", "dim", "dimnames")}
    return Value(value.type, data, kept | {"dim": integers(places.shape or [1])})


def _as_list(value: Value, other: Value) -> Value:
    """An array as a list: by columns beside a list with names, and otherwise by rows."""
    if value.type == "list":
        return value
    axis = -1 if other.attribute("names") else 0
    places = np.arange(len(value.data)).reshape(value.shape, order="F")
    items = [_taken(value, np.asarray(part)) for part in np.moveaxis(places, axis, 0)]
    return Value("list", items, {"names": strings(*value.labels[axis] or ())})


def _places(theirs: Labels, ours: Labels, path: Path) -> list[int] | None:
    """Where R has each of the port's names, or None if positions are all there is to go by."""
    if not theirs or not ours:
        return None
    their_keys, our_keys = ([_plain(name) for name in names] for names in (theirs, ours))
    if their_keys == our_keys:
        return list(range(len(ours)))
    if sorted(their_keys) == sorted(our_keys):
        places = np.empty(len(ours), dtype=int)
        places[np.argsort(our_keys, kind="stable")] = np.argsort(their_keys, kind="stable")
        return places.tolist()
    lacking = [str(name) for name in theirs if _plain(name) not in our_keys]
    extra = [str(name) for name in ours if _plain(name) not in their_keys]
    problems = [f"lacks R's {listing(lacking)}"] * bool(lacking)
    problems += [f"has {listing(extra)}, which R has not"] * bool(extra)
    advice = ' If only the names differ, pass free="names".' * (len(theirs) == len(ours))
    raise MismatchError(path, f"{' and '.join(problems) or 'repeats other names than R'}.{advice}")


Matched = list[tuple[str | int, Value, Value]]


def _matched(theirs: Value, ours: Value, free: Freedoms, path: Path) -> Matched:
    names, our_names = theirs.attribute("names"), ours.attribute("names")
    if ours.inherits("data.frame"):
        our_names = _given(our_names)
    places = None if "names" in free.at(path) else _places(names, our_names, path)
    if len(theirs.data) != len(ours.data):
        about = f" ({listing(map(str, names))})" if names else ""
        problem = f"has {counted(len(ours.data), 'item')} where R has {len(theirs.data)}{about}."
        raise MismatchError(path, problem)
    places = places or list(range(len(ours.data)))
    if not names and "order" in free.at(path) and places:
        places = matching_rows(*([_summary(item) for item in side.data] for side in (theirs, ours)))
    return [
        (names[place] if names and names[place] else index, theirs.data[place], ours.data[index])
        for index, place in enumerate(places)
    ]


def _summary(item: Value) -> str:
    """What an unnamed item is sorted by."""
    if item.type == "list":
        return str(sorted(map(_summary, item.data)))
    cells = _array(item).ravel().tolist() if len(item.data) else []
    return str(sorted(f"{cell:.6g}" if isinstance(cell, float) else str(cell) for cell in cells))


def _rows_matched(
    theirs: Value, ours: Value, columns: Matched, free: frozenset[str], path: Path
) -> Matched:
    """The rows of a frame move together."""
    order = _order(_row_names(theirs), _row_names(ours), free, "order", path)
    is_even = len({len(side.data) for _, *sides in columns for side in sides}) == 1
    if order is None and "order" in free and is_even:
        _, their_columns, our_columns = zip(*columns, strict=True)
        order = matching_rows(_side_by_side(their_columns), _side_by_side(our_columns))
    if order is None:
        return columns
    rows = {"names": strings(*[names[i] for i in order])} if (names := _row_names(theirs)) else {}
    return [
        (step, _taken(one, np.array(order)).having(rows), other) for step, one, other in columns
    ]


def _side_by_side(columns: Sequence[Value]) -> NDArray[Any]:
    return np.column_stack([_array(column).ravel().astype(object) for column in columns])


def _order(
    theirs: Labels, ours: Labels, free: frozenset[str], freedom: str, path: Path
) -> list[int] | None:
    places = None if "names" in free else _places(theirs, ours, path)
    if places and places != sorted(places) and freedom not in free:
        raise MismatchError(
            path,
            f"has R's names in another order: {listing(map(str, ours or ()))} where R has "
            f'{listing(map(str, theirs or ()))}. If that is as good, pass free="{freedom}".',
        )
    return places


def _without_idle_axes(value: Value) -> tuple[NDArray[Any], list[Labels]]:
    """One column or one row is as good as a vector."""
    cells = _array(value)
    axes = [axis for axis, size in enumerate(cells.shape) if size != 1] or [0]
    return cells.reshape([cells.shape[axis] for axis in axes]), [value.labels[a] for a in axes]


@np.errstate(invalid="ignore")
def _are_labels(cells: NDArray[Any]) -> bool:
    """Values that never tie could be renamed to any others, so they are held to be measurements."""
    is_discrete = cells.dtype == object or np.array_equal(cells, cells.round(), equal_nan=True)
    known = cells[~_blanks(cells)]
    return is_discrete and len({*known}) < len(known)


def _cells(theirs: Value, ours: Value, free: frozenset[str], path: Path) -> Pair:
    (their_cells, labels), (our_cells, our_labels) = map(_without_idle_axes, (theirs, ours))
    free = free if _are_labels(their_cells) else free - {"labels"}
    their_cells, our_cells = _of_one_kind(theirs, ours, their_cells, our_cells, free, path)
    if their_cells.shape != our_cells.shape:
        hint = " It looks transposed." * (their_cells.shape == our_cells.shape[::-1])
        raise MismatchError(path, f"is {_described(ours)} where R has {_described(theirs)}.{hint}")
    if their_cells.size > 1:
        for axis, freedom in enumerate(["order", "columns"][: len(labels)]):
            if order := _order(labels[axis], our_labels[axis], free, freedom, path):
                their_cells, free = their_cells.take(order, axis), free - {freedom}
                labels[axis] = [(labels[axis] or [])[i] for i in order]
            elif freedom in free:
                labels[axis] = None
    is_whole = {theirs.type, ours.type} <= {"integer", "logical"}
    return Pair(path, *align(their_cells, our_cells, free), labels, is_whole)


def _of_one_kind(
    theirs: Value,
    ours: Value,
    their_cells: NDArray[Any],
    our_cells: NDArray[Any],
    free: frozenset[str],
    path: Path,
) -> tuple[NDArray[Any], NDArray[Any]]:
    kinds, levels = {_kind(theirs), _kind(ours)}, theirs.attribute("levels")
    if levels and ours.inherits("factor") and not free & {"labels", "order"}:
        if levels != (our_levels := ours.attribute("levels")):
            problem = (
                f"has the levels {listing(our_levels)} where R has {listing(map(str, levels))}."
            )
            raise MismatchError(path, problem)
        if theirs.inherits("ordered") != ours.inherits("ordered"):
            raise MismatchError(path, "is an ordered factor on one side only.")
    if len(kinds) == 1 or kinds == {"dates", "times"} or "labels" in free:
        return their_cells, our_cells
    if levels and _kind(ours) == "numbers":
        # A factor is how R returns classes such as 0 and 1.
        return their_cells, np.vectorize(_level, [object])(our_cells)
    if _blanks(their_cells).all() and _blanks(our_cells).all():
        return np.full(their_cells.shape, NA), np.full(our_cells.shape, NA)
    raise MismatchError(path, f"is {_described(ours)} where R has {_described(theirs)}.")


def _level(number: float) -> str | None:
    return None if np.isnan(number) else f"{number:.15g}"
