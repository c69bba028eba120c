"""Baseline: an online solver, which sets each weight for good before it sees the next column.

That is the game of Bansal and Spencer (2020). Let h be a row's field from the weights so far, V the variance that the
columns still to be set can add, and I(h, V) the probability that the row would hold if those were set at random. Each
weight takes the sign that raises Σ log I to first order:

    w_i = sgn Σ_μ x_μi g(h_μ, V),  g = ∂ log I/∂h
"""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np

from binperc.model.instance import fields_from_sums
from binperc.solvers.message_passing.aim import PLAIN
from binperc.solvers.message_passing.own_labels import FIELD_REACH, slope_grid
from binperc.solvers.run import Run, Solver
from binperc.support.arrays import Floats
from binperc.support.compiled import compiled_sums
from binperc.support.threads import row_blocks

_ENTRIES_AT_A_TIME = 2**20  # fetched from the operator, between looks at the clock


@dataclass(frozen=True, kw_only=True)
class Online(Solver):
    """One pass over the columns. Weight i depends on the first i columns alone, and nothing is repaired.

    It has no settings, and the pass counts as one iteration. The seed only decides weights that the rows are
    indifferent to, such as the first one of an even activation.

    >>> import binperc as bp
    >>> bp.solve(bp.random_instance("sign", n=501, alpha=0.2), solver=bp.Online()).solved
    True
    """

    def usual_budget(self) -> int:
        return 1

    def search(self, run: Run) -> None:
        instance, n = run.instance, run.instance.n
        fields = fields_from_sums(instance, np.zeros((1, instance.p)), slice(None))
        farthest_offset = float(np.abs(fields).max())
        weights, mean_square = run.alphabet.random(run.random, n), 0.0
        for i, column in enumerate(_columns(run)):
            mean_square += (float(np.square(column).mean()) - mean_square) / (i + 1)  # of the columns so far
            if (variance := mean_square * (n - i) / n) > 0:
                reach = FIELD_REACH * 2.0 ** round(math.log2(mean_square) / 2) + farthest_offset  # runs share tables
                table = slope_grid(instance.activation, PLAIN, variance, reach).for_rows(instance.labels)
                if pull := _pull_by(table.slopes)(table.inputs, fields, column):
                    weights[i] = math.copysign(1.0, pull)
            fields += weights[i] / math.sqrt(n) * column
        run.count_iteration(weights)
        run.checkpoint(weights)


def _columns(run: Run) -> Iterator[Floats]:
    for block in row_blocks(slice(0, run.instance.n), run.instance.p, entries=_ENTRIES_AT_A_TIME):
        run.clock.check()
        yield from run.operator.columns(np.arange(block.start, block.stop))


@cache
def _pull_by(slopes: Callable[..., None]) -> Callable[[Any, Floats, Floats], float]:
    """Σ x·g over a column, compiled for a `Table`'s `slopes`."""

    def pull(inputs: Any, fields: Floats, column: Floats) -> float:
        g, g_slope, total = np.empty_like(fields), np.empty_like(fields), 0.0
        for row in range(len(column)):
            slopes(inputs, row, fields, g, g_slope)
            total += column[row] * g[0, row]
        return total

    return compiled_sums(pull)
