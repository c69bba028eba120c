"""A collision as an objective: the pair is cooled together, and each vector is repaired on the labels they share."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import Any, cast

import numpy as np

from binperc.errors import InputError
from binperc.model.activations import depth_in_positive_set
from binperc.model.alphabet import BINARY, Decision
from binperc.model.collisions import PairVerdict, allowed_differences, checked_pair, judge_pair, relabelled
from binperc.model.instance import Instance, fields_from_sums
from binperc.model.verifier import Verdict, margins_from_sums
from binperc.solvers.advice import is_far_off
from binperc.solvers.collisions.agreement import Agreement
from binperc.solvers.collisions.exact import finish_exactly
from binperc.solvers.collisions.result import Collision
from binperc.solvers.collisions.sites import PairSites, from_each_vector
from binperc.solvers.driver import Driver
from binperc.solvers.local_search.repair import repair
from binperc.solvers.local_search.tabu import Apart
from binperc.solvers.message_passing.amp import faint_random_fields
from binperc.solvers.objectives.satisfy import Satisfy
from binperc.solvers.run import Objective, Run, Solver, Stop
from binperc.solvers.sites.signs import SOFTENED_WEIGHT
from binperc.solvers.solution import Status
from binperc.support.arrays import Floats, signs

# A cooling leaves about 16 weights undecided, so it can't tell apart two vectors that differ in fewer.
_OTHER_COUNTS, _WORTH_ANOTHER_COUNT = (100, 50, 25, 12), 1.5  # of sites; each at least this many times the fewest
_FEW_DIFFERENCES = 32  # so few may not flip in the repair, or it would mend all rows by merging the two vectors

_EXPLANATIONS = {
    Status.SOLVED: "the verifier passed the pair on the original patterns",
    Status.INFEASIBLE: "no collision exists, as a search of all weights proved: raise the overlap, or lower alpha",
    Status.UNSOLVED: "your attack returned no pair that the verifier passes",
}


@dataclass(frozen=True)
class Collide(Objective):
    overlap: float  # the most that the pair may have
    name, vectors, needs_every_row = "collision", 2, True

    @property
    def arguments(self) -> dict[str, float]:
        return {"overlap": self.overlap}

    def judge(self, instance: Instance, weights: Floats, sums: Floats) -> Verdict:
        return judge_pair(instance, weights, sums, self.overlap)

    def rank(self, verdict: Verdict) -> tuple[float, ...]:
        return not cast("PairVerdict", verdict).far_enough, verdict.violations, verdict.distance

    def rule_out(self, run: Run) -> None:
        if (conflict := _rows_without_a_label(run)[:1]) or not self._differences(run):
            raise Stop(Status.INFEASIBLE, conflict)

    def pursue(self, run: Run, precision: str) -> None:
        """Several numbers of differences get the first, short schedule, and the better half of them the next."""
        driver, n = Driver(run, precision, Agreement(run.instance, run.operator.properties)), run.instance.n
        start = 0.0 if run.start is None else BINARY.field_for(run.start.clip(-SOFTENED_WEIGHT, SOFTENED_WEIGHT))
        counts = _counts_to_try(self._differences(run).start, n)
        for length in driver.lengths():
            ranks = {}
            for count in counts:
                if run.left:
                    fields = from_each_vector(start + np.stack([faint_random_fields(run), faint_random_fields(run)]))
                    mend, sites = partial(self._repair, count), PairSites(count, n)
                    ranks[count] = driver.attempt(min(length, run.left), mend, fields=fields, sites=sites).score
            counts, start = sorted(ranks, key=ranks.__getitem__)[: max(len(counts) // 2, 1)], 0.0

    def _repair(self, differences: int, run: Run, decision: Decision, flips: int) -> tuple[float, ...]:
        """One vector after the other. Returns the best pair's rank."""
        seen, (pair, certainties, _) = [run.checkpoint(decision.weights)], decision
        if differences <= min(_FEW_DIFFERENCES, run.instance.n / 4):
            certainties[:, pair[0] != pair[1]] = np.inf
        for moving in 0, 1:
            # The first vector is asked for each row's likelier label, and the second for the first's.
            labels = _likelier_labels(run.instance, seen[-1].sums if moving == 0 else seen[-1].sums[:1])
            side = run.side_run(relabelled(run.instance, labels), Satisfy())
            apart = Apart(pair[1 - moving], range(differences, self._differences(run).stop))
            with suppress(Stop):  # it was solved, or the time is up: either way it has its best weights
                repair(side, Decision(pair[moving], certainties[moving]), flips, apart)
            assert side.best is not None
            pair[moving] = side.best.weights
            seen.append(run.checkpoint(pair))
            run.clock.check()
        return min(self.rank(checked.verdict) for checked in seen)

    def finish_exactly(self, run: Run) -> None:
        finish_exactly(run, self._differences(run))

    def stand_ins(self, run: Run) -> Iterator[Floats]:
        """A pair that is just far enough apart, and then one vector twice."""
        first = run.alphabet.random(run.random, run.instance.n)
        differs = run.random.permutation(len(first)) < self._differences(run).start
        yield np.stack([first, np.where(differs, -first, first)])
        yield np.stack([first, first])

    def checked_answer(self, answer: object, instance: Instance) -> Floats:
        return checked_pair(*two_vectors("what an attack returns", answer), instance.n)

    def explain(self, run: Run, solver: Solver, collision: Collision) -> str:
        """Why the search stopped, and what to try."""
        if collision.conflict:
            row = collision.conflict[0]
            return f"row {row} (counted from 0) is empty and on an edge, so it has no label: remove it"
        if not self._differences(run):
            return "no collision exists: for an even activation and an odd N, |overlap| is at least 1/N"
        if collision.status is Status.MAX_ITERATIONS and is_far_off(run, solver, collision.violations):
            return "more iterations seldom mend so many rows: raise the overlap, or lower alpha"
        return _EXPLANATIONS.get(collision.status, collision.status.explanation)

    def _differences(self, run: Run) -> range:
        return allowed_differences(run.instance, self.overlap)


def two_vectors(name: str, pair: Any) -> tuple[object, object]:
    try:
        first, second = pair
    except (TypeError, ValueError):
        raise InputError(f"{name} must be two vectors, each with a value for each column of the instance") from None
    return first, second


def _counts_to_try(fewest: int, n: int) -> list[int]:
    """Numbers of differing sites. The least allowed is the easiest, unless it is too few to cool."""
    others = [count for count in _OTHER_COUNTS if _WORTH_ANOTHER_COUNT * fewest <= count <= n / 2]
    return others if _OTHER_COUNTS[-1] in others else [*others, fewest]


def _likelier_labels(instance: Instance, sums: Floats) -> Floats:
    """For each row, the label of the field that lies furthest from an edge. `sums` has a line for each vector."""
    fields = (fields_from_sums(instance, each, slice(None)) for each in sums)
    return signs(np.sum([depth_in_positive_set(instance.activation, each) for each in fields], axis=0))


def _rows_without_a_label(run: Run) -> tuple[int, ...]:
    """Rows of zeros whose field lies on an edge."""
    instance = run.instance
    is_on_an_edge = margins_from_sums(relabelled(instance, np.ones(instance.p)), np.zeros(instance.p)) == 0
    suspects = np.flatnonzero(run.operator.properties.empty_rows & is_on_an_edge).tolist()
    return tuple(row for row in suspects if not instance.rows(row, row + 1).any())
