"""The entropy of m clones against their overlap, and the overlaps that it forbids."""

import math
from collections.abc import Callable
from itertools import pairwise

import numpy as np
from numpy.typing import ArrayLike

from binperc.errors import ConvergenceError, OutOfRangeError
from binperc.model.activations import Activation
from binperc.model.alphabet import binary_entropy, checked_alphabet
from binperc.results.curve import Curve, Sample, sampled
from binperc.results.estimate import Standing
from binperc.support import checks
from binperc.theory.numerics.quadrature import FINE, STANDARD, Rule
from binperc.theory.numerics.roots import Root, find_root
from binperc.theory.overlap_gap.clones import (
    NOT_WHOLE,
    STRONGEST_COUPLING,
    Clones,
    checked_clones,
    clone_problem,
    clone_standing,
    coinciding,
    step_per_coupling,
)
from binperc.theory.replica.entropic import Entropic, entropic_term
from binperc.theory.replica.options import METHOD_NAMES, checked_alpha
from binperc.theory.replica.overlaps import Overlaps
from binperc.theory.replica.saddle import Problem, refined
from binperc.theory.storage.entropies import entropy_at

_TOLERANCE = 1e-12  # on a coupling, or its logarithm
_WEAKEST_COUPLING = 1e-12  # the overlap is then about as small
_WEAKEST_ABOVE_A_FLOOR = 2e-3  # with less, q can't be told from the outer overlap
_LIKE_ZERO = 1e-12  # an overlap that changes the entropy by less than its error


def clone_entropy(
    activation: Activation | str,
    *,
    overlap: ArrayLike,
    alpha: float,
    clones: float,
    method: str = "rs",
    planted: bool = False,
    correlation: float = 1.0,
    labels: str | None = None,
    alphabet: ArrayLike | None = None,
) -> Curve:
    """log(number of m-tuples of solutions at each mutual overlap)/mN (Benedetti et al. 2025, eq. 13 and 142).

    The options are those of `overlap_gap`. Annealed storage takes any overlap from 0 to 1; the others begin just
    above the overlap that unconstrained solutions have. The curve's `overlaps` are q₀, or with a teacher p.

    >>> import binperc as bp
    >>> bp.clone_entropy("sign", overlap=[0.9, 0.98], alpha=0.8, clones=4).values.round(4).tolist()
    [0.0003, -0.0061]
    """
    checked_alphabet(alphabet).require_binary("the overlap gap")
    problem, m = clone_problem(activation, method, planted, labels, correlation), checked_clones(clones)
    alpha = checked_alpha(alpha)
    path = Clones(problem, m, alpha)

    def sample(q: float) -> Sample:
        if q == 1 and problem.correlation < 1:
            standard, fine = (coinciding(problem, m, rule) for rule in (STANDARD, FINE))
            return Sample(standard.entropy(alpha), fine.entropy(alpha), overlap=0.0)
        if q == 1 or (q < _LIKE_ZERO and not _has_floor(problem)):
            return _like_one_solution(problem, alpha, m if q == 1 else 1.0)
        root = _coupling_for(q, lambda coupling: path.at(coupling).overlaps, _weakest_coupling(problem))
        found = path.at(math.exp(root.place))
        fine = refined(problem, found)
        outer = fine.overlaps.teacher if planted else fine.overlaps.values[1]
        return Sample(found.entropy(alpha), fine.entropy(alpha), outer, root.residual)

    overlaps = checks.points("overlap", overlap, low=0, high=1)
    quantity = f"{METHOD_NAMES[problem.method]} entropy of {m:g} clones"
    if problem.correlation < 1:
        quantity += f" (correlation {problem.correlation:.12g})"
    return sampled(quantity, "overlap", problem.constraints.ensemble, clone_standing(problem, m), overlaps, sample)


