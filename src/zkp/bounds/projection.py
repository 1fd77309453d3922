"""Multiplying by a matrix of bits with 128 rows, exactly. A column is held as 16 bytes."""

from collections.abc import Iterator
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from zkp.bounds.limbs import to_integers

Matrix: TypeAlias = NDArray[np.uint8]
"""Shape (blocks, columns, 16). Row `t` of a column is bit `t % 8` of its byte `t // 8`."""

PROJECTIONS = 128
UNIT_COLUMNS = np.packbits(np.eye(PROJECTIONS, dtype=np.uint8), axis=1, bitorder="little")
_COLUMNS = 240
"""So many 16-bit limbs add up to less than 2^24, which single precision holds exactly."""
_AT_ONCE = 1536
"""So many columns, unpacked, stay in the CPU's cache."""


def project(matrix: Matrix, values: NDArray[np.float64]) -> list[int]:
    """The matrix times a vector that has, for each column, the 16-bit limbs of one value."""
    sums = np.zeros((values.shape[-1], PROJECTIONS))
    for part, bits in _unpacked(matrix):
        sums += (values[part].astype(np.float32).swapaxes(1, 2) @ bits).sum(axis=0, dtype=float)
    return to_integers(sums.T.astype(np.int64))


def fold(matrix: Matrix, weights: bytes, out: NDArray[np.float64]) -> None:
    """Add up the matrix's rows under 128 weights of 16 bytes. `out` takes 8 limbs a column."""
    limbs = np.frombuffer(weights, "<u2").reshape(PROJECTIONS, 8).astype(np.float32)
    for part, bits in _unpacked(matrix):
        out[part] = bits @ limbs


def _unpacked(matrix: Matrix) -> Iterator[tuple[tuple[slice, slice], NDArray[np.float32]]]:
    blocks, columns, _ = matrix.shape
    step = _AT_ONCE // min(columns, _COLUMNS)
    for block in range(0, blocks, step):
        for column in range(0, columns, _COLUMNS):
            part = slice(block, block + step), slice(column, column + _COLUMNS)
            packed = matrix[part]
            bits = np.unpackbits(packed.ravel(), bitorder="little").astype(np.float32)
            yield part, bits.reshape(len(packed), -1, PROJECTIONS)
