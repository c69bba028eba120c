"""The weights' side of message passing: what the fields h say of the weights."""

import math
from typing import Any, Protocol

import numpy as np

from binperc.model.alphabet import BINARY, Decision
from binperc.solvers.message_passing.iteration import Cavity
from binperc.support.arrays import Floats
from binperc.support.compiled import compiled_step
from binperc.support.exponential import exp_in_parts

LARGEST_FIELD = 1e6  # reinforcement would take h to infinity
LEAST_SLOPE = 1e-9  # of −V in ρ, which vanishes with the fields
FAINT_FIELD = 0.01  # m = 0 is a fixed point for an even activation, so the start can't be 0
SOFTENED_WEIGHT = 0.9  # the magnetization for a starting weight ±1, so that it can change
_UNIT_SQUARES = np.ones((1, 1))


class Beliefs(Protocol):
    fields: Floats  # h
    magnetizations: Floats  # as a run reports them
    means: Floats  # and as an iteration takes them
    squares: Floats
    variance: float  # V, the mean over the weights; NaN if a field is

    def correction(self, target: float, tolerance: float) -> float | Floats | None:
        """Newton's step for ρ towards V = target. None if V's relative error is within `tolerance`."""


class Sites(Protocol):
    """A site is a weight, or the weights that several vectors have in one place."""

    free_variance: float  # V without any field

    def fields(self, cavity: Cavity) -> Floats:
        """All that the rows say of the sites, in one array, which can be reinforced."""

    def believe(self, fields: Floats, previous: Floats, reinforcement: Any) -> Beliefs:
        """At h = fields + ρ·previous. If h has several lines, each may have its own ρ."""

    def decide(self, fields: Floats) -> Decision: ...


class WeightSites(Sites, Protocol):
    """Those of one vector."""

    def faint(self, normals: Floats) -> Floats:
        """Fields that only break the symmetry."""

    def near(self, means: Floats) -> Floats:
        """Fields to begin from these weights or magnetizations."""

    def chances_of_error(self, fields: Floats) -> Floats:
        """That each weight has another value than its likeliest."""


class OneReinforcement:
    """Beliefs whose fields all have the same ρ."""

    variance: float
    fall: float  # −dV/dρ

    def correction(self, target: float, tolerance: float) -> float | None:
        if abs(self.variance - target) < tolerance * target:
            return None
        return (self.variance - target) / max(self.fall, LEAST_SLOPE)


class SignSites:
    """Weights ±1 with equal odds. The stiffness drops out."""

    free_variance = 1.0

    def faint(self, normals: Floats) -> Floats:
        return FAINT_FIELD * normals

    def near(self, means: Floats) -> Floats:
        return BINARY.field_for(SOFTENED_WEIGHT * means if (np.abs(means) == 1).all() else means)

    def fields(self, cavity: Cavity) -> Floats:
        fields: Floats = cavity.fields[0]
        return fields

    def believe(self, fields: Floats, previous: Floats, reinforcement: float) -> Beliefs:
        return _SignBeliefs(fields, previous, reinforcement)

    def decide(self, fields: Floats) -> Decision:
        return BINARY.decide(fields)

    def chances_of_error(self, fields: Floats) -> Floats:
        return (1 - np.abs(BINARY.mean(fields))) / 2


class _SignBeliefs(OneReinforcement):
    squares = _UNIT_SQUARES

    def __init__(self, fields: Floats, previous: Floats, reinforcement: float) -> None:
        out = np.empty((2, len(fields)))
        self.fields, self.magnetizations, self.means = out[0], out[1], out[1:]
        self.variance, self.fall = _magnetize(fields, previous, reinforcement, out)


@compiled_step
def _magnetize(fields: Floats, previous: Floats, reinforcement: float, out: Floats) -> tuple[float, float]:
    """Writes h and m = tanh h. Returns V = mean(1 − m²), and −dV/dρ."""
    h, m, variance, fall = out[0], out[1], 0.0, 0.0
    for i in range(len(h)):
        h[i] = min(max(fields[i] + reinforcement * previous[i], -LARGEST_FIELD), LARGEST_FIELD)
        variance += 0 * fields[i]  # not finite, if the field isn't
    for i in range(len(h)):
        scale, rest = exp_in_parts(-2 * abs(h[i]))
        lack = scale * rest + (scale - 1)
        m[i] = math.copysign(lack / (2 + lack), h[i])
    for i in range(len(h)):
        variance += 1 - m[i] * m[i]
        fall += m[i] * (1 - m[i] * m[i]) * previous[i]
    return variance / len(h), 2 * fall / len(h)
