"""The one search for a minimum along a line: Brent's method from SciPy, on a bracket that widens until it holds one."""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

from scipy.optimize import minimize_scalar

from binperc.errors import BinpercError, ConvergenceError
from binperc.support.arrays import Floats

_TOLERANCE = 1e-8  # on the place; the value is then good to rounding
_PROBE = 1e-3  # of the bracket: how far to either side the result is tested


class Minimum(NamedTuple):
    place: float
    value: float
    residual: float  # how much lower the true minimum may be


def find_minimum(
    function: Callable[[float], float],
    low: float,
    high: float,
    *,
    failure: BinpercError,
    limits: tuple[float, float] | None = None,
    tolerance: float = _TOLERANCE,
) -> Minimum:
    """A local minimum between `low` and `high`. If the function falls towards an end, that moves out to `limits`.

    `failure` is raised if it still falls there.
    """
    least, most = limits or (low, high)
    while True:
        try:
            found = minimize_scalar(function, bounds=(low, high), options={"xatol": tolerance})
        except BinpercError:  # the function's own
            raise
        except (ValueError, RuntimeError) as error:
            raise ConvergenceError(f"a search for a minimum failed ({error}): move the parameters a little") from error
        if not (found.success and math.isfinite(found.fun)):
            raise ConvergenceError("a search for a minimum did not converge: move the parameters a little")
        place, value, probe = float(found.x), float(found.fun), max(_PROBE * (high - low), 2 * tolerance)
        if low + probe <= place <= high - probe:
            return Minimum(
                place,
                value,
                _possible_fall(function(place - probe), value, function(place + probe), probe / (high - low)),
            )
        wider = (max(2 * low - high, least), high) if place < low + probe else (low, min(2 * high - low, most))
        if wider == (low, high):
            raise failure
        low, high = wider


def _possible_fall(left: float, middle: float, right: float, spacing: float) -> float:
    """To the bottom of the parabola through three even points, or along their slope for the bracket's length.

    Their `spacing` is a share of that length.
    """
    slope, curvature = abs(right - left) / 2, left + right - 2 * middle
    return slope**2 / (2 * curvature) if curvature > spacing * slope else slope / spacing


def dips(values: Sequence[float] | Floats) -> list[int]:
    """The places in a scan that lie below their neighbours."""
    return [i for i in range(1, len(values) - 1) if values[i - 1] > values[i] <= values[i + 1]]


def minimum_at_dip(
    function: Callable[[float], float], scan: Floats, dip: int, *, failure: BinpercError, tolerance: float = _TOLERANCE
) -> Minimum:
    """A scan on a rougher rule may misplace a dip by a point, so the bracket may widen by one."""
    limits = scan[max(dip - 2, 0)], scan[min(dip + 2, len(scan) - 1)]
    return find_minimum(function, scan[dip - 1], scan[dip + 1], failure=failure, limits=limits, tolerance=tolerance)


def lowest_dip(function: Callable[[float], float], scan: Floats, *, failure: BinpercError) -> Minimum | None:
    """The minimum at the lowest dip of a scan. None if the scan has no dip."""
    values = [function(place) for place in scan.tolist()]
    if not (found := dips(values)):
        return None
    return minimum_at_dip(function, scan, min(found, key=values.__getitem__), failure=failure)


def integer_minimum(height: Callable[[int], float], here: int) -> int:
    """A local minimum over the integers, for which SciPy has no search. Strides double while they lead down."""
    stride = 1
    while stride:
        best = min(here, here - stride, here + stride, key=height)
        here, stride = best, stride // 2 if best == here else 2 * stride
    return here
