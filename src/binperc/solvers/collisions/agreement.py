"""The rule for a pair of weight vectors: K is the probability that a row's two fields have the same label.

The fields are a + b and a − b, for independent Gaussians a and b with means ω_a, ω_b and variances V_a, V_b. They
share a part of variance c = |V_a − V_b|, and each has its own of σ² = 2 min(V_a, V_b). So, with the usual kernel I,

    K = E_Z Σ_y I_y(ω_a + ω_b + √c Z, σ) I_y(ω_a − ω_b ± √c Z, σ),   with the sign of V_a − V_b.
"""

import math
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from binperc.model.activations import Activation
from binperc.model.instance import Instance
from binperc.model.kernel import kernel
from binperc.operators.passes import Table
from binperc.operators.properties import MatrixProperties
from binperc.solvers.message_passing.aim import Aim
from binperc.solvers.message_passing.own_labels import FIELD_REACH
from binperc.support.arrays import Floats, Indices
from binperc.support.compiled import compiled, inlined

_CELLS_PER_SIGMA = 8
_FLAT_BEYOND = 37.0  # this many σ from the last edge, the kernel is 0 or 1 in double precision
_FEWEST_CELLS, _MOST_CELLS = 64, 4096
_NODE_REACH = 4.5  # standard deviations of Z
_MOST_NODES = 100  # on each side; overlaps above 0.998 would ask for more
_NEGLIGIBLE_SHARED = 0.01  # c/σ² below which one node serves
_HOPELESS = 1e-280  # a row with a smaller K is given up, since its tables have underflowed
# σ is snapped to so many values an e-fold, so that iterations and runs share tables; and in float, rows too.
_SIGMAS_FOR_ALL_ROWS, _SIGMAS_FOR_EACH_ROW = 100, 50


class Agreement:
    vectors = 2

    def __init__(self, instance: Instance, properties: MatrixProperties) -> None:
        self._activation = instance.activation
        offsets = np.zeros(instance.p) if instance.offsets is None else np.abs(instance.offsets)
        self._reach = FIELD_REACH * properties.scale + float(offsets.max())
        self._reaches = FIELD_REACH * properties.row_sizes + offsets

    def table(self, variances: Floats, aim: Aim) -> Table:
        of_a, of_b = variances.ravel().tolist()
        sigma = math.exp(round(math.log(2 * min(of_a, of_b)) / 2 * _SIGMAS_FOR_ALL_ROWS) / _SIGMAS_FOR_ALL_ROWS)
        table = _label_table(self._activation, aim, sigma, self._reach)
        return Table(_answer, (table, _shared_nodes(of_a - of_b, sigma)), 2 * table.steepest)

    def slopes(self, omega: Floats, variances: Floats, aim: Aim) -> tuple[Floats, Floats]:
        steps = np.rint(np.log(2 * variances.min(axis=0)) / 2 * _SIGMAS_FOR_EACH_ROW)
        g, g_slope = np.full((2, *omega.shape), np.nan)
        for step in np.unique(steps[np.isfinite(steps)]).tolist():
            rows, sigma = np.flatnonzero(steps == step), math.exp(step / _SIGMAS_FOR_EACH_ROW)
            table = _label_table(self._activation, aim, sigma, 2.0 ** math.ceil(math.log2(self._reaches[rows].max())))
            _answer_each(table, sigma, rows, omega, variances, g, g_slope)
        return g, g_slope


class LabelTable(NamedTuple):
    """The kernel on a grid of means."""

    values: Floats  # for each point: I, I′ and I″ for label −1, and then for +1
    start: float
    cells_per_unit: float
    periodic: bool  # otherwise it is constant beyond the ends
    steepest: float  # the largest |I′/I|


@lru_cache(maxsize=1024)
def _label_table(activation: Activation, aim: Aim, sigma: float, reach: float) -> LabelTable:
    """For means up to `reach` in size."""
    sets = [aim.working_set(activation, label, sigma) for label in (-1, 1)]
    period = sets[0].period or math.inf
    if sets[0].period is None:
        ends = np.abs(sets[0].intervals(reach))
        reach = min(reach, float(ends[np.isfinite(ends)].max()) + _FLAT_BEYOND * sigma)
    span = min(period, 2 * reach)
    cells = min(max(math.ceil(_CELLS_PER_SIGMA * span / sigma), _FEWEST_CELLS), _MOST_CELLS)
    means = np.linspace(-span / 2, span / 2, cells + 1)
    columns, steepest = [], 1e-200
    for allowed in sets:
        log, slope, curvature = kernel(allowed, means, sigma)
        value = np.exp(log)
        columns += [value, value * slope, value * (curvature + slope**2)]
        steepest = max(steepest, float(np.abs(slope[value > _HOPELESS]).max(initial=0.0)))
    return LabelTable(np.stack(columns, axis=1), -span / 2, cells / span, span == period, steepest)


