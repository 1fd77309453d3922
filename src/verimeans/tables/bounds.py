"""The bounds file: the public range of each column."""

import os
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from verimeans.tables import numbers
from verimeans.tables.footer import ends_in_named_totals
from verimeans.tables.formats import read_grid
from verimeans.tables.grid import Grid, as_text, listed, shown
from verimeans.tables.header import Expected
from verimeans.tables.matrix import stacked
from verimeans.text import column_key

_NEEDED = ("name", "lower", "upper")
_YES = {"yes", "y", "true", "1", "x"}
_NO = {"no", "n", "false", "0", ""}


class Bound(NamedTuple):
    """A column's name, its least and greatest allowed value, and whether it has whole numbers."""

    name: str
    lower: float
    upper: float
    whole: bool


def read_bounds(path: str | os.PathLike[str]) -> list[Bound]:
    """Read a file with the columns `name`, `lower`, `upper` and, optionally, `whole` (yes/no)."""
    grid = read_grid(path, Expected(keys=frozenset(_NEEDED), headed=True, verbatim=True))
    keys = [column_key(name) for name in grid.header or []]
    if any(keys.count(key) != 1 for key in _NEEDED) or keys.count("whole") > 1:
        raise grid.origin.error(
            "a bounds file has the columns name, lower, upper and optionally whole, once each. "
            f"This one has {listed(map(shown, grid.header or [])) or 'no header'}."
        )
    name, *ends = (keys.index(key) for key in _NEEDED)
    grid = replace(grid, columns=[as_text(column) for column in grid.columns])
    parsed = numbers.parse(grid, ends)
    limits = stacked(parsed)
    for row, j in np.argwhere(~np.isfinite(limits))[:1]:
        raise grid.error(row, ends[j], "a bound needs a finite number here.")
    last = len(limits) - 1
    declared = "whole" in keys and grid.text(last, keys.index("whole"))
    # A column that is the sum of the others has these very bounds, so the row is not skipped.
    if not declared and ends_in_named_totals(grid, parsed):
        problem = (
            f"{shown(grid.text(last, name))} could be a row of totals or a column's name. Remove "
            "the row or, if it is a column, write yes or no for it under the heading whole."
        )
        raise grid.error(last, name, problem)
    bounds: dict[str, Bound] = {}
    for row, (lower, upper) in enumerate(limits.tolist()):
        whole = "whole" in keys and _yes(grid, row, keys.index("whole"))
        bound = Bound(grid.text(row, name), lower, upper, whole)
        if not bound.name:
            raise grid.error(row, name, "the name is missing. Fill it in, or remove the row.")
        if lower > upper:
            raise grid.error(row, ends[0], f"{lower:g} is above the upper bound, {upper:g}.")
        if bounds.setdefault(column_key(bound.name), bound) is not bound:
            raise grid.error(row, name, f"{shown(bound.name)} is listed twice. Keep one row.")
    return list(bounds.values())


def _yes(grid: Grid, row: int, column: int) -> bool:
    cell = grid.text(row, column)
    if cell.lower() not in _YES | _NO:
        raise grid.error(row, column, f"{shown(cell)} is neither yes nor no.")
    return cell.lower() in _YES
