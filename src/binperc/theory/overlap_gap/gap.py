"""The overlap gap: the α above which no m solutions lie at some mutual overlap q."""

import dataclasses
import functools
import math
from contextlib import suppress

from numpy.typing import ArrayLike

from binperc.errors import ConvergenceError, InputError, OutOfRangeError
from binperc.model.activations import Activation
from binperc.model.alphabet import checked_alphabet
from binperc.model.kernel import log_probability
from binperc.results.estimate import Estimate, estimated, six_decimals
from binperc.theory.numerics.error import refinement_error
from binperc.theory.numerics.minima import integer_minimum
from binperc.theory.numerics.quadrature import FINE, STANDARD
from binperc.theory.overlap_gap.clones import (
    MOST_CLONES,
    WITHIN_REACH,
    Clones,
    checked_clones,
    clone_problem,
    clone_standing,
    coinciding,
)
from binperc.theory.planted.teacher import terms_at_teacher_threshold
from binperc.theory.replica.minimum import LocalMinimum, Start, minima_from
from binperc.theory.replica.options import METHOD_NAMES
from binperc.theory.replica.overlaps import Overlaps
from binperc.theory.replica.saddle import Problem, Saddle, refined
from binperc.theory.replica.single_overlap import unstable_note
from binperc.theory.storage.capacity import terms_at_capacity

_SEED_CLONES = (4.0, 14.0)  # each branch of the minimum over q shows at one of these
_MANY_CLONES = 14  # where the best number is out of range; the most for which every activation in range was checked


def overlap_gap(
    activation: Activation | str,
    *,
    clones: float | None = None,
    method: str = "rs",
    planted: bool = False,
    correlation: float = 1.0,
    labels: str | None = None,
    alphabet: ArrayLike | None = None,
) -> Estimate:
    """The least α at which m clones have zero entropy at some overlap (Benedetti et al. 2025, eq. 11 and 146).

    Above it, no m solutions all lie at the mutual overlap q, which is the result's `overlap`. In one instance that is
    expected to bar stable algorithms. At one `correlation` below 1 it bars none.

    Args:
        clones: any real m > 1. By default the integer that gives the lowest threshold; where that is beyond 10,000,
            as for narrow intervals, it is 14, which gives a higher one.
        method: "rs" (replica symmetric, appendix H) or "annealed" (the first moment).
        planted: the labels come from a teacher.
        correlation: of the patterns that two clones see (appendix B); below 1, for annealed storage only.

    >>> import binperc as bp
    >>> round(bp.overlap_gap("square-wave:1.5", clones=4).value, 5)
    0.89995
    """
    checked_alphabet(alphabet).require_binary("the overlap gap")
    problem = clone_problem(activation, method, planted, labels, correlation)
    if clones is not None:
        return _estimate(problem, lowest_minimum(problem, checked_clones(clones)))
    if problem.correlation != 1:
        raise InputError("with correlation below 1 the threshold falls for ever as m grows: give clones")
    try:
        return _estimate(problem, _best_integer(problem))
    except (ConvergenceError, OutOfRangeError):
        found = _estimate(problem, lowest_minimum(problem, float(_MANY_CLONES)))
    note = f"the best number of clones is out of range, so this is for {_MANY_CLONES}, and the least gap is lower"
    return dataclasses.replace(found, notes=(*found.notes, note))


def lowest_minimum(problem: Problem, m: float) -> Saddle:
    clones = Clones(problem, m)
    found = clones.minima(clones.scan())
    if problem.correlation < 1:  # then q = 1 is a minimum too, though not a stationary one
        found.append(coinciding(problem, m, STANDARD))
    return min(found, key=lambda saddle: saddle.alpha)


def minima_over_real_clones(problem: Problem) -> list[LocalMinimum]:
    """Of a storage problem, lowest first."""
    starts = []
    for m in _SEED_CLONES:
        clones = Clones(problem, m)
        starts += [Start(seed.steps, seed.exponents) for _, seed in clones.brackets(clones.scan(coarseness=1.5))]
    found, failures = minima_from(problem, starts)
    if not found:
        raise ConvergenceError(f"no minimum over the number of clones was found ({failures[0]})")
    return found


