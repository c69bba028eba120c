"""An instance as linear constraints on integers, for general solvers. Weight wᵢ is 2xᵢ − 1 with xᵢ 0 or 1."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np

from binperc.model.activations import allowed_set
from binperc.model.instance import Instance
from binperc.model.intervals import allowed_sums
from binperc.support.arrays import Floats
from binperc.support.threads import row_blocks

_LARGEST_WHOLE = 2**31  # a row of whole numbers whose sizes sum to more is scaled like any other


@dataclass(frozen=True)
class Constraint:
    """Σ coefficients·x + Σ extra ≥ least."""

    coefficients: Floats | None
    extra: dict[str, int]
    least: int


@dataclass
class LinearModel:
    n: int
    constraints: list[Constraint] = field(default_factory=list)
    extras: dict[str, int] = field(default_factory=dict)  # each one's largest value; the least is 0
    rounded_rows: int = 0
    largest_margin: float = 0.0  # in units of the field


def linear_model(instance: Instance, digits: int) -> LinearModel:
    """Every solution of the model solves the instance. If no row was rounded, the converse holds too."""
    model = LinearModel(instance.n)
    for row, values, intervals in _rows(instance):
        whole, scale, error = _whole_numbers(values, digits)
        # With T = Σ whole·x, the row's sum is (2T − Σ whole)/scale, give or take error/scale.
        reach = float(np.abs(whole).sum())
        ends = intervals * scale + [error, -error]
        if error:  # an interval that runs to the end of the row's range has no edge there
            size = np.abs(values).sum()
            ends = np.where(np.abs(intervals) >= size, np.copysign(reach, intervals), ends)
        total = int(whole.sum())
        pieces = [((math.ceil(low) + total + 1) // 2, (math.floor(high) + total) // 2) for low, high in ends.tolist()]
        pieces = [(low, high) for low, high in pieces if low <= high]
        bounds = int(whole[whole < 0].sum()), int(whole[whole > 0].sum())
        pieces = [(max(low, bounds[0]), min(high, bounds[1])) for low, high in pieces]
        allowed = allowed_set(instance.activation, int(instance.labels[row]))
        slack = _add_row(model, row + 1, whole, pieces, bounds, allowed.intervals_per_period, exact=not error)
        lost = error + slack  # of T's range, at an edge
        if error:
            model.rounded_rows += 1
            lost += 1  # the edge moves on to a whole number
        margin = 2 * lost / (scale * math.sqrt(instance.n))
        model.largest_margin = max(model.largest_margin, margin)
    return model


def _rows(instance: Instance) -> Iterator[tuple[int, Floats, Floats]]:
    for block in row_blocks(slice(0, instance.p), instance.n, entries=2**18):
        values, rows = instance.rows(block.start, block.stop), list(range(block.start, block.stop))
        yield from zip(rows, values, allowed_sums(instance, rows, np.abs(values).sum(axis=1)), strict=True)


def _whole_numbers(values: Floats, digits: int) -> tuple[Floats, float, float]:
    """The row times a scale, rounded; the scale; and the most by which that changes a sum."""
    size = float(np.abs(values).sum())
    for scale in (2.0**power for power in range(11)):
        if size * scale < _LARGEST_WHOLE and (values * scale == np.rint(values * scale)).all():
            return values * scale, scale, 0.0
    scale = 10.0 ** min(digits - 1 - math.floor(math.log10(np.abs(values).max())), 300)
    whole = np.rint(values * scale)
    return whole, scale, float(np.abs(whole - values * scale).sum()) + 1e-15 * len(values) * size * scale


def _add_row(
    model: LinearModel,
    number: int,
    whole: Floats,
    pieces: list[tuple[int, int]],
    bounds: tuple[int, int],
    per_period: int,
    *,
    exact: bool,
) -> int:
    """T must lie in one of the pieces. Returns how far a piece was narrowed to make them repeat."""
    if not pieces:
        model.constraints.append(Constraint(None, {}, 1))
        return 0
    shift: dict[str, int] = {}
    slack = 0
    if per_period and (folded := _folded(pieces, bounds, per_period)) and (not exact or folded[3] == 0):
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
