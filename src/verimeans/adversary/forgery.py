"""The best proof that a dealer can make for an input that may be false."""

import secrets
from collections.abc import Sequence
from typing import Any

from sharing import Dealing
from verimeans.protocol.statement import GROUP, Statement
from zkp import Masks, Opening, OpeningProof
from zkp.bounds.projection import PROJECTIONS
from zkp.bounds.prover import Roots, answer, build_witness, commit
from zkp.bounds.squares import split

FIELD = GROUP.field
HALF = (FIELD.order + 1) // 2
_ROOT_OF_MINUS_ONE = pow(7, FIELD.order // 4, FIELD.order)
PROOF_CHECKS = ("projection-range", "linear-total", "squares", "folded-row", "opening")
"""What a well-formed proof can fail. Under the wrong challenges it fails the first that it can."""


def small_roots(products: list[int], largest: int) -> list[Any]:
    """Roots that keep the witness small. Where x is out of bounds their squares cannot add up."""
    return split([k if 0 <= k <= largest else 0 for k in products], largest)


def modular_roots(products: list[int], largest: int) -> list[Any]:
    """Roots whose squares add up modulo q. Where x is out of bounds they cannot be small."""
    roots = [list(map(int, part)) for part in small_roots(products, largest)]
    for place, k in enumerate(products):
        if not 0 <= k <= largest:
            fitting = [2 * k + 1, 2 * k * _ROOT_OF_MINUS_ONE, *[0] * (len(roots) - 2)]
            for part, root in zip(roots, fitting, strict=True):
                part[place] = root
    return roots


def best_proof(
    statement: Statement,
    vector: Sequence[int],
    dealing: Dealing,
    anchor: Opening | None,
    context: bytes,
    roots: Roots,
) -> bytes:
    """A valid proof if the vector is within its limits, and else one that fails a single check."""
    subjects, openings = statement.opened(dealing, anchor)
    if isinstance(statement.proof, OpeningProof):
        return statement.proof.prove(subjects, openings, context)
    claim = statement.proof.statement
    # Masks from the middle of their range keep the projections of any small witness inside it.
    quarter = 1 << claim.ceiling_bits - 2
    masks = [quarter + secrets.randbelow(2 * quarter) for _ in range(PROJECTIONS)]
    witness = build_witness(claim, vector, roots)
    return answer(claim, commit(claim, witness, masks, subjects, context, Masks()), openings)
