"""Where an instance's matrix lives: in memory, or in the seeds from which it is redrawn."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, TypeVar

import numpy as np
from numpy.typing import NDArray

from binperc.operators.moments import Moments
from binperc.operators.rounding import sum_rounding
from binperc.support import checks, streams
from binperc.support.arrays import Floats, Indices, Matrix, read_only
from binperc.support.compiled import compiled_sums
from binperc.support.threads import Threads, row_blocks

PatternKind = Literal["gaussian", "binary"]
PATTERN_KINDS: tuple[PatternKind, ...] = ("gaussian", "binary")

_Result = TypeVar("_Result")
_MOST_EXACT_WEIGHT = 2**28  # Σ|w|; a drawn entry has 24 bits, and a float 53
_ENTRIES_AT_A_TIME = 2**17  # these rows stay in the cache until they are used


class Patterns(ABC):
    """A matrix that can be read row by row."""

    most_rounding: float = 0.0  # no row's `sum_rounding` is larger
    has_standard_entries: bool = False  # whether they are known to be independent, of mean 0 and variance 1
    known_moments: Moments | None = None
    largest_entry: float = streams.LARGEST_NORMAL  # none is larger in size
    is_redrawn = False  # so that a few columns cost far less than whole rows

    @property
    @abstractmethod
    def shape(self) -> tuple[int, int]: ...

    @abstractmethod
    def rows(self, rows: slice) -> Matrix: ...

    @abstractmethod
    def visit(self, rows: slice, use: Callable[[slice, Matrix], _Result]) -> list[_Result]:
        """Call `use(some rows, their values)` until all of `rows` are seen. It must not keep the values."""

    @abstractmethod
    def stored(self, threads: Threads) -> "StoredPatterns":
        """The same entries, in memory."""

    def rounding(self, rows: Indices) -> Floats:
        """The `sum_rounding` of some rows."""
        return np.zeros(len(rows))

    def columns(self, rows: slice, indices: Indices) -> Matrix:
        return self.rows(rows).take(indices, axis=1)

    def sums_exactly(self, weights: Floats) -> bool:
        """Whether w·x is known to be the same in any order."""
        return False


@dataclass(frozen=True, eq=False)
class StoredPatterns(Patterns):
    matrix: Matrix  # C-ordered and read-only
    most_rounding: float = math.inf
    has_standard_entries: bool = False
    known_moments: Moments | None = None
    largest_entry: float = streams.LARGEST_NORMAL

    def rounding(self, rows: Indices) -> Floats:
        """Each row is read once at most."""
        if self.most_rounding == 0:
            return np.zeros(len(rows))
        known = self._known_rounding
        missing = np.unique(rows[np.isnan(known[rows])])
        for block in row_blocks(slice(0, len(missing)), self.shape[1], entries=_ENTRIES_AT_A_TIME):
            known[missing[block]] = sum_rounding(self.matrix[missing[block]].astype(np.float64))
        return known[rows]

    @cached_property
    def _known_rounding(self) -> Floats:
        return np.full(len(self.matrix), np.nan)

    @property
    def shape(self) -> tuple[int, int]:
        return self.matrix.shape[0], self.matrix.shape[1]

    def rows(self, rows: slice) -> Matrix:
        return self.matrix[rows]

    def visit(self, rows: slice, use: Callable[[slice, Matrix], _Result]) -> list[_Result]:
        blocks = row_blocks(rows, self.shape[1], entries=_ENTRIES_AT_A_TIME)
        return [use(block, self.matrix[block]) for block in blocks]

    def stored(self, threads: Threads) -> "StoredPatterns":
        return self


@dataclass(frozen=True, eq=False)
class DrawnPatterns(Patterns):
    """The entries have few bits, so their sums are exact."""

    keys: NDArray[np.uint64]  # each row's stream
    n: int
    kind: PatternKind
    has_standard_entries = is_redrawn = True

    @property
    def is_gaussian(self) -> bool:
        return self.kind == "gaussian"

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.keys), self.n

    def rows(self, rows: slice) -> Matrix:
        out = np.empty((rows.stop - rows.start, self.n), np.float32)
        self.fill(rows, out)
        return out

    def fill(self, rows: slice, out: streams.Singles) -> None:
        streams.fill_rows(out, self.keys[rows], rows.start, gaussian=self.is_gaussian)

    def columns(self, rows: slice, indices: Indices) -> Matrix:
        out = np.empty((rows.stop - rows.start, len(indices)), np.float32)
        streams.fill_columns(out, self.keys[rows], rows.start, self.n, indices, gaussian=self.is_gaussian)
        return read_only(out)

    def sums_exactly(self, weights: Floats) -> bool:
        return bool(np.array_equal(weights, np.rint(weights)) and np.abs(weights).sum() < _MOST_EXACT_WEIGHT)

    def visit(self, rows: slice, use: Callable[[slice, Matrix], _Result]) -> list[_Result]:
        blocks = row_blocks(rows, self.n, entries=_ENTRIES_AT_A_TIME)
        buffer = np.empty((blocks[0].stop - blocks[0].start if blocks else 0, self.n), np.float32)
        results = []
        for block in blocks:
            values = buffer[: block.stop - block.start]
            self.fill(block, values)
            values.flags.writeable = False  # the type of stored rows, so that kernels compile once
            results.append(use(block, values))
        return results

    def stored(self, threads: Threads) -> StoredPatterns:
        size, remedy = 4 * math.prod(self.shape), "reduce n, or solve with precision='int8'"
        checks.fits_in_memory("the patterns in float32", size, remedy)
        matrix = np.empty(self.shape, np.float32)
        threads.map(lambda rows: self.fill(rows, matrix[rows]), threads.shares(*self.shape))
        matrix.flags.writeable = False
        return StoredPatterns(matrix, self.most_rounding, self.has_standard_entries)


@compiled_sums
def exact_products(matrix: Matrix, weights: Floats) -> Floats:
    """w·x for each row, summed in float64: exactly, for integer data and for patterns that we drew.

    Unlike BLAS, it sums a row in one order, however many threads share the rows.
    """
    out, last = np.empty(len(matrix) + 3), len(matrix) - 1
    for first in range(0, len(matrix), 4):  # memory delivers four rows at once faster than one after the other
        a, b = matrix[first], matrix[min(first + 1, last)]
        c, d = matrix[min(first + 2, last)], matrix[min(first + 3, last)]
        of_a = of_b = of_c = of_d = 0.0
        for i in range(len(weights)):
            of_a += a[i] * weights[i]
            of_b += b[i] * weights[i]
            of_c += c[i] * weights[i]
            of_d += d[i] * weights[i]
        out[first], out[first + 1], out[first + 2], out[first + 3] = of_a, of_b, of_c, of_d
    return out[: len(matrix)]
