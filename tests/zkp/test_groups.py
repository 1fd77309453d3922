import hashlib
from itertools import count
from math import prod

import gmpy2
import pytest
from hypothesis import given, settings

from tests.zkp.helpers import CURVE_PRIME, Q, framed_hash, rejection, scalars
from zkp import MODP3072, SECP256K1


@settings(max_examples=12)
@given(a=scalars, b=scalars)
def test_the_group_laws(group, a, b):
    g, add, scale = group.generator, group.add, group.scale
    assert add(scale(g, a), scale(g, b)) == scale(g, a + b)
    assert scale(scale(g, a), b) == scale(g, a * b)
    assert add(scale(g, a), scale(g, -a)) == group.identity
    assert group.combine([a, b], [g, scale(g, 3)]) == scale(g, a + 3 * b)
    assert group.decode(group.encode(scale(g, a))) == scale(g, a)


def test_the_identity(group):
    g, zero = group.generator, group.identity
    assert g != zero
    assert group.add() == group.add(zero, zero) == group.combine([], []) == zero
    assert group.scale(g, 0) == group.scale(g, Q) == group.scale(zero, 5) == zero
    assert group.add(zero, g, zero) == group.add(g, group.scale(g, -1), g) == g
    assert group.add(g, g) == group.scale(g, 2)
    assert group.combine_bases([group.field.vector([])]) == [zero]


def test_encodings_have_one_size(group):
    elements = (group.identity, group.generator, group.bases(1)[0])
    data = group.encode_many(elements)
    assert len(data) == 3 * group.element_size
    assert group.decode_many(data, 3) == elements
    for wrong in b"", data[:-1], data + b"\0", data[: group.element_size]:
        assert rejection(group.decode_many, wrong, 3) == "length"


def test_bases_are_distinct_members_and_do_not_depend_on_the_count(group):
    bases = group.bases(5)
    assert len({*bases, group.identity}) == 6
    assert (bases[1], group.bases(2)) == (group.generator, bases[:2])
    assert group.decode_many(group.encode_many(bases), 5) == tuple(bases)
    assert group.combine_bases([group.field.vector([0, 0, 7])]) == [group.scale(bases[2], 7)]


def test_combine_needs_a_scalar_for_each_element(group):
    with pytest.raises(ValueError, match=r"zip|scalar"):
        group.combine([1], [group.generator] * 2)


def on_curve(x):
    return x < CURVE_PRIME and gmpy2.legendre(x**3 + 7, CURVE_PRIME) == 1


def test_curve_bases_are_hashed_as_specified():
    for index in 0, 2, 3, 40:
        label = b"base" + index.to_bytes(4, "little")
        xs = (framed_hash("zkp/secp256k1/element", label, n.to_bytes(4, "little")) for n in count())
        expected = b"\x02" + next(x for x in xs if on_curve(int.from_bytes(x)))
        assert SECP256K1.encode(SECP256K1.bases(index + 1)[index]) == expected


def test_a_point_has_no_second_encoding():
    assert (on_curve(1), on_curve(5)) == (True, False)
    bad = [bytes([prefix]) + (1).to_bytes(32) for prefix in (0, 1, 4, 5, 6, 7, 255)]
    bad += [b"\x02" + x.to_bytes(32) for x in (0, 5, CURVE_PRIME + 1)]
    assert {rejection(SECP256K1.decode, data) for data in bad} == {"element-encoding"}
    assert SECP256K1.decode(bytes(33)) == SECP256K1.identity


def test_residues_outside_the_subgroup_are_refused():
    p, generator = MODP3072.modulus, int.from_bytes(MODP3072.encode(MODP3072.generator))
    for value in 0, 2, p - 1, p - generator, p, p + 1:
        assert rejection(MODP3072.decode, value.to_bytes(384)) == "element-encoding"


def test_the_modulus_is_the_first_prime_from_its_hashed_start():
    start = int.from_bytes(hashlib.shake_128(b"zkp/modp3072").digest(384)) | 1 << 3071
    small = prod(n for n in range(2, 20_000) if gmpy2.is_prime(n))
    candidates = count(1 + start - start % (2 * Q), 2 * Q)
    sieved = (p for p in candidates if gmpy2.gcd(p, small) == 1)
    first = next(p for p in sieved if gmpy2.powmod(2, p - 1, p) == 1)
    assert first == MODP3072.modulus
    assert gmpy2.is_strong_bpsw_prp(first)
    assert (first.bit_length(), (first - 1) % Q) == (3072, 0)
    assert (first - 1) // Q % Q != 0


@pytest.mark.parametrize("stray", [b"x", SECP256K1.encode(SECP256K1.generator), bytes(64)])
def test_other_bytes_never_reach_the_curve_library_as_a_point(stray):
    for call in SECP256K1.encode, SECP256K1.add, lambda element: SECP256K1.scale(element, 2):
        with pytest.raises(TypeError, match="not an element"):
            call(stray)
