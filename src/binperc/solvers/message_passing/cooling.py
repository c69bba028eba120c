"""The default solver: message passing whose reinforcement makes V follow a set path, then a repair."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import islice
from typing import NamedTuple, Protocol

import numpy as np

from binperc.model.support import checks
from binperc.model.support.arrays import Floats, signs
from binperc.model.support.compiled import compiled_sums
from binperc.solvers.advice import log_expected_solutions
from binperc.solvers.exact.finish import finish_exactly
from binperc.solvers.local_search.repair import repair
from binperc.solvers.message_passing.aim import Aim
from binperc.solvers.message_passing.iteration import LARGEST_FIELD, PRECISIONS, Iteration, Iterations, Precision
from binperc.solvers.message_passing.reinforced import faint_random_fields, pass_messages, starting_fields
from binperc.solvers.run import Run, Solver, Stop
from binperc.solvers.solution import Status

_FIRST_LENGTH, _GROWTH, _LONGEST = 30, 4, 8000  # iterations of a schedule; one longer still reaches no further
_LAST_WITHIN = 3  # a schedule takes all that is left of the budget, if that is under this many times its length
_SCHEDULES_BEFORE_EXACT = 2  # they take about as long as it does, so an easy instance never waits for it
_FLIPS_PER_ITERATION, _MOST_FLIPS = 300, 20_000  # of the repair; ten times as many gain 0.006 in α

# Cooling again from this V, in a fifth of the time, succeeds about as often as a whole new schedule would.
_REHEATED_VARIANCE, _REHEAT_SHARE, _REHEATS = 0.12, 0.2, 2
_SOFTENING = 0.95  # the fields shrink by this factor until V is reached
_NEAR_MISS = 2  # violated rows
_SHORTEST_REHEATED, _LONG_ENOUGH_TO_SHARE = 100, 1000  # iterations; a shorter last schedule needs all that it can get

# The search for a teacher: the shares of the budget that plain AMP gets.
_TEACHER_SHARE, _TEACHER_SHARE_WITH_REMEDIES, _TEACHER_SHARE_OF_FALLBACK = 1 / 2, 1 / 6, 1 / 8
_MOST_TEACHER_ITERATIONS = 1000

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
LEAST_SLOPE = 1e-9  # of −V in ρ, which vanishes with the fields


@dataclass(frozen=True, kw_only=True)
class Cooling(Solver):
    """The default solver. It has nothing to tune: `max_iterations` says how long to try.

    It runs a short schedule, then longer ones while the budget lasts, each followed by a tabu repair whose
    flips don't count as iterations. If the first two fail on a small instance, it searches all weights.
    `precision` is as for `AMP`.

    >>> import binperc as bp
    >>> bp.solve(bp.random_instance("sign", n=101, alpha=0.3), solver=bp.Cooling(precision="float")).solved
    True
    """

    precision: Precision = "auto"

    def __post_init__(self) -> None:
        object.__setattr__(self, "precision", checks.choice("precision", self.precision, PRECISIONS))

    def usual_budget(self) -> int:
        return 2000

    def search(self, run: Run) -> None:
        iterations = Iterations(run, self.precision)
        look_for_a_teacher(run, iterations, run.budget)
        fields = starting_fields(run)
        for length in schedule_lengths(run, lambda: finish_exactly(run)):
            _attempt(run, iterations.first_choice, fields, length)
            # An awkward matrix gets a second try at each length, and any other at one length only.
            worth_a_retry = iterations.needs_remedies or length == _GROWTH * _FIRST_LENGTH
            if worth_a_retry and run.iterations < run.budget and iterations.fallback is not None:
                _attempt(run, iterations.fallback, faint_random_fields(run), length)
            fields = faint_random_fields(run)


def schedule_lengths(run: Run, search_all_weights: Callable[[], None]) -> Iterator[int]:
    """Two short schedules; the exact search, which ends the run if it is cheap; longer ones while the budget lasts."""
    lengths = _growing_lengths(run)
    yield from islice(lengths, _SCHEDULES_BEFORE_EXACT)
    search_all_weights()
    yield from lengths


def _growing_lengths(run: Run) -> Iterator[int]:
    length = _FIRST_LENGTH
    while (left := run.budget - run.iterations) > 0:
        yield left if left < _LAST_WITHIN * length else length
        length = min(_GROWTH * length, _LONGEST)


def look_for_a_teacher(run: Run, iterations: Iterations, budget: float) -> None:
    """Spend a share of `budget` on plain AMP, if only a teacher could satisfy so many rows."""
    if log_expected_solutions(run.instance, run.properties) >= 0:
        return
    share = _TEACHER_SHARE_WITH_REMEDIES if iterations.needs_remedies else _TEACHER_SHARE
    pass_messages(run, iterations.first_choice, 0.0, min(math.ceil(share * budget), _MOST_TEACHER_ITERATIONS))
    if iterations.fallback is not None:
        length = min(math.floor(_TEACHER_SHARE_OF_FALLBACK * budget), _MOST_TEACHER_ITERATIONS)
        iterations.fallback.reset()  # it may share its directions with the first choice
        pass_messages(run, iterations.fallback, 0.0, length)


def _attempt(run: Run, iteration: Iteration, fields: Floats, length: int) -> None:
    """A schedule and its repair. After a near miss, or if no schedule can follow, the end is cooled again."""
    is_last = run.iterations + length == run.budget
    if is_last and length >= _LONG_ENOUGH_TO_SHARE:
        length = math.ceil(length / (1 + _REHEATS * _REHEAT_SHARE))

    def cool_and_repair(start: Floats, iterations: int) -> tuple[float, Floats]:
        cooled = cool(run, iteration, start, iterations)
        return repair(run, cooled, flips_after(length), hasty=run.iterations < run.budget), cooled

    violations, fields = cool_and_repair(fields, length)
    for _ in range(_REHEATS if length >= _SHORTEST_REHEATED else 0):
        if run.iterations == run.budget or not (is_last or violations <= _NEAR_MISS):
            return
        again = cool_and_repair(_reheated(fields), min(math.ceil(_REHEAT_SHARE * length), run.budget - run.iterations))
        if again[0] <= violations:
            violations, fields = again


def _reheated(fields: Floats) -> Floats:
    while _OneVector(fields).variance < _REHEATED_VARIANCE:
        fields = _SOFTENING * fields
    return fields


def flips_after(length: int) -> int:
    """How many flips may follow a schedule of `length` iterations."""
    return min(_FLIPS_PER_ITERATION * length, _MOST_FLIPS)


class Cavity(Protocol):
    """The part of an `Iteration` that the cooling uses."""

    precision: str

    def cavity_fields(self, m: Floats, aim: Aim) -> Floats: ...

    def reset(self) -> None: ...


class Beliefs(Protocol):
    """What the fields h say of the weights. The cooling asks no more of them, so it also serves a pair of vectors."""

    magnetizations: Floats
    moments: Floats  # the means of all that the fields act on, as the iteration takes them
    variance: float  # V

    def correction(self, previous_fields: Floats, target: float, tolerance: float) -> float | Floats | None:
        """Newton's step for ρ towards V = target. None if V's relative error is within `tolerance`."""


class _OneVector:
    """m = tanh h, and V = mean(1 − m²)."""

    def __init__(self, fields: Floats) -> None:
        self.magnetizations = self.moments = np.tanh(fields)
        self.variance = _mean_variance(self.magnetizations)

    def correction(self, previous_fields: Floats, target: float, tolerance: float) -> float | None:
        if abs(self.variance - target) < tolerance * target:
            return None
        return (self.variance - target) / max(_fall_of_variance(self.magnetizations, previous_fields), LEAST_SLOPE)


@compiled_sums
def _mean_variance(m: Floats) -> float:
    total = 0.0
    for i in range(len(m)):
        total += 1 - m[i] * m[i]
    return total / len(m)


@compiled_sums
def _fall_of_variance(m: Floats, previous_fields: Floats) -> float:
    """−dV/dρ."""
    total = 0.0
    for i in range(len(m)):
        total += m[i] * (1 - m[i] * m[i]) * previous_fields[i]
    return 2 * total / len(m)


class _State(NamedTuple):
    fields: Floats  # h
    beliefs: Beliefs
    reinforcement: float | Floats  # the ρ that gave h; if h has several rows, each has its own


def cool(
    run: Run,
    iteration: Cavity,
    fields: Floats,
    length: int,
    aim: Aim = CAUTIOUS,
    believe: Callable[[Floats], Beliefs] = _OneVector,
) -> Floats:
    """Take V down a nearly geometric path in `length` iterations, whatever the aim. Returns the last h."""
    run.precision = iteration.precision
    iteration.reset()
    state = _State(fields, believe(fields), reinforcement=1.0)
    last = min(_UNDECIDED_AT_THE_END / run.instance.n, _LARGEST_LAST_VARIANCE)
    first = max(min(state.beliefs.variance, _FIRST_VARIANCE), last)
    early_aim = aim._replace(caution=min(aim.caution, _EARLY_CAUTION))
    for t in range(1, length + 1):
        run.check_time()
        target = first * (last / first) ** ((t / length) ** _LINGERING)
        cavity = iteration.cavity_fields(state.beliefs.moments, early_aim if target > _EARLY_VARIANCE else aim)
        if not math.isfinite(cavity.sum()):
            raise Stop(Status.DIVERGED)
        state = _reinforce(cavity, state, target, believe)
        run.count_iteration(state.beliefs.magnetizations, state.reinforcement)
        if state.beliefs.variance < max(_WORTH_TESTING, _NEAR_THE_END * last) and run.goal.ends_when_solved:
            run.offer(signs(state.fields))
    return state.fields


def _reinforce(cavity: Floats, previous: _State, target: float, believe: Callable[[Floats], Beliefs]) -> _State:
    """h = cavity + ρ·h_previous, with ρ corrected so that V comes near its target."""
    reinforcement = previous.reinforcement
    for corrections in range(_CORRECTIONS + 1):
        h = cavity + reinforcement * previous.fields
        beliefs = believe(h)
        if corrections == _CORRECTIONS or (step := beliefs.correction(previous.fields, target, _ON_THE_PATH)) is None:
            break
        step = _within(step, -_LARGEST_CORRECTION, _LARGEST_CORRECTION)
        reinforcement = _within(reinforcement + step, 0.0, _LARGEST_REINFORCEMENT)
    return _State(h.clip(-LARGEST_FIELD, LARGEST_FIELD), beliefs, reinforcement)


def _within(value: float | Floats, low: float, high: float) -> float | Floats:
    """`np.clip` is slow for one number."""
    return value.clip(low, high) if isinstance(value, np.ndarray) else min(max(value, low), high)
