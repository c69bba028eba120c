"""Passes over a float matrix, in the precision of the patterns: float32 if we drew them."""

import math

import numpy as np

from binperc.operators.floats.directions import Directions, Split
from binperc.operators.passes import Rows, WeightSizes
from binperc.support.arrays import Floats, Matrix
from binperc.support.compiled import compiled_sums, inlined
from binperc.support.threads import Threads, row_blocks

_BLOCK_ENTRIES = 2**21  # the blocks don't depend on the threads, so neither does the order of any sum
_SMALLEST_IN_FLOAT32, _LARGEST_IN_FLOAT32 = 1e-9, 1e9  # sizes of rows; the squares must fit, too


class FloatPasses:
    """The rows see their own units, even if the matrix is a `Split`, whose rows are scaled to one size."""

    precision = "float"

    def __init__(
        self, matrix: Matrix | Split, row_sizes: Floats, threads: Threads, vectors: int, weights: WeightSizes
    ) -> None:
        self._sizes: Floats | float = 1.0  # of the original rows, over the matrix's
        self._directions: list[Directions] = []
        if isinstance(matrix, Split):
            self._sizes, self._directions = row_sizes, [Directions(matrix) for _ in range(vectors)]
            matrix = matrix.bulk
        elif not _SMALLEST_IN_FLOAT32 < row_sizes.min() <= row_sizes.max() < _LARGEST_IN_FLOAT32:
            matrix = matrix.astype(np.float64, copy=False)
        self._matrix, self._threads, (p, n) = matrix, threads, matrix.shape
        self._blocks = row_blocks(slice(0, p), n, entries=_BLOCK_ENTRIES)
        self._least_variance = (row_sizes / self._sizes) ** 2 * weights.least_variance / (vectors * n)  # they share it

    def reset(self) -> None:
        for directions in self._directions:
            directions.reset()

    def pass_through(self, means: Floats, squares: Floats, rows: Rows) -> tuple[Floats, Floats]:
        sizes, variances = self._sizes, squares - means * means
        by_row = np.stack([self._to_rows(*each) for each in zip(means, variances, strict=True)], axis=1)
        for k, directions in enumerate(self._directions):
            by_row[:, k] += directions.to_rows(means[k], variances[k], rows.kept)

        g, g_slope = rows.answer(by_row[0] * sizes, np.maximum(by_row[1], self._least_variance) * sizes**2)

        g, g_slope = g * sizes, g_slope * sizes**2
        by_column = np.stack([self._to_weights(*each) for each in zip(g, g_slope, strict=True)], axis=1)
        for k, directions in enumerate(self._directions):
            by_column[:, k] += directions.to_weights(g[k], g_slope[k])
        return by_column[0], by_column[1]

    def _to_rows(self, m: Floats, variances: Floats) -> Floats:
        matrix, n = self._matrix, len(m)
        moments = np.array([m / math.sqrt(n), variances / n], matrix.dtype)
        return np.concatenate(self._threads.map(lambda rows: _along_rows(matrix[rows], moments), self._blocks), axis=1)

    def _to_weights(self, g: Floats, g_slope: Floats) -> Floats:
        matrix, n = self._matrix, self._matrix.shape[1]
        factors = np.array([g / math.sqrt(n), -g_slope / n], matrix.dtype)
        backwards = self._blocks[::-1]  # the last rows are still in the cache
        first, *others = self._threads.map(
            lambda rows: _along_columns(matrix[rows], factors[:, rows].copy()), backwards
        )
        return sum(others, first)


@inlined
def _four_rows(first: int, count: int) -> tuple[int, int, int, int]:
    """Memory is read fastest in several distant streams. The last row stands in for any past the end."""
    quarter, last = (count + 3) // 4, count - 1
    return first, min(first + quarter, last), min(first + 2 * quarter, last), min(first + 3 * quarter, last)


@compiled_sums
def _along_rows(matrix: Matrix, vectors: Matrix) -> Floats:
    """A·u and A²·v, for vectors = (u, v)."""
    out, u, v = np.empty((2, len(matrix))), vectors[0], vectors[1]
    for first in range((len(matrix) + 3) // 4):
        j, k, r, s = _four_rows(first, len(matrix))
        a, b, c, d = matrix[j], matrix[k], matrix[r], matrix[s]
        au = av = bu = bv = cu = cv = du = dv = matrix.dtype.type(0)
        for i in range(len(u)):
            au, av = au + a[i] * u[i], av + a[i] * a[i] * v[i]
            bu, bv = bu + b[i] * u[i], bv + b[i] * b[i] * v[i]
            cu, cv = cu + c[i] * u[i], cv + c[i] * c[i] * v[i]
            du, dv = du + d[i] * u[i], dv + d[i] * d[i] * v[i]
        out[0, j], out[0, k], out[0, r], out[0, s] = au, bu, cu, du
        out[1, j], out[1, k], out[1, r], out[1, s] = av, bv, cv, dv
    return out


@compiled_sums
def _along_columns(matrix: Matrix, vectors: Matrix) -> Floats:
    """Aᵀ·u and (A²)ᵀ·v, for vectors = (u, v)."""
    count, n = matrix.shape
    quarter = (count + 3) // 4
    plain, squared = np.zeros(n, matrix.dtype), np.zeros(n, matrix.dtype)
    u, v = np.zeros(4 * quarter, matrix.dtype), np.zeros(4 * quarter, matrix.dtype)
    for row in range(count):
        u[row], v[row] = vectors[0, row], vectors[1, row]
    for first in range(quarter):
        j, k, r, s = _four_rows(first, count)
        a, b, c, d = matrix[j], matrix[k], matrix[r], matrix[s]
        ua, ub, uc, ud = u[first], u[first + quarter], u[first + 2 * quarter], u[first + 3 * quarter]
        va, vb, vc, vd = v[first], v[first + quarter], v[first + 2 * quarter], v[first + 3 * quarter]
        for i in range(n):
            plain[i] += a[i] * ua + b[i] * ub + c[i] * uc + d[i] * ud
            squared[i] += a[i] * a[i] * va + b[i] * b[i] * vb + c[i] * c[i] * vc + d[i] * d[i] * vd
    out = np.empty((2, n))
    for i in range(n):
        out[0, i], out[1, i] = plain[i], squared[i]
    return out
