"""P_m(q): the probability that m fields of mutual covariance q are all allowed. A trapezoid rule encloses it."""

import math
from fractions import Fraction

from binperc.certificates.balls import arb, ball, density, require, total, within
from binperc.certificates.kernel import Kernel, standard_field, terms_of_a_kernel
from binperc.certificates.sets import ExactSet

_EXPONENT = 56  # B: the rule's error and its omitted nodes are each about exp(−B) = 5e-25 of the result
_RAREST = 1e-30  # the least p
_MOST_LISTED = 2000  # edges; with more it is quicker to keep every node


class AllAllowed:
    """Making one is quick, and tells the work that `probability` will take. 0 < q < 1."""

    def __init__(self, allowed: ExactSet, m: int, overlap: Fraction) -> None:
        self._allowed, self._m, self._overlap = allowed, m, overlap
        self._sigma = math.sqrt(1 - overlap)
        # Floats choose the nodes, and the errors of that choice are then bounded in balls.
        self._precision = (1 + m * overlap / (1 - overlap)) / overlap  # of the Gaussians, in μ = √q z
        self._step = Fraction(math.pi * math.sqrt(2 / (_EXPONENT * self._precision)))
        self._classes = 0
        if allowed.period is not None and 2 * math.pi**2 * overlap > _EXPONENT * allowed.period**2:
            self._classes = math.ceil(allowed.period / self._step)
            self._step = allowed.period / self._classes
            return
        p = standard_field(allowed).probability
        require(p > _RAREST, f"a row is satisfied with a probability below {_RAREST:g}: move the edges towards 0")
        self._reach = Fraction(math.sqrt(2 * (_EXPONENT - m * float(p.log()))))  # Λ, since P_m ≥ p^m
        self._last = math.ceil(self._reach * math.sqrt(overlap) / self._step)
        self._margin = Fraction(self._reach * self._sigma / math.sqrt(m))

    def _nodes(self) -> list[range]:
        """Those up to the last that are within the margin of the set, each once."""
        far = (self._last + 1) * self._step + self._margin
        if self._allowed.most_points_within(2 * float(far)) > _MOST_LISTED:
            return [range(-self._last, self._last + 1)]
        nodes, first = [], -self._last
        for low, high in self._allowed.intervals(-far, far):
            first = max(first, math.ceil((low - self._margin) / self._step))
            stop = max(first, min(math.floor((high + self._margin) / self._step), self._last) + 1)
            nodes.append(range(first, stop))
            first = stop
        return nodes

    @property
    def terms(self) -> float:
        """Roughly the work."""
        count = self._classes or sum(nodes.stop - nodes.start for nodes in self._nodes())
        return count * terms_of_a_kernel(self._allowed, self._sigma)

    def probability(self) -> arb:
        m, overlap, step = self._m, ball(self._overlap), ball(self._step)
        kernel = Kernel(self._allowed, (1 - overlap).sqrt())
        if self._classes:
            powers = total(_power(kernel.at(j * step).probability, m) for j in range(self._classes))
            whole = powers / self._classes * (1 + within(_aliasing(self._classes * step, 1 / overlap)))
        else:
            spacing = step / overlap.sqrt()  # in z
            nodes = (j for nodes in self._nodes() for j in nodes)
            whole = spacing * total(density(j * spacing) * _power(kernel.at(j * step).probability, m) for j in nodes)
            beyond_the_last = _gaussian(self._last * spacing)
            all_weights = 1 + _aliasing(spacing, arb(1))
            far_from_the_set = all_weights * _gaussian(arb(m).sqrt() * ball(self._margin) / kernel.sigma)
            whole += within(beyond_the_last + far_from_the_set)
        return whole / (1 + within(_aliasing(step, ball(self._precision))))


def _aliasing(step: arb, precision: arb) -> arb:
    """The share by which the trapezoid rule can miss the integral of a Gaussian."""
    return 2 / (2 * arb.pi() * arb.pi() / (step * step * precision)).expm1()


def _gaussian(x: arb) -> arb:
    return (-x * x / 2).exp()


def _power(probability: arb, m: int) -> arb:
    """Arb's power of a ball around 0 may be nan."""
    return probability**m if probability > 0 else within(probability.abs_upper() ** m)


def covers_the_closest_overlaps(overlap: Fraction, kappa: Fraction, loss: arb, spare: arb) -> bool:
    """The test of lemmas C and D, at q = cos θ₀. `loss` is Σ c d(θ₀), `spare` is b ≥ 0, and κ is at most 1/2."""
    theta = ball(overlap).acos()
    x = ball(kappa) * theta * theta
    return theta <= arb.pi() / 4 and x * (1 - x.log()) <= spare + loss / 2
