"""The α up to which collisions exist, from their expected number at each overlap that the verifier accepts.

An overlap q is given by its `angle`, artanh q, which keeps the digits of 1 − |q|. It is −inf for w and −w.
"""

import functools
import math

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import expit

from binperc.errors import ConvergenceError
from binperc.model import spec
from binperc.model.activations import Activation, allowed_set
from binperc.model.allowed import AllowedSet
from binperc.model.alphabet import checked_alphabet
from binperc.model.collisions import checked_overlap
from binperc.model.kernel import kernel
from binperc.results.estimate import ANY_LABELS, Estimate, Standing
from binperc.support.arrays import Floats
from binperc.theory.numerics.error import refinement_error
from binperc.theory.numerics.minima import Minimum, dips, minimum_at_dip
from binperc.theory.numerics.quadrature import FINE, STANDARD, Grid, Rule, gaussian_masses, on_panels, single_node
from binperc.theory.replica.constraints import Constraints
from binperc.theory.replica.single_overlap import pair_entropy

# From 1 + q = 3e-14, to 1 − q = 2e-7. Near ±1 a step changes the blur of a field by a factor of 1.6.
_ANGLES = np.concatenate([np.arange(-16, -3, 0.5), np.arange(-3, 3, 0.25), np.arange(3, 8.5, 0.5)])
_FLAT = 1e-9  # a hump in log α no higher than this is rounding
# How far a field is followed, and a panel's width, in standard deviations. Without blur, two nearly equal labellings
# may differ only where the density all but underflows. With it they differ at every edge, and one lies within 6.
_SHARP, _BLURRED = (38.0, 0.25), (12.0, 1.0)
_AROUND_AN_EDGE = np.array([-9.0, -5.0, -2.0, 0.0, 2.0, 5.0, 9.0])  # the ends of panels, in units of the blur
_EDGE_ROUNDING = 1e-15  # it counts beside a narrow interval, or the sliver in which mirrored periods differ
_LIKE_ZERO = 1e-6  # a hump's place is known no better


def collision_threshold(activation: Activation | str, *, overlap: float, alphabet: ArrayLike | None = None) -> Estimate:
    """The α above which no two weights with at most this `overlap` give all patterns the same labels.

    At the overlap q, with d = (1 − q)/2, a first moment gives [log 2 + H(d)] / −log P(two such weights agree on a
    row). This is its highest value over all q that `verify_collision` accepts, and the result's `overlap` is that q.
    For a nearly even activation it is −1.

    >>> import binperc as bp
    >>> round(bp.collision_threshold("sign", overlap=0.8).value, 4)
    4.4425
    >>> bp.collision_threshold("steps:-1,1,2.5", overlap=0).overlap
    -1.0
    """
    checked_alphabet(alphabet).require_binary("the theory of collisions")
    constraints, overlap = collision_problem(activation, overlap)
    positive, most = allowed_set(constraints.activation, 1), math.atanh(overlap)
    least = 0.0 if has_parity(positive) else -math.inf
    ends = [Minimum(angle, _minus_log_alpha(positive, angle), 0.0) for angle in (most, least)]
    humps = [hump for hump in _humps(positive, least, most) if least < hump.place < most]
    best = min(*ends, *humps, key=lambda one: one.value)
    value, error = first_moment(positive, best.place, FINE), 0.0
    if value < math.inf:
        rounding = _EDGE_ROUNDING * (1 / min(constraints.narrowest, 1.0) + (value if positive.period else 0.0))
        error = refinement_error(
            "collision threshold", math.exp(-best.value), value, rounding=rounding, residual=best.residual
        )
    return Estimate(
        quantity=f"collision threshold at overlaps up to {overlap:g}",
        activation=constraints.activation,
        labels=ANY_LABELS,
        value=value,
        error=error,
        standing=Standing.PROVED_BOUND,
        reason="an upper bound: above it the expected number of collisions vanishes",
        overlaps=(overlap if best.place == most else math.tanh(best.place) if abs(best.place) > _LIKE_ZERO else 0.0,),
        notes=() if value < math.inf else ("w and −w give the same label to all fields that occur",),
    )