@functools.lru_cache(maxsize=8)  # a gap and its note, and the gaps for several m, ask for the same
def _best_real_clones(problem: Problem) -> list[LocalMinimum]:
    """With a teacher, those of storage show where to look."""
    constraints = problem.constraints
    if constraints.planted:
        sets = tuple((weight * math.exp(log_probability(s)), s) for weight, s in constraints.sets)
        constraints = constraints.without_teacher(sets)
    return minima_over_real_clones(problem._replace(constraints=constraints))


def _best_integer(problem: Problem) -> Saddle:
    """Searches around each minimum over real m."""
    minima = _best_real_clones(problem)
    tried: dict[int, Saddle] = {}

    def threshold(m: int) -> float:
        if m < 2:
            return math.inf
        if m > MOST_CLONES // 2:
            raise OutOfRangeError(f"the best number of clones is above {MOST_CLONES // 2:,}: give clones")
        if m not in tried:
            tried[m] = lowest_minimum(problem, float(m))
        return tried[m].alpha

    rivals = [minimum.saddle for minimum in minima if minimum.alpha < WITHIN_REACH * minima[0].alpha]
    best = [integer_minimum(threshold, max(round(rival.exponents[1]), 2)) for rival in rivals]
    return tried[min(best, key=threshold)]


def _estimate(problem: Problem, found: Saddle) -> Estimate:
    constraints, m = problem.constraints, float(found.exponents[1])
    fine = coinciding(problem, m, FINE) if found.steps[0] == math.inf else refined(problem, found)
    levels = 1 if problem.annealed else 2
    complexity = None if problem.annealed else -m * float(fine.exponent_slopes[0])  # eq. 150b
    notes = [] if problem.annealed else list(unstable_note(fine.stability))
    if complexity is not None and complexity < -1e-9:
        notes.append(f"the complexity is negative ({complexity:.2g}), {_what_fewer_clones_give(problem, fine.alpha)}")
    ceiling = terms_at_teacher_threshold(constraints, "rs") if constraints.planted else terms_at_capacity(constraints)
    if fine.alpha > ceiling.alpha * (1 + 1e-12):
        name = "teacher threshold" if constraints.planted else "capacity"
        notes.append(f"it lies above the RS {name}, {ceiling.alpha:.6f}, so it says nothing about hardness")
    standing, reason = clone_standing(problem, m)
    q = _spelled(fine.overlaps)
    details, claim = f"m = {m:g}, q = {q}", f"above it no {m:g} solutions have the mutual overlap {q}"
    if problem.correlation < 1:
        correlation = f"correlation {problem.correlation:.12g}"
        details, claim = f"{details}, {correlation}", f"{claim}, if their instances have the {correlation}"
        notes.append(f"{claim}; that bars no algorithm, which takes a gap at every correlation up to 1")
    return estimated(
        f"{METHOD_NAMES[problem.method]} overlap gap ({details})",
        constraints.ensemble,
        (standing, f"{reason}: {claim}"),
        value=fine.alpha,
        error=refinement_error(
            "overlap gap",
            found.alpha,
            fine.alpha,
            rounding=constraints.rounding * (1 + m / 10),
            residual=found.residual,
        ),
        overlaps=tuple(fine.overlaps.values[:levels]),
        conjugates=tuple(fine.conjugates[:levels]),
        exponents=(1.0, m)[:levels],
        clones=int(m) if m.is_integer() else m,
        teacher_overlap=fine.overlaps.teacher if constraints.planted else None,
        teacher_conjugate=fine.teacher_conjugate if constraints.planted else None,
        complexity=complexity,
        stability=None if problem.annealed else fine.stability,
        notes=tuple(notes),
    )


def _spelled(overlaps: Overlaps) -> str:
    """The clones' q, which must not be rounded to 1."""
    return f"1 − {overlaps.distance:.3g}" if 0 < overlaps.distance < 1e-3 else f"{overlaps.values[0]:.6g}"


def _what_fewer_clones_give(problem: Problem, alpha: float) -> str:
    """Σ < 0 means that the gap rises with m."""
    with suppress(ConvergenceError, OutOfRangeError):
        best = _best_real_clones(problem)[0].saddle
        m = float(best.exponents[1])
        if (least := (lowest_minimum(problem, m) if problem.constraints.planted else best).alpha) < alpha:
            gives = f"gives {six_decimals(least)} ({100 * (1 - least / alpha):.2g}% less)"
            return f"as m is past a minimum: the best real m, about {m:.3g}, {gives}"
    return "as m is past a minimum: a smaller real m gives a lower gap"
