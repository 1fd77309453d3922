"""Exact inner products of many large integers at once, as products of floating-point matrices.

An integer is a list of limbs along an array's last axis, limb i being worth 2^(16 i). A limb may be
negative, or longer than 16 bits. Every sum stays below 2^53, so BLAS rounds nothing in any order.
"""

from operator import add
from typing import Any, TypeAlias

import numpy as np
from gmpy2 import mpz
from numpy.typing import NDArray

from zkp.field import unpack

Limbs: TypeAlias = NDArray[np.float64]

_TERMS = 4096
"""The most terms that are added in floating point."""
_BIAS = 1 << 60


def to_limbs(scalars: NDArray[np.uint8]) -> Limbs:
    """The 16-bit limbs of little-endian scalars, without the high ones that none of them uses."""
    limbs = scalars.view("<u2")
    filled = np.bitwise_or.reduce(np.bitwise_or.reduce(limbs).reshape(-1, limbs.shape[-1]))
    return limbs[..., : 1 + filled.nonzero()[0].max(initial=0)].astype(np.float64)


def to_integers(limbs: NDArray[np.int64]) -> list[int]:
    """The integer in each row of limbs, which are below 2^60 in size."""
    count, size = limbs.shape
    words = size // 4 + 2
    padded = np.zeros((count + 1, words * 4), "<i8")
    padded[1:, :size] = limbs
    padded[:, :size] += _BIAS
    # Every fourth limb has a 64-bit word to itself, so four large integers hold them all.
    total = sum(mpz.from_bytes(padded[:, i::4].tobytes(), "little") << 16 * i for i in range(4))
    bias, *biased = unpack(total, 64 * words, count + 1)
    return [value - bias for value in biased]


def inner_products(lefts: Limbs, rights: Limbs) -> list[int]:
    """Every left vector times every right one, left by left.

    Each has the axes (vector, term, limb). Left limbs are below 2^24 in size, and right ones 2^16.
    """
    total = _inner_products(lefts[:, :_TERMS], rights[:, :_TERMS])
    for start in range(_TERMS, lefts.shape[1], _TERMS):
        terms = slice(start, start + _TERMS)
        total = list(map(add, total, _inner_products(lefts[:, terms], rights[:, terms])))
    return total


def _inner_products(lefts: Limbs, rights: Limbs) -> list[int]:
    (count, terms, size), (others, _, other_size) = lefts.shape, rights.shape
    # One small product for each left vector: BLAS would start threads for a single large one.
    pairs = rights.transpose(2, 0, 1).reshape(-1, terms) @ lefts
    by_limb: Any = pairs.astype(np.int64).reshape(count, other_size, others, size)
    sums = np.zeros((count, others, size + other_size - 1), np.int64)
    for limb in range(other_size):
        sums[:, :, limb : limb + size] += by_limb[:, limb]
    return to_integers(sums.reshape(count * others, -1))


def scaled(factors: Limbs, values: Limbs) -> Limbs:
    """`factors[j] * values[j, ...]`, from limbs below 2^16 and 2^19. Those given are below 2^24."""
    count, size, other_size = len(factors), values.shape[-1], factors.shape[-1]
    shifted = np.zeros((count, size, size + other_size))
    for limb in range(size):
        shifted[:, limb, limb : limb + other_size] = factors
    products = values.reshape(count, -1, size) @ shifted
    flat = products.reshape(-1)  # a product's last limb is zero, so nothing carries into the next
    carries = np.rint(flat * 2.0**-16)
    flat -= carries * 2.0**16
    flat[1:] += carries[:-1]
    return products.reshape(*values.shape[:-1], -1)
