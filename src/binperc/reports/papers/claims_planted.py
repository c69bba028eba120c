"""Benedetti et al. 2025 on the planted problem: section 4 and appendix E."""

import math

import numpy as np

from binperc.model.activations import Activation, ReversedWedge, Sign, SquareWave, Symmetric
from binperc.model.drawing import random_instance
from binperc.reports.papers.claim import Claims, Finding, decided, is_increasing, with_commas
from binperc.reports.papers.wave_and_wedge import GAMMA_STAR, at_deltas, wave_gap
from binperc.theory.planted.bias import teacher_bias
from binperc.theory.planted.evolution import potential
from binperc.theory.planted.hermite import hermite_coefficients
from binperc.theory.planted.recovery import recovery_threshold
from binperc.theory.planted.teacher import teacher_threshold

CLAIMS = Claims("Benedetti et al., ")
CLAIMS.number("fig. 2", "the teacher threshold for δ → ∞", "1.245", lambda: teacher_threshold(SquareWave(1000)))
CLAIMS.number(
    "sec. 4.2.2", "the planted RS gap for δ → ∞ and m = 4", "1.15", lambda: wave_gap(1000, 4, "rs", planted=True)
)
CLAIMS.number("fig. 6", "the recovery threshold for δ → ∞", "1.49", lambda: recovery_threshold(SquareWave(1000)))
CLAIMS.number(
    "app. E", "the overlap at sign's recovery threshold", "0.89", lambda: recovery_threshold("sign").overlaps[0]
)


def _taylor_coefficients(activation: Activation) -> tuple[np.ndarray, np.ndarray]:
    """Of G_S and of G_E in p, from a polynomial through the potential."""
    overlaps = np.linspace(0, 0.04, 13)
    at_0, at_1 = (potential(activation, overlap=overlaps, alpha=alpha).values for alpha in (0, 1))
    return np.polynomial.polynomial.polyfit(overlaps, at_0, 6), np.polynomial.polynomial.polyfit(
        overlaps, at_1 - at_0, 6
    )


@CLAIMS.about(
    "sec. 4.1", "the teacher threshold lies between 1 and the annealed one, and tends to 1 as δ → 0", "it does"
)
def _teacher_bounds() -> Finding:
    deltas = [0.3, 1.5, 3.0]
    rs, annealed = (
        at_deltas(deltas, teacher_threshold),
        at_deltas(deltas, lambda wave: teacher_threshold(wave, method="annealed")),
    )
    ordered = all(1 - 1e-12 <= low <= high + 1e-12 for low, high in zip(rs, annealed, strict=True))
    return decided(
        f"at δ = 0.3, 1.5, 3: {with_commas(rs)}; annealed {with_commas(annealed)}",
        holds=ordered and abs(rs[0] - 1) < 1e-8,
    )


@CLAIMS.about("sec. 4.2.1", "the planted annealed gap for δ → 0", "1/m")
def _one_over_clones() -> Finding:
    products = [m * wave_gap(0.02, m, planted=True).value for m in (2, 3, 5)]
    return decided(
        f"m·α at δ = 0.02, for m = 2, 3, 5: {with_commas(products, '.4f')}",
        holds=max(abs(p - 1) for p in products) < 0.02,
    )


@CLAIMS.about("eq. 39 to 43", "for q < 1 the teacher is no combination of several clones", "it never is")
def _zero_modes() -> Finding:
    clones = 1 - 2 * np.eye(5)  # each flips its own fifth of a teacher of ones
    coefficients = np.linalg.lstsq(clones.T, np.ones(5))[0]
    residual = np.abs(coefficients @ clones - 1).max()
    text = (
        f"five clones that each flip another fifth have q = {clones[0] @ clones[1] / 5:g}, and their best combination, "
        f"{with_commas(coefficients, '.3f')}, differs from the teacher by {residual:.6f}; no threshold is affected"
    )
    return decided(text, holds=residual > 1e-9)


@CLAIMS.about(
    "sec. 4.2.2", "at large δ the annealed gap lies above the teacher threshold, and the RS gap below", "it does"
)
def _planted_gaps() -> Finding:
    values = wave_gap(1000, 4, "rs", planted=True), teacher_threshold(SquareWave(1000)), wave_gap(1000, 4, planted=True)
    return decided(
        f"for m = 4 and δ = 1000, RS gap, teacher threshold, annealed gap: {with_commas(values)}",
        holds=is_increasing(values),
    )


@CLAIMS.about("fig. 6a, app. E", "the recovery threshold dips below sign's, then diverges as δ → 0", "it does")
def _recovery_curve() -> Finding:
    values = at_deltas([2.1, 1000, 1.5, 1, 0.5], recovery_threshold)
    return decided(
        f"at δ = 2.1, 1000, 1.5, 1, 0.5: {with_commas(values, '.5g')}", holds=is_increasing(values) and values[-1] > 1e6
    )


