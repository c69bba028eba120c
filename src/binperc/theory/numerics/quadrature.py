"""Composite Gauss–Legendre rules, on panels that shrink towards the integrand's sharp features."""

import math
from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from binperc.errors import OutOfRangeError
from binperc.support.arrays import Booleans, Floats

GAUSSIAN_PANEL = 4.0  # standard deviations of a Gaussian factor that one panel may span
_MOST_PANELS = 40_000  # beyond it one integral takes seconds
_NEGLIGIBLE_LOG = 40.0  # exp(−40) is below rounding
_ALL = slice(None)


class Rule(NamedTuple):
    order: int  # nodes on a panel
    reach: float  # standard deviations beyond which a Gaussian is dropped


ROUGH = Rule(8, 7.0)  # for searching
STANDARD = Rule(12, 8.5)  # for solving
FINE = Rule(19, 9.5)  # for the value; its change from STANDARD is the error


class Grid(NamedTuple):
    nodes: Floats
    weights: Floats
    period: float | None = None  # if set, the grid covers one period and stands for all of them
    live: Booleans | slice = _ALL  # elsewhere the function is known without integrating


def single_node(place: float) -> Grid:
    return Grid(np.array([place]), np.ones(1))


def doubling(first: float, last: float) -> Floats:
    """first, 2·first, 4·first, … until `last` is passed."""
    return first * 2.0 ** np.arange(max(math.ceil(math.log2(last / first)), 0) + 1)


def on_panels(lows: Floats, highs: Floats, widest: float, rule: Rule) -> tuple[Floats, Floats]:
    """Nodes and weights. Empty panels are dropped, and those wider than `widest` are split evenly."""
    lengths = highs - lows
    pieces = np.ceil(np.maximum(lengths, 0) / widest)
    if not pieces.sum() <= _MOST_PANELS:
        raise too_fine()
    counts = pieces.astype(np.intp)
    half = np.repeat(lengths / (2 * np.maximum(pieces, 1)), counts)
    place = np.arange(len(half)) - np.repeat(counts.cumsum() - counts, counts)
    middles = np.repeat(lows, counts) + (2 * place + 1) * half
    nodes, weights = _legendre(rule.order)
    return (middles[:, None] + half[:, None] * nodes).ravel(), (half[:, None] * weights).ravel()


def around(place: float, width: float, reach: float, widest: float, rule: Rule) -> Grid:
    """A grid on [−reach, reach] for an integrand with one feature of this `width`, at `place`."""
    distances = doubling(width, reach + abs(place))
    ends = np.concatenate([place - distances[::-1], [place], place + distances]).clip(-reach, reach)
    return Grid(*on_panels(ends[:-1], ends[1:], widest, rule))


def around_each(features: Sequence[tuple[Floats, float]], reach: float, widest: float, rule: Rule) -> Grid:
    """A grid on [−reach, reach] for an integrand that turns at several (places, width). A width of 0 is a kink."""
    ends = [np.array([-reach, reach])]
    for places, width in features:
        distances = doubling(width, widest) if 0 < width < widest / 2 else np.empty(0)
        if width and len(places) * (2 * len(distances) + 1) > reach / width:  # an even grid has fewer panels
            widest = min(widest, 2 * width)
        else:
            ends.append(np.add.outer(places, [*-distances, 0.0, *distances]).ravel())
    in_order = np.unique(np.concatenate(ends).clip(-reach, reach))
    return Grid(*on_panels(in_order[:-1], in_order[1:], widest, rule))


def gaussian_masses(grid: Grid, variance: float) -> Floats:
    """The mass of N(0, variance) on each node."""
    return grid.weights * np.exp(log_gaussian(grid.nodes, variance, grid.period)) if variance else np.ones(1)


def too_fine() -> OutOfRangeError:
    return OutOfRangeError(
        "the integrals need too fine a grid: use fewer or wider intervals, or fewer clones or levels"
    )


def log_gaussian(offsets: Floats, variance: float, period: float | None) -> Floats:
    """The log density of N(0, variance), wrapped around the period if there is one."""
    if period is None:
        return offsets * offsets * (-0.5 / variance) - 0.5 * math.log(2 * math.pi * variance)
    width = variance / period**2
    if width > 1 / 16:  # a Fourier series, its cosines by recurrence
        cosine = np.cos(offsets * (2 * math.pi / period))
        total, before, current = np.zeros_like(offsets), np.ones_like(offsets), cosine
        for order in range(1, int(math.sqrt(2.1 / width)) + 1):
            total += 2 * math.exp(-2 * (math.pi * order) ** 2 * width) * current
            before, current = current, 2 * cosine * current - before
        wrapped: Floats = np.log1p(total) - math.log(period)
        return wrapped
    nearest = offsets - period * np.rint(offsets / period)
    logs = log_gaussian(nearest, variance, None)
    # The other images count only near half a period, unless the Gaussian is wide.
    shared = np.abs(nearest) > period * (0.5 - _NEGLIGIBLE_LOG * width)
    turns = np.abs(nearest[shared]) / period
    images = [k for k in (-1, 1, -2, 2) if min(k * k, k * (k + 1)) < 2 * _NEGLIGIBLE_LOG * width]
    logs[shared] += np.log1p(sum(np.exp(np.maximum(-k * (k + 2 * turns) / (2 * width), -50)) for k in images))
    return logs


@cache
def _legendre(order: int) -> tuple[Floats, Floats]:
    return np.polynomial.legendre.leggauss(order)
