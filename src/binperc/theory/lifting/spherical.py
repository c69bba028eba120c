"""Lifted capacities for weights on the sphere. With V₁ = 1 and V_k = V_{k−1} + x_k (p_{k−1} − p_k),

    α_r = min over p and x of −[Σ log(V_k/V_{k−1})/2x_k + p_r/2V_r] / N[−max(κ − h, 0)²/2; p, x]

where N is the recursion and x_k = c_k/2γ_sq (Stojnic 2023, eq. 24, with q eliminated).
"""

import math
from typing import NamedTuple

import numpy as np

from binperc.errors import ConvergenceError
from binperc.model.kernel import Kernel
from binperc.support.arrays import Floats
from binperc.theory.lifting.half_line import field_grid, softened
from binperc.theory.numerics.descent import Ending, descend
from binperc.theory.numerics.differenced import Differenced
from binperc.theory.numerics.minima import lowest_dip
from binperc.theory.numerics.quadrature import GAUSSIAN_PANEL, STANDARD, Rule, around, gaussian_masses
from binperc.theory.replica.recursion import Recursion

_TOLERANCE = 1e-12  # the fall of log α that may be left


class Spherical(NamedTuple):
    distances: Floats  # 1 − p_k, increasing
    exponents: Floats  # x_k
    residual: float = 0.0  # how much lower the true minimum may be, as a share of α

    def alpha(self, kappa: float, rule: Rule) -> float:
        distances, x = self.distances, self.exponents
        steps = np.diff(distances, append=1.0)
        growth = x * np.diff(distances, prepend=0.0)
        softness = 1 + growth.cumsum()
        weights = (np.log1p(growth / np.append(1.0, softness[:-1])) / (2 * x)).sum() + steps[-1] / (2 * softness[-1])

        def leaf(fields: Floats) -> Kernel:
            log, slope, _ = softened(kappa, fields, distances[0], 1 / x[0])
            return Kernel(log, slope, np.zeros_like(log))

        # The tilt only moves a field up towards κ, so the inner grids need no wider window.
        grids = [
            around(kappa, math.sqrt(distance), rule.reach + 1.5, GAUSSIAN_PANEL * math.sqrt(step), rule)
            for distance, step in zip(distances[:-1], steps[:-1], strict=True)
        ]
        grids.append(field_grid(kappa, steps[-1], math.sqrt(distances[-1]), rule))
        rows = Recursion(leaf, grids, steps, x / x[0]).outermost.log
        return float(-weights * x[0] / (gaussian_masses(grids[-1], steps[-1]) @ rows))


def partial_level(kappa: float) -> Spherical | None:
    """p₂ = 0. None if the best x₂ is 0, which is level 1."""

    def point(log_exponent: float) -> Spherical:
        return Spherical(np.ones(1), np.exp([log_exponent]))

    failure = ConvergenceError(f"level 2 partial did not converge for κ = {kappa:g}: ask for level 1")
    found = lowest_dip(lambda y: math.log(point(y).alpha(kappa, STANDARD)), np.arange(-7, 40, 0.5), failure=failure)
    return None if found is None else point(found.place)._replace(residual=found.residual)


def full_level(kappa: float, level: int) -> Spherical:
    """Each level starts from the one below, with a new innermost overlap."""
    guesses = [
        Spherical(np.array([distance]), np.array([product / distance]))
        for distance in (0.99, 0.9, *np.geomspace(0.5, 1e-5, 9))
        for product in np.geomspace(1, 1e10, 21)
    ]
    point = _minimum(kappa, min(guesses, key=lambda guess: guess.alpha(kappa, STANDARD)))
    for number in range(3, level + 1):
        (distance, *outer), (x, *outer_exponents) = point.distances, point.exponents
        guesses = [
            Spherical(np.array([distance / closer, distance, *outer]), np.array([x * harder, x, *outer_exponents]))
            for closer in (4, 12, 40)
            for harder in (2, 5, 15)
        ]
        found = _minimum(kappa, min(guesses, key=lambda guess: guess.alpha(kappa, STANDARD)))
        if not found.alpha(kappa, STANDARD) < point.alpha(kappa, STANDARD) * (1 - 1e-10):
            raise ConvergenceError(f"spherical level {number} merged with the one below: ask for that one")
        if (np.diff(found.exponents) >= 0).any():
            raise ConvergenceError(f"spherical level {number} left its natural order: ask for the one below")
        point = found
    return point


def _minimum(kappa: float, start: Spherical) -> Spherical:
    """Over the logarithms of x and of the increments of (1 − p)/p."""

    def point(unknowns: Floats) -> Spherical:
        increments, exponents = np.exp(unknowns).reshape(2, -1)
        return Spherical(increments.cumsum() / (1 + increments.cumsum()), exponents)

    odds = start.distances / (1 - start.distances)
    first = np.log(np.concatenate([np.diff(odds, prepend=0.0), start.exponents]))
    position = Differenced.at(lambda unknowns: math.log(point(unknowns).alpha(kappa, STANDARD)), first)
    descent = descend(position, tolerance=_TOLERANCE)
    if descent.ending is not Ending.CONVERGED:
        raise ConvergenceError(
            f"the spherical levels did not converge for κ = {kappa:g} ({descent.ending.value}): ask for a lower level"
        )
    return point(descent.position.unknowns)._replace(residual=descent.residual + _TOLERANCE)
