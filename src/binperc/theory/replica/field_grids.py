"""Where the recursion on an allowed set needs nodes: near the edges, at the scale of each level.

With ε_k = 1 − q_k and V_k = Σ_{j≤k} m_j (ε_j − ε_{j−1}), f_k vanishes some √ε_k inside the set, and falls
like −distance²/2V_k outside it. So exp(m f_k) varies on the scale √(V_k/m), and f_k has a kink in the middle
of each forbidden interval, where the nearest edge changes.
"""

import math
from typing import NamedTuple

import numpy as np

from binperc.model.allowed import AllowedSet
from binperc.model.channel import HARD, Channel
from binperc.support.arrays import Floats
from binperc.theory.numerics.quadrature import GAUSSIAN_PANEL, Grid, Rule, doubling, on_panels, single_node

_EDGE_PANEL = 2.5  # widths
_EDGE_ZONE = 5.0  # of √ε: this deep inside, panels may start to grow


class _Zones(NamedTuple):
    """What one level needs."""

    window: float  # nodes lie within this of 0
    inside: float  # and no deeper than this inside the set
    outside: float
    width: float  # of the features near an edge
    fine_inside: float  # up to this depth, panels keep that width
    fine_outside: float
    kink: float  # a kink's width, times the width of its forbidden interval
    widest: float


def field_grids(
    allowed: AllowedSet,
    distance: float,
    steps: Floats,
    exponents: Floats,
    rule: Rule,
    smooth_on: float,
    channel: Channel = HARD,
) -> list[Grid]:
    """A grid for each level. The outermost is good for any weight that is smooth on the scale `smooth_on`."""
    d, m = steps.tolist(), [*exponents.tolist(), 0.0]
    spreads, softness = [math.sqrt(distance + channel.blur)], [distance + channel.blur]
    # With a floor, f levels off this many σ outside the set, and turns there within its inverse.
    floor_depth = math.sqrt(2 * math.log(channel.ceiling / channel.floor)) if channel.floor else 0.0
    for k in range(1, len(d)):
        spreads.append(math.sqrt(spreads[-1] ** 2 + d[k - 1]))
        softness.append(softness[-1] + m[k] * d[k - 1])

    grids, variance, shift, inside, outside, window = [], 0.0, 0.0, math.inf, math.inf, 0.0
    for k in reversed(range(len(d))):
        variance += d[k]
        if variance == 0:
            grid = single_node(0.0)
        else:
            width = min(spreads[k], math.sqrt(softness[k] / max(m[k], m[k + 1])))
            widest, fine_outside = GAUSSIAN_PANEL * min(math.sqrt(d[k]), smooth_on), 0.0
            if k == 0 and floor_depth:
                fine_outside, width = (floor_depth + _EDGE_ZONE) * spreads[0], width / max(floor_depth, 2.0)
            if tilt := m[k + 1]:  # it pulls the field a share of the way to the set
                share = d[k] / (d[k] + softness[k] / tilt)
                farthest = min(outside, allowed.farthest_outside(window))
                shift += share * (farthest + _EDGE_ZONE * spreads[k])
                inside = rule.reach * (spreads[k + 1] + math.sqrt(d[k]))
                outside = fine_outside = (1 - share) * farthest + rule.reach * math.sqrt(softness[k] / tilt)
            window = shift + rule.reach * math.sqrt(variance)
            fine_inside = _EDGE_ZONE * spreads[k]
            zones = _Zones(window, inside, outside, width, fine_inside, fine_outside, softness[k] / m[k], widest)
            grid = _grid(allowed, zones, rule)
        smooth_on = math.inf
        grids.append(grid._replace(live=allowed.depth(grid.nodes) < rule.reach * spreads[k]) if k else grid)
    return grids[::-1]


def _grid(allowed: AllowedSet, zones: _Zones, rule: Rule) -> Grid:
    period = allowed.period if allowed.period and allowed.period < 2 * zones.window else None
    window = zones.window if period is None else period / 2
    edges, inward, half_inside, half_outside = allowed.borders
    panel, far = _EDGE_PANEL * zones.width, window + float(np.abs(edges).max())

    gap = 2 * float(half_outside[half_outside < min(zones.outside, far)].max(initial=0.0))
    kink = 3 * zones.kink / gap if gap else math.inf
    even = float(min(panel, kink, zones.widest, (period or math.inf) / 4))
    if 2 * window / even < 8 * max(int(np.count_nonzero(np.abs(edges) <= window)), 2) and window < zones.inside:
        return Grid(*on_panels(np.array([-window]), np.array([window]), even, rule), period)

    def distances(fine: float, last: float) -> Floats:
        steady = panel * np.arange(max(math.ceil(min(fine, last, far) / panel), 1) + 1)
        return np.concatenate([steady, steady[-1] + doubling(2 * panel, 2 * far)]).clip(max=last)

    inner = np.minimum(distances(zones.fine_inside, zones.inside), half_inside[:, None])
    outer = np.minimum(distances(zones.fine_outside, zones.outside), half_outside[:, None])
    if kink < gap:
        around_kink = np.clip(half_outside[:, None] - doubling(kink, gap / 8), 0, outer[:, -1:])
        outer = np.sort(np.concatenate([outer, around_kink], axis=1), axis=1)
    ends = edges[:, None] + inward[:, None] * np.concatenate([-outer[:, ::-1], inner], axis=1)
    ends = np.sort(ends.clip(-window, window), axis=1)
    return Grid(*on_panels(ends[:, :-1].ravel(), ends[:, 1:].ravel(), zones.widest, rule), period)
