"""Statements of bounds (specs/proofs.md), kept as the lists that their JSON text holds."""

import json
from math import isqrt

from .curve import Q
from .hashing import Reject, digest, require


def form(entries=(), weights=None, constant=0):
    entries = list(entries)
    return [entries, [1] * len(entries) if weights is None else list(weights), constant]


def value_of(form, vector):
    entries, weights, constant = form
    return constant + sum(w * vector[e] for e, w in zip(entries, weights, strict=True))


def interval_of(form, intervals):
    entries, weights, constant = form
    require(all(0 <= e < len(intervals) for e in entries), "statement")
    ends = [[w * end for end in intervals[e]] for e, w in zip(entries, weights, strict=True)]
    return constant + sum(map(min, ends)), constant + sum(map(max, ends))


def roots(k):
    return 3 if k <= 2**32 else 1 + roots(2 * isqrt(k))


class Statement:
    def __init__(self, constraints, images=()):
        self.constraints, self.images = constraints, list(images)
        self.intervals, self.count, self.magnitude = [], 0, 0
        for constraint in constraints:
            self._add(*constraint)
        require(self.intervals, "statement")
        for forms, free in images:
            require(free >= 0, "statement")
            for each in forms:
                interval_of(each, self.intervals)
        self.parts = 2 + roots(self.magnitude**2 // 4)
        self.height = min(48, isqrt((self.parts * self.count + 128) // 10) + 1)
        self.span = -(-self.count // self.height)
        self.masks = -(-128 // self.height)
        floor = 5 * self.height * self.span * (self.magnitude + 2)
        self.ceiling = 2 ** (floor.bit_length() + 16)

    def _add(self, value, upper, factors, lower):
        low, high = interval_of(upper, self.intervals)
        require(low >= 0, "statement")
        if value is None:
            require(factors and min(factors) >= 0, "statement")
            sizes = [factor * high for factor in factors]
            require(max(sizes) + abs(lower) < 2**256, "statement")
            self.intervals += [(lower, lower + size) for size in sizes]
            self.count += len(factors)
        else:
            require(factors == [] and lower == 0, "statement")
            sizes = [high, *map(abs, interval_of(value, self.intervals))]
            self.count += 1
        self.magnitude = max(self.magnitude, *sizes)

    @property
    def text(self):
        return json.dumps([self.constraints, self.images], separators=(",", ":")).encode()

    @property
    def digest(self):
        require(15 * self.ceiling**2 < Q, "statement")
        return digest("zkp/bounds/statement", "secp256k1", self.text)


def parse_statement(text):
    try:
        constraints, images = _list(json.loads(text.decode(), parse_int=_decimal), 2)
    except (ValueError, RecursionError):
        raise Reject("statement") from None
    return Statement(list(map(_constraint, _list(constraints))), list(map(_image, _list(images))))


def _decimal(characters):
    require(len(characters) <= 4300, "statement")
    return int(characters)


def _list(item, length=None):
    require(type(item) is list and length in (None, len(item)), "statement")
    return item


def _integers(item):
    require(all(type(x) is int for x in _list(item)), "statement")
    return item


def _form(item):
    entries, weights, constant = _list(item, 3)
    require(len(_integers(weights)) == len(_integers(entries)), "statement")
    return form(entries, weights, *_integers([constant]))


def _constraint(item):
    value, upper, factors, lower = _list(item, 4)
    value = None if value is None else _form(value)
    return [value, _form(upper), _integers(factors), *_integers([lower])]


def _image(item):
    forms, free = _list(item, 2)
    return [list(map(_form, _list(forms))), *_integers([free])]
