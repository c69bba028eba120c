"""The objectives of `solve` by their names."""

from binperc.solvers.objectives.distance import LeastDistance
from binperc.solvers.objectives.errors import FewestErrors
from binperc.solvers.objectives.margin import LargestMargin
from binperc.solvers.objectives.one_vector import OneVectorObjective
from binperc.solvers.objectives.satisfy import Satisfy
from binperc.solvers.objectives.teacher import Teacher
from binperc.solvers.run import Solver
from binperc.support import checks

OBJECTIVES = {each.name: each for each in (Satisfy(), LargestMargin(), FewestErrors(), LeastDistance(), Teacher())}


def as_objective(objective: object) -> OneVectorObjective:
    if isinstance(objective, OneVectorObjective):
        return objective
    return OBJECTIVES[checks.choice("objective", objective, tuple(OBJECTIVES))]


def usual_objective(solver: Solver, *, is_noisy: bool) -> OneVectorObjective:
    """Under noise even the teacher violates rows, so there is no use in seeking a solution."""
    return Teacher() if is_noisy and solver.serves(Teacher()) else Satisfy()
