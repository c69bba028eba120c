"""A weight's belief p(w) ∝ prior(w)·exp(hw − Λw²/2), averaged over its Gaussian field, for any alphabet.

In storage h = √q̂ Z, and Λ holds the mean of w² at the norm (Gutfreund and Stein 1990). With a teacher w*,
h = q̂w* + √q̂ Z and Λ = q̂ (Barbier et al. 2019).
"""

import math
from typing import NamedTuple

import numpy as np

from binperc.errors import ConvergenceError
from binperc.model.alphabet import Alphabet
from binperc.support.arrays import Floats
from binperc.theory.numerics.quadrature import Rule, around_each, gaussian_masses

_WIDEST_PANEL = 3.0  # of Z
_KINK_PANEL = 1.5  # over the belief's deviation at a kink: the first panel of h there
_TOLERANCE = 1e-7  # on the log odds of the norm's place in its range, before a last step that squares it
_MOST_STEPS = 200
_GROWTH = 8.0  # the most by which a step multiplies Λ, until the root is bracketed


class MeanBelief(NamedTuple):
    entropy: float  # H
    overlap: float  # q, the mean of the squared mean
    variance: float  # V
    squared_variance: float


def storage_belief(weights: Alphabet, conjugate: float, rule: Rule) -> MeanBelief:
    stiffness = 0.0 if weights.norm is None else _stiffness(weights, weights.norm, conjugate, rule)
    return MeanBelief(*_averages(weights, conjugate, stiffness, rule).tolist())


def planted_belief(weights: Alphabet, conjugate: float, rule: Rule) -> MeanBelief:
    """In u = w − w* the exponent is √q̂ Z u − q̂u²/2, in which nothing cancels however large q̂ is."""
    averages = [
        _averages(Alphabet(tuple(weights.levels - teacher), prior=weights.prior), conjugate, conjugate, rule, teacher)
        for teacher in weights.values
    ]
    return MeanBelief(*(weights.shares @ np.array(averages)).tolist())


def _averages(weights: Alphabet, conjugate: float, stiffness: float, rule: Rule, origin: float = 0.0) -> Floats:
    fields, masses = _fields(weights, conjugate, stiffness, rule)
    _, mean, variance = weights.posterior(fields, stiffness)
    each = np.stack([weights.entropy(fields, stiffness), (origin + mean) ** 2, variance, variance**2])
    return np.asarray(each @ masses)


def _fields(weights: Alphabet, conjugate: float, stiffness: float, rule: Rule) -> tuple[Floats, Floats]:
    """Nodes and masses for h = √q̂ Z. They reach twice as far as the rule's, since H and V may lie in a tail."""
    if conjugate == 0:
        return np.zeros(1), np.ones(1)
    deviation, reach = math.sqrt(conjugate), 2 * rule.reach
    places = _kinks(weights, stiffness)
    places = places[np.abs(places) < reach * deviation]
    sharpness = deviation * np.sqrt(weights.posterior(places, stiffness).variance) / _KINK_PANEL
    features = [
        (np.array([place / deviation]), 1 / sharp)
        for place, sharp in zip(places.tolist(), sharpness.tolist(), strict=True)
        if sharp * _WIDEST_PANEL > 1
    ]
    grid = around_each(features, reach, _WIDEST_PANEL, rule)
    masses = gaussian_masses(grid, 1.0)
    return deviation * grid.nodes, masses / masses.sum()


def _kinks(weights: Alphabet, stiffness: float) -> Floats:
    """For each value but the least, the field above which it is likelier than all lower ones.

    Wherever the likeliest value changes is among them.
    """
    odds, rises = weights.log_odds(np.zeros(()), stiffness), np.subtract.outer(weights.levels, weights.levels)
    ties = np.divide(-np.subtract.outer(odds, odds), rises, out=np.full_like(rises, -np.inf), where=rises > 0)
    return np.asarray(ties[1:].max(axis=1))


def _stiffness(weights: Alphabet, norm: float, conjugate: float, rule: Rule) -> float:
    """Newton's method, which needs a third of `find_root`'s steps. It bisects where a step would leave the bracket."""
    squares = weights.levels**2
    above_least, below_most = squares - squares.min(), squares.max() - squares
    wanted = math.log((norm - squares.min()) / (squares.max() - norm))
    unit = (1 + math.sqrt(conjugate) * float(np.ptp(weights.levels))) / float(np.ptp(squares))
    stiffness, low, high = 0.0, -math.inf, math.inf
    for _ in range(_MOST_STEPS):
        fields, masses = _fields(weights, conjugate, stiffness, rule)
        p = weights.probabilities(fields, stiffness)
        shares = masses @ p
        over, under = (max(float(shares @ part), 1e-300) for part in (above_least, below_most))
        excess = math.log(over) - math.log(under) - wanted
        small = above_least if over < under else below_most  # it has the variance of w², and keeps its digits
        spread = float(masses @ (p * (small - (p @ small)[:, None]) ** 2).sum(axis=1))  # −2 dQ/dΛ
        step = 2 * excess / max(spread * (1 / over + 1 / under), 1e-300)
        if abs(excess) < _TOLERANCE + 1e-15 * abs(stiffness) * norm:  # the second is the rounding of the odds
            return stiffness + step
        low, high = (stiffness, high) if excess > 0 else (low, stiffness)
        if high - low < 1e-14 * abs(stiffness):  # the grid changes here, by more than the tolerance
            return stiffness
        longest = _GROWTH * (abs(stiffness) + unit)
        stiffness += min(max(step, -longest), longest)
        if not low < stiffness < high:
            stiffness = unit * math.sinh((math.asinh(low / unit) + math.asinh(high / unit)) / 2)
    raise ConvergenceError(f"no belief over {weights} was found with the norm {norm:g}: move the norm a little")
