"""The Hermite coefficients of an activation, which say what the labels reveal of a teacher at first."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from types import MappingProxyType

import numpy as np

from binperc.model.activations import Activation, allowed_set
from binperc.model.kernel import derivative_rounding
from binperc.theory.replica.constraints import Constraints, label_weights
from binperc.theory.replica.scales import prior_mean, prior_variance


@dataclass(frozen=True, kw_only=True)
class Hermite:
    """H₀, H₁ and H₂ by label, and G_E(p) ≈ g0 + g1·p + g2·p²/4 (Benedetti et al. 2025, eq. 46 to 48)."""

    h0: Mapping[int, float]
    h1: Mapping[int, float]
    h2: Mapping[int, float]
    g0: float
    g1: float
    g2: float


def hermite_coefficients(activation: Activation | str) -> Hermite:
    """The coefficients, with eq. 47 corrected: g2 = Σ (H₁² − H₀H₂)²/H₀³. One within rounding of 0 is 0.

    >>> import binperc as bp
    >>> round(bp.hermite_coefficients("sign").g2, 4)
    0.4053
    """
    return expansion(Constraints.checked(activation, planted=True))


def expansion(constraints: Constraints) -> Hermite:
    """In units of the field's deviation."""
    h0, h1, h2 = {}, {}, {}
    weights, sigma = label_weights(constraints.ensemble), math.sqrt(constraints.norm)
    for label in weights:
        allowed = allowed_set(constraints.activation, label)
        log, slope, curvature = (float(x[0]) for x in constraints.channel.kernel(allowed, np.zeros(1), sigma))
        h0[label] = math.exp(log)
        h1[label], h2[label] = (
            h0[label] * term if abs(h0[label] * term) > 2 * derivative_rounding(allowed, sigma) else 0.0
            for term in (sigma * slope, sigma**2 * (curvature + slope**2))
        )
    return Hermite(
        h0=MappingProxyType(h0),
        h1=MappingProxyType(h1),
        h2=MappingProxyType(h2),
        g0=sum(weights[y] * h0[y] * math.log(h0[y]) for y in h0),
        g1=sum(weights[y] * h1[y] ** 2 / h0[y] for y in h0) / 2,
        g2=sum(weights[y] * (h1[y] ** 2 - h0[y] * h2[y]) ** 2 / h0[y] ** 3 for y in h0),
    )


def has_first_order(constraints: Constraints) -> bool:
    """Whether AMP gains on its first iteration. Otherwise p = 0 is a fixed point."""
    return prior_mean(constraints.weights) != 0 or expansion(constraints).g1 > 0


def slope_noise(constraints: Constraints) -> float:
    """The rounding error of √(V·E[g²]) on the first iteration."""
    terms, sigma = expansion(constraints), math.sqrt(prior_variance(constraints.weights))
    amplification = max(weight / terms.h0[y] for y, weight in label_weights(constraints.ensemble).items())
    return derivative_rounding(constraints.sets[0][1], sigma) * math.sqrt(amplification)
