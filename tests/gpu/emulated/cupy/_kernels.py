"""Compiling kernels as C++, and launching them. CuPy passes any arguments on as bytes; here they must match."""

import ctypes
import hashlib
import os
import re
import shlex
import subprocess
import tempfile
from collections import Counter
from pathlib import Path

import numpy as np

from . import _cards
from ._arrays import ndarray, synchronize

_KERNEL = re.compile(r'extern "C" __global__ void (\w+)\(([^)]*)\)')
_PARAMETER = re.compile(r"(?:const )?([\w ]+?)(\*)?(?: __restrict__)? (\w+)")
_TYPES = {
    "signed char": np.int8,
    "int4": np.int8,  # 16 entries
    "short": np.int16,
    "int": np.int32,
    "i64": np.int64,
    "u64": np.uint64,
    "float": np.float32,
}
_MOST_BLOCKS, _MOST_THREADS = 2**31 - 1, 1024
_OPTIONS = ["-O3", "-std=c++17", "-shared", "-fPIC", "-ffp-contract=off", "-fno-strict-aliasing"]

launches = Counter()  # by the kernel's name
_noted = set()


class CompileException(Exception):
    pass


class RawModule:
    """As CuPy's, it compiles only when a kernel is asked for."""

    def __init__(self, code):
        self._code, self._library = code, None

    def get_function(self, name):
        kernels = {kernel: _parameters(text) for kernel, text in _KERNEL.findall(self._code)}
        self._library = self._library or _compiled(self._code, kernels)
        return _Kernel(name, kernels[name], getattr(self._library, f"launch_{name}"))


def _parameters(text):
    """For each its type, a star if it is a pointer, and its name."""
    return [_PARAMETER.fullmatch(" ".join(each.split())).groups("") for each in text.split(",")]


def _compiled(code, kernels):
    text = Path(__file__).with_name("cuda.h").read_text() + code
    for kernel, parameters in kernels.items():
        declared, passed = ", ".join(map(" ".join, parameters)), ", ".join(name for _, _, name in parameters)
        text += f'\nextern "C" void launch_{kernel}(Launch shape, {declared}) {{ FOR_EACH_THREAD {kernel}({passed}); }}'
    command, folder = [*shlex.split(os.environ["CXX"]), *_OPTIONS], Path(os.environ["EMULATED_FOLDER"])
    library = folder / f"{hashlib.sha256(repr((command, text)).encode()).hexdigest()[:16]}.so"
    if not library.exists():
        with tempfile.TemporaryDirectory(dir=folder) as own:  # other workers may compile the same at the same time
            built = Path(own) / "built"
            done = subprocess.run([*command, "-x", "c++", "-", "-o", built], input=text, text=True, capture_output=True)
            if done.returncode:
                raise CompileException(done.stderr)
            built.replace(library)
    return ctypes.PyDLL(str(library))  # it keeps the GIL, since the thread's indices are global


class _Launch(ctypes.Structure):
    _fields_ = (("blocks", ctypes.c_uint), ("threads", ctypes.c_uint))


class _Kernel:
    def __init__(self, name, parameters, function):
        self._name, self._parameters, self._function = name, parameters, function

    def __call__(self, grid, block, args):
        assert type(grid) is type(block) is type(args) is tuple
        (blocks,), (threads,) = grid, block
        assert 1 <= blocks <= _MOST_BLOCKS
        assert 1 <= threads <= _MOST_THREADS
        assert len(args) == len(self._parameters), f"{self._name} takes {len(self._parameters)} arguments"
        synchronize()
        self._function(_Launch(blocks, threads), *map(_passed, self._parameters, args))
        arrays = [each for each in args if isinstance(each, ndarray)]
        assert all(each._allocation.is_within_bounds() for each in arrays), f"{self._name} wrote outside an array"
        launches[self._name] += 1
        _note_the_card()


def _passed(parameter, value):
    kind, is_pointer, name = parameter
    if not is_pointer:
        assert type(value) is _TYPES[kind], f"{name} must be {kind}"
        return np.ctypeslib.as_ctypes_type(_TYPES[kind])(value)
    assert isinstance(value, ndarray), f"{name} must be on the card"
    assert value._allocation.block.card == _cards.current(), f"{name} is on another card"
    assert value.dtype == _TYPES[kind], f"{name} must be of {kind}"
    assert kind != "int4" or value._values.ctypes.data % 16 == 0, f"{name} must be aligned"
    return ctypes.c_void_p(value._values.ctypes.data)


def _note_the_card():
    if (card := _cards.current_installed()) not in _noted:
        _noted.add(card)
        with (Path(os.environ["EMULATED_FOLDER"]) / "used").open("a") as file:
            file.write(f"{os.getpid()} {card}\n")
