"""Testing a solver's weights on the original patterns, as cheaply as the verifier allows."""

import math
from collections.abc import Callable
from enum import IntEnum
from typing import NamedTuple

import numpy as np

from binperc.model.activations import allowed_set
from binperc.model.instance import Instance, fields_from_sums, patterns_of
from binperc.model.patterns import Onlooker, StoredPatterns, all_row_sums, row_sums
from binperc.model.support.arrays import Floats, Indices, Matrix, read_only
from binperc.model.support.compiled import compiled_sums
from binperc.model.support.threads import Threads, row_blocks
from binperc.model.verifier import Verdict, judge, violated

_SUSPECTS = 8  # violated rows that are kept at hand; one of them usually sinks the next candidate too
_FIRST_SCAN_ENTRIES, _MOST_SCAN_ENTRIES = 2**18, 2**23  # a scan doubles its steps: most end in the first rows
_GAP_NARROWING = 1e-9  # relative; far more than the way from a field back to its sum can round


class Cost(IntEnum):
    """What a search of all weights can minimise."""

    ERRORS = 0
    DISTANCE = 1
    LACK_OF_MARGIN = 2


class Goal(NamedTuple):
    """An objective's score and stopping rule."""

    name: str
    rank: Callable[[Verdict], tuple[float, ...]]  # the lowest is the best; later entries break ties
    ends_when_solved: bool
    cost: Cost | None = None  # the first entry of the rank
    needs_every_row: bool = False  # so that a proof that there is no solution ends the run


class Checked(NamedTuple):
    weights: Floats
    verdict: Verdict


class Candidates:
    """Keeps the best weights that were checked in full. The short cuts only ever reject: the verifier accepts."""

    def __init__(self, instance: Instance, threads: Threads, goal: Goal) -> None:
        self._instance, self._threads, self._rank = instance, threads, goal.rank
        self._suspects: list[int] = []
        self._suspect_rows = StoredPatterns(read_only(patterns_of(instance).rows(slice(0, 0))))
        self._gaps = np.empty((0, 2))  # for each suspect, sums that surely violate it
        self._last_screened: Floats | None = None
        self.best: Checked | None = None

    def check(self, weights: Floats, onlooker: Onlooker | None = None) -> Floats:
        """Verify all rows. Returns their sums w·x."""
        sums = all_row_sums(patterns_of(self._instance), weights, self._threads, onlooker)
        self._record(weights, sums)
        return sums

    def forget_the_best(self) -> None:
        self.best = None

    def screen(self, weights: Floats) -> None:
        """Verify until the first violated row, which is enough to notice a solution."""
        if _any_in_its_gap(self._suspect_rows.matrix, weights, self._gaps):
            return
        if self._last_screened is not None and np.array_equal(weights, self._last_screened):
            return
        self._last_screened = weights
        suspect_sums = row_sums(self._suspect_rows, slice(None), weights)
        if (still_violated := violated(self._instance, suspect_sums, self._suspects)).size:
            self._gaps = _gaps_around(self._instance, suspect_sums, self._suspects, still_violated)
        else:
            self._scan(weights)

    def _scan(self, weights: Floats) -> None:
        """Read the rows in order, up to the first block with a violation."""
        instance = self._instance
        sums, start, entries = np.empty(instance.p), 0, _FIRST_SCAN_ENTRIES
        while start < instance.p:
            blocks = row_blocks(slice(start, instance.p), instance.n, entries=entries)[: self._threads.count]
            parts = self._threads.map(lambda rows: row_sums(patterns_of(instance), rows, weights), blocks)
            scanned = slice(start, blocks[-1].stop)
            sums[scanned] = np.concatenate(parts)
            if (found := violated(instance, sums[scanned], scanned)).size:
                self._add_suspects((start + found).tolist())
                return
            start, entries = scanned.stop, min(2 * entries, _MOST_SCAN_ENTRIES)
        self._record(weights, sums)

    def _record(self, weights: Floats, sums: Floats) -> None:
        verdict = judge(self._instance, sums)
        self._add_suspects(verdict.rows.tolist())
        if self.best is None or self._rank(verdict) < self._rank(self.best.verdict):
            self.best = Checked(weights.copy(), verdict)

    def _add_suspects(self, rows: list[int]) -> None:
        if rows:
            self._suspects = list(dict.fromkeys(rows[:_SUSPECTS] + self._suspects))[:_SUSPECTS]
            matrix = np.concatenate([patterns_of(self._instance).rows(slice(r, r + 1)) for r in self._suspects])
            self._suspect_rows = StoredPatterns(read_only(matrix))
            self._gaps = np.empty((0, 2))


def _gaps_around(instance: Instance, sums: Floats, rows: list[int], violated_places: Indices) -> Floats:
    """For each violated row, the forbidden interval that holds its sum, a little narrowed. Else an empty one."""
    gaps, root_n = np.zeros((len(rows), 2)), math.sqrt(instance.n)
    fields = fields_from_sums(instance, sums, rows)
    for place in violated_places:
        forbidden = allowed_set(instance.activation, int(instance.labels[rows[place]])).complement()
        field = fields[place : place + 1]
        if forbidden.contains(field)[0]:  # not so for a tie
            low, high = sums[place] + (np.concatenate(forbidden.nearest_interval(field)) - field) * root_n
            narrowing = _GAP_NARROWING * (root_n + abs(sums[place]) + root_n * abs(fields[place]))
            gaps[place] = low + narrowing, high - narrowing
    return gaps


@compiled_sums
def _any_in_its_gap(matrix: Matrix, weights: Floats, gaps: Floats) -> bool:
    for index in range(len(gaps)):
        row, total = matrix[index], 0.0
        for column in range(len(row)):
            total += row[column] * weights[column]
        if gaps[index, 0] < total < gaps[index, 1]:
            return True
    return False
