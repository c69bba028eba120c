"""The set of fields that one label allows."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from itertools import pairwise

import numpy as np

from binperc.model.arrays import Booleans, Floats

# A periodic edge is a rounded multiple of a rounded period, so it is known only to a few bits.
_PERIODIC_EDGE_PRECISION = 2 * np.finfo(np.float64).eps


def decimal(number: float) -> Fraction:
    """The number as it was typed, so that 0.1 + 0.2 gives the same edge as 0.3."""
    return Fraction(repr(float(number)))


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

    def contains(self, fields: Floats) -> Booleans:
        """Whether each field is allowed. One that lies on an edge is not."""
        blur = 0.0 if self.period is None else _PERIODIC_EDGE_PRECISION * np.abs(fields)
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

    def _with_edges(self, edges: list[Fraction], starts_inside: bool) -> "AllowedSet":
        if self.period is None or not edges:
            return AllowedSet(tuple(map(float, edges)), starts_inside)
        return AllowedSet.periodic(edges, starts_inside, self.period)
