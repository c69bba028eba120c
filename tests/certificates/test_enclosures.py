"""The parts of a proof. Each is made coarse, so that its ball misses mpmath's value without its bound on the rest."""

from decimal import Decimal
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from mpmath import mp, mpc, mpf

import binperc as bp
from binperc.certificates import balls, integrals, kernel, moments
from binperc.certificates.balls import acb, arb, ball
from binperc.certificates.claims import balance
from binperc.certificates.claims.balance import balanced_subsets
from binperc.certificates.claims.existence import Pairs
from binperc.certificates.sets import exact_set, labels_of
from tests.certificates import references
from tests.certificates.references import holds

pytestmark = pytest.mark.usefixtures("in_balls")

STEPS, WAVE, COMB = "steps:-0.3,0.9,1.1", "square-wave:0.6", "steps:0.1,0.3,0.4,1.5,period=2"


def both(spec, label=1):
    return exact_set(bp.activation(spec), label), references.intervals(bp.activation(spec), label)


@given(
    edges=st.lists(st.integers(-30, 30), min_size=2, max_size=6, unique=True).map(sorted),
    last=st.sampled_from([1, -1]),
    period=st.sampled_from([None, 6.1, 9]),
    margin=st.sampled_from([0, 0.04, -0.04, 0.11, -0.11]),
)
def test_exact_sets_are_the_models(edges, last, period, margin):
    edges = [edge / 10 for edge in (edges[len(edges) % 2 :] if period else edges)]
    try:
        activation = bp.Steps(edges, last, period, margin)
    except bp.InputError:  # the margin leaves nothing
        activation = bp.Steps(edges, last, period)
    assert_same_sets(activation)


@pytest.mark.parametrize(
    "spec",
    [
        "sign:0.5",
        "sign:-0.5",
        "symmetric:1",
        "u-function:1",
        WAVE,
        "reversed-wedge:1",
        "truncated-square-wave:k=3,gamma=1",
    ],
)
def test_named_sets_are_the_models(spec):
    assert_same_sets(bp.activation(spec))


def assert_same_sets(activation):
    fields = np.random.default_rng(0).uniform(-12, 12, 100)
    for label in 1, -1:
        exact = exact_set(activation, label)
        for side, one in (1, exact), (-1, exact.mirrored()):
            inside = [not one.opens(one.index_after(Fraction(side * field))) for field in fields]
            assert inside == activation.allows(fields, label).tolist()


def test_edges_are_exact():
    assert both("square-wave:0.1")[0].period == Fraction(1, 5)
    assert Fraction(1, 3) in both("truncated-square-wave:k=3,gamma=1")[0].points
    assert ball(Decimal("0.1")) * 10 - 1 < 1e-36
    with pytest.raises(bp.InputError, match="not exact"):
        bp.certify("square-wave:0.10000000000000000001", "annealed_capacity")


def test_bounds_are_rounded_outwards_and_never_wide():
    assert balls.narrow_bounds(arb(1)) == (Decimal("0.9999999999999"), Decimal("1.000000000001"))
    assert balls.narrow_bounds(arb(2) / 3) == (Decimal("0.6666666666666"), Decimal("0.6666666666667"))
    for useless in arb(1, 1e-9), arb("nan"), arb(-1), arb(10) ** 10**12:
        with pytest.raises(bp.NotProvedError):
            balls.narrow_bounds(useless)
    assert balls.lower_end(-(arb(0.5) ** 10**12)) < 0


@pytest.mark.parametrize("reach", [1, 11])
@pytest.mark.parametrize("sigma", [0.1, 0.26, 1])
@pytest.mark.parametrize("spec", [STEPS, WAVE, COMB])
def test_the_kernel_holds_mpmaths(spec, sigma, reach, monkeypatch):
    monkeypatch.setattr(kernel, "_REACH", reach)
    allowed, parts = both(spec)
    for mean in -2.45, -0.2, 0.3, 1.02:
        found = kernel.Kernel(allowed, arb(sigma)).at(arb(mean))
        with mp.workdps(45):
            parts = [[mpf(mp.nstr(end, 12)) for end in part] for part in parts]
            expected = references.complex_kernel(parts, mpf(mean), mpf(sigma))
            assert all(ball.overlaps(arb(str(value), 1e-40)) for ball, value in zip(found, expected, strict=True))
        assert reach == 1 or found.probability.rad() < 1e-22 * found.probability


