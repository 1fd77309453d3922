"""Exact integer sums of a table's values on a grid."""

import numpy as np

from verimeans.kmeans.arrays import Flags, Floats, Indices, Ints, Sums, Table, aligned
from verimeans.kmeans.grid import Grid
from verimeans.kmeans.lanes import kernel, prefetch_run
from verimeans.kmeans.passes import blocks, fold, folded, read_ahead
from verimeans.kmeans.threads import over_ranges

_MIDDLE = 2**31
_FINE = 2.0**16


class Squares:
    """Each column's sum and sum of squares, with every value rounded to a grid."""

    def __init__(self, origin: Floats, step: Floats) -> None:
        self._width, self._rows = len(origin), 0
        self._origin, self._scale = np.tile([origin, 1 / step], fold(len(origin)))
        self._found = np.zeros((3, len(self._origin)), dtype=np.int64)

    def add(self, block: Floats) -> None:
        """Take in a block from `blocks`."""
        self._rows += len(block)
        for piece in folded(block):
            _square(piece, self._origin, self._scale, *self._found)

    def totals(self) -> tuple[list[int], list[int]]:
        """The sums, and the sums of squares."""
        offsets, high, low = self._found.reshape(3, -1, self._width).sum(axis=1).astype(object)
        squares = (high << 31) + low + 2 * _MIDDLE * offsets + self._rows * _MIDDLE**2
        return (offsets + self._rows * _MIDDLE).tolist(), squares.tolist()


@kernel
def _square(
    block: Floats, origin: Floats, scale: Floats, sums: Ints, high: Ints, low: Ints
) -> None:
    """Positions are taken from the middle of the widest grid, so that a square fits in 63 bits."""
    for i in range(len(block)):
        read_ahead(block, i)
        for j in range(block.shape[1]):
            offset = np.int64(np.rint((block[i, j] - origin[j]) * scale[j])) - _MIDDLE
            sums[j] += offset
            high[j] += (offset * offset) >> 31
            low[j] += (offset * offset) & (2**31 - 1)


def group_sums(
    table: Table, grid: Grid, coarse: Flags, groups: Indices, sizes: Indices, squares: Squares
) -> tuple[Sums, Ints]:
    """The groups' sums on the grid, and the sum of them all.

    Rounding each row would tell more about the rows than their sum does. So rows are added as
    integers on a far finer grid, in which their order does not matter, and the sum is rounded.
    Only in the `coarse` columns is each row rounded. The rows are added to `squares` on the way.
    """
    width = table.shape[1]
    parts = np.where(coarse, 1.0, _FINE)
    small = (parts * grid.top).max() * sizes.max() < 2**31
    sums = aligned((len(sizes), width), np.int32 if small else np.int64)
    scale = parts / grid.step
    for rows, block in blocks(table, 0, len(table), cached=True):
        squares.add(block)
        _add_rows(block, groups[rows], grid.origin, scale, sums)

    def finish(start: int, stop: int) -> Ints:
        overall = np.zeros(width, dtype=np.int64)
        _round_sums(sums[start:stop], 1 / parts, overall)
        return overall

    return sums, np.sum(over_ranges(finish, len(sums), width), axis=0)


@kernel
def _add_rows(block: Floats, groups: Indices, origin: Floats, scale: Floats, sums: Sums) -> None:
    width = block.shape[1]
    for i in range(len(block)):
        prefetch_run(sums, groups[min(i + 16, len(block) - 1)] * width, width)
        group = np.uint32(groups[i])
        for j in range(width):
            sums[group, j] += np.int64(np.rint((block[i, j] - origin[j]) * scale[j]))


@kernel
def _round_sums(sums: Sums, scale: Floats, overall: Ints) -> None:
    for i in range(len(sums)):
        for j in range(sums.shape[1]):
            sums[i, j] = value = np.int64(np.rint(sums[i, j] * scale[j]))
            overall[j] += value
