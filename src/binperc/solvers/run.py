"""What every solver shares during a run: the budget, the clock, the random stream and the candidates."""

import math
import time
from abc import ABC, abstractmethod
from functools import cached_property
from itertools import chain
from typing import TYPE_CHECKING

import numpy as np

from binperc.errors import InputError
from binperc.model.activations import Activation
from binperc.model.instance import Instance, patterns_of
from binperc.model.matrix_properties import MatrixProperties, matrix_properties
from binperc.model.patterns import Onlooker, all_row_sums
from binperc.model.streams import stream_key
from binperc.model.support import checks
from binperc.model.support.arrays import Floats, read_only, signs
from binperc.model.support.progress import Progress
from binperc.model.support.threads import Threads
from binperc.model.verifier import judge
from binperc.solvers.candidates import Candidates, Checked, Goal
from binperc.solvers.solution import Solution, Status

if TYPE_CHECKING:
    import pandas as pd


class Stop(Exception):
    """Ends a run from any depth."""

    def __init__(self, status: Status) -> None:
        self.status = status


class Solver(ABC):
    """A frozen object of settings. `solve` and `sweep` call these three methods."""

    def check_activation(self, activation: Activation) -> None:  # noqa: B027
        """Refuse an activation that the solver can't handle."""

    @abstractmethod
    def usual_budget(self) -> int:
        """The most iterations, if the caller names none."""

    @abstractmethod
    def search(self, run: "Run") -> None:
        """Search until `run` raises `Stop`, or until the schedule ends."""


class Run:
    """Only the verifier can end a run as solved: a solver just offers weights."""

    def __init__(
        self,
        instance: Instance,
        threads: Threads,
        *,
        goal: Goal,
        seed: int,
        budget: int,
        time_limit: float = math.inf,
        start: Floats | None = None,
        trace: bool = False,
        progress: Progress | None = None,
    ) -> None:
        self.instance, self.threads, self.budget, self.start = instance, threads, budget, start
        self.goal, self.seed = goal, seed
        self.random = np.random.default_rng(stream_key(seed, "solver", 0))
        self.iterations = 0
        self.precision: str | None = None
        self.noise = self.field_noise = math.nan  # as a search has learned them
        self._magnetizations = start
        self._is_concluded = False
        self._candidates = Candidates(instance, threads, goal)
        self._checked: Floats | None = None
        self._trace: list[tuple[int, float, float, float]] | None = [] if trace else None
        self._progress = progress
        self._began = time.perf_counter()
        self._deadline = self._began + time_limit

    @cached_property
    def properties(self) -> MatrixProperties:
        return matrix_properties(self.instance)

    @property
    def best(self) -> Checked | None:
        """The best weights so far, by the goal's score."""
        return self._candidates.best

    def side_run(self, instance: Instance, goal: Goal) -> "Run":
        """A run on other constraints, such as other labels. It shares this one's deadline and random stream."""
        side = Run(instance, self.threads, goal=goal, seed=self.seed, budget=0)
        side.random, side._deadline = self.random, self._deadline
        return side

    @property
    def seconds(self) -> float:
        return time.perf_counter() - self._began

    @property
    def is_out_of_time(self) -> bool:
        return time.perf_counter() > self._deadline

    def check_time(self) -> None:
        if self.is_out_of_time:
            raise Stop(Status.TIME_LIMIT)

    def count_iteration(self, magnetizations: Floats, reinforcement: float | Floats = math.nan) -> None:
        """Record an iteration that is done."""
        n, teacher = self.instance.n, self.instance.teacher
        self.iterations += 1
        self._magnetizations = magnetizations
        if self._trace is not None:
            overlap = math.nan if teacher is None else float(np.sum(magnetizations * teacher)) / n
            self_overlap = float(np.sum(magnetizations**2)) / n
            self._trace.append((self.iterations, self_overlap, overlap, float(np.mean(reinforcement))))
        if self._progress is not None:
            self._progress(self.iterations, self.budget)

    def offer(self, weights: Floats) -> None:
        """Stop if these are a solution, and the goal asks no more. It costs little when they aren't."""
        self._candidates.screen(weights)
        self._stop_if_solved()

    def checkpoint(self, weights: Floats, onlooker: Onlooker | None = None) -> Floats:
        """As `offer`, but reads the whole matrix, and keeps the weights if they are the best. Returns w·x."""
        sums = self._candidates.check(weights, onlooker)
        self._checked = weights.copy()
        self._stop_if_solved()
        return sums

    @property
    def magnetizations(self) -> Floats | None:
        """Those of the last iteration, or else the start."""
        return self._magnetizations

    def conclude(self, weights: Floats, magnetizations: Floats) -> None:
        """Make these the answer, whatever their score: under noise, fewer violations are no sign of better weights."""
        self._candidates.forget_the_best()
        self._candidates.check(weights)
        self._magnetizations, self._is_concluded = magnetizations, True

    @property
    def _has_reached_the_goal(self) -> bool:
        return self.goal.ends_when_solved and self.best is not None and self.best.verdict.solved

    def _stop_if_solved(self) -> None:
        if self._has_reached_the_goal:
            raise Stop(Status.SOLVED)

    def finish(self, status: Status, conflict: tuple[int, ...] = ()) -> Solution:
        candidates, last = self._candidates, self._magnetizations
        if last is not None and not (self._is_concluded or self._has_reached_the_goal):
            is_checked = self._checked is not None and np.array_equal(signs(last), self._checked)
            if not is_checked:
                candidates.check(signs(last))
        if candidates.best is None:
            weights, verdict = self._stand_in()
            is_solved = self.instance.p == 0  # there was nothing to search for
        else:
            weights, verdict = candidates.best
            is_solved = verdict.solved
        return Solution(
            status=Status.SOLVED if is_solved else status,
            objective=self.goal.name,
            violations=verdict.violations,
            margin=verdict.margin,
            distance=verdict.distance,
            timed_out=status is Status.TIME_LIMIT,
            optimal=status is Status.OPTIMAL or (is_solved and self.goal.ends_when_solved),
            noise=self.noise,
            field_noise=self.field_noise,
            iterations=self.iterations,
            seconds=self.seconds,
            precision=self.precision,
            conflict=conflict,
            weights=read_only(weights),
            magnetizations=read_only((weights if last is None else last).copy()),
            trace=self.trace_table(),
        )

    def _stand_in(self) -> Checked:
        """Weights to report when the solver gave none.

        Luck is no success, so random weights that pass give way to some that drive the first row to an extreme.
        """
        instance = self.instance
        trials = [signs(self.random.normal(size=instance.n))]
        trials += [side * signs(row) for row in instance.rows(0, 1) for side in (1, -1)]
        checked = (Checked(w, judge(instance, all_row_sums(patterns_of(instance), w, self.threads))) for w in trials)
        random = next(checked)
        return next((trial for trial in chain([random], checked) if not trial.verdict.solved), random)

    def trace_table(self) -> "pd.DataFrame | None":
        if self._trace is None:
            return None
        import pandas as pd

        columns = ["iteration", "self_overlap", "teacher_overlap", "reinforcement"]
        return pd.DataFrame(self._trace, columns=columns)


def checked_start(start: object, n: int) -> Floats:
    values = checks.vector("start", start, n, "column of the instance")
    if np.abs(values).max() > 1:
        raise InputError("start must be weights ±1, or magnetizations from -1 to 1")
    return values
