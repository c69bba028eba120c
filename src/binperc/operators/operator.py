"""The matrix at work: all that the verifier, message passing and the repair may ask of it."""

from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from typing import Self

import numpy as np

from binperc.operators.columns import ScaledColumns
from binperc.operators.floats.directions import Split, split_directions
from binperc.operators.floats.passes import FloatPasses
from binperc.operators.int8.matrix import Int8Matrix
from binperc.operators.int8.passes import Int8Passes, top_singular_value
from binperc.operators.passes import Passes
from binperc.operators.patterns import Patterns, exact_products
from binperc.operators.properties import MatrixProperties, matrix_properties
from binperc.support.arrays import Floats, Indices, Matrix, read_only
from binperc.support.threads import Threads, row_blocks

_FIRST_STEP_ENTRIES, _MOST_STEP_ENTRIES = 2**18, 2**23  # the steps double: most readers stop in the first rows


class Operator:
    """On the CPU, with up to `threads` threads. It keeps the copies that it makes, until its `with` block ends.

    Making a copy calls `check_time` now and then. Exact sums never do, since weights are verified after a time-out.
    """

    def __init__(
        self, patterns: Patterns, threads: int | None = None, check_time: Callable[[], None] = lambda: None
    ) -> None:
        self._patterns, self._check_time = patterns, check_time
        self._p, self._n = patterns.shape
        self._threads = Threads(threads, self._p * self._n)
        self._shares = self._threads.shares(self._p, self._n)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._threads.close()

    @cached_property
    def properties(self) -> MatrixProperties:
        return matrix_properties(self._patterns)

    # The original entries.

    def rows(self, indices: Sequence[int]) -> Matrix:
        """At least one."""
        return read_only(np.concatenate([self._patterns.rows(slice(row, row + 1)) for row in indices]))

    def exact_sums(self, weights: Floats) -> Floats:
        """w·x for each row, as `exact_products` sums it. For several vectors, a line of sums for each."""
        if weights.ndim > 1:
            return np.stack([self.exact_sums(vector) for vector in weights])
        return self._sums(self._shares, lambda _, values: exact_products(values, weights))

    def exact_sums_in_steps(self, weights: Floats) -> Iterator[tuple[slice, Floats]]:
        """Some rows and their `exact_sums`, in order, for a reader that may stop early."""
        start, entries = 0, _FIRST_STEP_ENTRIES
        while start < self._p:
            blocks = row_blocks(slice(start, self._p), self._n, entries=entries)[: self._threads.count]
            yield slice(start, blocks[-1].stop), self._sums(blocks, lambda _, values: exact_products(values, weights))
            start, entries = blocks[-1].stop, min(2 * entries, _MOST_STEP_ENTRIES)

    def sums_and_columns(self, weights: Floats, indices: Indices) -> tuple[Floats, ScaledColumns]:
        """`exact_sums`, and from the same reading the columns that a local search may flip."""
        columns = ScaledColumns(self._p, indices)

        def read(rows: slice, values: Matrix) -> Floats:
            sums = exact_products(values, weights)
            columns.fill(rows, values)
            return sums

        return self._sums(self._shares, read), columns

    def all_columns(self) -> ScaledColumns:
        columns = ScaledColumns(self._p, np.arange(self._n))

        def fetch(rows: slice) -> None:
            self._check_time()
            self._patterns.visit(rows, columns.fill)

        self._threads.map(fetch, self._shares)
        return columns

    def _sums(self, blocks: list[slice], read: Callable[[slice, Matrix], Floats]) -> Floats:
        parts = self._threads.map(lambda rows: self._patterns.visit(rows, read), blocks)
        return np.concatenate([np.empty(0), *(sums for part in parts for sums in part)])

    # Copies for message passing.

    def int8_passes(self, vectors: int) -> Passes:
        return Int8Passes(self._int8, vectors)

    def float_passes(self, vectors: int, *, split: bool) -> Passes:
        """If `split`, the rows are scaled to one size, and the strong directions are taken out."""
        matrix = self.split if split else self._patterns.stored(self._threads).matrix
        return FloatPasses(matrix, self.properties.row_sizes, self._threads, vectors)

    @cached_property
    def top_singular_value(self) -> float:
        """In units of a Gaussian matrix's."""
        return self.properties.top_singular_value or top_singular_value(self._int8)

    @cached_property
    def split(self) -> Split:
        return split_directions(self._patterns, self.properties.row_sizes, self._check_time)

    @cached_property
    def _int8(self) -> Int8Matrix:
        return Int8Matrix(self._patterns, self.properties.scale, self._threads, self._check_time)
