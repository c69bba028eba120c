"""m clones at a mutual overlap q: the α at which their entropy vanishes, along q (Benedetti et al. 2025, eq. 146).

The search runs along the coupling u = (m − 1)(q̂₁ − q̂₀), the field on a clone from the others where all agree.
Then 1 − q is of order exp(−2u), whatever m is.
"""

import math
from itertools import pairwise

import numpy as np

from binperc.errors import ConvergenceError, UnsupportedError
from binperc.model.activations import Activation
from binperc.results.estimate import Standing
from binperc.support import checks
from binperc.theory.numerics.quadrature import ROUGH, STANDARD, Rule
from binperc.theory.numerics.roots import find_root
from binperc.theory.planted.teacher import terms_at_teacher_threshold
from binperc.theory.replica.constraints import Constraints
from binperc.theory.replica.energetic import energetic_term
from binperc.theory.replica.entropic import Entropic
from binperc.theory.replica.options import checked_method
from binperc.theory.replica.overlaps import Overlaps
from binperc.theory.replica.saddle import OuterConjugates, Problem, Saddle, with_outer_stationary
from binperc.theory.storage.capacity import terms_at_capacity

MOST_CLONES = 20_000  # beyond it a scan needs too fine a grid
STRONGEST_COUPLING = 17.0  # 1 − q is about 1e-14 there
_TOLERANCE = 1e-9  # on the coupling at a minimum, and relative on the outer conjugates
_SCAN_TOLERANCE = 3e-3  # on the outer conjugates; α is stationary in them
WITHIN_REACH = 1.03  # a minimum that the scan puts this far above the lowest can't be the lowest
NOT_WHOLE = Standing.CONJECTURE, "a number of clones that is not whole is an analytic continuation"


def clone_problem(
    activation: Activation | str, method: str, planted: bool, labels: str | None, correlation: float
) -> Problem:
    constraints = Constraints.checked(activation, planted=planted, labels=labels)
    annealed = checked_method(method, constraints) == "annealed"
    correlation = checks.real("correlation", correlation, low=0, high=1)
    if correlation != 1 and (planted or not annealed):
        other = "planted=True" if planted else "method='rs'"
        raise UnsupportedError(f"correlation below 1 is not supported with {other}: it is for annealed storage")
    return Problem(constraints, annealed, correlation)


def checked_clones(clones: float) -> float:
    return checks.real("clones", clones, low=1.001, high=MOST_CLONES)


def clone_standing(problem: Problem, m: float) -> tuple[Standing, str]:
    if not m.is_integer():
        return NOT_WHOLE
    if not problem.annealed:
        return Standing.REPLICA_PREDICTION, "from the clones' replica-symmetric entropy"
    if problem.constraints.planted:
        return Standing.REPLICA_PREDICTION, "a first moment that gives all clones one overlap with the teacher"
    return Standing.PROVED_BOUND, "an upper bound, from the expected number of such clones"


def coinciding(problem: Problem, m: float, rule: Rule) -> Saddle:
    """q = 1, for clones in different instances: G_S = log 2/m, and their fields have the correlation ρ."""
    exponents, rho = np.array([1.0, m]), problem.correlation
    entropic = Entropic(math.log(2) / m, Overlaps.of_clones(1.0, 0.0), np.array([-math.log(2) / m]), math.nan, ())
    energetic = energetic_term(problem.constraints, Overlaps.of_clones(rho, 1 - rho), exponents, rule)
    return Saddle(np.array([math.inf, 0.0]), exponents, 0.0, entropic, energetic)


def step_per_coupling(m: float) -> float:
    """q̂₁ − q̂₀ at a coupling of 1. Below two clones 1/(m − 1) would diverge, so it is continued smoothly."""
    return 1 / (m - 1) if m >= 2 else 4 / m**2


def _deepest_dip(scan: list[Saddle], weaker: Saddle, stronger: Saddle) -> float:
    """How far α can fall below both neighbours: if it is convex, by no more than it rises beyond the lower.

    The rise between the two themselves may be a jump to another branch, and serves only at an end of the scan.
    """
    if stronger.alpha < weaker.alpha:
        lower, higher, outwards = stronger, weaker, 1
    else:
        lower, higher, outwards = weaker, stronger, -1
    beyond = outwards + next(place for place, saddle in enumerate(scan) if saddle is lower)
    other = scan[beyond] if 0 <= beyond < len(scan) else higher
    return abs(other.alpha - lower.alpha)


