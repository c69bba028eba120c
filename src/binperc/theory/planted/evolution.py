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
from binperc.theory.planted.hermite import has_first_order
from binperc.theory.planted.teacher import planted_standing, planted_terms
from binperc.theory.replica.constraints import Constraints
from binperc.theory.replica.options import METHOD_NAMES, checked_alpha, checked_method
from binperc.theory.replica.scales import coarsest_conjugate, finest_conjugate, prior_mean, prior_variance, stretched
from binperc.theory.replica.single_overlap import planted_overlaps, rs_terms

# Conjugates are those for ±1. Another alphabet's scales stretch them.
_CERTAIN = 50.0  # a conjugate at which 1 − p is about 2e-12
_SCAN = np.concatenate([np.arange(-36, -3, 1.0), np.linspace(-3, math.log(_CERTAIN), 70)])  # log q̂
_FLAT_BELOW = -22.0  # where p = 0 is a fixed point, the growth of a smaller q̂ is lost in rounding
_FAINTEST = 1e-22  # and a q̂ below this counts as 0
_DEEPEST_TURN = 2.0  # how far a function may fall between points of the scan, beside its change across them
_TOLERANCE = 1e-13  # on log q̂
_ROUNDING = 4e-16  # of a teacher's norm and mean, so that a typed 2/3 is the ternary norm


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
    alphabet: ArrayLike | None = None,
    norm: float | None = None,
    prior: ArrayLike | None = None,
    planting: str | None = None,
) -> Curve:
    """The planted free entropy at each overlap p with the teacher (Benedetti et al. 2025, eq. 123 or 113).

    It counts from the teacher's own. The overlap lies between the teacher's squared mean and its norm, which for ±1
    are 0 and 1. The other keywords are as for `state_evolution`.

    >>> import binperc as bp
    >>> bp.potential("sign", overlap=[0, 1], alpha=0.5).values.round(4).tolist()
    [0.3466, 0.0]
    """
    constraints = Constraints.with_teacher(activation, noise, field_noise, alphabet, norm, prior, planting)
    method, alpha = checked_method(method, constraints), checked_alpha(alpha)

    def sample(p: float) -> Sample:
        if _is_the_teacher(constraints.weights, p):
            return Sample(0.0, 0.0, p)
        conjugate = conjugate_for(constraints.weights, p) if method == "rs" else math.atanh(p)
        standard, fine = (planted_terms(constraints, method, conjugate, rule) for rule in (STANDARD, FINE))
        return Sample(standard.entropy(alpha), fine.entropy(alpha), p)

    least, most = prior_mean(constraints.weights) ** 2 * (1 - _ROUNDING), constraints.norm * (1 + _ROUNDING)
    overlaps = checks.points("overlap", overlap, low=least, high=most)
    quantity = f"{METHOD_NAMES[method]} potential"
    return sampled(quantity, "overlap", constraints.ensemble, planted_standing(constraints, method), overlaps, sample)


def fixed_points(
    activation: Activation | str,
    *,
    alpha: float,
    noise: float = 0.0,
    field_noise: float = 0.0,
    alphabet: ArrayLike | None = None,
    norm: float | None = None,
    prior: ArrayLike | None = None,
    planting: str | None = None,
) -> tuple[FixedPoint, ...]:
    """The fixed points of state evolution in order of overlap, good to 1e-8.

    Without field noise, the last is the teacher. The keywords are as for `state_evolution`.

    >>> import binperc as bp
    >>> [(round(point.teacher_overlap, 2), point.stable) for point in bp.fixed_points("sign", alpha=1.4)]
    [(0.79, True), (0.95, False), (1.0, True)]
    """
    constraints = Constraints.with_teacher(activation, noise, field_noise, alphabet, norm, prior, planting)
    alpha = checks.real("alpha", alpha, low=1e-3, high=1e6)
    return tuple(
        FixedPoint(teacher_overlap=rest.overlap, potential=rest.potential, stable=rest.stable)
        for rest in rests(constraints, alpha)
    )


