"""The default solver's schedule: message passing whose reinforcement ρ makes the mean variance V follow a set path."""

import math
from typing import NamedTuple

import numpy as np

from binperc.solvers.message_passing.aim import Aim
from binperc.solvers.message_passing.iteration import LARGEST_FIELD, Iteration
from binperc.solvers.message_passing.sites import Beliefs, Sites
from binperc.solvers.run import Run, Stop
from binperc.solvers.solution import Status
from binperc.support.arrays import Floats

# The path of V.
_FIRST_VARIANCE = 0.95
_LINGERING = 1.3  # log V falls as this power of the time: slowly at first, where a square wave's choices are made
_UNDECIDED_AT_THE_END = 16  # weights; the repair settles them
_LARGEST_LAST_VARIANCE = 0.25  # for small N
CAUTIOUS = Aim(caution=0.35)  # it leaves more rows violated than less caution would, but ones that are easier to repair
_EARLY_VARIANCE, _EARLY_CAUTION = 0.5, 0.2  # above this V, more caution would leave a window too little room
# Until V is this small, or near its last value, sgn h is hardly ever a solution, and a test reads many rows.
_WORTH_TESTING, _NEAR_THE_END = 0.004, 1.1

# Newton's method for the reinforcement ρ. It need not converge: the next iteration goes on from where it stopped.
_CORRECTIONS = 2
_ON_THE_PATH = 0.002  # the relative error of V that is left alone
_LARGEST_CORRECTION = 0.3  # V is far from linear in ρ
_LARGEST_REINFORCEMENT = 2.0  # and the least is 0: a negative ρ does harm


class _State(NamedTuple):
    fields: Floats  # h
    beliefs: Beliefs
    reinforcement: float | Floats  # the ρ that gave h; if h has several rows, each has its own


def cool(run: Run, iteration: Iteration, sites: Sites, fields: Floats, length: int, aim: Aim) -> Floats:
    """Take V down a nearly geometric path in `length` iterations, whatever the aim. Returns the last h."""
    run.precision = iteration.precision
    iteration.reset()
    state = _State(fields, sites.believe(fields), reinforcement=1.0)
    last = min(_UNDECIDED_AT_THE_END / run.instance.n, _LARGEST_LAST_VARIANCE)
    first = max(min(state.beliefs.variance, _FIRST_VARIANCE), last)
    early_aim = aim._replace(caution=min(aim.caution, _EARLY_CAUTION))
    may_end_early = run.objective.ends_when_solved and run.objective.vectors == 1
    for t in range(1, length + 1):
        run.clock.check()
        target = first * (last / first) ** ((t / length) ** _LINGERING)
        means, squares = state.beliefs.means, state.beliefs.squares
        cavity = sites.fields(iteration.step(means, squares, early_aim if target > _EARLY_VARIANCE else aim))
        if not math.isfinite(cavity.sum()):
            raise Stop(Status.DIVERGED)
        state = _reinforce(cavity, state, target, sites)
        run.count_iteration(state.beliefs.magnetizations, state.reinforcement)
        if state.beliefs.variance < max(_WORTH_TESTING, _NEAR_THE_END * last) and may_end_early:
            run.offer(sites.decide(state.fields).weights)
    return state.fields


def _reinforce(cavity: Floats, previous: _State, target: float, sites: Sites) -> _State:
    """h = cavity + ρ·h_previous, with ρ corrected so that V comes near its target."""
    reinforcement = previous.reinforcement
    for corrections in range(_CORRECTIONS + 1):
        h = cavity + reinforcement * previous.fields
        beliefs = sites.believe(h)
        if corrections == _CORRECTIONS or (step := beliefs.correction(previous.fields, target, _ON_THE_PATH)) is None:
            break
        step = _within(step, -_LARGEST_CORRECTION, _LARGEST_CORRECTION)
        reinforcement = _within(reinforcement + step, 0.0, _LARGEST_REINFORCEMENT)
    return _State(h.clip(-LARGEST_FIELD, LARGEST_FIELD), beliefs, reinforcement)


def _within(value: float | Floats, low: float, high: float) -> float | Floats:
    """`np.clip` is slow for one number."""
    return value.clip(low, high) if isinstance(value, np.ndarray) else min(max(value, low), high)
