"""The search along a family for the place where a threshold is α, and the error of that place."""

import math
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from binperc.errors import BinpercError, ConvergenceError, OutOfRangeError
from binperc.model.activations import Activation
from binperc.reports.family import Family
from binperc.reports.question import Question
from binperc.reports.thresholds import Kind
from binperc.results.estimate import Estimate, with_options
from binperc.support.progress import Progress
from binperc.theory.numerics.roots import find_root

_FARTHEST = 1e4  # without bounds. Fields are of order 1, so no threshold changes beyond.
_NEARBY = 0.1  # of the parameter's size: the first stride, and the farthest that a slope is taken over
_OVERSHOOT = 1.05  # of a secant's step, so that it lands just past the root
_MOST_STRIDES = 6  # in that step: a flatter secant says little
_WIDENING = 3.0  # of an error that proved too small
_MOST_HALVINGS = 40  # of the way to where the family's range ends
_USUAL_COUNT = 6  # of thresholds in a search that is slow enough to show its progress
_SIGNIFICANT = 4.0  # times their errors: thresholds that differ by more give a slope
_SLOPE_ERROR = 1.5  # a nearby secant may be this many times the slope at the root


class _Effort(NamedTuple):
    outwards: int  # thresholds computed without passing α, before the search is given up
    inwards: int  # more of them between the points, where a peak may hide two roots
    place_tolerance: float  # relative
    alpha_tolerance: float  # relative. Within this, or its own error, a threshold counts as α.


THOROUGH, SPARING, ROUGH = _Effort(99, 30, 1e-14, 1e-13), _Effort(12, 2, 1e-5, 1e-7), _Effort(16, 0, 1e-2, 0.03)


def _nearest(places: Iterable[float], place: float) -> float:
    return min(places, key=lambda other: abs(other - place))


class _OneSided(BinpercError):
    """The threshold was on one side of α wherever it was tried."""


