"""The cards, and the accounts of their memory. Each process has its own."""

import os
import threading
import weakref
from contextlib import contextmanager

COMPUTE_MODE, _EXCLUSIVE_PROCESS = 20, 3
_OUT_OF_MEMORY, _NO_DEVICE, _INVALID_DEVICE = 2, 100, 101
_MESSAGES = {
    _OUT_OF_MEMORY: "cudaErrorMemoryAllocation: out of memory",
    _NO_DEVICE: "cudaErrorNoDevice: no CUDA-capable device is detected",
    _INVALID_DEVICE: "cudaErrorInvalidDevice: invalid device ordinal",
}


def _numbers(text):
    return [int(number) for number in text.split(",") if number]


_installed = _numbers(os.environ["EMULATED_CARDS"])
_visible = _numbers(os.environ.get("CUDA_VISIBLE_DEVICES", ",".join(map(str, range(len(_installed))))))
sizes = [_installed[place] for place in _visible if place >= 0]
taken = [0] * len(sizes)
_thread, _accounts = threading.local(), threading.RLock()


class CUDARuntimeError(RuntimeError):
    def __init__(self, status):
        super().__init__(_MESSAGES[status])
        self.status = status


class OutOfMemoryError(MemoryError):
    def __init__(self, size, total):
        super().__init__(f"Out of memory allocating {size:,} bytes (allocated so far: {total:,} bytes).")


def count():
    if not sizes:
        raise CUDARuntimeError(_NO_DEVICE)
    return len(sizes)


def current():
    count()
    return getattr(_thread, "card", 0)


def current_installed():
    """Its number among all cards, whichever this process sees."""
    return _visible[current()]


def switch(device):
    if sizes[_existing(device)] == 0:  # since CUDA 12 it makes the card's context, which takes memory
        raise CUDARuntimeError(_OUT_OF_MEMORY)
    _thread.card = device


def _existing(device):
    if not 0 <= device < count():
        raise CUDARuntimeError(_INVALID_DEVICE)
    return device


def attribute(attrib, device):
    _existing(device)
    return {COMPUTE_MODE: _EXCLUSIVE_PROCESS * ("EMULATED_EXCLUSIVE" in os.environ)}[attrib]


def properties(device):
    size, place = sizes[_existing(device)], _visible[device]
    return {"name": b"Emulated", "totalGlobalMem": size, "pciBusID": place, "uuid": bytes([place + 1]) * 16}


def memory():
    """Free, and in all."""
    return sizes[current()] - taken[current()], sizes[current()]


class _Block:
    """Memory on the current card. `when_deleted` is called with that card's number and the size."""

    def __init__(self, size, when_deleted):
        self.card = current()
        weakref.finalize(self, when_deleted, self.card, size)


def _take(size):
    with _accounts:
        if size > memory()[0]:
            raise CUDARuntimeError(_OUT_OF_MEMORY)
        taken[current()] += size


def _give_back(card, size):
    with _accounts:
        taken[card] -= size


def _without_a_pool(size):
    _take(size)
    return _Block(size, _give_back)


class MemoryPool:
    """It keeps the memory of deleted arrays, until it is told to free it or the card is full."""

    def __init__(self):
        self._kept = [0] * len(sizes)

    def malloc(self, size):
        with _accounts:
            if size <= self.free_bytes():
                self._kept[current()] -= size
            else:
                if size > memory()[0]:
                    self.free_all_blocks()
                if size > memory()[0]:
                    raise OutOfMemoryError(size, taken[current()])
                _take(size)
        return _Block(size, self._keep)

    def _keep(self, card, size):
        with _accounts:
            self._kept[card] += size

    def free_bytes(self):
        return self._kept[current()]

    def free_all_blocks(self):
        with _accounts:
            size, self._kept[current()] = self.free_bytes(), 0
            _give_back(current(), size)


_users_pool = MemoryPool()


def allocate(size):
    return getattr(_thread, "allocator", _users_pool.malloc)(size)


@contextmanager
def using_allocator(allocator=None):
    before, _thread.allocator = getattr(_thread, "allocator", _users_pool.malloc), allocator or _without_a_pool
    try:
        yield
    finally:
        _thread.allocator = before
