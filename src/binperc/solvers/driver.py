"""Cool, then repair: the one step from which the default solver builds its search for every objective."""

import math
from collections.abc import Callable, Iterator
from functools import cached_property
from itertools import islice
from typing import Any, NamedTuple

from binperc.model.alphabet import Decision
from binperc.solvers.advice import log_expected_solutions
from binperc.solvers.message_passing import choice
from binperc.solvers.message_passing.aim import Aim
from binperc.solvers.message_passing.amp import faint_random_fields, pass_messages
from binperc.solvers.message_passing.cooling import CAUTIOUS, cool
from binperc.solvers.message_passing.iteration import Iteration, RowRule
from binperc.solvers.message_passing.own_labels import OwnLabels
from binperc.solvers.run import Run
from binperc.solvers.sites.beliefs import Sites
from binperc.support.arrays import Floats

FIRST_LENGTH, GROWTH, LONGEST = 30, 4, 8000  # iterations of a schedule; one longer still reaches no further
_LAST_WITHIN = 3  # a schedule takes all that is left of the budget, if that is under this many times its length
_SCHEDULES_BEFORE_EXACT = 2  # they take about as long as it does, so an easy instance never waits for it
_FLIPS_PER_ITERATION, _MOST_FLIPS = 300, 20_000  # of the repair; ten times as many gain 0.006 in α

# The search for a teacher: the shares of the budget that plain AMP gets.
_TEACHER_SHARE, _TEACHER_SHARE_WITH_REMEDIES, _TEACHER_SHARE_OF_FALLBACK = 1 / 2, 1 / 6, 1 / 8
_MOST_TEACHER_ITERATIONS = 1000

Repair = Callable[[Run, Decision, int], Any]  # makes at most so many flips, and returns a score


class Attempt(NamedTuple):
    score: Any  # the lower the better
    fields: Floats  # at the end of the cooling


class Driver:
    """`rule` is what the rows ask for: by default their own labels."""

    def __init__(self, run: Run, precision: str, rule: RowRule | None = None) -> None:
        self.run, self._precision = run, precision
        self._rule = rule or OwnLabels(run.instance, run.operator.properties)

    @property
    def needs_remedies(self) -> bool:
        return choice.needs_remedies(self.run, self._precision)

    @cached_property
    def first_choice(self) -> Iteration:
        return choice.first_choice(self.run, self._precision, self._rule)

    @cached_property
    def fallback(self) -> Iteration | None:
        return choice.fallback(self.run, self._precision, self._rule)

    def heavily_damped(self) -> Iteration:
        return choice.heavily_damped(self.run, self._rule)

    def attempt(
        self,
        length: int,
        repair: Repair,
        *,
        aim: Aim = CAUTIOUS,
        fields: Floats | None = None,
        iteration: Iteration | None = None,
        sites: Sites | None = None,
        flips: int | None = None,
    ) -> Attempt:
        """A schedule of `length` iterations and its repair. By default it cools one vector, from faint fields."""
        run, sites = self.run, sites or self.run.sites
        start = faint_random_fields(run) if fields is None else fields
        cooled = cool(run, iteration or self.first_choice, sites, start, length, aim)
        return Attempt(repair(run, sites.decide(cooled), flips_after(length) if flips is None else flips), cooled)

    def lengths(self, is_far_off: Callable[[], bool] = lambda: False) -> Iterator[int]:
        """Two short schedules; the exact search, which ends the run if it is cheap; longer ones to the budget's end.

        A longer one is left out if the search `is_far_off` after the one before.
        """
        lengths = self._growing_lengths(is_far_off)
        yield from islice(lengths, _SCHEDULES_BEFORE_EXACT)
        self.run.objective.finish_exactly(self.run)
        yield from lengths

    def _growing_lengths(self, is_far_off: Callable[[], bool]) -> Iterator[int]:
        length = FIRST_LENGTH
        while (left := self.run.left) > 0:
            yield left if left < _LAST_WITHIN * length else length
            length = min(length * (GROWTH**2 if length > FIRST_LENGTH and is_far_off() else GROWTH), LONGEST)

    def look_for_a_teacher(self, budget: float) -> None:
        """Spend a share of `budget` on plain AMP, if only a teacher could satisfy so many rows."""
        run = self.run
        if log_expected_solutions(run.instance, run.operator.properties) >= 0:
            return
        share = _TEACHER_SHARE_WITH_REMEDIES if self.needs_remedies else _TEACHER_SHARE
        pass_messages(run, self.first_choice, 0.0, min(math.ceil(share * budget), _MOST_TEACHER_ITERATIONS))
        if self.fallback is not None:
            length = min(math.floor(_TEACHER_SHARE_OF_FALLBACK * budget), _MOST_TEACHER_ITERATIONS)
            pass_messages(run, self.fallback, 0.0, length)


def flips_after(length: int) -> int:
    """How many flips may follow a schedule of `length` iterations."""
    return min(_FLIPS_PER_ITERATION * length, _MOST_FLIPS)
