"""All that Numba turns into a function's machine code: its own code, and the constants and helpers that it names."""

import hashlib
import sys
from types import CodeType, FunctionType, ModuleType
from typing import Any

import numpy as np
from numba.extending import is_jitted

from binperc.support.functions import closure_values, global_values, names_in

_LIBRARIES = {"llvmlite", "numba", "numpy", *sys.stdlib_module_names}  # their versions stand for their code


def compiled_in(function: Any) -> str:
    """A digest of it, the same in every process. It is taken from memory: the files may have changed since import."""
    walk = _Walk()
    return hashlib.sha256(walk.of_function(function).encode()).hexdigest()


class _Walk:
    def __init__(self) -> None:
        self._met: set[int] = set()

    def _is_new(self, thing: object) -> bool:
        is_new = id(thing) not in self._met
        self._met.add(id(thing))
        return is_new

    def of_function(self, function: FunctionType) -> str:
        if not self._is_new(function):
            return function.__qualname__
        parts = function.__code__, function.__defaults__, closure_values(function), global_values(function)
        return self._of(parts, names_in(function.__code__))

    def _of(self, thing: Any, names: set[str]) -> str:
        """`names` are those that the code at hand could look up in a module."""
        if thing is None or isinstance(thing, int | float | complex | str | bytes | np.generic | np.dtype):
            return repr(thing)
        if isinstance(thing, tuple | list):
            return f"{type(thing).__name__}({','.join(self._of(item, names) for item in thing)})"
        if isinstance(thing, set | frozenset):
            return repr(sorted(self._of(item, names) for item in thing))
        if isinstance(thing, dict):
            return self._of(list(thing.items()), names)
        if isinstance(thing, np.ndarray):
            return f"{thing.dtype}{thing.shape}{hashlib.sha256(thing.tobytes()).hexdigest()}"
        if isinstance(thing, CodeType):
            return self._of((thing.co_code, thing.co_consts, thing.co_names), names)
        if is_jitted(thing):
            return self._of(thing.targetoptions, names) + self.of_function(thing.py_func)
        home = thing.__name__ if isinstance(thing, ModuleType) else getattr(thing, "__module__", None)
        name = str(getattr(thing, "__name__", type(thing).__name__))
        if str(home).partition(".")[0] in _LIBRARIES:
            return name
        if isinstance(thing, ModuleType):
            used = {key: value for key, value in vars(thing).items() if key in names}
            return self._of(used, names - {key for key, value in used.items() if isinstance(value, ModuleType)})
        if isinstance(thing, FunctionType):
            # It is plain Python, so an `overload` gives it its body, and that may use anything in its module.
            return self.of_function(thing) + self._of_members(thing.__globals__, thing.__globals__, names)
        if isinstance(thing, type):
            return name + self._of_members(thing, dict(vars(thing)), names)
        return name + self._of(getattr(thing, "__wrapped__", None), names)

    def _of_members(self, owner: object, members: dict[str, Any], names: set[str]) -> str:
        if not self._is_new(owner):
            return ""
        return self._of({key: value for key, value in members.items() if key[:2] != "__" or callable(value)}, names)
