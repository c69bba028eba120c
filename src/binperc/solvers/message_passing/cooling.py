"""The default solver's schedule: message passing whose reinforcement ρ makes the mean variance V follow a set path."""

import math
from typing import Any

import numpy as np

from binperc.solvers.message_passing.aim import Aim
from binperc.solvers.message_passing.iteration import Iteration
from binperc.solvers.message_passing.undecided import FULL_AT_THE_END, Undecided
from binperc.solvers.run import Run, Stop
from binperc.solvers.sites.beliefs import Beliefs, Sites
from binperc.solvers.solution import Status
from binperc.support.arrays import Floats

# The path of V. The first and the early V are shares of its value without a field.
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

# A half-line's messages take V below its path by themselves. Once they have settled there, the path is skipped.
_AHEAD = 0.9  # V over its target
_SETTLED = 1.0  # the relative change that V would make, at its present pace, in a whole schedule
_IDLE_ITERATIONS, _IDLE_SHARE = 4, 1 / 30  # so many in a row, or this share of a short schedule


def cool(run: Run, iteration: Iteration, sites: Sites, fields: Floats, length: int, aim: Aim) -> Floats:
    """Take V down a nearly geometric path in at most `length` iterations, whatever the aim. Returns the last h."""
    run.precision = iteration.passes.precision
    iteration.reset()
    beliefs, reinforcement = sites.believe(fields, fields, 0.0), 1.0
    free, early = sites.free_variance, _EARLY_VARIANCE * sites.free_variance
    last = min(_UNDECIDED_AT_THE_END / run.instance.n, _LARGEST_LAST_VARIANCE * min(free, 1))
    path = _Path(max(min(beliefs.variance, _FIRST_VARIANCE * free), last), early, last, length)
    early_aim = aim._replace(caution=min(aim.caution, _EARLY_CAUTION))
    may_end_early = run.objective.ends_when_solved and run.objective.vectors == 1
    weights = Undecided(iteration.passes, run.alphabet, sites, beliefs, length)
    while path.left:
        run.clock.check()
        target = path.advance()
        cavity = iteration.step(beliefs.means, beliefs.squares, early_aim if target > early else aim)
        cavity_fields, own_target = sites.fields(cavity), target / weights.share
        beliefs, reinforcement = _reinforce(sites, cavity_fields, beliefs.fields, reinforcement, own_target)
        if not math.isfinite(variance := beliefs.variance * weights.share):
            raise Stop(Status.DIVERGED)
        run.count_iteration(weights.magnetizations(beliefs), reinforcement)
        run.skip(path.catch_up(variance))
        if variance < max(_WORTH_TESTING, _NEAR_THE_END * last) and may_end_early:
            run.offer(sites.decide(weights.fields(beliefs)).weights)
        beliefs = weights.revise(beliefs, path.left)
    return beliefs.fields


class _Path:
    def __init__(self, first: float, early: float, last: float, length: int) -> None:
        self._first, self._fall, self._length, self.left = first, math.log(last / first), length, length
        self._target, self._variance, self._idle, self._early = first, first, 0, early

    def advance(self) -> float:
        """The next target for V."""
        self.left -= 1
        self._target = self._first * math.exp(self._fall * (1 - self.left / self._length) ** _LINGERING)
        return self._target

    def catch_up(self, variance: float) -> int:
        """With a V that has settled ahead of it. Returns the number of iterations skipped."""
        is_idle = (
            variance < _AHEAD * self._target and abs(variance - self._variance) < variance * _SETTLED / self._length
        )
        self._variance, self._idle = variance, self._idle + 1 if is_idle else 0
        if self._idle < min(_IDLE_ITERATIONS, _IDLE_SHARE * self._length) or self._fall == 0:
            return 0
        goal = max(variance / _AHEAD, self._early if self._target > self._early else 0.0)  # V moves at that point
        done = max(math.log(goal / self._first) / self._fall, 0.0) ** (1 / _LINGERING)
        skipped = max(self.left - max(math.ceil(self._length * (1 - done)), FULL_AT_THE_END + 1), 0)
        self.left, self._idle = self.left - skipped, 0
        return skipped


def _reinforce(
    sites: Sites, cavity: Floats, previous: Floats, reinforcement: Any, target: float
) -> tuple[Beliefs, Any]:
    """h = cavity + ρ·h_previous, with the last ρ corrected so that V comes near its target."""
    for corrections in range(_CORRECTIONS + 1):
        beliefs = sites.believe(cavity, previous, reinforcement)
        if corrections == _CORRECTIONS or (step := beliefs.correction(target, _ON_THE_PATH)) is None:
            break
        step = _within(step, -_LARGEST_CORRECTION, _LARGEST_CORRECTION)
        tried, reinforcement = reinforcement, _within(reinforcement + step, 0.0, _LARGEST_REINFORCEMENT)
        if isinstance(reinforcement, float) and reinforcement == tried:
            break
    return beliefs, reinforcement


def _within(value: float | Floats, low: float, high: float) -> float | Floats:
    """`np.clip` is slow for one number."""
    return value.clip(low, high) if isinstance(value, np.ndarray) else min(max(value, low), high)
