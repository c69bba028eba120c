"""The hot loop: one pass over the int8 matrix gives both A·m and Aᵀ·g."""

import hashlib
import inspect
from collections.abc import Callable
from functools import cache

import numpy as np
from numpy.typing import NDArray

from binperc.model.arrays import Floats
from binperc.model.compiled import compiled, inlined
from binperc.solvers import vector
from binperc.solvers.tables import LARGEST_FACTOR, SlopeTable
from binperc.solvers.vector import GROUP_ROWS, add_rows, row_products

_GROUPS_PER_FLUSH = 64  # 512 rows × 127 × 32767 is below 2³¹

Pass = Callable[..., NDArray[np.int64]]


@inlined
def _look_up(table: SlopeTable, label: float, mean: float) -> tuple[float, float]:
    """g and g′. Taking g′ as the slope of the interpolant keeps the Onsager term exact."""
    cells = table.values.shape[1] - 1
    position = (mean - table.start) * table.cells_per_unit
    if table.periodic:
        position -= cells * np.floor(position / cells)
    cell = int(min(max(position, 0.0), cells - 1.0))
    values = table.values[1 if label > 0 else 0]
    rise = values[cell + 1] - values[cell]
    return values[cell] + rise * (position - cell), rise * table.cells_per_unit


@cache
def int8_pass(backend: str) -> Pass:
    """The compiled pass for one back end."""
    # Numba keys its cache on a closure's variables, so with this an edit of vector.py is not missed.
    plumbing = hashlib.sha256(inspect.getsource(vector).encode()).hexdigest()

    def one_pass(
        groups: NDArray[np.int8],
        magnetizations: NDArray[np.int16],
        field_unit: float,
        shifts: Floats,
        labels: Floats,
        table: SlopeTable,
        largest_g: float,
        g: Floats,
        g_slope: Floats,
    ) -> NDArray[np.int64]:
        """For each row, ω = field_unit·(row · magnetizations) − shift, and g and g′ are written.

        Returns Σ g·row, where g counts in units of largest_g/LARGEST_FACTOR.
        """
        _ = plumbing
        total, partial = np.zeros(len(magnetizations), np.int64), np.zeros(len(magnetizations), np.int32)
        products, factors = np.empty(GROUP_ROWS, np.int32), np.zeros(GROUP_ROWS, np.int16)
        to_factor, to_g = LARGEST_FACTOR / largest_g, largest_g / LARGEST_FACTOR
        for index in range(len(groups)):
            row_products(backend, groups[index], magnetizations, products)
            for row in range(index * GROUP_ROWS, min((index + 1) * GROUP_ROWS, len(g))):
                omega = field_unit * products[row % GROUP_ROWS] - shifts[row]
                value, g_slope[row] = _look_up(table, labels[row], omega)
                factor = np.rint(min(max(value * to_factor, -LARGEST_FACTOR), LARGEST_FACTOR))
                factors[row % GROUP_ROWS], g[row] = factor, factor * to_g
            add_rows(backend, groups[index], factors, partial)  # rows past the last are all 0
            if (index + 1) % _GROUPS_PER_FLUSH == 0 or index + 1 == len(groups):
                for column in range(len(total)):
                    total[column] += partial[column]
                    partial[column] = 0
        return total

    one_pass.__qualname__ = f"one_pass_{backend}"  # names its cache files
    return compiled(one_pass)
