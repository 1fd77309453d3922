"""A party's rows, read from its file."""

import os
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from verimeans.errors import InputError
from verimeans.tables import numbers, roles
from verimeans.tables.footer import ends_in_totals
from verimeans.tables.formats import read_grid
from verimeans.tables.grid import Column, Grid, Origin, as_text, blank_rows, listed, shown
from verimeans.tables.header import Expected
from verimeans.tables.matrix import complete_rows, only_rows, stacked
from verimeans.text import column_key, printable


@dataclass(frozen=True, eq=False)
class Table:
    """The numbers to cluster, and what is needed to join the labels back to the file."""

    names: list[str]
    """The names of the columns of `values`, spelled as they were asked for."""
    values: NDArray[Any] = field(repr=False)
    """Finite numbers, a row a record: float64, or a .npy file's own type, mapped read-only."""
    carried: Any = field(repr=False)
    """The other columns, as a `pyarrow.Table` of text with one row for each row of `values`."""
    left_out: list[tuple[str, str]]
    """The name of each column that is not clustered, and why."""
    dropped: int
    """How many rows were dropped for a missing value."""
    origin: Origin = field(repr=False)
    """The file, and each row's line or row number in it."""
    headings: list[str] = field(repr=False)
    """`names`, as the file spells them."""
    notes: tuple[str, ...] = ()
    """Rows that were passed over because they are not records."""

    def cell(self, row: int, column: int) -> str:
        """Name `values[row, column]` as the user sees it: `a.csv, line 7, column 'age'`."""
        return self.origin.cell(row, self.headings[column])

    def summary(self) -> str:
        """One line on which columns are used, and on what is left out and why."""
        size = f"{_count(len(self.values), 'row')}, using {_count(len(self.names), 'column')}"
        parts = [f"{self.origin.file}: {size} ({listed(map(printable, self.names), most=20)})"]
        by_reason: dict[str, list[str]] = {}
        for name, reason in self.left_out:
            by_reason.setdefault(reason, []).append(printable(name))
        for reason, names in by_reason.items():
            # A column of numbers is never left out without being named.
            most = 12 if reason in ("text", "empty", roles.NOT_ASKED) else len(names)
            parts.append(f"left out {listed(names, most)} ({reason})")
        if self.dropped:
            parts.append(f"dropped {_count(self.dropped, 'row')} with a missing value")
        return "; ".join([*parts, *(f"skipped {note}" for note in self.notes)])


