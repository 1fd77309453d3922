"""Kernels that find nearest centres.

`measure` alone decides which centre is nearest, and the first of equals wins. It takes differences
before it squares them, so rows far from the origin lose no digits.
"""

import numpy as np

from verimeans.kmeans.arrays import Floats, Indices, Ints
from verimeans.kmeans.lanes import (
    DOUBLES,
    add_square,
    greater,
    kernel,
    least,
    lesser,
    load,
    padded,
    part,
    prefetch,
    splat,
    store,
    variable,
    where_less,
)

BATCH = 64
"""Points measured together, so that they and a panel of centres stay in the cache."""
_LANE_NUMBERS = np.arange(float(DOUBLES))


def panels_of(centers: Floats) -> Floats:
    """Centres as `[panel, column, lane]`. Spare lanes hold centres that are infinitely far."""
    count, width = centers.shape
    filled = np.full((padded(count, DOUBLES), width), np.inf)
    filled[:count] = centers
    return np.ascontiguousarray(filled.reshape(-1, DOUBLES, width).transpose(0, 2, 1))


def workspace() -> tuple[Ints, Floats]:
    """Room for `measure`: the points picked, and each lane's best, second best and index."""
    return np.zeros(BATCH + 4, dtype=np.int64), np.empty((BATCH + 4, 3, DOUBLES))


@part
def _note(found: Floats, slot: int, distances: Floats, indices: Floats) -> None:
    at = slot * 3 * DOUBLES
    best = load(found, at)
    store(found, at, lesser(distances, best))
    store(found, at + DOUBLES, lesser(greater(distances, best), load(found, at + DOUBLES)))
    store(
        found, at + 2 * DOUBLES, where_less(distances, best, indices, load(found, at + 2 * DOUBLES))
    )


@part
def measure(
    points: Floats, picks: Ints, count: int, panels: Floats, first: int, last: int, found: Floats
) -> None:
    """Compare the picked points, four at a time, with the centres of panels `first` to `last`."""
    width = panels.shape[1]
    for slot in range(count + 3):
        for third in range(3):
            store(found, (slot * 3 + third) * DOUBLES, splat(np.inf))
    picks[count] = picks[count + 1] = picks[count + 2] = picks[0]
    for panel in range(first, last):
        indices = load(_LANE_NUMBERS, 0) + splat(float(panel * DOUBLES))
        for slot in range(0, count, 4):
            p, q = np.uint64(picks[slot]), np.uint64(picks[slot + 1])
            r, s = np.uint64(picks[slot + 2]), np.uint64(picks[slot + 3])
            a = b = c = d = splat(0.0)
            for j in range(width):
                prefetch(points, (picks[slot] + 16) * width + 4 * j)
                centers = load(panels, (panel * width + j) * DOUBLES)
                a = add_square(a, centers - splat(points[p, j]))
                b = add_square(b, centers - splat(points[q, j]))
                c = add_square(c, centers - splat(points[r, j]))
                d = add_square(d, centers - splat(points[s, j]))
            _note(found, slot, a, indices)
            _note(found, slot + 1, b, indices)
            _note(found, slot + 2, c, indices)
            _note(found, slot + 3, d, indices)


@part
def winner(found: Floats, slot: int) -> tuple[int, float, float]:
    """The nearest centre measured, its squared distance, and that of the next nearest."""
    at = slot * 3 * DOUBLES
    bests, indices = load(found, at), load(found, at + 2 * DOUBLES)
    best = least(bests)
    tied = where_less(splat(best), bests, splat(np.inf), indices)
    index = least(tied)
    second = least(where_less(splat(index), tied, bests, load(found, at + DOUBLES)))
    return int(index), best, second


@kernel
def label_rows(
    rows: Floats, panels: Floats, labels: Indices, costs: Floats, picks: Ints, found: Floats
) -> None:
    """Each row's nearest centre, and its squared distance from it."""
    for start in range(0, len(rows), BATCH):
        count = min(BATCH, len(rows) - start)
        for slot in range(count):
            picks[slot] = start + slot
        measure(rows, picks, count, panels, variable(0), len(panels), found)
        for slot in range(count):
            labels[start + slot], costs[start + slot], _ = winner(found, slot)
