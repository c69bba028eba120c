"""A local minimum of α over the overlaps and the exponents together."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from binperc.errors import ConvergenceError, OutOfRangeError
from binperc.support.arrays import Floats
from binperc.theory.numerics.descent import Descent, Ending, descend
from binperc.theory.numerics.quadrature import ROUGH, STANDARD, Rule
from binperc.theory.replica.landscape import Landscape, unknowns_of
from binperc.theory.replica.saddle import OuterConjugates, Problem, Saddle, with_outer_stationary

# The fall of log α that may be left: while choosing between minima, and for order parameters that are reported.
_TOLERANCES = {ROUGH: 1e-8, STANDARD: 1e-15}
_ROUGHLY, _OUTER_PRECISION = 1e-2, 1e-8  # of the outermost overlap: relative, and absolute where it is reported
_FAINT = 1e-4  # an outermost overlap below this moves the other unknowns by its square, so it is found apart
_MERGING = 0.003  # at a smaller separation a level adds nothing but cost
# How far the last log ratio moves once its restraint is lifted. It is ⅓ if nothing else holds it.
_RUNS_AWAY = 0.25
_SAME_BASIN = 0.1  # in any unknown


class Start(NamedTuple):
    steps: Floats
    exponents: Floats


class LocalMinimum(NamedTuple):
    saddle: Saddle
    descent: Descent[Landscape]

    @property
    def alpha(self) -> float:
        return self.saddle.alpha


def local_minimum(
    problem: Problem,
    start: Start,
    rule: Rule = ROUGH,
    *,
    hessian: Floats | None = None,
    known: Sequence[LocalMinimum] = (),
) -> LocalMinimum:
    """The one below this start. The descent gives up as soon as it nears one of those `known`."""

    def with_outer(steps: Floats, exponents: Floats) -> Saddle:
        """A faint overlap is known only roughly, and needs no more."""
        found = with_outer_stationary(problem, steps[:-1], exponents, OuterConjugates(steps[-1]), rule, _ROUGHLY)
        if rule is ROUGH or (overlap := float(found.overlaps.values[-1])) * _ROUGHLY < _OUTER_PRECISION:
            return found
        return with_outer_stationary(problem, steps[:-1], exponents, found.outer, rule, _OUTER_PRECISION / overlap)

    def is_faint(saddle: Saddle) -> bool:
        return bool(saddle.overlaps.values[-1] < _FAINT)

    def is_useless(position: Landscape) -> bool:
        is_merging = _least_separation(position.saddle) < merged
        return is_merging or any(_share_a_basin(position, one.descent.position) for one in known)

    saddle = with_outer(*start)
    merged = min(_MERGING, _least_separation(saddle) / 10)  # the halves of a split step may start closer still
    for _ in range(3):  # the outermost overlap may turn faint on the way down, or stop being so
        held = problem._replace(annealed=is_faint(saddle))
        position = Landscape.at(held, unknowns_of(saddle.steps, saddle.exponents, annealed=held.annealed), rule)
        guess = hessian if hessian is not None and len(hessian) == len(position.unknowns) else None
        descent = descend(position, tolerance=_TOLERANCES[rule], hessian=guess, abandon=is_useless)
        if descent.ending is not Ending.CONVERGED:
            break
        saddle = descent.position.saddle
        if is_faint(saddle) and not problem.annealed:
            saddle = with_outer(saddle.steps, saddle.exponents)
        if not held.annealed or saddle.overlaps.values[-1] < 2 * _FAINT:
            return LocalMinimum(saddle._replace(residual=descent.residual), descent)
    raise ConvergenceError(f"the descent at level {saddle.level} ended because {descent.ending.value}")


def _least_separation(saddle: Saddle) -> float:
    """Between two neighbouring overlaps, beside their distance from 1."""
    overlaps = saddle.overlaps
    return float((overlaps.steps[:-1] / np.minimum(overlaps.distances[:-1], 0.1)).min())


def _share_a_basin(one: Landscape, other: Landscape) -> bool:
    return one.unknowns.shape == other.unknowns.shape and np.abs(one.unknowns - other.unknowns).max() < _SAME_BASIN


def minima_from(
    problem: Problem, starts: Iterable[Start], *, enough: int | None = None
) -> tuple[list[LocalMinimum], list[str]]:
    """The different minima below the `starts`, lowest first; and why the other starts led to none.

    It stops once it has tried `enough` starts and found a minimum.
    """
    found: list[LocalMinimum] = []
    failures = []
    for tried, start in enumerate(starts, 1):
        try:
            found.append(local_minimum(problem, start, known=found))
        except (ConvergenceError, OutOfRangeError) as error:
            failures.append(str(error))
        if found and enough is not None and tried >= enough:
            break
    return sorted(found, key=lambda minimum: minimum.alpha), failures


def polished(problem: Problem, found: LocalMinimum) -> Saddle:
    """The same minimum on the standard rule, with its order parameters good to about six digits."""
    saddle, descent = found
    if 2 * descent.position.restraint * np.linalg.inv(descent.hessian)[-1, -1] > _RUNS_AWAY:
        raise ConvergenceError("the outermost exponent is too large to integrate")
    return local_minimum(problem, Start(saddle.steps, saddle.exponents), STANDARD, hessian=found.descent.hessian).saddle
