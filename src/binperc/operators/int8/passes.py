"""Passes over the int8 matrix, with A² replaced by its mean: one V for all rows, and one Λ for all columns.

A pass multiplies only the change in m since the last, and adds that to the last A m. So what is rounded off in m is
made up for next time, a column whose m stays needn't be read, and an exact A m can be put in at any time.
"""

import math
from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from binperc.operators.int8.lookup import SlopeGrid
from binperc.operators.int8.matrix import LEVELS, ROUNDING_VARIANCE, Int8Matrix, Step
from binperc.operators.int8.rows import LARGEST_FACTOR
from binperc.operators.passes import Rows, WeightSizes
from binperc.support.arrays import Floats, Indices, read_only
from binperc.support.compiled import compiled_step
from binperc.support.streams import random_signs

# Added to V, so that the fields keep far enough from the edges to survive the way back to the exact matrix.
_ALLOWANCE = 9 * ROUNDING_VARIANCE
_LEFT_AFTER_CANCELLING = 0.02  # of the allowance: only the weights that still change bring new rounding
_LEAST_UNIT = 1e-200
_LANCZOS_STEPS = 5  # they reach about 0.96 of a Gaussian matrix's top singular value
_IDENTITY_REACH = 30.0  # standard deviations; only a matrix that is unfit for int8 has a larger field, which is clipped


class Int8Passes:
    precision = "int8"

    def __init__(
        self, matrix: Int8Matrix, vectors: int, sizes: WeightSizes, exact_sums: Callable[[Floats], Floats]
    ) -> None:
        self._whole, self._exact_sums, (p, self._n) = matrix, exact_sums, matrix.shape
        self._entry_unit, self._sizes = matrix.unit / math.sqrt(self._n), sizes
        self._all_seen, self._products = np.zeros((vectors, self._n)), np.zeros((vectors, p))  # m so far, and its A m
        self.reset()

    def reset(self) -> None:
        self._all_seen[:], self._products[:], self._allowance = 0.0, 0.0, _ALLOWANCE
        self._use(self._whole, np.arange(self._n))

    def narrow(self, kept: Indices) -> None:
        """From now on a pass takes and returns only these of its columns. The others' weights stay, and are certain."""
        self._all_seen[:, self._columns] = self._seen
        self._use(self._matrix.part(kept), self._columns[kept])

    def widen(self) -> None:
        """To all columns again."""
        self._all_seen[:, self._columns] = self._seen
        self._use(self._whole, np.arange(self._n))

    def cancel_rounding(self, weights: Floats) -> None:
        """Go on from the exact A w, for all columns' weights near their means. It reads the original entries."""
        self._all_seen[:], self._products[:] = weights, self._exact_sums(weights) / math.sqrt(self._n)
        self._allowance = _LEFT_AFTER_CANCELLING * _ALLOWANCE
        self._use(self._matrix, self._columns)

    def _use(self, matrix: Int8Matrix, columns: Indices) -> None:
        self._matrix, self._columns, self._seen = matrix, columns, self._all_seen.take(columns, axis=1)
        self._changes = matrix.new_vectors(len(self._seen))

    def pass_through(self, means: Floats, squares: Floats, rows: Rows) -> tuple[Floats, Floats]:
        mean_square = self._whole.scale**2
        allowance = self._allowance * self._sizes.mean_square
        variances = _variances(means, squares, self._n, self._sizes.least_variance, allowance, mean_square)
        table, messages = rows.tabulate(variances)
        units = _round_changes(means, self._n, self._entry_unit, self._seen, self._changes)
        sums = self._matrix.walk(self._changes, table, Step(units, variances, self._products, messages))
        return _scaled(sums, means.shape[1], self._entry_unit * table.largest, messages, mean_square / self._n)


