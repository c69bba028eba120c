"""The patterns rounded to int8, laid out for the one-pass kernel."""

import math
from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from binperc.operators.int8.one_pass import one_pass
from binperc.operators.int8.vector import COLUMN_MULTIPLE, GROUP_ROWS, PAIRS, ZERO, available_backends
from binperc.operators.passes import Messages, Table
from binperc.operators.patterns import Patterns
from binperc.support import checks
from binperc.support.arrays import Floats, Matrix
from binperc.support.compiled import compiled, inlined
from binperc.support.threads import Threads

_CLIP = 4.0  # standard deviations
LEVELS = 127
ROUNDING_VARIANCE = (_CLIP / LEVELS) ** 2 / 12  # of an entry, in units of the entries' mean square


class Int8Matrix:
    """`scale` is the entries' root mean square, and `unit` the size of one step."""

    def __init__(self, patterns: Patterns, scale: float, threads: Threads, check_time: Callable[[], None]) -> None:
        self.shape, self.scale, self.unit = patterns.shape, scale, scale * _CLIP / LEVELS
        self.padded_columns = -(-self.shape[1] // COLUMN_MULTIPLE) * COLUMN_MULTIPLE
        self._threads, self._shares = threads, threads.shares(*self.shape)
        self._backend, self._backwards = available_backends()[0], False
        # [group, pair, column, row of the pair]; the padding is always multiplied by 0
        layout = -(-self.shape[0] // GROUP_ROWS), PAIRS, self.padded_columns, 2
        checks.fits_in_memory("the solver's int8 copy of the patterns", math.prod(layout))
        self._groups = aligned_zeros(math.prod(layout)).reshape(layout)
        pairs = self._groups.reshape(-1, *layout[2:])

        def convert(rows: slice) -> None:
            check_time()
            patterns.visit(
                rows, lambda some, values: _round(values, values.dtype.type(1 / self.unit), pairs[some.start // 2 :])
            )

        threads.map(convert, self._shares)

    def walk(self, vectors: NDArray[np.int16], units: Floats, table: Table, messages: Messages) -> NDArray[np.int64]:
        """`one_pass` over all rows."""
        walk = one_pass(self._backend, table.slopes, len(vectors))
        self._backwards = backwards = not self._backwards  # to begin with the rows that are still in the cache

        def some_rows(rows: slice) -> "NDArray[np.int64]":
            groups = self._groups[rows.start // GROUP_ROWS : -(-rows.stop // GROUP_ROWS)]
            return walk(groups, rows.start, backwards, vectors, units, table.inputs, table.largest, messages)

        first, *others = self._threads.map(some_rows, self._shares[::-1] if backwards else self._shares)
        return sum(others, first)[:, : self.shape[1]]


def magnetization_levels(n: int) -> int:
    """The steps to which the largest m is rounded, so that a row's sum fits int32."""
    return min(LEVELS, (2**31 - 1) // (LEVELS * n))


def aligned_zeros(size: int) -> NDArray[np.uint8]:
    """Bytes that start on a cache line: vector loads are slower across two."""
    memory = np.zeros(size + 64, np.uint8)
    start = -memory.ctypes.data % 64
    return memory[start : start + size]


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
    levels = np.float32(LEVELS)
    return np.int32(ZERO + np.int32(np.rint(min(max(np.float32(steps), -levels), levels))))
