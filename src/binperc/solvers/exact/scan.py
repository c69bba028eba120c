"""All vectors of a few weights, up to 256 at a time: the one of lowest cost, the solutions, or the labels that each
gives to the rows.

For weights ±1, the sieve finds the solutions far sooner.
"""

import math
from collections.abc import Iterator
from enum import IntEnum
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from binperc.model.activations import allowed_set
from binperc.model.instance import Instance, alphabet_of
from binperc.model.verifier import field_depths, tie_tolerance
from binperc.operators.rounding import DOUBLE_ROUNDING
from binperc.solvers.exact.codes import Codes, code_of, corners
from binperc.support import checks
from binperc.support.arrays import Floats
from binperc.support.compiled import compiled, inlined

_BLOCK_BITS = 8  # a block's costs stay in the nearest cache, and few rows rule all of it out
_MOST_BITS = 26  # of the number of corners
_MOST_WORK = 2**34  # corners × rows × borders: about five seconds, if no block is ruled out early
_MOST_TABLE_ENTRIES = 2**24  # 134 MB
_WORK_AT_A_TIME = 2**26  # between looks at the clock
_SECONDS_PER_WORK, _TRIAL_BLOCKS = 1e-9, 64  # on one core; to estimate how many rows rule a block out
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
    levels: Floats  # by their digits
    inner_squares: Floats  # [code]: Σw² over the first weights
    norm_range: tuple[float, float]
    sum_unit: float  # 1/√N
    places: Floats  # [row, border], with the row's offset; of one period only
    inward: Floats  # +1 if the allowed set lies to the right of the place, and else −1
    period: float  # 0 if there is none
    tolerances: Floats  # a field this near a border is a tie
    depth_unit: float  # depths in this unit are at most 1, so their squares stay finite


def can_scan(instance: Instance) -> bool:
    """Whether it takes a few seconds at most."""
    n, p, base = instance.n, instance.p, len(instance.alphabet)
    if n * math.log2(base) > _MOST_BITS:
        return False
    work = base**n * p * _borders(instance)[0].shape[1]
    return bool(work <= _MOST_WORK and p * base ** _inner_weights(instance) <= _MOST_TABLE_ENTRIES)


def _inner_weights(instance: Instance) -> int:
    return min(instance.n, int(_BLOCK_BITS / math.log2(len(instance.alphabet))))


def _borders(instance: Instance) -> tuple[Floats, Floats]:
    """Their places and their inward sides, with a row for label −1 and one for +1. The shorter repeats itself."""
    each = [allowed_set(instance.activation, label).borders_of_one_period for label in (-1, 1)]
    count = max(len(borders.place) for borders in each)
    places, inward = (np.array([np.resize(borders[part], count) for borders in each]) for part in (0, 1))
    return places, inward


