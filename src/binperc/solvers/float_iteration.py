"""One step of the paper's message passing: a variance for each row, and the kernel itself for g."""

import math

import numpy as np

from binperc.model import checks
from binperc.model.arrays import Floats, Matrix
from binperc.model.compiled import compiled_sums, inlined
from binperc.model.instance import Instance
from binperc.model.kernel import kernel
from binperc.model.patterns import DrawnPatterns
from binperc.model.threads import Threads, row_blocks
from binperc.solvers.tables import working_set

_BLOCK_ENTRIES = 2**21  # the blocks don't depend on the threads, so neither does the order of any sum


class FloatIteration:
    """Benedetti et al. 2025, eq. 152 to 156, in the precision of the patterns: float32 if we drew them."""

    precision = "float"

    def __init__(self, instance: Instance, scale: float, threads: Threads) -> None:
        patterns = instance._patterns
        if isinstance(patterns, DrawnPatterns):
            size = 4 * instance.p * instance.n
            checks.fits_in_memory("precision='float'", size, "use precision='int8', or reduce n")
            patterns = patterns.stored(threads)
        self._instance, self._matrix, self._threads = instance, patterns.matrix, threads
        if self._matrix.dtype == np.float32 and not 1e-9 < scale < 1e9:  # squares would leave its range
            self._matrix = self._matrix.astype(np.float64)
        self._least_variance = scale**2 / instance.n
        self._blocks = row_blocks(slice(0, instance.p), instance.n, entries=_BLOCK_ENTRIES)
        self._offsets = 0.0 if instance.offsets is None else instance.offsets
        by_label = {label: np.flatnonzero(instance.labels == label) for label in (1, -1)}
        self._rows_of = {label: rows for label, rows in by_label.items() if rows.size}
        self._g = np.zeros(instance.p)

    def reset(self) -> None:
        self._g[:] = 0

    def cavity_fields(self, m: Floats, caution: float = 0.0) -> Floats:
        matrix, n, g = self._matrix, len(m), self._g
        moments = np.array([m / math.sqrt(n), (1 - m * m) / n], matrix.dtype)
        parts = self._threads.map(lambda rows: _along_rows(matrix[rows], moments), self._blocks)
        mean, variance = np.concatenate(parts, axis=1)
        variance = np.maximum(variance, self._least_variance)
        omega = mean - variance * g - self._offsets

        g_slope = np.empty_like(g)
        margin = caution * math.sqrt(variance.mean()) if caution else 0.0
        for label, rows in self._rows_of.items():
            allowed = working_set(self._instance.activation, label, margin)
            _, g[rows], g_slope[rows] = kernel(allowed, omega[rows], np.sqrt(variance[rows]))

        factors = np.array([g / math.sqrt(n), -g_slope / n], matrix.dtype)
        # Backwards, because the last rows are still in the cache.
        parts = self._threads.map(
            lambda rows: _along_columns(matrix[rows], factors[:, rows].copy()), self._blocks[::-1]
        )
        pull, stiffness = sum(parts[1:], parts[0])
        fields: Floats = np.maximum(stiffness, 0) * m + pull
        return fields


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
