"""A random problem as one value, whatever its size and seed. Public calls build it once, and pass it on."""

import dataclasses
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

from binperc.errors import InputError
from binperc.model import spec
from binperc.model.activations import Activation, require_teacher, storage_labels
from binperc.model.alphabet import BINARY, Alphabet
from binperc.model.channel import HARD, Channel, noisy_labels
from binperc.operators.patterns import PATTERN_KINDS, PatternKind
from binperc.support import checks

PLANTED = "planted"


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
    ) -> Self:
        """From the keywords of a public call."""
        activation, channel = spec.activation(activation), noisy_labels(noise, field_noise)
        if checks.flag("planted", planted):
            require_teacher(activation, labels)
        elif channel != HARD:
            raise InputError("noise spoils a teacher's labels, so it needs a teacher: ask for a planted instance")
        return cls(
            activation,
            PLANTED if planted else storage_labels(activation, labels),
            checks.choice("patterns", patterns, PATTERN_KINDS),
            noise=float(noise),
            field_noise=float(field_noise),
        )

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

    @property
    def alphabet(self) -> Alphabet:
        return BINARY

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


class Recipe(NamedTuple):
    """With the size, all that it takes to draw an instance again."""

    ensemble: Ensemble
    seed: int
