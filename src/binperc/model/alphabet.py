"""What a weight may be. It is the channel's twin: theory and solvers ask it what a field says of a weight."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.special import entr

from binperc.support import checks
from binperc.support.arrays import Floats, signs

_NEAREST_TO_AN_END = 1 - 1e-9  # of a mean, so that its field is finite


class Posterior(NamedTuple):
    """Of p(w) ∝ exp(h·w). The mean and the variance are the first two derivatives of log Z in the field h."""

    log_partition: Floats
    mean: Floats
    variance: Floats


class Decision(NamedTuple):
    weights: Floats  # the likeliest
    certainties: Floats  # half of what log p loses if a weight changes; infinite if it may not


@dataclass(frozen=True)
class Alphabet:
    """The weights ±1."""

    @property
    def log_size(self) -> float:
        """The entropy of a weight that nothing constrains."""
        return math.log(2)

    def posterior(self, field: Floats) -> Posterior:
        size = np.abs(field)
        tail = np.exp(-2 * size)
        return Posterior(size + np.log1p(tail), np.tanh(field), 4 * tail / (1 + tail) ** 2)

    def mean(self, field: Floats) -> Floats:
        """That of `posterior`, and much sooner."""
        return np.tanh(field)

    def field_for(self, mean: Floats) -> Floats:
        field: Floats = np.arctanh(mean.clip(-_NEAREST_TO_AN_END, _NEAREST_TO_AN_END))
        return field

    def entropy(self, field: Floats) -> Floats:
        size = np.abs(field)
        tail = np.exp(-2 * size)
        entropy: Floats = np.log1p(tail) + 2 * size * tail / (1 + tail)
        return entropy

    def decide(self, field: Floats) -> Decision:
        return Decision(signs(field), np.abs(field))

    def nearest(self, values: Floats) -> Floats:
        return signs(values)

    def random(self, random: np.random.Generator, n: int) -> Floats:
        return signs(random.normal(size=n))

    def checked(self, name: str, weights: object, n: int) -> Floats:
        return checks.sign_vector(name, weights, n, "column of the instance")


BINARY = Alphabet()


def binary_entropy(share: float | Floats) -> Floats:
    """H, in nats. At a distance from some weights ±1, it is the entropy of all those that lie there."""
    return np.asarray(entr(share) + entr(1 - share))
