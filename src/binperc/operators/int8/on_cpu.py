"""The int8 matrix in the CPU's memory, laid out for the one-pass kernel."""

import math
from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from binperc.operators.int8.matrix import Int8Matrix, Step, rounded
from binperc.operators.int8.one_pass import one_pass
from binperc.operators.int8.vector import COLUMN_MULTIPLE, GROUP_ROWS, PAIRS, ZERO, available_backends
from binperc.operators.passes import Table
from binperc.operators.patterns import Patterns
from binperc.support import checks
from binperc.support.arrays import Indices, Matrix, aligned
from binperc.support.compiled import compiled, inlined
from binperc.support.threads import Threads


class CpuMatrix(Int8Matrix):
    def __init__(self, shape: tuple[int, int], scale: float, threads: Threads) -> None:
        """Its entries are yet to be filled in."""
        super().__init__(shape, scale)
        self._threads, self._shares = threads, threads.shares(*shape)
        self._backend, self._backwards = available_backends()[0], False
        # [group, pair, column, row of the pair]; the padding is always multiplied by 0
        layout = -(-shape[0] // GROUP_ROWS), PAIRS, -(-shape[1] // COLUMN_MULTIPLE) * COLUMN_MULTIPLE, 2
        checks.fits_in_memory("the solver's int8 copy of the patterns", math.prod(layout))
        self._groups = aligned(layout, np.uint8)

    def fill(self, patterns: Patterns, check_time: Callable[[], None]) -> None:
        pairs = self._groups.reshape(-1, *self._groups.shape[2:])

        def convert(rows: slice) -> None:
            check_time()
            patterns.visit(
                rows, lambda some, values: _round(values, values.dtype.type(1 / self.unit), pairs[some.start // 2 :])
            )

        self._threads.map(convert, self._shares)

    def new_vectors(self, count: int) -> NDArray[np.int16]:
        vectors = aligned((count, self._groups.shape[2]), np.int16)
        vectors[:] = 0
        return vectors

    def walk(self, vectors: NDArray[np.int16], table: Table, step: Step) -> NDArray[np.int64]:
        walk = one_pass(self._backend, table.slopes, len(vectors))
        self._backwards = backwards = not self._backwards  # to begin with the rows that are still in the cache

        def some_rows(rows: slice) -> "NDArray[np.int64]":
            return walk(
                self._groups[_groups_of(rows)], rows.start, backwards, vectors, table.inputs, table.largest, *step
            )

        first, *others = self._threads.map(some_rows, self._shares[::-1] if backwards else self._shares)
        return sum(others, first)

    def copy_of(self, columns: Indices) -> Int8Matrix:
        part = CpuMatrix((self.shape[0], len(columns)), self.scale, self._threads)
        source, target = (each._groups.view(np.uint16)[..., 0] for each in (self, part))
        places = columns.astype(np.uint32)
        self._threads.map(
            lambda rows: _gather(source[_groups_of(rows)], places, target[_groups_of(rows)]), self._shares
        )
        return part


def _groups_of(rows: slice) -> slice:
    return slice(rows.start // GROUP_ROWS, -(-rows.stop // GROUP_ROWS))


@compiled
def _round(values: Matrix, steps_per_unit: np.float32, pairs: NDArray[np.uint8]) -> None:
    last = len(values) - 1
    for row in range(0, len(values), 4):  # memory delivers four rows at once faster than two; the last one pads
        a, b, c, d = values[row], values[min(row + 1, last)], values[min(row + 2, last)], values[min(row + 3, last)]
        upper, lower = pairs[row // 2].reshape(-1).view(np.uint16), pairs[row // 2 + 1].reshape(-1).view(np.uint16)
        for i in range(len(a)):
            upper[i] = _byte(a[i] * steps_per_unit) | _byte(b[i] * steps_per_unit) << 8
            lower[i] = _byte(c[i] * steps_per_unit) | _byte(d[i] * steps_per_unit) << 8


@inlined
def _byte(steps: float) -> np.int32:
    return np.int32(ZERO + rounded(steps))


@compiled
def _gather(source: NDArray[np.uint16], columns: NDArray[np.uint32], target: NDArray[np.uint16]) -> None:
    for group in range(len(source)):
        for pair in range(0, PAIRS, 2):
            for i in range(len(columns)):
                column = columns[i]
                target[group, pair, i], target[group, pair + 1, i] = (
                    source[group, pair, column],
                    source[group, pair + 1, column],
                )
