"""How far a row's sum w·x may lie from the one that was meant, because its entries and the sum are rounded.

In floating point 0.1 + 0.2 − 0.3 is not 0, yet it is a tie. The bound depends on a row's values alone: not on their
order, nor on the type that holds them.
"""

import numpy as np

from binperc.support.arrays import Booleans, Floats

DOUBLE_ROUNDING, SINGLE_ROUNDING = 2.0**-53, 2.0**-24  # the most that rounding changes a number, relative to it

_ROUNDINGS_PER_ENTRY = 4  # a float64 entry may come from a few operations, such as X/10/√N
_SINGLE_BITS = 24
_SPARE_BITS = 16  # rounded numbers leave this many last bits 0, all told, once in 65,000 rows
_INDEPENDENT_ERRORS = 4  # times their largest sizes in quadrature, which is over 6.9 standard deviations


def sum_rounding(rows: Floats) -> Floats:
    """The bound for each row, whatever the weights ±1. It is 0 for whole numbers, halves, quarters and so on."""
    sizes = np.abs(rows)
    with np.errstate(over="ignore"):
        is_single = (sizes == sizes.astype(np.float32)).all(axis=1)
    is_whole = (sizes == np.rint(sizes)).all(axis=1)
    totals = sizes.sum(axis=1)
    is_exact = (is_whole & (totals < 1 / DOUBLE_ROUNDING)) | (is_single & sums_are_exact(rows))
    bounds = np.where(is_exact, 0.0, product_rounding(rows.shape[1]) * totals)
    if (were_single := is_single & ~is_whole).any():
        bounds[were_single] += _single_rounding(np.sort(sizes[were_single], axis=1))
    return bounds


def most_sum_rounding(n: int, largest_entry: float) -> float:
    """No row of `n` entries has a larger `sum_rounding`."""
    return n * largest_entry * (SINGLE_ROUNDING + product_rounding(n))


def product_rounding(n: int) -> float:
    """The most that float64 changes a sum of `n` products, relative to the sum of their sizes."""
    return (n + _ROUNDINGS_PER_ENTRY) * DOUBLE_ROUNDING


def sums_are_exact(rows: Floats) -> Booleans:
    """For each row, whether every signed sum of its entries is a float, whatever the order of summing."""
    exponents = np.frexp(np.abs(rows).sum(axis=1))[1]
    scaled = np.ldexp(rows, 52 - exponents[:, None])
    return np.asarray((scaled == np.rint(scaled)).all(axis=1))


def _single_rounding(sizes: Floats) -> Floats:
    """What rounding to float32 can have changed in a sum, for rows of sorted sizes.

    Equal entries share one error, and the errors of different ones are independent.
    """
    places = np.arange(sizes.shape[1])
    is_first = np.diff(sizes, axis=1, prepend=0) > 0
    equals_before = places - np.maximum.accumulate(np.where(is_first, places, 0), axis=1)
    in_quadrature = np.sqrt((sizes**2 * (2 * equals_before + 1)).sum(axis=1))  # k equal sizes add up to (k·size)²
    bounds = SINGLE_ROUNDING * np.minimum(sizes.sum(axis=1), _INDEPENDENT_ERRORS * in_quadrature)

    # Entries on a binary grid that is coarser than float32 needs were not rounded to it.
    fractions, exponents = np.frexp(sizes)
    digits = np.ldexp(fractions, _SINGLE_BITS).astype(np.int64)
    last_digit = np.ldexp(1.0, exponents - _SINGLE_BITS)
    grid = np.min((digits & -digits) * last_digit, axis=1, where=is_first, initial=np.inf, keepdims=True)
    spare_bits = np.sum(np.log2(grid / last_digit).clip(0), axis=1, where=is_first)
    return np.where(spare_bits >= _SPARE_BITS, 0.0, bounds)
