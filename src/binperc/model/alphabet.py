"""What a weight may be. It is the channel's twin: theory and solvers ask it what a field says of a weight.

A weight's belief is p(w) ∝ prior(w)·exp(h·w − Λw²/2), for a field h and a stiffness Λ. For ±1, Λ drops out.
"""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.special import entr, softmax

from binperc.errors import InputError, UnsupportedError
from binperc.support import checks
from binperc.support.arrays import Floats, Indices, read_only, signs

MOST_VALUES = 16
_LARGEST_VALUE, _LEAST_SPACING = 1e6, 1e-6  # the second is also the least spacing relative to the largest value
_TYPED_PRECISION = 1e-6  # of the sum of a prior, and of a norm at an end of its range
_ROUNDED_ZERO = 1e-14  # of the largest value: np.arange(-0.3, 0.31, 0.1) has 6e-17 for its 0
_NEAREST_TO_AN_END = 1 - 1e-9  # of a mean, so that its field is finite
_BISECTIONS = 100


class Posterior(NamedTuple):
    """The mean and the variance are the first two derivatives of log Z in the field h."""

    log_partition: Floats
    mean: Floats
    variance: Floats


class Decision(NamedTuple):
    weights: Floats  # the likeliest
    certainties: Floats  # half of what log p loses if a weight changes; infinite if it may not
    alternatives: Floats | None = None  # what each would change to; by default its negative


