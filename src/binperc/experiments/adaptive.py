"""Adding α to a given grid, where success changes."""

from collections.abc import Callable, Iterable

import numpy as np
import pandas as pd

from binperc.model.ensemble import PLANTED

_STEP_OUT = 1.07  # a factor in α: about the width over which success falls, at N = 500
_MOST_STEPS_OUT = 4  # at a tiny N the outcomes are mixed over a wide range


def refine(run_at: Callable[[list[float]], pd.DataFrame], alphas: Iterable[float], rounds: int) -> pd.DataFrame:
    """Run at `alphas`, then `rounds` times more: between neighbours at which a solver's success passes ½.

    `run_at` returns the runs at all the α that it is given, and does only the missing ones.
    """
    grid = {_short(alpha) for alpha in alphas}
    for _ in range(rounds):
        runs = run_at(sorted(grid))
        for _, rows in runs.groupby("solver"):
            rates = rows.groupby("alpha")["solved"].mean()
            x, above = rates.index.to_numpy(), rates.to_numpy() > 0.5
            between = np.flatnonzero(above[1:] != above[:-1])
            grid |= {_short((x[i] + x[i + 1]) / 2) for i in between if (x[i + 1] - x[i]) * rows["n"].iloc[0] > 2}
            if (rows["labels"] != PLANTED).all():  # in storage, success must fall somewhere
                grid |= {_short(x[0] / 2)} if not above.any() else {_short(1.15 * x[-1])} if above[-1] else set()
    return run_at(sorted(grid))


def around_the_edge(
    run_at: Callable[[list[float]], pd.DataFrame], alphas: Iterable[float], rounds: int
) -> pd.DataFrame:
    """`refine` for one solver, and then further out until the runs at each end agree: else an interval stays open."""
    runs = refine(run_at, alphas, rounds)
    for _ in range(_MOST_STEPS_OUT):
        rates = runs.groupby("alpha")["solved"].mean()
        ends = (rates.index[0] / _STEP_OUT, rates.iloc[0]), (rates.index[-1] * _STEP_OUT, rates.iloc[-1])
        if not (further := [_short(alpha) for alpha, rate in ends if 0 < rate < 1]):
            break
        runs = pd.concat([runs, run_at(further)], ignore_index=True)
    return runs


def _short(alpha: float) -> float:
    return float(f"{alpha:.3g}")
