"""The balanced subsets of theorem 4: those on which a standard field has the mean 0."""

from collections.abc import Sequence
from decimal import Decimal
from fractions import Fraction
from typing import NamedTuple

from binperc.certificates.balls import arb, ball, density, require, require_affordable, within
from binperc.certificates.kernel import standard_field
from binperc.certificates.sets import ExactSet, Label

Cut = Sequence[Decimal]  # the ends of a range on which the mean is at most 0, and of one on which it is at least 0

FARTHEST_CUT = 12  # beyond it lies a measure of 4e-33
_NEGLIGIBLE = Fraction(1, 10**15)  # of a set's measure
_TERMS_OF_AN_EDGE = 100  # it is listed as a fraction, several times


class Balanced(NamedTuple):
    """It lies within `outer`, and lacks at most the measure `lacking` of that."""

    share: arb
    outer: ExactSet
    lacking: arb
    probability: arb  # p


def balanced_subsets(labels: list[Label], cuts: Sequence[Cut]) -> list[Balanced]:
    """`cuts` has one for each label that needs it."""
    needed = sum(needs_a_cut(allowed) for _, allowed in labels)
    require(len(cuts) == needed, f"it has {len(cuts)} cuts, and the activation needs {needed}")
    subsets, unused = [], iter(cuts)
    for share, allowed in labels:
        if needs_a_cut(allowed):
            outer, lacking = _cut(allowed, next(unused))
        else:
            outer, lacking = allowed, abs(standard_field(allowed).moment)
        subsets.append(Balanced(ball(share), outer, lacking, standard_field(outer).probability + within(lacking)))
    return subsets


def needs_a_cut(allowed: ExactSet) -> bool:
    """False only for a periodic set that is proved to be nearly balanced."""
    if allowed.period is None:
        return True
    p, mean = standard_field(allowed)
    spare = ball(allowed.length) * density(ball(1 + allowed.period))
    if abs(mean) <= spare and abs(mean) <= p * ball(_NEGLIGIBLE):
        return False
    require_affordable([_TERMS_OF_AN_EDGE * allowed.most_points_within(2 * FARTHEST_CUT)], "use fewer edges")
    return True


def _cut(allowed: ExactSet, cut: Cut) -> tuple[ExactSet, arb]:
    require(all(-FARTHEST_CUT <= end <= FARTHEST_CUT for end in cut), f"a cut must lie within {FARTHEST_CUT} of 0")
    low, high, other_low, other_high = map(Fraction, cut)
    require(max(low, other_low) < min(high, other_high), "a cut's two ranges must overlap")
    first, second = standard_field(allowed.cut(low, high)), standard_field(allowed.cut(other_low, other_high))
    require(first.moment <= 0 <= second.moment, "the mean is not seen to change sign between a cut's two ranges")
    outer = allowed.cut(min(low, other_low), max(high, other_high))
    inner = allowed.cut(max(low, other_low), min(high, other_high))
    return outer, standard_field(outer).probability - standard_field(inner).probability
