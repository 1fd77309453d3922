"""The prover of bounds."""

import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from math import comb
from operator import add, mul, sub
from typing import Any, TypeAlias

import numpy as np
from gmpy2 import invert, mpz

from zkp.bounds.limbs import Limbs, inner_products, scaled, to_limbs
from zkp.bounds.projection import PROJECTIONS, Matrix, project
from zkp.bounds.squares import split
from zkp.bounds.statement import CROSS_MASK, FRONT, SUM_MASK, Statement
from zkp.field import Field, Vector, unpack
from zkp.groups import Element
from zkp.opening import response
from zkp.pedersen import Masks, Opening
from zkp.wire import Writer

Roots: TypeAlias = Callable[[list[int], int], list[Any]]
"""Takes each inequality's `x(u - x)` and the statement's `largest_product`, as `split` does."""
_ATTEMPTS = 16
"""An honest witness needs more with chance 2^-144."""


@dataclass(frozen=True, repr=False)
class Committed:
    """A proof up to its projections. `rows` starts with the mask row, and `witness` does not."""

    out: Writer
    rows: list[Vector]
    witness: Limbs
    image_masks: list[Opening]
    matrix: Matrix
    projections: list[int]


def true_roots(products: list[int], largest: int) -> list[Any]:
    """The roots for a vector that is within its bounds."""
    if min(products) < 0:
        raise ValueError("the vector is outside its bounds")
    return split(products, largest)


def build_witness(
    statement: Statement, vector: Sequence[int], roots: Roots = true_roots
) -> list[Any]:
    """A list for each part: every inequality's x, its u, and the `roots` of `4x(u - x) + 1`."""
    padding = [0] * (statement.height * statement.span - statement.bounds.count)
    xs, us = (values + padding for values in statement.bounds.evaluate(vector))
    return [xs, us, *roots(list(map(mul, xs, map(sub, us, xs))), statement.largest_product)]


