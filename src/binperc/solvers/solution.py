"""What a solver returns."""

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass
from enum import StrEnum
from typing import TYPE_CHECKING

from binperc.model.support.arrays import Floats

if TYPE_CHECKING:
    import pandas as pd

_FEW_WRONG_WEIGHTS = 0.5  # if fewer are expected, most likely none is
_NOTHING_LEARNED = 0.35  # a share of wrong weights; a coin gets 0.5


class Status(StrEnum):
    """Why a run stopped. Later releases may add members."""

    SOLVED = "solved"
    MAX_ITERATIONS = "max-iterations"
    TIME_LIMIT = "time-limit"
    CONVERGED = "converged"
    DIVERGED = "diverged"
    INFEASIBLE = "infeasible"
    UNSOLVED = "unsolved"
    OPTIMAL = "optimal"

    @property
    def explanation(self) -> str:
        """What happened, and what to try."""
        return _EXPLANATIONS[self]


_EXPLANATIONS = {
    Status.SOLVED: "the verifier passed the weights on the original patterns",
    Status.MAX_ITERATIONS: "the iterations ran out: allow more, try another seed, or lower alpha",
    Status.TIME_LIMIT: "the time ran out: raise the time limit",
    Status.CONVERGED: "the messages settled on something that is not a solution: try the default solver",
    Status.DIVERGED: "the messages overflowed: rescale the patterns so that the fields are of order 1",
    Status.INFEASIBLE: 'no solution exists, as a search of all weights proved: objective="errors" gives the best',
    Status.OPTIMAL: "no weights are better, as a search of all of them proved",
    Status.UNSOLVED: "your solver returned no weights that the verifier passes",
}


@dataclass(frozen=True, eq=False, kw_only=True, repr=False)
class SearchResult(ABC):
    """What the end of any search has. It is true or false as `solved` is."""

    status: Status
    violations: int
    iterations: int
    seconds: float
    precision: str | None  # "int8" or "float": the kernel that message passing used, if it ran
    advice: str = ""  # where the instance and the run allow better than the status's own explanation

    @property
    def solved(self) -> bool:
        return self.status is Status.SOLVED

    def __bool__(self) -> bool:
        return self.solved

    @abstractmethod
    def __str__(self) -> str:
        """The outcome in one line."""

    def __repr__(self) -> str:
        return f"<{self}>"


@dataclass(frozen=True, eq=False, kw_only=True, repr=False)
class Solution(SearchResult):
    """The end of a run. `weights` are the best of those checked along the way, by the objective's score.

    The verifier computes `violations`, `margin` and `distance` under every objective, and `solved` always means
    that no row is violated. If the solver gave no weights at all, they are a stand-in that never counts as a
    solution.
    """

    conflict: tuple[int, ...]  # if infeasible: a row that no weights meet, or two that contradict; counted from 0
    weights: Floats
    magnetizations: Floats  # the last ones; the weights, for a solver that has none
    trace: "pd.DataFrame | None"
    objective: str = "satisfy"
    margin: float = math.nan  # the least depth of a field in its allowed set; negative outside
    distance: float = math.nan  # Stojnic's ξ: the norm of the fields' distances from their allowed sets, over √N
    timed_out: bool = False  # the status says so too, unless the weights that were found by then are a solution
    optimal: bool = False  # whether it is proved that no weights have a better score
    noise: float = math.nan  # under the objective "teacher", the learned probability that a label was flipped
    field_noise: float = math.nan  # and the learned standard deviation of a Gaussian in the teacher's fields

    @property
    def explanation(self) -> str:
        """Why the run stopped, and what to try."""
        if len(self.conflict) == 1:
            return f"row {self.conflict[0]} (counted from 0) can't be met by any weights: correct or remove it"
        if self.conflict:
            first, second = self.conflict
            return f"rows {first} and {second} (counted from 0) contradict each other: correct or remove one"
        if self.objective == "satisfy":
            return self.advice or self.status.explanation
        if self.optimal and (self.objective == "margin" or not self.solved):
            return Status.OPTIMAL.explanation
        if self.timed_out:
            return "the time ran out, and these are the best weights so far: raise the time limit for better ones"
        if self.status is Status.UNSOLVED:
            return "these are your solver's weights or, if it returned none, random ones"
        if self.objective == "teacher" and not math.isnan(self.noise) and self.status is not Status.DIVERGED:
            return self._what_was_learned()
        if self.status is Status.MAX_ITERATIONS or (self.solved and self.objective == "margin"):
            return "these are the best weights that the search found; better ones may exist"
        return self.status.explanation

    def _what_was_learned(self) -> str:
        if self.status is Status.MAX_ITERATIONS:
            return "the messages did not settle, so these estimates are rough: allow more iterations"
        # The share that the magnetizations themselves expect.
        wrong = float(1 - abs(self.magnetizations).mean()) / 2
        if wrong * len(self.weights) < _FEW_WRONG_WEIGHTS:
            return "the messages settled on one teacher, with hardly a weight in doubt"
        doubt = f"about {wrong:.1%} of the weights may be wrong"
        if wrong > _NOTHING_LEARNED:
            doubt = f"about {wrong:.0%} of the weights may be wrong, so the labels say little about the noise"
        return f"the messages settled, but {doubt}: more rows would help"

    def __str__(self) -> str:
        effort = effort_of(self)
        violated = f"{counted(self.violations, 'row')} violated"
        if self.objective != "satisfy":
            found = "every row holds" if self.solved else violated
            if not math.isnan(self.noise):
                learned = f"learned noise {self.noise:.3f} and field noise {self.field_noise:.2f}"
                return f"{learned}; {found} ({effort}); {self.explanation}"
            return f"{found}, margin {self.margin:.4g}, distance {self.distance:.4g} ({effort}); {self.explanation}"
        if self.solved:
            return f"solved and verified ({effort})"
        return f"not solved: {violated} ({effort}); {self.explanation}"


def effort_of(result: SearchResult) -> str:
    path = f" in {result.precision}" if result.precision else ""
    return f"{counted(result.iterations, 'iteration')}{path}, {result.seconds:.2f} s"


def counted(count: int, noun: str) -> str:
    return f"1 {noun}" if count == 1 else f"{count:,} {noun}s"
