"""Entropies with one overlap. Given its conjugate q̂ all else is explicit, so each is a search along log q̂."""

import functools
import math
from collections.abc import Callable
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from scipy.special import expit

from binperc.errors import ConvergenceError
from binperc.model.alphabet import BINARY, Alphabet, binary_entropy
from binperc.theory.numerics.quadrature import ROUGH, STANDARD, Rule
from binperc.theory.numerics.roots import find_root
from binperc.theory.replica.constraints import Constraints
from binperc.theory.replica.energetic import energetic_term
from binperc.theory.replica.entropic import rs_entropic_term
from binperc.theory.replica.overlaps import Overlaps
from binperc.theory.replica.scales import finest_conjugate, stretched

_NO_CLONES = np.ones(1)  # the exponents
# Of log q̂. It begins where the overlap is too small to change an entropy, and is dense where roots can lie close.
_SCAN = np.concatenate([[-45.0], np.arange(-9, -3, 2.0), np.arange(-3, 4, 0.5), np.arange(4, 25, 1.0)])
_TOLERANCE = 1e-12  # on log q̂


class EntropyTerms(NamedTuple):
    """The entropy at one overlap is G_S + α·G_E."""

    conjugate: float
    overlap: float
    entropic: float  # G_S
    energetic: float  # G_E
    conjugate_per_alpha: float  # the overlap is stationary if the conjugate is α times this: E g² in the RS case
    stability_per_alpha: float = math.nan  # the de Almeida–Thouless product, over α
    residual: float = 0.0  # the share of α by which the search that found it may have missed

    @property
    def alpha(self) -> float:
        """Where the entropy at this overlap vanishes."""
        return -self.entropic / self.energetic

    def entropy(self, alpha: float) -> float:
        return self.entropic + alpha * self.energetic


class Extremes(NamedTuple):
    """Where an entropy may be largest or least."""

    stationary: list[EntropyTerms]  # q̂ = 0 first
    far_end: EntropyTerms  # of the search

    def best(self, score: Callable[[EntropyTerms], float], failure: str) -> EntropyTerms:
        """The highest. If that is the far end, the true extreme lies beyond it."""
        best = max(self.stationary, key=score)
        if score(self.far_end) > score(best):
            raise ConvergenceError(failure)
        return best


def planted_overlaps(alphabet: Alphabet, conjugate: float, rule: Rule) -> Overlaps:
    """With a teacher p̂ = q̂, and so p = q (Benedetti et al. 2025, eq. 109)."""
    return rs_entropic_term(alphabet, conjugate, rule, conjugate).overlaps


def rs_terms(constraints: Constraints, conjugate: float, rule: Rule) -> EntropyTerms:
    """Benedetti et al. 2025, eq. 105 and 106: p = 0 in storage, and p = q with a teacher."""
    teacher_conjugate = conjugate if constraints.planted else 0.0
    entropic = rs_entropic_term(constraints.weights, conjugate, rule, teacher_conjugate)
    energetic = energetic_term(constraints, entropic.overlaps, _NO_CLONES, rule)
    return EntropyTerms(
        conjugate=conjugate,
        overlap=float(entropic.overlaps.values[0]),
        entropic=entropic.value,
        energetic=energetic.value + noise_entropy(constraints, rule),
        conjugate_per_alpha=float(energetic.squared_slopes[0]),
        stability_per_alpha=entropic.squared_curvature * energetic.squared_curvature,
    )


@functools.lru_cache(maxsize=16)
def noise_entropy(constraints: Constraints, rule: Rule) -> float:
    """What a label adds to the teacher's field. G_E counts from it, so that the teacher's own entropy is 0."""
    if constraints.channel.blur == 0:
        return float(binary_entropy(constraints.ensemble.noise))
    norm = constraints.norm
    return -energetic_term(constraints, Overlaps(np.array([norm]), np.zeros(1), norm, norm), _NO_CLONES, rule).value


def pair_entropy(conjugate: float) -> float:
    """Of one vector ±1 at the overlap tanh(conjugate) with another (Benedetti et al. 2025, eq. 114)."""
    return float(binary_entropy(expit(-2 * conjugate)))


def pair_energy(constraints: Constraints, conjugate: float, rule: Rule) -> tuple[float, float]:
    """log P(two vectors at that overlap both satisfy a row), and its derivative in the overlap (eq. 121)."""
    if conjugate == 0:
        return 2 * constraints.log_probability, 0.0
    overlaps = Overlaps.of_clones(math.tanh(conjugate), 2 * float(expit(-2 * conjugate)))
    energetic = energetic_term(constraints, overlaps, np.array([1.0, 2.0]), rule)
    return 2 * energetic.value, float(energetic.squared_slopes[0])


def extremes(
    terms_at: Callable[[float, Rule], EntropyTerms], alpha: float | None, *, largest: float, weights: Alphabet = BINARY
) -> Extremes:
    """Over q̂ from 0 to `largest` finest conjugates, at this α or else at the one where the entropy vanishes."""

    def excess(log_conjugate: float, rule: Rule = STANDARD) -> float:
        terms = terms_at(math.exp(log_conjugate), rule)
        asked = (terms.alpha if alpha is None else alpha) * terms.conjugate_per_alpha
        return log_conjugate - math.log(max(asked, 1e-300))

    def stationary_between(low: float, high: float) -> EntropyTerms:
        # The rough scan may misplace a root that lies near an end.
        limits = low - 0.25, high + 0.25
        failure = ConvergenceError("two saddle points are too close to tell apart: move the parameters a little")
        root = find_root(excess, low, high, tolerance=_TOLERANCE, limits=limits, failure=failure)
        return terms_at(math.exp(root.place), STANDARD)._replace(residual=root.residual)

    scan = stretched(np.append(_SCAN[math.log(largest) > _SCAN], math.log(largest)), weights).tolist()
    is_above = {place: excess(place, ROUGH) > 0 for place in scan}
    roots = [stationary_between(low, high) for low, high in pairwise(scan) if is_above[low] != is_above[high]]
    return Extremes([terms_at(0.0, STANDARD), *roots], terms_at(largest * finest_conjugate(weights), STANDARD))


def unstable_note(stability: float) -> tuple[str, ...]:
    if stability <= 1:
        return ()
    return (
        f"replica symmetry is unstable here (de Almeida–Thouless product {stability:.3g} > 1), "
        "so the entropy behind this number is an overestimate",
    )
