"""`solve`: a search for one vector of weights."""

import dataclasses

from numpy.typing import ArrayLike

from binperc.model.instance import Instance, is_noisy, require_instance
from binperc.solvers.function import SolverFunction
from binperc.solvers.objectives.named import as_objective, usual_objective
from binperc.solvers.run import Objective, Solver
from binperc.solvers.search import checked_start, open_run, search
from binperc.solvers.solution import Solution
from binperc.solvers.spec import as_solver
from binperc.support.arrays import read_only
from binperc.support.progress import Progress


def solve(
    instance: Instance,
    *,
    objective: str | Objective | None = None,
    solver: Solver | SolverFunction | str | None = None,
    seed: int = 0,
    max_iterations: int | None = None,
    time_limit: float | None = None,
    threads: int | None = None,
    device: str = "auto",
    start: ArrayLike | None = None,
    trace: bool = False,
    progress: Progress | None = None,
) -> Solution:
    """Search for weights that satisfy every row, or for the best by some score. Finding no solution is no error.

    Args:
        objective: "satisfy" stops at any solution. "margin" seeks the largest margin, "errors" the fewest violated
            rows, and "distance" the least distance ξ from the allowed sets. These three return the best weights
            that they saw. "teacher" infers the weights behind noisy labels, and learns the noise: see the
            solution's `magnetizations`, `noise` and `field_noise`. All four need the default solver or a function.
            By default it is "teacher" for an instance that was drawn with noise, and else "satisfy".
        solver: by default, the one that reaches furthest without tuning. A function
            `solver(instance, *, seed, max_iterations)` that returns weights will do too.
        seed: on one machine and release a seed gives one run, whatever `threads` and `device` are.
        max_iterations: the whole budget; by default the solver chooses it.
        time_limit: seconds. The last weights are still verified after it.
        threads: the most to use; by default all cores, where the instance is large enough to gain.
        device: "cpu", "gpu", or "auto", which takes a GPU for a large instance if there is one.
        start: weights, or magnetizations between them, to begin from.
        trace: keep a table with a row for each iteration.
        progress: called with (iterations done, most iterations) after each.

    >>> import binperc as bp
    >>> instance = bp.random_instance("sign", n=101, alpha=0.3, seed=1)
    >>> bp.solve(instance).solved
    True
    >>> bp.solve(instance, objective="margin", max_iterations=100).margin > 0.6
    True
    """
    instance, solver = require_instance(instance), as_solver(solver)
    objective = usual_objective(solver, is_noisy=is_noisy(instance)) if objective is None else as_objective(objective)
    with open_run(
        instance,
        objective,
        solver,
        seed=seed,
        max_iterations=max_iterations,
        time_limit=time_limit,
        threads=threads,
        device=device,
        start=None if start is None else checked_start(start, instance),
        trace=trace,
        progress=progress,
    ) as run:
        verdict, ending = search(run, solver)
        solution = Solution(
            **ending,
            objective=objective.name,
            margin=verdict.margin,
            distance=verdict.distance,
            magnetizations=read_only((ending["weights"] if run.magnetizations is None else run.magnetizations).copy()),
        )
        return dataclasses.replace(solution, explanation=objective.explain(run, solver, solution))
