"""The public side of the proof of bounds: what prover and verifier both derive."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate, pairwise
from math import isqrt
from operator import mul, sub
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from zkp.bounds.definitions import Definitions
from zkp.bounds.limbs import Limbs
from zkp.bounds.projection import PROJECTIONS, UNIT_COLUMNS, Matrix, fold
from zkp.bounds.squares import root_count
from zkp.constraints import Bounds, Linear
from zkp.field import Vector
from zkp.groups import Element, Group
from zkp.transcript import CHALLENGE_BYTES, Transcript, digest
from zkp.wire import Layout

SUM_MASK, CROSS_MASK, FRONT = 1, 2, 3
"""A row's opening starts with three uniform scalars: its blinding, and then these two masks."""
_MOST_ROWS = 48


@dataclass(frozen=True)
class Image:
    """A commitment to these forms of the vector, then to `free` values that are not constrained."""

    forms: Sequence[Linear]
    free: int = 0

    def __post_init__(self) -> None:
        if self.free < 0:
            raise ValueError("an image cannot have a negative number of free values")

    @classmethod
    def identity(cls, length: int) -> "Image":
        """A commitment to the vector itself."""
        return cls([Linear([entry]) for entry in range(length)])

    @property
    def length(self) -> int:
        return len(self.forms) + self.free


class Folding(NamedTuple):
    """All linear conditions as one: `<rows, witness> - <images, openings> == total`."""

    rows: Limbs
    images: list[list[int]]
    total: int


class Statement:
    """A `Bounds` and its images, with the shape of the witness matrix.

    The matrix has `height` rows of `width` values. A row holds `masks` of the projection masks,
    then `span` inequalities in `parts` parts: their x, their u, and each of their roots.
    """

    def __init__(self, bounds: Bounds, images: Sequence[Image], group: Group) -> None:
        if not all(f.reads_within(bounds.length) for image in images for f in image.forms):
            raise ValueError("an image uses an entry that the bounds do not have")
        self.bounds, self.images, self.group = bounds, tuple(images), group
        self.largest_product = bounds.magnitude**2 // 4
        """No true inequality has a larger `x(u - x)`."""
        self.parts = 2 + root_count(self.largest_product)
        self.height = min(_MOST_ROWS, isqrt((self.parts * bounds.count + PROJECTIONS) // 10) + 1)
        self.span = -(-bounds.count // self.height)
        self.masks = -(-PROJECTIONS // self.height)
        self.width = self.masks + self.parts * self.span
        self.floor = 5 * self.height * self.span * (bounds.magnitude + 2)
        """No honest projection, before masking, reaches this: six roots add up to under 3u + 3."""
        self.ceiling_bits = self.floor.bit_length() + 16
        if 15 << 2 * self.ceiling_bits >= group.field.order:
            raise ValueError("the bounds are too large to prove: a constraint could wrap")
        described = [[[form.as_lists() for form in i.forms], i.free] for i in self.images]
        self.text = json.dumps([bounds.as_lists(), described], separators=(",", ":")).encode()
        self.digest = digest("zkp/bounds/statement", group.name.encode(), self.text)
        point, scalar = group.element_size, group.field.width
        self.layout: Layout = {
            "rows": (1 + self.height) * point,
            "masks": len(images) * point,
            "projections": PROJECTIONS * scalar,
            "masked-total": scalar,
            **{f"response-{h}": (1 + image.length) * scalar for h, image in enumerate(images)},
            "row-sums": self.height * scalar,
            "cross-terms": (2 + self.height) * scalar,
            "folded-row": (FRONT + self.width) * scalar,
        }

    @cached_property
    def _definitions(self) -> Definitions:
        forms = [form for image in self.images for form in image.forms]
        return Definitions(self.bounds, forms, self.group.field.order)

    def transcript(self, commitments: Sequence[Element], context: bytes) -> Transcript:
        if len(commitments) != len(self.images):
            raise ValueError("each image needs one commitment")
        return Transcript("zkp/bounds", self.digest, context, self.group.encode_many(commitments))

    def in_rows(self, values: Vector, each: int) -> NDArray[np.uint8]:
        """The encoded values, `each` to a row, with zeros after the last."""
        data = values.data.ljust(self.height * each * values.width, b"\0")
        return np.frombuffer(data, np.uint8).reshape(self.height, each, values.width)

    def draw_matrix(self, transcript: Transcript) -> Matrix:
        """Random columns for the witness, and for mask `t` the column that adds it to row `t`."""
        drawn = transcript.challenge("matrix", 16 * self.height * self.parts * self.span)
        units = self.in_rows(Vector(UNIT_COLUMNS.tobytes(), 16), self.masks)
        return np.hstack([units, self.in_rows(Vector(drawn, 16), self.parts * self.span)])

    def draw_folding(self, transcript: Transcript, matrix: Matrix, projections: Vector) -> Folding:
        """Weight the projections, the definition of each x and u, and the images, and add them."""
        field, count, span = self.group.field, self.bounds.count, self.span
        alphas = transcript.challenge("projection-weights", PROJECTIONS * CHALLENGE_BYTES)
        drawn = transcript.short_vector("linear-weights", self._definitions.count)
        weights = drawn.numbers()
        on_x, constant = self._definitions.add_up(weights)
        rows = np.zeros((self.height, self.width, field.width // 2))
        fold(matrix, alphas, rows[:, :, :8])
        witness = rows[:, self.masks :]
        witness[:, :span] += self.in_rows(field.reduce(on_x), span).view("<u2")
        witness[:, span : 2 * span, :8] += self.in_rows(drawn[:count], span).view("<u2")
        sizes = [len(image.forms) for image in self.images]
        edges = accumulate(sizes, initial=len(weights) - sum(sizes))
        total = field.dot(Vector(alphas, CHALLENGE_BYTES), projections) - constant
        return Folding(rows, [weights[a:b] for a, b in pairwise(edges)], total)

    def on_images(self, folding: Folding, openings: Sequence[Vector]) -> int:
        """The images' part of the folded conditions."""
        pairs = zip(folding.images, openings, strict=True)
        return sum(self.group.field.dot(on, opening[1 : 1 + len(on)]) for on, opening in pairs)

    def squares(self, gammas: Sequence[int], row: Vector) -> int:
        """The weighted sum of `4x(u - x) + 1` less the squares, over one row's opening."""
        span, values = self.span, row[FRONT + self.masks :].numbers()
        xs, us, roots = values[:span], values[span : 2 * span], values[2 * span :]
        products = sum(map(mul, gammas, map(mul, xs, map(sub, us, xs))))
        squares = sum(map(mul, [*gammas] * (self.parts - 2), map(mul, roots, roots)))
        return 4 * products + sum(gammas) - squares