@dataclass(frozen=True)
class Alphabet:
    """Make one with `checked_alphabet`."""

    values: tuple[float, ...]  # in increasing order
    norm: float | None = None  # the mean of w², if it is fixed
    prior: tuple[float, ...] | None = None  # a teacher's share of each value, unless they are even

    def __str__(self) -> str:
        return "±1" if self.values == BINARY.values else f"{{{', '.join(f'{value:.12g}' for value in self.values)}}}"

    @property
    def options(self) -> dict[str, tuple[float, ...] | float]:
        """Those that are set, as keywords of a public call."""
        values = None if self.values == BINARY.values else self.values
        every = {"alphabet": values, "norm": self.norm, "prior": self.prior}
        return {name: value for name, value in every.items() if value is not None}

    def require_binary(self, what: str) -> None:
        """The one refusal of all that stays at ±1."""
        if self != BINARY:
            these = f"the alphabet {self}" if self.values != BINARY.values else "an uneven prior"
            raise UnsupportedError(f"{what} is only for weights ±1 with equal odds, and not for {these}")

    # The values.

    @cached_property
    def levels(self) -> Floats:
        return read_only(np.array(self.values))

    @cached_property
    def spacing(self) -> float:
        """d, the least distance between two values."""
        return float(np.diff(self.levels).min())

    @property
    def largest(self) -> float:
        return max(-self.values[0], self.values[-1])

    @property
    def multiplies_exactly(self) -> bool:
        """Whether no product with a weight is rounded."""
        return all(value in (-1, 0, 1) for value in self.values)

    @cached_property
    def shares(self) -> Floats:
        """Of each value among weights that no row constrains."""
        if self.prior is not None:
            return read_only(np.array(self.prior))
        return read_only(self.probabilities(np.zeros(()), 0.0 if self.norm is None else self.stiffness_for(self.norm)))

    @cached_property
    def mean_square(self) -> float:
        """Of such weights."""
        return float(self.shares @ self.levels**2)

    @cached_property
    def mean_value(self) -> float:
        return float(self.shares @ self.levels)

    @property
    def log_size(self) -> float:
        """The entropy of such a weight."""
        return float(entr(self.shares).sum())

    def stiffness_for(self, norm: float) -> float:
        """The Λ at which beliefs without a field have this mean square. At an end of its range, a vast one."""
        squares = self.levels**2
        low, high = -60.0, 60.0  # of asinh Λ, in units of the squares' range
        unit = float(np.ptp(squares)) or 1.0
        for _ in range(_BISECTIONS):
            stiffness = math.sinh(middle := (low + high) / 2) / unit
            is_too_soft = self.probabilities(np.zeros(()), stiffness) @ squares > norm
            low, high = (middle, high) if is_too_soft else (low, middle)
        return stiffness

    # Beliefs. `field` and `stiffness` broadcast, and the values run along a new last axis.

    @cached_property
    def log_prior(self) -> Floats:
        """0 for an even one."""
        return np.zeros(len(self.values)) if self.prior is None else np.log(len(self.values) * np.array(self.prior))

    def log_odds(self, field: Floats, stiffness: float | Floats = 0.0) -> Floats:
        """log p, but for a constant."""
        levels = self.levels
        return self.log_prior + np.multiply.outer(field, levels) - np.multiply.outer(stiffness, levels**2 / 2)

    def probabilities(self, field: Floats, stiffness: float | Floats = 0.0) -> Floats:
        return np.asarray(softmax(self.log_odds(field, stiffness), axis=-1))

    def posterior(self, field: Floats, stiffness: float | Floats = 0.0) -> Posterior:
        odds = self.log_odds(field, stiffness)
        p = softmax(odds, axis=-1)
        mean = p @ self.levels
        variance = (p * (self.levels - mean[..., None]) ** 2).sum(axis=-1)
        return Posterior(odds.max(axis=-1) - np.log(p.max(axis=-1)), mean, variance)

    def entropy(self, field: Floats, stiffness: float | Floats = 0.0) -> Floats:
        """The likeliest value's term comes from the sum of the others, so a small entropy keeps its digits."""
        others = np.sort(self.probabilities(field, stiffness), axis=-1)[..., :-1]
        rest = others.sum(axis=-1)
        return np.asarray(entr(others).sum(axis=-1) - (1 - rest) * np.log1p(-rest))

    def decide(self, field: Floats, stiffness: float | Floats = 0.0) -> Decision:
        """Each weight's likeliest value, and the likeliest of the others. The weights keep the norm."""
        odds, weights = self.log_odds(field, stiffness), np.arange(len(field))
        places = self._with_the_norm(odds.argmax(axis=1), odds)
        others = np.where(np.arange(len(self.values)) == places[:, None], -np.inf, np.nan_to_num(odds)).argmax(axis=1)
        return Decision(self.levels[places], (odds[weights, places] - odds[weights, others]) / 2, self.levels[others])

    # Vectors of weights.

    @cached_property
    def norm_slack(self) -> float:
        """How far Σw² may lie from N·norm: half the most that a step to a neighbouring value changes it."""
        return float(np.abs(np.diff(self.levels**2)).max()) / 2

    def norm_range(self, n: int) -> tuple[float, float]:
        """The least and the greatest Σw² that are allowed. However small the norm is, w = 0 doesn't have it."""
        if self.norm is None:
            return -math.inf, math.inf
        slack = self.norm_slack + 1e-12 * n * self.norm  # so that rounding doesn't decide a sum at the very end
        least = min(value**2 for value in self.values if value)
        return max(n * self.norm - slack, least / 2), max(n * self.norm + slack, least * (1 + 1e-12))

    def keeps_norm(self, weights: Floats) -> bool:
        low, high = self.norm_range(len(weights))
        return self.norm is None or low <= float(np.square(weights).sum()) <= high

    def _with_the_norm(self, places: Indices, odds: Floats) -> Indices:
        """Move the weights that lose the least odds by it, each to the next square, until Σw² is allowed."""
        if self.norm is None:
            return places
        squares, (low, high), weights = self.levels**2, self.norm_range(len(places)), np.arange(len(places))
        while not low <= (total := float(squares[places].sum())) <= high:
            gains = (squares - squares[places, None]) * (1 if total < low else -1)
            gains[gains <= 0] = np.inf
            is_next = (gains == gains.min(axis=1, keepdims=True)) & np.isfinite(gains)
            targets = np.where(is_next, np.nan_to_num(odds), -np.inf).argmax(axis=1)
            movable = weights[is_next[weights, targets]]
            gain = gains[movable, targets[movable]]
            order = np.argsort((odds[movable, places[movable]] - odds[movable, targets[movable]]) / gain, kind="stable")
            moved = movable[order[: np.searchsorted(gain[order].cumsum(), max(low - total, total - high)) + 1]]
            places[moved] = targets[moved]
        return places

    def nearest(self, values: Floats) -> Floats:
        """The weights nearest to some numbers that keep the norm."""
        distances = np.square(values[:, None] - self.levels)
        return self.levels[self._with_the_norm(distances.argmin(axis=1), -distances)]

    def drawn(self, uniforms: Floats) -> Floats:
        """Independent weights, but for the few that are moved to keep the norm, or to keep w from being 0."""
        weights = self.nearest(self.levels[self.shares.cumsum()[:-1].searchsorted(uniforms)])
        if not weights.any():
            weights[uniforms.argmax()] = self.levels[np.where(self.levels != 0, self.shares, -1).argmax()]
        return weights

    def random(self, random: np.random.Generator, n: int) -> Floats:
        return self.drawn(random.random(n))

    def require_within(self, name: str, means: Floats) -> None:
        rounding = np.finfo(np.float32).eps * self.largest
        if not self.values[0] - rounding <= means.min() <= means.max() <= self.values[-1] + rounding:
            ends = f"from {self.values[0]:g} to {self.values[-1]:g}"
            raise InputError(f"{name} must be weights {self}, or magnetizations {ends}")

    def checked(self, name: str, weights: object, n: int, one_for: str = "column of the instance") -> Floats:
        """A value that was rounded to float32, or in its last digits, stands for the alphabet's own."""
        given = checks.vector(name, weights, n, one_for)
        own = self.levels[((self.levels[1:] + self.levels[:-1]) / 2).searchsorted(given)]
        rounding = np.finfo(np.float32).eps * np.abs(own) + _ROUNDED_ZERO * self.largest
        if (bad := np.flatnonzero(np.abs(given - own) > rounding)).size:
            raise InputError(f"{name} must be in the alphabet {self}, but {name}[{bad[0]}] is {given[bad[0]]:.12g}")
        return read_only(own)