def _count(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def read_table(
    path: str | os.PathLike[str],
    *,
    columns: Sequence[str] | None = None,
    sep: str | None = None,
    decimal: str | None = None,
    missing: Literal["error", "drop"] = "error",
    sheet: str | int | None = None,
    encoding: str = "utf-8",
) -> Table:
    """Read CSV or TSV (also gzipped), Parquet, .npy or Excel.

    `columns` names the columns to cluster, in order; letter case and spaces do not count, and a
    file with no names is matched by position. Without it, every measurement is used. `sep` and
    `decimal` settle a file that is ambiguous. `sheet` is a name, or a position counted from 1.
    `encoding` is that of a text file with no byte-order mark.
    Raises `InputError`, naming the cell where there is one.
    """
    return read_tables(
        [path],
        columns=columns,
        sep=sep,
        decimal=decimal,
        missing=missing,
        sheet=sheet,
        encoding=encoding,
    )[0]


def read_tables(
    paths: Iterable[str | os.PathLike[str]],
    *,
    columns: Sequence[str] | None = None,
    sep: str | None = None,
    decimal: str | None = None,
    missing: Literal["error", "drop"] = "error",
    sheet: str | int | None = None,
    encoding: str = "utf-8",
) -> list[Table]:
    """Read one table a party, as `read_table` does, all with the same columns in the same order.

    Without `columns`, those are the measurements of the first file that has a header, and a
    measurement that any file lacks is an error.
    """
    if missing not in ("error", "drop"):
        raise InputError("--missing takes 'error' or 'drop'.")
    expected = Expected(keys=None if columns is None else _keys(columns))
    grids = [read_grid(path, expected, sep, decimal, sheet, encoding) for path in paths]
    if columns is None and grids:
        choices, columns = _common_columns(grids)
    else:
        choices = [roles.matching(grid, columns or []) for grid in grids]
    return [
        _table(grids.pop(0), list(columns or []), *choice, drop=missing == "drop")
        for choice in choices
    ]


def _keys(columns: Sequence[str]) -> frozenset[str]:
    if isinstance(columns, str) or not columns:
        raise InputError("--columns takes a list of one or more names.")
    keys = Counter(map(column_key, columns))
    for name in columns:
        if keys[column_key(name)] > 1:
            raise InputError(f"Column {shown(name)} is asked for twice. Name each column once.")
    return frozenset(keys)


def _common_columns(grids: list[Grid]) -> tuple[list[tuple[list[int], dict[int, str]]], list[str]]:
    lead = next((grid for grid in grids if grid.header), grids[0])
    chosen = roles.measurements(lead)
    names = [lead.name(j) for j in chosen[0]]
    ruled_out = {column_key(lead.name(j)): why for j, why in chosen[1].items()}
    choices = []
    for grid in grids:
        used, others = chosen if grid is lead else roles.matching(grid, names)
        for j in others if grid is not lead else ():
            known = ruled_out.get(column_key(grid.name(j)))
            if known in (None, "empty", "text"):
                known = roles.reason_to_leave_out(grid, j)
            if known is None:
                raise lead.origin.error(
                    f"it has no numbers in a column {shown(grid.name(j))}, which "
                    f"{grid.origin.file} has. Name the columns that all share with --columns."
                )
            others[j] = known
        choices.append((used, others))
    return choices, names


def _table(grid: Grid, names: list[str], used: list[int], why: dict[int, str], drop: bool) -> Table:
    if grid.matrix is None:
        parsed = numbers.parse(grid, used, "Correct it, or leave the column out with --columns.")
        if grid.by_hand and ends_in_totals(grid, parsed):
            origin = grid.origin
            grid = grid.first(
                len(origin.places) - 1, f"totals in {origin.unit} {origin.places[-1]}"
            )
            parsed = [column[:-1] for column in parsed]
        values = stacked(parsed)
    else:
        values = _selected(grid.matrix, used)
    complete = complete_rows(grid, used, values, drop)
    others = {j: _other_column(grid, j) for j in why}
    # A separator at the end of each line makes a column with no name and nothing in it.
    kept = [j for j in why if (grid.header and grid.header[j]) or not blank_rows([others[j]]).all()]
    labels = [
        "index" if j in grid.index and not (grid.header or [])[j] else grid.name(j) for j in kept
    ]
    carried = pa.table([others[j] for j in kept], names=labels)
    origin = grid.origin
    if not complete.all():
        values, origin = only_rows(values, complete), origin.only(complete)
        carried = carried.filter(complete) if kept else carried
    return Table(
        names=names.copy(),
        values=values,
        carried=carried,
        left_out=[(label, why[j]) for label, j in zip(labels, kept, strict=True)],
        dropped=len(complete) - len(values),
        origin=origin,
        headings=[grid.name(j) for j in used],
        notes=grid.notes,
    )


def _selected(matrix: NDArray[Any], used: list[int]) -> NDArray[Any]:
    values = matrix if used == list(range(matrix.shape[1])) else matrix[:, used]
    ordinary = values.dtype.isnative and values.dtype.char not in "?eg"
    return values if ordinary else values.astype(np.float64)


def _other_column(grid: Grid, j: int) -> Column:
    if grid.matrix is None:
        return as_text(grid.columns[j])
    return pa.array(grid.matrix[:, j].astype(str))
