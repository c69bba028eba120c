"""A card's first use: every kernel must give the CPU's numbers on a small matrix."""

import math
from typing import Any

import numpy as np

from binperc.errors import DeviceError
from binperc.operators.gpu.card import Card
from binperc.operators.gpu.drawn import DrawnOnCard
from binperc.operators.gpu.matrix import GpuMatrix
from binperc.operators.gpu.runtime import AVOID_THE_CARD, current_card
from binperc.operators.int8.matrix import LEVELS
from binperc.operators.patterns import PATTERN_KINDS, DrawnPatterns

_P, _N = 301, 1109  # odd, and more than one band, block and round of a warp

_checked: dict[int, tuple[Card, list[str]]] = {}  # by number, with what it got wrong: a card has no second try


def ready_card() -> Card:
    """This process's, with its kernels checked."""
    if (number := current_card()) not in _checked:
        card, keys = Card(number), np.random.default_rng(0).integers(2**64, size=_P, dtype=np.uint64)
        wrong = [name for kind in PATTERN_KINDS for name in _wrong_results(card, DrawnPatterns(keys, _N, kind))]
        _checked[number] = card, sorted(set(wrong))
    card, wrong = _checked[number]
    if wrong:
        raise DeviceError(f"the GPU's {', '.join(wrong)} differ from the CPU's on a test: {AVOID_THE_CARD}")
    return card


def has_started_a_card() -> bool:
    return any(not wrong for _, wrong in _checked.values())


def _wrong_results(card: Card, patterns: DrawnPatterns) -> list[str]:
    random, rows = np.random.default_rng(0), slice(3, _P)
    drawn, matrix = DrawnOnCard(card, patterns), GpuMatrix(patterns.shape, 1.0, card)
    matrix.draw(drawn)
    entries, columns = patterns.rows(slice(0, _P)), np.r_[0, np.flatnonzero(random.random(_N) < 0.3), _N - 1]
    steps = np.rint(entries * np.float32(1 / matrix.unit)).clip(-LEVELS, LEVELS).astype(np.int64)
    weights = random.choice([-1000.0, -1.0, 1.0, 3.0], _N)  # a 0 would hide a column
    pairs = {
        "exact sums": (drawn.exact_sums(rows, weights), [math.fsum(row) for row in entries[rows] * weights]),
        "columns": (drawn.columns(rows, columns), entries[rows, columns]),
        "products": _products(card, matrix, steps),
        "copies": _products(card, matrix.copy_of(columns), steps[:, columns]),
    }
    return [name for name, (found, expected) in pairs.items() if not np.array_equal(found, expected)]


def _products(card: Card, matrix: GpuMatrix, steps: Any) -> tuple[Any, Any]:
    """Both, by the card and by NumPy."""
    random, n = np.random.default_rng(1), matrix.shape[1]
    vector, factors = matrix.new_vectors(1).astype(np.int8), random.integers(-32767, 32768, (1, _P), np.int16)
    vector[0, :n] = random.integers(-LEVELS, LEVELS + 1, n)
    with card.at_work():
        by_row, by_column = matrix.row_products(card.copy_of(vector)), matrix.column_sums(card.copy_of(factors))
        found = np.append(by_row.get(), by_column.get()[0, :n])
    return found, np.append(steps @ vector[0, :n], factors @ steps)
