"""The member of a family whose threshold is a given α."""

import math
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from binperc.errors import BinpercError, ConvergenceError, InputError, OutOfRangeError
from binperc.reports import thresholds
from binperc.reports.family import Family, FamilyLike, as_family
from binperc.reports.thresholds import GAPS, Question, checked_key, is_slow, name_of
from binperc.results.estimate import Estimate
from binperc.support import checks
from binperc.support.progress import Progress, no_progress
from binperc.theory.numerics.roots import find_root

_FARTHEST = 1e4  # without bounds. Fields are of order 1, so no threshold changes beyond.
_USUAL_STARTS = (1.0, 0.5, 2.0, 0.0, -1.0, 0.25, 4.0, -0.5, 0.1, -2.0, 10.0, -4.0, 0.01, 100.0, -10.0)
_STARTS_WITHIN = (0.5, 0.25, 0.75, 0.125, 0.875, 0.0, 1.0)  # shares of the way between the bounds
_NEARBY = 0.1  # of the parameter's size: the first stride, and the farthest that a slope is taken over
_OVERSHOOT = 1.05  # of a secant's step, so that it lands just past the root
_WIDENING = 3.0  # a stride is at most this many times the range behind it
_MOST_REFUSALS = 40  # on one side; each halves the way to the end of the range
_SIGNIFICANT = 4.0  # times their errors: thresholds that differ by more give a slope
_SLOPE_ERROR = 1.5  # a nearby secant may be this many times the slope at the root

# A slow threshold's search starts where this quick one, which lies somewhat above it, equals α.
_GUIDE, _GUIDE_RATIO = "annealed_overlap_gap", 1.2


class _Effort(NamedTuple):
    outwards: int  # thresholds computed on each side, before it is given up
    inwards: int  # and then between the points, where a peak may hide two roots
    place_tolerance: float  # relative
    alpha_tolerance: float  # relative. Within this, or its own error, a threshold counts as α.


_THOROUGH, _SPARING, _ROUGH = _Effort(24, 14, 1e-14, 1e-13), _Effort(6, 2, 1e-5, 1e-7), _Effort(8, 0, 1e-2, 0.03)


def critical_parameter(
    family: FamilyLike,
    *,
    alpha: float,
    threshold: str = "capacity",
    bounds: Sequence[float] | None = None,
    labels: str | None = None,
    clones: float | None = None,
    parameter: str | None = None,
    progress: Progress | None = None,
) -> Estimate:
    """The parameter at which a family's threshold equals `alpha`, such as the least κ that has solutions.

    `family`, `parameter`, `labels` and `clones` are as in `thresholds`, and `threshold` is any key of its table.
    Without `bounds` the search widens over what the family accepts. Where there are several roots it finds one,
    says so in a note if it sees another, and `bounds` chooses.
    `progress` gets (thresholds computed, thresholds expected).

    The result has the threshold's standing, and the `activation` at the root. Its `error` covers the threshold's own
    and the search's, and its first note says on which side the threshold is higher.

    >>> import binperc as bp
    >>> round(bp.critical_parameter("symmetric", alpha=0.5), 6)
    0.318639
    """
    members, key, alpha = as_family(family, parameter), checked_key(threshold), checks.positive("alpha", alpha)
    limits = None if bounds is None else _checked_bounds(bounds)
    starts = list(_USUAL_STARTS) if limits is None else [(1 - s) * limits[0] + s * limits[1] for s in _STARTS_WITHIN]
    if is_slow(key):
        with suppress(BinpercError):  # the usual starts serve as well, only more slowly
            guide = _Search(members, _GUIDE, _GUIDE_RATIO * alpha, labels, None, limits, _ROUGH, no_progress)
            starts.insert(0, guide.root(starts))
    effort = _SPARING if is_slow(key) else _THOROUGH
    search = _Search(members, key, alpha, labels, clones, limits, effort, progress or no_progress)
    return search.estimate(search.root(starts), [] if is_slow(key) or key in GAPS else starts)


