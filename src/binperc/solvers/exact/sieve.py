"""Exhaustive search, 4096 corners of the cube at a time.

The weights are split into an inner part and the rest, which has a middle and an outer part. For each row, and each
cell in which the rest's sum can fall, two bit sets say which inner parts may satisfy the row and which surely do. A
corner is tested on its own only if all rows leave it possible and one leaves it in doubt.
"""

import math
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from binperc.model.activations import allowed_set, satisfied
from binperc.model.instance import Instance, fields_from_sums, operator_of
from binperc.model.intervals import allowed_sums
from binperc.model.verifier import judge
from binperc.operators.rounding import sums_are_exact
from binperc.solvers.exact.codes import Codes, corners
from binperc.support.arrays import Floats
from binperc.support.compiled import compiled, inlined

Bits = NDArray[np.uint64]

_INNER_BITS = _MIDDLE_BITS = 12
_CELLS = 256
MOST_SIEVED_ROWS = 512  # the others are left to the verifier
_SECONDS_PER_ROW, _SECONDS_PER_DOUBT, _SECONDS_PER_VERDICT = 1e-8, 3e-8, 1e-4  # on one core
_TRIAL_CORNERS = 128  # to rank the rows by how many corners they pass
_LEAST_PASSING = 1e-3  # the share assumed for a row that passed none of them
_ROWS_AT_A_TIME = 4  # that `_intersect` reads
_ROUNDING_PER_TERM = 1e-15  # of Σ|x|: two orders of summing differ by less than N times this
_CELL_OVERLAP = 1e-12  # of Σ|x|: rounding may put a sum into the next cell
_LEAST_SPAN = 1e-300  # the cells of a smaller one would be rounded away
_SPAN_PADDING = 1e-3  # relative; it keeps the extreme sums off the ends of the cells


class _Tables(NamedTuple):
    possible: Bits  # [row, cell, word]: the inner parts that may satisfy the row
    sure: Bits  # and those that surely do
    inner_sums: Floats  # [code, row]
    middle_sums: Floats


