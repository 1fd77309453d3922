"""The linear conditions that tie a witness to its statement, added up under random weights."""

from collections.abc import Sequence
from itertools import accumulate, chain
from operator import mul, sub
from typing import cast

from gmpy2 import mpz

from zkp.constraints import Bounds, Combination, Entries, Linear


class Definitions:
    """Each u equals its upper limit; each combination's x, its form; and each image, its `forms`.

    The conditions are numbered in that order. An entry is its own inequality's x, plus `lower`.
    """

    def __init__(self, bounds: Bounds, forms: Sequence[Linear], order: int) -> None:
        def short(number: int) -> int:
            return cast(int, mpz(number if -order < number < order else number % order))

        constraints = bounds.constraints
        factors = [c.factors if isinstance(c, Entries) else (1,) for c in constraints]
        self._factors = list(map(short, chain(*factors)))
        self._constraint_ends = [0, *accumulate(map(len, factors))]
        places: list[int] = []
        terms: list[list[tuple[int, int]]] = [[] for _ in range(bounds.count)]
        signed = [(-1, c.upper) for c in constraints]
        for constraint, start in zip(constraints, self._constraint_ends, strict=False):
            if isinstance(constraint, Combination):
                terms[start].append((len(signed), 1))
                signed.append((-1, constraint.value))
            else:
                places += range(start, start + len(constraint.factors))
        signed += [(1, form) for form in forms]
        for number, (sign, form) in enumerate(signed):
            for entry, weight in zip(form.entries, form.weights, strict=True):
                terms[places[entry]].append((number, sign * weight))
        self._constants = [short(sign * form(bounds.lowest)) for sign, form in signed]
        self._forms = [number for own in terms for number, _ in own]
        self._coefficients = [short(coefficient) for own in terms for _, coefficient in own]
        self._term_ends = [0, *accumulate(map(len, terms))]
        self.count = bounds.count + len(signed) - len(constraints)

    def add_up(self, weights: list[int]) -> tuple[list[int], int]:
        """The sum's coefficient of each x, and its constant. That of a u is its own weight."""
        count = len(self._factors)
        on_forms = _run_sums(self._factors, weights, self._constraint_ends) + weights[count:]
        chosen = [on_forms[number] for number in self._forms]
        on_x = _run_sums(self._coefficients, chosen, self._term_ends)
        return on_x, sum(map(mul, on_forms, self._constants))


def _run_sums(left: list[int], right: list[int], ends: list[int]) -> list[int]:
    """The inner product over each run, from one end to the next."""
    running = [0, *accumulate(map(mul, left, right))]
    at_ends = [running[end] for end in ends]
    return list(map(sub, at_ends[1:], at_ends))
