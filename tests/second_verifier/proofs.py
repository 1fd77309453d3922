"""The proof of openings and the proof of bounds (specs/proofs.md)."""

from itertools import islice
from math import prod

from .curve import Q, combine, commit, encode_point, points, scalars
from .hashing import FiatShamir, le, require


class Sections:
    """Reads a proof's sections in turn, and absorbs each."""

    def __init__(self, proof, state):
        self.rest, self.state = proof, state

    def _read(self, name, size):
        data, self.rest = self.rest[:size], self.rest[size:]
        self.state.absorb(name, data)
        return data

    def points(self, name, count):
        return points(self._read(name, 33 * count), count)

    def scalars(self, name, count):
        return scalars(self._read(name, 32 * count), count)


def dot(a, b):
    return sum(x * y for x, y in zip(a, b, strict=True)) % Q


def lagrange(nodes, at):
    return [
        prod(at - j for j in nodes if j != i) * pow(prod(i - j for j in nodes if j != i), -1, Q) % Q
        for i in nodes
    ]


def verify_openings(commitments, length, context, data):
    encoded = b"".join(map(encode_point, commitments))
    state = FiatShamir("zkp/opening", "secp256k1", context, le(length, 8), encoded)
    proof = Sections(data, state)
    mask = proof.points("masks", 1)
    c = state.weights("opening", len(commitments))
    z = proof.scalars("response-0", 1 + length)
    require(not proof.rest, "length")
    require(commit(z) == combine([1, *c], [*mask, *commitments]), "opening")


def verify_bounds(statement, commitments, context, data):
    m, h, span, images = statement.height, statement.masks, statement.span, statement.images
    encoded = b"".join(map(encode_point, commitments))
    state = FiatShamir("zkp/bounds", statement.digest, context, encoded)
    proof = Sections(data, state)
    rows, masks = proof.points("rows", m + 1), proof.points("masks", len(images))
    # One integer a position; bit t is row t.
    matrix = state.weights("matrix", m * statement.parts * span)
    projections = proof.scalars("projections", 128)
    require(max(projections) < statement.ceiling, "projection-range")
    g, target, rho = _linear(statement, state, matrix, projections)
    [tau] = proof.scalars("masked-total", 1)
    [c] = state.weights("opening", 1)
    responses = [
        proof.scalars(f"response-{i}", 1 + len(forms) + free)
        for i, (forms, free) in enumerate(images)
    ]
    sums = proof.scalars("row-sums", m)
    gamma = state.weights("square-weights", span)
    first, *slopes = proof.scalars("cross-terms", m + 2)
    e = state.wide("point") % Q
    folded = proof.scalars("folded-row", 3 + h + statement.parts * span)
    require(not proof.rest, "length")

    shown = sum(dot(r, z[1 : 1 + len(r)]) for r, z in zip(rho, responses, strict=True))
    require((sum(sums) - shown - tau - c * target) % Q == 0, "linear-total")
    basis, (_, r, b, *w) = lagrange(range(m + 1), e), folded
    left = _phi(gamma, w[h:]) + c * dot(basis[1:], [dot(each, w) for each in g]) + r + basis[0] * b
    lines = [s + (e - i) * slopes[i] for i, s in enumerate([first, *sums])]
    require(left % Q == dot([each * each for each in basis], lines), "squares")
    require(commit(folded) == combine(basis, rows), "folded-row")
    for z, mask, commitment in zip(responses, masks, commitments, strict=True):
        require(commit(z) == combine([1, c], [mask, commitment]), "opening")


def _phi(gamma, parts):
    positions = (parts[j :: len(gamma)] for j in range(len(gamma)))
    return dot(gamma, [4 * x * (u - x) + 1 - dot(y, y) for x, u, *y in positions])


def _linear(statement, state, matrix, projections):
    """Steps 4 and 5: the vectors g, the scalar T and the weights of the images."""
    span, h = statement.span, statement.masks
    alpha = state.weights("projection-weights", 128)
    counts = [statement.count, statement.count - len(statement.intervals)]
    counts += [len(forms) for forms, _ in statement.images]
    drawn = iter(state.weights("linear-weights", sum(counts)))
    delta, epsilon, *rho = (list(islice(drawn, count)) for count in counts)
    columns = [sum(alpha[t] for t in range(128) if bits >> t & 1) for bits in matrix]
    width = statement.parts * span
    g = [[0] * h + columns[i : i + width] for i in range(0, len(columns), width)]
    for t in range(128):
        g[t // h][t % h] = alpha[t]
    constants = [-dot(alpha, projections)]
    homes = []  # For each entry: the inequality that introduced it, and its `lower`.

    def add_form(scale, form):
        entries, weights, constant = form
        constants.append(scale * constant)
        for entry, weight in zip(entries, weights, strict=True):
            home, lower = homes[entry]
            g[home // span][h + home % span] += scale * weight
            constants.append(scale * weight * lower)

    c = 0
    for value, upper, factors, lower in statement.constraints:
        for factor in factors or [1]:
            g[c // span][h + span + c % span] += delta[c]
            add_form(-delta[c] * factor, upper)
            if value is None:
                homes.append((c, lower))
            else:
                weight = epsilon[c - len(homes)]
                g[c // span][h + c % span] += weight
                add_form(-weight, value)
            c += 1
    for weights, (forms, _) in zip(rho, statement.images, strict=True):
        for weight, form in zip(weights, forms, strict=True):
            add_form(weight, form)
    return g, -sum(constants), rho
