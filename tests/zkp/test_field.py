from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.zkp.helpers import Q, rejection
from zkp import Field

ORDERS = [2, 3, 251, 2**31 - 1, 2**61 - 1, 2**64 - 59, 2**64 + 13, 2**255 - 19, Q, 2**521 - 1]
fields = pytest.mark.parametrize("field", [*map(Field, ORDERS)], ids=lambda f: f"{f.bits}-bits")


def reduced(order):
    return st.sampled_from([0, 1, order - 1, order // 2]) | st.integers(0, order - 1)


def weights(order):
    extremes = [0, 1, -1, order, order - 1, order // 2, order // 2 + 1, 2**128 - 1, -(2**600)]
    return st.sampled_from(extremes) | st.integers(-4 * order, 4 * order) | st.integers(-9, 9)


def plain_combination(order, row, vectors):
    terms = list(zip(row, vectors, strict=True))
    places = range(max(map(len, vectors)))
    return [sum(w * v[i] for w, v in terms if i < len(v)) % order for i in places]


@fields
@given(data=st.data())
def test_combine_matches_plain_integers(field, data):
    vectors = data.draw(
        st.lists(st.lists(reduced(field.order), max_size=5), min_size=1, max_size=4)
    )
    row = st.lists(weights(field.order), min_size=len(vectors), max_size=len(vectors))
    rows = data.draw(st.lists(row, min_size=1, max_size=2))
    results = field.combine(rows, [field.vector(vector) for vector in vectors])
    assert list(map(list, results)) == [plain_combination(field.order, r, vectors) for r in rows]


@fields
def test_combine_at_every_width_of_weight(field):
    order = field.order
    vectors = [[order - 1, 0, order - 1, 1, order // 2], [order - 1, order - 1, 0, 1, order - 2]]
    packed = [field.vector(vector) for vector in vectors]
    for bits in range(field.bits + 1):
        top = 2**bits - 1
        for row in [top, 0], [top, top], [-top, -top], [top, -top - 1]:
            assert list(field.combine([row], packed)[0]) == plain_combination(order, row, vectors)


@fields
def test_combine_of_many_vectors_does_not_spill_between_slots(field):
    vectors = [[field.order - 1] * 3] * 300
    for weight in 1, field.order // 2, field.order // 2 + 1:
        (total,) = field.combine([[weight] * 300], [field.vector(v) for v in vectors])
        assert list(total) == [-300 * weight % field.order] * 3


def test_combine_needs_a_weight_for_each_vector():
    field = Field(Q)
    with pytest.raises(ValueError, match=r"zip|weight"):
        field.combine([[1]], [field.vector(1), field.vector(2)])


@fields
@given(data=st.data())
def test_vectors_reduce_encode_and_multiply(field, data):
    values = data.draw(st.lists(weights(field.order), max_size=6))
    vector, expected = field.vector(values), [value % field.order for value in values]
    assert list(vector) == expected
    assert vector.data == b"".join(value.to_bytes(field.width, "little") for value in expected)
    assert field.decode(vector.data, len(values)) == vector
    assert field.dot(vector, values) == sum(value * value for value in values) % field.order


@fields
def test_decoding_refuses_other_lengths_and_unreduced_scalars(field):
    good = field.vector([1, field.order - 1]).data
    for data in b"", good[:-1], good + b"\0", good * 2:
        assert rejection(field.decode, data, 2) == "length"
    for value in field.order, field.order + 1, 256**field.width - 1:
        bad = value.to_bytes(field.width, "little")
        assert rejection(field.decode, good + bad, 3) == "scalar-range"
        assert rejection(field.decode, bad + good, 3) == "scalar-range"


def test_a_vector_is_a_sequence_that_keeps_its_values_out_of_its_repr():
    field = Field(Q)
    vector = field.vector([123456789, 5, 0, 0])
    assert (len(vector), vector[0], vector[-3]) == (4, 123456789, 5)
    assert (list(vector[1:]), list(vector[3:1])) == ([5, 0, 0], [])
    assert list(vector[:1].joined(field.vector(7))) == [123456789, 7]
    assert vector != vector[:3]
    assert {vector, vector[:]} == {vector}
    assert "123456789" not in repr(vector)
    with pytest.raises(IndexError):
        vector[4]
    with pytest.raises(ValueError, match="step"):
        vector[::2]


def test_numpy_integers_are_taken_and_floats_are_not():
    field = Field(Q)
    assert list(field.vector(np.array([-1, 2**62]))) == [Q - 1, 2**62]
    with pytest.raises((TypeError, AttributeError)):
        field.vector([1.5])


def test_random_vectors_are_uniform_where_most_draws_must_be_redone():
    counts = Counter(Field(5).random_vector(10_000))
    assert sorted(counts) == [0, 1, 2, 3, 4]
    assert all(abs(count - 2000) < 280 for count in counts.values())  # 7 standard deviations


@fields
def test_random_vectors_are_reduced_and_reach_every_bit(field):
    vector = field.random_vector(200)
    assert max(vector) < field.order
    assert all(any(value >> bit & 1 for value in vector.numbers()) for bit in range(field.bits - 1))


@given(st.lists(st.integers(0, 250), min_size=1, max_size=6, unique=True), st.integers(-300, 300))
def test_lagrange_weights_carry_every_power(points, at):
    for field in Field(251), Field(Q):
        carrying = field.lagrange(points, at)
        for degree in range(len(points)):
            assert field.dot(carrying, [x**degree for x in points]) == at**degree % field.order


@pytest.mark.parametrize("order", [0, 1, 256, 561, Q * Q])
def test_the_order_must_be_prime(order):
    with pytest.raises(ValueError, match="prime"):
        Field(order)


def test_an_inner_product_needs_equal_lengths():
    with pytest.raises(ValueError, match="equal lengths"):
        Field(Q).dot([1, 2], [1])


@pytest.mark.parametrize("order", [251, 2**61 - 1, 2**127 - 1])
def test_arrays_are_reduced_as_lists_are(order):
    field = Field(order)
    for values, kind in ([0, 300, 2**64 - 1], np.uint64), ([-1, 300], np.int64), ([], np.int8):
        assert field.vector(np.array(values, kind)) == [value % order for value in values]
    for wrong in np.array([1.5]), np.ones((2, 2), np.int64):
        with pytest.raises(TypeError):
            field.vector(wrong)
