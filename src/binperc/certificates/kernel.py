"""The kernel I(μ, σ) = P(μ + σZ is allowed), enclosed on the real line and in complex discs."""

import math
from fractions import Fraction
from typing import NamedTuple

from binperc.certificates.balls import acb, arb, ball, total, within
from binperc.certificates.sets import ExactSet

_REACH = 11  # in σ, and at least 1; what lies beyond is bounded, at about 1e-26
_FOURIER_ABOVE = 1 / 8  # σ/period; there the two sums cost about the same
_WIDEST_DISC = 1000  # in σ; the integrator gains nothing from a wider one


class Value(NamedTuple):
    probability: arb  # I
    moment: arb  # σ ∂I/∂μ, which is E[Z; μ + σZ is allowed]


class Logarithm(NamedTuple):
    value: acb  # log I
    slope: acb  # σ ∂log I/∂μ


class Kernel:
    """At one σ."""

    def __init__(self, allowed: ExactSet, sigma: arb) -> None:
        self.allowed, self.sigma = allowed, sigma
        self._per_unit = 1 / (sigma * arb(2).sqrt())
        self._peak = (2 * arb.pi()).rsqrt()
        self._points: dict[int, arb | None] = {}
        self._series = _Series(allowed, sigma) if _is_smooth(allowed, float(sigma)) else None

    def at(self, mean: arb) -> Value:
        if self._series is not None:
            return self._series.at(mean)
        first = self.allowed.index_after(Fraction(float(mean)))  # any index is right, and a near one is quick
        inside = not self.allowed.opens(first)
        # Outside the set I may be tiny, and its logarithm needs it to full relative precision.
        points = [] if inside else [self._point(first), self._point(first - 1)]
        nearest = min((abs(float((point - mean) * self._per_unit)) for point in points if point is not None), default=0)
        stop = math.hypot(nearest, _REACH / math.sqrt(2))
        right, left = self._side(mean, first, 1, stop), self._side(mean, first - 1, -1, stop)
        return Value(int(inside) + right.probability - left.probability, right.moment + left.moment)

    def _side(self, mean: arb, index: int, outwards: int, stop: float) -> Value:
        """Σ ±Q(z) and Σ ±φ(z), over the points from `index` outwards. x is z/√2."""
        tails, heights, rest = arb(0), arb(0), arb(0)
        per_unit = self._per_unit * outwards
        while (point := self._point(index)) is not None:
            x = (point - mean) * per_unit
            height = (-x * x).exp()
            if float(x) > stop:
                rest = within(height * self._peak) if 2 * x * abs(x) >= 1 else arb("nan")
                break
            if self.allowed.opens(index):
                tails, heights = tails + x.erfc(), heights + height
            else:
                tails, heights = tails - x.erfc(), heights - height
            index += outwards
        return Value(tails / 2 + rest, heights * self._peak + rest)

    def _point(self, index: int) -> arb | None:
        if index not in self._points:
            point = self.allowed.point(index)
            self._points[index] = None if point is None else ball(point)
        return self._points[index]

    def logarithm(self, mean: arb) -> Logarithm:
        probability, moment = self.at(mean)
        return Logarithm(acb(probability.log()), acb(moment / probability))

    def logarithm_in_disc(self, means: acb) -> Logarithm:
        """Lemma E. It is finite only if log I is analytic in a disc that holds all the `means`."""
        centre = means.real.mid()
        u = (means - centre) / self.sigma
        r, unknown = u.abs_upper(), Logarithm(acb("nan"), acb("nan"))
        if not r < _WIDEST_DISC:
            return unknown
        probability, moment = self.at(centre)
        t = moment / probability
        kappa, slope_bound = arb(-2), arb(0)
        for side in 1, -1:
            end = side * r
            there, factor = self.at(centre + end * self.sigma), (end * (end / 2 - t)).exp() / probability
            kappa += factor * there.probability  # M(±r)
            slope_bound += side * factor * (there.moment + (end - t) * there.probability)  # ±M′(±r)
        if not kappa < 1:
            return unknown
        log_bound, slope_bound = within((1 - kappa).log()), within(slope_bound / (1 - kappa))
        return Logarithm(
            probability.log() + u * (t - u / 2) + acb(log_bound, log_bound), t - u + acb(slope_bound, slope_bound)
        )


class _Series:
    """The kernel of a periodic set, as its Fourier series."""

    def __init__(self, allowed: ExactSet, sigma: arb) -> None:
        assert allowed.period is not None
        self._frequency = 2 * arb.pi() / ball(allowed.period)
        self._beta = beta = self._frequency * sigma
        last = math.floor(_REACH / float(beta)) + 1
        self._rest = within(2 / beta * (-beta * beta * last**2 / 2).exp()) if beta * last >= 1 else arb("nan")
        self._average = ball(allowed.length / allowed.period)
        self._harmonics = []  # the coefficients of the sine and of the cosine
        for n in range(1, last + 1):
            size = (-beta * beta * n**2 / 2).exp() / (arb.pi() * n)
            turns = [ball(2 * n * point / allowed.period).sin_cos_pi() for point in allowed.points]
            signs = [1 if allowed.opens(index) else -1 for index in range(len(turns))]
            sine, cosine = (
                total(sign * turn[part] for sign, turn in zip(signs, turns, strict=True)) for part in (0, 1)
            )
            self._harmonics.append((size * cosine, -size * sine))

    def at(self, mean: arb) -> Value:
        wave, slope = arb(0), arb(0)
        for n, (of_sine, of_cosine) in enumerate(self._harmonics, 1):
            sine, cosine = (n * self._frequency * mean).sin_cos()
            wave += of_sine * sine + of_cosine * cosine
            slope += n * (of_sine * cosine - of_cosine * sine)
        return Value(self._average + wave + self._rest, self._beta * slope + self._rest)


def _is_smooth(allowed: ExactSet, sigma: float) -> bool:
    return allowed.period is not None and sigma > _FOURIER_ABOVE * allowed.period


def standard_field(allowed: ExactSet) -> Value:
    """p, and E[Z; Z is allowed]."""
    return Kernel(allowed, arb(1)).at(arb(0))


def terms_of_a_kernel(allowed: ExactSet, sigma: float) -> float:
    """Roughly the work of one value, in terms of its sum."""
    if allowed.period is not None and _is_smooth(allowed, sigma):
        return 4 + _REACH * allowed.period / (2 * math.pi * sigma)
    return 4 + allowed.most_points_within(2 * _REACH * sigma)
