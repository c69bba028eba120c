"""Spending runs where success changes."""

import math
from collections.abc import Callable, Iterable

import numpy as np
import pandas as pd

from binperc.model.ensemble import PLANTED

_FIRST_STEP = 1.2  # a factor in α
_CLOSE_ENOUGH = 1.06  # about the width over which success falls, at N = 500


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


def on_the_last_slope(runs: pd.DataFrame, count: int) -> list[float]:
    """For one solver's runs, `count` α at which success is neither sure nor hopeless, around its last pass through ½.

    They are those that were run, as far as there are any.
    """
    rates = runs.groupby("alpha")["solved"].mean()
    x, rate = rates.index.to_numpy(), rates.to_numpy()
    if not (crossings := np.flatnonzero(np.diff(rate > 0.5))).size:
        return []
    first, last = crossings[-1], crossings[-1] + 1
    while first > 0 and 0 < rate[first] < 1:
        first -= 1
    while last < len(x) - 1 and 0 < rate[last] < 1:
        last += 1
    points = np.column_stack([x, rate])[first : last + 1]
    while len(points) < count + 2:
        steepest = np.abs(np.diff(points[:, 1])).argmax()
        points = np.insert(points, steepest + 1, points[steepest : steepest + 2].mean(axis=0), axis=0)
    nearest_to_half = sorted(points[1:-1], key=lambda point: abs(point[1] - 0.5))
    return sorted({_short(alpha) for alpha, _ in nearest_to_half[:count]})


def close_in(
    run_at: Callable[[list[float]], pd.DataFrame], start: float, *, least: float, most: float
) -> tuple[pd.DataFrame, float]:
    """Seek where falling success passes ½, with no guide but `start`. Returns the runs, and about where that is.

    The steps grow until both sides are seen, and then halve the bracket. Failures are costly, so few are run.
    """
    least, most = _short(least), _short(most)
    mostly_solved, mostly_failed = 0.0, math.inf
    alpha, step, parts = _short(start), _FIRST_STEP, {}
    while alpha not in parts and mostly_failed > _CLOSE_ENOUGH * mostly_solved:
        parts[alpha] = run_at([alpha])
        if (rate := parts[alpha]["solved"].mean()) > 0.5:
            mostly_solved = alpha
        else:
            mostly_failed = alpha
        if mostly_solved > 0 and mostly_failed < math.inf:
            alpha = math.sqrt(mostly_solved * mostly_failed)
        else:
            alpha, step = alpha * step if rate > 0.5 else alpha / step, step**1.5
        alpha = _short(min(max(alpha, least), most))
    # The crossing's interval has no ends until all succeed at one α, and all fail at another.
    while not parts[lowest := min(parts)]["solved"].all() and lowest > least:
        before = _short(max(lowest / _CLOSE_ENOUGH**2, least))
        parts[before] = run_at([before])
    while parts[highest := max(parts)]["solved"].any() and highest < most:
        beyond = _short(min(highest * _CLOSE_ENOUGH**2, most))
        parts[beyond] = run_at([beyond])
    return pd.concat(parts.values(), ignore_index=True), alpha


def _short(alpha: float) -> float:
    return float(f"{alpha:.3g}")
