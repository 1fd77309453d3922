"""What every file format is read into: named columns, and where each row came from."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any, Self, TypeAlias

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from verimeans.errors import InputError
from verimeans.text import printable

Column: TypeAlias = Any
"""An Arrow array, chunked or not. Arrow ships no type information."""

HEAD = 200
"""How many rows are looked at to find the header and to guess what a column holds."""


def shown(text: str) -> str:
    """Quote a user's text for a message, shortened and safe for a terminal."""
    return f"'{printable(text if len(text) <= 60 else text[:57] + '...')}'"


def listed(items: Iterable[str], most: int = 8) -> str:
    """Join items with commas, cutting the middle out of a long list."""
    items = list(items)
    return ", ".join(items if len(items) <= most else [*items[: most - 2], "...", items[-1]])


def is_text(column: Column) -> bool:
    """Whether a column's cells are strings."""
    return bool(pa.types.is_string(column.type) or pa.types.is_large_string(column.type))


def as_text(column: Column) -> Column:
    """A column's cells as strings, whatever their type. Empty cells become ''."""
    kind = column.type
    if pa.types.is_nested(kind) or "binary" in str(kind) or isinstance(kind, pa.BaseExtensionType):
        if "[ns" in str(kind):  # Python has no type for nanoseconds, unless pandas is loaded.
            column = column.cast(_with_times_as_text(kind))
        column = pa.array(["" if c is None else str(c) for c in column.to_pylist()], pa.string())
    return column.cast(pa.string()).fill_null("")


def _with_times_as_text(kind: Any) -> Any:
    if pa.types.is_struct(kind):
        return pa.struct([field.with_type(_with_times_as_text(field.type)) for field in kind])
    if pa.types.is_map(kind):
        return pa.map_(_with_times_as_text(kind.key_type), _with_times_as_text(kind.item_type))
    if pa.types.is_nested(kind):
        return pa.large_list(_with_times_as_text(kind.value_type))
    return pa.string() if pa.types.is_temporal(kind) else kind


@dataclass(frozen=True, eq=False)
class Origin:
    """A file, and the number that its user sees beside each row."""

    file: str
    unit: str
    """'line' for a text file, else 'row'."""
    places: NDArray[np.int64]

    def row(self, row: int) -> str:
        """Name a row: `a.csv, line 7`."""
        return f"{self.file}, {self.unit} {self.places[row]}"

    def cell(self, row: int, name: str) -> str:
        """Name a cell: `a.csv, line 7, column 'age'`."""
        return f"{self.row(row)}, column {shown(name)}"

    def error(self, problem: str) -> InputError:
        """An error about the whole file."""
        return InputError(f"{self.file}: {problem}")

    def only(self, rows: NDArray[np.bool_] | slice) -> Self:
        """The origin of some of the rows."""
        return replace(self, places=self.places[rows])


@dataclass(frozen=True, eq=False)
class Grid:
    """A file's columns, before it is decided which of them are measurements."""

    origin: Origin
    header: list[str] | None
    columns: list[Column]
    index: frozenset[int] = frozenset()
    """The columns that are a saved DataFrame's index."""
    decimal: str | None = "."
    """The decimal mark of numbers held as text, if it is known yet."""
    notes: tuple[str, ...] = ()
    """What was passed over, for the summary."""
    by_hand: bool = False
    """Whether people edit this format, so that it may end in totals."""
    matrix: NDArray[Any] | None = None
    """All the columns as one array, where the file is one. `columns` then has only their head."""

    def name(self, column: int) -> str:
        """A column's name, or `column 3` if it has none."""
        return (self.header[column] if self.header else "") or f"column {column + 1}"

    def error(self, row: int, column: int, problem: str) -> InputError:
        """An error about one cell."""
        return InputError(f"{self.origin.cell(row, self.name(column))}: {problem}")

    def text(self, row: int, column: int) -> str:
        """One cell, as text."""
        return str(as_text(self.columns[column].slice(row, 1))[0]).strip()

    def first(self, count: int, note: str) -> Self:
        """The grid cut after `count` rows, with a note of what went."""
        return replace(
            self,
            origin=self.origin.only(slice(count)),
            columns=[column.slice(0, count) for column in self.columns],
            notes=(*self.notes, note),
        )

    def without_blank_rows(self) -> Self:
        """The grid without the rows in which nothing is written."""
        blank = blank_rows(self.columns)
        if not blank.any():
            return self
        kept = pa.array(~blank)
        columns = [column.filter(kept) for column in self.columns]
        return replace(self, origin=self.origin.only(~blank), columns=columns)


def blank_rows(columns: list[Column]) -> NDArray[np.bool_]:
    """Which rows hold nothing but nulls and spaces."""
    blank = np.ones(len(columns[0]), dtype=bool)
    for column in sorted(columns, key=is_text):
        if is_text(column):
            blank &= np.asarray(pc.equal(pc.utf8_trim_whitespace(column), "").fill_null(True))
        else:
            blank &= np.asarray(column.is_null()) if column.null_count else False
        if not blank.any():
            break
    return blank
