"""The α above which a search for collisions meets an overlap gap, whichever accepted overlap it aims at."""

import functools
import math
from contextlib import suppress
from typing import NamedTuple

from binperc.errors import ConvergenceError, OutOfRangeError
from binperc.model.activations import Activation, allowed_set
from binperc.model.allowed import AllowedSet
from binperc.results.estimate import ANY_LABELS, Estimate, Standing
from binperc.theory.collisions.gap import MOST_CLONES, Gap, Tuples, gap_problem
from binperc.theory.collisions.threshold import first_moment, has_parity

_CLONES = (4, 6, 8, 11, 16, 22, MOST_CLONES)  # the gap is flat around its best m
_OVERLAPS = (0.125, 0.25, 0.5, 0.75, 0.9, 0.99, -0.125, -0.25, -0.5, -0.75, -0.9, -0.99)
_BETWEEN_OVERLAPS = 0.01  # of α: the allowance for a hump between two of them
_WORST_ERROR = 5e-3  # of one gap, which need not be known much better than that


class _Bound(NamedTuple):
    """Of the collisions at one overlap: above α they have a gap, or else there are none."""

    alpha: float
    overlap: float
    gap: Gap | None = None


def collision_barrier(activation: Activation | str, *, overlap: float) -> Estimate:
    """The highest, over the overlaps that `verify_collision` accepts, of `collision_gap` at its best m.

    The result's `overlap` is where that lies. Where no gap can be computed, as for w and −w, the α at which those
    collisions vanish stands in for it.
    """
    constraints, overlap = gap_problem(activation, overlap)
    positive = allowed_set(constraints.activation, 1)
    highest = _Bound(0.0 if has_parity(positive) else first_moment(positive, -math.inf), -1.0)
    for q in 0.0, overlap, *(q for q in _OVERLAPS if q < overlap):  # the first two are usually the highest
        if (q >= 0 or not has_parity(positive)) and not _lies_below(positive, q, highest):
            highest = max(highest, _best_bound(positive, q), key=_alpha)
    alpha, at, gap = highest
    return Estimate(
        quantity=f"collision barrier at overlaps up to {overlap:g}",
        activation=constraints.activation,
        labels=ANY_LABELS,
        value=alpha,
        error=_BETWEEN_OVERLAPS * alpha + (gap.error if gap else 0.0) if alpha < math.inf else 0.0,
        standing=Standing.REPLICA_PREDICTION,
        reason="above it, collisions at every accepted overlap have an overlap gap, or don't exist",
        overlaps=(at,),
        clones=None if gap is None else gap.tuples.m,
        notes=() if gap else (f"no gap is known at the overlap {at:g}, so this is where those collisions vanish",),
    )


def _alpha(bound: _Bound) -> float:
    return bound.alpha


@functools.lru_cache(maxsize=64)  # a study's overlaps share most of them
def _best_bound(positive: AllowedSet, overlap: float) -> _Bound:
    """Follows the minimum of the fewest clones to more, while that lowers it. Every m gives a bound."""
    best, gap = _Bound(first_moment(positive, math.atanh(overlap)), overlap), None
    with suppress(ConvergenceError, OutOfRangeError):
        for m in _CLONES:
            tuples = Tuples(positive, m, (1 - overlap) / 2, _WORST_ERROR)
            gap = tuples.first_gap() if gap is None else tuples.gap_near(gap.log_distance)
            if gap.alpha >= best.alpha:
                break
            best = _Bound(gap.alpha, overlap, gap)
    return best


def _lies_below(positive: AllowedSet, overlap: float, other: _Bound) -> bool:
    """A quick test, since any m and any distance give a bound: those of the other one may do."""
    if overlap == other.overlap or first_moment(positive, math.atanh(overlap)) <= other.alpha:
        return True
    if other.gap is not None:
        with suppress(ConvergenceError, OutOfRangeError):
            tuples = other.gap.tuples._replace(differing=(1 - overlap) / 2)
            return math.exp(-tuples.worst_split(other.gap.log_distance).value) <= other.alpha
    return False
