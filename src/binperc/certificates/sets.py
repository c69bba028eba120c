"""The allowed sets with exact edges. The model's are rounded to floats, so a proof can't start from those."""

import math
from bisect import bisect_right
from collections.abc import Iterable
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from typing import NamedTuple

from binperc.errors import UnsupportedError
from binperc.model import activations as kinds
from binperc.model.allowed import decimal

Interval = tuple[Fraction, Fraction]

_BEYOND = Fraction(10**12)  # no edge gets there, with any margin that leaves one


@dataclass(frozen=True)
class ExactSet:
    """Membership alternates at each point. With a period, those in [0, period) are listed, and numbered onwards."""

    points: tuple[Fraction, ...]
    first_opens: bool  # the set lies right of the first point
    period: Fraction | None = None

    @staticmethod
    def of(points: Iterable[Fraction], first_opens: bool, period: Fraction | None = None) -> "ExactSet":
        """From increasing points, of any one period."""
        if period is None:
            return ExactSet(tuple(points), first_opens)
        wrapped = [point % period for point in points]
        return ExactSet(tuple(sorted(wrapped)), first_opens ^ (wrapped.index(min(wrapped)) % 2 == 1), period)

    def point(self, index: int) -> Fraction | None:
        """None beyond either end."""
        if self.period is None:
            return self.points[index] if 0 <= index < len(self.points) else None
        cycles, place = divmod(index, len(self.points))
        return self.points[place] + cycles * self.period

    def opens(self, index: int) -> bool:
        return self.first_opens == (index % 2 == 0)

    def index_after(self, place: Fraction) -> int:
        """Of the first point right of `place`."""
        cycles, place = (0, place) if self.period is None else divmod(place, self.period)
        return cycles * len(self.points) + bisect_right(self.points, place)

    def intervals(self, low: Fraction, high: Fraction) -> list[Interval]:
        """Of the part between `low` and `high`."""
        first, last = self.index_after(low), self.index_after(high)
        ends = [low] * (not self.opens(first)) + [
            point for i in range(first, last) if (point := self.point(i)) is not None
        ]
        ends += [high] * (len(ends) % 2)
        return [(left, right) for left, right in zip(ends[::2], ends[1::2], strict=True) if left < right]

    def cut(self, low: Fraction, high: Fraction) -> "ExactSet":
        return ExactSet(tuple(end for interval in self.intervals(low, high) for end in interval), first_opens=True)

    @cached_property
    def length(self) -> Fraction:
        """Of a periodic set, in one period."""
        assert self.period is not None
        return sum((right - left for left, right in self.intervals(Fraction(0), self.period)), Fraction(0))

    def most_points_within(self, length: float) -> int:
        """In any stretch of that length. It serves to estimate work."""
        if self.period is not None and length >= self.period:
            return math.ceil(length / self.period) * len(self.points)
        stretch = Fraction(length)
        return max((self.index_after(point + stretch) - i for i, point in enumerate(self.points)), default=0)

    def complement(self) -> "ExactSet":
        return ExactSet(self.points, not self.first_opens, self.period)

    def mirrored(self) -> "ExactSet":
        return self.of([-point for point in reversed(self.points)], not self.opens(len(self.points) - 1), self.period)

    def shrunk(self, margin: Fraction) -> "ExactSet":
        """The fields deeper than `margin` inside. A negative margin shrinks the complement instead."""
        if margin < 0:
            return self.complement().shrunk(-margin).complement()
        if self.period is None:
            low, high = -_BEYOND, _BEYOND
        else:
            low = self.points[0]
            high = low + self.period
        kept = [(a + margin, b - margin) for a, b in self.intervals(low, high) if a + margin < b - margin]
        ends = [end for interval in kept for end in interval]
        if self.period is not None:
            return self.of(ends, True, self.period)
        return self.of([end for end in ends if abs(end) < _BEYOND / 2], first_opens=ends[0] > -_BEYOND / 2)


class Label(NamedTuple):
    share: Fraction  # of the rows
    allowed: ExactSet


def labels_of(activation: kinds.Activation, labels: str) -> list[Label]:
    """Mirror images give the same integrals, so one stands for both. A teacher's two labels count as random ones."""
    positive, negative = exact_set(activation, 1), exact_set(activation, -1)
    if labels == "positive" or negative == positive.mirrored():
        return [Label(Fraction(1), positive)]
    return [Label(Fraction(1, 2), positive), Label(Fraction(1, 2), negative)]


def exact_set(activation: kinds.Activation, label: int) -> ExactSet:
    """Each parameter is the decimal that the activation's spec shows."""
    zero, margin = Fraction(0), 0.0
    match activation:
        case kinds.Sign(margin):
            positive = ExactSet.of([zero], True)
        case kinds.Symmetric(kappa):
            positive = ExactSet.of([-decimal(kappa), decimal(kappa)], True)
        case kinds.UFunction(kappa):
            positive = ExactSet.of([-decimal(kappa), decimal(kappa)], False)
        case kinds.SquareWave(delta):
            positive = ExactSet.of([-decimal(delta), zero], True, 2 * decimal(delta))
        case kinds.ReversedWedge(gamma):
            positive = ExactSet.of([-decimal(gamma), zero, decimal(gamma)], True)
        case kinds.TruncatedSquareWave(k, gamma):
            positive = ExactSet.of([decimal(gamma) * step / k for step in range(-k, k + 1)], True)
        case kinds.Steps(places, last, period, margin):
            first_opens = (last == 1) == (len(places) % 2 == 1)
            positive = ExactSet.of(map(decimal, places), first_opens, None if period is None else decimal(period))
        case _:
            raise UnsupportedError(f"{activation} has no exact edges: write it as steps")
    return (positive if label > 0 else positive.complement()).shrunk(decimal(margin))
