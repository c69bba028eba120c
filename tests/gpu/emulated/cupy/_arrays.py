"""Arrays on a card. They begin as rubbish, lie between guard bytes, and never pass for NumPy's."""

import math

import numpy as np

from . import _cards

GUARD = 4096  # bytes on each side
_ALIGNMENT = 256  # CUDA's
_RUBBISH = np.random.default_rng(0).integers(1, 256, 65_521, np.uint8)  # a prime length, so that no rows are alike

_copies = []


class _Allocation:
    def __init__(self, size):
        self.block = _cards.allocate(size)
        everything = np.resize(_RUBBISH, size + 2 * GUARD + _ALIGNMENT)
        start = GUARD + -(everything.ctypes.data + GUARD) % _ALIGNMENT
        self.bytes, self._guards = everything[start : start + size], (everything[:start], everything[start + size :])
        self._at_first = [guard.tobytes() for guard in self._guards]

    def is_within_bounds(self):
        return [guard.tobytes() for guard in self._guards] == self._at_first


class ndarray:
    __array_ufunc__ = None

    def __init__(self, values, allocation):
        assert values.flags.c_contiguous, "a kernel ignores an array's strides"
        self._values, self._allocation = values, allocation

    shape = property(lambda self: self._values.shape)
    dtype = property(lambda self: self._values.dtype)

    def __len__(self):
        return len(self._values)

    def __getitem__(self, key):
        assert isinstance(key, int | slice), "any other index would launch a kernel of CuPy's"
        return ndarray(self._values[key, ...], self._allocation)

    def __array__(self, dtype=None, copy=None):
        raise TypeError("Implicit conversion to a NumPy array is not allowed. Please use `.get()`.")

    def get(self):
        synchronize()
        return self._values.copy()

    def set(self, arr):
        if not isinstance(arr, np.ndarray) or arr.dtype != self.dtype:
            raise TypeError(f"only a NumPy array of {self.dtype} can be set")
        if arr.shape != self.shape:
            raise ValueError(f"the shape is {self.shape}, and not {arr.shape}")
        _copies.append((self._values, arr))


def synchronize():
    """A copy to the card reads its source as late as CUDA allows."""
    while _copies:
        target, source = _copies.pop(0)
        target[...] = source


def empty(shape, dtype=float):
    allocation = _Allocation(math.prod(shape) * np.dtype(dtype).itemsize)
    return ndarray(allocation.bytes.view(dtype).reshape(shape), allocation)


def zeros(shape, dtype=float):
    array = empty(shape, dtype)
    array._values[...] = 0
    return array


def asarray(a):
    assert isinstance(a, np.ndarray)
    assert a.flags.c_contiguous, "CuPy keeps the order of a Fortran array"
    array = empty(a.shape, a.dtype)
    array._values[...] = a
    return array


def dot(a, b):
    """For the benchmark."""
    return asarray(a.get() @ b.get())