def _inner_bits(n: int) -> int:
    """The tables grow with the inner part, so in a small cube it is only what the middle part leaves, or a third."""
    if n >= _INNER_BITS + _MIDDLE_BITS:
        return _INNER_BITS
    return max(n - _MIDDLE_BITS, n // 3)


class Sieve:
    def __init__(self, instance: Instance) -> None:
        n, matrix = instance.n, instance.patterns
        self._instance, self._all_rows = instance, operator_of(instance, threads=1)
        self._inner = _inner_bits(n)
        self._middle = min(_MIDDLE_BITS, n - self._inner)
        self.parts = 2 ** (n - self._inner - self._middle)

        trials = np.random.default_rng(0).choice([-1.0, 1.0], (_TRIAL_CORNERS, n))
        passes = np.zeros(instance.p)
        for weights in trials:
            fields = fields_from_sums(instance, matrix @ weights, slice(None))
            passes[satisfied(instance.activation, fields, instance.labels)] += 1
        self._passing = passes / _TRIAL_CORNERS
        self._order = np.argsort(self._passing, kind="stable")[:MOST_SIEVED_ROWS]  # the strictest first
        self._matrix = matrix[self._order]
        reaches = np.abs(self._matrix).sum(axis=1)
        self._rounding = np.where(sums_are_exact(self._matrix), 0.0, _ROUNDING_PER_TERM * n * reaches)
        ends = [part.ravel() for part in allowed_sums(instance, self._order.tolist(), reaches + 2 * self._rounding)]
        self._ends, self._starts = np.concatenate(ends), np.cumsum([0, *map(len, ends)])

        # A periodic set needs cells for one period only.
        period = (allowed_set(instance.activation, 1).period or math.inf) * math.sqrt(n)
        range_of_the_rest = 2 * np.abs(self._matrix[:, self._inner :]).sum(axis=1)
        self._spans = np.minimum(range_of_the_rest + 2 * _SPAN_PADDING * reaches, period)
        self._spans[self._spans < _LEAST_SPAN] = 1.0
        self._folded = self._spans == period
        self._reaches = reaches

    @property
    def seconds(self) -> float:
        """A rough forecast, for rows that are independent."""
        passing = np.sort(self._passing).clip(_LEAST_PASSING)
        sieved, n = passing[:MOST_SIEVED_ROWS], self._instance.n
        edges = np.where(
            self._folded, 2 * allowed_set(self._instance.activation, 1).intervals_per_period, np.diff(self._starts) / 2
        )
        in_doubt = 4 * edges / _CELLS  # the share of corners within two cells of an edge
        possible, sure = np.minimum(sieved + in_doubt, 1).cumprod(), np.maximum(sieved - in_doubt, 0).prod()
        rows_read = _ROWS_AT_A_TIME + np.count_nonzero(possible > 2.0**-self._inner)
        seconds = rows_read * _SECONDS_PER_ROW / 2**self._inner + (possible[-1] - sure) * _SECONDS_PER_DOUBT
        if len(passing) > MOST_SIEVED_ROWS:
            seconds += sieved.prod() * _SECONDS_PER_VERDICT
        return float(2.0**n * seconds)

    @cached_property
    def tables(self) -> _Tables:
        inner, middle = (
            corners(np.arange(2**bits), bits) @ self._matrix[:, first : first + bits].T
            for first, bits in ((0, self._inner), (self._inner, self._middle))
        )
        words = -(-len(inner) // 64)
        possible, sure = np.zeros((2, len(self._matrix), _CELLS, 8 * words), np.uint8)
        for row, span in enumerate(self._spans):
            width, sums = span / _CELLS, inner[:, row]
            cells = np.floor((sums - span * np.rint(sums / span) if self._folded[row] else sums) / width).astype(int)
            used, which = np.unique(cells, return_inverse=True)
            # Two sums, each known to a cell, give a total that is known to two.
            low = (np.arange(_CELLS)[:, None] + used) * width - span / 2
            ends, overlap = self._ends[self._starts[row] : self._starts[row + 1]], _CELL_OVERLAP * self._reaches[row]
            below, above = ends.searchsorted(low - overlap), ends.searchsorted(low + 2 * width + overlap, "right")
            inside = (below == above) & (below % 2 == 1)
            # Folding may lead beyond the row's reach, where its intervals are not listed.
            unlisted = self._folded[row] & (np.abs(low + width) + width + overlap >= self._reaches[row])
            for table, bits in (possible, inside | (below != above) | unlisted), (sure, inside):
                packed = np.packbits(bits.take(which, axis=1), axis=1, bitorder="little")
                table[row, :, : packed.shape[1]] = packed
        return _Tables(possible.view(np.uint64), sure.view(np.uint64), inner, middle)

    def search(self, part: int, *, listing: bool) -> tuple[int, Codes]:
        """How many solutions have these outer weights and, if `listing`, their codes."""
        instance, first = self._instance, self._inner + self._middle
        outer = self._matrix[:, first:] @ corners(np.array([part]), instance.n - first)[0]
        all_sieved = instance.p <= MOST_SIEVED_ROWS
        count, found, near_ties = _search(
            *self.tables, outer, self._spans, self._ends, self._starts, self._rounding, listing or not all_sieved
        )
        found, near_ties = found + (part << first), near_ties + (part << first)
        if not all_sieved:
            count, found, near_ties = 0, found[:0], np.concatenate([found, near_ties])
        passed = [code for code in near_ties.tolist() if self._is_solution(code)]
        codes = np.sort(np.append(found, np.array(passed, np.int64))) if listing else found
        return count + len(passed), codes

    def _is_solution(self, code: int) -> bool:
        weights = corners(np.array([code]), self._instance.n)[0]
        return judge(self._instance, weights, self._all_rows.exact_sums(weights)).solved


@inlined
def _ones(word: np.uint64) -> int:
    u = np.uint64
    word = word - ((word >> u(1)) & u(0x5555555555555555))
    word = (word & u(0x3333333333333333)) + ((word >> u(2)) & u(0x3333333333333333))
    return int((((word + (word >> u(4))) & u(0x0F0F0F0F0F0F0F0F)) * u(0x0101010101010101)) >> u(56))


@inlined
def _intersect(table: Bits, cells: NDArray[np.int64], out: Bits) -> bool:
    """Whether anything is left. The last row stands in for any past the end."""
    last = len(cells) - 1
    for i in range(len(out)):
        out[i] = ~np.uint64(0)
    for a in range(0, len(cells), _ROWS_AT_A_TIME):
        b, c, d, left = min(a + 1, last), min(a + 2, last), min(a + 3, last), np.uint64(0)
        at_a, at_b, at_c, at_d = np.uint64(cells[a]), np.uint64(cells[b]), np.uint64(cells[c]), np.uint64(cells[d])
        for i in range(len(out)):
            out[i] &= table[a, at_a, i] & table[b, at_b, i] & table[c, at_c, i] & table[d, at_d, i]
            left |= out[i]
        if not left:
            return False
    return True


@inlined
def _ends_below(ends: Floats, low: int, high: int, total: float) -> int:
    """Odd inside an interval: a first end counts as soon as it is reached, a last one when it is passed."""
    while low < high:
        middle = (low + high) // 2
        if ends[middle] < total or (ends[middle] == total and middle % 2 == 0):
            low = middle + 1
        else:
            high = middle
    return low


@compiled
def _search(
    possible: Bits,
    sure: Bits,
    inner: Floats,
    middle: Floats,
    outer: Floats,
    spans: Floats,
    ends: Floats,
    starts: NDArray[np.int64],
    rounding: Floats,
    listing: bool,
) -> tuple[int, Codes, Codes]:
    """The count and the codes of the solutions, and the codes that lie within rounding of an edge."""
    rows, words, one = len(outer), possible.shape[2], np.uint64(1)
    cells, left, certain = np.empty(rows, np.int64), np.empty(words, np.uint64), np.empty(words, np.uint64)
    count, found, near_ties = 0, [0][:0], [0][:0]  # empty lists whose type Numba can tell
    for code in range(len(middle)):
        for row in range(rows):
            turns = (middle[code, row] + outer[row]) / spans[row] + 0.5
            cells[row] = min(int((turns - np.floor(turns)) * _CELLS), _CELLS - 1)
        if not _intersect(possible, cells, left):
            continue
        _intersect(sure, cells, certain)
        for word in range(words):
            count += _ones(certain[word])
            waiting = left[word] if listing else left[word] & ~certain[word]
            while waiting:
                bit = waiting & (~waiting + one)
                waiting ^= bit
                index, is_near_tie, holds = 64 * word + _ones(bit - one), False, True
                is_certain = certain[word] & bit != 0  # and so counted already
                for row in range(0 if is_certain else rows):
                    if sure[row, cells[row], word] & bit:
                        continue
                    total = middle[code, row] + outer[row] + inner[index, row]
                    place = _ends_below(ends, starts[row], starts[row + 1], total - rounding[row])
                    if rounding[row] and place < starts[row + 1] and ends[place] <= total + rounding[row]:
                        is_near_tie = True
                    elif place % 2 == 0:
                        holds = False
                        break
                if holds and is_near_tie:
                    near_ties.append(code * len(inner) + index)
                elif holds:
                    count += 0 if is_certain else 1
                    if listing:
                        found.append(code * len(inner) + index)
    return count, np.array(found), np.array(near_ties)


@compiled
def distance_counts(some: Codes, others: Codes, n: int) -> NDArray[np.int64]:
    """How many pairs differ in 0, 1, …, n weights."""
    counts = np.zeros(n + 1, np.int64)
    for code in some:
        for other in others:
            counts[_ones(np.uint64(code ^ other))] += 1
    return counts


@compiled
def next_far_pair(
    codes: Codes, n: int, fewest: int, stop: int, first: int, second: int, most_work: int
) -> tuple[bool, int, int, int]:
    """The pair after (first, second) that agrees above the last n bits, and differs in `fewest` to `stop` − 1 of those.

    The codes are sorted. Returns whether there is one, where the search is now, and the pairs that it compared.
    """
    for work in range(most_work):
        second += 1
        if second == len(codes) or codes[first] >> n != codes[second] >> n:
            first = second = first + 1
            if first == len(codes):
                return False, first, second, work
        elif fewest <= _ones(np.uint64(codes[first] ^ codes[second])) < stop:
            return True, first, second, work
    return False, first, second, most_work
