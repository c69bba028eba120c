"""One step of message passing, for any operator, any rule of the rows, and one vector or several.

With A = X/√N and K the weight that the rule gives a row (Benedetti et al. 2025, eq. 152 to 156, corrected):

    V = A²v,  ω = A m − V g_previous,  g = ∂ω log K(ω, V),  Λ = −(A²)ᵀ g′,  u = Λ m + Aᵀ g

A channel's blur enters K only: the Onsager term V g_previous has the bare V. Arrays have a line for each vector.
"""

from typing import Protocol

import numpy as np

from binperc.model.instance import Instance
from binperc.operators.passes import Passes, Table
from binperc.solvers.message_passing.aim import PLAIN, Aim
from binperc.solvers.sites.beliefs import Cavity
from binperc.support.arrays import Floats


class RowRule(Protocol):
    """What the rows ask of their fields."""

    vectors: int

    def slopes(self, omega: Floats, variances: Floats, aim: Aim) -> tuple[Floats, Floats]:
        """g and g′."""

    def table(self, variances: Floats, aim: Aim) -> Table:
        """The same for any ω, where all rows share one V."""


class Iteration:
    """`damping` is the share of the last g that is kept, and `field_damping` that of the last u.

    After a step, `omega` and `variances` are where the rule was asked, with the offsets and the aim's intercept.
    """

    def __init__(
        self, instance: Instance, passes: Passes, rule: RowRule, damping: float = 0.0, field_damping: float = 0.0
    ) -> None:
        self.passes, self._rule, self._aim = passes, rule, PLAIN
        self._damping, self._field_damping = damping, field_damping
        self._messages = np.zeros((4, rule.vectors, instance.p))
        self._offsets, self.omega, self._g, self._g_slope = self._messages
        self._own_offsets = 0.0 if instance.offsets is None else instance.offsets
        self._offsets[0] = self._own_offsets  # any further vector is a difference of two
        self.variances = np.zeros((rule.vectors, 1))
        self._means, self._fields = np.zeros((2, rule.vectors, instance.n))
        self.kept = 0.0  # the damping, once there is a last g

    def reset(self) -> None:
        """Forget the messages, to begin again."""
        self._g[:], self._fields, self.kept = 0.0, np.zeros_like(self._fields), 0.0
        self.passes.reset()

    def step(self, means: Floats, squares: Floats, aim: Aim = PLAIN) -> Cavity:
        """For weights with these means and mean squares, and with the aim's channel and sets."""
        if aim.intercept != self._aim.intercept:
            self._offsets[0] = self._own_offsets - aim.intercept
        self._aim = aim
        from_the_rows, stiffness = self.passes.pass_through(means, squares, self)
        stiffness = np.maximum(stiffness, aim.channel.least_stiffness)
        self._means = _damped(means, self._means, self.kept)  # as g is, so that Λm still cancels its echo
        self._fields = _damped(stiffness * self._means + from_the_rows, self._fields, self._field_damping)
        self.kept = self._damping
        return Cavity(self._fields, stiffness)

    # The rows' side, which the passes call.

    def answer(self, products: Floats, variances: Floats) -> tuple[Floats, Floats]:
        self.omega[:], self.variances = products - (variances * self._g + self._offsets), variances
        g, g_slope = self._rule.slopes(self.omega, variances, self._aim)
        self._g[:], self._g_slope[:] = _damped(g, self._g, self.kept), _damped(g_slope, self._g_slope, self.kept)
        return self._g, self._g_slope

    def tabulate(self, variances: Floats) -> tuple[Table, Floats]:
        assert not self._damping, "a table's g goes back to the weights at once"
        self.variances = variances
        return self._rule.table(variances, self._aim), self._messages


def _damped(new: Floats, old: Floats, kept: float) -> Floats:
    return new + kept * (old - new) if kept else new
