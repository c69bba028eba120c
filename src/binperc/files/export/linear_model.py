"""An instance as linear constraints on integers, for general solvers.

A weight has a bit x for each step between neighbouring values of the alphabet, and its set bits come first. So both
w and w² are linear in the bits, whatever the values are. For ±1 it has one bit, and wᵢ = 2xᵢ − 1.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple, Self

import numpy as np

from binperc.errors import InputError
from binperc.model.activations import allowed_set
from binperc.model.instance import Instance, alphabet_of
from binperc.model.intervals import allowed_sums
from binperc.support.arrays import Floats
from binperc.support.threads import row_blocks

_LARGEST_WHOLE = 2**31  # a row of whole numbers whose sizes sum to more is scaled like any other
_SCALES = [2.0**power for power in range(11)]  # that make halves, quarters and the like whole


@dataclass(frozen=True)
class Constraint:
    """Σ coefficients·x + Σ extra ≥ least."""

    coefficients: Floats | None
    extra: dict[str, int]
    least: int


@dataclass
class LinearModel:
    n: int  # bits
    constraints: list[Constraint] = field(default_factory=list)
    extras: dict[str, int] = field(default_factory=dict)  # each one's largest value; the least is 0
    rounded_rows: int = 0
    largest_margin: float = 0.0  # in units of the field
    is_norm_rounded: bool = False


def linear_model(instance: Instance, digits: int) -> LinearModel:
    """Every solution of the model solves the instance. If nothing was rounded, the converse holds too."""
    alphabet = alphabet_of(instance)
    steps = len(alphabet.values) - 1
    model = LinearModel(instance.n * steps)
    for row, values, intervals in _rows(instance, alphabet.largest):
        total = _WholeSum.of(values, alphabet.levels, digits)
        per_period = allowed_set(instance.activation, int(instance.labels[row])).intervals_per_period
        lost = total.error + _add_row(model, row + 1, total, total.pieces(intervals), per_period)  # at an edge
        if total.error:
            model.rounded_rows += 1
            lost += 1  # the edge moves on to a whole number
        model.largest_margin = max(model.largest_margin, 2 * lost / (total.scale * math.sqrt(instance.n)))
    if alphabet.norm is not None:
        total = _WholeSum.of(np.ones(instance.n), alphabet.levels**2, digits)
        if not (pieces := total.pieces(np.array([alphabet.norm_range(instance.n)]))):
            raise InputError(f"rounding to {digits} digits would leave no room for the norm: give more --digits")
        _add_row(model, instance.p + 1, total, pieces, 0)
        model.is_norm_rounded = bool(total.error)
    in_order = ({f"x{bit}": 1, f"x{bit + 1}": -1} for bit in range(1, model.n) if bit % steps)
    model.constraints += [Constraint(None, pair, 0) for pair in in_order]
    return model


def _rows(instance: Instance, largest_weight: float) -> Iterator[tuple[int, Floats, Floats]]:
    for block in row_blocks(slice(0, instance.p), instance.n, entries=2**18):
        values, rows = instance.rows(block.start, block.stop), list(range(block.start, block.stop))
        reaches = np.abs(values).sum(axis=1) * largest_weight
        yield from zip(rows, values, allowed_sums(instance, rows, reaches), strict=True)


class _WholeSum(NamedTuple):
    """Σ aᵢ·level(wᵢ) is (2T − Σ whole + centre)/scale with T = Σ whole·x, give or take error/scale."""

    whole: Floats
    centre: int
    scale: float
    error: float
    reach: float  # no sum is larger in size

    @classmethod
    def of(cls, row: Floats, levels: Floats, digits: int) -> Self:
        values = np.append(np.outer(row, np.diff(levels) / 2), math.fsum(row) * (levels[0] + levels[-1]) / 2)
        reach = float(np.abs(row).sum() * np.abs(levels).max())
        size = max(float(np.abs(values).sum()), reach)
        if not row.any() or (_are_whole(row * _SCALES[-1]) and _are_whole(levels * _SCALES[-1])):
            for scale in _SCALES:
                if size * scale < _LARGEST_WHOLE and _are_whole(values * scale):
                    return cls(values[:-1] * scale, int(values[-1] * scale), scale, 0.0, reach)
        scale = 10.0 ** min(digits - 1 - math.floor(math.log10(np.abs(values[:-1]).max() or 1e-300)), 300)
        whole = np.rint(values * scale)
        error = float(np.abs(whole - values * scale).sum()) + 1e-15 * len(values) * size * scale
        return cls(whole[:-1], int(whole[-1]), scale, error, reach)

    @property
    def bounds(self) -> tuple[int, int]:
        """Of T."""
        return int(self.whole[self.whole < 0].sum()), int(self.whole[self.whole > 0].sum())

    def pieces(self, intervals: Floats) -> list[tuple[int, int]]:
        """The values of T for which the sum surely lies in one of the intervals."""
        ends = intervals * self.scale + [self.error, -self.error]
        if self.error:  # an interval that runs to the end of the range has no edge there
            beyond = np.array([-1, 1]) * (np.abs(self.whole).sum() + abs(self.centre))
            ends = np.where(intervals * [-1, 1] >= self.reach, beyond, ends)
        shift, (least, most) = int(self.whole.sum()) - self.centre, self.bounds
        pieces = [((math.ceil(low) + shift + 1) // 2, (math.floor(high) + shift) // 2) for low, high in ends.tolist()]
        return [(max(low, least), min(high, most)) for low, high in pieces if max(low, least) <= min(high, most)]


def _are_whole(values: Floats) -> bool:
    return bool((values == np.rint(values)).all())


def _add_row(model: LinearModel, number: int, total: _WholeSum, pieces: list[tuple[int, int]], per_period: int) -> int:
    """T must lie in one of the pieces. Returns how far a piece was narrowed to make them repeat."""
    if not pieces:
        model.constraints.append(Constraint(None, {}, 1))
        return 0
    shift: dict[str, int] = {}
    whole, bounds, slack = total.whole, total.bounds, 0
    if per_period and (folded := _folded(pieces, bounds, per_period)) and (total.error or folded[3] == 0):
        pieces, step, cycles, slack = folded
        model.extras[f"k{number}"], shift = cycles, {f"k{number}": step}
    # The first piece is the default, and a selector moves both bounds to another.
    (low, high), selectors = pieces[0], {f"s{number}_{j}": piece for j, piece in enumerate(pieces[1:], 1)}
    model.extras |= dict.fromkeys(selectors, 1)
    if len(selectors) > 1:
        model.constraints.append(Constraint(None, dict.fromkeys(selectors, -1), -1))
    if shift or selectors or low > bounds[0]:
        extra = {name: low - piece[0] for name, piece in selectors.items()} | {k: -v for k, v in shift.items()}
        model.constraints.append(Constraint(whole, extra, low))
    if shift or selectors or high < bounds[1]:
        extra = {name: piece[1] - high for name, piece in selectors.items()} | shift
        model.constraints.append(Constraint(-whole, extra, -high))
    return slack


def _folded(
    pieces: list[tuple[int, int]], bounds: tuple[int, int], per_period: int
) -> tuple[list[tuple[int, int]], int, int, int] | None:
    """One period's pieces, the whole step that repeats them inside the true ones, how often, and what is lost."""
    cycles = (len(pieces) - 2) // per_period - 1
    if cycles < 2:
        return None
    step = round((pieces[1 + cycles * per_period][0] - pieces[1][0]) / cycles)
    base, slack = [], 0
    for first in range(per_period):
        copies = list(enumerate(pieces[first::per_period]))
        lows = [low - k * step for k, (low, _) in copies if low > bounds[0]]
        highs = [high - k * step for k, (_, high) in copies if high < bounds[1]]
        base.append((max(lows), min(highs)))
        slack = max(slack, max(lows) - min(lows), max(highs) - min(highs))
    if 50 * slack > min(high - low for low, high in base):
        return None
    # Copies after the last piece must lie out of reach, or they would allow too much.
    last = (len(pieces) - 1) // per_period
    unlisted = base[(len(pieces) - 1) % per_period + 1 :]
    return None if any(low + last * step <= bounds[1] for low, _ in unlisted) else (base, step, last, slack)
