"""The hot loop: one pass over the int8 matrix gives both A·m and Aᵀ·g."""

from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from binperc.operators.int8.rows import row_answers
from binperc.operators.int8.vector import GROUP_ROWS, ZERO, add_rows, row_products
from binperc.support.arrays import Floats
from binperc.support.compiled import compiled_step, inlined

_GROUPS_PER_FLUSH = 256 // GROUP_ROWS  # 256 rows × 255 × 32767 is below 2³¹


@inlined
def _aligned_zeros(size: int) -> NDArray[np.int32]:
    memory = np.zeros(size + 16, np.int32)
    start = np.int64(-np.int64(memory.ctypes.data) % 64 // 4)
    return memory[start : start + size]


@cache
def one_pass(backend: str, slopes: Callable[..., None], count: int) -> Callable[..., NDArray[np.int64]]:
    """The compiled pass of `count` vectors, for one back end and a `Table`'s `slopes`."""
    answer = row_answers(slopes, count)

    def walk(
        groups: NDArray[np.uint8],
        first_row: int,
        backwards: bool,
        vectors: NDArray[np.int16],
        inputs: Any,
        largest_g: float,
        units: Floats,
        variances: Floats,
        products: Floats,
        messages: Floats,
    ) -> NDArray[np.int64]:
        """For each vector, Σ factor·row over these groups. A row's factor is found while it is in the cache.

        The sums are integers, so they are the same if it walks `backwards`.
        """
        columns, last = vectors.shape[1], len(groups) - 1
        total, partial = np.zeros((count, columns), np.int64), _aligned_zeros(count * columns).reshape(count, columns)
        sums, factors = np.empty((count, GROUP_ROWS), np.int32), np.empty((count, GROUP_ROWS), np.int16)
        row_biases, column_biases = np.zeros(count, np.int64), np.zeros(count, np.int64)
        for k in range(count):
            for column in range(columns):
                row_biases[k] += ZERO * vectors[k, column]

        for step in range(len(groups)):
            index, following = (last - step, max(last - step - 1, 0)) if backwards else (step, min(step + 1, last))
            group, coming, first = groups[index], groups[following], first_row + index * GROUP_ROWS
            for k in range(count):
                row_products(backend, group, coming, vectors[k], sums[k])
                for place in range(GROUP_ROWS):
                    sums[k, place] -= row_biases[k]
                    factors[k, place] = 0  # or a padding row would keep the factor of a row in the group before
            answer(first, sums, factors, inputs, largest_g, units, variances, products, messages)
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

    return compiled_step(walk, sums=False)
