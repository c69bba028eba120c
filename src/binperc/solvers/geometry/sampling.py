"""Many solutions of one instance: the default solver's cooling, again and again from random starts."""

import itertools
import warnings
from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

import numpy as np

from binperc.model.instance import Instance, alphabet_of, require_instance
from binperc.model.verifier import verify
from binperc.solvers.advice import log_expected_solutions
from binperc.solvers.conflicts import conflict_in_words
from binperc.solvers.default import Cooling
from binperc.solvers.driver import Driver, flips_after
from binperc.solvers.exact.finish import all_solutions
from binperc.solvers.local_search.repair import repair
from binperc.solvers.objectives.satisfy import Satisfy
from binperc.solvers.run import Run, Stop
from binperc.solvers.search import open_run
from binperc.solvers.solution import Status
from binperc.support import checks
from binperc.support.arrays import Floats, read_only
from binperc.support.progress import Progress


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
    device: str = "auto",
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
    alphabet_of(instance).require_binary("sampling solutions")
    if max_iterations is not None:
        checks.integer("max_iterations", max_iterations, low=1)
    checks.fits_in_memory(f"{count:,} solutions", _BYTES_A_WEIGHT * count * instance.n, "lower count")
    found: list[Floats] = []
    with open_run(
        instance,
        Satisfy(),
        Cooling(),
        seed=seed,
        max_iterations=max_iterations,
        time_limit=time_limit,
        threads=threads,
        device=device,
    ) as whole:
        sampler = _Sampler(whole)
        try:
            whole.objective.rule_out(whole)
            for weights in itertools.islice(sampler.solutions(), count):
                found.append(weights)
                if progress is not None:
                    progress(len(found), count)
            why = sampler.why_it_ended
        except Stop as stop:
            why = conflict_in_words(stop.conflict) if stop.conflict else stop.status.explanation
    if len(found) < count:
        warnings.warn(f"found {len(found):,} of the {count:,} solutions asked for; {why}", stacklevel=2)
    return read_only(np.array(found).reshape(-1, instance.n))


class _Sampler:
    """A run ends at its first solution, so each attempt gets its own. They share `whole`'s matrix and clock."""

    def __init__(self, whole: Run) -> None:
        self._whole = whole
        self._seen: set[bytes] = set()
        self._spent = 0  # iterations since the last new solution
        self.why_it_ended = ""

    def solutions(self) -> Iterator[Floats]:
        """A failure moves on to a gentler schedule, and a solution that is known already moves back."""
        level = _SCHEDULES.index(_STRONGEST)
        teacher = self._attempt(lambda driver: driver.look_for_a_teacher(self._whole.budget))
        if teacher is not None and self._is_new(teacher):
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
        elif log_expected_solutions(whole.instance, whole.operator.properties) < 0:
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
            return self._attempt(_repair_alone)
        return self._attempt(partial(_cool_and_repair, schedule))

    def _attempt(self, search: Callable[[Driver], None]) -> Floats | None:
        """The solution that the verifier passed during `search`, if any."""
        whole = self._whole
        whole.clock.check()
        seed = int(whole.random.integers(2**63))
        run = whole.side_run(whole.instance, whole.objective, seed, budget=whole.budget - self._spent)
        try:
            with np.errstate(all="ignore"):
                search(Driver(run, "auto"))
        except Stop as stop:
            if stop.status is not Status.SOLVED:
                raise
        self._spent += max(run.iterations, 1)
        return run.best.weights if run.best is not None and run.best.verdict.solved else None


def _repair_alone(driver: Driver) -> None:
    run = driver.run
    repair(run, run.alphabet.decide(_random_start(run, _REPAIR_ALONE)), flips_after(1))


def _cool_and_repair(schedule: _Schedule, driver: Driver) -> None:
    run = driver.run
    driver.attempt(min(schedule.length, run.left), repair, fields=_random_start(run, schedule))
    if run.left and driver.fallback is not None:
        fields = _random_start(run, schedule)
        driver.attempt(min(schedule.length, run.left), repair, fields=fields, iteration=driver.fallback)


def _random_start(run: Run, schedule: _Schedule) -> Floats:
    return run.sites.near(schedule.start * run.alphabet.random(run.random, run.instance.n))
