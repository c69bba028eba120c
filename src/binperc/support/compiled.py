"""Compiling hot loops with Numba, and keeping the machine code on disk.

Numba's cache notices edits in a function's own file only. And it lists its numbered files in an index, without a
lock, so two processes that write at once can leave the index pointing to the other's code. So each piece of machine
code gets a cache folder of its own, named by the processor and by a digest of all that went into it.
"""

import functools
import hashlib
import inspect
import os
import shutil
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, ParamSpec, TypeVar, cast

import llvmlite.binding
import numba
import numpy as np

from binperc.errors import BinpercError
from binperc.support.compiled_in import compiled_in
from binperc.support.interrupts import surely_interruptible

_Arguments = ParamSpec("_Arguments")
_Result = TypeVar("_Result")
_Function = Callable[_Arguments, _Result]

_SECONDS_KEPT = 30 * 24 * 3600  # unused; compiling again after a month costs only seconds
_SETTINGS = ("CPU_NAME", "CPU_FEATURES", "ENABLE_AVX", "BOUNDSCHECK", "OPT")  # those of Numba's that change the code
_ONE_AT_A_TIME = threading.RLock()  # Numba has one setting for the folder
_REORDERING = {"reassoc", "contract", "nsz"}
_SECONDS_OF_EACH: list[float] = []


def compiled(function: _Function[_Arguments, _Result]) -> _Function[_Arguments, _Result]:
    """Compile on first call, without the GIL."""
    return _compiled(function, fastmath=False)


def compiled_sums(function: _Function[_Arguments, _Result]) -> _Function[_Arguments, _Result]:
    """As `compiled`, but floating-point sums may be reordered, which lets them use vector instructions."""
    return _compiled(function, fastmath=_REORDERING)


def compiled_step(function: _Function[_Arguments, _Result], *, sums: bool = True) -> _Function[_Arguments, _Result]:
    """As `compiled_sums` or `compiled`, for what every iteration calls: its arguments' types must never change.

    It saves the microseconds that it takes to tell them.
    """
    return _compiled(function, fastmath=sums and _REORDERING, has_one_type=True)


def inlined(function: _Function[_Arguments, _Result]) -> _Function[_Arguments, _Result]:
    """A helper for compiled functions."""
    return cast("_Function[_Arguments, _Result]", numba.njit(inline="always", error_model="numpy")(function))


def seconds_of_compiling() -> float:
    """In this process so far, with those of loading from the cache."""
    return sum(_SECONDS_OF_EACH)


def _compiled(
    function: _Function[_Arguments, _Result], fastmath: bool | set[str], has_one_type: bool = False
) -> _Function[_Arguments, _Result]:
    options = {"nogil": True, "error_model": "numpy", "fastmath": fastmath}
    parameters = inspect.signature(function)
    count = len(parameters.parameters)
    by_kinds: dict[tuple[object, ...], Callable[..., _Result]] = {}

    @functools.wraps(function)
    def call(*args: Any, **kwargs: Any) -> _Result:
        if kwargs or len(args) != count:
            bound = parameters.bind(*args, **kwargs)
            bound.apply_defaults()
            args = bound.args
        if (machine_code := by_kinds.get(kinds := () if has_one_type else _kinds(args))) is None:
            with _ONE_AT_A_TIME, surely_interruptible():  # the compiler's callbacks swallow exceptions
                if kinds not in by_kinds:
                    began = time.perf_counter()
                    by_kinds[kinds] = _load_or_compile(function, tuple(map(numba.typeof, args)), options)
                    _SECONDS_OF_EACH.append(time.perf_counter() - began)
            machine_code = by_kinds[kinds]
        try:
            return machine_code(*args)
        except SystemError as error:
            # Numba runs Python code to return an array. If Ctrl-C lands there, it comes out as the cause of this.
            cause: BaseException | None = error
            while isinstance(cause, SystemError):
                cause = cause.__cause__
            if cause is None:
                raise
            raise cause from None

    return call


def _kinds(values: tuple[Any, ...]) -> tuple[object, ...]:
    """What Numba's types tell apart. `numba.typeof` is too slow to ask at every call.

    A single column is in both C and Fortran order, and Numba takes it as C: `fnc` is Fortran and not C.
    """
    return tuple(
        [
            (value.dtype, value.ndim, (flags := value.flags).c_contiguous, flags.fnc, flags.writeable)
            if type(value) is np.ndarray
            else (type(value), _kinds(value))
            if isinstance(value, tuple)
            else type(value)
            for value in values
        ]
    )


def _load_or_compile(function: Any, types: tuple[Any, ...], options: dict[str, Any]) -> Any:
    if numba.config.DISABLE_JIT:
        raise BinpercError("binperc's loops only run compiled, and NUMBA_DISABLE_JIT is set: unset it")
    if (folder := _folder(function, types, options)) and (dispatcher := _cached_in(folder, function, options)):
        try:
            dispatcher.compile(types)
        except Exception:  # the cache only saves time, so a damaged file or a full disk is no failure
            shutil.rmtree(folder, ignore_errors=True)
        if dispatcher.signatures:
            return dispatcher
    dispatcher = numba.njit(**options)(function)
    dispatcher.compile(types)
    return dispatcher


def _folder(function: Any, types: tuple[Any, ...], options: dict[str, Any]) -> Path | None:
    """It lies where Numba would keep the function, by the user's settings. None if there is no such place."""
    try:
        usual = Path(numba.njit(cache=True)(function).stats.cache_path)
    except RuntimeError:
        return None
    flags = sorted(options["fastmath"] or ())
    fields = [getattr(kind, "fields", None) for kind in types]  # a named tuple's type doesn't print their names
    recipe = compiled_in(function), function.__qualname__, types, fields, flags, _toolchain()
    digest = hashlib.sha256(repr(recipe).encode()).hexdigest()[:20]
    folder = usual / "binperc-compiled" / f"{llvmlite.binding.get_host_cpu_name()}-{digest}"
    try:
        os.utime(folder)
    except OSError:
        _remove_unused(folder.parent)
    return folder


def _toolchain() -> tuple[Any, ...]:
    features = None
    with suppress(RuntimeError):  # LLVM can't tell on every system
        features = llvmlite.binding.get_host_cpu_features().flatten()
    settings = [getattr(numba.config, name) for name in _SETTINGS]
    return features, settings, sys.version, numba.__version__, llvmlite.__version__, np.__version__


def _remove_unused(parent: Path) -> None:
    with suppress(OSError):
        for folder in parent.iterdir():
            if folder.stat().st_mtime < time.time() - _SECONDS_KEPT:
                shutil.rmtree(folder, ignore_errors=True)


def _cached_in(folder: Path, function: Any, options: dict[str, Any]) -> Any:
    """None if Numba would use another folder, as it does when this one can't be written."""
    users_setting, numba.config.CACHE_DIR = numba.config.CACHE_DIR, str(folder)
    try:
        dispatcher = numba.njit(cache=True, **options)(function)
    except RuntimeError:
        return None
    finally:
        numba.config.CACHE_DIR = users_setting
    return dispatcher if Path(dispatcher.stats.cache_path).is_relative_to(folder) else None
