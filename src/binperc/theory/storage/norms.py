"""The saddle point of storage: a minimum over q, and where the norm Q is free, a maximum over Q.

Any q̂ bounds the minimum over q from above. So one cheap scan of Q shows which few norms are worth a search.
"""

import functools
import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.special import expit

from binperc.errors import ConvergenceError
from binperc.model.alphabet import Alphabet
from binperc.support.arrays import Floats
from binperc.theory.numerics.minima import minimum_at_dip
from binperc.theory.numerics.quadrature import STANDARD, Rule
from binperc.theory.replica.constraints import Constraints
from binperc.theory.replica.entropic import rs_entropic_term
from binperc.theory.replica.scales import ALIKE
from binperc.theory.replica.single_overlap import EntropyTerms, extremes, rs_terms

# 1 − q is 0.008 and 3e-5 there. Capacities need the second only for values far from 0 beside their spread.
_LARGEST_CONJUGATES = (1e4, 1e9)
# Q is scanned in the log odds of its place in its range. The tails go on to where a value's share is about 1e-11.
_STEP, _TAIL = 0.5, np.array([5.0, 6, 7.5, 9, 11, 13, 16, 19, 22, 25])
_RIVALS = 0.03  # a peak that the scan puts this far below the highest can't be the highest
_FLAT = 1e-10  # a peak that its neighbours come this near is not polished
_NEVER_VIOLATED = 1e-100  # the least probability that is divided by; far out of range, and no square overflows
_TOLERANCE = 1e-6  # on those log odds; the height is then good to about its square


class Saddle(NamedTuple):
    constraints: Constraints  # at the saddle's norm
    terms: EntropyTerms
    is_far_end: bool = False  # of the search over q̂, so that the true minimum lies beyond it
    shortfall: float = 0.0  # how much higher the maximum over Q may be


def storage_terms(constraints: Constraints, method: str, conjugate: float, rule: Rule) -> EntropyTerms:
    """At a fixed norm. The annealed ones are those of the first moment, whatever the conjugate."""
    if method == "rs":
        return rs_terms(constraints, conjugate, rule)
    entropic = rs_entropic_term(constraints.weights, 0.0, rule).value
    return EntropyTerms(0.0, 0.0, entropic, min(constraints.log_probability, -_NEVER_VIOLATED), 0.0)


def storage_saddle(constraints: Constraints, method: str, alpha: float | None) -> Saddle:
    """Of the entropy at this α, or else of the α at which it vanishes."""

    def height(terms: EntropyTerms) -> float:
        return terms.alpha if alpha is None else terms.entropy(alpha)

    def annealed(fixed: Constraints) -> Saddle:
        return Saddle(fixed, storage_terms(fixed, "annealed", 0.0, STANDARD))

    def least(fixed: Constraints) -> Saddle:
        """The storage potential is a minimum over q, although Benedetti et al.'s eq. 20 prints a maximum."""
        for largest in _LARGEST_CONJUGATES:
            found = extremes(functools.partial(rs_terms, fixed), alpha, largest=largest, weights=fixed.weights)
            if (terms := min([*found.stationary, found.far_end], key=height)) is not found.far_end:
                return Saddle(fixed, terms)
        return Saddle(fixed, terms, is_far_end=True)

    if not constraints.norm_is_free:
        saddle = (least if method == "rs" else annealed)(constraints)
    else:
        search = _NormSearch(constraints, height, is_entropy=alpha is not None)
        saddle = search.highest(annealed)
        if alpha is None:  # where next to no row is violated, the RS terms are lost in rounding
            saddle.constraints.require_in_range()
        if method == "rs":
            saddle = search.highest(least)
            if alpha is None:
                saddle.constraints.require_in_range()
    return saddle


class _NormSearch:
    """`bounds` lie on or above the height at each place of the scan, and fall as saddles are found."""

    def __init__(self, constraints: Constraints, height: Callable[[EntropyTerms], float], *, is_entropy: bool) -> None:
        self.constraints, self.height, self.is_entropy = constraints, height, is_entropy
        self.scan = _scan(constraints.weights)
        self.bounds = np.array([height(storage_terms(self.at(x), "annealed", 0.0, STANDARD)) for x in self.scan])

    def at(self, place: float) -> Constraints:
        squares = self.constraints.weights.levels**2
        return self.constraints.at_norm(float(squares.min() * expit(-place) + squares.max() * expit(place)))

    def highest(self, saddle_of: Callable[[Constraints], Saddle]) -> Saddle:
        saddle_at = functools.cache(lambda place: saddle_of(self.at(place)))
        searched: set[int] = set()
        while waiting := set(self._peaks()) - searched:
            searched.add(peak := max(waiting, key=self.bounds.__getitem__))
            self._lower_bounds(peak, saddle_at(self.scan[peak]).terms, searched)
        return max((self._polished(saddle_at, peak) for peak in self._peaks()), key=lambda one: self.height(one.terms))

    def _size(self, height: float) -> float:
        return abs(height) + self.is_entropy

    def _peaks(self) -> list[int]:
        padded, top = np.pad(self.bounds, 1, constant_values=-np.inf), self.bounds.max()
        is_peak = (padded[:-2] < self.bounds) & (self.bounds >= padded[2:])
        return [int(peak) for peak in np.flatnonzero(is_peak & (self.bounds >= top - _RIVALS * self._size(top)))]

    def _lower_bounds(self, peak: int, terms: EntropyTerms, searched: set[int]) -> None:
        self.bounds[peak] = height = self.height(terms)
        if terms.conjugate > 0:
            for other in set(np.flatnonzero(self.bounds > height - _RIVALS * self._size(height)).tolist()) - searched:
                there = self.height(rs_terms(self.at(self.scan[other]), terms.conjugate, STANDARD))
                self.bounds[other] = min(self.bounds[other], there)

    def _polished(self, saddle_at: Callable[[float], Saddle], peak: int) -> Saddle:
        fall = float(np.ptp(self.bounds[max(peak - 1, 0) : peak + 2]))
        if peak in (0, len(self.scan) - 1) or fall < _FLAT * self._size(self.bounds[peak]):
            return saddle_at(self.scan[peak])._replace(shortfall=fall)
        failure = ConvergenceError("the norm of the typical solutions was not found: fix the norm")
        best = minimum_at_dip(
            lambda place: -self.height(saddle_at(place).terms), self.scan, peak, failure=failure, tolerance=_TOLERANCE
        )
        return saddle_at(best.place)._replace(shortfall=best.residual)


def _scan(weights: Alphabet) -> Floats:
    """It is dense from where Q leaves its least value to where the two greatest squares are equally common."""
    squares = np.sort(weights.levels**2)
    gaps, width = np.diff(squares), float(np.ptp(squares))
    gaps = gaps[gaps > ALIKE * squares[1:]]
    first_rise = min(gaps[0], max(squares[0], weights.spacing**2))
    low, high = math.log(first_rise / width), -math.log(gaps[-1] / width)
    middle = _STEP * np.arange(math.floor((low - _TAIL[0]) / _STEP) + 2, math.ceil((high + _TAIL[0]) / _STEP) - 1)
    scan = np.concatenate([low - _TAIL[::-1], middle, high + _TAIL])
    is_inside = (width * expit(scan) > 1e-14 * squares[0]) & (width * expit(-scan) > 1e-14 * squares[-1])
    return scan.compress(is_inside)
