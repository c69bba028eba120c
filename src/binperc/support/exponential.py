"""The exponential for compiled loops. The C library's can't use vector instructions, and takes ten times as long."""

import math

import numpy as np

from binperc.support.compiled import inlined

_LOG_2 = math.log(2)
_LOWEST = -700.0  # the power of 2 is still a normal float
_SERIES = tuple(1 / math.factorial(power) for power in range(1, 12))  # right to 1e-14 for |r| ≤ log(2)/2


@inlined
def exp_in_parts(x: float) -> tuple[float, float]:
    """(s, e) with exp(x) = s·(1 + e), for x ≤ 0. s is a power of 2, so exp(x) − 1 = s·e + (s − 1) loses no digits."""
    x = max(x, _LOWEST)
    power = np.rint(x * (1 / _LOG_2))
    r = x - power * _LOG_2
    c, square = _SERIES, r * r
    even = c[0] + square * (c[2] + square * (c[4] + square * (c[6] + square * (c[8] + square * c[10]))))
    odd = c[1] + square * (c[3] + square * (c[5] + square * (c[7] + square * c[9])))
    return np.int64(np.int64(np.int32(power) + 1023) << 52).view(np.float64), r * even + square * odd
