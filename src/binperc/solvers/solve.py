"""`solve`: checks the arguments, runs a solver, and reports what the verifier says."""

import dataclasses
import math

import numpy as np
from numpy.typing import ArrayLike

from binperc.model.instance import Instance, require_instance
from binperc.model.support import checks
from binperc.model.support.arrays import signs
from binperc.model.support.progress import Progress
from binperc.model.support.threads import Threads
from binperc.solvers.advice import after_a_failure, warn_of_the_scale
from binperc.solvers.conflicts import conflicts
from binperc.solvers.function import SolverFunction
from binperc.solvers.message_passing.cooling import Cooling
from binperc.solvers.objectives import Objective, checked_objective, usual_objective
from binperc.solvers.run import Run, Solver, Stop, checked_start
from binperc.solvers.solution import Solution, Status
from binperc.solvers.spec import as_solver


def solve(
    instance: Instance,
    *,
    objective: str | Objective | None = None,
    solver: Solver | SolverFunction | str | None = None,
    seed: int = 0,
    max_iterations: int | None = None,
    time_limit: float | None = None,
    threads: int | None = None,
    start: ArrayLike | None = None,
    trace: bool = False,
    progress: Progress | None = None,
) -> Solution:
    """Search for weights ±1 that satisfy every row, or for the best by some score. Finding no solution is no error.

    Args:
        objective: "satisfy" stops at any solution. "margin" seeks the largest margin, "errors" the fewest violated
            rows, and "distance" the least distance ξ from the allowed sets. These three return the best weights
            that they saw. "teacher" infers the weights behind noisy labels, and learns the noise: see the
            solution's `magnetizations`, `noise` and `field_noise`. All four need the default solver or a function.
            By default it is "teacher" for an instance that was drawn with noise, and else "satisfy".
        solver: by default, the one that reaches furthest without tuning. A function
            `solver(instance, *, seed, max_iterations)` that returns weights will do too.
        seed: on one machine and release a seed gives one run, whatever `threads` is.
        max_iterations: the whole budget; by default the solver chooses it.
        time_limit: seconds. The last weights are still verified after it.
        threads: the most to use; by default all cores, where the instance is large enough to gain.
        start: weights, or magnetizations from −1 to 1, to begin from.
        trace: keep a table with a row for each iteration.
        progress: called with (iterations done, most iterations) after each.

    >>> import binperc as bp
    >>> instance = bp.random_instance("sign", n=101, alpha=0.3, seed=1)
    >>> bp.solve(instance).solved
    True
    >>> bp.solve(instance, objective="margin", max_iterations=100).margin > 0.6
    True
    """
    instance = require_instance(instance)
    solver = as_solver(solver)
    solver.check_activation(instance.activation)
    if objective is None:
        objective = usual_objective(solver, is_noisy=bool(instance.noise or instance.field_noise))
    chosen = checked_objective(objective, solver)
    budget = solver.usual_budget() if max_iterations is None else max_iterations
    with Threads(threads, instance.p * instance.n) as pool:
        run = Run(
            instance,
            pool,
            goal=chosen.goal,
            seed=checks.integer("seed", seed),
            budget=checks.integer("max_iterations", budget),
            time_limit=math.inf if time_limit is None else checks.real("time_limit", time_limit, low=0),
            start=None if start is None else checked_start(start, instance.n),
            trace=checks.flag("trace", trace),
            progress=progress,
        )
        warn_of_the_scale(instance, run.properties)
        if chosen.goal.needs_every_row and (conflict := next(conflicts(instance, run.properties), ())):
            return run.finish(Status.INFEASIBLE, conflict)
        try:
            if run.start is not None:
                run.checkpoint(signs(run.start))
            if instance.p and run.budget:
                with np.errstate(all="ignore"):  # solvers notice, and report DIVERGED
                    chosen.search(run, solver)
        except Stop as stop:
            return _with_advice(run.finish(stop.status), run, solver)
        return _with_advice(run.finish(Status.MAX_ITERATIONS), run, solver)


def _with_advice(solution: Solution, run: Run, solver: Solver) -> Solution:
    if not (run.goal.needs_every_row and solution.status in (Status.MAX_ITERATIONS, Status.CONVERGED)):
        return solution
    advice = after_a_failure(
        run,
        solution.violations,
        is_default_solver=isinstance(solver, Cooling),
        had_usual_budget=run.budget >= solver.usual_budget(),
    )
    return dataclasses.replace(solution, advice=advice)
