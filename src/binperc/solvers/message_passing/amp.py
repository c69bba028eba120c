"""The paper's schedule: plain AMP, or a reinforcement that grows in proportion to time."""

import math
from collections.abc import Callable

import numpy as np

from binperc.solvers.message_passing.aim import PLAIN, Aim
from binperc.solvers.message_passing.iteration import Iteration
from binperc.solvers.message_passing.sites import OneVector
from binperc.solvers.run import Run, Stop
from binperc.solvers.solution import Status
from binperc.support.arrays import Floats

_SETTLED = 1e-3  # AMP has converged when m changes by less than this part of its size
_SEED_FIELD = 0.01  # m = 0 is a fixed point for an even activation, so the start can't be 0
_FAINTEST = 1e-8  # and h may not fade below this, or it could not grow back before the reinforcement is too strong
SOFTENED_WEIGHT = 0.9  # the magnetization for a starting weight ±1, so that it can change
# A full check costs about ten iterations, and the best weights come when m is nearly ±1.
_CHECK_EVERY, _CHECK_EVERY_WHEN_FROZEN = 512, 32  # iterations
_FROZEN = 0.05  # V


def faint_random_fields(run: Run) -> Floats:
    return _SEED_FIELD * run.random.normal(size=run.instance.n)


def starting_fields(run: Run) -> Floats:
    """The warm start, or else faint random ones."""
    if run.start is None or not run.start.any():
        return faint_random_fields(run)
    are_weights = np.array_equal(run.start, run.alphabet.nearest(run.start))
    return run.alphabet.field_for(SOFTENED_WEIGHT * run.start if are_weights else run.start)


def pass_messages(
    run: Run,
    iteration: Iteration,
    rate: float,
    iterations: int,
    *,
    fields: Floats | None = None,
    settled: float = _SETTLED,
    aim: Aim = PLAIN,
    next_aim: Callable[[], Aim] | None = None,
) -> Status:
    """Benedetti et al. 2025, eq. 156 and 157, corrected. It returns CONVERGED, at rate 0 only, or MAX_ITERATIONS."""
    h, run.precision = starting_fields(run) if fields is None else fields, iteration.passes.precision
    sites = OneVector(run.alphabet)
    beliefs = sites.believe(h, h, 0.0)
    for t in range(1, iterations + 1):
        run.clock.check()
        previous, cavity = beliefs.magnetizations, sites.fields(iteration.step(beliefs.means, beliefs.squares, aim))
        beliefs = sites.believe(cavity, beliefs.fields, rate * t)
        if not math.isfinite(beliefs.variance):
            raise Stop(Status.DIVERGED)
        if next_aim is not None:
            aim = next_aim()
        h = beliefs.fields
        if (largest := float(np.abs(h).max())) < _FAINTEST and rate > 0:
            h = _FAINTEST * (h / largest if largest else run.random.normal(size=h.shape))
            beliefs = sites.believe(h, h, 0.0)
        m, weights = beliefs.magnetizations, sites.decide(h).weights
        run.count_iteration(m, rate * t)
        if t % _CHECK_EVERY == 0 or (t % _CHECK_EVERY_WHEN_FROZEN == 0 and beliefs.variance < _FROZEN):
            run.checkpoint(weights)
        else:
            run.offer(weights)
        if rate == 0 and (largest < _FAINTEST or np.square(m - previous).sum() <= settled**2 * np.square(m).sum()):
            return Status.CONVERGED
    return Status.MAX_ITERATIONS
