"""Stable solutions of x = update(x), for the conjugates that are not minimised over.

SciPy's root finders won't do: they are as glad of an unstable solution, such as x = 0, as of the stable one beside it,
and its `fixed_point` has no floors and crawls where the solution is nearly marginal.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeVar

import numpy as np

from binperc.errors import ConvergenceError, OutOfRangeError
from binperc.support.arrays import Floats

_Result = TypeVar("_Result")
_Update = Callable[[Floats], tuple[Floats, _Result]]

_MOST_STEPS = 200  # enough to bisect from a floor to the tolerance several times over
_LONGEST_STEP = 1.5  # in log x, unless the plain iteration itself goes further
_ESCAPE = 0.5  # the least step away from an unstable solution, where the plain iteration would crawl
# The update of a faint x is noisy. Once x is bracketed to the tolerance, the residual may be so many times that.
_MOST_NOISE = 1000


def fixed_point(update: _Update[_Result], guess: Floats, floors: Floats, tolerance: float) -> _Result:
    """What `update` returns beside x, at a solution with x ≥ floors that is good to this relative `tolerance`."""
    try:
        return _broyden(update, guess, floors, tolerance)
    except (ConvergenceError, OutOfRangeError):
        if len(guess) < 2:
            raise
    return _one_at_a_time(update, guess, floors, tolerance)


def _one_at_a_time(update: _Update[_Result], guess: Floats, floors: Floats, tolerance: float) -> _Result:
    """Slower, but safe where the last unknown is nearly marginal, as p̂ is where p = 0 turns unstable."""
    others = guess[:-1]

    def update_last(last: Floats) -> tuple[Floats, _Result]:
        nonlocal others

        def update_others(x: Floats) -> tuple[Floats, tuple[Floats, _Result]]:
            updated, result = update(np.append(x, last))
            return updated[:-1], (updated, result)

        updated, result = _broyden(update_others, others, floors[:-1], tolerance / 10)
        others = updated[:-1]
        return updated[-1:], result

    return _broyden(update_last, guess[-1:], floors[-1:], tolerance)


@dataclass
class _Bracket:
    """Around a lone unknown, it keeps the steps from cycling."""

    below: float = -math.inf
    above: float = math.inf

    def narrowed(self, here: float, residual: float, proposed: float) -> float:
        if residual > 0:
            self.below = here
        else:
            self.above = here
        return proposed if self.below < proposed < self.above else (self.below + self.above) / 2


def _broyden(update: _Update[_Result], guess: Floats, floors: Floats, tolerance: float) -> _Result:
    """Broyden's method on log x. `inverse` estimates the step that cancels a unit residual."""
    log_floors, bracket = np.log(floors), _Bracket()
    here, inverse = np.log(np.maximum(guess, floors)), np.eye(len(guess))
    last_place = last_residual = None
    for _ in range(_MOST_STEPS):
        updated, result = update(np.exp(here))
        residual = np.log(np.maximum(updated, floors)) - here
        if (size := np.abs(residual).max(initial=0)) < tolerance:
            return result
        if bracket.above - bracket.below < tolerance and size < _MOST_NOISE * tolerance:
            return result
        if not math.isfinite(size):
            break
        if last_place is not None and last_residual is not None:
            moved, change = here - last_place, last_residual - residual
            inverse += np.outer(moved - inverse @ change, change) / max(change @ change, 1e-300)
        rests_on_its_floor = (here <= log_floors) & (updated <= floors)
        step = np.where(rests_on_its_floor, 0.0, inverse @ residual)
        if not step @ residual > 0:  # it would head for an unstable solution
            step, inverse = residual * max(1, _ESCAPE / size), np.eye(len(here))
        step *= min(max(_LONGEST_STEP, size) / np.abs(step).max(), 1)
        last_place, last_residual, here = here, residual, np.maximum(here + step, log_floors)
        if len(here) == 1:
            here[0] = bracket.narrowed(last_place[0], residual[0], here[0])
    raise ConvergenceError("the saddle-point equations did not converge: move the parameters a little")
