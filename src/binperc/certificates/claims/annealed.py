"""Theorem 1: the annealed capacity."""

from binperc.certificates.balls import arb, ball, total
from binperc.certificates.kernel import standard_field
from binperc.certificates.sets import Label


def enclosure(labels: list[Label]) -> arb:
    return arb(2).log() / -total(ball(share) * standard_field(allowed).probability.log() for share, allowed in labels)
