"""The sites of weights ±1 with equal odds. The stiffness drops out, and the fields are one line h."""

import math

import numpy as np

from binperc.model.alphabet import BINARY, Decision
from binperc.solvers.sites.beliefs import FAINT_FIELD, LARGEST_FIELD, Beliefs, Cavity, OneReinforcement
from binperc.support.arrays import Floats
from binperc.support.compiled import compiled_step
from binperc.support.exponential import exp_in_parts

SOFTENED_WEIGHT = 0.9  # the magnetization for a starting weight, so that it can change
_UNIT_SQUARES = np.ones((1, 1))


class SignSites:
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
        return np.asarray((1 - np.abs(BINARY.mean(fields))) / 2)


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
