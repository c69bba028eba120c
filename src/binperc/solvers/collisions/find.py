"""`find_collision`: checks the arguments, runs an attack, and reports what the verifier says."""

import math
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike

from binperc.errors import InputError, UnsupportedError
from binperc.model.collisions import checked_overlap, checked_pair, relabelled
from binperc.model.instance import Instance, require_instance, without_secrets
from binperc.model.support import checks
from binperc.model.support.arrays import Floats, signs
from binperc.model.support.progress import Progress
from binperc.model.support.threads import Threads
from binperc.model.verifier import margins_from_sums
from binperc.solvers.advice import warn_of_the_scale
from binperc.solvers.candidates import Goal
from binperc.solvers.collisions.pair_run import PairRun
from binperc.solvers.collisions.result import Collision
from binperc.solvers.collisions.search import cool_and_repair
from binperc.solvers.function import FunctionSolver, SolverFunction
from binperc.solvers.message_passing.cooling import Cooling
from binperc.solvers.run import Run, Solver, Stop, checked_start
from binperc.solvers.solution import Status
from binperc.solvers.spec import as_solver

_NO_SINGLE_VECTOR_ENDS_IT = Goal("collision", lambda verdict: (verdict.violations,), ends_when_solved=False)


@dataclass(frozen=True)
class FunctionAttack(FunctionSolver):
    """A user's function that returns two vectors, a `Collision`, or None if it gives up. The verifier judges them."""

    keywords: ClassVar[tuple[str, ...]] = ("overlap", "seed", "max_iterations")

    def attack(self, pairs: PairRun) -> None:
        run = pairs.run
        found = self.call(run, overlap=pairs.overlap)
        if isinstance(found, Collision):
            run.iterations, run.precision = found.iterations, found.precision
            found = found.first, found.second
        if found is not None:
            pairs.checkpoint(checked_pair(*_two_vectors("what an attack returns", found), run.instance.n))
        raise Stop(Status.UNSOLVED)


def as_attack(solver: object) -> Cooling | FunctionAttack:
    """From the default solver, a user's function, the spec of either, or None for the default."""
    attack = as_solver(solver, FunctionAttack)
    if not isinstance(attack, Cooling | FunctionAttack):
        raise UnsupportedError(
            f"{type(attack).__name__} seeks one vector of weights: for collisions use the default solver, "
            "or a function (instance, *, overlap, seed, max_iterations)"
        )
    return attack


def find_collision(
    instance: Instance,
    *,
    overlap: float,
    solver: Solver | SolverFunction | str | None = None,
    seed: int = 0,
    max_iterations: int | None = None,
    time_limit: float | None = None,
    threads: int | None = None,
    start: ArrayLike | None = None,
    trace: bool = False,
    progress: Progress | None = None,
) -> Collision:
    """Search for two vectors of weights ±1 that give every pattern the same label. Finding none is no error.

    The instance's own labels are ignored. The arguments that are not listed here are as for `solve`.

    Args:
        overlap: the most that w₁·w₂/N may be, from 0 to below 1. For an even activation it bounds |w₁·w₂|/N.
        solver: the default, or your own attack: a function `solver(instance, *, overlap, seed, max_iterations)`
            that returns two vectors, or None.
        start: two vectors of weights, or of magnetizations from −1 to 1, to begin from.

    >>> import binperc as bp
    >>> pair = bp.find_collision(bp.random_instance("square-wave:1.5", n=200, alpha=0.4), overlap=0.8)
    >>> pair.solved, pair.violations, pair.overlap <= 0.8
    (True, 0, True)
    """
    instance = without_secrets(require_instance(instance))
    overlap = checked_overlap(instance.activation, overlap)
    attack = as_attack(solver)
    with Threads(threads, instance.p * instance.n) as pool:
        run = Run(
            instance,
            pool,
            goal=_NO_SINGLE_VECTOR_ENDS_IT,
            seed=checks.integer("seed", seed),
            budget=checks.integer(
                "max_iterations", attack.usual_budget() if max_iterations is None else max_iterations
            ),
            time_limit=math.inf if time_limit is None else checks.real("time_limit", time_limit, low=0),
            start=None if start is None else _checked_start(start, instance.n),
            trace=checks.flag("trace", trace),
            progress=progress,
        )
        warn_of_the_scale(instance, run.properties)
        pairs = PairRun(run, overlap)
        if (conflict := _rows_without_a_label(run)[:1]) or not pairs.differences:
            return pairs.finish(Status.INFEASIBLE, conflict)
        try:
            _search(pairs, attack)
        except Stop as stop:
            return pairs.finish(stop.status, ())
        return pairs.finish(Status.MAX_ITERATIONS, had_usual_budget=run.budget >= attack.usual_budget())


def _search(pairs: PairRun, attack: Cooling | FunctionAttack) -> None:
    run = pairs.run
    if run.start is not None:
        pairs.checkpoint(signs(run.start))
    if run.instance.p == 0:
        pairs.checkpoint(pairs.random_pair())
    if run.budget == 0:
        return
    if isinstance(attack, FunctionAttack):
        attack.attack(pairs)
    else:
        with np.errstate(all="ignore"):  # the cooling notices, and reports DIVERGED
            cool_and_repair(pairs, attack.precision)


def _rows_without_a_label(run: Run) -> tuple[int, ...]:
    """Rows of zeros whose field lies on an edge."""
    instance = run.instance
    is_on_an_edge = margins_from_sums(relabelled(instance, np.ones(instance.p)), np.zeros(instance.p)) == 0
    suspects = np.flatnonzero(run.properties.empty_rows & is_on_an_edge).tolist()
    return tuple(row for row in suspects if not instance.rows(row, row + 1).any())


def _two_vectors(name: str, pair: Any) -> tuple[object, object]:
    try:
        first, second = pair
    except (TypeError, ValueError):
        raise InputError(f"{name} must be two vectors, each with a value for each column of the instance") from None
    return first, second


def _checked_start(start: ArrayLike, n: int) -> Floats:
    return np.stack([checked_start(each, n) for each in _two_vectors("start", start)])
