"""The operator that has a card for its int8 passes, and for the exact sums of a drawn matrix."""

import zlib
from collections.abc import Callable, Iterator
from functools import cached_property

import numpy as np

from binperc.errors import BinpercError, DeviceError, TooLargeError
from binperc.operators.gpu.card import Card
from binperc.operators.gpu.check import ready_card
from binperc.operators.gpu.drawn import DrawnOnCard
from binperc.operators.gpu.matrix import GpuMatrix, require_spare_bytes
from binperc.operators.gpu.runtime import AVOID_THE_CARD
from binperc.operators.int8.matrix import Int8Matrix
from binperc.operators.operator import Operator
from binperc.operators.patterns import DrawnPatterns, Patterns, exact_products
from binperc.support.arrays import Floats, Indices, Matrix
from binperc.support.threads import row_blocks

_FIRST_STEP_ENTRIES, _MOST_STEP_ENTRIES = 2**27, 2**36  # about a launch's own time, and a tenth of a second
_ENTRIES_FETCHED_AT_A_TIME = 2**22  # malloc reuses this much; larger arrays would be new pages each time
_ENTRIES_USED_AT_A_TIME = 2**17  # these stay in a core's cache
_ROWS_RECOMPUTED = 4  # of each launch's, beside its last


class GpuOperator(Operator):
    """Without `give_way` it insists on a card.

    With it, the card is started at its first use, so not for iterations in float. If there is none, or it has no
    room, `give_way` is told why, and the CPU does that work.
    """

    def __init__(
        self,
        patterns: Patterns,
        threads: int | None,
        check_time: Callable[[], None],
        give_way: Callable[[str], None] | None,
    ) -> None:
        super().__init__(patterns, threads, check_time)
        self._give_way = give_way
        self._on_card: GpuMatrix | None = None
        if give_way is None:
            self._card = self._started_card()

    def __exit__(self, *_: object) -> None:
        super().__exit__()
        self.__dict__.pop("_drawn", None)
        if self._on_card is not None:
            self._on_card.free()
        if (card := self.__dict__.get("_card")) is not None:
            card.release()

    @cached_property
    def _card(self) -> Card | None:
        return self._started_card()

    def _started_card(self) -> Card | None:
        try:
            card = ready_card()
            require_spare_bytes(card.free_bytes())
        except (DeviceError, TooLargeError) as error:
            self._leave_to_the_cpu(error)
            return None
        self.device = "gpu"
        return card

    def _leave_to_the_cpu(self, error: BinpercError) -> None:
        if self._give_way is None:
            raise error
        self._give_way(str(error))
        self.device = "cpu"

    @cached_property
    def _drawn(self) -> DrawnOnCard | None:
        if isinstance(self._patterns, DrawnPatterns) and self._card is not None:
            return DrawnOnCard(self._card, self._patterns)
        return None

    def _new_int8(self) -> Int8Matrix:
        if self._card is None:
            return super()._new_int8()
        try:
            self._on_card = matrix = GpuMatrix(self._patterns.shape, self.properties.scale, self._card)
        except TooLargeError as error:
            self._leave_to_the_cpu(error)
            return super()._new_int8()
        if self._drawn is None:
            matrix.fill(self._patterns, self._threads, self._check_time)
        else:
            matrix.draw(self._drawn)
        return matrix

    def _sums_in_steps(self, weights: Floats, *, may_stop: bool) -> Iterator[tuple[slice, Floats]]:
        if self._drawn is None or not self._drawn.can_sum(weights):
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
            raise DeviceError(f"the GPU's sums differ from the CPU's, so it can't be trusted: {AVOID_THE_CARD}")
        return sums

    def _visit_columns(self, indices: Indices, use: Callable[[slice, Matrix], None]) -> None:
        if self._drawn is None:
            super()._visit_columns(indices, use)
            return
        for rows in row_blocks(slice(0, self._p), max(len(indices), 1), entries=_ENTRIES_FETCHED_AT_A_TIME):
            self._share_out(rows, self._drawn.columns(rows, indices), use)

    def _share_out(self, rows: slice, values: Matrix, use: Callable[[slice, Matrix], None]) -> None:
        blocks = row_blocks(rows, max(values.shape[1], 1), entries=_ENTRIES_USED_AT_A_TIME)
        self._threads.map(lambda some: use(some, values[some.start - rows.start : some.stop - rows.start]), blocks)
