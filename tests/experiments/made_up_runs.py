"""Runs whose truth is known, to test intervals on. benchmarks/intervals.py draws them too."""

import math

import numpy as np
import pandas as pd
from scipy import stats

# Laws of the α at which a seed stops succeeding
SHAPES = {
    "logistic": stats.logistic(),
    "probit": stats.norm(),
    "early tail": stats.gumbel_l(),
    "late tail": stats.gumbel_r(),
}
# What "the transition's width" may mean
WIDTHS = {
    "scale": lambda law: 1.0,
    "quartiles": lambda law: law.ppf(0.75) - law.ppf(0.25),
    "10% to 90%": lambda law: law.ppf(0.9) - law.ppf(0.1),
}
CROSSING, SCALE = 0.7, 0.01


def table(n, alphas, **columns):
    """Each of the columns is by [seed, α]."""
    seed, place = np.indices(columns["solved"].shape).reshape(2, -1)
    return pd.DataFrame({"n": n, "alpha": alphas[place], "seed": seed} | {k: v.ravel() for k, v in columns.items()})


def transition(random, law, *, seeds, step, offset, coupled, crossing=CROSSING, n=100):
    """A grid of `step` scales, with a point `offset` steps below CROSSING. A coupled seed has one edge for all α."""
    reach = math.ceil((6 + abs(crossing - CROSSING) / SCALE) / step)
    alphas = CROSSING + SCALE * step * (np.arange(-reach, reach + 2) - offset)
    edges = law.ppf(random.random((seeds, 1 if coupled else len(alphas)))) - law.median()
    return table(n, alphas, solved=alphas < crossing + SCALE * edges)


def sizes(random, law, **grid):
    """Crossings that tend to CROSSING as 1/√N."""
    parts = (transition(random, law, crossing=CROSSING + 0.5 / n**0.5, n=n, **grid) for n in (125, 250, 500, 1000))
    return pd.concat(parts)


def diverging_times(random, *, seeds, shared, growth=0.0):
    """Times that diverge at α = 1. A seed brings the share `shared` of log T's variance, which may grow with α."""
    alphas = np.linspace(0.55, 0.85, 7)
    luck = shared**0.5 * random.normal(size=(seeds, 1)) + (1 - shared) ** 0.5 * random.normal(size=(seeds, 7))
    times = np.exp(1.5 / (1 - alphas) + 0.4 * (0.3 / (1 - alphas)) ** growth * luck)
    return table(100, alphas, solved=times < 3000, iterations=times.clip(max=3000))


def scaling(random, law, *, seeds, step, coupled, exponent=0.5, width_exponent=0.5, sizes=(125, 250, 500, 1000)):
    """Crossings that tend to CROSSING, and widths that shrink with N. Each size has a grid of `step` scales."""
    parts = []
    for n in sizes:
        centre, scale = CROSSING + 0.05 * (125 / n) ** exponent, 2 * SCALE * (125 / n) ** width_exponent
        places = step * (np.arange(-math.ceil(5 / step), math.ceil(5 / step) + 1) + random.random() - 0.5)
        edges = law.ppf(random.random((seeds, 1 if coupled else len(places)))) - law.median()
        parts.append(table(n, centre + scale * places, solved=places < edges))
    return pd.concat(parts)
