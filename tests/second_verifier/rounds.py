"""Packing, statements and the checks on one round's messages (specs/protocol.md)."""

from functools import lru_cache
from itertools import pairwise
from math import isqrt
from typing import NamedTuple

from .curve import combine, commit, points, scalars
from .hashing import digest, le, require, sha256
from .messages import encode
from .proofs import verify_bounds, verify_openings
from .statement import form, parse_statement


class Query(NamedTuple):
    constraints: list  # One list for each party.
    anchored: int = 0
    link: tuple = ()


def narrowed(largest, link, first_total, n):
    """The largest totals, once the link has lowered them."""
    largest = list(largest)
    for j, (entries, weights, constant) in enumerate(link):
        if all(weight > 0 for weight in weights):
            most = max(0, first_total[j] - n * constant)
            for entry, weight in zip(entries, weights, strict=True):
                largest[entry] = min(largest[entry], most // weight)
    return largest


def lanes(largest, anchored=0):
    """For each scalar, its lanes as (entry, lowest bit, width)."""
    layout, used = [], 255
    for entry, top in enumerate(largest):
        width = min(255, max(1, top.bit_length()) + 32 * (entry < anchored))
        if used + width > 255:
            layout.append([])
            used = 0
        if entry == anchored - 1:
            width = 255 - used
        layout[-1].append((entry, used, width))
        used += width
    return layout


def packed_form(scalar, forms):
    """One form for a scalar's lanes, given a form for each entry."""
    placed = [(forms[entry], low) for entry, low, _ in scalar]
    return form(
        [entry for (entries, _, _), _ in placed for entry in entries],
        [weight << low for (_, weights, _), low in placed for weight in weights],
        sum(constant << low for (_, _, constant), low in placed),
    )


def pack(layout, vector):
    return [sum(vector[entry] << low for entry, low, _ in scalar) for scalar in layout]


def unpack(layout, packed):
    vector = [
        value >> low & (2**width - 1)
        for scalar, value in zip(layout, packed, strict=True)
        for _, low, width in scalar
    ]
    require(pack(layout, vector) == packed, "total")
    return vector


class Claim(NamedTuple):
    """A party's statement for a round. Below `malicious` it has only a size."""

    size: int
    anchor: bytes = b""
    text: bytes = b""

    @property
    def hash(self):
        d = parse_statement(self.text).digest if self.text else b""
        return digest("verimeans/statement", le(self.size, 4), self.anchor, d)

    def blocks(self, n):
        """Where each block starts and ends."""
        count = 1 if self.text else min(8, max(1, isqrt(self.size // (3 * n * n))))
        return list(pairwise(b * self.size // count for b in range(count + 1)))


def coefficients(body, claim, n):
    """For each block, the commitments to its n coefficients."""
    count = len(claim.blocks(n))
    found = points(body[: 33 * n * count], n * count)
    return [found[b::count] for b in range(count)]


@lru_cache(256)
def check_deal(message, claim, n):
    first = [block[0] for block in coefficients(message.body, claim, n)]
    proof, context = message.body[33 * n * len(first) :], encode(message.seal.header)
    if claim.text:
        anchors = points(claim.anchor, len(claim.anchor) // 33)
        verify_bounds(parse_statement(claim.text), first + anchors, context, proof)
    else:
        verify_openings(first, -(-claim.size // len(first)), context, proof)


def deals_digest(hashes):
    return digest("verimeans/deals", *hashes)


def digest_of(bodies):
    return deals_digest(map(sha256, bodies))


def openings_in(body, claim, n):
    """Each block's opening in a share or a partial sum, after the hash in front."""
    blocks = claim.blocks(n)
    found = scalars(body[32:], len(blocks) + claim.size)
    values = found[len(blocks) :]
    return [[found[b], *values[start:end]] for b, (start, end) in enumerate(blocks)]


def check_openings(openings, at, deals, claim, n):
    """They must be the value at `at` of the sum of the polynomials of these deals' bodies."""
    dealt = [coefficients(body, claim, n) for body in deals]
    powers = [at**j for j in range(n)] * len(deals)
    for b, opening in enumerate(openings):
        terms = [each for blocks in dealt for each in blocks[b]]
        require(commit(opening) == combine(powers, terms), "equation")
