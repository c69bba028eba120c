"""The parametric levels of lifted duality: minima of α with exponents 1 < m₃ < m₄ < …, one level at a time."""

from collections.abc import Iterator

import numpy as np

from binperc.errors import ConvergenceError, OutOfRangeError
from binperc.theory.descent import descend
from binperc.theory.gap import minima_over_real_clones
from binperc.theory.quadrature import ROUGH
from binperc.theory.saddle import Problem, Saddle, evaluate

# A new level starts with this ratio of exponents and this pull: tight clusters, or loose ones.
_TIGHT, _LOOSE = (3.3, 2.6), (3.0, 1.3)
_PARENTS = 2
_LEAST_GAIN = 1e-8  # relative; less than this means that the new level merged with another


def climb(problem: Problem) -> Iterator[Saddle]:
    """The lowest minimum found at level 3, 4, …"""
    minima = minima_over_real_clones(problem)
    calm = 0  # levels in a row at which the tight innermost start did best
    while True:
        yield minima[0]
        parents, minima, first = minima[:_PARENTS], [], None
        for number, start in enumerate(_starts(problem, parents)):
            if (found := descend(problem, start, minima)) is not None:
                minima.append(found)
                first = found if number == 0 else first
            if calm >= 2 and number >= 1 and minima:
                break
        minima = sorted(minima, key=lambda saddle: saddle.alpha)
        level = len(parents[0].steps) + 2
        if not minima or minima[0].alpha > parents[0].alpha * (1 - _LEAST_GAIN):
            raise ConvergenceError(
                f"at level {level} no start converged below level {level - 1}: the levels merged or ran away; "
                f"ask for level {level - 1}, or widen the intervals"
            )
        calm = calm + 1 if minima[0] is first and len(minima) == 1 else 0


def _starts(problem: Problem, parents: list[Saddle]) -> Iterator[Saddle]:
    for parent in parents:
        for place in range(len(parent.steps)):
            for ratio, pull in _TIGHT, _LOOSE:
                try:
                    yield _with_new_level(problem, parent, place, ratio, pull)
                except (ConvergenceError, OutOfRangeError):
                    continue


def _with_new_level(problem: Problem, parent: Saddle, place: int, ratio: float, pull: float) -> Saddle:
    """Each unit at `place` becomes a cluster of `ratio` units. Outside it, m·√q̂ keeps its size."""
    steps, exponents = parent.steps, parent.exponents
    step = pull / ((ratio - 1) * exponents[place] ** 2)
    return evaluate(
        problem,
        np.concatenate([steps[:place], [step], steps[place:] / ratio**2]),
        np.concatenate([exponents[: place + 1], exponents[place:] * ratio]),
        ROUGH,
    )
