"""The weights' side of message passing: what the fields h say of the weights."""

import math
from typing import Any, Protocol

import numpy as np

from binperc.model.alphabet import Alphabet, Decision
from binperc.solvers.message_passing.iteration import Cavity
from binperc.support.arrays import Floats
from binperc.support.compiled import compiled_step
from binperc.support.exponential import exp_in_parts

LARGEST_FIELD = 1e6  # reinforcement would take h to infinity
LEAST_SLOPE = 1e-9  # of −V in ρ, which vanishes with the fields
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

    def fields(self, cavity: Cavity) -> Floats:
        """All that the rows say of the sites, in one array, which can be reinforced."""

    def believe(self, fields: Floats, previous: Floats, reinforcement: Any) -> Beliefs:
        """At h = fields + ρ·previous. If h has several lines, each may have its own ρ."""

    def decide(self, fields: Floats) -> Decision: ...


class OneVector:
    def __init__(self, alphabet: Alphabet) -> None:
        self._alphabet = alphabet

    def fields(self, cavity: Cavity) -> Floats:
        fields: Floats = cavity.fields[0]
        return fields

    def believe(self, fields: Floats, previous: Floats, reinforcement: float) -> Beliefs:
        return _BinaryBeliefs(fields, previous, reinforcement)

    def decide(self, fields: Floats) -> Decision:
        return self._alphabet.decide(fields)


class _BinaryBeliefs:
    squares = _UNIT_SQUARES

    def __init__(self, fields: Floats, previous: Floats, reinforcement: float) -> None:
        out = np.empty((2, len(fields)))
        self.fields, self.magnetizations, self.means = out[0], out[1], out[1:]
        self.variance, self._fall = _magnetize(fields, previous, reinforcement, out)

    def correction(self, target: float, tolerance: float) -> float | None:
        if abs(self.variance - target) < tolerance * target:
            return None
        return (self.variance - target) / max(self._fall, LEAST_SLOPE)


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
