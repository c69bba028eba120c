"""The pairs that a search has seen. Only the verifier can end it as solved."""

from typing import NamedTuple

import numpy as np

from binperc.model.collisions import PairVerdict, allowed_differences, judge_pair, pair_sums
from binperc.model.support.arrays import Floats, read_only, signs
from binperc.solvers.advice import is_far_off
from binperc.solvers.collisions.result import Collision
from binperc.solvers.run import Run, Stop
from binperc.solvers.solution import Status


class CheckedPair(NamedTuple):
    pair: Floats  # a row for each vector
    sums: Floats  # w·x, for each vector and row
    verdict: PairVerdict

    @property
    def rank(self) -> tuple[bool, int, float]:
        """The lowest is the best."""
        return not self.verdict.far_enough, self.verdict.violations, self.verdict.distance


class PairRun:
    """`run` keeps the budget, the clock and the random stream."""

    def __init__(self, run: Run, overlap: float) -> None:
        self.run, self.overlap = run, overlap
        self.differences = allowed_differences(run.instance, overlap)
        self._best: CheckedPair | None = None

    def checkpoint(self, pair: Floats) -> CheckedPair:
        """Keep the pair if it is the best, and stop if it is a collision."""
        checked = self._checked(pair)
        if self._best is None or checked.rank < self._best.rank:
            self._best = checked
        if checked.verdict.solved:
            raise Stop(Status.SOLVED)
        return checked

    def random_pair(self) -> Floats:
        """One that is just far enough apart."""
        first = signs(self.run.random.normal(size=self.run.instance.n))
        differs = self.run.random.permutation(len(first)) < self.differences.start
        return np.stack([first, np.where(differs, -first, first)])

    def finish(self, status: Status, conflict: tuple[int, ...] = (), *, had_usual_budget: bool = False) -> Collision:
        run, best, advice = self.run, self._best or self._stand_in(), ""
        if not self.differences:
            advice = "no collision exists: for an even activation and an odd N, |overlap| is at least 1/N"
        elif had_usual_budget and is_far_off(best.verdict.violations, run.instance.p):
            advice = "more iterations seldom mend so many rows: raise the overlap, or lower alpha"
        return Collision(
            status=status,
            overlap=best.verdict.overlap,
            violations=best.verdict.violations,
            iterations=run.iterations,
            seconds=run.seconds,
            precision=run.precision,
            conflict=conflict,
            advice=advice,
            first=read_only(best.pair[0].copy()),
            second=read_only(best.pair[1].copy()),
            trace=run.trace_table(),
        )

    def _checked(self, pair: Floats) -> CheckedPair:
        sums = pair_sums(self.run.instance, pair, self.run.threads)
        return CheckedPair(pair, sums, judge_pair(self.run.instance, pair, sums, self.overlap))

    def _stand_in(self) -> CheckedPair:
        """Luck is no success, so a random pair that passes gives way to one vector twice."""
        random = self._checked(self.random_pair())
        return self._checked(random.pair[[0, 0]]) if random.verdict.solved else random
