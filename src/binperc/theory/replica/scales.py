"""The scales that an alphabet sets. For ±1 all are 1, so a scan or a limit that suits ±1 is stretched by them."""

import math

import numpy as np

from binperc.errors import OutOfRangeError
from binperc.model.alphabet import BINARY, Alphabet
from binperc.support.arrays import Booleans, Floats

ALIKE = 1e-12  # relative. Numbers that are meant to be equal may differ by this, as those from np.linspace do.
_RAREST_VALUE = 1e-30  # a teacher's share below this changes no digit


def coarsest_conjugate(weights: Alphabet) -> float:
    """The q̂ at which a field begins to tell the two outermost values apart."""
    return 4 / (weights.values[-1] - weights.values[0]) ** 2


def finest_conjugate(weights: Alphabet) -> float:
    """The q̂ at which it begins to tell the nearest two apart."""
    return 4 / weights.spacing**2


def stretched(scan: Floats, weights: Alphabet) -> Floats:
    """A scan of log q̂, cut at 0. Its step there fills the way from the coarsest conjugate to the finest."""
    low, high = math.log(coarsest_conjugate(weights)), math.log(finest_conjugate(weights))
    below, above = scan[scan < 0], scan[scan >= 0]
    count = math.ceil((high - low) / (above[0] - below[-1]))
    return np.concatenate([below + low, above[0] + np.linspace(low, high, count, endpoint=False), above + high])


def prior_mean(weights: Alphabet) -> float:
    """Of a teacher's weight. One within rounding of 0 is 0."""
    mean = float(weights.shares @ weights.levels)
    return mean if mean**2 > ALIKE**2 * weights.mean_square else 0.0


def prior_variance(weights: Alphabet) -> float:
    return float(weights.shares @ (weights.levels - prior_mean(weights)) ** 2)


def norm_can_vary(weights: Alphabet) -> bool:
    squares = weights.levels**2
    return bool(np.ptp(squares) > ALIKE * squares.max())


def belief_rounding(weights: Alphabet) -> float:
    """The relative error of a belief's averages. Its odds cancel where values, or their squares, lie close."""
    if weights == BINARY:
        return 0.0
    of_squares = 0.0 if weights.norm is None else 2e-16 * weights.norm / float(np.ptp(weights.levels**2))
    return 1e-14 * weights.largest / weights.spacing + of_squares


def occurring(weights: Alphabet, *, planted: bool) -> Alphabet:
    """Without the values that a norm at an end of its range rules out. For a teacher, a norm becomes a prior."""
    if weights.norm is None:
        return weights
    squares = weights.levels**2
    for end in squares.min(), squares.max():
        if math.isclose(weights.norm, end, rel_tol=ALIKE):
            return _keeping(weights, np.isclose(squares, end, rtol=2 * ALIKE, atol=0), planted)
    return _keeping(weights, weights.shares > _RAREST_VALUE, planted) if planted else weights


def _keeping(weights: Alphabet, is_kept: Booleans, planted: bool) -> Alphabet:
    values = tuple(weights.levels[is_kept].tolist())
    if len(values) < 2:
        raise OutOfRangeError(
            f"at the norm {weights.norm:g} every weight is {values[0]:g}, so there is only one vector, "
            "and no threshold: move the norm away from the end of its range"
        )
    if not planted or (weights.prior is None and not norm_can_vary(Alphabet(values))):
        return Alphabet(values)
    shares = weights.shares[is_kept]
    return Alphabet(values, prior=tuple((shares / shares.sum()).tolist()))
