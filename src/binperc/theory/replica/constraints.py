"""The constraints of a random problem, as theory sees them: allowed sets, and how often each occurs."""

import dataclasses
import math
from typing import Any, NamedTuple, Self

from numpy.typing import ArrayLike

from binperc.errors import OutOfRangeError
from binperc.model.activations import Activation, allowed_set
from binperc.model.allowed import AllowedSet
from binperc.model.alphabet import BINARY, Alphabet
from binperc.model.channel import Channel
from binperc.model.ensemble import Ensemble
from binperc.model.kernel import log_probability
from binperc.theory.replica.scales import belief_rounding, norm_can_vary, occurring

_RAREST = 1e-9  # the probability of a set, or of its complement
_FAR = 60.0  # times the largest weight: no field gets there

_Sets = tuple[tuple[float, AllowedSet], ...]


class Constraints(NamedTuple):
    """In storage a set's weight is its share of the rows. With a teacher it sums its labels' `label_weights`."""

    ensemble: Ensemble
    sets: _Sets
    channel: Channel  # the ensemble's, unless violated rows are given a price
    weights: Alphabet  # the ensemble's, as `occurring` gives them, unless a free norm has been fixed

    @classmethod
    def checked(cls, activation: Activation | str, **keywords: Any) -> Self:
        """From the keywords of a public call, which are those of `Ensemble.checked`."""
        return cls.of(Ensemble.checked(activation, **keywords))

    @classmethod
    def with_teacher(
        cls,
        activation: Activation | str,
        noise: float,
        field_noise: float,
        alphabet: ArrayLike | None,
        norm: float | None,
        prior: ArrayLike | None,
        planting: str | None = None,
    ) -> Self:
        """From the keywords that the planted calls share."""
        weights: dict[str, Any] = {"alphabet": alphabet, "norm": norm, "prior": prior}
        return cls.checked(activation, planted=True, noise=noise, field_noise=field_noise, planting=planting, **weights)

    @classmethod
    def of(cls, ensemble: Ensemble) -> Self:
        weights = occurring(ensemble.weights, planted=ensemble.planted)
        constraints = cls(ensemble, _sets_of(ensemble), ensemble.channel, weights)
        if not constraints.norm_is_free:
            constraints.require_in_range()
        return constraints

    def require_in_range(self) -> None:
        rarest = min(log_probability(allowed, math.sqrt(self.norm)) for _, allowed in self.sets)
        if not math.log(_RAREST) <= rarest <= -_RAREST:
            where, advice = "", "move the edges towards 0"
            if self.weights != BINARY:
                where = f" at the norm {self.norm:.3g}"
                advice = "scale the edges or the alphabet, or fix the norm, so that the edges are of the order of √norm"
            raise OutOfRangeError(
                f"{self.activation}{where}: a row is {'satisfied' if rarest < -1 else 'violated'} with probability "
                f"below {_RAREST:g}, which is out of the theory's range: {advice}"
            )

    def at_norm(self, norm: float) -> Self:
        return self._replace(weights=Alphabet(self.weights.values, norm))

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
    def norm_is_free(self) -> bool:
        """Whether it is still to be chosen. A teacher's solutions have its own."""
        return not self.planted and self.weights.norm is None and norm_can_vary(self.weights)

    @property
    def norm(self) -> float:
        """Q, the mean of w², which is the variance of a field."""
        return self.weights.norm or self.weights.mean_square

    @property
    def even(self) -> bool:
        """Whether −w satisfies every row that w does."""
        return all(allowed.is_even for _, allowed in self.sets)

    @property
    def narrowest(self) -> float:
        return min(allowed.narrowest for _, allowed in self.sets)

    @property
    def rounding(self) -> float:
        """The relative error of G_E that no refinement shows."""
        contrast = self.channel.ceiling - self.channel.floor  # what the labels say is of the order of its square
        narrowest = min(self.narrowest / math.sqrt(self.norm), 1.0)
        return (2e-15 / min(abs(self.log_probability), 1.0) + 1e-15 / narrowest) / contrast**2 + belief_rounding(
            self.weights
        )

    @property
    def log_probability(self) -> float:
        """The mean over rows of log P(random weights satisfy the row), whatever the channel."""
        logs = [(weight, log_probability(allowed, math.sqrt(self.norm))) for weight, allowed in self.sets]
        return sum(weight * log * (math.exp(log) if self.planted else 1) for weight, log in logs)

    @property
    def annealed_capacity(self) -> float:
        """For weights ±1."""
        return -self.weights.log_size / self.log_probability

    def annealed_entropy(self, alpha: float) -> float:
        """log E[number of solutions]/N in storage, for weights ±1 (Benedetti et al. 2025, eq. 19)."""
        return self.weights.log_size + alpha * self.log_probability


def label_weights(ensemble: Ensemble) -> dict[int, float]:
    """The factor of each label's integrals. In storage it is the label's share of the rows.

    A teacher's field falls into a label's set with the probability p by itself, so there it is 1. Conditioned
    planting puts it there in the label's share of the rows instead, which makes it that share over p.
    """
    labels = ensemble.drawn_labels
    if not ensemble.planting:
        return dict.fromkeys(labels, 1.0 if ensemble.planted else 1 / len(labels))
    logs = {label: log_probability(allowed_set(ensemble.activation, label)) for label in labels}
    return {label: math.exp(-max(log, 2 * math.log(_RAREST))) / len(labels) for label, log in logs.items()}


def _sets_of(ensemble: Ensemble) -> _Sets:
    """Mirror images give the same integrals, so one stands for both."""
    far = _FAR * ensemble.weights.largest
    sets = [(w, allowed_set(ensemble.activation, y).as_seen_within(far)) for y, w in label_weights(ensemble).items()]
    if len(sets) == 2 and sets[1][1] == sets[0][1].mirrored():
        return ((2 * sets[0][0], sets[0][1]),)
    return tuple(sets)
