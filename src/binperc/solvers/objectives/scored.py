"""The best weights by a score: short trials choose the aim, and long schedules spend the rest of the budget on it."""

import math
from abc import abstractmethod
from collections.abc import Callable, Sequence

from binperc.solvers.driver import FIRST_LENGTH, LONGEST, Driver, Repair
from binperc.solvers.exact.scan import can_scan
from binperc.solvers.message_passing.aim import Aim
from binperc.solvers.message_passing.amp import starting_fields
from binperc.solvers.message_passing.iteration import Iteration
from binperc.solvers.objectives.one_vector import OneVectorObjective
from binperc.solvers.objectives.satisfy import seek_a_solution
from binperc.solvers.run import Run
from binperc.support.arrays import Floats

_TEACHER_BUDGET = 1 / 4  # of the budget; `look_for_a_teacher` takes its usual share of that
_TRIAL_LENGTH, _TRIAL_SHARE = 60, 1 / 20  # a trial has this many iterations, or this share of a small budget
_LEAST_BUDGET_TO_COMPARE = 100  # with less, the trials are too short to say anything
_FLIPS_PER_TRIAL_ITERATION = 30  # a tenth of the usual: enough to tell aims apart
_LONG_SCHEDULES = 3  # their scores vary, so the best of a few beats a single longer one


class ScoredObjective(OneVectorObjective):
    def pursue(self, run: Run, precision: str) -> None:
        driver = Driver(run, precision)
        if self.cost is not None and can_scan(run.instance):
            seek_a_solution(driver)  # the exact search soon takes over, and only needs some good weights
        else:
            driver.look_for_a_teacher(math.floor(_TEACHER_BUDGET * run.budget))
            self.optimise(driver)
            self.finish_exactly(run)

    @abstractmethod
    def optimise(self, driver: Driver) -> None: ...


class Trials:
    def __init__(self, driver: Driver, repair: Repair) -> None:
        self._driver, self._run, self._repair = driver, driver.run, repair
        self._length = min(_TRIAL_LENGTH, math.ceil(_TRIAL_SHARE * driver.run.budget))

    def score(self, aim: Aim, iteration: Iteration | None = None, fields: Floats | None = None) -> float:
        length, flips = min(self._length, self._run.left), _FLIPS_PER_TRIAL_ITERATION * self._length
        attempt = self._driver.attempt(length, self._repair, aim=aim, fields=fields, iteration=iteration, flips=flips)
        return float(attempt.score)

    def compare(self, aims: Sequence[Aim]) -> None:
        """Give each aim a trial, and the rest of the budget to the one of lowest score. The first is the default."""
        if self._run.start is not None:
            self.score(aims[0], fields=starting_fields(self._run))
        aim = min(aims, key=self.score) if self._run.budget >= _LEAST_BUDGET_TO_COMPARE else aims[0]
        self.spend_the_rest(lambda: aim)

    def spend_the_rest(self, next_aim: Callable[[], Aim]) -> None:
        run, driver, iteration = self._run, self._driver, self._driver.first_choice
        if run.left > 2 * self._length and driver.fallback is not None:
            aim = next_aim()
            iteration = min(iteration, driver.fallback, key=lambda kind: self.score(aim, kind))
        usual_length = min(max(math.ceil(run.left / _LONG_SCHEDULES), FIRST_LENGTH), LONGEST)
        while length := min(usual_length, run.left):
            driver.attempt(length, self._repair, aim=next_aim(), iteration=iteration)
