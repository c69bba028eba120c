"""Which α to try next, to find where a solver's success passes ½.

That follows from the rates so far alone. So a search that is begun again takes the same way through the stored runs.
"""

import functools
import itertools
import math
from collections.abc import Mapping
from typing import NamedTuple

from binperc.errors import BinpercError, OutOfRangeError
from binperc.experiments.task import COLLISION, Task
from binperc.model.ensemble import Ensemble
from binperc.theory.planted.recovery import recovery_threshold
from binperc.theory.planted.teacher import teacher_threshold
from binperc.theory.storage.capacity import capacity

LARGEST_ALPHA = 12.0  # at which a teacher or a collision is sought; beyond it runs take long
Rates = Mapping[float, float]  # the share of runs solved, by α

_FIRST_STEP, _GROWTH, _LONGEST_STEP = 1.2, 1.5, 4.0  # a factor in α, and the power by which it grows
_CLOSE_ENOUGH = 1.06  # about the width over which success falls, at N = 500
_SURE = 0.95  # a rate this near 1, or as near 0, is no longer on the slope
_MOST_POINTS = 12  # within a first step of the edge: with one seed or two, hardly any rate lies on the slope
_FEWEST_ROWS = 5  # random weights satisfy fewer too often
# Good solvers stop at about this share of the annealed capacity, or of the teacher threshold. AMP finds the teacher
# a little above the recovery threshold.
_BELOW, _ABOVE = 0.7, 1.15
_FAR_BEYOND, _ROWS_OF_LUCK = 4, 10  # times a threshold; and at a tiny N some more rows can be met by chance
_FIRST_FOR_COLLISIONS = 0.7  # amid the reaches of the usual activations


class Search(NamedTuple):
    """Success falls from the α `easiest` to the α `hardest`, which is the smaller one where a teacher is found."""

    start: float
    easiest: float
    hardest: float
    on_the_slope: int = 4  # how many α to have at which success is neither sure nor hopeless

    @property
    def is_rising(self) -> bool:
        return self.hardest < self.easiest

    def has_found(self, rates: Rates) -> bool:
        return max(rates.values()) > 0.5 > rates[self._in_order(rates)[-1]]

    def next_alphas(self, rates: Rates, n: int) -> list[float]:
        """None once it has ended. Steps grow until both sides are seen, and then the bracket is halved."""
        if not rates:
            return [_short(self.start)]
        alphas = self._in_order(rates)
        first, last = alphas[0], alphas[-1]
        step = _FIRST_STEP ** min(_GROWTH ** (len(rates) - 1), math.log(_LONGEST_STEP, _FIRST_STEP))
        if rates[last] > 0.5:
            return _towards(self.hardest, last, step, n)
        if max(rates.values()) <= 0.5:
            return _towards(self.easiest, first, step, n)
        solved, failed = self._bracket(rates)
        if _ratio(solved, failed) > _CLOSE_ENOUGH and (middle := _between(solved, failed, n)):
            return middle
        # The crossing's interval has no ends until nearly all succeed at one α, and nearly all fail at another.
        further = self._where_it_is_steepest(rates, n)
        if rates[first] < _SURE:
            further += _towards(self.easiest, first, max(_ratio(first, failed), _CLOSE_ENOUGH), n)
        if rates[last] > 1 - _SURE:
            further += _towards(self.hardest, last, max(_ratio(last, solved), _CLOSE_ENOUGH), n)
        return further

    def nearest_to_the_edge(self, rates: Rates, count: int) -> list[float]:
        if not self.has_found(rates):
            return []
        edge = math.sqrt(math.prod(self._bracket(rates)))
        return sorted(rates, key=lambda alpha: (round(abs(rates[alpha] - 0.5), 9), _ratio(alpha, edge)))[:count]

    def _in_order(self, rates: Rates) -> list[float]:
        return sorted(rates, reverse=self.is_rising)

    def _bracket(self, rates: Rates) -> tuple[float, float]:
        """The hardest α that is mostly solved, and the next."""
        return [pair for pair in itertools.pairwise(self._in_order(rates)) if rates[pair[0]] > 0.5][-1]

    def _where_it_is_steepest(self, rates: Rates, n: int) -> list[float]:
        edge = self._bracket(rates)[0]
        is_crowded = sum(_ratio(alpha, edge) < _FIRST_STEP for alpha in rates) >= _MOST_POINTS
        if is_crowded or sum(1 - _SURE < rate < _SURE for rate in rates.values()) >= self.on_the_slope:
            return []
        falls = {(a, b): rates[a] - rates[b] for a, b in itertools.pairwise(self._in_order(rates))}
        open_falls = [pair for pair, fall in falls.items() if fall > 0 and _between(*pair, n)]
        return _between(*max(open_falls, key=falls.__getitem__), n) if open_falls else []


def usual_searches(task: Task) -> list[Search]:
    """With a teacher there are two edges: success falls, and returns where the teacher can be found."""
    ensemble, least = task.ensemble, _FEWEST_ROWS / task.n
    if task.objective == COLLISION:
        return [Search(_FIRST_FOR_COLLISIONS, 1 / task.n, LARGEST_ALPHA)]
    limit, recovery = _thresholds(ensemble)
    start, least = _BELOW * limit, min(least, limit / _FAR_BEYOND)
    if not ensemble.planted:
        return [Search(start, least, _FAR_BEYOND * limit + _ROWS_OF_LUCK / task.n)]
    rising = [Search(_ABOVE * recovery, _FAR_BEYOND * recovery, limit)] if recovery <= LARGEST_ALPHA else []
    return [Search(start, least, limit), *rising]


@functools.lru_cache(maxsize=256)  # sizes and solvers share them
def _thresholds(ensemble: Ensemble) -> tuple[float, float]:
    """The teacher and recovery thresholds. In storage the annealed capacity, and no recovery."""
    activation, options = ensemble.activation, ensemble.options
    try:
        if ensemble.planted:
            return teacher_threshold(activation, **options).value, recovery_threshold(activation, **options).value
        return capacity(activation, method="annealed", labels=ensemble.labels, **options).value, math.inf
    except BinpercError as error:
        raise OutOfRangeError(f"theory can't say where to seek the edge of {activation} ({error}): give α") from None


def _towards(bound: float, alpha: float, step: float, n: int) -> list[float]:
    """A step by this factor, and by a row at least. None if the bound leaves no room."""
    if bound > alpha:
        moved = _short(min(max(alpha * step, alpha + 1.5 / n), bound))
    else:
        moved = _short(max(min(alpha / step, alpha - 1.5 / n), bound))
    return [moved] if round(moved * n) != round(alpha * n) else []


def _between(first: float, second: float, n: int) -> list[float]:
    """With no more digits than it needs. None if no number of rows lies between."""
    middle = math.sqrt(first * second)
    alpha = _short(middle, 3 if abs(_short(middle) - middle) < abs(first - second) / 8 else 4)
    return [] if round(alpha * n) in (round(first * n), round(second * n)) else [alpha]


def _ratio(first: float, second: float) -> float:
    return max(first / second, second / first)


def _short(alpha: float, digits: int = 3) -> float:
    return float(f"{alpha:.{digits}g}")
