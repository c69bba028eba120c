"""The limit of the parametric levels: α_r ≈ α_∞ + C/(r + c)⁴, the law by which steps approach Parisi's solution."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from binperc.errors import ConvergenceError
from binperc.support.arrays import Floats
from binperc.theory.numerics.minima import lowest_dip
from binperc.theory.numerics.roots import find_root

FEWEST_LEVELS = 3  # as many as the law has unknowns
_POWER, _RIVAL_POWERS = 4.0, (3.5, 4.5)
_USUAL_ORIGIN = 4.3  # c for sign; the other activations tried give 4 to 10
_ORIGIN_RANGE = (-2.0, 40.0)
_TAIL_ERROR = 0.5  # of the tail: twice the most that a third doubling was seen to change
_WINDOW, _RIVAL_WINDOWS = 8, (6, 10)  # the last levels, over which the law is fitted
_ORIGINS = np.geomspace(0.3, 300, 24)  # r + c at the first of them


class Limit(NamedTuple):
    value: float
    error: float


def after_doublings(last: float, gains: tuple[float, float], steps: int) -> Limit:
    """From the last α, and what was gained by doubling the number of steps twice, up to `steps`.

    With r the number of steps, c is either the usual one or the one that fits both gains. The limit lies between.
    """

    def height(count: float, origin: float) -> float:
        return float((count + origin) ** -_POWER)

    def tail(origin: float) -> float:
        return gains[1] * height(steps, origin) / (height(steps / 2, origin) - height(steps, origin))

    def misfit(origin: float) -> float:
        first, second, third = (height(steps / share, origin) for share in (4, 2, 1))
        return math.log((first - second) / (second - third) * gains[1] / gains[0])

    failure = ConvergenceError("the levels don't settle as a power does")
    usual, fitted = tail(_USUAL_ORIGIN), tail(find_root(misfit, *_ORIGIN_RANGE, tolerance=1e-6, failure=failure).place)
    middle = (usual + fitted) / 2
    return Limit(last - middle, abs(usual - fitted) + _TAIL_ERROR * middle)


def from_every_level(levels: Sequence[float]) -> Limit | None:
    """A cruder limit, for a ladder of any height. None if the gains don't shrink as a power does.

    A scale that has had no level yet may hold as much again as the tail, and the error allows for that.
    """
    # Scales gain levels in turn, and the order in which a climb takes them doesn't matter. Largest first is smoothest.
    gains = np.sort(-np.diff(levels))
    heights = np.append(0.0, gains.cumsum())[::-1]  # above the last level
    if (tail := _tail(heights[-_WINDOW:], _POWER)) is None:
        return None
    rivals = [_tail(heights[-_WINDOW:], power) for power in _RIVAL_POWERS]
    rivals += [_tail(heights[-window:], _POWER) for window in _RIVAL_WINDOWS]
    spread = max(tail if rival is None else abs(rival - tail) for rival in rivals)
    return Limit(levels[-1] - tail, spread + tail + float(gains[0]))


def _tail(heights: Floats, power: float) -> float | None:
    """How far the last height lies above the limit of a least-squares fit. None if no c fits best."""

    def fit(log_origin: float) -> tuple[float, float]:
        """The limit and the squared misfit, in units of the first height."""
        decay = (1 + np.arange(len(heights)) / math.exp(log_origin)) ** -power
        line = np.polynomial.Polynomial.fit(decay, heights / heights[0], 1)
        return float(line(0.0)), float(np.square(line(decay) - heights / heights[0]).sum())

    failure = ConvergenceError("the levels could not be fitted: move the parameters a little")
    best = lowest_dip(lambda log_origin: fit(log_origin)[1], np.log(_ORIGINS), failure=failure)
    return None if best is None else -fit(best.place)[0] * float(heights[0])
