"""Loading CuPy, finding the cards, and turning CuPy's errors into ours."""

import importlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any, NamedTuple

from binperc.errors import DeviceError, TooLargeError

# Drawing a planted instance may use a card, and takes no `device`.
AVOID_THE_CARD = "use the device 'cpu', or hide the GPU with CUDA_VISIBLE_DEVICES=-1"

_OUT_OF_MEMORY = 2  # the status of CUDA's runtime, and of its driver

_assigned: int | None = None


class Description(NamedTuple):
    identity: str  # the same in every process of this machine
    total_bytes: int
    is_exclusive: bool  # whether only one process at a time may use the card


def load_cupy() -> Any:
    try:
        return importlib.import_module("cupy")
    except Exception as error:  # a broken installation raises all kinds
        is_missing = isinstance(error, ModuleNotFoundError) and error.name == "cupy"
        cause = "is not installed" if is_missing else f"can't be loaded ({_first_line(error.__cause__ or error)})"
        raise DeviceError(f"CuPy {cause}: for an NVIDIA GPU, pip install 'binperc[gpu]'") from None


def count_cards() -> int:
    """Those that this process may use. Without one, it raises."""
    cupy = load_cupy()
    try:
        if count := int(cupy.cuda.runtime.getDeviceCount()):
            return count
        cause = "CUDA lists none"
    except RuntimeError as error:
        cause = _first_line(error)
    raise DeviceError(f"no NVIDIA GPU was found ({cause}): see whether nvidia-smi shows one, and CUDA_VISIBLE_DEVICES")


def use_card(number: int) -> None:
    """For a worker: all its threads take this card, counted round those that it sees. It doesn't load CuPy."""
    global _assigned
    _assigned = number


def current_card() -> int:
    """The first, unless `use_card` or the user, through CuPy, has chosen another."""
    count, cupy = count_cards(), load_cupy()
    with as_our_errors(cupy):
        if _assigned is not None:  # for good: to switch back to the first would take some of its memory
            cupy.cuda.runtime.setDevice(_assigned % count)
        return int(cupy.cuda.runtime.getDevice())


def describe_card(number: int) -> Description:
    """It takes none of the card's memory."""
    cupy = load_cupy()
    runtime = cupy.cuda.runtime
    with as_our_errors(cupy):
        known = runtime.getDeviceProperties(number)
        mode = runtime.deviceGetAttribute(runtime.cudaDevAttrComputeMode, number)
    # CuPy reads the 16 bytes of the UUID as a string, so it may give fewer or more.
    return Description(f"{known['pciBusID']}-{known['uuid'][:16].hex()}", int(known["totalGlobalMem"]), bool(mode))


def free_bytes_on(number: int) -> int:
    cupy = load_cupy()
    with as_our_errors(cupy), switched_to(cupy, number):
        return int(cupy.cuda.runtime.memGetInfo()[0])


@contextmanager
def switched_to(cupy: Any, number: int) -> Iterator[None]:
    """As `with Device(number)`, but the way back can't fail."""
    runtime = cupy.cuda.runtime
    before = runtime.getDevice()
    runtime.setDevice(number)
    try:
        yield
    finally:
        with suppress(RuntimeError):  # another program may have filled that card
            runtime.setDevice(before)


@contextmanager
def as_our_errors(cupy: Any) -> Iterator[None]:
    try:
        yield
    except (cupy.cuda.memory.OutOfMemoryError, cupy.cuda.compiler.CompileException, RuntimeError, OSError) as error:
        cause = _first_line(error)
        if isinstance(error, MemoryError) or getattr(error, "status", None) == _OUT_OF_MEMORY:
            raise memory_is_full(cause) from None
        raise DeviceError(f"the GPU failed ({cause}): {AVOID_THE_CARD}") from error


def memory_is_full(detail: str) -> TooLargeError:
    return TooLargeError(f"the GPU's memory is full ({detail}): free some, or use the device 'cpu'")


def _first_line(error: BaseException) -> str:
    return str(error).strip().partition("\n")[0] or type(error).__name__
