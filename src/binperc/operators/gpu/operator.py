"""The operator that has a card for its int8 passes, and for the exact sums of a drawn matrix."""

import zlib
from collections.abc import Callable, Iterator
from functools import cached_property

import numpy as np

from binperc.errors import DeviceError, TooLargeError
from binperc.operators.gpu.card import Card
from binperc.operators.gpu.drawn import DrawnOnCard
from binperc.operators.gpu.matrix import GpuMatrix
from binperc.operators.int8.matrix import Int8Matrix
from binperc.operators.operator import Operator
from binperc.operators.patterns import DrawnPatterns, Patterns, exact_products
from binperc.support.arrays import Floats, Indices, Matrix
from binperc.support.threads import row_blocks

_FIRST_STEP_ENTRIES, _MOST_STEP_ENTRIES = 2**27, 2**36  # about a launch's own time, and a tenth of a second
_ENTRIES_FETCHED_AT_A_TIME = 2**23
_ROWS_RECOMPUTED = 4  # of each launch's, beside its last


class GpuOperator(Operator):
    """`give_way` is told why a matrix doesn't fit the card. If it returns, the CPU takes the passes over."""

    device = "gpu"

    def __init__(
        self,
        patterns: Patterns,
        threads: int | None,
        check_time: Callable[[], None],
        card: Card,
        give_way: Callable[[TooLargeError], None],
    ) -> None:
        super().__init__(patterns, threads, check_time)
        self._card, self._give_way = card, give_way

    def __exit__(self, *_: object) -> None:
        super().__exit__()
        self.__dict__.pop("_drawn", None)
        self._card.release()

    @cached_property
    def _drawn(self) -> DrawnOnCard | None:
        return DrawnOnCard(self._card, self._patterns) if isinstance(self._patterns, DrawnPatterns) else None

    def _new_int8(self) -> Int8Matrix:
        try:
            matrix = GpuMatrix(self._patterns.shape, self.properties.scale, self._card)
        except TooLargeError as error:
            self._give_way(error)
            self.device = "cpu"
            return super()._new_int8()
        if self._drawn is None:
            matrix.fill(self._patterns, self._threads, self._check_time)
        else:
            matrix.draw(self._drawn)
        return matrix

    def _sums_in_steps(self, weights: Floats, *, may_stop: bool) -> Iterator[tuple[slice, Floats]]:
        if self._drawn is None or not self._patterns.sums_exactly(weights):
            yield from super()._sums_in_steps(weights, may_stop=may_stop)
            return
        start, entries = 0, _FIRST_STEP_ENTRIES if may_stop else _MOST_STEP_ENTRIES
        while start < self._p:
            rows = row_blocks(slice(start, self._p), self._n, entries=entries)[0]
            yield rows, self._confirmed(rows, weights, self._drawn.exact_sums(rows, weights))
            start, entries = rows.stop, min(4 * entries, _MOST_STEP_ENTRIES)

    def _confirmed(self, rows: slice, weights: Floats, sums: Floats) -> Floats:
        """No verdict rests on the card alone. Which rows the CPU recomputes changes with the weights."""
        random = np.random.default_rng(zlib.crc32(weights.tobytes()))
        places = np.append(random.integers(len(sums), size=_ROWS_RECOMPUTED), len(sums) - 1)
        if not np.array_equal(exact_products(self.rows((rows.start + places).tolist()), weights), sums[places]):
            raise DeviceError("the GPU's sums differ from the CPU's, so it can't be trusted: use the device 'cpu'")
        return sums

    def _visit_columns(self, indices: Indices, use: Callable[[slice, Matrix], None]) -> None:
        assert self._drawn is not None
        for rows in row_blocks(slice(0, self._p), max(len(indices), 1), entries=_ENTRIES_FETCHED_AT_A_TIME):
            use(rows, self._drawn.columns(rows, indices))