def _checked_bounds(bounds: object) -> tuple[float, float]:
    ends = sorted(checks.points("bounds", bounds, low=-math.inf, high=math.inf).tolist())
    if len(ends) != 2 or ends[0] == ends[1]:
        raise InputError(f"bounds must be two different numbers, such as (0.5, 2), not {bounds!r}")
    return ends[0], ends[1]


class _Search:
    """Looks for a bracket itself, because it learns the family's range only by being refused; then `find_root`."""

    def __init__(
        self,
        family: Family,
        key: str,
        alpha: float,
        labels: str | None,
        clones: float | None,
        bounds: tuple[float, float] | None,
        effort: _Effort,
        progress: Progress,
    ) -> None:
        self.family, self.key, self.alpha, self.labels, self.clones = family, key, alpha, labels, clones
        self.bounds, self.effort, self.progress = bounds, effort, progress
        self.limits = bounds or (-_FARTHEST, _FARTHEST)
        self.found: dict[float, Estimate] = {}
        self.failed: dict[float, BinpercError] = {}

    def root(self, starts: Sequence[float]) -> float:
        for place in self._probes(starts):
            self._try(place)
            if self.found and (bracket := self._bracket()) is not None:
                break
        else:
            raise self._no_root()
        low, high = bracket
        if low == high:
            return low
        tolerance = self.effort.place_tolerance * max(abs(low), abs(high))
        return find_root(self._excess, low, high, tolerance=tolerance, failure=self._no_root()).place

    def estimate(self, place: float, elsewhere: Sequence[float]) -> Estimate:
        """`elsewhere` is where to look for signs of another root."""
        there, slope = self._threshold(place), self._slope(place)
        name, error = self.family.parameter, self._error(place, slope)
        for other in elsewhere:
            self._try(other)
        notes = [f"the {name_of(self.key)} is above {self.alpha:g} for {'larger' if slope > 0 else 'smaller'} {name}"]
        if beyond := [other for other in self.found if self._excess(other) * slope * (other - place) < 0]:
            nearest = min(beyond, key=lambda other: abs(other - place))
            notes.append(f"it passes {self.alpha:g} at another {name} too, before {nearest:.4g}: give bounds to choose")
        return Estimate(
            quantity=f"critical {name} for α = {self.alpha:g}, by the {name_of(self.key)}",
            activation=there.activation,
            labels=there.labels,
            value=place,
            error=error,
            standing=there.standing,
            reason=there.reason,
            clones=there.clones,
            level=there.level,
            notes=(*notes, *there.notes),
        )

    def _threshold(self, place: float) -> Estimate:
        if place not in self.found:
            self.progress(len(self.found), max(len(self.found) + 1, self.effort.outwards))
            question = Question.checked(self.family.at(place), self.labels, self.clones)
            self.found[place] = thresholds.threshold(question, self.key)
        return self.found[place]

    def _try(self, place: float) -> None:
        try:
            self._threshold(place)
        except BinpercError as error:
            self.failed[place] = error

    def _excess(self, place: float) -> float:
        """tanh(½ log(threshold/α)), which stays finite where a threshold is 0 or infinite."""
        there = self._threshold(place)
        if math.isinf(there.value):
            return 1.0
        if abs(there.value - self.alpha) <= max(there.error, self.effort.alpha_tolerance * self.alpha):
            return 0.0
        return (there.value - self.alpha) / (abs(there.value) + self.alpha)

    def _bracket(self) -> tuple[float, float] | None:
        for place in self.found:
            if self._excess(place) == 0:
                return place, place
        for low, high in pairwise(sorted([*self.found, *self.failed])):
            if low in self.found and high in self.found and self._excess(low) * self._excess(high) < 0:
                return low, high
        return None

    def _probes(self, starts: Sequence[float]) -> Iterator[float]:
        """The places to try. Each is chosen in the light of those before."""
        for start in starts:
            yield start
            if self.found:
                break
        else:
            return
        computed, refused = {1: 0, -1: 0}, {1: 0, -1: 0}  # by side
        while sides := [
            side
            for side in (1, -1)
            if computed[side] < self.effort.outwards and refused[side] < _MOST_REFUSALS and self._beyond(side) != []
        ]:
            side = min(sides, key=lambda side: abs(self._excess(self._outermost(side)[0])))
            yield (place := self._beyond(side)[0])
            (refused if isinstance(self.failed.get(place), InputError) else computed)[side] += 1
        for turn in range(self.effort.inwards):
            # In turn beside the nearest miss, and wherever least is known.
            nearest = min(self.found, key=lambda place: abs(self._excess(place)))
            spaces = list(pairwise(sorted([*self.found, *self.failed])))
            beside = [space for space in spaces if nearest in space or (self.bounds and turn % 2)]
            if beside:
                yield sum(max(beside, key=lambda space: space[1] - space[0])) / 2

    def _outermost(self, side: int) -> list[float]:
        """The places with a threshold, from that side inwards."""
        return sorted(self.found, reverse=side > 0)

    def _beyond(self, side: int) -> list[float]:
        """The next place outwards, if there is room for one."""
        edge, *inner = self._outermost(side)
        stride = _WIDENING * abs(edge - inner[-1]) if inner else _NEARBY * self._size(edge)
        if inner and (gain := abs(self._excess(inner[0])) - abs(self._excess(edge))) > 0:
            stride = min(stride, _OVERSHOOT * abs(self._excess(edge)) / gain * abs(edge - inner[0]))
        place = float(np.clip(edge + side * stride, *self.limits))
        if walls := [wall for wall in self.failed if 0 < side * (wall - edge) <= side * (place - edge)]:
            place = (edge + min(walls, key=lambda wall: abs(wall - edge))) / 2
        return [] if place in self.found or place in self.failed else [place]

    def _size(self, place: float) -> float:
        """A length over which the threshold may change much."""
        return min(max(abs(place), 0.3), self.limits[1] - self.limits[0])

    def _slope(self, place: float) -> float:
        """From the nearest place whose threshold is clearly another. It computes one more if it must."""
        there, reach = self._threshold(place), _NEARBY * self._size(place)
        for extra in place, place + reach / 2, place - reach / 2:
            if self.limits[0] <= extra <= self.limits[1]:
                self._try(extra)
            for other in sorted(self.found, key=lambda other: abs(other - place)):
                rise, noise = self.found[other] - there, self.found[other].error + there.error
                if abs(other - place) <= reach and _SIGNIFICANT * noise < abs(rise) < math.inf:
                    return rise / (other - place)
        raise self._too_flat(place)

    def _error(self, place: float, slope: float) -> float:
        """By the slope. For a quick threshold, it grows until that is seen to be on either side of α at its ends."""
        there = self._threshold(place)
        error = _SLOPE_ERROR * (there.error + abs(there - self.alpha)) / abs(slope) + math.ulp(self._size(place))

        def is_clear(step: float) -> bool:
            self._try(place + step)
            return place + step in self.failed or self._excess(place + step) * slope * step > 0

        while self.effort is _THOROUGH and not (is_clear(error) and is_clear(-error)):
            if (error := _WIDENING * error) > _NEARBY * self._size(place):
                raise self._too_flat(place)
        return error

    def _too_flat(self, place: float) -> ConvergenceError:
        return ConvergenceError(
            f"the {name_of(self.key)} stays at {self.alpha:g}, within its error, around "
            f"{self.family.parameter} = {place:g}, so no one value is critical: ask for another alpha"
        )

    def _no_root(self) -> BinpercError:
        if not self.found:
            first = next(iter(self.failed.values()))
            return type(first)(f"no {self.family.parameter} that was tried has a {name_of(self.key)}: {first}")
        values, low, high = [one.value for one in self.found.values()], min(self.found), max(self.found)
        advice = "give bounds if you expect one elsewhere" if self.bounds is None else "change the bounds"
        if self.failed:
            best = min(self.found, key=lambda place: abs(self._excess(place)))
            wall = min(self.failed, key=lambda place: abs(place - best))
            advice += f" (at {wall:.4g} there is none: {self.failed[wall]})"
        return OutOfRangeError(
            f"no {self.family.parameter} was found at which the {name_of(self.key)} is {self.alpha:g}: from {low:.4g} "
            f"to {high:.4g} it was between {min(values):.4g} and {max(values):.4g}. "
            f"Ask for an alpha there, or {advice}"
        )
