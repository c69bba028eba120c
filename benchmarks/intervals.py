"""How often the 95% intervals hold a known truth, on made-up runs. About five minutes, half of them for `half`.

Name some of half, width, trend, scaling, divergence and rates to run only those.
"""

import itertools
import sys
from pathlib import Path

import common
import numpy as np
import pandas as pd
from scipy.stats import binom

import binperc as bp
from binperc.experiments.crossing import crossing

sys.path.append(str(Path(__file__).parents[1]))
from tests.experiments import made_up_runs as made_up

SEEDS, COUPLED = (5, 8, 16, 40, 100), (True, False)


def each(**choices):
    return (dict(zip(choices, values, strict=True)) for values in itertools.product(*choices.values()))


def judged(found, truth):
    """A row without an interval makes no claim, and has NaN."""
    return ((found["low"] <= truth) & (truth <= found["high"])).where(found["low"].notna()).astype(float)


def show(trials, rows, column):
    groups = trials.groupby([*rows, column])["holds"]
    shares = groups.mean().unstack(column)
    print(f"\nColumns: {column}. At least {groups.count().min()} intervals in a cell.")
    common.table(*rows, *map(str, shares.columns))
    for names, values in shares.iterrows():
        common.row(*names, *values)


def half(random):
    """`spacing` is in widths, and `offset` is the crossing's place between two points."""
    trials = []
    for case in each(
        coupled=COUPLED,
        seeds=SEEDS,
        spacing=(0.5, 1, 2, 4),
        width=made_up.WIDTHS,
        shape=made_up.SHAPES,
        offset=(0, 0.05, 0.25, 0.5, 0.85),
    ):
        law = made_up.SHAPES[case["shape"]]
        grid = {name: case[name] for name in ("seeds", "offset", "coupled")}
        grid["step"] = case["spacing"] * made_up.WIDTHS[case["width"]](law)
        runs = pd.concat(made_up.transition(random, law, n=trial, **grid) for trial in range(4))
        trials += [case | {"holds": holds} for holds in judged(bp.half_success(runs), made_up.CROSSING)]
    trials = pd.DataFrame(trials)
    show(trials, ["coupled", "seeds"], "spacing")
    show(trials, ["coupled", "seeds"], "offset")
    show(trials, ["shape", "width"], "spacing")
    show(trials, ["shape", "offset"], "spacing")


def width(random):
    """Against the percentile bootstrap of the interpolated crossing, which ignores the interpolation's error."""
    common.table("coupled", "seeds", "spacing", "times the plain bootstrap's width")
    for case in each(coupled=COUPLED, seeds=(10, 30, 100), step=(0.1, 0.25, 0.5)):
        ours = plain = 0.0
        for _ in range(20):
            runs = made_up.transition(random, made_up.SHAPES["probit"], offset=random.random(), **case)
            table = runs.pivot(index="seed", columns="alpha", values="solved").astype(float)
            axis, solved = table.columns.to_numpy(), table.to_numpy()
            draws = [crossing(axis, random.choice(solved, len(solved))) for _ in range(1000)]
            plain += np.ptp(np.quantile(draws, [0.025, 0.975]))
            ours += bp.half_success(runs).eval("high - low").item()
        common.row(*case.values(), ours / plain)


def trend(random):
    trials = []
    for case in each(coupled=COUPLED, seeds=(5, 20, 100), step=(0.5, 1, 3, 8), law=made_up.SHAPES.values()):
        for offset in random.random(10):
            found = bp.size_trend(made_up.sizes(random, offset=offset, **case))
            trials.append(case | {"holds": judged(found, made_up.CROSSING).item()})
    show(pd.DataFrame(trials), ["coupled", "seeds"], "step")


def scaling(random):
    """The limit and the width's exponent; and what share of the fits give each."""
    trials = []
    for case in each(coupled=COUPLED, seeds=(5, 20, 100), step=(0.5, 1, 3), law=made_up.SHAPES.values()):
        for exponent in random.uniform(0.2, 1, 6):
            found = bp.size_trend(made_up.scaling(random, width_exponent=exponent, **case))
            width = found.assign(low=found["width_exponent_low"], high=found["width_exponent_high"])
            trials.append(
                case | {"limit": judged(found, made_up.CROSSING).item(), "width": judged(width, exponent).item()}
            )
    common.table("coupled", "seeds", "fits", "have a limit", "hold it", "have a width's exponent", "hold it")
    for names, rows in pd.DataFrame(trials).groupby(["coupled", "seeds"]):
        shares = [share for name in ("limit", "width") for share in (rows[name].notna().mean(), rows[name].mean())]
        common.row(*names, len(rows), *shares)


def divergence(random):
    trials = []
    for case in each(growth=(0, 1), seeds=(5, 20), shared=(0, 0.9)):
        for _ in range(50):
            found = bp.fit_divergence(made_up.diverging_times(random, **case))
            trials.append(case | {"holds": judged(found, 1).item()})
    show(pd.DataFrame(trials), ["growth", "seeds"], "shared")


def rates(_):
    """Exactly, over true rates from 0 to 1."""
    common.table("seeds", "least", "mean")
    truth = np.linspace(0, 1, 20_001)[:, None]
    for seeds in SEEDS:
        counts = np.arange(seeds + 1)
        found = bp.success_rates(made_up.table(100, counts, solved=np.arange(seeds)[:, None] < counts))
        holds = (found["low"].to_numpy() <= truth) & (truth <= found["high"].to_numpy())
        shares = (holds * binom.pmf(counts, seeds, truth)).sum(axis=1)
        common.row(seeds, shares.min(), shares.mean())


if __name__ == "__main__":
    for part in half, width, trend, scaling, divergence, rates:
        if part.__name__ in sys.argv[1:] or len(sys.argv) == 1:
            print(f"\n## {part.__name__}")
            part(np.random.default_rng(0))
