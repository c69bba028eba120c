"""One card: its memory, and launching the kernels of `kernels.cu`."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from importlib.resources import files
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from binperc.operators.gpu.runtime import as_our_errors, load_cupy, switched_to
from binperc.operators.int8.matrix import LEVELS
from binperc.support import streams

WARP, ROWS_OF_A_WARP = 32, 4
_BLOCK = 256  # threads

OnCard = Any  # a CuPy array


def source() -> str:
    constants = {
        "WARP": WARP,
        "ROWS_OF_A_WARP": ROWS_OF_A_WARP,
        "LEVELS": f"{LEVELS}.0f",
        "SEGMENT_BITS": streams.SEGMENT_BITS,
        "FRACTION_BITS": streams.FRACTION_BITS,
        "BINARY_PLACES": streams.BINARY_PLACES,
    }
    kernels = files(__package__).joinpath("kernels.cu").read_text("utf-8")
    return "".join(f"#define {name} {value}\n" for name, value in constants.items()) + kernels


class Card:
    """Small arrays come from a pool of its own, so that `release` leaves the user's arrays and their pool alone."""

    def __init__(self, number: int) -> None:
        self._cupy = cupy = load_cupy()
        self.number, self._pool = number, cupy.cuda.MemoryPool()
        self._kernel = cache(cupy.RawModule(code=source()).get_function)

    @contextmanager
    def at_work(self) -> Iterator[None]:
        """Every use of the card or its arrays lies within this."""
        cupy = self._cupy
        with as_our_errors(cupy), switched_to(cupy, self.number), cupy.cuda.using_allocator(self._pool.malloc):
            yield

    def free_bytes(self) -> int:
        with self.at_work():
            return int(self._cupy.cuda.runtime.memGetInfo()[0] + self._pool.free_bytes())

    def release(self) -> None:
        """Hand the memory of deleted arrays back, for other processes."""
        with self.at_work():
            self._pool.free_all_blocks()

    def new_matrix(self, shape: tuple[int, int]) -> OnCard:
        """Of int8, outside the pool: that would cut small arrays from a deleted matrix, and so keep all of it."""
        with self._cupy.cuda.using_allocator(None):
            return self.empty(shape, np.int8)

    def empty(self, shape: tuple[int, ...], dtype: DTypeLike) -> OnCard:
        return self._cupy.empty(shape, dtype)

    def zeros(self, shape: tuple[int, ...], dtype: DTypeLike) -> OnCard:
        return self._cupy.zeros(shape, dtype)

    def copy_of(self, array: NDArray[Any]) -> OnCard:
        return self._cupy.asarray(np.ascontiguousarray(array))

    def send(self, array: NDArray[Any], target: OnCard) -> None:
        """It waits for the copy, which may read the array after `set` has returned."""
        target.set(array)
        self._cupy.cuda.runtime.deviceSynchronize()

    def launch(self, kernel: str, threads: int, *arguments: OnCard | int | np.float32) -> None:
        """At least so many threads. Whole numbers are passed as int64: CuPy doesn't check an argument's size."""
        if threads:
            values = tuple(np.int64(each) if isinstance(each, int | np.integer) else each for each in arguments)
            self._kernel(kernel)((-(-int(threads) // _BLOCK),), (_BLOCK,), values)
