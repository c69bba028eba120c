"""The cuts that balance the sets, the largest share of their annealed capacity that can be proved, and its cells."""

from bisect import bisect_left
from decimal import Decimal
from fractions import Fraction

from binperc.certificates.balls import arb, ball, require, require_affordable, rounded
from binperc.certificates.certificate import MOST_CELLS, Witness
from binperc.certificates.claims.balance import FARTHEST_CUT, Cut, balanced_subsets, needs_a_cut
from binperc.certificates.claims.existence import Pairs
from binperc.certificates.kernel import standard_field
from binperc.certificates.sets import ExactSet, Interval, Label

_CUT_STEPS = 10**17  # in a unit of length
_CLEAR_MEAN = 1e-24  # above what the kernel leaves out
_SHARE_STEPS = 1000
_HALVINGS = 20  # of 1 − q at most
_NARROWEST_CELL = Fraction(1, 1024)  # as a share of 1 − q
_USUAL_CELLS = 20  # that a search tries


def witness(labels: list[Label]) -> Witness:
    cuts = tuple(_cut(allowed) for _, allowed in labels if needs_a_cut(allowed))
    pairs = Pairs(balanced_subsets(labels, cuts))
    require_affordable([_USUAL_CELLS * pairs.terms(Fraction(9, 10))], "use fewer edges")

    def overlaps_at(steps: int) -> list[Fraction] | None:
        return _overlaps(pairs, ball(Fraction(steps, _SHARE_STEPS)) * pairs.annealed_capacity)

    steps = _SHARE_STEPS
    if overlaps_at(steps) is None:
        steps = bisect_left(range(1, _SHARE_STEPS), True, key=lambda steps: overlaps_at(steps) is None)
    overlaps = overlaps_at(steps) if steps else None
    require(overlaps is not None, "the second moment is not seen to be small at any α that was tried")
    return {
        "share": _exactly(Fraction(steps, _SHARE_STEPS)),
        "cuts": cuts,
        "overlaps": tuple((_exactly(q),) for q in overlaps or ()),
    }


def _cut(allowed: ExactSet) -> Cut:
    """Removing the far end of the heavier side loses the least measure."""
    shifts = range(-FARTHEST_CUT * _CUT_STEPS, FARTHEST_CUT * _CUT_STEPS + 1)

    def kept(shift: int) -> Interval:
        """From the negative side alone to the positive side alone, so that the mean rises."""
        return Fraction(shifts[0] + max(shift, 0), _CUT_STEPS), Fraction(shifts[-1] + min(shift, 0), _CUT_STEPS)

    def mean(shift: int) -> arb:
        return standard_field(allowed.cut(*kept(shift))).moment

    require(
        mean(shifts[0]) < -_CLEAR_MEAN and mean(shifts[-1]) > _CLEAR_MEAN,
        f"the second-moment method needs each label to allow fields on both sides of 0, within {FARTHEST_CUT} of it",
    )
    below = bisect_left(shifts, True, key=lambda shift: not mean(shift) < -_CLEAR_MEAN) - 1
    above = bisect_left(shifts, True, lo=below, key=lambda shift: mean(shift) > _CLEAR_MEAN)
    return tuple(map(_exactly, [*kept(shifts[below]), *kept(shifts[above])]))


def _overlaps(pairs: Pairs, alpha: arb) -> list[Fraction] | None:
    """None if α can't be proved. Cells come from halving, so that another α asks for the same overlaps."""
    ends = [Fraction(0)]
    for halving in range(1, _HALVINGS):
        pending = [1 - Fraction(1, 2**halving)]
        while pending:
            low, high = ends[-1], pending[-1]
            if pairs.are_rare_between(alpha, low, high):
                ends.append(pending.pop())
            elif high - low > _NARROWEST_CELL * (1 - high) and pairs.are_rare_between(alpha, high, high):
                pending.append((low + high) / 2)
            else:
                return None
        if len(ends) <= MOST_CELLS and pairs.are_rare_beyond(alpha, ends[-1]):
            return ends[1:]
    return None


def _exactly(number: Fraction) -> Decimal:
    return rounded(number, 50)
