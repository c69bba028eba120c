"""g as a function of ω, interpolated on a grid."""

from typing import Any, NamedTuple

import numpy as np

from binperc.operators.passes import Table
from binperc.support.arrays import Floats
from binperc.support.compiled import inlined


class SlopeGrid(NamedTuple):
    values: Floats  # a line for label −1 and a line for +1; the number of cells is a power of 2
    start: float
    cells_per_unit: float
    periodic: bool  # otherwise g continues in a straight line beyond the ends
    largest: float  # no value is larger in size

    def for_rows(self, labels: Floats) -> Table:
        return Table(_interpolate, (labels, self.values, self.start, self.cells_per_unit, self.periodic), self.largest)


@inlined
def _locate(position: float, cells: int, periodic: bool) -> tuple[int, float]:
    """A cell of the grid, and how far across it the position lies."""
    if periodic:
        whole = np.floor(position)
        return int(whole) & (cells - 1), position - whole
    cell = int(min(max(position, 0.0), cells - 1.0))
    return cell, position - cell


@inlined
def _interpolate(inputs: Any, row: int, omega: Floats, g: Floats, g_slope: Floats) -> None:
    labels, values, start, cells_per_unit, periodic = inputs
    cell, fraction = _locate((omega[0, row] - start) * cells_per_unit, values.shape[1] - 1, periodic)
    side = np.uint64(labels[row] > 0)
    rise = values[side, cell + 1] - values[side, cell]
    g[0, row] = values[side, cell] + rise * fraction
    g_slope[0, row] = rise * cells_per_unit  # the interpolant's slope keeps the Onsager term exact
