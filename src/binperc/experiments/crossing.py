"""Where a falling success rate passes ½, and an interval for that place which holds on any grid.

Throughout, `solved` is by [seed, point of the axis], 1 or 0, and NaN where there is no run.
"""

import math

import numpy as np
from scipy.optimize import isotonic_regression

from binperc.support.arrays import Floats, Indices

_DRAWS_IN_A_TAIL = 100  # so an end's tail probability is right to a tenth of itself
_BATCH = 250  # draws at a time, to bound the memory
# The mean weight of a made-up run that speaks against each end. A whole one would give Clopper and Pearson's interval,
# which five seeds can't close. With 3/4, a 95% interval holds a rate of ½ at least 93.7% of the time from five on.
_DOUBT = 0.75


def crossing(axis: Floats, solved: Floats) -> float:
    """By linear interpolation of a monotone fit. If it is outside the points: infinite, with the sign of that side."""
    counts = np.count_nonzero(~np.isnan(solved), axis=0)
    fit = isotonic_regression(np.nansum(solved, axis=0) / counts, weights=counts, increasing=False).x
    if fit[0] <= 0.5 or fit[-1] >= 0.5:
        return math.copysign(math.inf, (axis[-1] - axis[0] or 1.0) * (fit[0] + fit[-1] - 1))
    above, below = np.flatnonzero(fit > 0.5)[-1], np.flatnonzero(fit < 0.5)[0]
    if below > above + 1:  # the points between are at ½ themselves
        return float(axis[above + 1] + axis[below - 1]) / 2
    share = (fit[above] - 0.5) / (fit[above] - fit[below])
    return float(axis[above] + share * (axis[below] - axis[above]))


def crossing_interval(
    axis: Floats, solved: Floats, confidence: float, random: np.random.Generator
) -> tuple[float, float]:
    """The ends on the side of success and on that of failure. One is infinite if the runs don't close that side.

    Whole seeds get random weights (Rubin 1981, the Bayesian bootstrap), so a seed's runs may depend on each other.
    """
    tail = (1 - confidence) / 2
    return _first_end(axis, solved, tail, random), _first_end(axis[::-1], 1 - solved[:, ::-1], tail, random)


def _running_sums(solved: Floats) -> tuple[Floats, Floats]:
    """A seed's successes and its runs at the first k points, by [seed, k]."""
    padded = np.pad(solved, ((0, 0), (1, 0)), constant_values=math.nan)
    return np.nancumsum(padded, axis=1), np.cumsum(~np.isnan(padded), axis=1, dtype=float)


def _on_the_axis(axis: Floats, place: float) -> float:
    return float(np.interp(place, np.arange(len(axis)), axis, left=math.copysign(math.inf, axis[0] - axis[-1])))


def _first_end(axis: Floats, solved: Floats, tail: float, random: np.random.Generator) -> float:
    (successes, runs), places = _running_sums(solved), []
    for _ in range(math.ceil(_DRAWS_IN_A_TAIL / tail / _BATCH)):
        weights = random.standard_exponential((_BATCH, len(solved)))
        won, tried = weights @ successes, weights @ runs
        # The made-up run fails at the last point that mostly succeeds.
        tried += random.standard_gamma(_DOUBT, (_BATCH, 1)) * (_from_the_split(won, tried) >= 0)
        places.append(_earliest_places(won, tried))
    return _on_the_axis(axis, float(np.quantile(np.concatenate(places), tail, method="nearest")))


def _from_the_split(won: Floats, tried: Floats) -> Indices:
    """`won` and `tried` are by [draw, k], and are sums over the first k points.

    A monotone fit is the slope of their least concave majorant, so it is above ½ at the points before the k at which
    won − tried/2 is largest. This counts k from there.
    """
    places: Indices = np.arange(won.shape[1]) - np.argmax(won - tried / 2, axis=1, keepdims=True)
    return places


def _earliest_places(won: Floats, tried: Floats) -> Floats:
    """For each draw, the earliest crossing that its monotone fit allows, as a fractional index; −1 if before all.

    Between two points the curve is unknown. We assume only that log(rate) and log(1 − rate) are concave (Dümbgen,
    Kolesnyk and Wilke 2017), as they are for the logistic, normal and Gumbel laws, however steep. The rate is then at
    least the geometric interpolation of its two neighbours.
    """
    k = _from_the_split(won, tried)
    split = -k[:, 0]
    with np.errstate(divide="ignore", invalid="ignore"):
        chords = (won - won[k == 0][:, None]) / (tried - tried[k == 0][:, None])
        above = np.min(chords, axis=1, where=k < 0, initial=1.0)  # the fit on either side of the split
        below = np.max(chords, axis=1, where=k > 0, initial=0.0)
        return np.where(split == 0, -1.0, split - 1 + np.log(2 * above) / np.log(above / below))
