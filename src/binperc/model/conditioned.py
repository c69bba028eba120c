"""Conditioned planting: Gaussian patterns, given that a teacher satisfies them (Abbe, Li and Sly 2021).

Draw z Gaussian, and h normal within the label's set. Then x = z + (h − z·w/√N) w/√N has the field h, and is Gaussian
across w. The shift is rounded to the grid of z, so that sums stay exact and a seed gives one instance everywhere.
"""

import math

import numpy as np
from scipy.special import log_ndtr, ndtri_exp, softmax

from binperc.errors import OutOfRangeError
from binperc.model.activations import allowed_set, satisfied
from binperc.model.allowed import AllowedSet
from binperc.model.ensemble import Recipe
from binperc.model.verifier import FIELD_ROUNDING
from binperc.operators.patterns import DrawnPatterns, StoredPatterns, exact_products
from binperc.support import checks, streams
from binperc.support.arrays import Floats, read_only
from binperc.support.threads import row_blocks

_REACH = 9.0  # standard deviations beyond the set's nearest point; a double doesn't see the mass further out
_MOST_REDRAWS = 200  # of a field that the rounding took out of its set
_GRID = 2.0**-streams.BINARY_PLACES


def conditioned_patterns(recipe: Recipe, drawn: DrawnPatterns, labels: Floats, teacher: Floats) -> StoredPatterns:
    (p, n), everything = drawn.shape, slice(0, len(labels))
    checks.fits_in_memory(f"{p:,} × {n:,} conditioned patterns, which are stored,", 5 * p * n)
    sums = np.concatenate([np.empty(0), *drawn.visit(everything, lambda _, values: exact_products(values, teacher))])
    shifts = _shifts(recipe, sums, labels, n)
    largest = streams.LARGEST_NORMAL + float(np.abs(shifts).max(initial=0))
    fits_float32 = largest < streams.LARGEST_NORMAL + 1  # no normal is above 7
    matrix = np.empty((p, n), np.float32 if fits_float32 else np.float64)
    for rows in row_blocks(everything, n, entries=2**17):
        matrix[rows] = drawn.rows(rows) + np.outer(shifts[rows], teacher)
    return StoredPatterns(read_only(matrix), most_rounding=0.0, largest_entry=largest)


def _shifts(recipe: Recipe, sums: Floats, labels: Floats, n: int) -> Floats:
    """How many teachers to add to each row, whose sum with the teacher is given."""
    activation, root_n = recipe.ensemble.activation, math.sqrt(n)
    shifts, is_open = np.zeros(len(sums)), np.ones(len(sums), bool)
    for attempt in range(_MOST_REDRAWS):
        key = streams.stream_key(recipe.seed, f"conditioned fields {attempt}", n)
        uniforms = streams.random_uniforms(key, 2 * len(sums)).reshape(-1, 2)
        for label in 1, -1:
            if (rows := is_open & (labels == label)).any():
                wanted = _normals_within(allowed_set(activation, label), uniforms[rows])
                shifts[rows] = np.rint((wanted * root_n - sums[rows]) / n / _GRID) * _GRID
        fields = (sums + n * shifts) / root_n
        if not (is_open := ~satisfied(activation, fields, labels, FIELD_ROUNDING * np.abs(fields))).any():
            return shifts
    raise OutOfRangeError(f"the sets of {activation} are too narrow for conditioned planting at n = {n}: widen them")


def _normals_within(allowed: AllowedSet, uniforms: Floats) -> Floats:
    """One number picks an interval, and the other a place in it. The left tail keeps more digits."""
    intervals = allowed.intervals(_REACH + max(-float(allowed.depth(np.zeros(1))[0]), 0.0))
    sides = np.where(intervals[:, 0] > -intervals[:, 1], -1.0, 1.0)
    below, above = log_ndtr(np.sort(sides[:, None] * intervals, axis=1)).T
    share_inside = -np.expm1(below - above)
    chosen = softmax(above + np.log(share_inside)).cumsum()[:-1].searchsorted(uniforms[:, 0])
    return np.asarray(sides[chosen] * ndtri_exp(above[chosen] + np.log1p(-uniforms[:, 1] * share_inside[chosen])))
