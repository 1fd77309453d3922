"""Parquet and .npy files, whose columns come with types."""

import re
from pathlib import Path
from tokenize import TokenError
from typing import Any

import numpy as np
import pyarrow as pa

from verimeans.errors import InputError
from verimeans.tables.grid import HEAD, Column, Grid, Origin


def read_parquet(path: Path, file: str, decimal: str | None) -> Grid:
    """Read a Parquet file, or a folder of them as one table."""
    import pyarrow.parquet  # Slow to import, and most runs do not need it.

    if path.is_dir():
        table = pyarrow.parquet.read_table(path.resolve())
    else:
        with pyarrow.parquet.ParquetFile(path.resolve()) as source:
            table = source.read()
    table.validate(full=True)
    names, columns = list(table.column_names), [_simplified(c) for c in table.columns]
    for j, field in enumerate(table.schema):
        if (field.metadata or {}).get(b"ARROW:extension:name") == b"pandas.period":
            columns[j] = columns[j].cast(pa.duration("s"))  # Months or the like: dates.
    try:
        levels = _index_levels(table)
    except (ValueError, KeyError, TypeError, AttributeError) as error:
        raise InputError(f"{file} has damaged pandas metadata. Save it again.") from error
    index = {names.index(name) for name, labels in levels if labels is None}
    for name, labels in levels:
        if labels is not None:
            index.add(len(names))
            names.append(name)
            columns.append(pa.array(np.arange(labels.start, labels.stop, labels.step)))
    header = [re.sub(r"^__\w*index\w*__$", "index", name).strip() for name in names]
    return Grid(_numbered(file, len(table)), header, columns, frozenset(index), decimal)


def _simplified(column: Column) -> Column:
    kind = column.type
    if pa.types.is_decimal(kind):  # A direct cast to float is not exactly rounded.
        return column.cast(pa.string()).cast(pa.float64()) if kind.scale else column.cast("string")
    if pa.types.is_string_view(kind):
        return column.cast(pa.string())
    return column.cast(pa.float32()) if pa.types.is_float16(kind) else column


def _index_levels(table: Any) -> list[tuple[str, range | None]]:
    """The index that pandas saved: columns by name, or a range other than the default one."""
    levels: list[tuple[str, range | None]] = []
    for level in (table.schema.pandas_metadata or {}).get("index_columns", []):
        if level in table.column_names:
            levels.append((level, None))
        elif isinstance(level, dict):
            labels = range(level["start"], level["stop"], level["step"])
            if len(labels) == len(table) and (level["name"] or labels != range(len(table))):
                levels.append((str(level["name"] or "index"), labels))
    return levels


def read_npy(path: Path, file: str) -> Grid:
    """Map a NumPy array into memory. One that holds Python objects is refused unread."""
    try:
        array = np.lib.format.open_memmap(path, mode="r")
    except (ValueError, TypeError, SyntaxError, TokenError) as error:
        raise InputError(
            f"{file} is not a whole .npy array of numbers. Save it again with "
            "numpy.save(path, array.astype(float))."
        ) from error
    if (
        array.dtype.names
        and array.ndim == 1
        and not any(array[n].ndim > 1 for n in array.dtype.names)
    ):
        fields = [array[name] for name in array.dtype.names]
        columns = [_simplified(pa.array(f.astype(f.dtype.newbyteorder("=")))) for f in fields]
        return Grid(_numbered(file, len(array)), list(array.dtype.names), columns)
    if array.dtype.kind not in "biuf" or array.ndim not in (1, 2):
        raise InputError(
            f"{file} holds a {array.ndim}-dimensional array of {array.dtype.name}. "
            "Save real numbers, with one row a record."
        )
    matrix = array[:, None] if array.ndim == 1 else array
    heads = [pa.array(column) for column in matrix[:HEAD].T.astype(np.float64)]
    return Grid(_numbered(file, len(matrix)), None, heads, matrix=matrix)


def _numbered(file: str, rows: int) -> Origin:
    return Origin(file, "row", np.arange(1, rows + 1))
