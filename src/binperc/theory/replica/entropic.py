"""The entropic term G_S, which turns conjugates into overlaps. For weights ±1 its levels are a recursion on log 2cosh.

Far from 0, level k's function is g_k(x) = |x| + ½ Σ_{j≤k} m_j d_j. That part cancels from G_S, which is of order 1/m
and may be 1e-10 of it. So it is taken out beforehand, and the recursion carries only u_k = g_k − x − ½ Σ m_j d_j.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import expit

from binperc.model.alphabet import BINARY, Alphabet
from binperc.model.kernel import Kernel
from binperc.support.arrays import Floats
from binperc.theory.numerics.quadrature import GAUSSIAN_PANEL, Grid, Rule, doubling, on_panels
from binperc.theory.replica.beliefs import MeanBelief, planted_belief, storage_belief
from binperc.theory.replica.overlaps import Overlaps
from binperc.theory.replica.recursion import Recursion

_KINK_PANEL = 1.5  # widths of the kink at 0 that the first panel may span


class Entropic(NamedTuple):
    value: float
    overlaps: Overlaps
    exponent_slopes: Floats  # m ∂G_S/∂m, for each exponent after the first
    squared_curvature: float  # E g″² at the outermost level
    grids: Sequence[Grid]


def rs_entropic_term(alphabet: Alphabet, conjugate: float, rule: Rule, teacher_conjugate: float = 0.0) -> Entropic:
    """G_S with one overlap (Benedetti et al. 2025, eq. 105 and 109), as H + q̂V/2, in which nothing cancels.

    H and V are a weight's mean entropy and variance in the field p̂w* + √q̂ Z. For other alphabets than ±1, p̂ is 0 or q̂.
    """
    if alphabet != BINARY:
        belief = (planted_belief if teacher_conjugate else storage_belief)(alphabet, conjugate, rule)
        return _of_a_belief(belief, conjugate, planted=teacher_conjugate != 0)
    (grid,) = _grids(np.array([conjugate]), np.ones(1), teacher_conjugate, rule)
    law, weight = _outermost_law(grid, teacher_conjugate, conjugate), alphabet.posterior(grid.nodes)
    q, variance, p = law @ weight.mean**2, law @ weight.variance, law @ weight.mean if teacher_conjugate else 0.0
    value = law @ alphabet.entropy(grid.nodes) + conjugate * variance / 2
    overlaps = Overlaps(np.array([q]), np.array([variance]), float(p))
    return Entropic(float(value), overlaps, np.empty(0), float(law @ weight.variance**2), [grid])


def _of_a_belief(belief: MeanBelief, conjugate: float, *, planted: bool) -> Entropic:
    entropy, q, variance, squared_variance = belief
    overlaps = Overlaps(np.array([q]), np.array([variance]), q if planted else 0.0, q + variance)
    return Entropic(entropy + conjugate * variance / 2, overlaps, np.empty(0), squared_variance, [])


def entropic_term(
    steps: Floats, exponents: Floats, rule: Rule, teacher_conjugate: float = 0.0, grids: Sequence[Grid] | None = None
) -> Entropic:
    """G_S (Benedetti et al. 2025, eq. 142b, with any number of levels) at the overlaps that extremise it.

    `steps` are q̂_k − q̂_{k+1}; the last is the outermost q̂, and may be 0. `exponents` begin with 1.
    `grids` are those of a result nearby, to which this one then differs smoothly.
    """
    grids = grids or _grids(steps, exponents, teacher_conjugate, rule)
    recursion, fields = _EvenRecursion(_log_two_cosh, grids, steps, exponents), grids[-1].nodes
    law = _outermost_law(grids[-1], teacher_conjugate, steps[-1])

    # A weight's mean is g′ = 1 − 2·flipped, where `flipped` is the probability that it ends against a field x > 0.
    q, distances, mean_flipped, mean_u, mean_u_from_outside = np.empty((5, len(grids)))
    flipped = expit(-2 * grids[0].nodes)
    for level, (signed_law, (u, slope, _)) in enumerate(zip(recursion.laws(law), recursion.profiles, strict=True)):
        if level:
            flipped = recursion.transitions[level - 1] @ flipped
            flipped = np.concatenate([1 - flipped, flipped])
        positive, folded = grids[level].live, _folded(signed_law)
        q[level] = signed_law @ slope**2
        distances[level] = 4 * folded @ (flipped * (1 - flipped))[positive]
        mean_flipped[level], mean_u[level] = folded @ flipped[positive], folded @ u[positive]
        mean_u_from_outside[level] = signed_law @ u
    if steps[-1] == 0 == teacher_conjugate:
        q[-1], distances[-1] = 0.0, 1.0
    p = float(law @ recursion.outermost.slope) if teacher_conjugate else 0.0

    conjugates, drifts = steps[::-1].cumsum()[::-1], exponents[1:] * steps[:-1]
    coupling = -0.5 * exponents[1:] * np.diff(distances * conjugates)
    value = law @ np.abs(fields) + mean_u[-1] - conjugates[0] * distances[0] / 2 + coupling.sum()
    exponent_slopes = mean_u_from_outside[:-1] - mean_u[1:] - 2 * drifts * mean_flipped[1:] + coupling
    squared_curvature = float(law @ recursion.outermost.curvature**2)
    overlaps = Overlaps(q, distances, p)
    return Entropic(float(value - p * teacher_conjugate), overlaps, exponent_slopes, squared_curvature, grids)


class _EvenRecursion(Recursion):
    """Its profiles are (u, g′, g″), on nodes (−x, x). g is even, so only x > 0 is integrated."""

    def _on_live_nodes(self, grid: Grid, law: Floats) -> Floats:
        return _folded(law)

    def _step_out(self, outer: Grid, variance: float, m: float) -> Kernel:
        x, inner_u = outer.nodes[outer.live], self.profiles[-1].log
        rough_u, slope, curvature = self._average(x + m * variance, variance, m)  # exp(m·x) shifts the Gaussian
        # E exp(m·u) = 1 + E expm1(m·u). Taking the 1 as exact keeps the quadrature's error in proportion to u.
        share_beyond_one = np.maximum(self.transitions[-1] @ -np.expm1(-m * inner_u), 1e-300)
        u = np.logaddexp(0, m * rough_u + np.log(share_beyond_one)) / m
        return Kernel(
            np.concatenate([u + 2 * x, u]), np.concatenate([-slope, slope]), np.concatenate([curvature, curvature])
        )


def _outermost_law(grid: Grid, mean: float, variance: float) -> Floats:
    if variance > 0:
        law = grid.weights * np.exp(-((grid.nodes - mean) ** 2) / (2 * variance))
    else:
        law = np.where(grid.nodes == mean, 1.0, 0.0)
    law /= law.sum()
    return law


def _folded(law: Floats) -> Floats:
    """The law of |x|."""
    half = len(law) // 2
    return law[:half] + law[half:]


def _log_two_cosh(x: Floats) -> Kernel:
    tail = np.exp(-2 * np.minimum(np.abs(x), 150))
    return Kernel(np.abs(x) - x + np.log1p(tail), np.tanh(x), 4 * tail / (1 + tail) ** 2)


def _grids(steps: Floats, exponents: Floats, centre: float, rule: Rule) -> list[Grid]:
    """The tilt carries the field up to m·d outwards at each step. Level k has a kink of width 1/m_k at 0."""
    grids, variance, shift, tilt = [], 0.0, abs(centre), 0.0
    for step, m in zip(steps[::-1].tolist(), exponents[::-1].tolist(), strict=True):
        variance, shift = variance + step, shift + tilt * step
        if variance == 0:
            nodes, weights = np.array([abs(centre)]), np.ones(1)
        else:
            reach = shift + rule.reach * math.sqrt(variance)
            kink = _KINK_PANEL / math.sqrt(max(m, 1) * max(m, tilt / 4, 1))
            nearest = max(abs(centre) - 2 * rule.reach * math.sqrt(variance), 0.0)  # twice: 1 − q lies in the tail
            ends = np.append(0.0, doubling(kink, reach)).clip(nearest, reach)
            nodes, weights = on_panels(ends[:-1], ends[1:], GAUSSIAN_PANEL * math.sqrt(step), rule)
        positive = slice(len(nodes), None)
        grids.append(Grid(np.concatenate([-nodes, nodes]), np.concatenate([weights, weights]), live=positive))
        tilt = m
    return grids[::-1]
