"""Any solution: ever longer schedules, of which a near miss is cooled again."""

import math

from binperc.model.alphabet import Decision
from binperc.solvers.advice import after_a_failure
from binperc.solvers.conflicts import conflict_in_words
from binperc.solvers.driver import FIRST_LENGTH, GROWTH, Driver
from binperc.solvers.exact.scan import Cost
from binperc.solvers.local_search.repair import repair
from binperc.solvers.message_passing.amp import starting_fields
from binperc.solvers.message_passing.iteration import Iteration
from binperc.solvers.objectives.one_vector import OneVectorObjective
from binperc.solvers.run import Run, Solver
from binperc.solvers.solution import Solution, Status
from binperc.support.arrays import Floats

# Cooling again from this V, in a fifth of the time, succeeds about as often as a whole new schedule would.
_REHEATED_VARIANCE, _REHEAT_SHARE, _REHEATS = 0.12, 0.2, 2
_SOFTENING, _MOST_SOFTENINGS = 0.95, 400  # the fields shrink by this factor until V is reached, or nothing is left
_NEAR_MISS = 2  # violated rows
_FAR_OFF_ROWS, _FAR_OFF_SHARE = 4, 0.0025  # with so many left, a schedule four times as long mostly fails too
_SHORTEST_REHEATED, _LONG_ENOUGH_TO_SHARE = 100, 1000  # iterations; a shorter last schedule needs all that it can get


class Satisfy(OneVectorObjective):
    name, cost, needs_every_row = "satisfy", Cost.ERRORS, True

    def pursue(self, run: Run, precision: str) -> None:
        seek_a_solution(Driver(run, precision))

    def explain(self, run: Run, solver: Solver, solution: Solution) -> str:
        if solution.conflict:
            return conflict_in_words(solution.conflict)
        has_failed = solution.status in (Status.MAX_ITERATIONS, Status.CONVERGED)
        return (after_a_failure(run, solver, solution.violations) if has_failed else "") or solution.status.explanation


def seek_a_solution(driver: Driver) -> None:
    run = driver.run
    driver.look_for_a_teacher(run.budget)
    fields: Floats | None = starting_fields(run)

    def is_far_off() -> bool:
        least = max(_FAR_OFF_ROWS, _FAR_OFF_SHARE * run.instance.p)
        return not driver.needs_remedies and run.best is not None and run.best.verdict.violations >= least

    for length in driver.lengths(is_far_off):
        _attempt_and_reheat(driver, driver.first_choice, length, fields)
        # An awkward matrix gets a second try at each length, and any other at one length only.
        worth_a_retry = driver.needs_remedies or length == GROWTH * FIRST_LENGTH
        if worth_a_retry and run.left and driver.fallback is not None:
            _attempt_and_reheat(driver, driver.fallback, min(length, run.left))
        fields = None


def _attempt_and_reheat(driver: Driver, iteration: Iteration, length: int, fields: Floats | None = None) -> None:
    """After a near miss, or if no schedule can follow, the end is cooled again."""
    run = driver.run
    is_last = length == run.left
    if is_last and length >= _LONG_ENOUGH_TO_SHARE:
        length = math.ceil(length / (1 + _REHEATS * _REHEAT_SHARE))
    best = driver.attempt(length, _repair, fields=fields, iteration=iteration)
    for _ in range(_REHEATS if length >= _SHORTEST_REHEATED else 0):
        if not (run.left and (is_last or best.score <= _NEAR_MISS)):
            return
        shorter = min(math.ceil(_REHEAT_SHARE * length), run.left)
        again = driver.attempt(shorter, _repair, fields=_reheated(run, best.fields), iteration=iteration)
        if again.score <= best.score:
            best = again


def _repair(run: Run, decision: Decision, flips: int) -> float:
    return repair(run, decision, flips, hasty=run.left > 0)


def _reheated(run: Run, fields: Floats) -> Floats:
    wanted = _REHEATED_VARIANCE * min(run.sites.free_variance, 1)
    for _ in range(_MOST_SOFTENINGS):
        if (beliefs := run.sites.believe(fields, fields, 0.0)).variance >= wanted:
            break
        fields = _SOFTENING * beliefs.fields
    return fields
