"""Section 5: the supremum of G_S/−G_E over all overlaps with the teacher (Barbier et al. 2019)."""

import functools
from collections.abc import Sequence
from decimal import Decimal
from fractions import Fraction
from itertools import pairwise

from binperc.certificates.balls import Exact, arb, ball, lower_end, require, require_affordable, total
from binperc.certificates.integrals import KernelMeans, mean_log_two_cosh, mean_tanh, terms_of_a_mean
from binperc.certificates.kernel import standard_field
from binperc.certificates.moments import AllAllowed, covers_the_closest_overlaps
from binperc.certificates.sets import Label

_TOLERANCE = 1e-14  # as a share of G_E
LARGEST_CONJUGATE = 22  # 1 − q is 4e-6 there


def enclosure(labels: list[Label], conjugate: Decimal, ceiling: Decimal, cells: Sequence[Sequence[Decimal]]) -> arb:
    """A cell is its r, and the overlap at which it ends."""
    conjugates, ends = [r for r, _ in cells], [Fraction(0), *(Fraction(q) for _, q in cells)]
    require(
        ceiling > 0 and all(0 <= r <= LARGEST_CONJUGATE for r in [conjugate, *conjugates]),
        f"the ceiling must be positive, and each conjugate from 0 to {LARGEST_CONJUGATE}",
    )
    rising = all(q < next_q for q, next_q in pairwise([*ends, Fraction(1)]))
    require(rising and len(ends) > 1, "the cells' overlaps must rise from 0 towards 1")
    alpha, top = ball(ceiling), mean_tanh(ball(conjugate), ball(conjugate), power=1)
    work = (terms_of_a_mean(allowed, q) for q in [*map(float, ends), float(top)] for _, allowed in labels)
    require_affordable(work, "use fewer edges")

    require(falls_beyond(labels, alpha, ends[-1]), "the entropy is not seen to be negative beyond the last cell")
    loss = functools.cache(functools.partial(_loss, labels))
    for r, cell in zip(conjugates, pairwise(ends), strict=True):
        psi = _psi(r)
        require(
            all(psi - ball(r) * ball(1 + q) / 2 <= alpha * loss(q) for q in cell),
            f"at α = {ceiling} the entropy is not seen to be negative from the overlap {float(cell[0]):.9g} on",
        )

    entropic = _psi(conjugate) - ball(conjugate) * (1 + top) / 2
    floor = entropic / loss(max(lower_end(top), Fraction(0)))
    require(floor > 0, "the conjugate gives no positive lower bound")
    return floor.union(alpha)


def falls_beyond(labels: list[Label], alpha: arb, overlap: Fraction) -> bool:
    """Whether G_S + αG_E ≤ 0 from this overlap on."""
    allowed = labels[0].allowed
    both = AllAllowed(allowed, 2, overlap)
    require_affordable([both.terms], "use fewer edges")
    d = standard_field(allowed).probability - both.probability()
    return covers_the_closest_overlaps(overlap, Fraction(1, 2), alpha * 4 * arb(2).log() * d, spare=arb(0))


def _psi(conjugate: Exact) -> arb:
    return mean_log_two_cosh(ball(conjugate), ball(conjugate))


def _loss(labels: list[Label], overlap: Fraction) -> arb:
    """−G_E. It sums over both labels, whose shares are 1/2."""
    p = standard_field(labels[0].allowed).probability
    require(p * (1 - p) > 1e-30, "nearly all labels are the same: move the edges towards 0")
    tolerance = _TOLERANCE * float(p * (1 - p))
    return total(
        ball(2 * share) * KernelMeans(allowed, ball(overlap), tolerance).entropy() for share, allowed in labels
    )