def forbidden_overlaps(
    activation: Activation | str,
    *,
    alpha: float,
    clones: float,
    method: str = "rs",
    planted: bool = False,
    correlation: float = 1.0,
    labels: str | None = None,
    alphabet: ArrayLike | None = None,
) -> tuple[tuple[float, float], ...]:
    """The intervals (low, high) of overlaps at which `clone_entropy` is negative: none below the overlap gap.

    The ends are good to 1e-8, and have the standing of the `overlap_gap` with the same options. They bind `clones`
    solutions together, at that one `correlation`, and not two of them alone.

    >>> import binperc as bp
    >>> round(bp.forbidden_overlaps("sign", alpha=0.8, clones=4)[0][0], 3)
    0.903
    """
    checked_alphabet(alphabet).require_binary("the overlap gap")
    problem, m = clone_problem(activation, method, planted, labels, correlation), checked_clones(clones)
    alpha = checked_alpha(alpha)
    if _like_one_solution(problem, alpha, 1.0).fine <= 0:
        limit = "teacher threshold" if planted else "capacity"
        raise OutOfRangeError(f"alpha = {alpha:g} is not below the {limit}, so the gap is moot: lower alpha")
    path = Clones(problem, m)
    scan = path.scan()
    couplings = sorted(map(path.coupling_of, [*scan, *path.minima(scan, lowest_only=False)]))

    def room(coupling: float) -> float:
        return path.at(coupling).alpha - alpha

    while room(couplings[0]) < 0 and couplings[0] > 4 * _weakest_coupling(problem):
        couplings.insert(0, couplings[0] / 4)
    while room(couplings[-1]) < 0 and couplings[-1] + 2 < STRONGEST_COUPLING:
        couplings.append(couplings[-1] + 2)
    allowed = [room(coupling) >= 0 for coupling in couplings]
    if not allowed[0]:
        raise OutOfRangeError(f"alpha = {alpha:g} is too near the end of all solutions: lower it")
    failure = ConvergenceError(f"alpha = {alpha:g} is too near where an interval opens: move it a little")
    ends = [
        float(path.at(find_root(room, low, high, tolerance=_TOLERANCE, failure=failure).place).overlaps.values[0])
        for (low, before), (high, after) in pairwise(zip(couplings, allowed, strict=True))
        if before != after
    ]
    return tuple(zip(ends[::2], [*ends[1::2], 1.0], strict=False))


def clique_entropy(*, overlap: ArrayLike, clones: float = math.inf, alphabet: ArrayLike | None = None) -> Curve:
    """log(number of m-tuples of corners of the cube at each mutual overlap)/mN (Benedetti et al. 2025, eq. 124).

    For infinite m it is the binary entropy of (1 + √q)/2, which solves eq. 125.

    >>> import binperc as bp
    >>> bp.clique_entropy(overlap=[0, 0.5, 1], clones=3).values.round(4).tolist()
    [0.6931, 0.5889, 0.231]
    """
    checked_alphabet(alphabet).require_binary("the overlap gap")
    m = math.inf if clones == math.inf else checked_clones(clones)

    def weights(coupling: float, rule: Rule = STANDARD) -> Entropic:
        return entropic_term(np.array([coupling * step_per_coupling(m), 0.0]), np.array([1.0, m]), rule)

    def sample(q: float) -> Sample:
        if m == math.inf:
            value = float(binary_entropy((1 - math.sqrt(q)) / 2))
        elif q < _LIKE_ZERO or q == 1:
            value = math.log(2) / (m if q == 1 else 1)
        else:
            root = _coupling_for(q, lambda coupling: weights(coupling).overlaps, _WEAKEST_COUPLING)
            coupling = math.exp(root.place)
            return Sample(weights(coupling).value, weights(coupling, FINE).value, residual=root.residual)
        return Sample(value, value)

    standing = (Standing.PROVED, "a count of corners of the cube") if m == math.inf or m.is_integer() else NOT_WHOLE
    overlaps = checks.points("overlap", overlap, low=0, high=1)
    return sampled(f"entropy of cliques of {m:g}", "overlap", None, standing, overlaps, sample)


def _has_floor(problem: Problem) -> bool:
    return problem.constraints.planted or not problem.annealed


def _weakest_coupling(problem: Problem) -> float:
    return _WEAKEST_ABOVE_A_FLOOR if _has_floor(problem) else _WEAKEST_COUPLING


def _like_one_solution(problem: Problem, alpha: float, copies: float) -> Sample:
    single = entropy_at(problem.constraints, problem.method, alpha)
    return single._replace(standard=single.standard / copies, fine=single.fine / copies)


def _coupling_for(q: float, overlaps: Callable[[float], Overlaps], weakest: float) -> Root:
    """The logarithm of the coupling that draws the clones to the overlap q."""
    target = math.log(max(q, 1e-300) / (1 - q))
    limits = math.log(weakest), math.log(STRONGEST_COUPLING)
    guess = min(math.log(1.5 - 0.6 * math.log(1 - q)), limits[1])  # from 1 − q ≈ exp(−2·coupling), a little above
    try:
        return find_root(
            lambda log_coupling: overlaps(math.exp(log_coupling)).log_odds - target,
            guess - 1,
            guess,
            tolerance=_TOLERANCE,
            limits=limits,
            failure=_Unreachable(),
        )
    except _Unreachable:
        if q < (least := overlaps(weakest).values[0]):
            raise OutOfRangeError(f"here the clones' overlap must be above {least:.6g}, not {q:g}") from None
        raise OutOfRangeError(f"the overlap {q!r} is too near 1 to compute: give 1, or less") from None


class _Unreachable(OutOfRangeError):
    """No coupling gives the overlap."""