class Rest(NamedTuple):
    """A fixed point, with what is needed to refine it."""

    conjugate: float  # infinite where p is the norm to within 2e-12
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
    leaves_zero = has_first_order(constraints)
    places = stretched(_SCAN if leaves_zero else _SCAN[_SCAN > _FLAT_BELOW], constraints.weights)
    scan = _with_turns(growth, places, failure)
    found, falls_at_first = [], scan[0][1] < 0
    if not leaves_zero:
        found.append(rest_at(0.0, stable=falls_at_first))
    elif falls_at_first:  # so faint that one iteration reaches it
        found.append(rest_at(alpha * rs_terms(constraints, 0.0, FINE).conjugate_per_alpha, stable=True))
    for (low, before), (high, after) in pairwise(scan):
        if (before > 0) != (after > 0):
            root = find_root(growth, low, high, tolerance=_TOLERANCE, failure=failure)
            uncertainty = root.uncertainty + abs(growth(root.place, FINE) * (high - low) / (after - before))
            found.append(rest_at(math.exp(root.place), stable=before > 0, uncertainty=uncertainty))
    if constraints.channel.blur == 0 or scan[-1][1] > 0:
        found.append(Rest(math.inf, constraints.norm, 0.0, stable=True))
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
    alphabet: ArrayLike | None = None,
    norm: float | None = None,
    prior: ArrayLike | None = None,
    planting: str | None = None,
) -> Curve:
    """AMP's overlap with the teacher after 0, 1, … iterations, from the overlap `start`, as N → ∞.

    If H₁ = 0, as for an even activation, 0 is a fixed point: start from a small overlap, such as 1/N.
    `noise` and `field_noise` are as for `generalization_error`, and the other keywords as for `teacher_threshold`.

    The overlap is m·w*/N for the magnetizations m. So it ends at the teacher's norm, and never lies below the square of
    the teacher's mean, which AMP knows from the start.

    >>> import binperc as bp
    >>> bp.state_evolution("sign", alpha=1, iterations=2).values.round(2).tolist()
    [0.0, 0.41, 0.51]
    """
    constraints = Constraints.with_teacher(activation, noise, field_noise, alphabet, norm, prior, planting)
    alpha = checked_alpha(alpha)
    iterations = checks.integer("iterations", iterations, high=100_000)
    start = checks.real("start", start, low=0, high=constraints.norm * (1 + _ROUNDING))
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
    path, conjugate = np.empty(iterations + 1), conjugate_for(constraints.weights, start)
    # Rounding must not lead away from p = 0.
    faintest = 0.0 if has_first_order(constraints) else _FAINTEST * coarsest_conjugate(constraints.weights)
    certain, holds_the_teacher = certain_conjugate(constraints.weights), constraints.channel.blur == 0
    for iteration in range(iterations + 1):
        if (conjugate > certain and holds_the_teacher) or conjugate < faintest:
            path[iteration:] = constraints.norm if conjugate > certain else 0.0
            break
        terms = rs_terms(constraints, min(conjugate, certain), rule)
        path[iteration] = constraints.norm if conjugate > certain else terms.overlap
        conjugate = alpha * terms.conjugate_per_alpha
    return path


def certain_conjugate(alphabet: Alphabet) -> float:
    return _CERTAIN * finest_conjugate(alphabet)


def _is_the_teacher(alphabet: Alphabet, p: float) -> bool:
    return p >= alphabet.mean_square * (1 - _ROUNDING)


def conjugate_for(alphabet: Alphabet, p: float) -> float:
    """The p̂ at which the overlap with the teacher is p (eq. 109)."""
    if _is_the_teacher(alphabet, p):
        return math.inf
    norm, variance, coarsest = alphabet.mean_square, prior_variance(alphabet), coarsest_conjugate(alphabet)
    gain = max(p - prior_mean(alphabet) ** 2, 0.0)
    if (linear := gain / variance**2) < 1e-9 * coarsest:  # the series is exact to rounding
        return linear * (1 + linear * variance)

    def excess(log_conjugate: float) -> float:
        return planted_overlaps(alphabet, math.exp(log_conjugate), FINE).log_odds - math.log(p / (norm - p))

    failure = OutOfRangeError(f"the overlap {p!r} is too near {norm:g} to compute: give {norm:.17g}, or less")
    least = math.log(gain * coarsest**2) - 0.1  # dp/dp̂ is the mean squared variance
    root = find_root(excess, least, math.log(certain_conjugate(alphabet)), tolerance=_TOLERANCE, failure=failure)
    return math.exp(root.place)
