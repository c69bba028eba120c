"""The hot loop: one pass over the int8 matrix gives both A·m and Aᵀ·g."""

from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from binperc.operators.int8.vector import GROUP_ROWS, ZERO, add_rows, row_products
from binperc.operators.passes import Messages
from binperc.support.arrays import Floats
from binperc.support.compiled import compiled, inlined

LARGEST_FACTOR = 32767.0  # g is rounded to int16
_GROUPS_PER_FLUSH = 256 // GROUP_ROWS  # 256 rows × 255 × 32767 is below 2³¹


@inlined
def _aligned_zeros(size: int) -> NDArray[np.int32]:
    memory = np.zeros(size + 16, np.int32)
    start = np.int64(-np.int64(memory.ctypes.data) % 64 // 4)
    return memory[start : start + size]


@cache
def one_pass(backend: str, slopes: Callable[..., None], count: int) -> Callable[..., NDArray[np.int64]]:
    """The compiled pass of `count` vectors, for one back end and a `Table`'s `slopes`."""

    def walk(
        groups: NDArray[np.uint8],
        first_row: int,
        backwards: bool,
        vectors: NDArray[np.int16],
        units: Floats,
        inputs: Any,
        largest_g: float,
        messages: Messages,
    ) -> NDArray[np.int64]:
        """For each vector, Σ g·row over these groups, with g in units of largest_g/LARGEST_FACTOR.

        A row has ω = unit·(row · vector) − shift, and its g follows while it is in the cache. The sums are integers,
        so they are the same if it walks `backwards`.
        """
        shifts, omega, g, g_slope = messages
        columns, last = vectors.shape[1], len(groups) - 1
        to_factor, to_g = LARGEST_FACTOR / largest_g, largest_g / LARGEST_FACTOR
        total, partial = np.zeros((count, columns), np.int64), _aligned_zeros(count * columns).reshape(count, columns)
        products, factors = np.empty((count, GROUP_ROWS), np.int32), np.empty((count, GROUP_ROWS), np.int16)
        row_biases, column_biases = np.zeros(count, np.int64), np.zeros(count, np.int64)
        for k in range(count):
            for column in range(columns):
                row_biases[k] += ZERO * vectors[k, column]

        for step in range(len(groups)):
            index, following = (last - step, max(last - step - 1, 0)) if backwards else (step, min(step + 1, last))
            group, coming, first = groups[index], groups[following], first_row + index * GROUP_ROWS
            for k in range(count):
                row_products(backend, group, coming, vectors[k], products[k])
                for place in range(GROUP_ROWS):
                    products[k, place] -= row_biases[k]
                    factors[k, place] = 0  # or a padding row would keep the factor of a row in the group before
            for row in range(first, min(first + GROUP_ROWS, g.shape[1])):
                for k in range(count):
                    omega[k, row] = units[k] * products[k, row - first] - shifts[k, row]
                slopes(inputs, row, omega, g, g_slope)
                for k in range(count):
                    factor = np.rint(min(max(g[k, row] * to_factor, -LARGEST_FACTOR), LARGEST_FACTOR))
                    factors[k, row - first], g[k, row] = factor, factor * to_g
            for k in range(count):
                add_rows(backend, group, coming, factors[k], partial[k])
                for place in range(GROUP_ROWS):
                    column_biases[k] += ZERO * factors[k, place]
            if (step + 1) % _GROUPS_PER_FLUSH == 0 or step == last:
                for k in range(count):
                    for column in range(columns):
                        total[k, column] += partial[k, column]
                        partial[k, column] = 0

        for k in range(count):
            for column in range(columns):
                total[k, column] -= column_biases[k]
        return total

    return compiled(walk)
