"""What a search for a collision returns."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from binperc.model.support.arrays import Floats
from binperc.solvers.solution import SearchResult, Status, counted, effort_of

if TYPE_CHECKING:
    import pandas as pd

_EXPLANATIONS = {
    Status.SOLVED: "the verifier passed the pair on the original patterns",
    Status.INFEASIBLE: "no collision exists, as a search of all weights proved: raise the overlap, or lower alpha",
    Status.UNSOLVED: "your attack returned no pair that the verifier passes",
}


@dataclass(frozen=True, eq=False, kw_only=True, repr=False)
class Collision(SearchResult):
    """The end of a search. If it is not `solved`, `first` and `second` are the best pair that was seen.

    The verifier computes `overlap`, and `violations`: the number of rows whose two fields don't share a label. If
    the search gave no pair at all, the two are a stand-in that never counts as a collision.
    """

    overlap: float
    conflict: tuple[int, ...]  # if infeasible: a row that has no label whatever the weights; counted from 0
    first: Floats
    second: Floats
    trace: "pd.DataFrame | None"

    @property
    def timed_out(self) -> bool:
        return self.status is Status.TIME_LIMIT

    @property
    def explanation(self) -> str:
        """Why the search stopped, and what to try."""
        if self.conflict:
            return f"row {self.conflict[0]} (counted from 0) is empty and on an edge, so it has no label: remove it"
        return self.advice or _EXPLANATIONS.get(self.status, self.status.explanation)

    def __str__(self) -> str:
        effort = effort_of(self)
        if self.solved:
            return f"collision found and verified at overlap {self.overlap:.6g} ({effort})"
        best = f"{counted(self.violations, 'row')} violated at overlap {self.overlap:.6g}"
        return f"no collision found: {best} ({effort}); {self.explanation}"
