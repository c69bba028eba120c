"""Passes over the int8 matrix, with A² replaced by its mean: one V for all rows, and one Λ for all columns."""

import math

import numpy as np
from numpy.typing import NDArray

from binperc.operators.int8.lookup import SlopeGrid
from binperc.operators.int8.matrix import ROUNDING_VARIANCE, Int8Matrix, aligned_zeros, magnetization_levels
from binperc.operators.int8.one_pass import LARGEST_FACTOR
from binperc.operators.passes import Messages, Rows, Table
from binperc.support.arrays import Floats, read_only
from binperc.support.compiled import compiled_sums
from binperc.support.streams import random_signs

# Added to V, so that the fields keep far enough from the edges to survive the way back to the exact matrix.
_ALLOWANCE = 9 * ROUNDING_VARIANCE
_LANCZOS_STEPS = 5  # they reach about 0.96 of a Gaussian matrix's top singular value
_IDENTITY_REACH = 30.0  # standard deviations; only a matrix that is unfit for int8 has a larger field, which is clipped


class Int8Passes:
    precision = "int8"

    def __init__(self, matrix: Int8Matrix, vectors: int) -> None:
        self._matrix, self._n = matrix, matrix.shape[1]
        self._rounded = aligned_zeros(2 * vectors * matrix.padded_columns).view(np.int16).reshape(vectors, -1)
        self._levels = magnetization_levels(self._n)

    def reset(self) -> None:
        """It remembers nothing."""

    def pass_through(self, means: Floats, squares: Floats, rows: Rows) -> tuple[Floats, Floats]:
        scale = self._matrix.scale
        units, variances = _round_means(means, squares, scale, self._levels, self._rounded)
        table, messages = rows.tabulate(variances)
        from_the_rows = self._sum_over_rows(units, table, messages)
        return from_the_rows, messages.g_slope.sum(axis=1, keepdims=True) * -(scale**2) / self._n

    def sum_over_rows(self, vectors: Floats, table: Table, messages: Messages) -> Floats:
        """Aᵀg for a table that doesn't depend on V."""
        units, _ = _round_means(vectors, vectors, 1.0, self._levels, self._rounded)
        return self._sum_over_rows(units, table, messages)

    def _sum_over_rows(self, units: Floats, table: Table, messages: Messages) -> Floats:
        entry_unit = self._matrix.unit / math.sqrt(self._n)
        sums = self._matrix.walk(self._rounded, entry_unit * units, table, messages)
        return sums.astype(np.float64) * (entry_unit * table.largest / LARGEST_FACTOR)


@compiled_sums
def _round_means(
    means: Floats, squares: Floats, scale: float, levels: int, out: NDArray[np.int16]
) -> tuple[Floats, Floats]:
    """For each vector the unit of `out`, and the rows' V. The unit follows m, so a faint start is not rounded away.

    The vectors share the allowance, and the least V: that of one undecided weight.
    """
    count, n = means.shape
    units, variances = np.empty(count), np.empty((count, 1))
    for k in range(count):
        m, total, largest = means[k], 0.0, np.int64(0)
        bits = m.view(np.int64)  # they sort as the sizes do, and an integer maximum is vectorised
        for i in range(n):
            total += m[i] * m[i]
            largest = max(largest, bits[i] & 0x7FFF_FFFF_FFFF_FFFF)
        units[k] = max(np.int64(largest).view(np.float64), 1e-200) / levels
        steps, rounded = 1 / units[k], out[k]
        for i in range(n):
            rounded[i] = np.int32(np.rint(m[i] * steps))
        variances[k] = scale**2 * (max(squares[k].mean() - total / n, 1 / (count * n)) + _ALLOWANCE / count)
    return units, variances


def top_singular_value(matrix: Int8Matrix) -> float:
    """From below, in units of a Gaussian matrix's, by Lanczos' method. With g = ω a pass multiplies by AᵀA."""
    (p, n), reach = matrix.shape, _IDENTITY_REACH * matrix.scale
    identity = SlopeGrid(np.array([[-reach, reach]] * 2), -reach, 0.5 / reach, False, reach)
    passes, table, messages = Int8Passes(matrix, 1), identity.for_rows(read_only(np.ones(p))), np.zeros((4, 1, p))
    vector, previous = random_signs(0, n), np.zeros(n)  # of mean square 1
    diagonal, beside = [], [0.0]  # of AᵀA in the basis of these vectors
    while True:
        image = passes.sum_over_rows(vector[None], table, Messages(*messages))[0] / matrix.scale**2
        diagonal.append(float(np.mean(image * vector)))
        rest = image - diagonal[-1] * vector - beside[-1] * previous
        size = math.sqrt(np.square(rest).mean())
        if len(diagonal) == min(_LANCZOS_STEPS, n) or size == 0:
            break
        beside.append(size)
        vector, previous = rest / size, vector
    largest = np.linalg.eigvalsh(np.diag(diagonal) + np.diag(beside[1:], -1))[-1]
    return math.sqrt(max(largest, 0.0)) / (1 + math.sqrt(p / n))
