"""The activations. Each says where the label is +1; all else follows from the two allowed sets."""

import dataclasses
from abc import ABC, abstractmethod
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import ClassVar, Literal

import numpy as np
from numpy.typing import ArrayLike

from binperc.errors import InputError, OutOfRangeError, UnsupportedError
from binperc.model.allowed import AllowedSet, decimal
from binperc.support import checks
from binperc.support.arrays import Booleans, Floats

Labels = Literal["random", "positive"]

MOST_EDGES = 1001
# The kernel subtracts the tails beyond two edges, and loses a digit for each decade of their distance.
NARROWEST = 1e-6
FARTHEST = 1e9


class Activation(ABC):
    """A rule that gives each field h a label ±1. For a rule of your own use `Steps`; don't subclass."""

    _name: ClassVar[str]
    _default_labels: ClassVar[Labels] = "random"

    @abstractmethod
    def _positive_set(self) -> AllowedSet:
        """Where the label is +1, before any margin."""

    @property
    def _margin(self) -> float:
        return 0.0

    @cached_property
    def _sets(self) -> dict[int, AllowedSet]:
        positive = self._positive_set()
        return {1: positive.shrunk(self._margin), -1: positive.complement().shrunk(self._margin)}

    def allows(self, fields: ArrayLike, labels: ArrayLike = 1) -> Booleans:
        """Whether each field satisfies its label. A field on an edge satisfies neither."""
        h, y = checks.real_array("fields", fields).astype(np.float64), checks.real_array("labels", labels)
        if not (np.isfinite(h).all() and (np.abs(y) == 1).all()):
            raise InputError("fields must be finite, and labels must be +1 or -1")
        return satisfied(self, h, y)

    def __str__(self) -> str:
        """The canonical spec, which `binperc.activation` reads back."""
        parts = []
        for field in dataclasses.fields(self):  # type: ignore[arg-type]
            value = getattr(self, field.name)
            if isinstance(value, tuple):
                parts += [_spell(edge) for edge in value]
            elif value != field.default:
                parts.append(f"{field.name}={_spell(value)}")
        return f"{self._name}:{','.join(parts)}" if parts else self._name

    def _settle(self, **checked: object) -> None:
        """Store the checked parameters, and refuse sets that can't be computed with."""
        for name, value in checked.items():
            object.__setattr__(self, name, value)
        for label, allowed in self._sets.items():
            if not allowed.edges:
                left = "every" if allowed.starts_inside else "no"
                raise InputError(f"{self}: the margin leaves {left} field allowed for label {label:+d}")
            if allowed.narrowest < NARROWEST * (1 - 1e-9):
                raise OutOfRangeError(f"{self}: edges must be at least {NARROWEST:g} apart")
            if max(*map(abs, allowed.edges), allowed.period or 0) > 2 * FARTHEST:
                raise OutOfRangeError(f"{self}: edges must lie within {FARTHEST:g} of 0")


def _spell(number: float) -> str:
    return repr(number).removesuffix(".0")


@dataclass(frozen=True)
class Sign(Activation):
    """The classic perceptron: label y needs y·h > kappa."""

    kappa: float = 0.0
    _name = "sign"

    def __post_init__(self) -> None:
        self._settle(kappa=checks.real("kappa", self.kappa))

    def _positive_set(self) -> AllowedSet:
        return AllowedSet((0.0,), starts_inside=False)

    @property
    def _margin(self) -> float:
        return self.kappa


@dataclass(frozen=True)
class Symmetric(Activation):
    """Label +1 where |h| < kappa."""

    kappa: float
    _name = "symmetric"
    _default_labels = "positive"

    def __post_init__(self) -> None:
        self._settle(kappa=checks.positive("kappa", self.kappa))

    def _positive_set(self) -> AllowedSet:
        return AllowedSet((-self.kappa, self.kappa), starts_inside=False)


@dataclass(frozen=True)
class UFunction(Activation):
    """Label +1 where |h| > kappa."""

    kappa: float
    _name = "u-function"
    _default_labels = "positive"

    def __post_init__(self) -> None:
        self._settle(kappa=checks.positive("kappa", self.kappa))

    def _positive_set(self) -> AllowedSet:
        return AllowedSet((-self.kappa, self.kappa), starts_inside=True)


@dataclass(frozen=True)
class SquareWave(Activation):
    """−sgn sin(πh/delta), so the label is +1 on (−delta, 0) (Benedetti et al. 2025, eq. 3)."""

    delta: float
    _name = "square-wave"

    def __post_init__(self) -> None:
        self._settle(delta=checks.positive("delta", self.delta))

    def _positive_set(self) -> AllowedSet:
        return AllowedSet((-self.delta, 0.0), starts_inside=False, period=2 * self.delta)


