"""Two ends that walk towards each other, a flip at a time, and keep the number of violated rows low.

The ends move in turn. A flip's rank is the first-order change that it makes in Σ exp(−max(depth, 0)/softness), over
the rows, in standard deviations of all flips' changes. An end takes the first flip that keeps the barrier so far, or
else the one that raises it least.
"""

import math
from dataclasses import dataclass

import numpy as np

from binperc.model.instance import Instance
from binperc.model.intervals import nearest_intervals
from binperc.model.verifier import holds, tie_tolerance
from binperc.operators.operator import Operator
from binperc.support.arrays import Floats, Indices
from binperc.support.progress import Progress

_SOFTNESS = 0.3  # of a row's size; half of it gives higher barriers
_TABU = 20  # steps, of both ends together, for which an end leaves a flipped weight alone
# A detour adds step/(this × N) to the rank of a flip away from the other end, and takes it from one towards it.
# Twice the patience lowers a square wave's barrier by a tenth, in twice the time.
_PATIENCE = 2
_LONGEST_DETOUR = 10  # times N steps; the ends then go straight
_FIRST_TRIED, _MOST_ENTRIES_TRIED = 8, 2**18  # flips whose violations are counted at once; the number doubles


@dataclass
class _End:
    weights: Floats
    sums: Floats  # w·x
    barred_until: Indices  # the first step at which each weight may flip again
    flips: list[int]


class Walks:
    """Between two vectors of weights ±1. It keeps all columns in float64."""

    def __init__(self, instance: Instance, operator: Operator, first: Floats, second: Floats) -> None:
        self._instance, self._ends = instance, [(one, operator.exact_sums(one)) for one in (first, second)]
        self._columns = operator.columns(np.arange(instance.n))
        self._sizes = operator.properties.row_sizes * math.sqrt(instance.n)  # of a row's typical sum
        self._tolerances = tie_tolerance(instance, np.arange(instance.p))

    def walk(self, progress: Progress, *, may_detour: bool) -> Indices:
        """The flips that lead from the first to the second. Without a detour, each differing weight flips once."""
        n = self._instance.n
        first, second = (_End(w.copy(), sums.copy(), np.zeros(n, np.intp), []) for w, sums in self._ends)
        barrier, step = int(self._violations(np.array([first.sums, second.sums])).max()), 0
        whole_distance = int(np.count_nonzero(first.weights != second.weights))
        while (differs := first.weights != second.weights).any():
            end, step = (first, second)[step % 2], step + 1
            ranks, is_open = self._ranks(end), differs
            if may_detour and step < _LONGEST_DETOUR * n:
                ranks += np.where(differs, -1, 1) * step / (_PATIENCE * n)
                is_open = end.barred_until <= step
                if not (is_open & differs).any():  # it waits, or the other end would chase it for ever
                    continue
            candidates = np.flatnonzero(is_open)
            flip, barrier = self._choose(end, candidates[np.argsort(ranks[candidates], kind="stable")], barrier)
            end.sums -= 2 * end.weights[flip] * self._columns[flip]
            end.weights[flip] *= -1
            end.barred_until[flip] = step + _TABU
            end.flips.append(flip)
            progress(max(whole_distance - int(np.count_nonzero(differs)), 0), whole_distance)
        return _without_loops([*first.flips, *reversed(second.flips)])

    def _ranks(self, end: _End) -> Floats:
        low, high = nearest_intervals(self._instance, end.sums)
        over_the_low_end, under_the_high_end = end.sums - low, high - end.sums
        depths = np.minimum(over_the_low_end, under_the_high_end).clip(min=0) / self._sizes
        inward = np.where(over_the_low_end < under_the_high_end, 1.0, -1.0)
        changes: Floats = end.weights * (self._columns @ (inward * np.exp(-depths / _SOFTNESS) / self._sizes))
        return changes / (float(changes.std()) or 1.0)

    def _choose(self, end: _End, ranked: Indices, barrier: int) -> tuple[int, int]:
        """The flip, and the barrier after it."""
        barriers, count = np.empty(0, np.intp), _FIRST_TRIED
        while len(barriers) < len(ranked) and barrier not in barriers:
            tried = ranked[len(barriers) : len(barriers) + count]
            violations = self._violations(end.sums - 2 * end.weights[tried, None] * self._columns[tried])
            barriers = np.append(barriers, violations.clip(min=barrier))
            count = max(min(2 * count, _MOST_ENTRIES_TRIED // max(self._instance.p, 1)), 1)
        return int(ranked[barriers.argmin()]), int(barriers.min())

    def _violations(self, sums: Floats) -> Indices:
        """For each line of sums."""
        counts: Indices = np.count_nonzero(~holds(self._instance, sums, slice(None), self._tolerances), axis=1)
        return counts


def _without_loops(flips: list[int]) -> Indices:
    """No weights are visited twice. A place on the path is an integer, with a bit for each weight that has changed."""
    arrivals, place = {0: -1}, 0  # the flip that led to each place, in order
    for flip in flips:
        place ^= 1 << flip
        arrivals.setdefault(place, flip)
        while next(reversed(arrivals)) != place:
            arrivals.popitem()
    return np.array(list(arrivals.values())[1:], np.intp)
