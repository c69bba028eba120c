"""`find_collision`: a search for a pair of weight vectors."""

import dataclasses

import numpy as np
from numpy.typing import ArrayLike

from binperc.model.collisions import checked_overlap
from binperc.model.instance import Instance, alphabet_of, require_instance, without_secrets
from binperc.solvers.collisions.objective import Collide, two_vectors
from binperc.solvers.collisions.result import Collision
from binperc.solvers.function import SolverFunction
from binperc.solvers.run import Solver
from binperc.solvers.search import checked_start, open_run, search
from binperc.solvers.spec import as_solver
from binperc.support.progress import Progress


def find_collision(
    instance: Instance,
    *,
    overlap: float,
    solver: Solver | SolverFunction | str | None = None,
    seed: int = 0,
    max_iterations: int | None = None,
    time_limit: float | None = None,
    threads: int | None = None,
    device: str = "auto",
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
    instance, solver = without_secrets(require_instance(instance)), as_solver(solver)
    alphabet_of(instance).require_binary("a collision")
    objective = Collide(checked_overlap(instance.activation, overlap))
    starts = None if start is None else [checked_start(each, instance) for each in two_vectors("start", start)]
    with open_run(
        instance,
        objective,
        solver,
        seed=seed,
        max_iterations=max_iterations,
        time_limit=time_limit,
        threads=threads,
        device=device,
        start=None if starts is None else np.stack(starts),
        trace=trace,
        progress=progress,
    ) as run:
        _, ending = search(run, solver)
        first, second = ending["weights"]
        collision = Collision(**ending, overlap=float((first * second).sum()) / instance.n)
        return dataclasses.replace(collision, explanation=objective.explain(run, solver, collision))
