"""Section 5: the supremum of G_S/−G_E over all overlaps with the teacher (Barbier et al. 2019)."""

from collections.abc import Sequence
from decimal import Decimal
from fractions import Fraction
from itertools import pairwise

from binperc.certificates.balls import Exact, arb, ball, lower_end, require, require_affordable, total
from binperc.certificates.integrals import LARGEST_CONJUGATE, KernelMeans, mean_log_two_cosh, mean_tanh, terms_of_a_mean
from binperc.certificates.kernel import standard_field
from binperc.certificates.moments import AllAllowed, covers_the_closest_overlaps
from binperc.certificates.sets import Label

# As shares of G_E. Far from the supremum a cell has room to spare, and the quick one proves it.
_QUICK, _FINE = 1e-7, 1e-14
_NEAR_THE_TOP = 0.05  # in q


def enclosure(labels: list[Label], conjugate: Decimal, ceiling: Decimal, cells: Sequence[Sequence[Decimal]]) -> arb:
    """A cell is its r, and the overlap at which it ends."""
    conjugates, ends = [r for r, _ in cells], [Fraction(0), *(Fraction(q) for _, q in cells)]
    require(
        ceiling > 0 and all(0 <= r <= LARGEST_CONJUGATE for r in [conjugate, *conjugates]),
        f"the ceiling must be positive, and each conjugate from 0 to {LARGEST_CONJUGATE:,}",
    )
    rising = all(q < next_q for q, next_q in pairwise([*ends, Fraction(1)]))
    require(rising and len(ends) > 1, "the cells' overlaps must rise from 0 towards 1")
    alpha, top = ball(ceiling), mean_tanh(ball(conjugate), ball(conjugate), power=1)
    work = sum(terms_of_a_mean(allowed, float(q)) for q in [*ends, top] for _, allowed in labels)
    require_affordable(work, "use fewer edges")

    require(falls_beyond(labels, alpha, ends[-1]), "the entropy is not seen to be negative beyond the last cell")
    psis = [_psi(r) for r in conjugates]
    for index, q in enumerate(ends):
        neighbours = range(max(index - 1, 0), min(index + 1, len(cells)))
        tangents = [psis[cell] - ball(conjugates[cell]) * (1 + ball(q)) / 2 for cell in neighbours]
        tolerances = [_FINE] if abs(q - float(top)) < _NEAR_THE_TOP else [_QUICK, _FINE]
        losses = (alpha * _loss(labels, q, tolerance) for tolerance in tolerances)
        require(
            any(all(tangent <= loss for tangent in tangents) for loss in losses),
            f"at α = {ceiling} the entropy is not seen to be negative around the overlap {float(q):.9g}",
        )

    entropic = _psi(conjugate) - ball(conjugate) * (1 + top) / 2
    floor = entropic / _loss(labels, max(lower_end(top), Fraction(0)), _FINE)
    require(floor > 0, "the conjugate gives no positive lower bound")
    return floor.union(alpha)


def falls_beyond(labels: list[Label], alpha: arb, overlap: Fraction) -> bool:
    """Whether G_S + αG_E ≤ 0 from this overlap on."""
    allowed = labels[0].allowed
    both = AllAllowed(allowed, 2, overlap)
    require_affordable(both.terms, "use fewer edges")
    d = standard_field(allowed).probability - both.probability()
    return covers_the_closest_overlaps(overlap, Fraction(1, 2), alpha * 4 * arb(2).log() * d)


def _psi(conjugate: Exact) -> arb:
    return mean_log_two_cosh(ball(conjugate), ball(conjugate))


def _loss(labels: list[Label], overlap: Fraction, tolerance: float) -> arb:
    """−G_E. It sums over both labels, whose shares are 1/2."""
    p = standard_field(labels[0].allowed).probability
    require(p * (1 - p) > 1e-30, "nearly all labels are the same: move the edges towards 0")
    tolerance *= float(p * (1 - p))
    return total(
        ball(2 * share) * KernelMeans(allowed, ball(overlap), tolerance).entropy() for share, allowed in labels
    )
