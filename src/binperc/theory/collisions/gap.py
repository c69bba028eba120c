"""The overlap gap of collisions: the α above which no m of them lie at some mutual overlap.

With s and t the half sum and half difference of a pair, two collisions have the overlaps q_s and q_t. A first moment
forbids them above α(q_s, q_t) = −S/G_E. To forbid the total q_s + q_t it must forbid every split of it, so the gap
is the minimum over the total of the maximum over the split.
"""

import functools
import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import expit

from binperc.errors import ConvergenceError, OutOfRangeError
from binperc.model.activations import Activation, allowed_set
from binperc.model.allowed import AllowedSet
from binperc.model.alphabet import checked_alphabet
from binperc.results.estimate import ANY_LABELS, Estimate, Standing
from binperc.support import checks
from binperc.support.arrays import Floats
from binperc.theory.collisions.energetic import Field, log_all_agree
from binperc.theory.collisions.entropic import pairs_entropy
from binperc.theory.collisions.threshold import collision_problem
from binperc.theory.numerics.minima import Minimum, dips, find_minimum, minimum_at_dip
from binperc.theory.numerics.quadrature import Rule
from binperc.theory.replica.constraints import Constraints

MOST_CLONES = 30  # the entropy sums over m³/6 terms, and the grids grow as m²
_CLOSEST_PAIR = 0.999
_SEARCH, _CHECK = Rule(6, 5.0), Rule(10, 6.5)
_WORST_ERROR = 1e-3  # relative; the integrals are in two dimensions, and coarser than those of other thresholds
# The log odds of the split, between its two ends. The last are the ends, to within the error.
_SPLITS = np.array([-14.0, -9.0, -6.0, -3.5, -1.5, 0.0, 1.5, 3.5, 6.0, 9.0, 14.0])
_SCAN_STEP = 0.8  # in log(1 − q_s − q_t)
_RIVALS = 1.05  # an extreme that a scan puts this far from the best can't be the best
_FLAT = 1e-4  # a dip in log α no deeper than this is within the error already
_TOLERANCE = 0.03  # on both logarithms; α is stationary in them
_AT_A_KINK = 5e-4  # the tolerance where it is not, because the worst split changes at the minimum


class Gap(NamedTuple):
    tuples: "Tuples"
    alpha: float
    error: float
    log_distance: float  # log(1 − q_s − q_t)
    split: float


class Tuples(NamedTuple):
    """m collisions, each of which differs in a share d of its weights."""

    positive: AllowedSet
    m: int
    differing: float
    worst_error: float = _WORST_ERROR

    def fields(self, distance: float, split: float) -> tuple[Field, Field]:
        """For the total overlap 1 − `distance`. Neither overlap may be negative."""
        d = self.differing
        least, most = max(distance - (1 - d), 0.0), min(distance, d)
        own = least + (most - least) * float(expit(split))
        return Field(1 - d - (distance - own), distance - own), Field(d - own, own)

    def alpha(self, distance: float, split: float, rule: Rule = _SEARCH) -> float:
        a, b = self.fields(distance, split)
        entropy = pairs_entropy(self.m, self.differing, a.own, b.own)
        return -entropy * self.m / log_all_agree(self.positive, self.m, a, b, rule)

    def worst_split(self, log_distance: float) -> Minimum:
        """Its value is −log α."""
        distance = math.exp(log_distance)
        return _lowest(lambda split: -math.log(self.alpha(distance, split)), _SPLITS, self._failure, ends_count=True)

    def gap(self) -> Gap:
        """The lowest minimum over the distance."""
        splits = functools.cache(self.worst_split)
        best = _lowest(lambda place: -splits(place).value, self._scan, self._failure, ends_count=False)
        return self._checked(best, splits)

    def first_gap(self) -> Gap:
        """The first clear minimum as the collisions draw closer. It spares the fine grids that lie beyond."""
        splits, lowest = functools.cache(self.worst_split), float(self._scan[-1])
        for place in self._scan[::-1].tolist():
            lowest = max(lowest, place, key=lambda place: splits(place).value)
            if splits(place).value < splits(lowest).value - math.log(_RIVALS):
                break
        return self._checked(self._downhill(splits, lowest, _SCAN_STEP, _TOLERANCE), splits)

    def gap_near(self, log_distance: float) -> Gap:
        """The minimum that lies downhill from there."""
        splits = functools.cache(self.worst_split)
        return self._checked(self._downhill(splits, log_distance, _SCAN_STEP, _TOLERANCE), splits)

    @property
    def _scan(self) -> Floats:
        # Once a period is blurred out α only falls with the distance. One minimum lies near 0.3/m² of a width squared.
        farthest = min(0.8, (self.positive.period or 1.0) ** 2)
        closest = 0.03 * min(self.positive.narrowest, 1.0) ** 2 * min(4 * self.differing**0.5, 1.0) / self.m**2
        return np.arange(math.log(farthest), math.log(closest) - _SCAN_STEP, -_SCAN_STEP)[::-1]

    @property
    def _failure(self) -> ConvergenceError:
        return ConvergenceError(
            f"the gap of {self.m} collisions has no clear minimum here: use fewer clones, or wider intervals"
        )

    def _downhill(self, splits: Callable[[float], Minimum], start: float, step: float, tolerance: float) -> Minimum:
        least, most = limits = self._scan[0], self._scan[-1]
        low, high = max(start - step, least), min(start + step, most)
        return find_minimum(
            lambda place: -splits(place).value, low, high, failure=self._failure, limits=limits, tolerance=tolerance
        )

    def _checked(self, best: Minimum, splits: Callable[[float], Minimum]) -> Gap:
        if best.residual > self.worst_error / 4:
            best = self._downhill(splits, best.place, 2 * _TOLERANCE, _AT_A_KINK)
        split = splits(best.place)
        value = self.alpha(math.exp(best.place), split.place, _CHECK)
        error = abs(value - math.exp(best.value)) + value * (best.residual + split.residual + 1e-6)
        if not error < self.worst_error * value:
            raise self._failure
        return Gap(self, value, error, best.place, split.place)


