"""Digests of code and values: the revision of the built-in solvers, and the parts of a user's."""

import functools
import hashlib
from collections.abc import Callable
from pathlib import Path, PurePath
from types import CodeType, FunctionType, ModuleType
from typing import Any

import numpy as np

from binperc.support.functions import closure_values
from binperc.support.users_code import is_library_wrapper

_PACKAGE = Path(__file__).parents[2]


@functools.cache
def built_in_revision() -> str:
    return source_revision(_PACKAGE)


def source_revision(package: Path) -> str:
    """Of all the code that decides a run: the solvers, and all that they import."""
    folders = "solvers", "model", "operators", "support"
    files = [file for folder in folders for kind in ("*.py", "*.cu") for file in (package / folder).rglob(kind)]
    names = sorted(file.relative_to(package).as_posix() for file in files)
    return _hash("".join(f"{name}\0{(package / name).read_text('utf-8')}\0" for name in names))


def digest(value: Any, meet: Callable[[Any], None] = lambda _: None) -> str:
    """The same for equal values in any process, which the hash of a pickle is not.

    A function counts by its compiled source, which has no comments or line numbers and needs no file, and by the
    values that it holds. The globals that it names are not followed, but `meet` is shown each object on the way.
    """
    met: dict[int, tuple[int, Any]] = {}  # holding each object keeps its id from being reused

    def text(thing: Any) -> str:
        if thing is None or isinstance(thing, int | float | complex | str | bytes | range | PurePath | np.generic):
            return repr(thing)
        if isinstance(thing, tuple):
            return f"({','.join(map(text, thing))})"
        if isinstance(thing, set | frozenset):
            return f"{{{','.join(sorted(map(text, thing)))}}}"
        if id(thing) in met:
            return f"#{met[id(thing)][0]}"
        met[id(thing)] = len(met), thing
        meet(thing)
        meet(type(thing))
        return f"{type(thing).__name__}:{_hash(text(_contents(thing)))}"

    return _hash(text(value))


def _contents(thing: Any) -> tuple[Any, ...]:
    if isinstance(thing, list):
        return tuple(thing)
    if isinstance(thing, dict):
        return tuple(thing.items())
    if isinstance(thing, np.ndarray):
        return (thing.tolist(),) if thing.dtype.hasobject else (thing.shape, thing.dtype.str, _hash(thing.tobytes()))
    if isinstance(thing, CodeType):
        return thing.co_code, thing.co_consts, thing.co_names, thing.co_varnames
    if isinstance(thing, FunctionType):
        values = thing.__defaults__, thing.__kwdefaults__, vars(thing), *closure_values(thing)
        return thing.__module__, thing.__code__, values
    if isinstance(thing, ModuleType | type):
        return (thing.__name__,)
    if is_library_wrapper(thing):
        return (thing.__wrapped__,)
    try:
        recipe = thing.__reduce_ex__(4)  # what a pickle would save
    except Exception:  # a lock or an open file, which says nothing about a solver
        return ()
    if isinstance(recipe, str):
        return (recipe,)
    arguments_and_state, items = recipe[1:3], recipe[3:5]
    return *arguments_and_state, *(tuple(part or ()) for part in items)


def _hash(text: str | bytes) -> str:
    return hashlib.sha256(text.encode(errors="replace") if isinstance(text, str) else text).hexdigest()[:16]
