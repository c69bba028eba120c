"""One step of message passing on the int8 matrix, with one V for all rows and one Λ for all columns."""

import math

import numpy as np
from numpy.typing import NDArray

from binperc.model.arrays import Floats
from binperc.model.instance import Instance
from binperc.model.threads import Threads
from binperc.solvers.int8_pass import int8_pass
from binperc.solvers.quantized import LEVELS, ROUNDING_VARIANCE, Quantized
from binperc.solvers.tables import LARGEST_FACTOR, slope_table
from binperc.solvers.vector import GROUP_ROWS

# Added to V, so that the fields keep far enough from the edges to survive the way back to the exact matrix.
_ALLOWANCE = 9 * ROUNDING_VARIANCE
_REACH = 7.0  # standard deviations of the field that a table covers


class Int8Iteration:
    """Benedetti et al. 2025, eq. 152 to 156, with A² replaced by its mean."""

    precision = "int8"

    def __init__(self, instance: Instance, matrix: Quantized, threads: Threads, backend: str) -> None:
        self._instance, self._matrix, self._threads = instance, matrix, threads
        self._pass = int8_pass(backend)
        self._shares = threads.shares(instance.p, instance.n)
        self._offsets = np.zeros(instance.p) if instance.offsets is None else instance.offsets
        self._reach = _REACH * matrix.scale + float(np.abs(self._offsets).max())
        self._rounded = np.zeros(matrix.groups.shape[2], np.int16)
        self._levels = min(LARGEST_FACTOR, (2**31 - 1) // (LEVELS * instance.n))  # a row's sum fits int32
        self._g, self._g_slope = np.zeros(instance.p), np.zeros(instance.p)

    def reset(self) -> None:
        self._g[:] = 0

    def cavity_fields(self, m: Floats, caution: float = 0.0) -> Floats:
        instance, matrix, n = self._instance, self._matrix, len(m)
        spread = max(1 - float(np.square(m).sum()) / n, 1 / n) + _ALLOWANCE
        table = slope_table(instance.activation, matrix.scale**2 * spread, caution, self._reach)

        # Both scales follow m, so that a faint start is not rounded away.
        m_unit = max(float(np.abs(m).max()), 1e-200) / self._levels
        self._rounded[:n] = np.rint(m / m_unit)
        entry_unit = matrix.unit / math.sqrt(n)
        shifts = table.variance * self._g + self._offsets

        def some_rows(rows: slice) -> NDArray[np.int64]:
            groups = matrix.groups[rows.start // GROUP_ROWS : -(-rows.stop // GROUP_ROWS)]
            return self._pass(
                groups,
                self._rounded,
                entry_unit * m_unit,
                shifts[rows],
                instance.labels[rows],
                table,
                table.largest,
                self._g[rows],
                self._g_slope[rows],
            )

        first, *others = self._threads.map(some_rows, self._shares)
        pull = sum(others, first)[:n] * (entry_unit * table.largest / LARGEST_FACTOR)
        stiffness = max(-float(self._g_slope.sum()) * matrix.scale**2 / n, 0.0)
        fields: Floats = stiffness * m + pull
        return fields
