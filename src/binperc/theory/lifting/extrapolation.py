"""The limit of the parametric levels: α_r ≈ α_∞ + C/(r + c)⁴, the law by which steps approach Parisi's solution."""

import math
from typing import NamedTuple

from binperc.errors import ConvergenceError
from binperc.theory.numerics.roots import find_root

_POWER = 4.0
_USUAL_ORIGIN = 4.3  # c for sign; the other activations tried give 4 to 10
_ORIGIN_RANGE = (-2.0, 40.0)
_TAIL_ERROR = 0.5  # of the tail: twice the most that a third doubling was seen to change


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