@dataclass(frozen=True)
class _Binary(Alphabet):
    """±1, with equal odds. Its formulas are quicker, and keep every digit in the tails."""

    values: tuple[float, ...] = (-1.0, 1.0)

    @property
    def log_size(self) -> float:
        return math.log(2)

    def posterior(self, field: Floats, stiffness: float | Floats = 0.0) -> Posterior:
        size = np.abs(field)
        tail = np.exp(-2 * size)
        return Posterior(size + np.log1p(tail) - stiffness / 2, np.tanh(field), 4 * tail / (1 + tail) ** 2)

    def mean(self, field: Floats) -> Floats:
        """That of `posterior`, and much sooner."""
        return np.tanh(field)

    def field_for(self, mean: Floats) -> Floats:
        field: Floats = np.arctanh(mean.clip(-_NEAREST_TO_AN_END, _NEAREST_TO_AN_END))
        return field

    def entropy(self, field: Floats, stiffness: float | Floats = 0.0) -> Floats:
        size = np.abs(field)
        tail = np.exp(-2 * size)
        entropy: Floats = np.log1p(tail) + 2 * size * tail / (1 + tail)
        return entropy

    def decide(self, field: Floats, stiffness: float | Floats = 0.0) -> Decision:
        return Decision(signs(field), np.abs(field))

    def nearest(self, values: Floats) -> Floats:
        return signs(values)

    def random(self, random: np.random.Generator, n: int) -> Floats:
        return signs(random.normal(size=n))

    def checked(self, name: str, weights: object, n: int, one_for: str = "column of the instance") -> Floats:
        return checks.sign_vector(name, weights, n, one_for)


BINARY = _Binary()


def checked_alphabet(alphabet: object = None, norm: object = None, prior: object = None) -> Alphabet:
    """From the keywords of a public call. ±1 gives `BINARY`, however it is written."""
    values = BINARY.values if alphabet is None else _checked_values(alphabet)
    shares = None if prior is None else _checked_prior(prior, len(values))
    found = Alphabet(values, None if norm is None else _checked_norm(norm, values), shares)
    if found.prior and found.norm and not math.isclose(found.norm, found.mean_square, rel_tol=_TYPED_PRECISION):
        raise InputError(f"this prior gives the norm {found.mean_square:.9g}, not {found.norm:g}: leave the norm out")
    return found if found.options else BINARY


def _listed(name: str, numbers: object) -> list[float]:
    if isinstance(numbers, str) or not np.iterable(numbers):
        raise InputError(f"{name} must be a list of numbers, not {numbers!r}")
    return [checks.real(f"each value of the {name}", number) for number in numbers]


def _checked_values(alphabet: object) -> tuple[float, ...]:
    if isinstance(alphabet, Alphabet):
        return alphabet.values
    values = sorted(_listed("alphabet", alphabet))
    if not 2 <= len(values) <= MOST_VALUES:
        raise InputError(f"an alphabet must have from 2 to {MOST_VALUES} values, not {len(values)}")
    largest = max(-values[0], values[-1])
    gaps = np.diff(values := [value if abs(value) > _ROUNDED_ZERO * largest else 0.0 for value in values])
    if not gaps.all():
        raise InputError(f"the alphabet has the value {values[gaps.argmin()]:g} repeated: give each once")
    if largest > _LARGEST_VALUE:
        raise InputError(f"an alphabet's values can be at most {_LARGEST_VALUE:,.0f} in size, not {largest:g}")
    if gaps.min() < (least := _LEAST_SPACING * max(largest, 1)):
        raise InputError(f"this alphabet's values must lie at least {least:g} apart, but two differ by {gaps.min():g}")
    return tuple(values)


def _checked_norm(norm: object, values: tuple[float, ...]) -> float | None:
    """None if all weights have it."""
    norm, squares = checks.positive("norm", norm), [value**2 for value in values]
    least, most = min(squares), max(squares)
    if not least * (1 - _TYPED_PRECISION) <= norm <= most * (1 + _TYPED_PRECISION):
        reach = f"is {least:g}" if least == most else f"lies between {least:g} and {most:g}"
        raise InputError(f"the norm is the mean of w², which for {Alphabet(values)} {reach}: it can't be {norm:g}")
    return None if least == most else min(max(norm, least), most)


def _checked_prior(prior: object, count: int) -> tuple[float, ...] | None:
    """None if it is even."""
    shares = _listed("prior", prior)
    if len(shares) != count:
        raise InputError(f"the prior needs a share for each of the alphabet's {count} values, not {len(shares)}")
    if min(shares) <= 0:
        raise InputError("each share of the prior must be above 0: leave a value that never occurs out of the alphabet")
    if abs(sum(shares) - 1) > _TYPED_PRECISION:
        raise InputError(f"the prior's shares must sum to 1, not {sum(shares):.9g}")
    return None if len(set(shares)) == 1 else tuple(shares)


def binary_entropy(share: float | Floats) -> Floats:
    """H, in nats. At a distance from some weights ±1, it is the entropy of all those that lie there."""
    return np.asarray(entr(share) + entr(1 - share))
