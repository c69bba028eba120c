"""A matrix that the card draws from its seeds, without storing it."""

import numpy as np

from binperc.operators.gpu.card import WARP, Card
from binperc.operators.patterns import DrawnPatterns
from binperc.support import streams
from binperc.support.arrays import Floats, Indices, Matrix, read_only


class DrawnOnCard:
    def __init__(self, card: Card, patterns: DrawnPatterns) -> None:
        self._card, self._patterns, self._n = card, patterns, patterns.n
        with card.at_work():
            # The first arguments of every kernel that draws.
            self.generator = card.copy_of(patterns.keys), card.copy_of(streams.segments()), int(patterns.is_gaussian)

    def can_sum(self, weights: Floats) -> bool:
        """The card sums integers. Other weights are left to the CPU, whose rounding depends on its order of summing."""
        return self._patterns.sums_exactly(weights) and np.array_equal(weights, np.rint(weights))

    def exact_sums(self, rows: slice, weights: Floats) -> Floats:
        """For weights that it `can_sum`."""
        card, count = self._card, rows.stop - rows.start
        with card.at_work():
            padded, out = card.copy_of(np.append(weights, 0).astype(np.int32)), card.zeros((count,), np.int64)
            card.launch("exact_sums", WARP * count, *self.generator, rows.start, count, self._n, padded, out)
            sums: Floats = out.get() * 2.0**-streams.BINARY_PLACES
        return sums

    def columns(self, rows: slice, indices: Indices) -> Matrix:
        card, count, width = self._card, rows.stop - rows.start, len(indices)
        with card.at_work():
            columns, out = card.copy_of(indices.astype(np.int64)), card.empty((count, width), np.float32)
            card.launch("draw_columns", count * width, *self.generator, rows.start, count, self._n, columns, width, out)
            values: Matrix = out.get()
        return read_only(values)
