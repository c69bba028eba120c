"""What a search may aim for. Each objective is a channel, a score and a stopping rule on the one cooling loop."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

from binperc.errors import UnsupportedError
from binperc.model.channel import Channel
from binperc.model.support import checks
from binperc.solvers.candidates import Cost, Goal
from binperc.solvers.exact.finish import finish_exactly
from binperc.solvers.exact.scan import can_scan
from binperc.solvers.function import FunctionSolver
from binperc.solvers.local_search.repair import shorten_distance, win_rows_back
from binperc.solvers.message_passing.aim import Aim
from binperc.solvers.message_passing.cooling import CAUTIOUS, Cooling
from binperc.solvers.message_passing.iteration import Iterations
from binperc.solvers.message_passing.learning import learn_teacher
from binperc.solvers.message_passing.optimisation import seek_margin, try_aims
from binperc.solvers.run import Run, Solver, Stop
from binperc.solvers.solution import Status

# The best channel depends on the activation and on α, so each of these gets a short trial. So does the hard one,
# which is best wherever a solution is within reach.
_FLOORS = 0.15, 0.3, 0.03
_CAUTION_WITH_A_FLOOR = 0.1  # more gives up rows that could just be held
_BLURS = 0.05, 0.015, 0.004, 0.15  # in units of a typical field's square


@dataclass(frozen=True)
class Objective:
    goal: Goal
    cooling: Callable[[Run, Iterations], None] | None = None  # how the default solver pursues it; None: as it is

    def search(self, run: Run, solver: Solver) -> None:
        if not isinstance(solver, Cooling):
            solver.search(run)
            return
        try:
            if self.cooling is None or (self.goal.cost is not None and can_scan(run.instance)):
                solver.search(run)
            else:
                self.cooling(run, Iterations(run, solver.precision))
                finish_exactly(run)
        except Stop as stop:
            if stop.status is Status.DIVERGED:
                finish_exactly(run)
            raise


def _seek_fewest_errors(run: Run, iterations: Iterations) -> None:
    """With a floor, a row can be given up at a fixed price."""
    aims = [Aim(Channel(floor=floor), caution=_CAUTION_WITH_A_FLOOR) for floor in _FLOORS]
    try_aims(run, iterations, [*aims, CAUTIOUS], win_rows_back)


def _seek_least_distance(run: Run, iterations: Iterations) -> None:
    """With a blur, a violation costs the square of its distance."""
    aims = [Aim(Channel(blur=blur * run.properties.scale**2)) for blur in _BLURS]
    try_aims(run, iterations, [*aims, CAUTIOUS], shorten_distance)


_OBJECTIVES = {
    objective.goal.name: objective
    for objective in (
        Objective(Goal("satisfy", lambda v: (v.violations,), True, Cost.ERRORS, needs_every_row=True)),
        Objective(Goal("margin", lambda v: (-v.margin, v.violations), False, Cost.LACK_OF_MARGIN), seek_margin),
        Objective(Goal("errors", lambda v: (v.violations, v.distance), True, Cost.ERRORS), _seek_fewest_errors),
        Objective(Goal("distance", lambda v: (v.distance, v.violations), True, Cost.DISTANCE), _seek_least_distance),
        Objective(Goal("teacher", lambda v: (v.violations,), ends_when_solved=False), learn_teacher),
    )
}
OBJECTIVES: tuple[str, ...] = tuple(_OBJECTIVES)
# The classifier's. The verifier knows no intercept, so only the solution's weights and magnetizations are of use.
TEACHER_WITH_AN_INTERCEPT = replace(_OBJECTIVES["teacher"], cooling=partial(learn_teacher, fit_intercept=True))


def usual_objective(solver: Solver, *, is_noisy: bool) -> str:
    """Under noise even the teacher violates rows, so there is no use in seeking a solution."""
    return "teacher" if is_noisy and isinstance(solver, Cooling | FunctionSolver) else "satisfy"


def checked_objective(name: object, solver: Solver) -> Objective:
    """The objective of that name, if the solver can serve it. A user's function serves all: its weights are scored."""
    objective = name if isinstance(name, Objective) else _OBJECTIVES[checks.choice("objective", name, OBJECTIVES)]
    if objective.cooling is not None and not isinstance(solver, Cooling | FunctionSolver):
        raise UnsupportedError(
            f"{type(solver).__name__} only seeks weights that satisfy every row: "
            f"for the objective {objective.goal.name!r} use the default solver"
        )
    return objective
