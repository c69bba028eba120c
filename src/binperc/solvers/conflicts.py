"""Rows that plainly rule out every solution. Found first, they don't burn a solver's budget."""

import math
from collections.abc import Iterator
from itertools import combinations

import numpy as np

from binperc.model.activations import allowed_set
from binperc.model.instance import Instance, alphabet_of
from binperc.model.intervals import nearest_intervals
from binperc.model.verifier import violated
from binperc.operators.properties import MatrixProperties

_MOST_KINDS = 12  # of constraint on one direction that are compared in pairs
_BEYOND_ROUNDING = 1 + 2e-9  # a bound on a sum grows by this factor, so that no rounding makes a false conflict
_SAME_FINGERPRINT = 1e-11  # times √N, their typical size; rows that match are then compared exactly
_PERIODS_COMPARED = 3  # on each side of 0; two sets of one period that meet anywhere meet within these


def conflicts(instance: Instance, properties: MatrixProperties) -> Iterator[tuple[int, ...]]:
    """Rows that no weights meet, and pairs of proportional rows that no weights meet together."""
    for row in _unreachable_rows(instance, properties):
        yield (row,)
    for rows in _nearly_proportional_rows(instance, properties):
        for pair in combinations(rows[:_MOST_KINDS], 2):
            if _contradict(instance, *pair):
                yield pair


def conflict_in_words(rows: tuple[int, ...]) -> str:
    if len(rows) == 1:
        return f"row {rows[0]} (counted from 0) can't be met by any weights: correct or remove it"
    return f"rows {rows[0]} and {rows[1]} (counted from 0) contradict each other: correct or remove one"


def _unreachable_rows(instance: Instance, properties: MatrixProperties) -> Iterator[int]:
    """Those whose allowed sums all lie beyond Σ|x|·max|w|. Only rows that are suspect by their sizes are read."""
    zeros = np.zeros(instance.p)
    low, high = nearest_intervals(instance, zeros)
    least_needed = np.maximum(low, -high) / alphabet_of(instance).largest
    is_suspect = properties.empty_rows | (least_needed >= _BEYOND_ROUNDING * instance.n * properties.row_sizes)
    if not is_suspect.any():
        return
    unmet_at_zero = violated(instance, zeros, slice(None))
    for row in unmet_at_zero[is_suspect[unmet_at_zero]].tolist():
        reach = np.abs(instance.rows(row, row + 1)).sum()
        if reach == 0 or least_needed[row] >= _BEYOND_ROUNDING * reach:
            yield row


def _nearly_proportional_rows(instance: Instance, properties: MatrixProperties) -> Iterator[list[int]]:
    """Groups of rows with one fingerprint. Of those that pose the same constraint, only the first is listed."""
    if (fingerprints := properties.fingerprints) is None:
        return
    rows = np.flatnonzero(~properties.empty_rows)
    rows = rows[np.argsort(np.abs(fingerprints[rows]), kind="stable")]
    matches_the_next = np.diff(np.abs(fingerprints[rows])) < _SAME_FINGERPRINT * math.sqrt(instance.n)
    offsets = np.zeros(instance.p) if instance.offsets is None else instance.offsets
    constraints = np.stack([instance.labels, offsets, np.copysign(properties.row_sizes, fingerprints)], axis=1)
    for first, last in np.flatnonzero(np.diff(matches_the_next, prepend=False, append=False)).reshape(-1, 2):
        group = np.sort(rows[first : last + 1])
        first_of_each_kind = np.unique(constraints[group], axis=0, return_index=True)[1]
        yield sorted(group[first_of_each_kind].tolist())


def _contradict(instance: Instance, first: int, second: int) -> bool:
    """Whether the rows are exactly proportional, and no real w·x suits both."""
    x, y = (instance.rows(row, row + 1)[0] for row in (first, second))
    largest = np.abs(x).argmax()
    factor = y[largest] / x[largest]
    if factor == 0 or not np.array_equal(factor * x, y):
        return False
    rows = [first, second]
    sets = [allowed_set(instance.activation, int(label)) for label in instance.labels[rows]]
    period = sets[0].period
    if period is not None and abs(factor) != 1:  # sets of two periods may first meet far away
        return False
    offsets = np.zeros(2) if instance.offsets is None else instance.offsets[rows]
    reach = _PERIODS_COMPARED * (period or 0.0)
    own, other = (allowed.intervals(reach, -offset) for allowed, offset in zip(sets, offsets, strict=True))
    other = np.sort(other / factor, axis=1)  # both are now intervals of the first row's w·x/√N
    overlaps = np.maximum.outer(own[:, 0], other[:, 0]) < np.minimum.outer(own[:, 1], other[:, 1])
    return not overlaps.any()
