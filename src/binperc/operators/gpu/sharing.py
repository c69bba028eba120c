"""Which card each worker of a sweep takes, so that their matrices fit side by side."""

import itertools
import os
import sys
import tempfile
from functools import cache
from pathlib import Path

from binperc.errors import DeviceError, TooLargeError
from binperc.operators.gpu.matrix import SPARE_BYTES, matrix_bytes, require_bytes
from binperc.operators.gpu.runtime import count_cards, describe_card, free_bytes_on, use_card

MOST_WORKERS_ON_A_CARD = 2  # one uses it while the other's host works; more only take turns
_MATRICES_OF_A_WORKER = 3  # the whole, its undecided columns, and the next such copy while that is made
_BYTES_OF_A_PROCESS = 2**30  # what CUDA takes on a card for each process, generously


def share_cards(shape: tuple[int, int]) -> list[int]:
    """For workers that this process starts: a card's number for each that fits. All come once before any twice."""
    size, free = matrix_bytes(shape), [_free_bytes(number) for number in range(count_cards())]
    _require_room(size, max(free))
    counts = [min(_workers_in(number, room, size), MOST_WORKERS_ON_A_CARD) for number, room in enumerate(free)]
    return [number for turn in range(max(counts)) for number, count in enumerate(counts) if turn < count]


def take_own_card(shape: tuple[int, int], most_workers: float) -> None:
    """For a worker that others have started. It raises if the card that falls to it has too many workers already."""
    (number, others), size = _claim(), matrix_bytes(shape)
    total = describe_card(number).total_bytes  # what is free depends on where the others are in their runs
    _require_room(size, total)
    if others >= (count := min(_workers_in(number, total, size), most_workers)):
        raise DeviceError(
            f"this is worker {others + 1} on a GPU that serves {count} at this size: start fewer workers on a machine"
        )
    use_card(number)


def _free_bytes(number: int) -> int:
    if (card := describe_card(number)).is_exclusive:  # to ask takes hold of the card, and would keep its worker off
        return card.total_bytes
    try:
        return free_bytes_on(number)
    except TooLargeError:  # so full that it can't be asked
        return 0


def _require_room(size: int, room: int) -> None:
    require_bytes("the largest instance", size, room - _BYTES_OF_A_PROCESS)


def _workers_in(number: int, room: int, size: int) -> int:
    """One that is alone needs no room for copies: without it, it reads on in the whole matrix."""
    overhead = _BYTES_OF_A_PROCESS + SPARE_BYTES
    if size + overhead > room:
        return 0
    return 1 if describe_card(number).is_exclusive else max(room // (_MATRICES_OF_A_WORKER * size + overhead), 1)


@cache
def _claim() -> tuple[int, int]:
    """The card with the fewest workers, and how many came before this one.

    Each worker holds the lock of one file until it ends. The file is named by the card itself, since a card's number
    differs between workers that see different ones.
    """
    names = [describe_card(number).identity for number in range(count_cards())]
    folder = Path(tempfile.gettempdir()) / f"binperc-cards-{'' if sys.platform == 'win32' else os.getuid()}"
    places = ((number, others) for others in itertools.count() for number in range(len(names)))
    try:
        folder.mkdir(mode=0o700, exist_ok=True)
        return next((number, others) for number, others in places if _lock(folder / f"{names[number]}-{others}"))
    except OSError as error:
        raise DeviceError(f"workers share the GPUs through files in {folder}, but {error}: set TMPDIR") from None


def _lock(path: Path) -> bool:
    """For the life of this process, unless another has it."""
    file = os.open(path, os.O_RDWR | os.O_CREAT, 0o600)
    try:
        if sys.platform == "win32":
            import msvcrt

            msvcrt.locking(file, msvcrt.LK_NBLCK, 1)
        else:
            import fcntl

            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except (BlockingIOError, PermissionError):
        os.close(file)
        return False
    return True
