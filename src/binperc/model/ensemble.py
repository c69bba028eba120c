"""A random problem as one value, whatever its size and seed. Public calls build it once, and pass it on."""

import dataclasses
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike

from binperc.errors import InputError, UnsupportedError
from binperc.model import spec
from binperc.model.activations import Activation, allowed_set, require_teacher, storage_labels
from binperc.model.alphabet import Alphabet, checked_alphabet
from binperc.model.channel import HARD, Channel, noisy_labels
from binperc.operators.patterns import PATTERN_KINDS, PatternKind
from binperc.support import checks

PLANTED, CONDITIONED = "planted", "conditioned"


@dataclass(frozen=True)
class Ensemble:
    """A new field comes last, with a default that means "not set", and a keyword of the same name in `checked`.

    Files, stores, tables and titles then learn of it through `OPTIONS` and `options`.
    """

    activation: Activation
    labels: str  # "random", "positive" or "planted"
    patterns: PatternKind = "gaussian"
    noise: float = 0.0  # the probability that a teacher's label is flipped
    field_noise: float = 0.0  # the standard deviation of a Gaussian in the teacher's field
    alphabet: tuple[float, ...] | None = None  # what a weight may be, unless ±1
    norm: float | None = None  # the mean of w², if it is fixed
    prior: tuple[float, ...] | None = None  # the teacher's share of each value, unless they are even
    planting: str | None = None  # "conditioned" if the labels come first, and the patterns are drawn to suit them

    @classmethod
    def checked(
        cls,
        activation: Activation | str,
        *,
        planted: bool = False,
        labels: str | None = None,
        patterns: str = "gaussian",
        noise: float = 0.0,
        field_noise: float = 0.0,
        alphabet: ArrayLike | None = None,
        norm: float | None = None,
        prior: ArrayLike | None = None,
        planting: str | None = None,
    ) -> Self:
        """From the keywords of a public call."""
        activation, channel = spec.activation(activation), noisy_labels(noise, field_noise)
        weights, planted = checked_alphabet(alphabet, norm, prior), checks.flag("planted", planted)
        patterns = checks.choice("patterns", patterns, PATTERN_KINDS)
        if planting is not None:
            planting, planted = checks.choice("planting", planting, (CONDITIONED,)), True
            _require_plain(activation, labels, patterns, channel, weights)
        elif planted:
            require_teacher(activation, labels)
        elif channel != HARD:
            raise InputError("noise spoils a teacher's labels, so it needs a teacher: ask for a planted instance")
        elif prior is not None:
            raise InputError("a prior says how a teacher is drawn, so it needs a teacher: ask for a planted instance")
        ensemble = cls(
            activation,
            PLANTED if planted else storage_labels(activation, labels),
            patterns,
            noise=float(noise),
            field_noise=float(field_noise),
            alphabet=weights.values if "alphabet" in weights.options else None,
            norm=weights.norm,
            prior=weights.prior,
            planting=planting,
        )
        if not planted and may_vanish(weights) and _allow_zero(activation, ensemble.drawn_labels):
            raise InputError(ASK_FOR_A_NORM.format(weights))
        return ensemble

    @classmethod
    def stored(cls, activation: Activation | str, labels: str, patterns: str = "gaussian", **options: Any) -> Self:
        """From the fields as a file or a table of runs has them."""
        is_planted = checks.choice("labels", labels, ("random", "positive", PLANTED)) == PLANTED
        return cls.checked(
            activation, planted=is_planted, labels=None if is_planted else labels, patterns=patterns, **options
        )

    @property
    def planted(self) -> bool:
        return self.labels == PLANTED

    @cached_property
    def weights(self) -> Alphabet:
        """The alphabet with its norm and prior."""
        return checked_alphabet(self.alphabet, self.norm, self.prior)

    @property
    def drawn_labels(self) -> tuple[int, ...]:
        """Those that occur. Unless they follow from a teacher's fields, they are equally likely."""
        labels = storage_labels(self.activation, None) if self.planting else self.labels
        return (1,) if labels == "positive" else (1, -1)

    @property
    def channel(self) -> Channel:
        """How a teacher's field becomes a label."""
        return noisy_labels(self.noise, self.field_noise)

    @property
    def is_noisy(self) -> bool:
        return self.channel != HARD

    @property
    def options(self) -> dict[str, Any]:
        """Those of `OPTIONS` that are set, as keywords of a public call."""
        return {name: value for name, unset in OPTIONS.items() if (value := getattr(self, name)) != unset}


# The fields beyond the activation, the labels and the patterns, each with the value that means "not set".
OPTIONS: dict[str, Any] = {field.name: field.default for field in dataclasses.fields(Ensemble)[3:]}
# Those that are one number: a sweep takes a list of each, and runs can be laid out along it.
NUMERIC_OPTIONS = tuple(field.name for field in dataclasses.fields(Ensemble) if field.type in (float, float | None))


ASK_FOR_A_NORM = (
    "w = 0 satisfies every row of this problem, so fix the norm, which is the mean of w²: "
    "norm={0.mean_square:.6g} (--norm {0.mean_square:.6g}) is that of random weights"
)


def may_vanish(weights: Alphabet) -> bool:
    return weights.norm is None and 0 in weights.values


def _allow_zero(activation: Activation, labels: Iterable[int]) -> bool:
    return all(allowed_set(activation, label).contains(np.zeros(1))[0] for label in labels)


def _require_plain(
    activation: Activation, labels: str | None, patterns: str, channel: Channel, weights: Alphabet
) -> None:
    weights.require_binary("conditioned planting")
    if patterns != "gaussian":
        raise UnsupportedError("conditioned planting shifts Gaussian patterns along the teacher: leave patterns out")
    if channel != HARD:
        raise UnsupportedError("conditioned planting makes the teacher satisfy every row: leave the noise out")
    if storage_labels(activation, labels) != (usual := storage_labels(activation, None)):
        raise UnsupportedError(f"conditioned planting gives {activation} its usual labels, {usual}: leave labels out")


def options_in_words(options: dict[str, Any]) -> list[str]:
    """Such as "field noise 0.3" and "alphabet -1,0,1"."""
    return [f"{name.replace('_', ' ')} {as_typed(value)}" for name, value in options.items()]


def as_typed(value: Any) -> str:
    """An option's value, as the command takes it."""
    if isinstance(value, tuple | list):
        return ",".join(map(as_typed, value))
    return value if isinstance(value, str) else f"{value:g}"


class Recipe(NamedTuple):
    """With the size, all that it takes to draw an instance again."""

    ensemble: Ensemble
    seed: int
