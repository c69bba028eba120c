"""Theorem 4: the second-moment bound α₂, below which solutions exist with positive probability."""

from collections.abc import Sequence
from decimal import Decimal
from fractions import Fraction
from itertools import pairwise

from binperc.certificates.balls import arb, ball, require, require_affordable, total, within
from binperc.certificates.claims.balance import Balanced, Cut, balanced_subsets
from binperc.certificates.moments import AllAllowed, covers_the_closest_overlaps
from binperc.certificates.sets import Label


def enclosure(labels: list[Label], share: Decimal, cuts: Sequence[Cut], overlaps: Sequence[Sequence[Decimal]]) -> arb:
    require(0 < share <= 1, "the share must be above 0, and at most 1")
    ends = [Fraction(0), *(Fraction(q) for (q,) in overlaps)]
    require(all(q < next_q for q, next_q in pairwise([*ends, Fraction(1)])), "the overlaps must rise from 0 towards 1")
    pairs = Pairs(balanced_subsets(labels, cuts))
    require_affordable(map(pairs.terms, reversed(ends[1:])), "use fewer edges")
    alpha = ball(share) * pairs.annealed_capacity
    for low, high in pairwise(ends):
        failure = f"the second moment is not seen to be small between the overlaps {float(low):g} and {float(high):g}"
        require(pairs.are_rare_between(alpha, low, high), failure)
    require(pairs.are_rare_beyond(alpha, ends[-1]), "the second moment is not seen to be small beyond the last overlap")
    return alpha


class Pairs:
    """The tests of α₂ f(q) ≤ J(q)."""

    def __init__(self, subsets: list[Balanced]) -> None:
        self._subsets = subsets
        self._ratios = {Fraction(0): [arb(1)] * len(subsets)}
        self.annealed_capacity = arb(2).log() / -total(one.share * one.probability.log() for one in subsets)
        require(self.annealed_capacity > 0, "nearly every row is satisfied, or nearly none: move the edges towards 0")

    def terms(self, q: Fraction) -> float:
        return sum(AllAllowed(subset.outer, 2, q).terms for subset in self._subsets)

    def ratios(self, q: Fraction) -> list[arb]:
        """R = P_2/p² for each label."""
        if q not in self._ratios:
            self._ratios[q] = [
                (AllAllowed(outer, 2, q).probability() + within(2 * lacking)) / (p * p)
                for _, outer, lacking, p in self._subsets
            ]
        return self._ratios[q]

    def are_rare_between(self, alpha: arb, low: Fraction, high: Fraction) -> bool:
        """Given that they are at `low`."""
        sides = zip(self._subsets, self.ratios(low), self.ratios(high), strict=True)
        gain = total(subset.share * (left.log() + right / left - 1) for subset, left, right in sides)
        q = ball(low)
        divergence = ((1 + q) * q.log1p() + (1 - q) * (-q).log1p()) / 2  # J
        slope = q.atanh() / (2 * q) if low else arb(1) / 2  # in u = q²
        return alpha * gain <= divergence + slope * ball(high**2 - low**2)

    def are_rare_beyond(self, alpha: arb, q: Fraction) -> bool:
        """Given that α is at most the annealed capacity. d/p is 1 − pR."""
        sides = zip(self._subsets, self.ratios(q), strict=True)
        loss = total(subset.share * (1 - subset.probability * ratio) for subset, ratio in sides)
        spare = arb(2).log() * (1 - alpha / self.annealed_capacity)
        return covers_the_closest_overlaps(q, Fraction(1, 4), alpha * loss, spare)
