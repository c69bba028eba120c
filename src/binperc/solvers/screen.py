"""Telling cheaply that weights are no solution. It only ever rejects: to accept is the verifier's part."""

import math

import numpy as np

from binperc.model.activations import allowed_set
from binperc.model.instance import Instance, fields_from_sums
from binperc.model.verifier import violated
from binperc.operators.operator import Operator
from binperc.operators.patterns import exact_products
from binperc.support.arrays import Floats, Indices, Matrix
from binperc.support.compiled import compiled_sums

_SUSPECTS = 8  # violated rows that are kept at hand; one of them usually sinks the next weights too
_GAP_NARROWING = 1e-9  # relative; far more than the way from a field back to its sum can round


class Screen:
    def __init__(self, instance: Instance, operator: Operator) -> None:
        self._instance, self._operator = instance, operator
        self._suspects: list[int] = []
        self._entries: Matrix | None = None  # theirs, once they are needed
        self._gaps = np.empty((0, 2))  # for each suspect, sums that surely violate it
        self._last: Floats | None = None

    def suspect(self, rows: Indices) -> None:
        """Try these violated rows first from now on."""
        if rows.size:
            self._suspects = list(dict.fromkeys(rows[:_SUSPECTS].tolist() + self._suspects))[:_SUSPECTS]
            self._entries = None

    def sums_if_all_hold(self, weights: Floats) -> Floats | None:
        """It reads the rows up to the first that is violated. Weights that it has just seen give None."""
        if self._entries is not None and _any_in_its_gap(self._entries, weights, self._gaps):
            return None
        if self._last is not None and np.array_equal(weights, self._last):
            return None
        self._last = weights
        if self._suspects and self._violates_a_suspect(weights):
            return None
        sums = np.empty(self._instance.p)
        for rows, some in self._operator.exact_sums_in_steps(weights):
            sums[rows] = some
            if (found := violated(self._instance, some, rows)).size:
                self.suspect(rows.start + found)
                return None
        return sums

    def _violates_a_suspect(self, weights: Floats) -> bool:
        if self._entries is None:
            self._entries = self._operator.rows(self._suspects)
        sums = exact_products(self._entries, weights)
        places = violated(self._instance, sums, self._suspects)
        self._gaps = _gaps_around(self._instance, sums, self._suspects, places)
        return places.size > 0


def _gaps_around(instance: Instance, sums: Floats, rows: list[int], violated_places: Indices) -> Floats:
    """For each violated row, the forbidden interval that holds its sum, a little narrowed. Else an empty one."""
    gaps, root_n = np.zeros((len(rows), 2)), math.sqrt(instance.n)
    fields = fields_from_sums(instance, sums, rows)
    for place in violated_places:
        forbidden = allowed_set(instance.activation, int(instance.labels[rows[place]])).complement()
        field = fields[place : place + 1]
        if forbidden.contains(field)[0]:  # not so for a tie
            low, high = sums[place] + (np.concatenate(forbidden.nearest_interval(field)) - field) * root_n
            narrowing = _GAP_NARROWING * (root_n + abs(sums[place]) + root_n * abs(fields[place]))
            gaps[place] = low + narrowing, high - narrowing
    return gaps


@compiled_sums
def _any_in_its_gap(matrix: Matrix, weights: Floats, gaps: Floats) -> bool:
    for index in range(len(gaps)):
        row, total = matrix[index], 0.0
        for column in range(len(row)):
            total += row[column] * weights[column]
        if gaps[index, 0] < total < gaps[index, 1]:
            return True
    return False
