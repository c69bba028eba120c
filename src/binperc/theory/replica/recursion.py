"""The one nested Gaussian recursion behind both papers.

From a leaf f₀, each level averages the one inside it over a Gaussian step of variance d, with an exponent m:

    f_{k+1}(x) = (1/m_{k+1}) log E exp(m_{k+1} f_k(x + √d_k Z))

One level is the replica-symmetric entropy (Benedetti et al. 2025, eq. 105 and 106), two are its m clones
(eq. 142), and r − 1 are level r of lifted duality (Stojnic 2023, eq. 24).
"""

from collections.abc import Callable, Sequence

import numpy as np

from binperc.model.kernel import Kernel
from binperc.support.arrays import Floats
from binperc.theory.numerics.quadrature import Grid, log_gaussian, too_fine

_MOST_PAIRS = 6_000_000  # of an outer and an inner node: 50 MB a level
_FAINTEST_LOG = -300.0  # subnormal numbers are slow


class Recursion:
    """f and its two derivatives on each level's grid. `steps[k]` and `exponents[k + 1]` lead out of level k.

    `transitions[k]` has a row for each live node of level k + 1: given it, the tilted law of the field at level k.
    """

    def __init__(
        self, leaf: Callable[[Floats], Kernel], grids: Sequence[Grid], steps: Floats, exponents: Floats
    ) -> None:
        self.grids = grids
        self.profiles = [leaf(grids[0].nodes)]
        self.transitions: list[Floats] = []
        for level in range(1, len(grids)):
            self.profiles.append(self._step_out(grids[level], float(steps[level - 1]), float(exponents[level])))

    @property
    def outermost(self) -> Kernel:
        return self.profiles[-1]

    def laws(self, outermost: Floats) -> list[Floats]:
        """The field's tilted law at each level, innermost first, as a mass on each node."""
        laws = [outermost]
        for grid, transition in zip(self.grids[:0:-1], self.transitions[::-1], strict=True):
            laws.append(self._on_live_nodes(grid, laws[-1]) @ transition)
        return laws[::-1]

    def _on_live_nodes(self, grid: Grid, law: Floats) -> Floats:
        return law[grid.live]

    def _step_out(self, outer: Grid, variance: float, m: float) -> Kernel:
        profile = np.zeros((3, outer.nodes.size))
        profile[:, outer.live] = self._average(outer.nodes[outer.live], variance, m)
        return Kernel(*profile)

    def _average(self, means: Floats, variance: float, m: float) -> Kernel:
        """The next f, for steps that are centred on `means`. It keeps their transition."""
        inner, (f, slope, curvature) = self.grids[len(self.transitions)], self.profiles[-1]
        if means.size * inner.nodes.size > _MOST_PAIRS:
            raise too_fine()
        logs = log_gaussian(means[:, None] - inner.nodes, variance, inner.period)
        logs += m * f + np.log(inner.weights)
        peaks = logs.max(axis=1, initial=-np.inf)
        logs -= peaks[:, None]
        transition = np.exp(np.maximum(logs, _FAINTEST_LOG, out=logs), out=logs)
        totals = transition.sum(axis=1)
        transition /= totals[:, None]
        self.transitions.append(transition)
        mean_slope = transition @ slope
        mean_curvature = transition @ (curvature + m * slope**2) - m * mean_slope**2
        return Kernel((peaks + np.log(totals)) / m, mean_slope, mean_curvature)
