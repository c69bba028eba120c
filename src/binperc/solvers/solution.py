"""What a solver returns."""

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass
from enum import StrEnum
from typing import TYPE_CHECKING

from binperc.support.arrays import Floats

if TYPE_CHECKING:
    import pandas as pd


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
    explanation: str  # why the run stopped, and what to try
    weights: Floats
    violations: int
    conflict: tuple[int, ...]  # if infeasible: a row that no weights meet, or two that contradict; counted from 0
    timed_out: bool  # the status says so too, unless the weights that were found by then are a solution
    optimal: bool  # whether it is proved that no weights have a better score
    iterations: int
    seconds: float
    precision: str | None  # "int8" or "float": the kernel that message passing used, if it ran
    device: str  # "cpu" or "gpu": the one that read the matrix
    measures: dict[str, float]  # what else the solver can tell
    trace: "pd.DataFrame | None"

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

    magnetizations: Floats  # the last ones; the weights, for a solver that has none
    objective: str
    margin: float  # the least depth of a field in its allowed set; negative outside
    distance: float  # Stojnic's ξ: the norm of the fields' distances from their allowed sets, over √N

    @property
    def noise(self) -> float:
        """The probability that a label was flipped, as the objective "teacher" has learned it. Else NaN."""
        return self.measures.get("learned_noise", math.nan)

    @property
    def field_noise(self) -> float:
        """Likewise, the standard deviation of a Gaussian in the teacher's fields."""
        return self.measures.get("learned_field_noise", math.nan)

    def __str__(self) -> str:
        effort = effort_of(self)
        violated = f"{counted(self.violations, 'row')} violated"
        if not (self.solved or self.violations) and self.status is Status.UNSOLVED:
            violated += ", but the weights miss the norm"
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
    path += " on the GPU" if result.device == "gpu" else ""
    return f"{counted(result.iterations, 'iteration')}{path}, {result.seconds:.2f} s"


def counted(count: int, noun: str) -> str:
    return f"1 {noun}" if count == 1 else f"{count:,} {noun}s"
