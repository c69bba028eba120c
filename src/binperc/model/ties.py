"""With patterns of ±1 the fields lie on a lattice. How often they tie with an edge, and how to let a tie pass."""

import math
from dataclasses import replace

import numpy as np
from scipy.special import gammaln

from binperc.model.activations import Activation, Sign, Steps, Symmetric, UFunction, allowed_set
from binperc.model.allowed import AllowedSet, decimal
from binperc.model.alphabet import Alphabet
from binperc.model.verifier import FIELD_ROUNDING
from binperc.support.arrays import Booleans, Floats

_REACH = 8  # standard deviations of a field; none that is drawn lies beyond
_COMMON = 0.01  # ties among N rows, on average: fewer touch under 1% of all weights at α = 1
_SAMPLES, _SAMPLE_ROUNDING = 20_000, 1e-12  # fields; relative to the largest weight
_NUDGE = 1e-4  # of an edge: too little to move a threshold's third digit, but local search can tell it from a tie


def _lattice(n: int) -> tuple[Floats, Floats]:
    """The fields that can occur, and their probabilities."""
    reach = _REACH * math.sqrt(n) / 2
    k = np.arange(max(math.floor(n / 2 - reach), 0), min(math.ceil(n / 2 + reach), n) + 1.0)
    return (2 * k - n) / math.sqrt(n), np.exp(gammaln(n + 1) - gammaln(k + 1) - gammaln(n - k + 1) - n * math.log(2))


def field_rounding(fields: Floats) -> Floats:
    """How near an edge the verifier takes these for ties, if their sums are exact."""
    return FIELD_ROUNDING * np.abs(fields)


def _ties(allowed: AllowedSet, fields: Floats) -> Booleans:
    tolerance = field_rounding(fields)
    return ~(allowed.contains(fields, tolerance) | allowed.complement().contains(fields, tolerance))


def _sets(activation: Activation, labels: str) -> list[AllowedSet]:
    return [allowed_set(activation, label) for label in ((1,) if labels == "positive" else (1, -1))]


def tie_rate(activation: Activation, n: int, labels: str) -> float:
    """The share of rows on which any given weights tie."""
    fields, probabilities = _lattice(n)
    return float(np.mean([probabilities[_ties(allowed, fields)].sum() for allowed in _sets(activation, labels)]))


def sampled_tie_rate(activation: Activation, n: int, labels: str, weights: Alphabet) -> float:
    """The same for typical weights of any alphabet, from a sample of their fields."""
    terms, shares = np.concatenate([weights.levels, -weights.levels]), np.tile(weights.shares, 2)
    fields = np.random.default_rng(0).multinomial(n, shares / shares.sum(), _SAMPLES) @ terms / math.sqrt(n)
    depths = [allowed.depth(fields) for allowed in _sets(activation, labels)]
    return float(np.mean(np.abs(depths) < _SAMPLE_ROUNDING * weights.largest))


def ties_are_common(activation: Activation, n: int, labels: str) -> bool:
    return n * tie_rate(activation, n, labels) >= _COMMON


def closed(activation: Activation, n: int, labels: str) -> Activation:
    """One that allows the ties too, and no other new field at this N. A teacher gives a tie the label +1."""
    fields, sets = _lattice(n)[0], _sets(activation, labels)
    nearest = min(np.abs(one.depth(fields[~_ties(one, fields)])).min(initial=math.inf) for one in sets)
    room = min(nearest, *(one.narrowest for one in sets)) / 4
    nudge = _NUDGE if room > _NUDGE else 10.0 ** math.floor(math.log10(room))

    def less(number: float) -> float:
        return float(decimal(number) - decimal(nudge))

    if labels == "planted":
        if not isinstance(activation, Symmetric | UFunction):
            return _as_steps(allowed_set(activation, 1).shrunk(-nudge))
    elif isinstance(activation, Sign):
        return Sign(less(activation.kappa))
    elif isinstance(activation, Steps):
        return replace(activation, margin=less(activation.margin))
    elif labels == "random" or not isinstance(activation, Symmetric | UFunction):
        return _as_steps(allowed_set(activation, 1), margin=-nudge)
    return (
        Symmetric(-less(-activation.kappa)) if isinstance(activation, Symmetric) else UFunction(less(activation.kappa))
    )


def _as_steps(positive: AllowedSet, margin: float = 0.0) -> Steps:
    ends_inside = positive.starts_inside ^ (len(positive.edges) % 2 == 1)
    return Steps(positive.edges, 1 if ends_inside else -1, positive.period, margin)
