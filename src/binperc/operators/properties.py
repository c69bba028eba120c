"""What a matrix is like: the sizes of its rows and columns, its tails, and which rows may be proportional.

Solvers choose their algorithm by these. They are measured in one pass, unless the entries' distribution tells them.
"""

import math
from dataclasses import dataclass
from functools import partial

import numpy as np

from binperc.operators.moments import moments
from binperc.operators.patterns import Patterns
from binperc.support.arrays import Booleans, Floats

_SELF_AVERAGING = 100  # columns; with fewer, a random matrix may be far from typical, and rows of ±1 may repeat
_SMALLEST_SIZE = 1e-140  # of a row; below it the squares vanish
_LEAST_SCALE, _MOST_SCALE = 1e-60, 1e60  # the fourth powers stay finite
_LARGEST_KURTOSIS = 4.0  # a Gaussian's is 3; heavier tails would be clipped in int8
_HARMLESS_SPREAD = 0.05  # of the rows' or the columns' mean squares, relative to their mean
_SPREAD_BY_CHANCE = 1.5  # times a Gaussian matrix's spread is allowed on top
_STANDARD_ERRORS = 5  # a scale this near 1 is taken as 1


@dataclass(frozen=True, eq=False)
class MatrixProperties:
    scale: float  # the entries' root mean square
    row_sizes: Floats  # each row's; never 0
    is_homogeneous: bool  # whether one scale and one variance can serve all rows and columns
    has_standard_entries: bool  # whether they are known to be independent, of mean 0 and variance 1
    empty_rows: Booleans
    fingerprints: Floats | None  # equal for proportional rows, but for the sign; None if no rows are proportional
    top_singular_value: float | None  # in units of a Gaussian matrix's; None if it has to be measured


def matrix_properties(patterns: Patterns) -> MatrixProperties:
    p, n = patterns.shape
    if p == 0 or (patterns.has_standard_entries and n >= _SELF_AVERAGING):
        return MatrixProperties(
            scale=1.0,
            row_sizes=np.ones(p),
            is_homogeneous=True,
            has_standard_entries=True,
            empty_rows=np.zeros(p, bool),
            fingerprints=None,
            top_singular_value=1.0,
        )
    measured = patterns.known_moments or moments((p, n), partial(patterns.visit, slice(0, p)))
    row_squares, fourth_powers, along_the_probe, _, column_squares = measured
    empty_rows = row_squares < _SMALLEST_SIZE**2
    scale = 1.0 if empty_rows.all() else math.sqrt(row_squares.mean())
    row_sizes = np.where(empty_rows, scale, np.sqrt(row_squares))
    is_homogeneous = (
        _LEAST_SCALE < scale < _MOST_SCALE
        and not empty_rows.any()
        and _are_alike(row_squares / scale**2, n)
        and _are_alike(column_squares / scale**2, p)
        and fourth_powers.mean() / scale**4 < _LARGEST_KURTOSIS
    )
    # Standard entries then give the same run, whether that was known or measured.
    is_standard = is_homogeneous and abs(scale - 1) < _STANDARD_ERRORS / math.sqrt(2 * p * max(n, _SELF_AVERAGING))
    return MatrixProperties(
        scale=1.0 if is_standard else scale,
        row_sizes=row_sizes,
        is_homogeneous=bool(is_homogeneous),
        has_standard_entries=patterns.has_standard_entries,
        empty_rows=empty_rows,
        fingerprints=along_the_probe / row_sizes,
        top_singular_value=None,
    )


def _are_alike(mean_squares: Floats, entries_in_each: int) -> bool:
    return bool(mean_squares.std() < _HARMLESS_SPREAD + _SPREAD_BY_CHANCE * math.sqrt(2 / entries_in_each))