@CLAIMS.about("fig. 10", "at sign's recovery threshold the potential of δ = 2.1 rises throughout", "it does")
def _rising_potential() -> Finding:
    overlaps = np.linspace(0, 0.99, 100)
    values = potential(SquareWave(2.1), overlap=overlaps, alpha=recovery_threshold("sign").value).values
    return decided(f"its least slope is {np.diff(values).min() / 0.01:.4f}", holds=is_increasing(values))


@CLAIMS.about("eq. 45, 47", "G_S ≈ log 2 − p²/4; and g0 and g1, here for sign", "−0.25; −log 2 and 1/π")
def _low_orders() -> Finding:
    weights, rows = _taylor_coefficients(Sign())
    found = [weights[2], rows[0], rows[1]]
    return decided(
        f"fitted to the potential: {with_commas(found)}",
        holds=np.allclose(found, [-0.25, -math.log(2), 1 / math.pi], atol=1e-5),
    )


@CLAIMS.about("eq. 47", "g2 = Σ (H₁ − H₀H₂)²/H₀³, here for sign", "8/π = 2.546")
def _second_order() -> Finding:
    fitted, corrected = 4 * _taylor_coefficients(Sign())[1][2], hermite_coefficients("sign").g2
    return decided(
        f"fitted to the potential: {fitted:.6f}; with H₁² for H₁: {corrected:.6f}",
        holds=abs(fitted - 8 / math.pi) < 1e-3,
    )


@CLAIMS.about("sec. 4.3", "if g1 = 0, the recovery threshold is 1/g2", "α_r = 1/g2")
def _even_activation() -> Finding:
    onset, full = 1 / hermite_coefficients(Symmetric(1)).g2, recovery_threshold(Symmetric(1)).value
    text = f"for symmetric κ = 1, weak recovery begins at 1/g2 = {onset:.6f}, but the teacher is found above {full:.6f}"
    return decided(text, holds=abs(onset - full) < 1e-6)


@CLAIMS.about("sec. 4.3", "for the square wave g1 and g2 vanish as δ → 0", "they do")
def _vanishing_coefficients() -> Finding:
    terms = hermite_coefficients(SquareWave(0.5))
    return decided(f"at δ = 0.5: {terms.g1:.1e} and {terms.g2:.1e}", holds=max(terms.g1, terms.g2) < 1e-10)


@CLAIMS.about("sec. 4.3.1", "the wedge's recovery threshold diverges at γ* = √(2 log 2)", "infinite")
def _divergence() -> Finding:
    value = recovery_threshold(ReversedWedge(GAMMA_STAR)).value
    return decided(str(value), holds=math.isinf(value))


@CLAIMS.about("eq. 53", "a1/ε² and a3 near γ*", "0.4413 and 0.1020")
def _wedge_coefficients() -> Finding:
    found = [
        hermite_coefficients(ReversedWedge(GAMMA_STAR + 1e-5)).g1 / 1e-10,
        _taylor_coefficients(ReversedWedge(GAMMA_STAR))[1][3],
    ]
    return decided(
        with_commas(found, ".4f"),
        holds=np.allclose(found, [2 * math.log(2) / math.pi, 2 * math.log(2) ** 2 / (3 * math.pi)], rtol=2e-3),
    )


@CLAIMS.about("eq. 56", "p*/ε and α_r·ε near γ*", "1.2011 and 0.6805")
def _scalings() -> Finding:
    sides = [recovery_threshold(ReversedWedge(GAMMA_STAR + step)) for step in (-1e-3, 1e-3)]
    overlaps, values = [one.overlaps[0] / 1e-3 for one in sides], [one.value * 1e-3 for one in sides]
    agrees = np.allclose(overlaps, math.log(2) ** -0.5, rtol=0.01) and np.allclose(
        values, math.pi / 8 * math.log(2) ** -1.5, rtol=0.01
    )
    return decided(
        f"at ε = 0.001, below and above: {with_commas(overlaps, '.4f')} and {with_commas(values, '.4f')}", holds=agrees
    )


@CLAIMS.about("eq. 62, 64", "the wedge's H₁(+1) and H₂, here at γ = 1", "0.084999 and 0")
def _wedge_hermite() -> Finding:
    terms = hermite_coefficients(ReversedWedge(1))
    found = [terms.h1[1], terms.h2[1]]
    return decided(with_commas(found), holds=np.allclose(found, [(2 * math.exp(-0.5) - 1) / math.sqrt(2 * math.pi), 0]))


@CLAIMS.about("eq. 61, 63", "the patterns of one label are biased towards the teacher by H₁ and H₂", "they are")
def _biases() -> Finding:
    table = teacher_bias(random_instance("steps:-0.3,0.9,1.1", n=400, alpha=100, planted=True))
    errors = (table["measured"] - table["predicted"]).abs() / table["standard_error"]
    measured, predicted = (with_commas(table[name], ".4f") for name in ("measured", "predicted"))
    return decided(
        f"steps:-0.3,0.9,1.1, on 40,000 patterns: {measured}; predicted {predicted}", holds=(errors < 4).all()
    )
