"""A pair of weight vectors as s = (w₁ + w₂)/2 and t = (w₁ − w₂)/2, so that each site has (s, t) = (±1, 0) or (0, ±1).

A site's state has the weight exp(h_s·s + h_t·t + (b + μ)·t²). An array of fields has the rows h_s, h_t and b.
The bias b is 0 unless columns differ in size: small ones are cheap to differ in.
"""

import math

import numpy as np

from binperc.model.alphabet import Decision
from binperc.solvers.sites.beliefs import LARGEST_FIELD, LEAST_SLOPE, Cavity
from binperc.support.arrays import Floats, signs
from binperc.support.compiled import compiled_sums, inlined

_FIRST_SHARE = 0.95  # of its largest value, at which V_b waits until V_a has come down to it
_CERTAIN = 50.0  # larger fields and log odds are cut to this, which rounds to the same beliefs

# Newton's method for μ. It need not converge: the next call goes on from where it stopped.
_POTENTIAL_STEPS, _LARGEST_POTENTIAL_STEP = 8, 2.0
_SHARE_TOLERANCE = 1e-3  # relative


class PairSites:
    """The chemical potential μ holds the number of sites at which the two differ."""

    free_variance = 1.0

    def __init__(self, differences: int, n: int) -> None:
        self._differences, self._share = differences, min(differences, n - 0.5) / n  # at 1, μ would be infinite
        self._potential = math.log(self._share / (1 - self._share))

    def fields(self, cavity: Cavity) -> Floats:
        """A site pays Λ_s·s²/2 + Λ_t·t²/2, and s² = 1 − t². What all sites pay alike is left to μ."""
        bias = (cavity.stiffness[0] - cavity.stiffness[1]) / 2
        fields = np.empty((3, cavity.fields.shape[1]))
        fields[:2], fields[2] = cavity.fields, bias - bias.mean()
        return fields

    def decide(self, fields: Floats) -> Decision:
        """The likeliest pair. Each weight's certainty is its field, given the other vector."""
        gain, count = fields[2] + np.abs(fields[1]) - np.abs(fields[0]), self._differences
        order = np.argsort(-gain, kind="stable")
        differs = np.zeros(len(gain), bool)
        differs[order[:count]] = True
        first = signs(np.where(differs, fields[1], fields[0]))
        pair = np.stack([first, np.where(differs, -first, first)])
        potential = -gain[order[count - 1 : count + 1]].mean()
        on_each = (from_each_vector(fields)[:2] - (fields[2] + potential) * pair[::-1]) / 2
        return Decision(pair, np.maximum(pair * on_each, 0))

    def believe(self, fields: Floats, previous: Floats, reinforcement: float | Floats) -> "PairBeliefs":
        fields = fields + reinforcement * previous
        sizes = np.abs(fields[:2])
        tails = np.exp(-2 * np.minimum(sizes, _CERTAIN))
        gains = fields[2] + sizes[1] - sizes[0]
        odds = np.exp((gains + self._potential).clip(-_CERTAIN, _CERTAIN))
        step = _potential_step(odds, tails, self._share)
        self._potential += step
        moments = _moments(fields, tails, odds * math.exp(step))
        return PairBeliefs(fields.clip(-LARGEST_FIELD, LARGEST_FIELD), previous, *moments, self._share)


@compiled_sums
def _potential_step(odds: Floats, tails: Floats, share: float) -> float:
    """Newton's method for the change in μ that gives mean⟨t²⟩ = share."""
    step = 0.0
    for _ in range(_POTENTIAL_STEPS):
        factor, lack, slope = math.exp(step), share * len(odds), LEAST_SLOPE
        for i in range(len(odds)):
            differs = _differs(factor * odds[i], tails[0, i], tails[1, i])
            lack -= differs
            slope += differs * (1 - differs)
        if abs(lack) < _SHARE_TOLERANCE * share * len(odds):
            break
        step += min(max(lack / slope, -_LARGEST_POTENTIAL_STEP), _LARGEST_POTENTIAL_STEP)
    return step


@inlined
def _differs(odds: float, tail_s: float, tail_t: float) -> float:
    """⟨t²⟩, for odds = exp(b + μ + |h_t| − |h_s|) and tails exp(−2|h|)."""
    return odds * (1 + tail_t) / (odds * (1 + tail_t) + 1 + tail_s)


@compiled_sums
def _moments(fields: Floats, tails: Floats, odds: Floats) -> tuple[Floats, Floats]:
    """⟨s⟩, ⟨t⟩ and ⟨t²⟩, and each site's variances of s and t."""
    moments, variances = np.empty((3, len(odds))), np.empty((2, len(odds)))
    for i in range(len(odds)):
        moments[2, i] = _differs(odds[i], tails[0, i], tails[1, i])
    for k in range(2):
        for i in range(len(odds)):
            square = moments[2, i] if k == 1 else 1 - moments[2, i]
            moments[k, i] = m = square * math.copysign((1 - tails[k, i]) / (1 + tails[k, i]), fields[k, i])
            variances[k, i] = square - m * m
    return moments, variances


class PairBeliefs:
    """V = V_a + V_b, the mean variances of s and t. Each has its own ρ: with one, V_a collapses early."""

    def __init__(self, fields: Floats, previous: Floats, moments: Floats, site_variances: Floats, share: float) -> None:
        self.fields, self._previous = fields, previous
        self.means = self.magnetizations = moments[:2]
        self.squares = np.stack([1 - moments[2], moments[2]])
        self._site_variances, self._share = site_variances, share
        self._variances = site_variances.sum(axis=1) / moments.shape[1]
        self.variance = float(self._variances.sum())

    def correction(self, target: float, tolerance: float) -> Floats | None:
        for_t = min(_FIRST_SHARE * self._share, target / 2)
        targets = np.array([target - for_t, for_t])
        excess = self._variances - targets
        if (np.abs(excess) < tolerance * targets).all():
            return None
        slopes = np.einsum("ki,ki,ki->k", self.magnetizations, self._site_variances, self._previous[:2])
        slopes *= 2 / self._previous.shape[1]
        for_h_s, for_h_t = excess / np.maximum(slopes, LEAST_SLOPE)
        return np.array([[for_h_s], [for_h_t], [for_h_t]])


def from_each_vector(fields: Floats) -> Floats:
    """h_s, h_t and b, from fields on w₁ and w₂."""
    return np.stack([fields[0] + fields[1], fields[0] - fields[1], np.zeros_like(fields[0])])
