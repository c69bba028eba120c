"""The entropy S = G_S + α·G_E with two or more levels, as a function of the conjugates and exponents."""

from typing import NamedTuple

import numpy as np

from binperc.errors import ConvergenceError
from binperc.support.arrays import Floats
from binperc.theory.numerics.fixed_point import fixed_point
from binperc.theory.numerics.quadrature import FINE, Rule
from binperc.theory.replica.constraints import Constraints
from binperc.theory.replica.energetic import Energetic, annealed_planted_term, energetic_term
from binperc.theory.replica.entropic import Entropic, entropic_term
from binperc.theory.replica.overlaps import Overlaps

_NEGLIGIBLE = 1e-10  # an outermost overlap below this changes S by its square
_CLOSEST = 1e-22  # 1 − q; a field's distance from an edge then has five digits left


class Problem(NamedTuple):
    constraints: Constraints
    annealed: bool = False  # the outermost conjugate is held at 0
    correlation: float = 1.0  # between the clones' patterns (Benedetti et al. 2025, eq. 101)

    @property
    def method(self) -> str:
        return "annealed" if self.annealed else "rs"


class OuterConjugates(NamedTuple):
    """The two in which S is made stationary by iteration."""

    overlap: float = 0.0  # the outermost q̂
    teacher: float = 0.0  # p̂


class Saddle(NamedTuple):
    """A candidate for a saddle point. The overlaps already extremise G_S."""

    steps: Floats  # q̂_k − q̂_{k+1}, innermost first
    exponents: Floats
    teacher_conjugate: float
    entropic: Entropic
    energetic: Energetic
    residual: float = 0.0  # the share of α by which the search that found it may have missed

    @property
    def alpha(self) -> float:
        """Where S = 0."""
        return -self.entropic.value / self.energetic.value

    def entropy(self, alpha: float) -> float:
        return self.entropic.value + alpha * self.energetic.value

    @property
    def level(self) -> int:
        """Of lifting."""
        return len(self.steps) + 1

    @property
    def overlaps(self) -> Overlaps:
        return self.entropic.overlaps

    @property
    def conjugates(self) -> Floats:
        return self.steps[::-1].cumsum()[::-1]

    @property
    def outer(self) -> OuterConjugates:
        return OuterConjugates(float(self.steps[-1]), self.teacher_conjugate)

    @property
    def stationary_steps(self) -> Floats:
        """The `steps` that would make these overlaps stationary."""
        return -self.alpha * np.diff(self.energetic.squared_slopes, append=0.0)

    @property
    def exponent_slopes(self) -> Floats:
        """m ∂S/∂m at fixed overlaps."""
        return self.entropic.exponent_slopes + self.alpha * self.energetic.exponent_slopes

    @property
    def stability(self) -> float:
        """The de Almeida–Thouless product of the outermost level."""
        return self.alpha * self.entropic.squared_curvature * self.energetic.squared_curvature


def evaluate(
    problem: Problem,
    steps: Floats,
    exponents: Floats,
    rule: Rule,
    teacher_conjugate: float = 0.0,
    *,
    on_grids_of: Saddle | None = None,
) -> Saddle:
    near = on_grids_of
    entropic = entropic_term(steps, exponents, rule, teacher_conjugate, near.entropic.grids if near else None)
    overlaps, rho = entropic.overlaps, problem.correlation
    if not (overlaps.distance > _CLOSEST and overlaps.steps[:-1].min() > 0):
        raise ConvergenceError("two overlaps merged: use fewer clones or levels")
    if problem.annealed and problem.constraints.planted:
        energetic = annealed_planted_term(problem.constraints, overlaps, exponents[1], rule)
    else:  # the fields of clones in different instances have correlation ρq (eq. 103)
        of_fields = Overlaps(rho * overlaps.values, 1 - rho + rho * overlaps.distances, overlaps.teacher)
        energetic = energetic_term(
            problem.constraints, of_fields, exponents, rule, near.energetic.grids if near else None
        )
        energetic = energetic._replace(squared_slopes=rho * energetic.squared_slopes)
    if problem.annealed:  # the outermost conjugate is not free, so what the rows ask of it doesn't count
        energetic.squared_slopes[-1] = 0.0
    if not (energetic.value < 0 < entropic.value < np.inf):
        raise ConvergenceError("the entropy lost all its digits: use fewer clones or levels")
    return Saddle(steps, exponents, teacher_conjugate, entropic, energetic)


def with_outer_stationary(
    problem: Problem,
    inner_steps: Floats,
    exponents: Floats,
    guess: OuterConjugates,
    rule: Rule,
    tolerance: float,
    alpha: float | None = None,
) -> Saddle:
    """The point at which the outermost q̂ and the teacher's p̂ are stationary, to this relative `tolerance`.

    They are so at this `alpha`, or else at the one where S = 0.
    """
    is_free = np.array([not problem.annealed, problem.constraints.planted])
    floors = np.array(_floors(exponents))

    def update(unknowns: Floats) -> tuple[Floats, Saddle]:
        outer = np.zeros(2)
        outer[is_free] = unknowns
        saddle = evaluate(problem, np.append(inner_steps, outer[0]), exponents, rule, outer[1])
        per_alpha = np.array([saddle.energetic.squared_slopes[-1], saddle.energetic.teacher_slope])
        return (saddle.alpha if alpha is None else alpha) * per_alpha[is_free], saddle

    return fixed_point(update, np.array(guess)[is_free], floors[is_free], tolerance)


def refined(problem: Problem, saddle: Saddle, rule: Rule = FINE) -> Saddle:
    """The same point on a finer rule, with an outermost q̂ or p̂ that rests on its floor set to 0."""
    floors, steps = _floors(saddle.exponents), saddle.steps.copy()
    teacher = saddle.teacher_conjugate if saddle.teacher_conjugate > 1.01 * floors.teacher else 0.0
    if steps[-1] < 1.01 * floors.overlap and (teacher == 0 or problem.annealed):
        steps[-1] = 0.0
    return evaluate(problem, steps, saddle.exponents, rule, teacher)._replace(residual=saddle.residual)


def _floors(exponents: Floats) -> OuterConjugates:
    """The iteration is on logarithms, so it can't reach 0. The outermost level answers to m·x, not to x."""
    m = float(exponents[-1])
    return OuterConjugates(_NEGLIGIBLE / m**2, _NEGLIGIBLE / m)
