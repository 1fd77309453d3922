"""What one party's messages in one round must satisfy, and the checks on their bodies.

A party, an auditor and a judge of evidence all use these same checks. Each raises `Rejected`, or
returns equations that its caller may batch.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from math import isqrt
from typing import NamedTuple

import msgspec

from sharing import Commitments, Dealing, PedersenSharing, Share
from verimeans.protocol.messages import HASH_BYTES, Count, Message, Seal, encode
from verimeans.protocol.terms import Terms
from zkp import (
    SECP256K1,
    Bounds,
    BoundsProof,
    Equation,
    Image,
    Linear,
    Opening,
    OpeningProof,
    Rejected,
    digest,
)
from zkp.constraints import ConstraintLists, FormLists

GROUP = SECP256K1
_MOST_BLOCKS = 8
_TEXT = msgspec.json.Decoder(tuple[list[ConstraintLists], list[tuple[list[FormLists], int]]])


class Quoted(msgspec.Struct, frozen=True, array_like=True, forbid_unknown_fields=True):
    """A statement as evidence carries it."""

    size: Count
    anchor: bytes
    text: bytes


class Deal(NamedTuple):
    commitments: Commitments
    equations: list[Equation]


def sharing_for(terms: Terms, size: int) -> PedersenSharing:
    """How `size` scalars are shared. Each block costs n^2 points, and shortens every check."""
    parties = len(terms.signers)
    blocks = isqrt(size // (3 * parties**2)) if terms.level == "verified" else 1
    return PedersenSharing(parties, parties, size, blocks=min(max(1, blocks), _MOST_BLOCKS))


@dataclass(frozen=True)
class Statement:
    """A sharing of `sharing.length` scalars; at `malicious`, with the bounds to be proven.

    `anchor` is the party's encoded round-0 commitment where the round is linked to it, else empty.
    """

    sharing: PedersenSharing
    system: BoundsProof | None = None
    anchor: bytes = b""

    @classmethod
    def from_quote(cls, terms: Terms, quoted: Quoted) -> "Statement":
        """Rebuild a statement from hostile bytes, or raise `Rejected`."""
        if quoted.size > terms.max_length:
            raise Rejected("statement")
        sharing = sharing_for(terms, quoted.size)
        if terms.level != "malicious":
            return cls(sharing)
        if len(quoted.text) > terms.max_statement:
            raise Rejected("statement")
        try:
            constraints, described = _TEXT.decode(quoted.text)
            images = [Image([Linear(*form) for form in forms], free) for forms, free in described]
            system = BoundsProof(Bounds.from_lists(constraints), images)
        except (ValueError, RecursionError):
            raise Rejected("statement") from None
        if system.statement.text != quoted.text or len(images) > 2:
            raise Rejected("statement")
        if system.statement.bounds.length > terms.max_length:
            raise Rejected("statement")
        GROUP.decode_many(quoted.anchor, len(images) - 1)
        return cls(sharing, system, quoted.anchor)

    def quote(self) -> Quoted:
        text = self.system.statement.text if self.system else b""
        return Quoted(self.sharing.length, self.anchor, text)

    @cached_property
    def hash(self) -> bytes:
        size = self.sharing.length.to_bytes(4, "little")
        bounds = self.system.statement.digest if self.system else b""
        return digest("verimeans/statement", size, self.anchor, bounds)

    @cached_property
    def anchors(self) -> Commitments:
        return [GROUP.decode(self.anchor)] if self.anchor else []

    @cached_property
    def proof(self) -> BoundsProof | OpeningProof:
        """The kind of proof that a deal carries."""
        return self.system or OpeningProof(-(-self.sharing.length // self.sharing.blocks))

    def subjects(self, commitments: Commitments) -> Commitments:
        """What the proof of a deal with these commitments is about."""
        return [*commitments[: self.sharing.blocks], *self.anchors]

    def opened(self, dealing: Dealing, anchor: Opening | None) -> tuple[Commitments, list[Opening]]:
        """A dealer's own `subjects`, and their openings. `anchor` opens its round-0 commitment."""
        linked = [anchor] if self.anchor and anchor else []
        return self.subjects(dealing.commitments), [*dealing.openings, *linked]

    def commitments(self, body: bytes) -> tuple[Commitments, bytes]:
        """Split a deal's body into its commitments and its proof."""
        count = self.sharing.shamir.threshold * self.sharing.blocks
        cut = count * GROUP.element_size
        return GROUP.decode_many(body[:cut], count), body[cut:]

    def read_deal(self, deal: Message) -> Deal:
        commitments, proof = self.commitments(deal.body)
        subjects, context = self.subjects(commitments), proof_context(deal.seal)
        return Deal(commitments, self.proof.equations(subjects, proof, context))

    def read_values(self, body: bytes, point: int) -> tuple[bytes, Share]:
        """Split a share or a partial sum into the hash at its front and its values."""
        values = GROUP.field.decode(body[HASH_BYTES:], self.sharing.blinded + self.sharing.length)
        return body[:HASH_BYTES], Share(point, values)

    def read_share(self, share: Message, deal: Seal) -> Share:
        named, values = self.read_values(share.body, share.seal.recipient)
        if named != deal.body_hash:
            raise Rejected("share-of-another-deal")
        return values

    def partial_equations(self, summed: Commitments, partial: Share) -> list[Equation]:
        return self.sharing.equations(summed, partial, "partial-sum")


def proof_context(seal: Seal) -> bytes:
    """What ties a proof to its run, round, prover, history and statement."""
    return encode(seal.header)


def deals_digest(body_hashes: Sequence[bytes]) -> bytes:
    """Names the n deals of a round."""
    return digest("verimeans/deals", *body_hashes)
