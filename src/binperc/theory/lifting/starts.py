"""Starts for a higher parametric level, from a minimum at a lower one."""

import math

import numpy as np

from binperc.support.arrays import Booleans
from binperc.theory.numerics.quadrature import ROUGH
from binperc.theory.replica.minimum import Start
from binperc.theory.replica.saddle import Problem, Saddle, evaluate

# A cluster that is put in starts with this ratio of exponents, and this coupling between its members.
TIGHT, LOOSE = (3.3, 2.6), (3.0, 1.3)
_FROZEN = 100.0  # a step with a larger ratio of exponents fixes a share of the weights, and gains nothing from a split
_SPLIT = 0.08  # the halves of a split step start with their log m this far to either side; at 0.25 some levels merged


def freezes(saddle: Saddle) -> Booleans:
    return saddle.exponents[1:] > _FROZEN * saddle.exponents[:-1]


def with_a_split_step(problem: Problem, parent: Saddle) -> list[Start]:
    """Two halves of a step with one m leave α as it is. First come the steps whose halves differ most in ∂α/∂m."""
    steps, exponents = parent.steps, parent.exponents
    pieces = np.where(freezes(parent), 1, 2)
    halves = np.append(np.repeat(steps[:-1] / pieces, pieces), steps[-1])
    slopes = evaluate(problem, halves, np.append(1.0, np.repeat(exponents[1:], pieces)), ROUGH).exponent_slopes
    scores = slopes[pieces.cumsum() - pieces] - slopes[pieces.cumsum() - 1]
    starts = []
    for k in sorted(np.flatnonzero(pieces == 2).tolist(), key=lambda k: -abs(scores[k])):
        spread = math.copysign(_SPLIT, scores[k])
        starts.append(
            Start(
                np.concatenate([steps[:k], [steps[k] / 2] * 2, steps[k + 1 :]]),
                np.concatenate([exponents[: k + 1], exponents[k + 1] * np.exp([-spread, spread]), exponents[k + 2 :]]),
            )
        )
    return starts


def with_a_cluster(parent: Saddle, place: int, ratio: float, coupling: float) -> Start:
    """Each unit at `place` becomes a cluster of `ratio` units. Outside it, m·√q̂ keeps its size."""
    steps, exponents, place = parent.steps, parent.exponents, place % len(parent.steps)
    step = coupling / ((ratio - 1) * exponents[place] ** 2)
    return Start(
        np.concatenate([steps[:place], [step], steps[place:] / ratio**2]),
        np.concatenate([exponents[: place + 1], exponents[place:] * ratio]),
    )


def with_a_taper(parent: Saddle) -> Start:
    """Half of the outermost step, which has no exponent, gets half of the last. The splits' scores underrate this."""
    half = parent.steps[-1] / 2
    return Start(np.append(parent.steps[:-1], [half, half]), np.append(parent.exponents, parent.exponents[-1] / 2))


def with_an_outer_scale(parent: Saddle) -> Start:
    """A third of the last step that has an exponent goes its own way. For δ near 2.2 only this finds a new scale."""
    steps, exponents = parent.steps, parent.exponents
    return Start(
        np.append(steps[:-2], [2 * steps[-2] / 3, steps[-2] / 3, steps[-1]]), np.append(exponents, 0.9 * exponents[-1])
    )


def with_all_steps_split(parent: Saddle, boldness: float) -> Start:
    """The halves keep a step's drift m·d, and begin to space the exponents evenly. `boldness` is from 0 to 1."""
    pieces = np.where(freezes(parent), 1, 2)
    spreads = boldness * np.clip(np.diff(np.log(parent.exponents)) / 4, -_SPLIT, _SPLIT)
    factors = np.exp(
        np.concatenate([[-s, s] if count == 2 else [0.0] for s, count in zip(spreads, pieces, strict=True)])
    )
    return Start(
        np.append(np.repeat(parent.steps[:-1] / pieces, pieces) / factors, parent.steps[-1]),
        np.append(1.0, np.repeat(parent.exponents[1:], pieces) * factors),
    )