@compiled_step
def _variances(means: Floats, squares: Floats, n: int, least: float, allowance: float, mean_square: float) -> Floats:
    """Each vector's V. The vectors share the allowance, and the least variance."""
    count, columns = means.shape
    variances = np.empty((count, 1))
    for k in range(count):
        total = squares[k].mean() * columns
        for i in range(columns):
            total -= means[k, i] * means[k, i]
        variances[k] = mean_square * (max(total, least / count) / n + allowance / count)
    return variances


@compiled_step
def _round_changes(means: Floats, n: int, entry_unit: float, seen: Floats, out: NDArray[np.int16]) -> Floats:
    """Round m − seen into `out`, and add that to `seen`. Returns the unit of each vector's products with the rows."""
    count, columns = means.shape
    units, most_steps = np.empty(count), 2**31 / LEVELS - n  # with more steps in all, a row's sum might not fit int32
    for k in range(count):
        m, so_far, rounded, largest, moved = means[k], seen[k], out[k], np.int64(0), 0.0
        for i in range(columns):
            size = np.float64(abs(m[i] - so_far[i]))
            largest, moved = max(largest, size.view(np.int64)), moved + size  # an integer maximum is vectorised
        unit = max(np.int64(largest).view(np.float64) / LEVELS, moved / most_steps, _LEAST_UNIT)
        for i in range(columns):
            steps = np.rint((m[i] - so_far[i]) * (1 / unit))
            rounded[i], so_far[i] = np.int32(steps), so_far[i] + unit * steps
        units[k] = unit * entry_unit
    return units


@compiled_step
def _scaled(
    sums: NDArray[np.int64], columns: int, largest_term: float, messages: Floats, mean_square: float
) -> tuple[Floats, Floats]:
    """Aᵀg and Λ. It is compiled because, after a pass has emptied the cache, each call of NumPy is slow."""
    from_the_rows, stiffness = np.empty((len(sums), columns)), np.empty((len(sums), 1))
    for k in range(len(sums)):
        for i in range(columns):
            from_the_rows[k, i] = sums[k, i] * (largest_term / LARGEST_FACTOR)
        total, g_slope = 0.0, messages[3, k]
        for row in range(len(g_slope)):
            total += g_slope[row]
        stiffness[k] = -mean_square * total
    return from_the_rows, stiffness


def top_singular_value(matrix: Int8Matrix) -> float:
    """From below, in units of a Gaussian matrix's, by Lanczos' method. With g = ω a pass multiplies by AᵀA."""
    (p, n), reach = matrix.shape, _IDENTITY_REACH * matrix.scale
    identity = SlopeGrid(np.array([[-reach, reach]] * 2), -reach, 0.5 / reach, False, reach)
    table, rounded = identity.for_rows(read_only(np.ones(p))), matrix.new_vectors(1)
    entry_unit = matrix.unit / math.sqrt(n)

    def times_the_square(vector: Floats) -> Floats:
        units = _round_changes(vector[None], n, entry_unit, np.zeros((1, n)), rounded)
        sums = matrix.walk(rounded, table, Step(units, np.zeros((1, 1)), np.zeros((1, p)), np.zeros((4, 1, p))))
        return sums[0, :n].astype(np.float64) * (entry_unit * reach / LARGEST_FACTOR / matrix.scale**2)

    vector, previous = random_signs(0, n), np.zeros(n)  # of mean square 1
    diagonal, beside = [], [0.0]  # of AᵀA in the basis of these vectors
    while True:
        image = times_the_square(vector)
        diagonal.append(float(np.mean(image * vector)))
        rest = image - diagonal[-1] * vector - beside[-1] * previous
        size = math.sqrt(np.square(rest).mean())
        if len(diagonal) == min(_LANCZOS_STEPS, n) or size == 0:
            break
        beside.append(size)
        vector, previous = rest / size, vector
    largest = np.linalg.eigvalsh(np.diag(diagonal) + np.diag(beside[1:], -1))[-1]
    return math.sqrt(max(largest, 0.0)) / (1 + math.sqrt(p / n))
