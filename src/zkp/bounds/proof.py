"""The face of the proof of bounds, and its verifier."""

from collections.abc import Sequence
from operator import index
from typing import NamedTuple

from zkp.bounds.limbs import inner_products, to_limbs
from zkp.bounds.prover import build_witness, prove_witness
from zkp.bounds.statement import CROSS_MASK, FRONT, SUM_MASK, Folding, Image, Statement
from zkp.constraints import Bounds
from zkp.errors import Rejected
from zkp.field import Vector
from zkp.groups import SECP256K1, Element, Group
from zkp.opening import response_equation
from zkp.pedersen import Equation, Masks, Opening, Pedersen
from zkp.wire import Reader


class Claim(NamedTuple):
    """A proof, with the commitments and the context that it is about."""

    commitments: Sequence[Element]
    proof: bytes
    context: bytes


class BoundsProof:
    """A zero-knowledge proof that commitments open to images of one vector within `bounds`.

    With no `images` there is one commitment, to the vector itself.

    >>> system = BoundsProof(Bounds.between(0, 100, length=3))
    >>> commitment, opening = Pedersen().commit([3, 100, 0])
    >>> proof = system.prove([3, 100, 0], [commitment], [opening], b"context")
    >>> system.verify([commitment], proof, b"context")
    True
    """

    def __init__(
        self, bounds: Bounds, images: Sequence[Image] | None = None, group: Group = SECP256K1
    ) -> None:
        images = [Image.identity(bounds.length)] if images is None else images
        self.statement = Statement(bounds, images, group)
        self.layout = self.statement.layout
        """The sections of a proof, and their sizes."""

    def prove(
        self,
        vector: Sequence[int],
        commitments: Sequence[Element],
        openings: Sequence[Opening],
        context: bytes,
        masks: Masks | None = None,
    ) -> bytes:
        """The proof, valid under this `context` alone. Raises `ValueError` on a false claim."""
        statement, vector = self.statement, list(map(index, vector))
        witness = build_witness(statement, vector)
        for image, opening in zip(statement.images, openings, strict=True):
            values = opening.values
            expected = statement.group.field.vector([form(vector) for form in image.forms])
            if len(values) != image.length or values[: len(expected)] != expected:
                raise ValueError("an opening is not the stated image of the vector")
        masks = masks or Masks(statement.group)
        return prove_witness(statement, witness, commitments, openings, context, masks)

    def equations(
        self, commitments: Sequence[Element], proof: bytes, context: bytes
    ) -> list[Equation]:
        """Make the checks on scalars, raising `Rejected`, and return the rest for a batch."""
        statement, field = self.statement, self.statement.group.field
        transcript = statement.transcript(commitments, context)
        source = Reader(statement.group, transcript, proof, self.layout)
        rows, masks = source.elements("rows"), source.elements("masks")
        matrix = statement.draw_matrix(transcript)
        projections = source.scalars("projections")
        if max(projections.numbers()) >> statement.ceiling_bits:
            raise Rejected("projection-range")
        folding = statement.draw_folding(transcript, matrix, projections)
        (masked_total,) = source.scalars("masked-total")
        (challenge,) = transcript.weights("opening", 1)
        responses = [source.scalars(f"response-{h}") for h in range(len(masks))]
        sums = source.scalars("row-sums").numbers()
        total = sum(sums) - statement.on_images(folding, responses)
        if (total - masked_total - challenge * folding.total) % field.order:
            raise Rejected("linear-total")
        folded, weights = self._read_folded_row(source, folding, challenge, sums)
        return [
            Equation("folded-row", Opening(folded), weights, rows),
            *[
                response_equation(response, mask, [challenge], [commitment])
                for response, mask, commitment in zip(responses, masks, commitments, strict=True)
            ],
        ]

    def _read_folded_row(
        self, source: Reader, folding: Folding, challenge: int, sums: list[int]
    ) -> tuple[Vector, list[int]]:
        """Test the squares and row sums at one point. Returns its row, and the rows' weights."""
        statement, field = self.statement, self.statement.group.field
        gammas = source.transcript.weights("square-weights", statement.span)
        at_zero, *slopes = source.scalars("cross-terms").numbers()
        point = source.transcript.scalar("point", field)
        folded = source.scalars("folded-row")
        weights = field.lagrange(range(1 + statement.height), point)
        nodes = enumerate(zip(weights, [at_zero, *sums], slopes, strict=True))
        claimed = sum([w * w * (s + (point - i) * t) for i, (w, s, t) in nodes])
        by_row = inner_products(folding.rows, to_limbs(folded[FRONT:].array()[None]))
        found = statement.squares(gammas, folded) + challenge * field.dot(weights[1:], by_row)
        if (found + folded[SUM_MASK] + weights[0] * folded[CROSS_MASK] - claimed) % field.order:
            raise Rejected("squares")
        return folded, weights

    def verify(self, commitments: Sequence[Element], proof: bytes, context: bytes) -> bool:
        """Whether the proof is valid."""
        return not self.failures([Claim(commitments, proof, context)])

    def failures(self, claims: Sequence[Claim]) -> dict[int, str]:
        """Verify in one batch. Maps the position of each false claim to a check that it fails."""
        failed: dict[int, str] = {}
        owned: list[tuple[int, Equation]] = []
        for position, claim in enumerate(claims):
            try:
                owned += [(position, equation) for equation in self.equations(*claim)]
            except Rejected as rejection:
                failed[position] = rejection.check
        for place in Pedersen(self.statement.group).failures([e for _, e in owned]):
            failed.setdefault(owned[place][0], owned[place][1].check)
        return failed
