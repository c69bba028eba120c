"""The set of fields that one label allows, and the questions that theory and solvers ask of it.

Only `model` reads the edges: `edges`, `starts_inside`, `widths`, `unrolled`, `nearby_edges` and `reduced`.
"""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from binperc.support.arrays import Booleans, Floats

# A periodic edge is a rounded multiple of a rounded period, so it is known only to a few bits.
_PERIODIC_EDGE_PRECISION = 2 * np.finfo(np.float64).eps
_NEARLY_ALL = 0.999  # the sliver that is left is still wide enough for the kernel


def decimal(number: float) -> Fraction:
    """The number as it was typed, so that 0.1 + 0.2 gives the same edge as 0.3."""
    return Fraction(repr(float(number)))


class Borders(NamedTuple):
    """Where a set meets its complement, an entry a place."""

    place: Floats
    inward: Floats  # +1 if the set lies to the right, and −1 if to the left
    deepest: Floats  # how far inside a field can go before another border is nearer
    farthest: Floats  # the same, outside


@dataclass(frozen=True)
class AllowedSet:
    """A union of open intervals. Membership alternates at each edge.

    A periodic set lists its edges in [−period/2, period/2). Build one with `periodic`.
    """

    edges: tuple[float, ...]
    starts_inside: bool  # left of the first edge
    period: float | None = None

    @staticmethod
    def periodic(edges: Iterable[Fraction], starts_inside: bool, period: float) -> "AllowedSet":
        """From the edges of any one period, in increasing order."""
        length = decimal(period)
        wrapped = [(edge + length / 2) % length - length / 2 for edge in edges]
        first = wrapped.index(min(wrapped))
        return AllowedSet(tuple(map(float, sorted(wrapped))), starts_inside ^ (first % 2 == 1), period)

    @cached_property
    def widths(self) -> Floats:
        """The distances between neighbouring edges, with the one that wraps around the period."""
        wrap = [] if self.period is None else [self.edges[0] + self.period]
        return np.diff([*self.edges, *wrap])

    @property
    def narrowest(self) -> float:
        """The least distance between two edges."""
        return float(self.widths.min(initial=math.inf))

    @property
    def narrowest_interval(self) -> float:
        """The least width of an allowed interval."""
        return float(self.widths[int(self.starts_inside) :: 2].min(initial=math.inf))

    @property
    def widest_interval(self) -> float:
        """The greatest width of an allowed interval. It may be infinite."""
        return float(np.diff(self.intervals(0.0)).max())

    @cached_property
    def depth_range(self) -> tuple[float, float]:
        """The least and the greatest `depth` that any field has. Either may be infinite."""
        return -float(self.borders.farthest.max()), float(self.borders.deepest.max())

    @property
    def is_even(self) -> bool:
        """Whether −h is allowed whenever h is."""
        return self == self.mirrored()

    @property
    def half_line_margin(self) -> float | None:
        """κ if the set is h > κ or its mirror image, and else None."""
        if len(self.edges) != 1:
            return None
        return 0.0 - self.edges[0] if self.starts_inside else self.edges[0]

    @property
    def is_centred_window(self) -> bool:
        """Whether the set is |h| < κ."""
        return self.period is None and len(self.edges) == 2 and self.is_even and not self.starts_inside

    @property
    def border_count(self) -> float:
        """How often membership changes along the line: infinitely often for a periodic set."""
        return len(self.edges) if self.period is None else math.inf

    @property
    def intervals_per_period(self) -> int:
        """0 if there is no period."""
        return 0 if self.period is None else len(self.edges) // 2

    def unrolled(self, reach: float) -> Floats:
        """Every edge within `reach` of 0, and maybe more. `starts_inside` holds for the first of them."""
        if self.period is None:
            return np.array(self.edges)
        cycles = math.ceil(reach / self.period)
        edges: Floats = np.add.outer(self.period * np.arange(-cycles, cycles + 1), self.edges).ravel()
        return edges

    def reduced(self, fields: Floats) -> Floats:
        """Equivalent fields within half a period of 0."""
        if self.period is None:
            return fields
        reduced: Floats = fields - self.period * np.rint(fields / self.period)
        return reduced

    @cached_property
    def nearby_edges(self) -> Floats:
        """The edges on both sides of any reduced field."""
        return self.unrolled(self.period or 0.0)

    def contains(self, fields: Floats, tolerance: float | Floats = 0.0) -> Booleans:
        """Whether each field is allowed. One that lies on an edge, or within `tolerance` of one, is not."""
        blur = tolerance if self.period is None else np.maximum(_PERIODIC_EDGE_PRECISION * np.abs(fields), tolerance)
        reduced = self.reduced(fields)
        below = self.nearby_edges.searchsorted(reduced - blur, "left")
        off_edge = below == self.nearby_edges.searchsorted(reduced + blur, "right")
        allowed: Booleans = off_edge & (below % 2 != self.starts_inside)
        return allowed

    def depth(self, fields: Floats) -> Floats:
        """The distance to the nearest edge: positive inside the set and negative outside."""
        edges, fields = self.nearby_edges, self.reduced(fields)
        below = edges.searchsorted(fields)
        nearest = np.minimum(
            np.abs(fields - edges.take(below - 1, mode="clip")), np.abs(fields - edges.take(below, mode="clip"))
        )
        return np.where(below % 2 != self.starts_inside, nearest, -nearest)

    def nearest_interval(self, fields: Floats) -> tuple[Floats, Floats]:
        """The two ends of the allowed interval that holds each field, or else lies nearest. They may be infinite."""
        reduced = self.reduced(fields)
        ends = np.concatenate([[-np.inf], self.nearby_edges, [np.inf]])
        left = self.nearby_edges.searchsorted(reduced)
        is_outside = left % 2 == self.starts_inside
        towards_the_nearer = np.where(reduced - ends[left] < ends[left + 1] - reduced, -1, 1)
        left = np.where(is_outside, left + towards_the_nearer, left)
        whole_periods = fields - reduced
        return ends[left] + whole_periods, ends[left + 1] + whole_periods

    def intervals(self, reach: float, centre: float = 0.0) -> Floats:
        """A row (low, high) for each allowed interval within `reach` of `centre`, and maybe more, less `centre`."""
        ends = self.unrolled(reach + 2 * (self.period or 0.0)) - self.reduced(np.array(centre))
        if self.period is not None:  # an interval that the list cuts short is out of reach
            return (ends[1:-1] if self.starts_inside else ends).reshape(-1, 2)
        if self.starts_inside:
            ends = np.append(-np.inf, ends)
        return (np.append(ends, np.inf) if len(ends) % 2 else ends).reshape(-1, 2)

    @cached_property
    def borders(self) -> Borders:
        """Those around any field within half a period of 0."""
        edges = self.nearby_edges
        halves = np.diff(edges, prepend=-np.inf, append=np.inf) / 2
        opens = (np.arange(len(edges)) % 2 == 0) != self.starts_inside
        left, right = halves[:-1], halves[1:]
        if self.period is not None:  # the first and last copies are out of reach
            left[0], right[-1] = 0.0, 0.0
        return Borders(edges, np.where(opens, 1.0, -1.0), np.where(opens, right, left), np.where(opens, left, right))

    @property
    def borders_of_one_period(self) -> Borders:
        """All of them, if there is no period."""
        first = 0 if self.period is None else len(self.edges)
        return Borders(*(part[first : first + len(self.edges)] for part in self.borders))

    def turns_of_depth(self, reach: float) -> Floats:
        """From −reach to reach in order, with every place between at which `depth` changes sign or slope."""
        edges = self.unrolled(reach + (self.period or 0.0))
        return np.unique(np.concatenate([edges, (edges[1:] + edges[:-1]) / 2, [-reach, reach]]).clip(-reach, reach))

    def farthest_outside(self, reach: float) -> float:
        """How far from the set a field within `reach` of 0 can be."""
        places = self.turns_of_depth(min(reach, self.period or math.inf))
        return max(-float(self.depth(places).min()), 0.0)

    def as_seen_within(self, reach: float) -> "AllowedSet":
        """The set without the edges that are out of `reach`, unless that leaves none."""
        if self.period is not None and self.period < reach:
            return self
        edges = self.unrolled(reach)
        kept = edges[np.abs(edges) < reach]
        starts_inside = self.starts_inside ^ bool(np.count_nonzero(edges <= -reach) % 2)
        return AllowedSet(tuple(kept.tolist()), starts_inside) if kept.size else self

    def complement(self) -> "AllowedSet":
        return AllowedSet(self.edges, not self.starts_inside, self.period)

    def mirrored(self) -> "AllowedSet":
        """The image under h → −h."""
        ends_inside = self.starts_inside ^ (len(self.edges) % 2 == 1)
        return self._with_edges([-decimal(edge) for edge in reversed(self.edges)], ends_inside)

    def shrunk(self, margin: float) -> "AllowedSet":
        """The fields deeper than `margin` inside the set; it grows if the margin is negative.

        The result has no edges if nothing, or everything, is left.
        """
        if margin == 0:
            return self
        if margin < 0:
            return self.complement().shrunk(-margin).complement()
        ends: list[Fraction | float] = [decimal(edge) for edge in self.edges]
        if self.starts_inside:
            ends = [-math.inf, *ends] if self.period is None else [*ends[1:], ends[0] + decimal(self.period)]
        if len(ends) % 2:
            ends.append(math.inf)
        step = decimal(margin)
        intervals = [(low + step, high - step) for low, high in list(pairwise(ends))[::2]]
        kept = [end for low, high in intervals if low < high for end in (low, high)]
        finite = [end for end in kept if isinstance(end, Fraction)]
        return self._with_edges(finite, starts_inside=-math.inf in kept)

    def shrunk_at_most(self, margin: float) -> "AllowedSet":
        """As `shrunk`, but it stops just before nothing, or everything, is left."""
        least, greatest = self.depth_range
        return self.shrunk(min(max(margin, _NEARLY_ALL * least), _NEARLY_ALL * greatest))

    def _with_edges(self, edges: list[Fraction], starts_inside: bool) -> "AllowedSet":
        if self.period is None or not edges:
            return AllowedSet(tuple(map(float, edges)), starts_inside)
        return AllowedSet.periodic(edges, starts_inside, self.period)
