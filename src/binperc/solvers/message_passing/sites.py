"""The weights' side of message passing: what the fields h say of the weights."""

from typing import Protocol

import numpy as np

from binperc.model.alphabet import Alphabet, Decision
from binperc.solvers.message_passing.iteration import Cavity
from binperc.support.arrays import Floats
from binperc.support.compiled import compiled_sums

LEAST_SLOPE = 1e-9  # of −V in ρ, which vanishes with the fields
_UNIT_SQUARES = np.ones((1, 1))


class Beliefs(Protocol):
    magnetizations: Floats  # as a run reports them
    means: Floats  # and as an iteration takes them
    squares: Floats
    variance: float  # V, the mean over the weights

    def correction(self, previous_fields: Floats, target: float, tolerance: float) -> float | Floats | None:
        """Newton's step for ρ towards V = target. None if V's relative error is within `tolerance`."""


class Sites(Protocol):
    """A site is a weight, or the weights that several vectors have in one place."""

    def fields(self, cavity: Cavity) -> Floats:
        """All that the rows say of the sites, in one array, which can be reinforced."""

    def believe(self, fields: Floats) -> Beliefs: ...

    def decide(self, fields: Floats) -> Decision: ...


class OneVector:
    def __init__(self, alphabet: Alphabet) -> None:
        self._alphabet = alphabet

    def fields(self, cavity: Cavity) -> Floats:
        fields: Floats = cavity.fields[0]
        return fields

    def believe(self, fields: Floats) -> Beliefs:
        return _BinaryBeliefs(self._alphabet.mean(fields))

    def decide(self, fields: Floats) -> Decision:
        return self._alphabet.decide(fields)


class _BinaryBeliefs:
    """V = mean(1 − m²)."""

    def __init__(self, m: Floats) -> None:
        self.magnetizations, self.means, self.squares = m, m[None], _UNIT_SQUARES
        self.variance = _mean_variance(m)

    def correction(self, previous_fields: Floats, target: float, tolerance: float) -> float | None:
        if abs(self.variance - target) < tolerance * target:
            return None
        return (self.variance - target) / max(_fall_of_variance(self.magnetizations, previous_fields), LEAST_SLOPE)


@compiled_sums
def _mean_variance(m: Floats) -> float:
    total = 0.0
    for i in range(len(m)):
        total += 1 - m[i] * m[i]
    return total / len(m)


@compiled_sums
def _fall_of_variance(m: Floats, previous_fields: Floats) -> float:
    """−dV/dρ."""
    total = 0.0
    for i in range(len(m)):
        total += m[i] * (1 - m[i] * m[i]) * previous_fields[i]
    return 2 * total / len(m)
