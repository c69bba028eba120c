"""All that binperc asks of CuPy: a card's memory, and launching the kernels of `kernels.cu`."""

import importlib
import math
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.resources import files
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from binperc.errors import BinpercError, DeviceError, TooLargeError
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


def _cupy() -> Any:
    try:
        return importlib.import_module("cupy")
    except ImportError as error:
        cause = "CuPy is not installed" if error.name == "cupy" else f"CuPy can't be loaded ({_first_line(error)})"
        raise DeviceError(f"{cause}: for an NVIDIA GPU, pip install 'binperc[gpu]'") from None


def count_cards() -> int:
    """Those that this process may use. Without one, it raises."""
    cupy = _cupy()
    try:
        if count := int(cupy.cuda.runtime.getDeviceCount()):
            return count
        cause = "CUDA lists none"
    except RuntimeError as error:
        cause = _first_line(error)
    raise DeviceError(f"no NVIDIA GPU was found ({cause}): see whether nvidia-smi shows one, and CUDA_VISIBLE_DEVICES")


def current_card() -> int:
    """The first, unless the user has chosen another through CuPy."""
    count_cards()
    with _as_our_errors(_cupy()):
        return int(_cupy().cuda.runtime.getDevice())


class Card:
    """Its memory is kept in a pool of its own, so that `release` leaves the user's arrays and their pool alone."""

    def __init__(self, number: int) -> None:
        self._cupy = cupy = _cupy()
        self.number, self._device, self._pool = number, cupy.cuda.Device(number), cupy.cuda.MemoryPool()
        self._module = cupy.RawModule(code=source())

    @contextmanager
    def at_work(self) -> Iterator[None]:
        """Every use of the card or its arrays lies within this."""
        with _as_our_errors(self._cupy), self._device, self._cupy.cuda.using_allocator(self._pool.malloc):
            yield

    def free_bytes(self) -> int:
        with self.at_work():
            return int(self._device.mem_info[0] + self._pool.free_bytes())

    def release(self) -> None:
        """Hand the memory of deleted arrays back, for other processes."""
        with self.at_work():
            self._pool.free_all_blocks()

    def empty(self, shape: tuple[int, ...], dtype: DTypeLike) -> OnCard:
        return self._cupy.empty(shape, dtype)

    def zeros(self, shape: tuple[int, ...], dtype: DTypeLike) -> OnCard:
        return self._cupy.zeros(shape, dtype)

    def copy_of(self, array: NDArray[Any]) -> OnCard:
        return self._cupy.asarray(np.ascontiguousarray(array))

    def launch(self, kernel: str, threads: int, *arguments: OnCard | int | np.float32) -> None:
        """At least so many threads. Whole numbers are passed as int64."""
        if threads:
            values = tuple(np.int64(each) if isinstance(each, int) else each for each in arguments)
            self._module.get_function(kernel)((math.ceil(threads / _BLOCK),), (_BLOCK,), values)


@contextmanager
def _as_our_errors(cupy: Any) -> Iterator[None]:
    try:
        yield
    except BinpercError:
        raise
    except cupy.cuda.memory.OutOfMemoryError as error:
        raise TooLargeError(f"the GPU's memory is full ({_first_line(error)}): reduce n or alpha") from None
    except (RuntimeError, OSError, cupy.cuda.compiler.CompileException) as error:  # the driver's, or a missing library
        raise DeviceError(f"the GPU failed ({_first_line(error)}): use the device 'cpu'") from error


def _first_line(error: Exception) -> str:
    return str(error).strip().partition("\n")[0] or type(error).__name__