@pytest.mark.parametrize(
    ("spec", "mean"), [("sign", -1), ("sign", 2), (STEPS, 0.4), ("u-function:1", 0.05), (COMB, 0.9)]
)
def test_a_disc_holds_the_complex_kernel(spec, mean):
    allowed, parts = both(spec)
    for radius in 0.01, 0.06:
        found = kernel.Kernel(allowed, arb(0.5)).logarithm_in_disc(acb(arb(mean, radius), arb(0, radius)))
        for corner in mpc(1, 1), mpc(-1, 1), mpc(0, -1), mpc(1, 0), mpc(-1, 0):
            value, moment = references.complex_kernel(parts, mean + radius * corner, mpf(0.5))
            for box, expected in (found.value, mp.log(value)), (found.slope, moment / value):
                assert holds(box.real, expected.real)
                assert holds(box.imag, expected.imag)


@pytest.mark.parametrize(("height", "radius"), [(0.1, 1e-3), (0.1, 0.1), (0.3, 0.01), (0.3, 0.15)])
def test_a_disc_off_the_real_line_holds_the_kernel_or_is_refused(height, radius):
    """Between two far edges, lemma E's remainder is all there is."""
    allowed, parts = both("u-function:1")
    found = kernel.Kernel(allowed, arb(0.5)).logarithm_in_disc(acb(arb(0, radius), arb(height)))
    value, moment = references.complex_kernel(parts, mpc(0, height), mpf(0.5))
    if height < 0.2:
        assert holds(found.value.real, mp.log(value).real)
        assert holds(found.slope.imag, (moment / value).imag)
    else:  # the kernel has a zero near 0.33i
        assert not found.value.is_finite()
        assert not found.slope.is_finite()


def integrand_of(mean, monkeypatch):
    """What Arb's integrator is given."""
    seen = []

    class Spy:
        @staticmethod
        def integral(integrand, *_, **__):
            seen.append(integrand)
            return acb(0)

    with monkeypatch.context() as patch:
        patch.setattr(integrals, "acb", Spy)
        mean()
    return seen[0]


def test_no_integrand_claims_to_be_analytic_on_a_cut(monkeypatch):
    """cosh is negative at iπ, and the kernel of sign has a zero near 1.9 + 2.8i."""
    log_cosh = integrand_of(lambda: integrals.mean_log_two_cosh(arb(0), arb(1)), monkeypatch)
    assert log_cosh(acb(arb(1, 0.1), arb(1, 0.1)), True).is_finite()
    assert not log_cosh(acb(arb(0, 0.1), arb(3.14, 0.1)), True).is_finite()
    log_kernel = integrand_of(integrals.KernelMeans(both("sign")[0], arb(0.5), 1e-10).log, monkeypatch)
    assert log_kernel(acb(arb(2, 0.1), arb(0, 0.1)), True).is_finite()
    assert not log_kernel(acb(arb(2, 0.2), arb(0, 3)), True).is_finite()


@pytest.fixture
def short_reach(monkeypatch):
    monkeypatch.setattr(integrals, "_reach", lambda _: 2)


@pytest.mark.usefixtures("short_reach")
def test_means_over_a_weight_hold_their_tails():
    for shift, variance in (0, 100), (30, 1), (0, 0.01):
        found = integrals.mean_log_two_cosh(arb(shift), arb(variance))
        assert holds(found, references.mean_of_field(references.log_two_cosh, shift, variance))
    assert holds(integrals.mean_tanh(arb(3), arb(3), 1), references.mean_of_field(mp.tanh, 3, 3))


