"""The first step of lifted duality at a finite exponent, which has a closed form for the set (κ, ∞)."""

import math
from typing import NamedTuple

import numpy as np
from scipy.special import erfcx, log_ndtr

from binperc.errors import UnsupportedError
from binperc.support.arrays import Floats
from binperc.theory.numerics.quadrature import GAUSSIAN_PANEL, Grid, Rule, around, gaussian_masses, single_node
from binperc.theory.replica.constraints import Constraints


class Softened(NamedTuple):
    """log E exp(−r²/2t) for the violation r = max(κ − x − √ε Z, 0), and its derivatives in x and in t."""

    log: Floats
    slope: Floats
    by_softness: Floats


class Averaged(NamedTuple):
    """Means of `Softened` over a field of variance 1 − ε."""

    log: float
    squared_slope: float
    by_softness: float


def margin_of(constraints: Constraints, what: str) -> float:
    """κ, if every row asks for h > κ or its mirror image."""
    (_, allowed), *others = constraints.sets
    if others or allowed.half_line_margin is None:
        raise UnsupportedError(f"{what} is for the sign activation, with any margin, not {constraints.activation}")
    return allowed.half_line_margin


def softened(kappa: float, x: Floats, distance: float, softness: float) -> Softened:
    """Stojnic 2023, eq. 24, innermost level: ε = 1 − p₂ is the `distance`, and t = 2γ_sq/c₂ the `softness`.

    Where it is positive, r is tilted into a normal of spread σ whose mean is u·σ.
    """
    d, total = kappa - x, distance + softness
    sigma = math.sqrt(distance * softness / total)
    u = d * softness / (total * sigma)
    violated = -0.5 * math.log1p(distance / softness) - d * d / (2 * total) + log_ndtr(u)
    log = np.logaddexp(log_ndtr(-d / math.sqrt(distance)), violated)
    share = np.exp(violated - log)
    mean = u + math.sqrt(2 / math.pi) / erfcx(np.maximum(-u * math.sqrt(0.5), -26))
    return Softened(log, share * sigma * mean / softness, share * sigma**2 * (1 + u * mean) / (2 * softness**2))


def field_grid(kappa: float, variance: float, width: float, rule: Rule) -> Grid:
    """For a field of this variance, and a function that turns within `width` of κ."""
    if variance == 0:
        return single_node(0.0)
    spread = math.sqrt(variance)
    return around(kappa, width, (rule.reach + 1.5) * spread, GAUSSIAN_PANEL * spread / 2, rule)


def averaged(kappa: float, distance: float, softness: float, rule: Rule) -> Averaged:
    grid = field_grid(kappa, 1 - distance, math.sqrt(distance), rule)
    masses = gaussian_masses(grid, 1 - distance)
    log, slope, by_softness = softened(kappa, grid.nodes, distance, softness)
    return Averaged(float(masses @ log), float(masses @ slope**2), float(masses @ by_softness))