@dataclass(frozen=True)
class ReversedWedge(Activation):
    """sgn((h − gamma) h (h + gamma)) (Benedetti et al. 2025, eq. 50)."""

    gamma: float
    _name = "reversed-wedge"

    def __post_init__(self) -> None:
        self._settle(gamma=checks.positive("gamma", self.gamma))

    def _positive_set(self) -> AllowedSet:
        return AllowedSet((-self.gamma, 0.0, self.gamma), starts_inside=False)


@dataclass(frozen=True)
class TruncatedSquareWave(Activation):
    """2k + 1 evenly spaced edges from −gamma to gamma, +1 right of them (Benedetti et al. 2025, eq. 92)."""

    k: int
    gamma: float
    _name = "truncated-square-wave"

    def __post_init__(self) -> None:
        k = checks.integer("k", self.k, low=1, high=MOST_EDGES // 2)
        self._settle(k=k, gamma=checks.positive("gamma", self.gamma))

    def _positive_set(self) -> AllowedSet:
        edges = (decimal(self.gamma) * step / self.k for step in range(-self.k, self.k + 1))
        return AllowedSet(tuple(map(float, edges)), starts_inside=False)


@dataclass(frozen=True, init=False)
class Steps(Activation):
    """Your own activation: the label is `last` right of the last edge, and alternates leftwards.

    With `period`, the edges repeat. With `margin`, a field must lie that deep inside its label's set.
    """

    edges: tuple[float, ...]
    last: int = 1
    period: float | None = None
    margin: float = 0.0
    _name = "steps"

    def __init__(self, edges: Iterable[float], last: int = 1, period: float | None = None, margin: float = 0.0) -> None:
        if isinstance(edges, str) or not np.iterable(edges):
            raise InputError(f"edges must be a list of numbers, not {edges!r}")
        points = tuple(checks.real("each edge", edge) for edge in edges)
        checks.integer("the number of edges", len(points), low=1, high=MOST_EDGES)
        for left, right in pairwise(points):
            if left >= right:
                raise InputError(f"edges must increase, but {left:g} is followed by {right:g}")
        if checks.real("last", last) not in (1, -1):
            raise InputError(f"last must be +1 or -1, not {last:g}")
        if period is not None:
            period = checks.positive("period", period)
            if len(points) % 2:
                raise InputError("with a period, give an even number of edges, so that the labels repeat")
            if points[-1] - points[0] >= period:
                raise InputError(f"the edges must span less than the period, {period:g}")
        self._settle(edges=points, last=int(last), period=period, margin=checks.real("margin", margin))

    def _positive_set(self) -> AllowedSet:
        starts_inside = (self.last == 1) ^ (len(self.edges) % 2 == 1)
        if self.period is None:
            return AllowedSet(self.edges, starts_inside)
        return AllowedSet.periodic(map(decimal, self.edges), starts_inside, self.period)

    @property
    def _margin(self) -> float:
        return self.margin


def allowed_set(activation: Activation, label: int) -> AllowedSet:
    return activation._sets[label]


def satisfied(activation: Activation, fields: Floats, labels: Floats, tolerance: float | Floats = 0.0) -> Booleans:
    """`Activation.allows` for arrays that are known to be valid. A field within `tolerance` of an edge is a tie."""
    sets = activation._sets
    return np.where(labels > 0, sets[1].contains(fields, tolerance), sets[-1].contains(fields, tolerance))


def storage_labels(activation: Activation, labels: str | None) -> Labels:
    """How the storage problem is labelled: as asked, or as is usual for the activation."""
    options: tuple[Labels, ...] = ("random", "positive")
    return activation._default_labels if labels is None else checks.choice("labels", labels, options)


def require_teacher(activation: Activation, labels: str | None = None) -> None:
    """Refuse a planted problem that is not defined."""
    if activation._margin != 0:
        raise UnsupportedError(
            f"{activation} has a margin, so no teacher is defined: planted problems need a margin of 0"
        )
    if labels is not None:
        raise UnsupportedError("a planted problem takes its labels from the teacher: leave labels out")


def depth_in_positive_set(activation: Activation, fields: Floats) -> Floats:
    """Each field's distance from where the label changes, positive where it is +1. A margin plays no part."""
    return activation._positive_set().depth(fields)
