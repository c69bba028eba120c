"""The sums over a matrix's rows and columns from which its properties follow. One reading gives all of them."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from binperc.support.arrays import Floats, Matrix
from binperc.support.compiled import compiled_sums

_WITHOUT_THE_SIGN = 0x7FFF_FFFF_FFFF_FFFF  # these bits sort as the sizes do, NaN last, and their maximum is vectorised

Visit = Callable[[Callable[[slice, Matrix], Floats]], list[Floats]]  # shows a function all rows, block by block


class Moments(NamedTuple):
    row_squares: Floats  # each row's mean square
    fourth_powers: Floats  # and mean fourth power
    along_the_probe: Floats  # its product with one fixed random vector
    largest: Floats  # its largest |entry|, or NaN
    column_squares: Floats


def moments(shape: tuple[int, int], visit: Visit, copy: Matrix | None = None) -> Moments:
    """Of a matrix that has rows. On the way it can fill a `copy`, which then costs little more."""
    p, n = shape
    probe, column_squares = np.random.default_rng(0).normal(size=n), np.zeros(n)
    parts = visit(lambda rows, values: _add(values, probe, 1 / p, column_squares, None if copy is None else copy[rows]))
    squares, fourth_powers, along_the_probe, largest = np.concatenate(parts, axis=1)
    return Moments(squares, fourth_powers, along_the_probe, largest, column_squares)


@compiled_sums
def _add(matrix: Matrix, probe: Floats, share: float, column_squares: Floats, copy: Matrix | None) -> Floats:
    """Returns the moments of these rows, and adds their `share` to each column's mean square."""
    rows, columns = matrix.shape
    by_row = np.empty((4, rows))
    for first in range(0, rows, 2):  # two at a time, so that the probe and the columns' sums are read half as often
        second = min(first + 1, rows - 1)
        share_of_b = share * (second - first)
        squares_a = squares_b = fourths_a = fourths_b = product_a = product_b = 0.0
        bits_a = bits_b = np.int64(0)
        for i in range(columns):
            a, b = np.float64(matrix[first, i]), np.float64(matrix[second, i])
            if copy is not None:
                copy[first, i], copy[second, i] = a, b
            square_a, square_b = a * a, b * b
            column_squares[i] += square_a * share + square_b * share_of_b
            squares_a, squares_b = squares_a + square_a, squares_b + square_b
            fourths_a, fourths_b = fourths_a + square_a * square_a, fourths_b + square_b * square_b
            product_a, product_b = product_a + a * probe[i], product_b + b * probe[i]
            bits_a = max(bits_a, a.view(np.int64) & _WITHOUT_THE_SIGN)
            bits_b = max(bits_b, b.view(np.int64) & _WITHOUT_THE_SIGN)
        by_row[:, first] = squares_a / columns, fourths_a / columns, product_a, np.int64(bits_a).view(np.float64)
        by_row[:, second] = squares_b / columns, fourths_b / columns, product_b, np.int64(bits_b).view(np.float64)
    return by_row