def _excess_coupling(saddle: Saddle) -> float:
    """Positive where `alpha` falls as the clones draw closer, and 0 where it is stationary."""
    step = saddle.steps[0]
    return math.log(step / max(saddle.stationary_steps[0], 1e-3 * step))


class Clones:
    """Follows the stationary outer overlap and teacher overlap as the coupling changes."""

    def __init__(self, problem: Problem, m: float, alpha: float | None = None) -> None:
        self.problem, self.m, self._alpha = problem, m, alpha
        constraints = problem.constraints
        if constraints.planted:  # as q → 1 the clones act as one solution
            single = terms_at_teacher_threshold(constraints, problem.method).conjugate
        else:
            single = 0.0 if problem.annealed else terms_at_capacity(constraints).conjugate
        self._guess = OuterConjugates(single / m**2, single / m)

    def at(self, coupling: float, rule: Rule = STANDARD) -> Saddle:
        steps, exponents = np.array([coupling * step_per_coupling(self.m)]), np.array([1.0, self.m])
        tolerance = _SCAN_TOLERANCE if rule is ROUGH else _TOLERANCE
        saddle = with_outer_stationary(self.problem, steps, exponents, self._guess, rule, tolerance, self._alpha)
        self._guess = saddle.outer
        return saddle

    def coupling_of(self, saddle: Saddle) -> float:
        return float(saddle.steps[0]) / step_per_coupling(self.m)

    def scan(self, coarseness: float = 1.0) -> list[Saddle]:
        """Rough points in order of increasing overlap, whose ends and spacing show every minimum that we know of."""
        closest = 3e-4 * min(self.problem.constraints.narrowest, 1) ** 2 / self.m**2  # 1 − q
        strongest = 0.5 * math.log(4 / closest) + (4 if self.problem.correlation < 1 else 0)
        couplings, weakest = [min(strongest, STRONGEST_COUPLING)], 0.8 - 0.7 / math.sqrt(self.m)
        while couplings[-1] > weakest:
            couplings.append(couplings[-1] - coarseness * min(0.04 + 0.06 * couplings[-1], 0.5))
        return [self.at(coupling, ROUGH) for coupling in couplings if coupling > 0][::-1]

    def brackets(self, scan: list[Saddle]) -> list[tuple[Saddle, Saddle]]:
        """Neighbours with a minimum of α between them."""
        found = [(low, high) for low, high in pairwise(scan) if _excess_coupling(low) > 0 >= _excess_coupling(high)]
        if self.problem.correlation == 1 and (not found or _excess_coupling(scan[-1]) > 0):
            raise ConvergenceError(
                f"with {self.m:g} clones the overlap gap opens too close to q = 1 to compute: use fewer clones"
            )
        return found

    def minima(self, scan: list[Saddle], *, lowest_only: bool = True) -> list[Saddle]:
        """The local minima of α, lowest first. They compete, and the lowest jumps between them."""
        brackets = self.brackets(scan)
        heights = [min(low.alpha, high.alpha) for low, high in brackets]
        drops = [_deepest_dip(scan, *bracket) for bracket in brackets]
        found = [
            self._minimum_between(*bracket)
            for bracket, height, drop in zip(brackets, heights, drops, strict=True)
            if not lowest_only or height - drop < WITHIN_REACH * min(heights)
        ]
        return sorted(found, key=lambda saddle: saddle.alpha)

    def _minimum_between(self, weaker: Saddle, stronger: Saddle) -> Saddle:
        self._guess = stronger.outer
        low, high = self.coupling_of(weaker), self.coupling_of(stronger)
        leeway = min(high - low, low) / 2  # the rough scan may misplace a root that lies near an end
        root = find_root(
            lambda coupling: _excess_coupling(self.at(coupling)),
            low,
            high,
            tolerance=_TOLERANCE,
            limits=(low - leeway, high + leeway),
            failure=ConvergenceError("a minimum over q is too shallow to locate: move the parameters a little"),
        )
        return self.at(root.place)._replace(residual=root.residual)
