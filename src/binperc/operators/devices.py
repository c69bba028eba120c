"""Which device an operator runs on. That changes no result, so "auto" goes by speed alone."""

import logging
import math
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from typing import Literal

from binperc.errors import BinpercError, DeviceError, TooLargeError
from binperc.operators.gpu.check import has_started_a_card, ready_card
from binperc.operators.gpu.matrix import SPARE_BYTES, matrix_bytes, require_bytes
from binperc.operators.gpu.operator import GpuOperator
from binperc.operators.gpu.runtime import Room, count_cards, room_on
from binperc.operators.gpu.runtime import use_card as use_card
from binperc.operators.operator import Operator
from binperc.operators.patterns import Patterns
from binperc.support import checks

Device = Literal["auto", "cpu", "gpu"]
DEVICES: tuple[Device, ...] = ("auto", "cpu", "gpu")

# Entries of the matrix. Loading CuPy and checking a card takes a second or two, which is what the CPU needs for a
# short search of the first size, or to verify at the last. Below the second, a launch costs what a pass does.
WORTH_STARTING, _WORTH_A_STARTED_CARD, _WORTH_STARTING_TO_VERIFY = 2**27, 2**24, 2**30

_MOST_WORKERS_ON_A_CARD = 2  # one uses it while the other's host works; more only take turns
_MATRICES_OF_A_WORKER = 3  # the whole, its undecided columns, and the next such copy while that is made
_BYTES_OF_A_PROCESS = 2**30  # what CUDA takes on a card for each process, generously

_log = logging.getLogger(__name__)


def checked_device(device: object) -> Device:
    return checks.choice("device", device, DEVICES)


def open_operator(
    patterns: Patterns, device: object, threads: int | None, check_time: Callable[[], None] | None = None
) -> Operator:
    """For a search, which gives its `check_time`, or else for exact sums alone."""
    device, for_a_search, check_time = checked_device(device), check_time is not None, check_time or (lambda: None)
    if device == "gpu":
        return GpuOperator(patterns, threads, check_time, None)
    if device == "auto" and _is_worth_a_card(patterns.shape, for_a_search):
        return GpuOperator(patterns, threads, check_time, say_why_the_cpu)
    return Operator(patterns, threads, check_time)


def _is_worth_a_card(shape: tuple[int, int], for_a_search: bool) -> bool:
    if has_started_a_card():
        return math.prod(shape) >= _WORTH_A_STARTED_CARD
    return math.prod(shape) >= (WORTH_STARTING if for_a_search else _WORTH_STARTING_TO_VERIFY)


def require_room(shape: tuple[int, int], device: str = "auto") -> None:
    """Refuse a matrix whose int8 copy would fit on no device that may be used."""
    p, n = shape
    try:
        checks.fits_in_memory(f"an instance of {p:,} × {n:,}, at a byte an entry,", p * (n + 64))
    except TooLargeError:
        with suppress(BinpercError):
            if device != "cpu" and matrix_bytes(shape) + SPARE_BYTES <= ready_card().free_bytes():
                return
        raise


def cards_for_workers(shape: tuple[int, int], device: object) -> list[int]:
    """For each worker that can search a matrix of this shape on a card while the others do, what to `use_card`.

    Every card comes once before any comes twice. It is empty if the CPU is to do the work.
    """
    if (device := checked_device(device)) == "cpu" or (device == "auto" and math.prod(shape) < WORTH_STARTING):
        return []
    try:
        rooms, size = [_room_on(number) for number in range(count_cards())], matrix_bytes(shape)
        require_bytes("the largest instance", size, max(room.free_bytes for room in rooms) - _BYTES_OF_A_PROCESS)
    except (DeviceError, TooLargeError) as error:
        if device == "gpu":
            raise
        say_why_the_cpu(str(error))
        return []
    counts = [_workers_in(room, size) for room in rooms]
    return [number for turn in range(max(counts)) for number, count in enumerate(counts) if turn < count]


def _room_on(number: int) -> Room:
    try:
        return room_on(number)
    except TooLargeError:  # so full that it can't be asked
        return Room(0, False)


def _workers_in(room: Room, size: int) -> int:
    """One that is alone needs no room for copies: without it, it reads on in the whole matrix."""
    overhead = _BYTES_OF_A_PROCESS + SPARE_BYTES
    if size + overhead > room.free_bytes:
        return 0
    side_by_side = room.free_bytes // (_MATRICES_OF_A_WORKER * size + overhead)
    return 1 if room.is_exclusive else min(max(side_by_side, 1), _MOST_WORKERS_ON_A_CARD)


@cache
def say_why_the_cpu(reason: str) -> None:
    """Once for each reason."""
    _log.warning("running on the CPU, though a GPU would be faster at this size, because %s", reason)
