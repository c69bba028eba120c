"""Baseline: the stochastic BP-inspired perceptron rule (Baldassi, Braunstein, Brunel and Zecchina 2007)."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from binperc.errors import UnsupportedError
from binperc.model.activations import Activation, allowed_set
from binperc.model.intervals import nearest_intervals
from binperc.operators.columns import TIE
from binperc.solvers.run import Objective, Run, Solver
from binperc.support import checks
from binperc.support.arrays import Floats, signs
from binperc.support.compiled import compiled_sums
from binperc.support.streams import Singles

_WORK_AT_A_TIME = 100_000_000  # entries between looks at the clock
_FIRST_STATE = 3  # for a starting weight ±1: it takes a few rows to flip it
_WORTH_KEEPING = 0.8  # a pass is checked in full if it made under this share of the mistakes of the last that was


@dataclass(frozen=True, kw_only=True)
class SBPI(Solver):
    """A perceptron rule on hidden states whose signs are the weights. For the sign activation only.

    An iteration shows every row once. A violated row is added to the states. One that holds by less than
    `margin` typical flips strengthens, with the given `probability`, the weights that agree with it.

    >>> import binperc as bp
    >>> bp.solve(bp.random_instance("sign", n=101, alpha=0.3), solver=bp.SBPI()).solved
    True
    """

    probability: float = 0.3
    margin: float = 1.0

    def __post_init__(self) -> None:
        object.__setattr__(self, "probability", checks.real("probability", self.probability, low=0, high=1))
        object.__setattr__(self, "margin", checks.real("margin", self.margin, low=0))

    def check(self, objective: Objective, activation: Activation | None = None) -> None:
        super().check(objective, activation)
        if activation is not None and allowed_set(activation, 1).half_line_margin is None:
            raise UnsupportedError(f"SBPI works for the sign activation only, not for {activation}")

    def search(self, run: Run) -> None:
        instance = run.instance
        columns = run.operator.all_columns()
        rows, flip_size = columns.by_row, columns.flip_size
        low, high = nearest_intervals(instance, np.zeros(instance.p))
        direction = np.where(np.isfinite(low), 1.0, -1.0)
        rows *= direction[:, None]
        needed = 2 * np.where(direction > 0, low, -high) / flip_size + TIE  # a flip moves a scaled row's sum by 2
        states = (run.random.normal(size=instance.n) if run.start is None else _FIRST_STATE * run.start).astype(
            np.float32
        )
        at_a_time, fewest = max(_WORK_AT_A_TIME // instance.n, 1), math.inf

        for _ in range(run.budget):
            order, mistakes = run.random.permutation(instance.p), 0
            margins = np.where(run.random.random(instance.p) < self.probability, 2 * self.margin, 0.0)
            for first in range(0, instance.p, at_a_time):
                run.clock.check()
                mistakes += _show(rows, needed, margins, order[first : first + at_a_time], states)
            weights = signs(states.astype(np.float64))
            run.count_iteration(weights)
            if mistakes < _WORTH_KEEPING * fewest:
                fewest = mistakes
                run.checkpoint(weights)
            else:
                run.offer(weights)


@compiled_sums
def _show(rows: Singles, needed: Floats, margins: Floats, order: NDArray[np.int64], states: Singles) -> int:
    """Returns how many of the rows were violated when they were shown."""
    mistakes, zero = 0, np.float32(0)
    for row in order:
        total = zero
        for i in range(len(states)):
            total += rows[row, i] if states[i] >= 0 else -rows[row, i]
        if total <= needed[row]:
            mistakes += 1
            for i in range(len(states)):
                states[i] += rows[row, i]
        elif total <= needed[row] + margins[row]:
            for i in range(len(states)):
                states[i] += rows[row, i] if rows[row, i] * states[i] > 0 else zero
    return mistakes
