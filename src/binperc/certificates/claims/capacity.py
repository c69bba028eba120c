"""Theorem 2: the RS equations have a solution between two conjugates (Benedetti et al. 2025, eq. 105 and 106)."""

from decimal import Decimal
from typing import NamedTuple

from binperc.certificates.balls import Exact, arb, ball, require, require_affordable, total
from binperc.certificates.claims import annealed
from binperc.certificates.integrals import KernelMeans, mean_log_two_cosh, mean_tanh, terms_of_a_mean
from binperc.certificates.sets import Label

_TOLERANCE = 1e-16  # as a share of G_E
_LARGEST_CONJUGATE = 10_000  # 1 − q is 0.008 there
_MEANS = 4  # in a proof, for each label


class Terms(NamedTuple):
    entropic: arb  # G_S
    loss: arb  # −G_E
    excess: arb  # F


def terms_at(labels: list[Label], conjugate: Exact) -> Terms:
    q_hat = ball(conjugate)
    q = mean_tanh(arb(0), q_hat, power=2) if conjugate else arb(0)
    require_affordable((_MEANS * terms_of_a_mean(allowed, float(q)) for _, allowed in labels), "use fewer edges")
    capacity = annealed.enclosure(labels)
    require(1e-30 < capacity < 1e30, "nearly every row is satisfied, or nearly none: move the edges towards 0")
    means = [(ball(share), KernelMeans(allowed, q, _TOLERANCE / float(capacity))) for share, allowed in labels]
    entropic = mean_log_two_cosh(arb(0), q_hat) - q_hat * (1 - q) / 2
    loss = -total(share * mean.log() for share, mean in means)
    return Terms(entropic, loss, q_hat - entropic / loss * total(share * mean.squared_slope() for share, mean in means))


def enclosure(labels: list[Label], conjugate_low: Decimal, conjugate_high: Decimal) -> arb:
    require(
        0 <= conjugate_low <= conjugate_high <= _LARGEST_CONJUGATE,
        f"the conjugates must be in order, from 0 to {_LARGEST_CONJUGATE:,}",
    )
    a, b = terms_at(labels, conjugate_low), terms_at(labels, conjugate_high)
    require(
        (conjugate_low == 0 or a.excess <= 0) and b.excess >= 0,
        "the saddle-point equation is not seen to change sign between the two conjugates",
    )
    return (a.entropic / b.loss).union(b.entropic / a.loss)
