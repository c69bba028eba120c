"""For local search: float32 copies of the patterns, in which a flip moves any row by about 1."""

import math

import numpy as np

from binperc.support import checks
from binperc.support.arrays import Floats, Matrix, aligned
from binperc.support.compiled import compiled, compiled_sums
from binperc.support.streams import Singles

TIE = 1e-4  # of a typical flip: a row this near its edge may lie on it, for all that float32 can tell


class ScaledColumns:
    """Some columns, with each row scaled to mean square 1, and what a flip then adds to a row's sum."""

    def __init__(self, rows: int, columns: int) -> None:
        checks.fits_in_memory("the local search's copies of the patterns", 8 * rows * columns)
        self.by_row: Singles = aligned((rows, columns), np.float32)
        self.flip_size: Floats = np.empty(rows)

    def fill(self, rows: slice, values: Matrix) -> None:
        """From the columns' entries in some rows."""
        _scale(np.require(values, np.float64, "W"), self.by_row[rows], self.flip_size[rows])

    def stretch(self, half_steps: Floats) -> None:
        """For weights that a flip changes by twice these, and not by 2. The median one is the typical flip."""
        typical = float(np.median(half_steps))
        self.by_row *= (half_steps / typical).astype(np.float32)
        self.flip_size *= typical


@compiled_sums
def _scale(values: Floats, out: Singles, flip_size: Floats) -> None:
    for index in range(len(values)):
        row, squares = values[index], 0.0
        for i in range(len(row)):
            squares += row[i] * row[i]
        size = math.sqrt(squares / len(row)) if squares > 0 else 1.0
        flip_size[index], factor = 2 * size, 1 / size
        for i in range(len(row)):
            out[index, i] = row[i] * factor


@compiled
def transposed(matrix: Singles) -> Singles:
    out = np.empty((matrix.shape[1], matrix.shape[0]), np.float32)
    for first in range(0, len(matrix), 16):
        for column in range(len(out)):
            for row in range(first, min(first + 16, len(matrix))):
                out[column, row] = matrix[row, column]
    return out