def prove_witness(
    statement: Statement,
    witness: Sequence[Any],
    commitments: Sequence[Element],
    openings: Sequence[Opening],
    context: bytes,
    masks: Masks,
) -> bytes:
    """Prove with a witness of values in `[0, magnitude + 1]`, once its projections are uniform."""
    bits = statement.ceiling_bits
    for _ in range(_ATTEMPTS):
        drawn = unpack(mpz.from_bytes(os.urandom(PROJECTIONS * bits // 8)), bits, PROJECTIONS)
        committed = commit(statement, witness, drawn, commitments, context, masks)
        if min(committed.projections) >= statement.floor and not max(committed.projections) >> bits:
            return answer(statement, committed, openings)
    raise ValueError("the witness has a value that is negative or too large")


def commit(
    statement: Statement,
    witness: Sequence[Any],
    projection_masks: list[int],
    commitments: Sequence[Element],
    context: bytes,
    masks: Masks,
) -> Committed:
    """Commit afresh to the rows and the masks, and project the rows."""
    group, field = statement.group, statement.group.field
    table = np.hstack(
        [
            statement.in_rows(field.random_vector(FRONT * statement.height), FRONT),
            statement.in_rows(field.vector(projection_masks), statement.masks),
            *[statement.in_rows(field.vector(part), statement.span) for part in witness],
        ]
    )
    rows = [Vector(row.tobytes(), field.width) for row in table]
    first, mask_row = masks.take(FRONT - 1 + statement.width)
    taken = [masks.take(image.length) for image in statement.images]
    out = Writer(group, statement.transcript(commitments, context))
    out.elements("rows", [first, *group.combine_bases(rows)])
    out.elements("masks", [element for element, _ in taken])
    matrix, small = statement.draw_matrix(out.transcript), to_limbs(table[:, FRONT:])
    image_masks = [opening for _, opening in taken]
    rows = [mask_row.scalars, *rows]
    return Committed(out, rows, small, image_masks, matrix, project(matrix, small))


def answer(statement: Statement, committed: Committed, openings: Sequence[Opening]) -> bytes:
    """The rest of a proof. If the witness is false, it fails."""
    out, rows, witness = committed.out, committed.rows, committed.witness
    image_masks = committed.image_masks
    field, m = statement.group.field, statement.height
    out.scalars("projections", projections := field.vector(committed.projections))
    folding = statement.draw_folding(out.transcript, committed.matrix, projections)
    sum_masks = [row[SUM_MASK] for row in rows]
    on_masks = statement.on_images(folding, [mask.scalars for mask in image_masks])
    out.scalars("masked-total", [sum(sum_masks[1:]) - on_masks])
    (challenge,) = out.transcript.weights("opening", 1)
    for h, (mask, opening) in enumerate(zip(image_masks, openings, strict=True)):
        out.scalars(f"response-{h}", response(field, mask, [challenge], [opening]))

    mask_row = to_limbs(rows[0][FRONT:].array()[None])
    linear = _products(folding.rows, mask_row, witness)
    sums = [sum_masks[i] + challenge * linear[i - 1][i] for i in range(1, m + 1)]
    out.scalars("row-sums", sums)

    gammas = out.transcript.short_vector("square-weights", statement.span)
    quadratic = _quadratic_products(statement, gammas, mask_row, witness)
    terms = _terms(statement, gammas.numbers(), rows, quadratic, challenge, linear)
    out.scalars("cross-terms", [terms[0][0], *_slopes(terms, field.order)])

    weights = field.lagrange(range(m + 1), out.transcript.scalar("point", field))
    out.scalars("folded-row", _folded_row(field, weights, rows, witness))
    return out.proof


def _folded_row(field: Field, weights: list[int], rows: list[Vector], witness: Limbs) -> Vector:
    """The weighted sum of the rows, of which only the first and the fronts are full-sized."""
    fronts = Vector.joined(*[row[:FRONT] for row in rows[1:]]).numbers()
    others = [sum(map(mul, weights[1:], fronts[place::FRONT])) for place in range(FRONT)]
    on_witness = to_limbs(field.vector(weights[1:]).array()[None])
    others += inner_products(on_witness, witness.swapaxes(0, 1))
    return field.reduce(map(add, map(mpz(weights[0]).__mul__, rows[0].numbers()), others))


def _products(lefts: Limbs, mask_row: Limbs, witness: Limbs) -> list[list[int]]:
    """Each left times the mask row, and then times each row of the witness."""
    large, small, m = inner_products(lefts, mask_row), inner_products(lefts, witness), len(witness)
    return [[first, *small[i * m : (i + 1) * m]] for i, first in enumerate(large)]


def _quadratic_products(
    statement: Statement, gammas: Vector, mask_row: Limbs, witness: Limbs
) -> list[list[int]]:
    """`_products` under the symmetric form that takes a row and itself to `4x(u - x) - y^2 ...`."""
    m, span, skip = statement.height, statement.span, statement.masks
    parts = witness[:, skip:].reshape(m, statement.parts, span, -1).transpose(2, 0, 1, 3)
    xs, us, partners = parts[:, :, 0], parts[:, :, 1], np.negative(parts, order="C")
    partners[:, :, 0], partners[:, :, 1] = 2 * us - 4 * xs, 2 * xs
    lefts = scaled(to_limbs(gammas.array()), partners).transpose(1, 2, 0, 3)
    return _products(
        lefts.reshape(m, statement.parts * span, -1), mask_row[:, skip:], witness[:, skip:]
    )


def _terms(
    statement: Statement,
    gammas: list[int],
    rows: list[Vector],
    quadratic: list[list[int]],
    challenge: int,
    linear: list[list[int]],
) -> list[list[int]]:
    """The polynomial S, as a coefficient of each `L_i L_j`. The Lagrange basis L adds up to 1."""
    ones = sum(gammas)
    constants = [ones + row[SUM_MASK] for row in rows]
    first = [statement.squares(gammas, rows[0]) - ones, *[row[0] for row in quadratic]]
    return [
        [q + row[CROSS_MASK] + r for q, row, r in zip(first, rows, constants, strict=True)],
        *[
            [q + challenge * s + r for q, s, r in zip(*pair, constants, strict=True)]
            for pair in zip(quadratic, linear, strict=True)
        ],
    ]


def _slopes(terms: list[list[int]], order: int) -> list[int]:
    """The t for which `sum(terms[i][j] L_i L_j) == sum(L_i^2 (terms[i][i] + (X - i) t[i]))`."""
    crossed = zip(_derivatives(order, len(terms) - 1), terms, zip(*terms, strict=True), strict=True)
    return [sum(map(mul, weights, map(add, row, column))) for weights, row, column in crossed]


@cache
def _derivatives(order: int, m: int) -> list[list[int]]:
    """At `[i][j]`, the derivative at i of the Lagrange polynomial of j on 0..m; or 0 if i is j."""
    scales, points = [(-1) ** i * comb(m, i) for i in range(m + 1)], range(m + 1)
    return [
        [scales[j] * invert(scales[i] * (i - j), order) % order if i != j else 0 for j in points]
        for i in points
    ]
