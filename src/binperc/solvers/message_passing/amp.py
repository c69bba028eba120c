"""The paper's schedule: plain AMP, or a reinforcement that grows in proportion to time."""

import math
from collections.abc import Callable

import numpy as np

from binperc.solvers.message_passing.aim import PLAIN, Aim
from binperc.solvers.message_passing.iteration import Iteration
from binperc.solvers.run import Run, Stop
from binperc.solvers.solution import Status
from binperc.support.arrays import Floats

_SETTLED = 1e-3  # AMP has converged when m changes by less than this part of its size
_FAINTEST = 1e-8  # h may not fade below this, or it could not grow back before the reinforcement is too strong
# A full check costs about ten iterations, and the best weights come when they are nearly decided.
_CHECK_EVERY, _CHECK_EVERY_WHEN_FROZEN = 512, 32  # iterations
_FROZEN = 0.05  # V


def faint_random_fields(run: Run) -> Floats:
    return run.sites.faint(run.random.normal(size=run.instance.n))


def starting_fields(run: Run) -> Floats:
    """The warm start, or else faint random ones."""
    return faint_random_fields(run) if run.start is None or not run.start.any() else run.sites.near(run.start)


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
    start, run.precision = starting_fields(run) if fields is None else fields, iteration.passes.precision
    sites, centre, faintest = run.sites, run.alphabet.mean_value, _FAINTEST * 2 / run.alphabet.spacing
    beliefs = sites.believe(start, start, 0.0)
    for t in range(1, iterations + 1):
        run.clock.check()
        previous, cavity = beliefs.magnetizations, sites.fields(iteration.step(beliefs.means, beliefs.squares, aim))
        beliefs = sites.believe(cavity, beliefs.fields, rate * t)
        if not math.isfinite(beliefs.variance):
            raise Stop(Status.DIVERGED)
        if next_aim is not None:
            aim = next_aim()
        h = np.atleast_2d(beliefs.fields)[0]
        if (largest := float(np.abs(h).max())) < faintest and rate > 0:
            h[:] = faintest * (h / largest if largest else run.random.normal(size=h.shape))
            beliefs = sites.believe(beliefs.fields, beliefs.fields, 0.0)
        m, weights, run.fields = beliefs.magnetizations, sites.decide(beliefs.fields).weights, beliefs.fields
        run.count_iteration(m, rate * t)
        if t % _CHECK_EVERY == 0 or (t % _CHECK_EVERY_WHEN_FROZEN == 0 and beliefs.variance < _FROZEN):
            run.checkpoint(weights)
        else:
            run.offer(weights)
        if rate == 0 and (
            largest < faintest or np.square(m - previous).sum() <= settled**2 * np.square(m - centre).sum()
        ):
            return Status.CONVERGED
    return Status.MAX_ITERATIONS
