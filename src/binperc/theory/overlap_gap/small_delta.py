"""The annealed overlap gap of a fine square wave, expanded around q = 1 (Benedetti et al. 2025, appendix G)."""

import functools
import math
from typing import NamedTuple

from numpy.typing import ArrayLike
from scipy.special import lambertw

from binperc.errors import ConvergenceError, OutOfRangeError, UnsupportedError
from binperc.model import spec
from binperc.model.activations import Activation, SquareWave
from binperc.model.alphabet import checked_alphabet
from binperc.results.estimate import Estimate, Standing
from binperc.support import checks
from binperc.theory.numerics.minima import integer_minimum
from binperc.theory.numerics.roots import find_root


class _Expansion(NamedTuple):
    value: float
    distance: float  # 1 − q
    residual: float


def small_delta_gap(
    activation: Activation | str, *, clones: int | None = None, alphabet: ArrayLike | None = None
) -> Estimate:
    """−G_S/G_E from eq. 131, 132 and 135, with the coefficients of eq. 133 and 136 corrected.

    It approximates `overlap_gap(method="annealed")`. By default `clones` is the number that gives the least.

    >>> import binperc as bp
    >>> round(bp.small_delta_gap("square-wave:0.05", clones=3).value, 4)
    0.3391
    """
    checked_alphabet(alphabet).require_binary("the overlap gap")
    wave = spec.activation(activation)
    if not isinstance(wave, SquareWave):
        raise UnsupportedError(f"the small-delta expansion is for the square wave, not for {wave}")
    expand = functools.cache(functools.partial(_expand, wave.delta))
    if clones is None:
        m = integer_minimum(lambda m: found.value if m >= 2 and (found := expand(m)) else math.inf, 3)
    else:
        m = checks.integer("clones", clones, low=2, high=10**9)
    if (found := expand(m)) is None:
        raise OutOfRangeError(f"the expansion has no solution for {wave} and {m} clones: lower delta")
    return Estimate(
        quantity="small-δ expansion of the annealed overlap gap",
        activation=wave,
        labels="random",
        value=found.value,
        error=(1e-12 + found.residual) * found.value,  # the expansion's own error is not numerical
        standing=Standing.CONJECTURE,
        reason="an expansion for δ → 0; that it lies above the annealed threshold is observed, not proved",
        overlaps=(1 - found.distance,),
        clones=m,
    )


def _expand(delta: float, m: int) -> _Expansion | None:
    """None if there is no solution below the annealed capacity, 1."""
    k = 2 if m == 2 else 4
    a, b = 16 * (m - 1) / (m * delta**2), math.log(k / delta**2)

    def stationarity(y: float) -> float:
        """Eq. 135, with y = (1 − q)/δ²."""
        return math.log(y) + a * math.exp(-(math.pi**2) * y) - b

    if a <= math.e:
        return None
    peak, trough = (-lambertw(-1 / a, branch).real / math.pi**2 for branch in (0, -1))
    if not stationarity(peak) > 0 > stationarity(trough):
        return None
    failure = ConvergenceError("the expansion's two solutions are too close to tell apart: lower delta")
    y, residual, _ = find_root(stationarity, peak, trough, tolerance=1e-15, failure=failure)
    distance = delta**2 * y
    entropy = math.log(2) / m + distance / 4 * (1 + math.log(k / distance))
    energy = -math.log(2) + 4 / math.pi**2 * (m - 1) * math.exp(-(math.pi**2) * y)
    return _Expansion(-entropy / energy, distance, residual) if entropy < -energy and distance < 1 else None
