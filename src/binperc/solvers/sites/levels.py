"""The sites of any alphabet. A weight's belief is p(w) ∝ prior(w)·exp(h·w − (L + μ)·w²/2).

An array of fields has the lines h, L and μ. Both h and L are reinforced: with h alone the norm would grow. The one
number μ holds the norm, if that is fixed, and is not reinforced. Variances count in (d/2)², for the spacing d, so that
a weight which can't decide between two neighbours has 1, as one of ±1 does.
"""

import math

import numpy as np

from binperc.model.alphabet import Alphabet, Decision
from binperc.solvers.sites.beliefs import FAINT_FIELD, LARGEST_FIELD, Cavity, OneReinforcement
from binperc.support.arrays import Floats
from binperc.support.compiled import compiled_step
from binperc.support.exponential import exp_in_parts

_LEAST_FREE_VARIANCE = 1e-6  # a norm at the end of its range may leave a single value
_START_STIFFNESS = 6.0  # times 1/d²: a neighbour of a starting weight has the odds e⁻³, about as for ±1

# Newton's method for μ. It need not converge: the next call goes on from where it stopped.
_NORM_STEPS, _LARGEST_NORM_STEP = 3, 1.0  # the second times 1/d²
_NORM_TOLERANCE = 0.25  # of the slack that the verifier gives to Σw²


class LevelSites:
    def __init__(self, alphabet: Alphabet) -> None:
        self._alphabet, self._unit = alphabet, alphabet.spacing / 2
        self.free_variance = max((alphabet.mean_square - alphabet.mean_value**2) / self._unit**2, _LEAST_FREE_VARIANCE)

    def faint(self, normals: Floats) -> Floats:
        alphabet, fields = self._alphabet, np.zeros((3, len(normals)))
        fields[0] = FAINT_FIELD * normals / (self._unit * math.sqrt(self.free_variance))
        if alphabet.norm is not None and alphabet.prior is None:
            fields[2] = alphabet.stiffness_for(alphabet.norm)
        return fields

    def near(self, means: Floats) -> Floats:
        stiffness = np.full_like(means, _START_STIFFNESS / self._alphabet.spacing**2)
        return np.stack([stiffness * means, stiffness, np.zeros_like(means)])

    def fields(self, cavity: Cavity) -> Floats:
        fields = np.empty((2, cavity.fields.shape[1]))
        fields[0], fields[1] = cavity.fields[0], cavity.stiffness[0]
        return fields

    def believe(self, fields: Floats, previous: Floats, reinforcement: float) -> "_LevelBeliefs":
        alphabet, n = self._alphabet, fields.shape[1]
        reinforced = _reinforced(fields, previous, reinforcement, self._unit)
        for steps in range(_NORM_STEPS + 1):
            beliefs = _LevelBeliefs(alphabet, reinforced, previous)
            excess = 0.0 if alphabet.norm is None else beliefs.norm - alphabet.norm
            if steps == _NORM_STEPS or not abs(excess) > _NORM_TOLERANCE * alphabet.norm_slack / n:
                break
            most = _LARGEST_NORM_STEP / alphabet.spacing**2
            reinforced[2] += excess / max(beliefs.norm_fall, abs(excess) / most)
        return beliefs

    def decide(self, fields: Floats) -> Decision:
        return self._alphabet.decide(fields[0], fields[1] + fields[2])

    def chances_of_error(self, fields: Floats) -> Floats:
        return np.asarray(1 - self._alphabet.probabilities(fields[0], fields[1] + fields[2]).max(axis=1))


class _LevelBeliefs(OneReinforcement):
    def __init__(self, alphabet: Alphabet, fields: Floats, previous: Floats) -> None:
        out, unit = np.empty((2, fields.shape[1])), alphabet.spacing**2 / 4
        self.fields, self.magnetizations, self.means, self.squares = fields, out[0], out[:1], out[1:]
        variance, fall, self.norm, self.norm_fall = _moments(fields, previous, alphabet.levels, alphabet.log_prior, out)
        self.variance, self.fall = variance / unit, fall / unit


@compiled_step
def _reinforced(fields: Floats, previous: Floats, reinforcement: float, unit: float) -> Floats:
    """A site whose fields grow too large has both scaled down, which keeps its likeliest value."""
    out = np.empty((3, fields.shape[1]))
    for i in range(fields.shape[1]):
        h, stiffness = fields[0, i] + reinforcement * previous[0, i], fields[1, i] + reinforcement * previous[1, i]
        share = LARGEST_FIELD / max(abs(h) * unit + abs(stiffness) * unit * unit, LARGEST_FIELD)
        out[0, i], out[1, i], out[2, i] = share * h, share * stiffness, previous[2, i]
    return out


@compiled_step
def _moments(
    fields: Floats, previous: Floats, levels: Floats, log_prior: Floats, out: Floats
) -> tuple[float, float, float, float]:
    """Writes ⟨w⟩ and ⟨w²⟩. Returns V, −dV/dρ, the mean Q of ⟨w²⟩, and −dQ/dμ.

    Powers are summed about each site's likeliest value, so that a small variance keeps its digits.
    """
    n, h = fields.shape[1], fields[0]
    half_stiffness, top, likeliest = (fields[1] + fields[2]) / 2, np.full(n, -np.inf), np.zeros(n)
    for k in range(len(levels)):
        w, log_share = levels[k], log_prior[k]
        for i in range(n):
            odds = log_share + w * (h[i] - half_stiffness[i] * w)
            likeliest[i], top[i] = w if odds > top[i] else likeliest[i], max(odds, top[i])
    p, s0, s1, s2, s3, s4 = np.empty(n), np.zeros(n), np.zeros(n), np.zeros(n), np.zeros(n), np.zeros(n)
    for k in range(len(levels)):
        w, log_share = levels[k], log_prior[k]
        for i in range(n):
            scale, rest = exp_in_parts(log_share + w * (h[i] - half_stiffness[i] * w) - top[i])
            p[i] = scale * (1 + rest)
        for i in range(n):
            x = w - likeliest[i]
            s0[i], s1[i], s2[i] = s0[i] + p[i], s1[i] + p[i] * x, s2[i] + p[i] * x * x
        for i in range(n):
            x = w - likeliest[i]
            s3[i], s4[i] = s3[i] + p[i] * x * x * x, s4[i] + p[i] * x * x * x * x
    variance = rise = norm = square_spread = 0.0
    for i in range(n):
        per_total = 1 / s0[i]
        a, b, c, d = s1[i] * per_total, s2[i] * per_total, s3[i] * per_total, s4[i] * per_total
        m, v = likeliest[i] + a, b - a * a
        third, spread = c - a * (3 * b - 2 * a * a), d - a * (4 * c - a * (6 * b - 3 * a * a)) - v * v
        s1[i], s2[i] = m, m * m + v
        variance += v + 0 * (h[i] + half_stiffness[i])  # not finite, if a field isn't
        rise += (previous[0, i] - previous[1, i] * m) * third - previous[1, i] * spread / 2
        norm += m * m + v
        square_spread += 4 * m * (m * v + third) + spread
    for i in range(n):
        out[0, i], out[1, i] = s1[i], s2[i]
    return variance / n, -rise / n, norm / n, square_spread / (2 * n)
