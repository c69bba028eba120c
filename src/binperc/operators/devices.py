"""Which device an operator runs on. That changes no result, so "auto" goes by speed alone."""

import logging
import math
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from typing import Literal

from binperc.errors import BinpercError, DeviceError, TooLargeError
from binperc.operators.gpu.card import Card, current_card
from binperc.operators.gpu.check import checked_card
from binperc.operators.gpu.matrix import bytes_on_a_card
from binperc.operators.gpu.operator import GpuOperator
from binperc.operators.operator import Operator
from binperc.operators.patterns import Patterns
from binperc.support import checks

Device = Literal["auto", "cpu", "gpu"]
DEVICES: tuple[Device, ...] = ("auto", "cpu", "gpu")

# Entries of the matrix. Loading CuPy and checking a card takes a second or two, which is what the CPU needs for a
# short search of the first size, or to verify at the last. Below the second, a launch costs what a pass does.
WORTH_STARTING, _WORTH_A_STARTED_CARD, _WORTH_STARTING_TO_VERIFY = 2**27, 2**24, 2**30

_log = logging.getLogger(__name__)


def checked_device(device: object) -> Device:
    return checks.choice("device", device, DEVICES)


def open_operator(
    patterns: Patterns, device: object, threads: int | None, check_time: Callable[[], None] | None = None
) -> Operator:
    """For a search, which gives its `check_time`, or else for exact sums alone."""
    device, for_a_search, check_time = checked_device(device), check_time is not None, check_time or (lambda: None)

    def give_way(error: BinpercError) -> None:
        if device == "gpu":
            raise error
        say_why_the_cpu(str(error))

    if device == "gpu" or (device == "auto" and _is_worth_a_card(patterns, for_a_search)):
        try:
            card = ready_card()
        except (DeviceError, TooLargeError) as error:
            give_way(error)
        else:
            return GpuOperator(patterns, threads, check_time, card, give_way)
    return Operator(patterns, threads, check_time)


def require_room(shape: tuple[int, int], device: str = "auto") -> None:
    """Refuse a matrix whose int8 copy would fit on no device that may be used."""
    p, n = shape
    try:
        checks.fits_in_memory(f"an instance of {p:,} × {n:,}, at a byte an entry,", p * (n + 64))
    except TooLargeError:
        with suppress(BinpercError):
            if device != "cpu" and bytes_on_a_card(shape) <= ready_card().free_bytes():
                return
        raise


def ready_card() -> Card:
    """This process's, with its kernels checked."""
    return checked_card(current_card())


def _is_worth_a_card(patterns: Patterns, for_a_search: bool) -> bool:
    if not (for_a_search or patterns.is_redrawn):  # the CPU sums stored entries
        return False
    if checked_card.cache_info().currsize:
        return math.prod(patterns.shape) >= _WORTH_A_STARTED_CARD
    return math.prod(patterns.shape) >= (WORTH_STARTING if for_a_search else _WORTH_STARTING_TO_VERIFY)


@cache
def say_why_the_cpu(reason: str) -> None:
    """Once for each reason."""
    _log.warning("running on the CPU, though a GPU would be faster at this size, because %s", reason)