class Scan:
    def __init__(self, instance: Instance) -> None:
        n, matrix, root_n = instance.n, instance.patterns, math.sqrt(instance.n)
        alphabet, inner = alphabet_of(instance), _inner_weights(instance)
        block = corners(np.arange(len(alphabet.values) ** inner), inner, alphabet)
        checks.fits_in_memory("the search's table", 8 * instance.p * len(block))
        offsets = np.zeros(instance.p) if instance.offsets is None else instance.offsets
        places, inward = (part[(instance.labels > 0).astype(int)] for part in _borders(instance))
        reaches = alphabet.largest * np.abs(matrix).sum(axis=1) / root_n
        rounding = _FIELD_ROUNDINGS * DOUBLE_ROUNDING * (reaches + 2 * np.abs(offsets))
        deepest = float((reaches + np.abs(field_depths(instance, np.zeros(instance.p)))).max(initial=0))
        self._rows = _Rows(
            inner_sums=matrix[:, :inner] @ block.T,
            outer_entries=np.array(matrix[:, inner:], order="C"),
            levels=alphabet.levels[::-1].copy(),
            inner_squares=np.square(block).sum(axis=1),
            norm_range=alphabet.norm_range(n),
            sum_unit=1 / root_n,
            places=places + offsets[:, None],
            inward=inward,
            period=allowed_set(instance.activation, 1).period or 0.0,
            tolerances=tie_tolerance(instance, np.arange(instance.p)) + rounding,
            depth_unit=max(deepest, np.finfo(np.float64).tiny),
        )
        self._n, self._alphabet, self._size = n, alphabet, len(block)
        self._blocks = len(alphabet.values) ** (n - inner)
        self._step = max(_WORK_AT_A_TIME // (max(places.size, 1) * len(block)), 1)
        self.parts = -(-self._blocks // self._step)

    @property
    def seconds(self) -> float:
        """An estimate for a `search` of all parts, on one core."""
        trials = np.random.default_rng(0).integers(self._blocks, size=_TRIAL_BLOCKS).tolist()
        rows_read = np.mean([_solutions(self._rows, block, block + 1, False)[2] for block in trials])
        return float(_SECONDS_PER_WORK * self._blocks * self._size * (1 + rows_read * self._rows.places.shape[1]))

    def search(self, part: int, *, listing: bool) -> tuple[int, Codes]:
        """The number of solutions in one part and, if `listing`, their codes."""
        return _solutions(self._rows, part * self._step, min((part + 1) * self._step, self._blocks), listing)[:2]

    def _stretches(self) -> Iterator[tuple[int, int]]:
        return ((first, min(first + self._step, self._blocks)) for first in range(0, self._blocks, self._step))

    def improvements(self, cost: Cost, near: Floats, below: float = math.inf) -> Iterator[Floats | None]:
        """Ever better weights, the last of the lowest cost, if that is `below`. None says only that time has passed.

        It begins `near` some good weights, whose cost rules most blocks out after a few rows.
        """
        block = code_of(near, self._alphabet) // self._size
        for first, stop in (block, block + 1), *self._stretches():
            code, below = _lowest_cost(self._rows, int(cost), first, stop, below)
            yield None if code < 0 else corners(np.array([code]), self._n, self._alphabet)[0]

    def labellings(self) -> Iterator[Codes]:
        """For each corner ±1 without a tie, its code in the last N bits, and above it a hash of the rows that hold."""
        keys = np.random.default_rng(0).integers(-(2**63), 2**63, len(self._rows.places)) << self._n
        return (_labellings(self._rows, keys, first, stop) for first, stop in self._stretches())


@inlined
def _enter(rows: _Rows, block: int, outer_weights: Floats, costs: Floats, cost: float) -> None:
    """Fill in the block's other weights, and give its corners this `cost`, or an infinite one if they miss the norm."""
    squares, (low, high) = 0.0, rows.norm_range
    for weight in range(len(outer_weights)):
        block, digit = divmod(block, len(rows.levels))
        outer_weights[weight] = rows.levels[digit]
        squares += rows.levels[digit] ** 2
    for i in range(len(costs)):
        costs[i] = cost if low <= squares + rows.inner_squares[i] <= high else np.inf


@inlined
def _fill_depths(rows: _Rows, row: int, outer_weights: Floats, depths: Floats) -> None:
    """The row's depth at each corner of the block: the distance to the nearest border, and negative outside."""
    outer, sums, period = 0.0, rows.inner_sums[row], rows.period
    for weight in range(rows.outer_entries.shape[1]):
        outer += rows.outer_entries[row, weight] * outer_weights[weight]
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
    depths, costs, outer_weights = np.empty(size), np.empty(size), np.empty(rows.outer_entries.shape[1])
    for block in range(first, stop):
        _enter(rows, block, outer_weights, costs, 0.0 if kind in (_ERRORS, _DISTANCE) else -np.inf)
        for row in range(len(rows.places)):
            _fill_depths(rows, row, outer_weights, depths)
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
def _solutions(rows: _Rows, first: int, stop: int, listing: bool) -> tuple[int, Codes, int]:
    """Their number in these blocks, their codes if `listing`, and how many rows were read."""
    size, count, rows_read = rows.inner_sums.shape[1], 0, 0
    depths, costs, outer_weights = np.empty(size), np.empty(size), np.empty(rows.outer_entries.shape[1])
    codes = np.empty((stop - first) * size if listing else 0, np.int64)
    for block in range(first, stop):
        _enter(rows, block, outer_weights, costs, 0.0)
        for row in range(len(rows.places)):
            _fill_depths(rows, row, outer_weights, depths)
            tie, hopeful, rows_read = rows.tolerances[row], 0, rows_read + 1
            for i in range(size):
                costs[i] += 1.0 if depths[i] <= tie else 0.0
                hopeful += costs[i] == 0
            if hopeful == 0:
                break
        else:
            for i in range(size):
                if listing and costs[i] == 0:
                    codes[count] = block * size + i
                count += costs[i] == 0
    return count, codes[:count].copy(), rows_read


@compiled
def _labellings(rows: _Rows, keys: NDArray[np.int64], first: int, stop: int) -> Codes:
    size, count = rows.inner_sums.shape[1], 0
    depths, hashes, ties = np.empty(size), np.empty(size, np.int64), np.empty(size, np.int64)
    out, outer_weights = np.empty((stop - first) * size, np.int64), np.empty(rows.outer_entries.shape[1])
    for block in range(first, stop):
        _enter(rows, block, outer_weights, depths, 0.0)
        for i in range(size):
            hashes[i], ties[i] = block * size + i, 0
        for row in range(len(keys)):
            _fill_depths(rows, row, outer_weights, depths)
            key, tie = keys[row], rows.tolerances[row]
            for i in range(size):
                hashes[i] ^= key if depths[i] > 0 else 0
                ties[i] += abs(depths[i]) <= tie
        for i in range(size):
            out[count] = hashes[i]
            count += ties[i] == 0
    return out[:count]
