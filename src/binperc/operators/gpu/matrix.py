"""The int8 matrix in a card's memory. A pass reads it twice, and the CPU answers for the rows in between."""

from collections.abc import Callable
from functools import cache
from typing import Any
from weakref import WeakSet

import numpy as np
from numpy.typing import NDArray

from binperc.errors import TooLargeError
from binperc.operators.gpu.card import ROWS_OF_A_WARP, WARP, Card, OnCard
from binperc.operators.gpu.drawn import DrawnOnCard
from binperc.operators.gpu.runtime import memory_is_full
from binperc.operators.int8.matrix import Int8Matrix, Step, rounded
from binperc.operators.int8.rows import row_answers
from binperc.operators.passes import Table
from binperc.operators.patterns import Patterns
from binperc.support.arrays import Floats, Indices, Matrix
from binperc.support.compiled import compiled, compiled_step
from binperc.support.threads import Threads, row_blocks

_CHUNK, _CACHE_LINE = 16, 128  # bytes: what a thread loads; each row starts on a line
_FEWEST_IN_A_BAND, _MOST_IN_A_BAND = 32, 256  # rows that one thread sums; with more it would overflow
_THREADS_TO_FILL_A_CARD = 2**18
_ENTRIES_SENT_AT_A_TIME = 2**26
SPARE_BYTES = 2**27  # for the vectors, the repair's columns and the driver


def matrix_bytes(shape: tuple[int, int]) -> int:
    return shape[0] * _pitch(shape[1])


def require_spare_bytes(free: int) -> None:
    if free < SPARE_BYTES:
        raise memory_is_full(f"{max(free, 0) / 1e9:.2f} GB is free")


def require_bytes(what: str, size: int, free: int) -> None:
    """With `SPARE_BYTES` on top."""
    require_spare_bytes(free)
    if (needed := size + SPARE_BYTES) > free:
        raise TooLargeError(
            f"{what} would need {needed / 1e9:,.2f} GB of the GPU's memory, and {free / 1e9:,.2f} GB is free: "
            "reduce n or alpha, or use the device 'cpu'"
        )


def _pitch(columns: int) -> int:
    return -(-columns // _CACHE_LINE) * _CACHE_LINE


class GpuMatrix(Int8Matrix):
    def __init__(self, shape: tuple[int, int], scale: float, card: Card) -> None:
        """Its entries are yet to be filled in."""
        super().__init__(shape, scale)
        require_bytes("the int8 copy of the patterns", matrix_bytes(shape), card.free_bytes())
        self._card, self._pitch = card, _pitch(shape[1])
        self._chunks = shape[0] * self._pitch // _CHUNK
        self._band = min(max(self._chunks // _THREADS_TO_FILL_A_CARD, _FEWEST_IN_A_BAND), _MOST_IN_A_BAND)
        with card.at_work():
            self._entries = card.new_matrix((shape[0], self._pitch))
        self._parts = WeakSet[GpuMatrix]()  # of the whole matrix that this is or comes from

    def free(self) -> None:
        """With its parts. The traceback of an error or of Ctrl-C would keep them, in a notebook for good."""
        for matrix in self, *self._parts:
            del matrix._entries

    def draw(self, drawn: DrawnOnCard) -> None:
        arguments = *drawn.generator, *self.shape, np.float32(1 / self.unit), self._pitch, self._entries
        with self._card.at_work():
            self._card.launch("draw_rounded", self._chunks, *arguments)

    def fill(self, patterns: Patterns, threads: Threads, check_time: Callable[[], None]) -> None:
        """The CPU rounds the entries, and sends them block by block."""
        blocks = row_blocks(slice(0, self.shape[0]), self._pitch, entries=_ENTRIES_SENT_AT_A_TIME)
        buffer = np.zeros((blocks[0].stop if blocks else 0, self._pitch), np.int8)
        for block in blocks:
            check_time()
            entries = buffer[: block.stop - block.start]
            self._round_into(entries, patterns, block, threads)
            with self._card.at_work():
                self._card.send(entries, self._entries[block])

    def _round_into(self, out: NDArray[np.int8], patterns: Patterns, block: slice, threads: Threads) -> None:
        def convert(rows: slice, values: Matrix) -> None:
            _round(values, values.dtype.type(1 / self.unit), out[rows.start - block.start :])

        shares = row_blocks(block, self.shape[1], entries=len(out) * self.shape[1] // threads.count)
        threads.map(lambda rows: patterns.visit(rows, convert), shares)

    def new_vectors(self, count: int) -> NDArray[np.int16]:
        return np.zeros((count, self._pitch), np.int16)

    def walk(self, vectors: NDArray[np.int16], table: Table, step: Step) -> NDArray[np.int64]:
        card, factors = self._card, np.empty((len(vectors), self.shape[0]), np.int16)
        with card.at_work():
            sums = self.row_products(card.copy_of(vectors.astype(np.int8))).get()
        _answers(table.slopes, len(vectors))(sums, factors, table.inputs, table.largest, *step)
        with card.at_work():
            totals: NDArray[np.int64] = self.column_sums(card.copy_of(factors)).get()
        return totals

    def row_products(self, vectors: OnCard) -> OnCard:
        p = self.shape[0]
        out, threads = self._card.zeros((len(vectors), p), np.int32), WARP * -(-p // ROWS_OF_A_WARP)
        for k in range(len(vectors)):
            self._card.launch("row_products", threads, self._entries, p, self._pitch, vectors[k], out[k])
        return out

    def column_sums(self, factors: OnCard) -> OnCard:
        p, band = self.shape[0], self._band
        out, threads = self._card.zeros((len(factors), self._pitch), np.int64), self._pitch // _CHUNK * -(-p // band)
        for k in range(len(factors)):
            self._card.launch("column_sums", threads, self._entries, p, self._pitch, band, factors[k], out[k])
        return out

    def copy_of(self, columns: Indices) -> "GpuMatrix":
        card, p = self._card, self.shape[0]
        part = GpuMatrix((p, len(columns)), self.scale, card)
        part._parts = self._parts
        self._parts.add(part)
        with card.at_work():
            source = self._entries, p, self._pitch, card.copy_of(columns.astype(np.int64))
            card.launch("copy_columns", part._chunks, *source, len(columns), part._pitch, part._entries)
        return part


@compiled
def _round(values: Matrix, steps_per_unit: np.float32, out: NDArray[np.int8]) -> None:
    for row in range(len(values)):
        for i in range(values.shape[1]):
            out[row, i] = rounded(values[row, i] * steps_per_unit)


@cache
def _answers(slopes: Callable[..., None], count: int) -> Callable[..., None]:
    answer = row_answers(slopes, count)

    def for_all_rows(
        sums: NDArray[np.int32],
        factors: NDArray[np.int16],
        inputs: Any,
        largest_g: float,
        units: Floats,
        variances: Floats,
        products: Floats,
        messages: Floats,
    ) -> None:
        answer(0, sums, factors, inputs, largest_g, units, variances, products, messages)

    return compiled_step(for_all_rows, sums=False)
