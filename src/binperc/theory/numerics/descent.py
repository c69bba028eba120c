"""The one search for a minimum in several unknowns: a quasi-Newton descent with short steps.

SciPy's optimisers won't do for the lifted levels. Their curvatures span six decades, so a method that starts from the
identity needs hundreds of gradients; and a line search that tries a long step lands where the levels merge and there
is no value at all. This one starts from a differenced Hessian, and shortens a step that leaves the domain.
"""

import math
from collections.abc import Callable
from enum import Enum
from typing import Generic, NamedTuple, Protocol, Self, TypeVar

import numpy as np

from binperc.errors import ConvergenceError, OutOfRangeError
from binperc.support.arrays import Floats

NUDGE = 1e-5  # of an unknown, to difference the gradient
_LONGEST_STEP = 0.4  # in any unknown; they are logarithms of order 1
_SHORTENINGS = 0.3 ** np.arange(6)
_FLATTEST = 1e-6  # the least curvature, beside that along each unknown; less is rounding
_NOISE = 1e-7  # the most by which a value may be off
_LEAST_TURN = 0.2  # Powell's damping: an update lowers the curvature along a step to this share at most


class Position(Protocol):
    """The function and its gradient at some unknowns."""

    @property
    def unknowns(self) -> Floats: ...
    @property
    def value(self) -> float: ...
    @property
    def gradient(self) -> Floats: ...
    def moved_to(self, unknowns: Floats) -> Self:
        """Raises `ConvergenceError` or `OutOfRangeError` outside the function's domain."""


_Position = TypeVar("_Position", bound=Position)


class Ending(Enum):
    CONVERGED = "converged"
    ABANDONED = "it was heading somewhere of no use"
    STALLED = "no step led down, even with a fresh Hessian"
    OUT_OF_STEPS = "the steps ran out"


class Descent(NamedTuple, Generic[_Position]):
    ending: Ending
    position: _Position
    hessian: Floats  # positive definite
    residual: float  # the fall that the next Newton step promises


def descend(
    start: _Position,
    *,
    tolerance: float,
    hessian: Floats | None = None,
    most_steps: int = 200,
    longest_step: float = _LONGEST_STEP,
    abandon: Callable[[_Position], bool] = lambda position: False,
) -> Descent[_Position]:
    """Until a Newton step promises a fall below `tolerance`. `hessian` is a guess that saves differencing one."""
    here, is_fresh = start, hessian is None
    hessian = _differenced_hessian(here) if hessian is None else hessian
    residual = math.inf
    for _ in range(most_steps):
        step = _newton_step(hessian, here.gradient)
        residual = -float(step @ here.gradient) / 2
        if abs(residual) < tolerance:
            return Descent(Ending.CONVERGED, here, hessian, residual)
        if abandon(here):
            return Descent(Ending.ABANDONED, here, hessian, residual)
        if (lower := _step_down(here, _within_reach(step, hessian, here.gradient, longest_step))) is not None:
            here, hessian, is_fresh = lower, _updated(hessian, here, lower), False
        elif is_fresh:
            return Descent(Ending.STALLED, here, hessian, residual)
        else:
            hessian, is_fresh = _differenced_hessian(here), True
    return Descent(Ending.OUT_OF_STEPS, here, hessian, residual)


def _differenced_hessian(here: Position) -> Floats:
    """With its eigenvalues made positive, so that a step leads down even near a saddle."""
    nudges = NUDGE * np.eye(len(here.unknowns))
    hessian = np.array([here.moved_to(here.unknowns + nudge).gradient - here.gradient for nudge in nudges]) / NUDGE
    sizes = np.sqrt(np.abs(hessian).max(axis=0)) + 1e-150
    scale = np.outer(sizes, sizes)
    curvatures, directions = np.linalg.eigh((hessian + hessian.T) / (2 * scale))
    positive: Floats = (directions * np.maximum(np.abs(curvatures), _FLATTEST)) @ directions.T * scale
    return positive


def _newton_step(hessian: Floats, gradient: Floats) -> Floats:
    """The ridge keeps it finite along an unknown on which nothing depends."""
    ridge = 1e-14 * hessian.diagonal().max() * np.eye(len(gradient))
    return -np.linalg.solve(hessian + ridge, gradient)


def _within_reach(step: Floats, hessian: Floats, gradient: Floats, longest: float) -> Floats:
    """Levenberg's shortening, which gives up the flat directions first."""
    if np.abs(step).max() <= longest:
        return step
    curvatures, directions = np.linalg.eigh(hessian)
    along, stiffening = directions.T @ gradient, 1e-6 * float(np.abs(gradient).max())
    while np.abs(step := -directions @ (along / (np.abs(curvatures) + stiffening))).max() > longest:
        stiffening *= 1.5
    return step


def _step_down(here: _Position, step: Floats) -> _Position | None:
    """None if even a short part of the step doesn't lead down."""
    for share in _SHORTENINGS:
        try:
            there = here.moved_to(here.unknowns + share * step)
        except (ConvergenceError, OutOfRangeError):  # outside the domain: try a shorter step
            continue
        # Near the minimum the fall is less than the quadrature's error, but the gradients still show it.
        fall_by_gradients = -share * float(step @ (here.gradient + there.gradient)) / 2
        if there.value < here.value or (fall_by_gradients > 0 and there.value < here.value + _NOISE):
            return there
    return None


def _updated(hessian: Floats, before: Position, after: Position) -> Floats:
    """Broyden, Fletcher, Goldfarb and Shanno's update, damped so that it stays positive definite."""
    step, change = after.unknowns - before.unknowns, after.gradient - before.gradient
    expected = hessian @ step
    predicted, measured = float(step @ expected), float(step @ change)
    if measured < _LEAST_TURN * predicted:
        trust = (1 - _LEAST_TURN) * predicted / (predicted - measured)
        change = trust * change + (1 - trust) * expected
    return hessian + np.outer(change, change) / (step @ change) - np.outer(expected, expected) / predicted
