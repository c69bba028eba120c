"""A matrix's strong directions, such as a common mean, which break message passing unless they are split off.

With A = A₀ + L Rᵀ, the few sums z = Rᵀw become real variables. They pass Gaussian messages to the rows through L
and to the weights through R, and only A₀ is left to the usual iteration.
"""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from binperc.operators.patterns import Patterns
from binperc.support import checks
from binperc.support.arrays import Floats, Matrix, read_only
from binperc.support.threads import row_blocks

_MOST_DIRECTIONS = 100
_STRONG = 1.15  # a singular value, in units of a Gaussian matrix's largest
_POWER_STEPS = 4


class Split(NamedTuple):
    """Of the matrix whose rows were scaled to mean square 1."""

    bulk: Matrix  # √N·A₀
    left: Floats
    right: Floats


class Directions:
    """The messages of the sums z, for one vector of weights."""

    def __init__(self, split: Split) -> None:
        self._left, self._right = left, right = split.left, split.right
        self._left_squared, self._right_squared = left**2, right**2
        # For each z: what the weights say of it, what the rows say, its estimate, and its own g.
        self._omega, self._variance, self._field, self._stiffness, self._z, self._g = np.zeros((6, left.shape[1]))

    def reset(self) -> None:
        self._field[:] = self._stiffness[:] = self._g[:] = 0

    def to_rows(self, m: Floats, variances: Floats, damping: float) -> Floats:
        """What the directions add to each row's mean and variance."""
        self._variance = variances @ self._right_squared
        self._omega = m @ self._right - self._variance * self._g
        shrinkage = 1 / (1 + self._stiffness * self._variance)
        z = shrinkage * (self._omega + self._variance * self._field)
        self._z = z + damping * (self._z - z)
        return np.stack([self._left @ z, self._left_squared @ (shrinkage * self._variance)])

    def to_weights(self, g: Floats, g_slope: Floats) -> Floats:
        """What they add to each weight's Aᵀg and Λ."""
        self._stiffness = np.maximum(-g_slope @ self._left_squared, 0)
        self._field = self._stiffness * self._z + g @ self._left
        shrinkage = 1 / (1 + self._stiffness * self._variance)
        self._g = shrinkage * (self._field - self._stiffness * self._omega)
        return np.stack([self._right @ self._g, self._right_squared @ (shrinkage * self._stiffness)])


def split_directions(patterns: Patterns, row_sizes: Floats, check_time: Callable[[], None]) -> Split:
    p, n = patterns.shape
    checks.fits_in_memory("the solver's float copy of the patterns", 4 * p * n)
    bulk, blocks = np.empty((p, n), np.float32), row_blocks(slice(0, p), n, entries=2**20)
    for rows in blocks:
        np.divide(patterns.rows(rows), row_sizes[rows, None], out=bulk[rows], casting="same_kind")
    # A large column is no trouble, so directions are sought as if all columns had one size.
    sizes = np.sqrt(np.einsum("ij,ij->j", bulk, bulk) / p).clip(1e-15)[:, None]
    basis = np.random.default_rng(0).normal(size=(n, min(_MOST_DIRECTIONS + 8, n, p)))
    for _ in range(_POWER_STEPS):
        check_time()
        image = np.linalg.qr(bulk @ (basis / sizes).astype(np.float32)).Q
        basis = np.linalg.qr(bulk.T @ image / sizes).Q
    left, values, rotation = np.linalg.svd(bulk @ (basis / sizes).astype(np.float32), full_matrices=False)
    count = min(np.count_nonzero(values > _STRONG * (math.sqrt(n) + math.sqrt(p))), _MOST_DIRECTIONS)
    left, right = (left * values)[:, :count], (sizes * basis @ rotation.T)[:, :count]
    for rows in blocks:
        bulk[rows] -= left[rows] @ right.T.astype(np.float32)
    return Split(read_only(bulk), left.astype(np.float64) / math.sqrt(n), right)
