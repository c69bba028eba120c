"""Which device an operator runs on. That changes no result, so "auto" goes by speed alone."""

import logging
import math
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import cache
from typing import Literal

from binperc.errors import BinpercError, DeviceError, TooLargeError
from binperc.operators.gpu.check import has_started_a_card, ready_card
from binperc.operators.gpu.matrix import SPARE_BYTES, matrix_bytes
from binperc.operators.gpu.operator import GpuOperator
from binperc.operators.gpu.runtime import use_card as use_card
from binperc.operators.gpu.sharing import MOST_WORKERS_ON_A_CARD, share_cards, take_own_card
from binperc.operators.operator import Operator
from binperc.operators.patterns import Patterns
from binperc.support import checks

Device = Literal["auto", "cpu", "gpu"]
DEVICES: tuple[Device, ...] = ("auto", "cpu", "gpu")

# Entries of the matrix. Loading CuPy and checking a card takes a second or two, which is what the CPU needs for a
# short search of the first size, or to verify at the last. Below the second, a launch costs what a pass does.
_WORTH_STARTING, _WORTH_A_STARTED_CARD, _WORTH_STARTING_TO_VERIFY = 2**27, 2**24, 2**30

_threads_turn = threading.Lock()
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
    return math.prod(shape) >= (_WORTH_STARTING if for_a_search else _WORTH_STARTING_TO_VERIFY)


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


def wants_a_card(shape: tuple[int, int], device: object) -> bool:
    """Whether a worker's search of such a matrix should have one."""
    return (device := checked_device(device)) == "gpu" or (device == "auto" and math.prod(shape) >= _WORTH_STARTING)


def cards_for_workers(shape: tuple[int, int], device: object) -> list[int]:
    """For each local worker that can search a matrix of this shape on a card while the others do, what to `use_card`.

    It is empty if the CPU is to do the work.
    """
    if wants_a_card(shape, device):
        with _or_the_cpu(device):
            return share_cards(shape)
    return []


@contextmanager
def on_own_card(shape: tuple[int, int], device: object) -> Iterator[Device]:
    """For a run on a cluster's worker, with the sweep's largest shape: the device on which to draw and search.

    The workers of a machine spread over the cards that they see, and the threads of one worker take turns.
    """
    if wants_a_card(shape, device):
        with _threads_turn:
            has_a_card = False
            with _or_the_cpu(device):
                take_own_card(shape, MOST_WORKERS_ON_A_CARD if device == "auto" else math.inf)
                has_a_card = True
            if has_a_card:
                yield checked_device(device)
                return
    yield "cpu"


@contextmanager
def _or_the_cpu(device: object) -> Iterator[None]:
    try:
        yield
    except (DeviceError, TooLargeError) as error:
        if device == "gpu":
            raise
        say_why_the_cpu(str(error))


@cache
def say_why_the_cpu(reason: str) -> None:
    """Once for each reason."""
    _log.warning("running on the CPU, though a GPU would be faster at this size, because %s", reason)