@inlined
def _nodes(difference: float, sigma: float) -> Floats:
    """A trapezoid rule over Z, for V_a − V_b = `difference`. A row is each field's shift, and the node's weight."""
    shared = math.sqrt(abs(difference))
    if shared**2 < _NEGLIGIBLE_SHARED * sigma**2:
        step, each_side = 0.0, 0
    else:
        step = max(min(1.0, sigma / shared), _NODE_REACH / _MOST_NODES)
        each_side = int(_NODE_REACH / step)
    nodes = np.empty((2 * each_side + 1, 3))
    for index in range(len(nodes)):
        z = (index - each_side) * step
        nodes[index, 0], nodes[index, 1] = shared * z, math.copysign(shared, difference) * z
        nodes[index, 2] = math.exp(-z * z / 2)
    return nodes


@compiled
def _shared_nodes(difference: float, sigma: float) -> Floats:
    return _nodes(difference, sigma)


@inlined
def _place(table: LabelTable, mean: float) -> tuple[np.uint64, float]:
    """A cell of the table, and how far across it the mean lies."""
    cells = len(table.values) - 1
    position = (mean - table.start) * table.cells_per_unit
    if table.periodic:
        position -= cells * np.floor(position * (1 / cells))
    position = min(position, cells) if position > 0 else 0.0  # NaN too stays inside the table
    cell = min(int(position), cells - 1)
    return np.uint64(cell), position - cell


@inlined
def _interpolated(values: Floats, cell: np.uint64, fraction: float, first: int) -> tuple[float, float, float]:
    after = cell + np.uint64(1)
    return (
        values[cell, first] + fraction * (values[after, first] - values[cell, first]),
        values[cell, first + 1] + fraction * (values[after, first + 1] - values[cell, first + 1]),
        values[cell, first + 2] + fraction * (values[after, first + 2] - values[cell, first + 2]),
    )


@inlined
def _answer(inputs: Any, row: int, omega: Floats, g: Floats, g_slope: Floats) -> None:
    """The row's ∂ log K/∂ω_a and ∂ log K/∂ω_b, and the two second derivatives."""
    table, nodes = inputs
    values, omega_a, omega_b = table.values, omega[0, row], omega[1, row]
    total = along_first = along_second = curved = mixed = 0.0
    for node in range(len(nodes)):
        cell_1, fraction_1 = _place(table, omega_a + omega_b + nodes[node, 0])
        cell_2, fraction_2 = _place(table, omega_a - omega_b + nodes[node, 1])
        weight = nodes[node, 2]
        for column in range(0, 6, 3):
            value_1, slope_1, curvature_1 = _interpolated(values, cell_1, fraction_1, column)
            value_2, slope_2, curvature_2 = _interpolated(values, cell_2, fraction_2, column)
            value_1, slope_1, curvature_1 = weight * value_1, weight * slope_1, weight * curvature_1
            total += value_1 * value_2
            along_first += slope_1 * value_2
            along_second += value_1 * slope_2
            curved += curvature_1 * value_2 + value_1 * curvature_2
            mixed += slope_1 * slope_2
    inverse = 1 / total if total > _HOPELESS else 0.0
    g_a, g_b = (along_first + along_second) * inverse, (along_first - along_second) * inverse
    g[0, row], g_slope[0, row] = g_a, (curved + 2 * mixed) * inverse - g_a * g_a
    g[1, row], g_slope[1, row] = g_b, (curved - 2 * mixed) * inverse - g_b * g_b


@compiled
def _answer_each(
    table: LabelTable, sigma: float, rows: Indices, omega: Floats, variances: Floats, g: Floats, g_slope: Floats
) -> None:
    """For rows that each have their own V_a − V_b."""
    for row in rows:
        _answer((table, _nodes(variances[0, row] - variances[1, row], sigma)), row, omega, g, g_slope)
