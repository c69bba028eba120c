"""What message passing asks of the matrix, and what the matrix asks of the rows in turn.

With A = X/√N, a pass takes k vectors of means m and variances v to the rows, as A m and V = A²v. The rows answer with
g and its slope g′, and the pass returns Aᵀg and Λ = −(A²)ᵀg′. Arrays have a line for each vector, and a single column
where all weights or rows share one value.
"""

from collections.abc import Callable
from typing import Any, NamedTuple, Protocol

from binperc.support.arrays import Floats


class WeightSizes(NamedTuple):
    mean_square: float = 1.0  # rounding the matrix moves a field in proportion to its root
    least_variance: float = 1.0  # of the sum of all weights: that of one which can't decide between two neighbours


SIGNS = WeightSizes()


class Table(NamedTuple):
    """The rows' answer as compiled code, which a pass can call while a row is in the cache."""

    slopes: Callable[..., None]  # an `inlined` function of (inputs, row, ω, g, g′) that fills the row's g and g′
    inputs: tuple[Any, ...]
    largest: float  # g is cut off at this size


class Rows(Protocol):
    """The rows' side of a pass."""

    kept: float  # the share of the last messages that damping keeps

    def answer(self, products: Floats, variances: Floats) -> tuple[Floats, Floats]:
        """g and g′, given A m and each row's V."""

    def tabulate(self, variances: Floats) -> tuple[Table, Floats]:
        """The same for any A m, where all rows share one V.

        The array holds each row's offset, ω, g and g′. The pass sets ω = A m − V g − offset, and then g and g′.
        """


class Passes(Protocol):
    precision: str

    def pass_through(self, means: Floats, squares: Floats, rows: Rows) -> tuple[Floats, Floats]:
        """Aᵀg and Λ, for weights with these means and mean squares."""

    def reset(self) -> None:
        """Forget the passes so far."""