@dataclass
class Search:
    """Keeps every threshold that `find_root` asks for, and every refusal: only those tell the family's range."""

    family: Family
    question: Callable[[Activation], Question]  # about a member
    kind: Kind
    alpha: float
    bounds: tuple[float, float] | None
    effort: _Effort
    progress: Progress
    found: dict[float, Estimate] = field(default_factory=dict, init=False)
    failed: dict[float, BinpercError] = field(default_factory=dict, init=False)

    @property
    def limits(self) -> tuple[float, float]:
        return self.bounds or (-_FARTHEST, _FARTHEST)

    def root(self, starts: Sequence[float]) -> float:
        start = next(filter(self._try, starts), None)
        if start is None:
            raise self._no_root()
        with suppress(_OneSided):
            return self._root_from(*sorted([start, self._past_the_secants_root(start)]))
        for turn in range(self.effort.inwards):
            if not self._has_passed():
                self._look_between(anywhere=self.bounds is not None and turn % 2 == 1)
        for low, high in pairwise(sorted(self.found)):
            if self._excess(low) * self._excess(high) <= 0:
                return self._root_from(low, high)
        raise self._no_root()

    def _past_the_secants_root(self, start: float) -> float:
        """A first bracket that ends here spares a slow threshold some calls."""
        stride = _NEARBY * self._size(start) * (1 if start < sum(self.limits) / 2 else -1)
        fall = self._excess(start) - self._continued(start + stride)
        strides = np.clip(_OVERSHOOT * self._excess(start) / fall, -_MOST_STRIDES, _MOST_STRIDES) if fall else 0
        end = float(np.clip(start + strides * stride, *self.limits))
        return start + stride if end == start else end

    def _root_from(self, low: float, high: float) -> float:
        tolerance = self.effort.place_tolerance * max(abs(low), abs(high))
        root = find_root(self._continued, low, high, tolerance=tolerance, failure=_OneSided(), limits=self.limits)
        return _nearest(self.found, root.place)

    def estimate(self, place: float, elsewhere: Sequence[float]) -> Estimate:
        """`elsewhere` is where to look for signs of another root."""
        there, slope = self._threshold(place), self._slope(place)
        name, error = self.family.parameter, self._error(place, slope)
        for other in elsewhere:
            self._try(other)
        notes = [f"the {self.kind.name} is above {self.alpha:g} for {'larger' if slope > 0 else 'smaller'} {name}"]
        if beyond := [other for other in self.found if self._excess(other) * slope * (other - place) < 0]:
            nearest = _nearest(beyond, place)
            notes.append(f"it passes {self.alpha:g} at another {name} too, before {nearest:.4g}: give bounds to choose")
        question = self.question(there.activation)
        threshold = with_options(self.kind.name, question.planted if self.kind.planted else question.storage)
        return Estimate(
            quantity=f"critical {name} for α = {self.alpha:g}, by the {threshold}",
            activation=there.activation,
            labels=there.labels,
            value=place,
            error=error,
            standing=there.standing,
            reason=there.reason,
            norm=there.norm,
            clones=there.clones,
            level=there.level,
            notes=(*notes, *there.notes),
        )

    def _threshold(self, place: float) -> Estimate:
        if place not in self.found:
            self.progress(len(self.found), max(len(self.found) + 1, _USUAL_COUNT))
            self.found[place] = self.kind.compute(self.question(self.family.at(place)))
        return self.found[place]

    def _try(self, place: float) -> bool:
        """Whether it has a threshold."""
        try:
            if place not in self.failed:
                self._threshold(place)
        except BinpercError as error:
            self.failed[place] = error
        return place in self.found

    def _excess(self, place: float) -> float:
        """tanh(½ log(threshold/α)), which stays finite where a threshold is 0 or infinite."""
        there = self._threshold(place)
        if math.isinf(there.value):
            return 1.0
        if abs(there.value - self.alpha) <= max(there.error, self.effort.alpha_tolerance * self.alpha):
            return 0.0
        return (there.value - self.alpha) / (abs(there.value) + self.alpha)

    def _has_passed(self) -> bool:
        excesses = list(map(self._excess, self.found))
        return min(excesses) <= 0 <= max(excesses)

    def _continued(self, place: float) -> float:
        """The excess; or beyond the family's range that at its end, which is neared until α is passed."""
        probe = place
        for _ in range(_MOST_HALVINGS):
            if len(self.found) >= self.effort.outwards and not self._has_passed():
                raise _OneSided
            self._try(probe)
            edge = _nearest(self.found, place)
            if edge == place or self._has_passed():
                break
            walls = [wall for wall in self.failed if min(edge, place) <= wall <= max(edge, place)]
            probe = (edge + _nearest(walls, edge)) / 2
        return self._excess(edge)

    def _look_between(self, *, anywhere: bool) -> None:
        """In the widest space between the places tried; or in the wider of those beside the nearest miss."""
        nearest = min(self.found, key=lambda place: abs(self._excess(place)))
        spaces = [space for space in pairwise(sorted([*self.found, *self.failed])) if anywhere or nearest in space]
        self._try(sum(max(spaces, key=lambda space: space[1] - space[0])) / 2)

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
            return not self._try(place + step) or self._excess(place + step) * slope * step > 0

        while self.effort is THOROUGH and not (is_clear(error) and is_clear(-error)):
            if (error := _WIDENING * error) > _NEARBY * self._size(place):
                raise self._too_flat(place)
        return error

    def _too_flat(self, place: float) -> ConvergenceError:
        return ConvergenceError(
            f"the {self.kind.name} stays at {self.alpha:g}, within its error, around "
            f"{self.family.parameter} = {place:g}, so no one value is critical: ask for another alpha"
        )

    def _no_root(self) -> BinpercError:
        if not self.found:
            first = next(iter(self.failed.values()))
            return type(first)(f"no {self.family.parameter} that was tried has a {self.kind.name}: {first}")
        values, low, high = [one.value for one in self.found.values()], min(self.found), max(self.found)
        advice = "give bounds if you expect one elsewhere" if self.bounds is None else "change the bounds"
        if self.failed:
            best = min(self.found, key=lambda place: abs(self._excess(place)))
            wall = _nearest(self.failed, best)
            advice += f" (at {wall:.4g} there is none: {self.failed[wall]})"
        return OutOfRangeError(
            f"no {self.family.parameter} was found at which the {self.kind.name} is {self.alpha:g}: from {low:.4g} "
            f"to {high:.4g} it was between {min(values):.4g} and {max(values):.4g}. "
            f"Ask for an alpha there, or {advice}"
        )
