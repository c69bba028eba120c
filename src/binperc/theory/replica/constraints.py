"""The constraints of a random problem, as theory sees them: allowed sets, and how often each occurs."""

import dataclasses
import math
from typing import Any, NamedTuple, Self

from binperc.errors import OutOfRangeError
from binperc.model.activations import Activation, allowed_set
from binperc.model.allowed import AllowedSet
from binperc.model.channel import Channel
from binperc.model.ensemble import Ensemble
from binperc.model.kernel import log_probability

_RAREST = 1e-9  # the probability of a set, or of its complement
_FAR = 60.0  # no field gets there

_Sets = tuple[tuple[float, AllowedSet], ...]


class Constraints(NamedTuple):
    """In storage a set's weight is its share of the rows. With a teacher it counts the labels it stands for."""

    ensemble: Ensemble
    sets: _Sets
    channel: Channel  # the ensemble's, unless violated rows are given a price

    @classmethod
    def checked(cls, activation: Activation | str, **keywords: Any) -> Self:
        """From the keywords of a public call, which are those of `Ensemble.checked`."""
        return cls.of(Ensemble.checked(activation, **keywords))

    @classmethod
    def of(cls, ensemble: Ensemble) -> Self:
        sets = _sets_of(ensemble)
        rarest = min(log_probability(allowed) for _, allowed in sets)
        if not math.log(_RAREST) <= rarest <= -_RAREST:
            raise OutOfRangeError(
                f"{ensemble.activation}: a row is {'satisfied' if rarest < -1 else 'violated'} with probability "
                f"below {_RAREST:g}, which is out of the theory's range: move the edges towards 0"
            )
        return cls(ensemble, sets, ensemble.channel)

    def without_teacher(self, sets: _Sets) -> Self:
        """The storage problem whose rows have these sets."""
        return self._replace(ensemble=dataclasses.replace(self.ensemble, labels="random"), sets=sets)

    @property
    def activation(self) -> Activation:
        return self.ensemble.activation

    @property
    def planted(self) -> bool:
        return self.ensemble.planted

    @property
    def even(self) -> bool:
        """Whether −w is a solution whenever w is."""
        return all(allowed.is_even for _, allowed in self.sets)

    @property
    def narrowest(self) -> float:
        return min(allowed.narrowest for _, allowed in self.sets)

    @property
    def rounding(self) -> float:
        """The relative error of G_E that no refinement shows."""
        contrast = self.channel.ceiling - self.channel.floor  # what the labels say is of the order of its square
        return (2e-15 / min(abs(self.log_probability), 1.0) + 1e-15 / min(self.narrowest, 1.0)) / contrast**2

    @property
    def log_probability(self) -> float:
        """The mean over rows of log P(random weights satisfy the row), whatever the channel."""
        logs = [(weight, log_probability(allowed)) for weight, allowed in self.sets]
        return sum(weight * log * (math.exp(log) if self.planted else 1) for weight, log in logs)

    @property
    def annealed_capacity(self) -> float:
        return -self.ensemble.weights.log_size / self.log_probability

    def annealed_entropy(self, alpha: float) -> float:
        """log E[number of solutions]/N in storage (Benedetti et al. 2025, eq. 19)."""
        return self.ensemble.weights.log_size + alpha * self.log_probability


def _sets_of(ensemble: Ensemble) -> _Sets:
    """Mirror images give the same integrals, so one stands for both."""
    positive, negative = (allowed_set(ensemble.activation, label).as_seen_within(_FAR) for label in (1, -1))
    if ensemble.labels == "positive":
        return ((1.0, positive),)
    weight = 1.0 if ensemble.planted else 0.5
    if negative == positive.mirrored():
        return ((2 * weight, positive),)
    return (weight, positive), (weight, negative)