def collision_problem(activation: Activation | str, overlap: float) -> tuple[Constraints, float]:
    """The first weights of a pair act as a teacher for the second."""
    activation = spec.activation(activation)
    overlap = checked_overlap(activation, overlap)
    return Constraints.checked(activation, planted=True), overlap


def has_parity(positive: AllowedSet) -> bool:
    """Whether the activation is even or odd. Then no accepted overlap below 0 outlasts its opposite."""
    return positive.mirrored() in (positive, positive.complement())


def first_moment(positive: AllowedSet, angle: float, rule: Rule = STANDARD) -> float:
    """The α above which no collision has exactly the overlap tanh(angle). `positive` is where the label is +1."""
    disagreement = _disagreement(positive, angle, rule)
    if not 0 < disagreement < 1:
        return math.inf if disagreement == 0 else 0.0
    return -(math.log(2) + pair_entropy(angle)) / math.log1p(-disagreement)


@functools.lru_cache(maxsize=1024)  # a curve of thresholds asks for the same scan
def _minus_log_alpha(positive: AllowedSet, angle: float) -> float:
    alpha = first_moment(positive, angle)
    return -math.log(alpha) if alpha else math.inf


def _humps(positive: AllowedSet, least: float, most: float) -> list[Minimum]:
    """The local maxima of the first moment. Each scale of the activation may have one."""
    height = functools.partial(_minus_log_alpha, positive)
    angles = _ANGLES[max(_ANGLES.searchsorted(least) - 1, 0) : _ANGLES.searchsorted(most) + 2]
    heights = np.array([height(angle) for angle in angles.tolist()])
    failure = ConvergenceError("the collision threshold has no clear maximum over the overlap: move the edges a little")
    at_zero = height(0.0) + 0.5  # 0 is always accepted, and a scan misses no hump's top by this much
    found = []
    for dip in (dip for dip in dips(heights) if heights[dip] < at_zero):
        if (rise := float(np.ptp(heights[dip - 1 : dip + 2]))) < _FLAT:
            found.append(Minimum(angles[dip], heights[dip], rise))
        else:
            found.append(minimum_at_dip(height, angles, dip, failure=failure))
    return found


def _disagreement(positive: AllowedSet, angle: float, rule: Rule) -> float:
    """The probability of two labels that differ. The fields are x + σZ and ±x + σZ′, with σ² = 1 − |q|."""
    shared, sigma = math.tanh(abs(angle)), math.sqrt(2 * expit(-2 * abs(angle)))
    grid = _grid(positive, shared, sigma, rule) if shared else single_node(0.0)

    def chance(allowed: AllowedSet, fields: Floats) -> Floats:
        return np.exp(kernel(allowed, fields, sigma).log) if sigma else allowed.contains(fields).astype(float)

    sets, others = (positive, positive.complement()), math.copysign(1, angle) * grid.nodes
    differ = sum(chance(one, grid.nodes) * chance(other, others) for one, other in (sets, sets[::-1]))
    return float(gaussian_masses(grid, shared) @ differ)


def _grid(positive: AllowedSet, shared: float, sigma: float, rule: Rule) -> Grid:
    """For x."""
    reach, panel = (size * math.sqrt(shared) for size in (_BLURRED if sigma else _SHARP))
    period = positive.period if positive.period and positive.period < 2 * reach else None
    window = reach if period is None else period / 2
    places = np.union1d(positive.borders.place, -positive.borders.place)
    if sigma:  # edges that the blur can't tell apart share their panels
        places = np.unique(np.add.outer(np.rint(places / sigma), _AROUND_AN_EDGE)) * sigma
    ends = np.unique(np.append(places, [-window, window]).clip(-window, window))
    return Grid(*on_panels(ends[:-1], ends[1:], panel, rule), period)
