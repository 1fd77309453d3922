"""Proofs made once and kept: a change to any format or hash fails here."""

import hashlib
from pathlib import Path

import pytest

from tests.zkp.test_bounds_proof import BOUNDS, IMAGES
from zkp import (
    MODP3072,
    SECP256K1,
    BoundsProof,
    CayrelVeronElYousfi,
    OpeningProof,
    Pedersen,
    Schnorr,
)

FROZEN, CONTEXT = Path(__file__).parent / "frozen", b"frozen"
SCHEMES = {
    "schnorr-secp256k1": Schnorr(),
    "schnorr-modp3072": Schnorr(MODP3072),
    "code-based": CayrelVeronElYousfi(),
}
SHOWN = [[2, 3, 0, 9, 1, 1, 7, -3], [-757, 5, 6]]
"""What the frozen proof of bounds is about. Every blinding here is 1."""


def frozen(name):
    return (FROZEN / f"{name}.proof").read_bytes()


@pytest.mark.parametrize("name", SCHEMES)
def test_identification(name):
    scheme = SCHEMES[name]
    assert scheme.verify(scheme.keygen(bytes(32)).public, frozen(name), CONTEXT)


def test_the_known_answers_in_the_specification():
    text = (Path(__file__).parents[2] / "specs" / "identification.md").read_text(encoding="utf-8")
    assert Schnorr().keygen(bytes(32)).public.hex() in text
    assert hashlib.sha256(CayrelVeronElYousfi().keygen(bytes(32)).public).hexdigest() in text


def test_opening(group):
    commitment, _ = Pedersen(group).commit([3, 1, 4], blinding=1)
    assert OpeningProof(3, group).verify([commitment], frozen(f"opening-{group.name}"), CONTEXT)


def test_bounds():
    commitments = [Pedersen().commit(values, blinding=1)[0] for values in SHOWN]
    assert BoundsProof(BOUNDS, IMAGES, SECP256K1).verify(commitments, frozen("bounds"), CONTEXT)
