"""Every corner of a small cube, 256 at a time: the one of lowest cost, or the labels that each gives to the rows.

The sieve only tells whether a corner is a solution, and is far quicker at that. Codes are the sieve's.
"""

import math
from collections.abc import Iterator
from enum import IntEnum
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from binperc.model.activations import allowed_set
from binperc.model.instance import Instance
from binperc.model.verifier import field_depths, tie_tolerance
from binperc.operators.rounding import DOUBLE_ROUNDING
from binperc.solvers.exact.sieve import Codes, corners
from binperc.support.arrays import Floats
from binperc.support.compiled import compiled, inlined

_INNER_BITS = 8  # a block's costs stay in the nearest cache, and few rows rule all of it out
_MOST_WEIGHTS = 26
_MOST_WORK = 2**34  # corners × rows × borders: about five seconds, if no block is ruled out early
_MOST_TABLE_ENTRIES = 2**24  # 134 MB
_WORK_AT_A_TIME = 2**26  # between looks at the clock
_FIELD_ROUNDINGS = 8  # the verifier's four, and as many for this other way to a depth


class Cost(IntEnum):
    """What a scan can minimise."""

    ERRORS = 0
    DISTANCE = 1
    LACK_OF_MARGIN = 2


_ERRORS, _DISTANCE = int(Cost.ERRORS), int(Cost.DISTANCE)


class _Rows(NamedTuple):
    inner_sums: Floats  # [row, code]: w·x over the first weights
    outer_entries: Floats  # [row, weight], for the others
    sum_unit: float  # 1/√N
    places: Floats  # [row, border], with the row's offset; of one period only
    inward: Floats  # +1 if the allowed set lies to the right of the place, and else −1
    period: float  # 0 if there is none
    tolerances: Floats  # a field this near a border is a tie
    depth_unit: float  # depths in this unit are at most 1, so their squares stay finite


def can_scan(instance: Instance) -> bool:
    """Whether it takes a few seconds at most."""
    n, p = instance.n, instance.p
    if n > _MOST_WEIGHTS:
        return False
    work = 2**n * p * _borders(instance)[0].shape[1]
    return bool(work <= _MOST_WORK and p * 2 ** min(n, _INNER_BITS) <= _MOST_TABLE_ENTRIES)


def _borders(instance: Instance) -> tuple[Floats, Floats]:
    """Their places and their inward sides, with a row for label −1 and one for +1. The shorter repeats itself."""
    each = [allowed_set(instance.activation, label).borders_of_one_period for label in (-1, 1)]
    count = max(len(borders.place) for borders in each)
    places, inward = (np.array([np.resize(borders[part], count) for borders in each]) for part in (0, 1))
    return places, inward


