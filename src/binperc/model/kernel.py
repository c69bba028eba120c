"""The Gaussian kernel I(mean, σ) = P(mean + σZ is allowed) (Benedetti et al. 2025, eq. 86)."""

import math
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import erfcx

from binperc.model.allowed import AllowedSet
from binperc.support.arrays import Floats

_REACH = 9.0  # an edge this many σ beyond a nearer one changes nothing in double precision
_FOURIER_ABOVE = 0.15  # σ/period; below it the series cancels in the tails
_HARMONICS = 12
_MOST_TERMS = 2**18  # at a time, to bound memory


class Kernel(NamedTuple):
    """log I, and its first two derivatives in the mean."""

    log: Floats
    slope: Floats
    curvature: Floats


def kernel(allowed: AllowedSet, mean: Floats, sigma: float | Floats) -> Kernel:
    """The kernel at each mean, with one σ for all or one each. It stays accurate far into the tails."""
    mean = allowed.reduced(mean)
    sigmas = np.broadcast_to(sigma, mean.shape)
    if allowed.period is None:
        return Kernel(*_from_edges(allowed, mean, sigmas))
    wide = sigmas > _FOURIER_ABOVE * allowed.period
    result = np.empty((3, mean.size))
    for method, part in (_from_harmonics, wide), (_from_edges, ~wide):
        if part.any():
            result[:, part] = method(allowed, mean[part], sigmas[part])
    return Kernel(*result)


def log_probability(allowed: AllowedSet, sigma: float = 1.0) -> float:
    """log P(a centred normal field is allowed)."""
    return float(kernel(allowed, np.zeros(1), sigma).log[0])


def derivative_rounding(allowed: AllowedSet, sigma: float = 1.0) -> float:
    """The rounding error of σI′ and σ²I″. A sum over edges may cancel, and a Fourier series doesn't."""
    if allowed.period is not None and _FOURIER_ABOVE * allowed.period < sigma:
        return 0.0
    edges = allowed.unrolled((_REACH + 1) * sigma) / sigma
    return 2e-16 * float(((1 + edges**2) ** 1.5 * np.exp(-(edges**2) / 2)).sum())


def _from_edges(allowed: AllowedSet, mean: Floats, sigma: Floats) -> Floats:
    """Eq. 93, keeping only the edges near each mean."""
    reach = _REACH * float(sigma.max(initial=0.0))
    edges = allowed.unrolled(reach + (allowed.period or 0.0))
    count = min(edges.size, 2 * math.ceil(reach / allowed.narrowest))
    count = max(count, min(edges.size, 2))
    result = np.empty((3, mean.size))
    for start in range(0, mean.size, _MOST_TERMS // count):
        part = slice(start, start + _MOST_TERMS // count)
        below = edges.searchsorted(mean[part])
        first = np.maximum(np.minimum(below - count // 2, edges.size - count), 0)
        index = first + np.arange(count)[:, None]
        opens = (index % 2 == 0) != allowed.starts_inside
        inside = below % 2 != allowed.starts_inside
        result[:, part] = _sum_of_tails(edges[index] - mean[part], opens, inside, sigma[part])
    return result


def _sum_of_tails(
    offset: Floats, opens: NDArray[np.bool_], inside: NDArray[np.bool_], sigma: Floats
) -> tuple[Floats, Floats, Floats]:
    """I = [inside] + Σ ±(the tail beyond an edge); one row an edge, at `offset` from the mean.

    So the allowed Z is a signed mixture of tails. Its mean is σ·slope and its variance 1 + σ²·curvature;
    summing these about their centre avoids the cancellation in I″/I − (I′/I)².
    """
    to_the_right = offset >= 0
    distance = np.abs(offset)
    z = distance / sigma
    nearest = np.where(inside, 0.0, distance.min(axis=0))  # its Gaussian factor is taken out, or I underflows
    scaled_tail = erfcx(z * math.sqrt(0.5))
    tail = scaled_tail * np.exp((nearest - distance) * (nearest + distance) / (2 * sigma**2))
    tail *= np.where(opens == to_the_right, 0.5, -0.5)
    tails = tail.sum(axis=0)
    total = tails + inside
    log = np.where(inside, np.log1p(tails * inside), np.log(total) - 0.5 * (nearest / sigma) ** 2)

    hazard = math.sqrt(2 / math.pi) / scaled_tail
    tail_mean = np.where(to_the_right, hazard, -hazard)
    share = tail / total
    centre = (share * tail_mean).sum(axis=0)
    spread = (share * ((tail_mean - centre) ** 2 - hazard * _hazard_excess(z, hazard))).sum(axis=0)
    return log, centre / sigma, (spread + inside * centre**2 / total) / sigma**2


def _hazard_excess(z: Floats, hazard: Floats) -> Floats:
    """φ(z)/H(z) − z. Far out the subtraction cancels, and an asymptotic series takes over."""
    excess = hazard - z
    if (far := z > 100).any():
        t = z[far] ** -2.0
        excess[far] = (1 - t * (2 - t * (10 - 74 * t))) / z[far]
    return excess


def _from_harmonics(allowed: AllowedSet, mean: Floats, sigma: Floats) -> Floats:
    """Eq. 99, for any periodic set."""
    average, frequencies, coefficients = _fourier_series(allowed)
    rotation = np.exp(1j * frequencies[0] * mean)
    power = np.ones_like(rotation)
    wave, first, second = np.zeros((3, mean.size))
    leading = frequencies[np.flatnonzero(coefficients)[0]] if coefficients.any() else 0.0
    for frequency, coefficient in zip(frequencies, coefficients, strict=True):
        if (frequency**2 - leading**2) * sigma.min() ** 2 > _REACH**2:
            break
        power *= rotation
        if coefficient:
            term = coefficient * power * np.exp(-0.5 * (frequency * sigma) ** 2)
            wave += term.real
            first -= frequency * term.imag
            second -= frequency**2 * term.real
    total = average + wave
    slope = first / total
    return np.stack([math.log(average) + np.log1p(wave / average), slope, second / total - slope**2])


@lru_cache(maxsize=64)
def _fourier_series(allowed: AllowedSet) -> tuple[float, Floats, NDArray[np.complex128]]:
    """The set's indicator as average + Re Σ coefficient · exp(i · frequency · h)."""
    assert allowed.period is not None
    orders = np.arange(1, _HARMONICS * len(allowed.edges) // 2 + 1)
    frequencies = 2 * math.pi * orders / allowed.period
    jumps = np.resize([-1, 1] if allowed.starts_inside else [1, -1], len(allowed.edges))
    sums = np.exp(-1j * np.outer(frequencies, allowed.edges)) @ jumps
    # A harmonic that symmetry forbids must be exactly 0, or its rounding error outlives the true ones.
    for part in sums.real, sums.imag:
        part[np.abs(part) < 1e-14 * len(allowed.edges)] = 0
    average = float(allowed.widths[int(allowed.starts_inside) :: 2].sum()) / allowed.period
    return average, frequencies, sums / (1j * math.pi * orders)
