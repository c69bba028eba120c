"""What the objectives for one vector of weights share."""

from collections.abc import Iterator
from typing import ClassVar

import numpy as np

from binperc.model.instance import Instance, alphabet_of
from binperc.model.verifier import Verdict, judge
from binperc.solvers.conflicts import conflicts
from binperc.solvers.exact.finish import finish_exactly
from binperc.solvers.exact.scan import Cost
from binperc.solvers.run import Objective, Run, Solver, Stop
from binperc.solvers.solution import Solution, Status
from binperc.support.arrays import Floats


class OneVectorObjective(Objective):
    cost: ClassVar[Cost | None] = None  # the first entry of the rank, if a search of all weights can minimise it

    def judge(self, instance: Instance, weights: Floats, sums: Floats) -> Verdict:
        return judge(instance, weights, sums)

    def rank(self, verdict: Verdict) -> tuple[float, ...]:
        return (verdict.violations,)

    def rule_out(self, run: Run) -> None:
        if self.needs_every_row and (conflict := next(conflicts(run.instance, run.operator.properties), ())):
            raise Stop(Status.INFEASIBLE, conflict)

    def finish_exactly(self, run: Run) -> None:
        finish_exactly(run, self.cost)

    def stand_ins(self, run: Run) -> Iterator[Floats]:
        """The later ones drive the first row to an extreme."""
        yield run.alphabet.random(run.random, run.instance.n)
        for row in run.alphabet.largest * np.sign(run.instance.rows(0, 1)):
            yield from (run.alphabet.nearest(row), run.alphabet.nearest(-row))

    def checked_answer(self, answer: object, instance: Instance) -> Floats:
        return alphabet_of(instance).checked("the solver's weights", answer, instance.n)

    def explain(self, run: Run, solver: Solver, solution: Solution) -> str:
        """Why the run stopped, and what to try."""
        is_finished = solution.solved and self.ends_when_solved
        if not (solution.solved or solution.weights.any()):
            return "w = 0 has the best score that was found, though it violates rows: give the instance a norm"
        if solution.optimal and not is_finished:
            return Status.OPTIMAL.explanation
        if solution.timed_out:
            return "the time ran out, and these are the best weights so far: raise the time limit for better ones"
        if solution.status is Status.UNSOLVED:
            return "these are your solver's weights or, if it returned none, random ones"
        if solution.status in (Status.MAX_ITERATIONS, Status.SOLVED) and not is_finished:
            return "these are the best weights that the search found; better ones may exist"
        return solution.status.explanation
