"""What a schedule asks of the sites, whatever their kind."""

from typing import Any, NamedTuple, Protocol

from binperc.model.alphabet import Decision
from binperc.support.arrays import Floats

LARGEST_FIELD = 1e6  # reinforcement would take h to infinity
LEAST_SLOPE = 1e-9  # of −V in ρ, which vanishes with the fields
FAINT_FIELD = 0.01  # m = 0 is a fixed point for an even activation, so the start can't be 0


class Cavity(NamedTuple):
    """What the rows say of each weight: p(w) ∝ exp(u·w − Λw²/2)."""

    fields: Floats  # u
    stiffness: Floats  # Λ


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
