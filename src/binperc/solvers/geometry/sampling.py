"""Many solutions of one instance: the default solver's cooling, again and again from random starts."""

import itertools
import math
import warnings
from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

import numpy as np

from binperc.model.instance import Instance, require_instance
from binperc.model.support import checks
from binperc.model.support.arrays import Floats, read_only, signs
from binperc.model.support.progress import Progress
from binperc.model.support.threads import Threads
from binperc.model.verifier import verify
from binperc.solvers.advice import log_expected_solutions, warn_of_the_scale
from binperc.solvers.conflicts import conflicts
from binperc.solvers.exact.finish import all_solutions
from binperc.solvers.local_search.repair import repair
from binperc.solvers.message_passing.cooling import Cooling, cool, flips_after, look_for_a_teacher
from binperc.solvers.message_passing.iteration import Iteration, Iterations
from binperc.solvers.objectives import checked_objective
from binperc.solvers.run import Run, Stop
from binperc.solvers.solution import Status


class _Schedule(NamedTuple):
    start: float  # the size of the random magnetizations that it begins from
    length: int  # iterations


# A strong start is remembered, so its solutions lie far apart. A faint one is forgotten, and reaches furthest.
# In a small instance cooling always ends in the same few, and the repair alone finds the others.
_REPAIR_ALONE, _STRONGEST = _Schedule(0.01, 0), _Schedule(0.9, 30)
_SCHEDULES = _REPAIR_ALONE, _STRONGEST, _Schedule(0.7, 120), _Schedule(0.5, 480), _Schedule(0.01, 1370)
_BYTES_A_WEIGHT = 17  # a solution is kept, as a key too, and then copied into the result


def sample_solutions(
    instance: Instance,
    *,
    count: int = 20,
    seed: int = 0,
    max_iterations: int | None = None,
    time_limit: float | None = None,
    threads: int | None = None,
    progress: Progress | None = None,
) -> Floats:
    """`count` different solutions, a row each, all verified. If it finds fewer, it warns and returns those.

    The sample is not uniform: like every solver it finds the rare wide regions, and not the typical solutions.

    Args:
        max_iterations: how long to try for each new solution; by default as long as `solve` does.
        time_limit: seconds for the whole sample.
        progress: called with (solutions found, count) after each.

    >>> import binperc as bp
    >>> instance = bp.random_instance("sign", n=101, alpha=0.3)
    >>> solutions = bp.sample_solutions(instance, count=3)
    >>> solutions.shape, all(bp.verify(instance, weights) for weights in solutions)
    ((3, 101), True)
    """
    instance, count = require_instance(instance), checks.integer("count", count, low=1)
    budget = Cooling().usual_budget() if max_iterations is None else max_iterations
    checks.fits_in_memory(f"{count:,} solutions", _BYTES_A_WEIGHT * count * instance.n, "lower count")
    found: list[Floats] = []
    with Threads(threads, instance.p * instance.n) as pool, np.errstate(all="ignore"):
        whole = Run(
            instance,
            pool,
            goal=checked_objective("satisfy", Cooling()).goal,
            seed=checks.integer("seed", seed),
            budget=checks.integer("max_iterations", budget, low=1),
            time_limit=math.inf if time_limit is None else checks.real("time_limit", time_limit, low=0),
        )
        warn_of_the_scale(instance, whole.properties)
        if conflict := next(conflicts(instance, whole.properties), ()):
            why = whole.finish(Status.INFEASIBLE, conflict).explanation
        else:
            sampler = _Sampler(whole)
            try:
                for weights in itertools.islice(sampler.solutions(), count):
                    found.append(weights)
                    if progress is not None:
                        progress(len(found), count)
                why = sampler.why_it_ended
            except Stop as stop:
                why = stop.status.explanation
    if len(found) < count:
        warnings.warn(f"found {len(found):,} of the {count:,} solutions asked for; {why}", stacklevel=2)
    return read_only(np.array(found).reshape(-1, instance.n))


class _Sampler:
    """A run ends at its first solution, so each attempt gets its own. They share `whole`'s matrix and clock."""

    def __init__(self, whole: Run) -> None:
        self._whole, self._iterations = whole, Iterations(whole, "auto")
        self._seen: set[bytes] = set()
        self._spent = 0  # iterations since the last new solution
        self.why_it_ended = ""

    def solutions(self) -> Iterator[Floats]:
        """A failure moves on to a gentler schedule, and a solution that is known already moves back."""
        level = _SCHEDULES.index(_STRONGEST)
        seek_teacher = partial(look_for_a_teacher, iterations=self._iterations, budget=self._whole.budget)
        if (teacher := self._attempt(seek_teacher)) is not None and self._is_new(teacher):
            yield teacher
        while self._spent < self._whole.budget:
            if (weights := self._search(_SCHEDULES[level])) is None:
                level = min(level + 1, len(_SCHEDULES) - 1)
            elif self._is_new(weights):
                yield weights
            else:
                level = max(level - 1, 0)
        yield from self._those_it_missed()

    def _those_it_missed(self) -> Iterator[Floats]:
        whole = self._whole
        if (solutions := all_solutions(whole)) is not None:
            yield from (weights for weights in solutions if verify(whole.instance, weights) and self._is_new(weights))
            self.why_it_ended = "there are no more, as a search of all weights proved"
        elif log_expected_solutions(whole.instance, whole.properties) < 0:
            self.why_it_ended = "so many rows leave no solution but a teacher that labelled them: lower alpha"
        else:
            self.why_it_ended = f"no new one came in {whole.budget:,} iterations: lower alpha, or allow more"

    def _is_new(self, weights: Floats) -> bool:
        if (key := np.packbits(weights > 0).tobytes()) in self._seen:
            return False
        self._seen.add(key)
        self._spent = 0
        return True

    def _search(self, schedule: _Schedule) -> Floats | None:
        if schedule is _REPAIR_ALONE or self._whole.instance.p == 0:
            return self._attempt(lambda run: repair(run, _random_start(run, schedule), flips_after(1)))
        weights = self._attempt(partial(self._cool_and_repair, self._iterations.first_choice, schedule))
        if weights is None and self._spent < self._whole.budget and self._iterations.fallback is not None:
            return self._attempt(partial(self._cool_and_repair, self._iterations.fallback, schedule))
        return weights

    def _cool_and_repair(self, iteration: Iteration, schedule: _Schedule, run: Run) -> None:
        length = min(schedule.length, run.budget)
        repair(run, cool(run, iteration, _random_start(run, schedule), length), flips_after(length))

    def _attempt(self, search: Callable[[Run], object]) -> Floats | None:
        """The solution that the verifier passed during `search`, if any."""
        whole = self._whole
        whole.check_time()
        run = Run(
            whole.instance,
            whole.threads,
            goal=whole.goal,
            seed=int(whole.random.integers(2**63)),
            budget=whole.budget - self._spent,
            progress=lambda *_: whole.check_time(),
        )
        run.properties = whole.properties
        try:
            search(run)
        except Stop as stop:
            if stop.status is not Status.SOLVED:
                raise
        self._spent += max(run.iterations, 1)
        return run.best.weights if run.best is not None and run.best.verdict.solved else None


def _random_start(run: Run, schedule: _Schedule) -> Floats:
    return math.atanh(schedule.start) * signs(run.random.normal(size=run.instance.n))
