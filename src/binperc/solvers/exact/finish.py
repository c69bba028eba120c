"""How the default solver settles a small instance: by a search of all weights, where that takes a moment."""

from collections.abc import Iterator

import numpy as np

from binperc.errors import TooLargeError
from binperc.model.alphabet import BINARY
from binperc.model.instance import Instance, alphabet_of
from binperc.solvers.exact.codes import corners
from binperc.solvers.exact.scan import Cost, Scan, can_scan
from binperc.solvers.exact.sieve import MOST_SIEVED_ROWS, Sieve
from binperc.solvers.run import Run, Stop
from binperc.solvers.solution import Status
from binperc.support.arrays import Floats

MOST_SIEVED_WEIGHTS = 32  # about a third of a second, which a failed cooling costs too


def finish_exactly(run: Run, cost: Cost | None) -> None:
    """End the run as solved, optimal or infeasible. If that would take long, it returns and the run goes on."""
    instance, objective = run.instance, run.objective
    if objective.ends_when_solved and (solutions := all_solutions(run)) is not None:
        for weights in solutions:
            run.checkpoint(weights)
        if objective.needs_every_row:
            raise Stop(Status.INFEASIBLE)
    if cost is not None and can_scan(instance):
        near = np.full(instance.n, run.alphabet.values[-1]) if run.best is None else run.best.weights
        below = 1.0 if objective.needs_every_row else np.inf
        for better in Scan(instance).improvements(cost, near, below):
            if better is not None:
                run.checkpoint(better)
            run.clock.check()
        raise Stop(Status.INFEASIBLE if objective.needs_every_row else Status.OPTIMAL)


def all_solutions(run: Run) -> Iterator[Floats] | None:
    """One after the other, within the run's time. None if listing them would take long."""
    if (sieve := _quick_sieve(run.instance)) is None:
        return None

    def solutions() -> Iterator[Floats]:
        for part in range(sieve.parts):
            run.clock.check()
            for code in sieve.search(part, listing=True)[1]:
                yield corners(code[None], run.instance.n)[0]

    return solutions()


def _quick_sieve(instance: Instance) -> Sieve | None:
    if alphabet_of(instance) != BINARY or instance.n > MOST_SIEVED_WEIGHTS or not 0 < instance.p <= MOST_SIEVED_ROWS:
        return None
    try:
        return Sieve(instance)
    except TooLargeError:  # its rows reach too many edges
        return None
