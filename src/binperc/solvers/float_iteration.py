"""One step of the paper's message passing: a variance for each row, and the kernel itself for g."""

import math

import numpy as np

from binperc.model import checks
from binperc.model.arrays import Floats, Matrix
from binperc.model.compiled import compiled_sums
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
        parts = self._threads.map(lambda rows: _along_columns(matrix, factors, rows), self._blocks[::-1])
        pull, stiffness = sum(parts[1:], parts[0])
        fields: Floats = np.maximum(stiffness, 0) * m + pull
        return fields


@compiled_sums
def _along_rows(matrix: Matrix, vectors: Matrix) -> Floats:
    """A·u and A²·v, for vectors = (u, v). Two rows at a time, to read the vectors less often."""
    out, u, v = np.empty((2, len(matrix))), vectors[0], vectors[1]
    for first in range(0, len(matrix), 2):
        second = min(first + 1, len(matrix) - 1)
        a, b = matrix[first], matrix[second]
        au = av = bu = bv = matrix.dtype.type(0)
        for i in range(len(u)):
            au += a[i] * u[i]
            av += a[i] * a[i] * v[i]
            bu += b[i] * u[i]
            bv += b[i] * b[i] * v[i]
        out[0, first], out[1, first], out[0, second], out[1, second] = au, av, bu, bv
    return out


@compiled_sums
def _along_columns(matrix: Matrix, vectors: Matrix, rows: slice) -> Floats:
    """Aᵀ·u and (A²)ᵀ·v over some rows, for vectors = (u, v). Four rows at a time, for the same reason."""
    n = matrix.shape[1]
    plain, squared, zero = np.zeros(n, matrix.dtype), np.zeros(n, matrix.dtype), matrix.dtype.type(0)
    for first in range(rows.start, rows.stop, 4):
        four = [min(first + k, rows.stop - 1) for k in range(4)]
        a, b, c, d = matrix[four[0]], matrix[four[1]], matrix[four[2]], matrix[four[3]]
        ua, ub, uc, ud = [vectors[0, row] if row == first + k else zero for k, row in enumerate(four)]
        va, vb, vc, vd = [vectors[1, row] if row == first + k else zero for k, row in enumerate(four)]
        for i in range(n):
            plain[i] += a[i] * ua + b[i] * ub + c[i] * uc + d[i] * ud
            squared[i] += a[i] * a[i] * va + b[i] * b[i] * vb + c[i] * c[i] * vc + d[i] * d[i] * vd
    return np.stack((plain, squared)).astype(np.float64)
