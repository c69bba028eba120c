"""What AMP does on a planted problem: the potential, its fixed points, and the path that leads to one."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from binperc.errors import ConvergenceError, OutOfRangeError
from binperc.model.activations import Activation
from binperc.model.alphabet import Alphabet
from binperc.results.curve import Curve, Sample, sampled
from binperc.results.estimate import Standing
from binperc.support import checks
from binperc.support.arrays import Floats
from binperc.theory.numerics.minima import dips, minimum_at_dip
from binperc.theory.numerics.quadrature import FINE, STANDARD, Rule
from binperc.theory.numerics.roots import find_root
from binperc.theory.planted.hermite import expansion
from binperc.theory.planted.teacher import planted_standing, planted_terms
from binperc.theory.replica.constraints import Constraints
from binperc.theory.replica.options import METHOD_NAMES, checked_alpha, checked_method
from binperc.theory.replica.single_overlap import planted_overlaps, rs_terms

CERTAIN = 50.0  # a conjugate at which 1 − p is about 2e-12
_SCAN = np.concatenate([np.arange(-36, -3, 1.0), np.linspace(-3, math.log(CERTAIN), 70)])  # log q̂
_FLAT_BELOW = -22.0  # where p = 0 is a fixed point, the growth of a smaller q̂ is lost in rounding
_FAINTEST = 1e-22  # and a q̂ below this counts as 0
_DEEPEST_TURN = 2.0  # how far a function may fall between points of the scan, beside its change across them
_TOLERANCE = 1e-13  # on log q̂


@dataclass(frozen=True, kw_only=True)
class FixedPoint:
    """A stationary point of the `potential`. AMP can rest at a `stable` one, which is a local maximum."""

    teacher_overlap: float
    potential: float
    stable: bool


def potential(
    activation: Activation | str,
    *,
    overlap: ArrayLike,
    alpha: float,
    method: str = "rs",
    noise: float = 0.0,
    field_noise: float = 0.0,
) -> Curve:
    """The planted free entropy at each overlap p with the teacher (Benedetti et al. 2025, eq. 123 or 113).

    It counts from the teacher's own. `noise` and `field_noise` are as for `generalization_error`.

    >>> import binperc as bp
    >>> bp.potential("sign", overlap=[0, 1], alpha=0.5).values.round(4).tolist()
    [0.3466, 0.0]
    """
    constraints = Constraints.checked(activation, planted=True, noise=noise, field_noise=field_noise)
    method, alpha = checked_method(method, constraints), checked_alpha(alpha)

    def sample(p: float) -> Sample:
        if p == 1:
            return Sample(0.0, 0.0, p)
        conjugate = conjugate_for(constraints.ensemble.weights, p) if method == "rs" else math.atanh(p)
        standard, fine = (planted_terms(constraints, method, conjugate, rule) for rule in (STANDARD, FINE))
        return Sample(standard.entropy(alpha), fine.entropy(alpha), p)

    overlaps = checks.points("overlap", overlap, low=0, high=1)
    quantity = f"{METHOD_NAMES[method]} potential"
    return sampled(quantity, "overlap", constraints.ensemble, planted_standing(method), overlaps, sample)


def fixed_points(
    activation: Activation | str, *, alpha: float, noise: float = 0.0, field_noise: float = 0.0
) -> tuple[FixedPoint, ...]:
    """The fixed points of state evolution in order of overlap, good to 1e-8.

    Without field noise, the last is the teacher.

    >>> import binperc as bp
    >>> [(round(point.teacher_overlap, 2), point.stable) for point in bp.fixed_points("sign", alpha=1.4)]
    [(0.79, True), (0.95, False), (1.0, True)]
    """
    constraints = Constraints.checked(activation, planted=True, noise=noise, field_noise=field_noise)
    alpha = checks.real("alpha", alpha, low=1e-3, high=1e6)
    return tuple(
        FixedPoint(teacher_overlap=rest.overlap, potential=rest.potential, stable=rest.stable)
        for rest in rests(constraints, alpha)
    )


class Rest(NamedTuple):
    """A fixed point, with what is needed to refine it."""

    conjugate: float  # infinite where p is 1 to within 2e-12
    overlap: float
    potential: float
    stable: bool
    uncertainty: float = 0.0  # of log q̂


def rests(constraints: Constraints, alpha: float) -> list[Rest]:
    def growth(log_conjugate: float, rule: Rule = STANDARD) -> float:
        """Of log q̂ in one iteration."""
        per_alpha = rs_terms(constraints, math.exp(log_conjugate), rule).conjugate_per_alpha
        return math.log(max(alpha * per_alpha, 1e-300)) - log_conjugate

    def rest_at(conjugate: float, *, stable: bool, uncertainty: float = 0.0) -> Rest:
        terms = rs_terms(constraints, conjugate, FINE)
        return Rest(conjugate, terms.overlap, terms.entropy(alpha), stable, uncertainty)

    failure = ConvergenceError(
        f"at alpha = {alpha:g} two fixed points are too close to tell apart: move alpha a little"
    )
    has_first_order = expansion(constraints).g1 > 0  # otherwise p = 0 is a fixed point
    scan = _with_turns(growth, _SCAN if has_first_order else _SCAN[_SCAN > _FLAT_BELOW], failure)
    found, falls_at_first = [], scan[0][1] < 0
    if not has_first_order:
        found.append(rest_at(0.0, stable=falls_at_first))
    elif falls_at_first:  # so faint that one iteration reaches it
        found.append(rest_at(alpha * rs_terms(constraints, 0.0, FINE).conjugate_per_alpha, stable=True))
    for (low, before), (high, after) in pairwise(scan):
        if (before > 0) != (after > 0):
            root = find_root(growth, low, high, tolerance=_TOLERANCE, failure=failure)
            uncertainty = root.uncertainty + abs(growth(root.place, FINE) * (high - low) / (after - before))
            found.append(rest_at(math.exp(root.place), stable=before > 0, uncertainty=uncertainty))
    if constraints.channel.blur == 0 or scan[-1][1] > 0:
        found.append(Rest(math.inf, 1.0, 0.0, stable=True))
    return found


def _with_turns(
    function: Callable[[float], float], scan: Floats, failure: ConvergenceError
) -> list[tuple[float, float]]:
    """(place, value) in order, with each turn towards 0 added, because two roots may hide in one."""
    values = np.array([function(place) for place in scan.tolist()])
    found = list(zip(scan.tolist(), values.tolist(), strict=True))
    for side in 1, -1:
        for dip in dips(side * values):
            # Roots need the function to fall by all of its size, and it is smooth on the scale of the scan.
            if 0 < side * values[dip] < _DEEPEST_TURN * np.ptp(values[dip - 1 : dip + 2]):
                turn = minimum_at_dip(lambda place, side=side: side * function(place), scan, dip, failure=failure)  # type: ignore[misc]
                found.append((turn.place, side * turn.value))
    return sorted(found)


def state_evolution(
    activation: Activation | str,
    *,
    alpha: float,
    iterations: int = 50,
    start: float = 0.0,
    noise: float = 0.0,
    field_noise: float = 0.0,
) -> Curve:
    """AMP's overlap with the teacher after 0, 1, … iterations, from the overlap `start`, as N → ∞.

    If H₁ = 0, as for an even activation, 0 is a fixed point: start from a small overlap, such as 1/N.
    `noise` and `field_noise` are as for `generalization_error`.

    >>> import binperc as bp
    >>> bp.state_evolution("sign", alpha=1, iterations=2).values.round(2).tolist()
    [0.0, 0.41, 0.51]
    """
    constraints = Constraints.checked(activation, planted=True, noise=noise, field_noise=field_noise)
    alpha = checked_alpha(alpha)
    iterations = checks.integer("iterations", iterations, high=100_000)
    start = checks.real("start", start, low=0, high=1)
    standard, fine = (_evolve(constraints, alpha, start, iterations, rule) for rule in (STANDARD, FINE))
    return sampled(
        "state evolution",
        "iteration",
        constraints.ensemble,
        (Standing.REPLICA_PREDICTION, "AMP's state evolution (Barbier et al. 2019)"),
        np.arange(iterations + 1.0),
        lambda t: Sample(standard[int(t)], fine[int(t)], fine[int(t)]),
    )


def _evolve(constraints: Constraints, alpha: float, start: float, iterations: int, rule: Rule) -> Floats:
    path, conjugate = np.empty(iterations + 1), conjugate_for(constraints.ensemble.weights, start)
    faintest = 0.0 if expansion(constraints).g1 > 0 else _FAINTEST  # rounding must not lead away from p = 0
    holds_the_teacher = constraints.channel.blur == 0
    for iteration in range(iterations + 1):
        if (conjugate > CERTAIN and holds_the_teacher) or conjugate < faintest:
            path[iteration:] = 1.0 if conjugate > CERTAIN else 0.0
            break
        terms = rs_terms(constraints, min(conjugate, CERTAIN), rule)
        path[iteration] = 1.0 if conjugate > CERTAIN else terms.overlap
        conjugate = alpha * terms.conjugate_per_alpha
    return path


def conjugate_for(alphabet: Alphabet, p: float) -> float:
    """The p̂ at which the overlap with the teacher is p (eq. 109)."""
    if p == 1:
        return math.inf
    if p < 1e-9:  # the series for ±1 is exact to rounding
        return p * (1 + p)

    def excess(log_conjugate: float) -> float:
        return planted_overlaps(alphabet, math.exp(log_conjugate), FINE).log_odds - math.log(p / (1 - p))

    failure = OutOfRangeError(f"the overlap {p!r} is too near 1 to compute: give 1, or less")
    root = find_root(excess, math.log(p) - 0.1, math.log(CERTAIN), tolerance=_TOLERANCE, failure=failure)
    return math.exp(root.place)
