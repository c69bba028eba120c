"""Array types shared by the whole package."""

from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Booleans = NDArray[np.bool_]
Indices = NDArray[np.intp]
Matrix = NDArray[np.floating[Any]]  # rows of patterns, in the precision in which they are stored

_Array = TypeVar("_Array", bound=NDArray[Any])
_Number = TypeVar("_Number", bound=np.generic)
_CACHE_LINE = 64  # bytes


def read_only(array: _Array) -> _Array:
    """Freeze an array that we own."""
    array.flags.writeable = False
    return array


def signs(values: Floats) -> Floats:
    """±1 for each value. Unlike `np.sign`, never 0."""
    return np.copysign(1.0, values)


def aligned(shape: int | tuple[int, ...], dtype: type[_Number]) -> NDArray[_Number]:
    """An empty array that starts on a cache line: vector loads are slower across two."""
    size = int(np.prod(shape)) * np.dtype(dtype).itemsize
    memory = np.empty(size + _CACHE_LINE, np.uint8)
    start = -memory.ctypes.data % _CACHE_LINE
    return memory[start : start + size].view(dtype).reshape(shape)
