"""Short ways to read a file as far as its table, before any cell is given a meaning."""

import tomllib

from osa_bridge.cohort.readers import read_new_table, read_table
from osa_bridge.cohort.source import Source
from osa_bridge.cohort.studyfile import Study


def read(data, **keys):
    return read_table(data, Study.model_validate(keys))


def read_like(table, data):
    """New subjects, by the rules of this table as a run folder would keep them."""
    return read_new_table(data, Source.model_validate_json(table.source.model_dump_json()))


def answered(table, meaning):
    """The keys that answer the table's one question with the meaning that starts so."""
    (question,) = table.questions
    return next(tomllib.loads(v) for k, v in question.answers.items() if k.startswith(meaning))


def cells(table, name):
    """A column's texts, row by row, with "" for a blank."""
    column = table.columns[name]
    return column.spread(column.texts.to_numpy(dtype=object), "").tolist()


def usable(table):
    return [name for name, column in table.columns.items() if not column.declared.unusable]


def write_csv(path, rows, encoding="utf-8"):
    path.write_text("\n".join(",".join(map(str, row)) for row in rows), encoding=encoding)
    return path
