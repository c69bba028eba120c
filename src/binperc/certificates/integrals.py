"""Means over a standard normal Z: Arb's integrator in the middle, and a bound on the tails."""

import math
from collections.abc import Callable

from binperc.certificates.balls import acb, arb, density, require, tail, within
from binperc.certificates.kernel import Kernel, Logarithm, terms_of_a_kernel
from binperc.certificates.sets import ExactSet

# With `analytic` it must return no finite ball unless it is analytic throughout its argument.
Integrand = Callable[[acb, bool], acb]

CLOSEST = 1e-6  # the least 1 − q of a mean over a kernel
_OF_WEIGHTS = 1e-24  # the tolerance of their means, which are cheap; a narrow set magnifies the error of q
_POINT = 1e-20  # the radius below which a real ball is one of the integrator's nodes
_NODES_PER_SIGMA = 40  # about what the integrator takes, its discs included
_PATIENCE = 10  # times the nodes that are expected; then it gives up, and returns a wide ball


def normal_mean(integrand: Integrand, growth: tuple[arb, arb], tolerance: float, nodes: int = 10_000) -> arb:
    """E f(Z), given that |f(z)| ≤ a + bz² for |z| ≥ 1, where `growth` is (a, b). `tolerance` is only an aim."""
    a, b = growth
    reach = _reach(tolerance / float(1 + a + b))
    failures: list[BaseException] = []

    def weighted(z: acb, analytic: bool) -> acb:
        try:
            return acb("nan") if failures else integrand(z, analytic) * (-z * z / 2).exp()
        except BaseException as failure:  # python-flint can't pass one on, not even Ctrl-C
            failures.append(failure)
            return acb("nan")

    middle = acb.integral(weighted, -reach, reach, abs_tol=tolerance, rel_tol=2.0**-100, eval_limit=_PATIENCE * nodes)
    if failures:
        raise failures[0]
    require(middle.is_finite(), "an integral could not be enclosed: use less extreme edges")
    tails = 2 * (a + b) * tail(arb(reach)) + 2 * b * reach * density(arb(reach))
    return middle.real * density(arb(0)) + within(tails)


def _reach(tail_size: float) -> int:
    """At least 1."""
    return math.ceil(math.sqrt(2 * math.log(10 + 10 / tail_size)))


def mean_log_two_cosh(shift: arb, variance: arb) -> arb:
    """Of the field shift + √variance Z."""
    spread = variance.sqrt()

    def integrand(z: acb, analytic: bool) -> acb:
        return (2 * (shift + spread * z).cosh()).log(analytic=analytic)

    return normal_mean(integrand, (1 + abs(shift), spread), _OF_WEIGHTS)


def mean_tanh(shift: arb, variance: arb, power: int) -> arb:
    """tanh has only poles, at which a ball is infinite anyway."""
    spread = variance.sqrt()
    return normal_mean(lambda z, _: (shift + spread * z).tanh() ** power, (arb(1), arb(0)), _OF_WEIGHTS)


class KernelMeans:
    """E_q: the mean over μ = √q Z, at σ = √(1 − q)."""

    def __init__(self, allowed: ExactSet, overlap: arb, tolerance: float) -> None:
        require(0 <= overlap <= 1 - CLOSEST, f"an overlap is not from 0 to 1 − {CLOSEST:g}")
        self._kernel = Kernel(allowed, (1 - overlap).sqrt())
        self._overlap, self._spread, self._tolerance = overlap, overlap.sqrt(), tolerance

    def log(self) -> arb:
        """E_q log I."""
        return self._mean(lambda log: log.value, self._growth_of_log())

    def squared_slope(self) -> arb:
        """E_q g²."""
        a, b = self._growth_of_log()
        return self._mean(lambda log: log.slope * log.slope, (2 * a, 2 * b)) / (1 - self._overlap)

    def entropy(self) -> arb:
        """−E_q I log I."""
        return self._mean(lambda log: -log.value * log.value.exp(), (arb(1), arb(0)))

    def _growth_of_log(self) -> tuple[arb, arb]:
        """Lemma A."""
        a = -2 * self._kernel.at(arb(0)).probability.log()
        require(a.is_finite(), "the kernel could not be enclosed: use less extreme edges")
        return abs(a), self._overlap / (1 - self._overlap)

    def _mean(self, function: Callable[[Logarithm], acb], growth: tuple[arb, arb]) -> arb:
        """Of an entire function of log I and its slope."""

        def integrand(z: acb, _: bool) -> acb:
            """It needs no flag: log I is analytic around the real line, and a disc is finite only where it is."""
            if z.imag.is_zero() and z.real.rad() < _POINT:
                return function(self._kernel.logarithm(self._spread * z.real))
            return function(self._kernel.logarithm_in_disc(self._spread * z))

        return normal_mean(integrand, growth, self._tolerance, _nodes(float(self._overlap)))


def _nodes(overlap: float) -> int:
    return math.ceil(_NODES_PER_SIGMA * (5 + 20 * math.sqrt(overlap / (1 - overlap))))


def terms_of_a_mean(allowed: ExactSet, overlap: float) -> float:
    """Roughly the work of one of `KernelMeans`."""
    overlap = min(max(overlap, 0.0), 1 - CLOSEST)
    return _nodes(overlap) * terms_of_a_kernel(allowed, math.sqrt(1 - overlap))
