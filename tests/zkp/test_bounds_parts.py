"""The arithmetic under the proof of bounds."""

import random
from math import isqrt
from operator import mul

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.zkp.cheating import bit_rows
from tests.zkp.helpers import Q
from zkp import SECP256K1, Bounds, BoundsProof, Transcript
from zkp.bounds.limbs import inner_products, scaled, to_integers, to_limbs
from zkp.bounds.projection import fold, project
from zkp.bounds.squares import root_count, split


def splits(ks, largest):
    roots = [list(map(int, part)) for part in split(ks, largest)]
    totals = [sum(map(mul, own, own)) for own in zip(*roots, strict=True)]
    assert (len(roots), totals) == (root_count(largest), [4 * k + 1 for k in ks])
    assert min(map(min, roots)) >= 0


def test_squares_of_every_small_number():
    splits(list(range(200_000)), 200_000)


@pytest.mark.parametrize("largest", [2**32, 2**32 + 1, 2**62, 2**62 + 1, 2**122, 2**124, 2**220])
def test_squares_at_the_top_of_each_size(largest):
    rng, top = random.Random(0), isqrt(largest)
    beside_squares = [(top - gap) ** 2 - less for gap in range(100) for less in (0, 1)]
    splits([0, largest, *beside_squares, *(rng.randrange(largest) for _ in range(500))], largest)


@settings(max_examples=100)
@given(st.integers(0, 2**105), st.integers(0, 2**105) | st.integers(0, 3))
def test_squares_of_large_numbers(x, rest):
    splits([x * rest], (x + rest) ** 2 // 4)


def limbs_of(values, *shape):
    return to_limbs(SECP256K1.field.vector(values).array().reshape(*shape, 32))


def value_of(limbs):
    return sum(int(limb) << 16 * place for place, limb in enumerate(limbs))


@given(st.integers(1, 40), st.data())
def test_limbs_of_either_sign_become_integers(size, data):
    limb = st.sampled_from([2**60 - 1, 1 - 2**60, 0]) | st.integers(1 - 2**60, 2**60 - 1)
    rows = data.draw(st.lists(st.lists(limb, min_size=size, max_size=size), min_size=1, max_size=3))
    assert to_integers(np.array(rows)) == list(map(value_of, rows))


@pytest.mark.parametrize("terms", [1, 5, 4096, 20_001])
@pytest.mark.parametrize("sign", [1, -1])
def test_inner_products_are_exact_on_the_largest_limbs(terms, sign):
    rng = np.random.default_rng(terms)
    lefts = sign * (2.0**24 - rng.integers(1, 3, (2, terms, 3)))
    rights = 2.0**16 - rng.integers(1, 3, (3, terms, 2))
    ones, others = ([list(map(value_of, row)) for row in side.tolist()] for side in (lefts, rights))
    assert inner_products(lefts, rights) == [sum(map(mul, a, b)) for a in ones for b in others]


@pytest.mark.parametrize("size", [1, 16])
def test_scaling_is_exact_and_leaves_short_limbs(size):
    factors = [2**128 - 1, 2**127 + 12345, 0]
    values = np.full((3, 2, size), 2.0**19 - 1) * [[1], [-1]]
    found = scaled(limbs_of(factors, 3), values)
    assert np.abs(found).max() < 2**24
    for factor, given_rows, rows in zip(factors, values, found, strict=True):
        assert list(map(value_of, rows)) == [factor * value_of(row) for row in given_rows]


def random_matrix(shape, full):
    size = 16 * shape[0] * shape[1]
    data = b"\xff" * size if full else random.Random(size).randbytes(size)
    return np.frombuffer(data, np.uint8).reshape(*shape, 16)


@pytest.mark.parametrize("full", [False, True])
@pytest.mark.parametrize(
    ("shape", "bits"), [((1, 1), 1), ((2, 7), 32), ((30, 40), 33), ((5, 701), 125), ((1, 9), 255)]
)
def test_project_matches_plain_integers(shape, bits, full):
    matrix, rng, count = random_matrix(shape, full), random.Random(bits), shape[0] * shape[1]
    values = [2**bits - 1 if full else rng.getrandbits(bits) for _ in range(count)]
    expected = [sum(map(mul, row, values)) for row in bit_rows(matrix)]
    assert project(matrix, limbs_of(values, *shape)) == expected


@pytest.mark.parametrize("full", [False, True])
@pytest.mark.parametrize("shape", [(1, 9), (5, 250)])
def test_fold_matches_plain_integers(shape, full):
    matrix, rng = random_matrix(shape, full), random.Random(0)
    weights = [2**128 - 1 if full else rng.getrandbits(128) for _ in range(128)]
    expected = [sum(map(mul, column, weights)) for column in zip(*bit_rows(matrix), strict=True)]
    found = np.zeros((*shape, 8))
    fold(matrix, b"".join(weight.to_bytes(16, "little") for weight in weights), found)
    assert list(map(value_of, found.reshape(-1, 8))) == expected


@pytest.mark.parametrize("length", [1, 8, 33, 200, 3000])
def test_every_witness_value_is_projected_and_every_projection_has_its_own_mask(length):
    statement = BoundsProof(Bounds.between(0, 1, length)).statement
    matrix = statement.draw_matrix(Transcript("test"))
    assert matrix.shape == (statement.height, statement.width, 16)
    masks, rest = (np.array(bit_rows(part)) for part in np.hsplit(matrix, [statement.masks]))
    assert (masks == np.eye(*masks.shape)).all()
    assert len({column.tobytes() for column in rest.T}) == 5 * statement.height * statement.span
    assert rest.sum(axis=0).min() > 20


@pytest.mark.parametrize("length", [1, 100])
def test_nothing_wraps_in_the_largest_statement_that_is_admitted(length):
    admitted = []
    for bits in range(90, 130):
        try:
            admitted.append(BoundsProof(Bounds.between(0, 2**bits - 1, length)).statement)
        except ValueError:
            break
    statement = admitted[-1]
    top = statement.bounds.magnitude
    assert statement.parts == 8
    assert (6 + statement.parts) * 4**statement.ceiling_bits + 1 < Q
    most = 2 * top + isqrt(6 * (top**2 + 1)) + 1  # x, u and six roots, by Cauchy and Schwarz
    assert statement.floor > statement.height * statement.span * most
