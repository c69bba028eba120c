"""The patterns rounded to a byte an entry, wherever they are kept."""

from abc import ABC, abstractmethod
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from binperc.errors import TooLargeError
from binperc.operators.passes import Table
from binperc.support.arrays import Floats, Indices
from binperc.support.compiled import inlined

_CLIP = 4.0  # standard deviations
LEVELS = 127
ROUNDING_VARIANCE = (_CLIP / LEVELS) ** 2 / 12  # of an entry, in units of the entries' mean square


class Step(NamedTuple):
    """What `row_answers` reads and writes in one pass."""

    units: Floats  # of each vector's integer sums
    variances: Floats
    products: Floats  # A m; the sums are added to it
    messages: Floats  # as `Rows.tabulate` gives them


class Int8Matrix(ABC):
    """`scale` is the entries' root mean square, and `unit` the size of one step."""

    def __init__(self, shape: tuple[int, int], scale: float) -> None:
        self.shape, self.scale, self.unit = shape, scale, scale * _CLIP / LEVELS

    def new_vectors(self, count: int) -> NDArray[np.int16]:
        """Zeros, to be filled for `walk` with values that would fit int8. There may be spare columns."""
        return np.zeros((count, self.shape[1]), np.int16)

    @abstractmethod
    def walk(self, vectors: NDArray[np.int16], table: Table, step: Step) -> NDArray[np.int64]:
        """Multiply each row by the vectors, let `row_answers` find its factors, and sum factor × row.

        The sums have as many columns as the vectors.
        """

    @abstractmethod
    def copy_of(self, columns: Indices) -> "Int8Matrix": ...

    def part(self, columns: Indices) -> "Int8Matrix":
        """Some columns. Without room for a copy it reads on in this matrix, which gives the same integers."""
        try:
            return self.copy_of(columns)
        except TooLargeError:
            return _Masked(self, columns)


class _Masked(Int8Matrix):
    def __init__(self, whole: Int8Matrix, columns: Indices) -> None:
        super().__init__((whole.shape[0], len(columns)), whole.scale)
        self._whole, self._columns = whole, columns

    def walk(self, vectors: NDArray[np.int16], table: Table, step: Step) -> NDArray[np.int64]:
        spread = self._whole.new_vectors(len(vectors))
        spread[:, self._columns] = vectors
        return self._whole.walk(spread, table, step).take(self._columns, axis=1)

    def copy_of(self, columns: Indices) -> Int8Matrix:
        return self._whole.copy_of(self._columns[columns])


@inlined
def rounded(steps: float) -> np.int32:
    """An entry, given in steps."""
    levels = np.float32(LEVELS)
    return np.int32(np.rint(min(max(np.float32(steps), -levels), levels)))
