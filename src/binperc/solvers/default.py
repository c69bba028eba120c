"""The default solver. Each objective says how it is pursued, with the one `Driver`."""

from dataclasses import dataclass

from binperc.solvers.message_passing.choice import PRECISIONS, Precision
from binperc.solvers.run import Objective, Run, Solver, Stop
from binperc.solvers.solution import Status
from binperc.support import checks


@dataclass(frozen=True, kw_only=True)
class Cooling(Solver):
    """The default solver. It has nothing to tune: `max_iterations` says how long to try.

    It runs a short schedule, then longer ones while the budget lasts, each followed by a tabu repair whose
    flips don't count as iterations. If the first two fail on a small instance, it searches all weights.
    `precision` is as for `AMP`.

    >>> import binperc as bp
    >>> bp.solve(bp.random_instance("sign", n=101, alpha=0.3), solver=bp.Cooling(precision="float")).solved
    True
    """

    precision: Precision = "auto"
    is_default = any_alphabet = True

    def __post_init__(self) -> None:
        object.__setattr__(self, "precision", checks.choice("precision", self.precision, PRECISIONS))

    def serves(self, objective: Objective) -> bool:
        return True

    def search(self, run: Run) -> None:
        try:
            run.objective.pursue(run, self.precision)
        except Stop as stop:
            if stop.status is Status.DIVERGED:
                run.objective.finish_exactly(run)
            raise
