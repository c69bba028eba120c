"""What a search for a collision returns."""

from dataclasses import dataclass

from binperc.solvers.solution import SearchResult, counted, effort_of
from binperc.support.arrays import Floats


@dataclass(frozen=True, eq=False, kw_only=True, repr=False)
class Collision(SearchResult):
    """The end of a search. If it is not `solved`, `first` and `second` are the best pair that was seen.

    The verifier computes `overlap`, and `violations`: the number of rows whose two fields don't share a label. If
    the search gave no pair at all, the two are a stand-in that never counts as a collision.
    """

    overlap: float

    @property
    def first(self) -> Floats:
        return self.weights[0, :]

    @property
    def second(self) -> Floats:
        return self.weights[1, :]

    def __str__(self) -> str:
        effort = effort_of(self)
        if self.solved:
            return f"collision found and verified at overlap {self.overlap:.6g} ({effort})"
        best = f"{counted(self.violations, 'row')} violated at overlap {self.overlap:.6g}"
        return f"no collision found: {best} ({effort}); {self.explanation}"
