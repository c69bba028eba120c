"""The matrix at work: all that the verifier, message passing and the repair may ask of it."""

from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from typing import Self

import numpy as np

from binperc.operators.columns import ScaledColumns
from binperc.operators.floats.directions import Split, split_directions
from binperc.operators.floats.passes import FloatPasses
from binperc.operators.int8.matrix import Int8Matrix
from binperc.operators.int8.on_cpu import CpuMatrix
from binperc.operators.int8.passes import Int8Passes, top_singular_value
from binperc.operators.passes import SIGNS, Passes, WeightSizes
from binperc.operators.patterns import Patterns, exact_products
from binperc.operators.properties import MatrixProperties, matrix_properties
from binperc.support import checks
from binperc.support.arrays import Floats, Indices, Matrix, read_only
from binperc.support.threads import Threads, row_blocks

_FIRST_STEP_ENTRIES, _MOST_STEP_ENTRIES = 2**18, 2**23  # the steps double: most readers stop in the first rows
_FEW_CHANGES = 0.4  # of the weights; an entry that is drawn alone costs about twice as much as one of a whole row
_COLUMN_ENTRIES_AT_A_TIME = 2**16


class Operator:
    """On the CPU, with up to `threads` threads. It keeps the copies that it makes, until its `with` block ends.

    Making a copy calls `check_time` now and then. Exact sums never do, since weights are verified after a time-out.
    """

    device = "cpu"

    def __init__(
        self, patterns: Patterns, threads: int | None = None, check_time: Callable[[], None] = lambda: None
    ) -> None:
        self._patterns, self._check_time = patterns, check_time
        self._p, self._n = patterns.shape
        self._threads = Threads(threads, self._p * self._n)
        self._shares = self._threads.shares(self._p, self._n)
        self._known: tuple[Floats, Floats] | None = None  # the last weights whose sums were exact, and those sums

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._threads.close()
        self.__dict__.pop("_int8", None)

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
        sums = np.concatenate([np.empty(0), *(some for _, some in self._sums_in_steps(weights, may_stop=False))])
        if self._patterns.is_redrawn and self._patterns.sums_exactly(weights):
            self._known = weights.copy(), sums.copy()
        return sums

    def exact_sums_in_steps(self, weights: Floats) -> Iterator[tuple[slice, Floats]]:
        """Some rows and their `exact_sums`, in order, for a reader that may stop early."""
        return self._sums_in_steps(weights, may_stop=True)

    def _sums_in_steps(self, weights: Floats, *, may_stop: bool) -> Iterator[tuple[slice, Floats]]:
        if (updated := self._updated_sums(weights)) is not None:
            yield slice(0, self._p), updated
            return
        start, entries = 0, _FIRST_STEP_ENTRIES
        while start < self._p:
            rest = slice(start, self._p)
            blocks = row_blocks(rest, self._n, entries=entries)[: self._threads.count] if may_stop else self._shares
            yield slice(start, blocks[-1].stop), self._sums(blocks, lambda _, values: exact_products(values, weights))
            start, entries = blocks[-1].stop, min(2 * entries, _MOST_STEP_ENTRIES)

    def _updated_sums(self, weights: Floats) -> Floats | None:
        """From the known ones, by drawing only the columns whose weights differ. Nothing is rounded either way."""
        if self._known is None or not self._patterns.sums_exactly(weights):
            return None
        known_weights, sums = self._known
        if len(changed := np.flatnonzero(weights != known_weights)) > _FEW_CHANGES * self._n:
            return None
        self._known = None  # until the update is whole
        changes = (weights - known_weights)[changed]

        def add(rows: slice, values: Matrix) -> None:
            sums[rows] += exact_products(values, changes)

        self._visit_columns(changed, add)
        self._known = weights.copy(), sums
        return sums.copy()

    def sums_and_columns(self, weights: Floats, indices: Indices) -> tuple[Floats, ScaledColumns]:
        """`exact_sums`, and the columns that a local search may flip. Stored rows are read once for both."""
        columns = ScaledColumns(self._p, len(indices))
        if self._patterns.is_redrawn:
            self._visit_columns(indices, columns.fill)
            return self.exact_sums(weights), columns

        def read(rows: slice, values: Matrix) -> Floats:
            sums = exact_products(values, weights)
            columns.fill(rows, values.take(indices, axis=1, mode="clip"))
            return sums

        return self._sums(self._shares, read), columns

    def columns(self, indices: Indices) -> Floats:
        """A line for each."""
        checks.fits_in_memory(f"{len(indices):,} columns of the patterns", 8 * len(indices) * self._p)
        out = np.empty((len(indices), self._p))

        def keep(rows: slice, values: Matrix) -> None:
            out[:, rows] = values.T

        self._visit_columns(indices, keep)
        return out

    def all_columns(self) -> ScaledColumns:
        columns = ScaledColumns(self._p, self._n)

        def fetch(rows: slice) -> None:
            self._check_time()
            self._patterns.visit(rows, columns.fill)

        self._threads.map(fetch, self._shares)
        return columns

    def _sums(self, blocks: list[slice], read: Callable[[slice, Matrix], Floats]) -> Floats:
        parts = self._threads.map(lambda rows: self._patterns.visit(rows, read), blocks)
        return np.concatenate([np.empty(0), *(sums for part in parts for sums in part)])

    def _visit_columns(self, indices: Indices, use: Callable[[slice, Matrix], None]) -> None:
        def fetch(share: slice) -> None:
            for rows in row_blocks(share, max(len(indices), 1), entries=_COLUMN_ENTRIES_AT_A_TIME):
                use(rows, self._patterns.columns(rows, indices))

        self._threads.map(fetch, self._shares)

    # Copies for message passing.

    def int8_passes(self, vectors: int, sizes: WeightSizes = SIGNS) -> Passes:
        return Int8Passes(self._int8, vectors, sizes, self.exact_sums)

    def float_passes(self, vectors: int, sizes: WeightSizes = SIGNS, *, split: bool) -> Passes:
        """If `split`, the rows are scaled to one size, and the strong directions are taken out."""
        matrix = self.split if split else self._patterns.stored(self._threads).matrix
        return FloatPasses(matrix, self.properties.row_sizes, self._threads, vectors, sizes)

    @cached_property
    def top_singular_value(self) -> float:
        """In units of a Gaussian matrix's."""
        return self.properties.top_singular_value or top_singular_value(self._int8)

    @cached_property
    def split(self) -> Split:
        return split_directions(self._patterns, self.properties.row_sizes, self._check_time)

    @cached_property
    def _int8(self) -> Int8Matrix:
        return self._new_int8()

    def _new_int8(self) -> Int8Matrix:
        matrix = CpuMatrix(self._patterns.shape, self.properties.scale, self._threads)
        matrix.fill(self._patterns, self._check_time)
        return matrix
