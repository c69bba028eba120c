"""The probability that m pairs all agree on a row: E K(a₀, b₀)^m.

A pair's two fields are a + b and a − b, where a and b are independent Gaussians about the a₀ and b₀ that all pairs
share. K is the probability that both have one label. The wider of a and b is integrated exactly. What is left is smooth
on that wider scale, except for kinks where two borders meet, so the narrower one needs no grid of its own fineness.
"""

import math
from typing import NamedTuple

import numpy as np
from scipy.special import erf

from binperc.model.allowed import AllowedSet
from binperc.support.arrays import Floats
from binperc.theory.numerics.quadrature import Grid, Rule, gaussian_masses, on_panels, single_node, too_fine
from binperc.theory.numerics.smoothing import smoothing_weights

_PANEL = 4.0  # standard deviations of the wider Gaussian, for one pair; K^m is sharper
_MOST_TERMS = 200_000_000  # some seconds, and at most 160 MB an array
_MOST_ENDS = 400  # each pair of them makes a kink


class Field(NamedTuple):
    """a or b."""

    shared: float  # the variance of its mean: q_s or q_t
    own: float  # and its variance about that: V_s or V_t


def log_all_agree(positive: AllowedSet, m: int, a: Field, b: Field, rule: Rule) -> float:
    """`positive` is where the label is +1."""
    wide, narrow = (a, b) if a.own >= b.own else (b, a)
    sigma, blur = math.sqrt(wide.own), math.sqrt(narrow.own)
    panel = _PANEL * sigma / m**0.25
    wide_window, narrow_window = (
        min(rule.reach * math.sqrt(f.shared), (positive.period or math.inf) / 2) for f in (wide, narrow)
    )
    span = narrow_window + rule.reach * blur
    reach = wide_window + rule.reach * sigma + span
    ends = positive.intervals(reach).ravel()
    if len(ends := ends[np.abs(ends) < reach]) > _MOST_ENDS:
        raise too_fine()
    kinks = np.unique((np.subtract if wide is a else np.add).outer(ends, ends).round(12)) / 2

    breaks = _evenly_between(kinks, span, panel)
    values, _ = on_panels(breaks[:-1], breaks[1:], 2 * panel, rule)
    wide_means = _means(wide, np.empty(0), wide_window, panel, positive.period, rule, is_even=wide is b)
    near_kinks = np.add.outer(kinks, [-2.5 * blur, 0, 2.5 * blur] if 5 * blur < panel else [0]).ravel()
    narrow_means = _means(narrow, near_kinks, narrow_window, panel, positive.period, rule, is_even=narrow is b)
    if max(2 * len(ends), 10) * len(values) * len(wide_means.nodes) > _MOST_TERMS:
        raise too_fine()

    # Along the wider field, agreement comes and goes wherever a + b or a − b passes an end.
    first, second = ends[:, None] - values, ends[:, None] + values if wide is a else values - ends[:, None]
    far_left = 1.0 if wide is a else (-1.0) ** len(ends)  # +1 if the labels agree there
    flips = np.sort(np.concatenate([first, second]), axis=0)
    product = np.full((len(wide_means.nodes), len(values)), far_left)  # of the two labels, on average
    for count, flip in enumerate(flips):
        product -= far_left * (-1) ** count * (1 + erf((wide_means.nodes[:, None] - flip) / (sigma * math.sqrt(2))))
    agreement = (1 + product @ smoothing_weights(breaks, rule, narrow_means.nodes, blur).T) / 2
    return math.log(wide_means.weights @ agreement**m @ narrow_means.weights)


def _evenly_between(kinks: Floats, window: float, widest: float) -> Floats:
    """The ends of panels across ±window that break at each kink."""
    fixed = np.unique(np.append(kinks, [-window, window]).clip(-window, window))
    counts = np.ceil(np.diff(fixed) / widest).cumsum()
    breaks: Floats = np.interp(np.arange(counts[-1] + 1), np.append(0, counts), fixed)
    return breaks


def _means(
    field: Field, kinks: Floats, window: float, panel: float, period: float | None, rule: Rule, *, is_even: bool
) -> Grid:
    """Nodes for a field's mean, with their probabilities as weights. K is even in b₀."""
    if field.shared == 0:
        return single_node(0.0)
    left = 0.0 if is_even else -window
    ends = np.unique(np.append(kinks, [left, window]).clip(left, window))
    grid = Grid(*on_panels(ends[:-1], ends[1:], min(panel, 2 * math.sqrt(field.shared)), rule))
    masses = gaussian_masses(grid._replace(period=period if 2 * window == period else None), field.shared)
    return Grid(grid.nodes, masses / masses.sum())
