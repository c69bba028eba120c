"""The runs that locate a solver's edge, where it is binperc that chooses the α."""

from collections.abc import Callable, Iterable

import pandas as pd

from binperc.experiments.adaptive import refine

_STEP_OUT = 1.07  # a factor in α: about the width over which success falls, at N = 500
_MOST_STEPS_OUT = 4  # at a tiny N the outcomes are mixed over a wide range


def around_the_edge(
    run_at: Callable[[list[float]], pd.DataFrame], alphas: Iterable[float], rounds: int
) -> pd.DataFrame:
    """`refine` for one solver, and then further out until the runs at each end agree: else an interval stays open."""
    runs = refine(run_at, alphas, rounds)
    for _ in range(_MOST_STEPS_OUT):
        rates = runs.groupby("alpha")["solved"].mean()
        ends = (rates.index[0] / _STEP_OUT, rates.iloc[0]), (rates.index[-1] * _STEP_OUT, rates.iloc[-1])
        if not (further := [float(f"{alpha:.3g}") for alpha, rate in ends if 0 < rate < 1]):
            break
        runs = pd.concat([runs, run_at(further)], ignore_index=True)
    return runs