def collision_gap(
    activation: Activation | str, *, overlap: float, clones: int = 4, alphabet: ArrayLike | None = None
) -> Estimate:
    """The least α at which `clones` collisions, each at exactly this `overlap`, can't lie at some mutual overlap.

    Above it, stable algorithms are expected to find no pair at that very overlap. What bars them from every pair that
    `verify_collision` accepts is the row "collision_barrier" of `thresholds`. On the result, `overlaps` is (q_s, q_t):
    those between two collisions' half sums, and between their half differences. It takes some seconds.

    >>> import binperc as bp
    >>> round(bp.collision_gap("square-wave:1", overlap=0.5, clones=3).value, 2)
    1.12
    """
    checked_alphabet(alphabet).require_binary("the theory of collisions")
    constraints, overlap = gap_problem(activation, overlap)
    m = checks.integer("clones", clones, low=2, high=MOST_CLONES)
    gap = Tuples(allowed_set(constraints.activation, 1), m, (1 - overlap) / 2).gap()
    return Estimate(
        quantity=f"overlap gap (m = {m}) of collisions at exactly the overlap {overlap:g}",
        activation=constraints.activation,
        labels=ANY_LABELS,
        value=gap.alpha,
        error=gap.error,
        standing=Standing.REPLICA_PREDICTION,
        reason="a first moment that allows no overlap between one collision's sum and another's difference",
        overlaps=tuple(field.shared for field in gap.tuples.fields(math.exp(gap.log_distance), gap.split)),
        clones=m,
        notes=("it is for pairs at that very overlap; collision_barrier covers those further apart too",),
    )


def gap_problem(activation: Activation | str, overlap: float) -> tuple[Constraints, float]:
    constraints, overlap = collision_problem(activation, overlap)
    if overlap > _CLOSEST_PAIR:
        raise OutOfRangeError(f"the gap is computed for overlaps up to {_CLOSEST_PAIR}: lower the overlap")
    return constraints, overlap


def _lowest(
    function: Callable[[float], float], scan: Floats, failure: ConvergenceError, *, ends_count: bool
) -> Minimum:
    """Of a logarithm, over all the dips of a scan that come near its lowest point."""
    values = np.array([function(place) for place in scan.tolist()])
    found = []
    for dip in dips(values):
        if (rise := float(np.ptp(values[dip - 1 : dip + 2]))) < _FLAT:
            found.append(Minimum(scan[dip], values[dip], rise))
        elif values[dip] - rise < values.min() + math.log(_RIVALS):
            found.append(minimum_at_dip(function, scan, dip, failure=failure, tolerance=_TOLERANCE))
    if ends_count:
        found += [
            Minimum(scan[end], values[end], abs(values[end] - values[beside]) / 10)
            for end, beside in ((0, 1), (-1, -2))
        ]
    if not found or min(one.value for one in found) > values.min() + _FLAT:
        raise failure
    return min(found, key=lambda one: one.value)