class Scan:
    def __init__(self, instance: Instance) -> None:
        n, matrix, root_n = instance.n, instance.patterns, math.sqrt(instance.n)
        inner = min(n, _INNER_BITS)
        offsets = np.zeros(instance.p) if instance.offsets is None else instance.offsets
        places, inward = (part[(instance.labels > 0).astype(int)] for part in _borders(instance))
        reaches = np.abs(matrix).sum(axis=1) / root_n
        rounding = _FIELD_ROUNDINGS * DOUBLE_ROUNDING * (reaches + 2 * np.abs(offsets))
        deepest = float((reaches + np.abs(field_depths(instance, np.zeros(instance.p)))).max())
        self._rows = _Rows(
            inner_sums=matrix[:, :inner] @ corners(np.arange(2**inner), inner).T,
            outer_entries=np.array(matrix[:, inner:], order="C"),
            sum_unit=1 / root_n,
            places=places + offsets[:, None],
            inward=inward,
            period=allowed_set(instance.activation, 1).period or 0.0,
            tolerances=tie_tolerance(instance, np.arange(instance.p)) + rounding,
            depth_unit=max(deepest, np.finfo(np.float64).tiny),
        )
        self._n, self._inner, self._blocks = n, inner, 2 ** (n - inner)
        self._step = max(_WORK_AT_A_TIME // (places.size * 2**inner), 1)

    def _stretches(self) -> Iterator[tuple[int, int]]:
        return ((first, min(first + self._step, self._blocks)) for first in range(0, self._blocks, self._step))

    def improvements(self, cost: Cost, near: Floats, below: float = math.inf) -> Iterator[Floats | None]:
        """Ever better weights, the last of the lowest cost, if that is `below`. None says only that time has passed.

        It begins `near` some good weights, whose cost rules most blocks out after a few rows.
        """
        block = int(np.sum(1 << np.flatnonzero(near < 0))) >> self._inner
        for first, stop in (block, block + 1), *self._stretches():
            code, below = _lowest_cost(self._rows, int(cost), first, stop, below)
            yield None if code < 0 else corners(np.array([code]), self._n)[0]

    def labellings(self) -> Iterator[Codes]:
        """For each corner without a tie, its code in the last N bits, and above them a hash of the rows that hold."""
        keys = np.random.default_rng(0).integers(-(2**63), 2**63, len(self._rows.places)) << self._n
        return (_labellings(self._rows, keys, first, stop) for first, stop in self._stretches())


@inlined
def _fill_depths(rows: _Rows, row: int, block: int, depths: Floats) -> None:
    """The row's depth at each corner of the block: the distance to the nearest border, and negative outside."""
    outer, sums, period = 0.0, rows.inner_sums[row], rows.period
    for weight in range(rows.outer_entries.shape[1]):
        outer += rows.outer_entries[row, weight] * (1 - 2 * (block >> weight & 1))
    per_period, unit = 1 / period if period else 0.0, rows.sum_unit
    for i in range(len(depths)):
        depths[i] = np.inf
    for border in range(rows.places.shape[1]):
        place, inward = rows.places[row, border], rows.inward[row, border]
        for i in range(len(depths)):
            beyond = (sums[i] + outer) * unit - place
            beyond -= period * np.rint(beyond * per_period)
            depths[i] = inward * beyond if abs(beyond) < abs(depths[i]) else depths[i]


@compiled
def _lowest_cost(rows: _Rows, kind: int, first: int, stop: int, below: float) -> tuple[int, float]:
    """The code and the cost of the best corner in these blocks, or −1 and `below` if none costs less than that."""
    size, best, per_depth = rows.inner_sums.shape[1], -1, 1 / rows.depth_unit
    depths, costs = np.empty(size), np.empty(size)
    for block in range(first, stop):
        for i in range(size):
            costs[i] = 0.0 if kind in (_ERRORS, _DISTANCE) else -np.inf
        for row in range(len(rows.places)):
            _fill_depths(rows, row, block, depths)
            tie, hopeful = rows.tolerances[row], 0
            for i in range(size):
                if kind == _ERRORS:
                    costs[i] += 1.0 if depths[i] <= tie else 0.0
                elif kind == _DISTANCE:  # a tie costs a trifle, so that a solution beats it
                    costs[i] += (max(-depths[i], tie) * per_depth) ** 2 if depths[i] <= tie else 0.0
                else:
                    costs[i] = max(costs[i], 0.0 if abs(depths[i]) <= tie else -depths[i])
                hopeful += costs[i] < below
            if hopeful == 0:  # further rows only add to a cost
                break
        else:
            for i in range(size):
                if costs[i] < below:
                    best, below = block * size + i, costs[i]
    return best, below


@compiled
def _labellings(rows: _Rows, keys: NDArray[np.int64], first: int, stop: int) -> Codes:
    size, count = rows.inner_sums.shape[1], 0
    depths, hashes, ties = np.empty(size), np.empty(size, np.int64), np.empty(size, np.int64)
    out = np.empty((stop - first) * size, np.int64)
    for block in range(first, stop):
        for i in range(size):
            hashes[i], ties[i] = block * size + i, 0
        for row in range(len(keys)):
            _fill_depths(rows, row, block, depths)
            key, tie = keys[row], rows.tolerances[row]
            for i in range(size):
                hashes[i] ^= key if depths[i] > 0 else 0
                ties[i] += abs(depths[i]) <= tie
        for i in range(size):
            out[count] = hashes[i]
            count += ties[i] == 0
    return out[:count]
