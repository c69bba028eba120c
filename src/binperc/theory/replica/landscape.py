"""log α over the conjugates and the exponents together, with its gradient, for the descent.

The unknowns are log(m²·d) for each step d of the conjugates and the exponent m that averages over it, then
log(m_{k+1}/m_k). They stay of order 1 at every level. The overlaps follow from them, so there is no inner solve.
"""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from binperc.support.arrays import Floats
from binperc.theory.numerics.descent import NUDGE
from binperc.theory.numerics.quadrature import ROUGH, Rule
from binperc.theory.replica.entropic import entropic_term
from binperc.theory.replica.saddle import Problem, Saddle, evaluate

_GRIDS_HOLD = 0.15  # a change in the logarithm of any step or exponent for which the grids are kept
# For narrow intervals the outermost ratio of exponents runs to exp(1/α), while α falls only as its inverse and the
# grids grow as its root. A rough search adds (ratio/_RESTRAINT)² to log α, which holds it to some tens of thousands.
_RESTRAINT = 5e6
_PROBE = 1e-6  # the largest relative change of a step, in the derivative along the mismatch


def unknowns_of(steps: Floats, exponents: Floats, *, annealed: bool) -> Floats:
    strengths = steps * _averaging_exponents(exponents) ** 2
    return np.concatenate([np.log(strengths[:-1] if annealed else strengths), np.diff(np.log(exponents))])


def parameters_of(unknowns: Floats, *, annealed: bool) -> tuple[Floats, Floats]:
    """The steps and the exponents."""
    log_strengths, log_ratios = np.split(unknowns, [-(len(unknowns) // 2)])
    exponents = np.exp(np.append(0.0, log_ratios.cumsum()))
    strengths = np.append(np.exp(log_strengths), 0.0) if annealed else np.exp(log_strengths)
    return strengths / _averaging_exponents(exponents) ** 2, exponents


def _averaging_exponents(exponents: Floats) -> Floats:
    """The outermost step has none, and takes the last."""
    return np.append(exponents[1:], exponents[-1])


@dataclass(frozen=True, eq=False)
class Landscape:
    """One place in it. It is a `Position` of the descent."""

    problem: Problem
    rule: Rule
    unknowns: Floats
    saddle: Saddle
    gridded_for: Saddle

    @staticmethod
    def at(problem: Problem, unknowns: Floats, rule: Rule) -> "Landscape":
        saddle = evaluate(problem, *parameters_of(unknowns, annealed=problem.annealed), rule)
        return Landscape(problem, rule, unknowns, saddle, saddle)

    def moved_to(self, unknowns: Floats) -> "Landscape":
        """Near here the grids stay, which is quicker and keeps the gradient smooth."""
        steps, exponents = parameters_of(unknowns, annealed=self.problem.annealed)
        is_a_nudge = np.abs(unknowns - self.unknowns).max() < 10 * NUDGE
        if is_a_nudge or self._grids_hold(steps, exponents):
            saddle = evaluate(self.problem, steps, exponents, self.rule, on_grids_of=self.gridded_for)
            if is_a_nudge or _are_close(saddle.overlaps.distances, self.gridded_for.overlaps.distances):
                return Landscape(self.problem, self.rule, unknowns, saddle, self.gridded_for)
        return Landscape.at(self.problem, unknowns, self.rule)

    def _grids_hold(self, steps: Floats, exponents: Floats) -> bool:
        """A step's drift m·d may be a hundred times its spread √d, and must stay within the window too."""
        old_steps, old_exponents = self.gridded_for.steps, self.gridded_for.exponents
        drift_change = exponents[1:] * steps[:-1] - old_exponents[1:] * old_steps[:-1]
        stays_in_window = bool((drift_change < np.sqrt(old_steps[:-1])).all())
        return stays_in_window and _are_close(steps, old_steps) and _are_close(exponents, old_exponents)

    @property
    def value(self) -> float:
        return math.log(self.saddle.alpha) + self.restraint

    @property
    def restraint(self) -> float:
        """Without it, log α would fall by about twice this."""
        return float(self._restraints.sum())

    @property
    def _restraints(self) -> Floats:
        ratios = self.saddle.exponents[1:] / self.saddle.exponents[:-1]
        return (ratios / _RESTRAINT) ** 2 if self.rule is ROUGH else np.zeros_like(ratios)

    @cached_property
    def gradient(self) -> Floats:
        """With D the derivative along the mismatch q̂ − α E f′², and Δ the fall from one level to the next,

            G_S ∂ log α/∂q̂_k     = ½ (m_k − m_{k+1}) D p_k
            G_S ∂ log α/∂ log m_k = m_k ∂S/∂m_k − D(m_k ∂G_S/∂m_k) − ½ m_k Δ(q̂ Dp)

        The overlaps are themselves derivatives of one function of q̂ and m, so their Jacobian is symmetric, and
        one more pass over the weights' side stands in for all of it.
        """
        saddle, steps, m = self.saddle, self.saddle.steps, self.saddle.exponents
        mismatch = steps - saddle.stationary_steps
        probe = _PROBE / max(float(np.abs(mismatch[steps > 0] / steps[steps > 0]).max()), 1e-100)
        moved = entropic_term(steps + probe * mismatch, m, self.rule, grids=saddle.entropic.grids)
        overlap_change = (saddle.overlaps.distances - moved.overlaps.distances) / probe
        slope_change = (moved.exponent_slopes - saddle.entropic.exponent_slopes) / probe

        by_conjugate = -0.5 * np.diff(m, append=0.0) * overlap_change
        by_log_step = steps * by_conjugate.cumsum()
        by_log_exponent = (
            saddle.exponent_slopes - slope_change + m[1:] * np.diff(saddle.conjugates * overlap_change) / 2
        )
        # At fixed m²·d a step falls as its exponent rises, and a ratio moves every exponent outside it.
        by_log_exponent -= 2 * by_log_step[:-1]
        by_log_exponent[-1] -= 2 * by_log_step[-1]
        by_log_strength = by_log_step[:-1] if self.problem.annealed else by_log_step
        by_log_ratio = by_log_exponent[::-1].cumsum()[::-1] / saddle.entropic.value + 2 * self._restraints
        return np.concatenate([by_log_strength / saddle.entropic.value, by_log_ratio])


def _are_close(these: Floats, those: Floats) -> bool:
    return bool((np.abs(these - those) <= _GRIDS_HOLD * those).all())