@pytest.mark.usefixtures("short_reach")
@pytest.mark.parametrize(("spec", "q"), [("symmetric:0.5", 0.875), ("sign:3", 0.0078125), ("symmetric:0.1", 0.125)])
def test_means_over_a_kernel_hold_their_tails(spec, q):
    allowed, parts = both(spec)
    means, sigma = integrals.KernelMeans(allowed, arb(q), 1e-12), mp.sqrt(1 - q)

    def squared_slope(z):
        mean, step = mp.sqrt(q) * z, 1e-6
        logs = [mp.log(references.kernel(parts, mean + side * step, sigma)) for side in (1, -1)]
        return ((logs[0] - logs[1]) / (2 * step)) ** 2

    assert holds(means.log(), references.mean_of_kernel(mp.log, parts, mpf(q), step=1))
    assert holds(means.entropy(), references.mean_of_kernel(lambda i: -i * mp.log(i), parts, mpf(q), step=1))
    assert holds(means.squared_slope(), references.normal_mean(squared_slope, 0.25))


def test_an_integral_that_gives_up_is_an_error():
    with pytest.raises(bp.NotProvedError, match="could not be enclosed"):
        integrals.normal_mean(lambda z, _: 1 / (z - 1), (arb(1), arb(0)), 1e-10, nodes=50)


def test_an_interrupt_leaves_an_integral():
    def interrupted(z, analytic):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        integrals.normal_mean(interrupted, (arb(1), arb(0)), 1e-10)


@pytest.mark.parametrize(
    ("spec", "m", "q"),
    [("symmetric:0.1", 2, 0.5), ("symmetric:1", 3, 0.9), ("u-function:0.1", 2, 0.9), (COMB, 2, 0.7), (WAVE, 3, 0.4)],
)
def test_the_trapezoid_rule_holds_mpmaths(spec, m, q, monkeypatch):
    allowed, parts = both(spec)
    expected = references.all_allowed(parts, m, mpf(q))
    for exponent in 2, 3, 5, 9, 56:
        monkeypatch.setattr(moments, "_EXPONENT", exponent)
        found = moments.AllAllowed(allowed, m, Fraction(q)).probability()
        assert found.overlaps(arb(str(expected), 1e-16))
    assert found.rad() < 1e-22


@pytest.mark.parametrize(("spec", "cut"), [("_last", 2), ("_margin", Fraction(1, 2))])
def test_the_nodes_that_the_trapezoid_rule_leaves_out_are_bounded(spec, cut):
    allowed, parts = both("symmetric:1")
    rule = moments.AllAllowed(allowed, 2, Fraction(1, 2))
    setattr(rule, spec, cut)
    assert holds(rule.probability(), references.all_allowed(parts, 2, mpf(0.5)))


def test_a_short_periods_classes_are_not_taken_for_even():
    allowed, parts = both("steps:-0.3,0.3,period=3,last=-1")
    rule = moments.AllAllowed(allowed, 2, Fraction(1, 2))
    rule._classes, rule._step = 30, Fraction(1, 10)
    assert holds(rule.probability(), references.all_allowed(parts, 2, mpf(0.5)))


def test_a_loose_cut_still_holds_the_balanced_subset():
    wave = bp.activation("square-wave:1.5")
    subset = references.balanced(references.intervals(wave, 1))
    cut = [Decimal(end) for end in ("-12", "12", "-0.5", "12")]
    subsets = balanced_subsets(labels_of(wave, "positive"), [cut])
    p = references.kernel(subset, 0, 1)
    assert holds(subsets[0].probability, p)
    with pytest.raises(bp.NotProvedError, match="change sign"):
        balanced_subsets(labels_of(wave, "positive"), [cut[2:] + cut[:2]])
    exact_p = subsets[0]._replace(probability=arb(str(p)))
    assert holds(Pairs([exact_p]).ratios(Fraction(1, 2))[0], references.all_allowed(subset, 2, mpf(0.5)) / p**2)


def test_a_nearly_balanced_wave_lacks_what_balance_takes(monkeypatch):
    monkeypatch.setattr(balance, "_NEGLIGIBLE", 1)
    wave = bp.activation(WAVE)
    (found,) = balanced_subsets(labels_of(wave, "random"), [])
    assert holds(found.probability, references.kernel(references.balanced(references.intervals(wave, 1)), 0, 1))
    assert balance.needs_a_cut(both("square-wave:1.5")[0])
