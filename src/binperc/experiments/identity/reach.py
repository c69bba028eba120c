"""All that travels to the workers with a user's function: the globals, classes and modules that it leads to."""

import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from types import FunctionType, ModuleType
from typing import Any

from binperc.experiments.identity.revision import built_in_revision, digest
from binperc.support.functions import global_values
from binperc.support.users_code import is_library

# From the digest that a function's own runs have left, to the one that they began with.
_BEFORE_ITS_RUNS: dict[str, str] = {}


def reach(function: object) -> str:
    """A digest of it. Empty if the function leads to nothing but libraries."""
    found = _digest_now(function)
    return _BEFORE_ITS_RUNS.get(found, found)


@contextmanager
def own_changes_ignored(functions: Iterable[object]) -> Iterator[None]:
    """What functions do to their globals in the block is no edit: they may keep a log or a cache there."""
    before = [(function, reach(function)) for function in functions]
    try:
        yield
    finally:
        _BEFORE_ITS_RUNS.update({_digest_now(function): found for function, found in before})


def _digest_now(function: object) -> str:
    met: dict[int, Any] = {}  # holding each object keeps its id from being reused
    named: dict[tuple[int, str], tuple[str, Any]] = {}
    pending: list[tuple[str, Any]] = []

    def meet(thing: Any) -> None:
        if id(thing) not in met:
            met[id(thing)] = thing
            owner = thing.__globals__ if isinstance(thing, FunctionType) else thing
            for name, value in _named_by(thing).items():
                if (id(owner), name) not in named and not _belongs_to_a_library(value):
                    named[id(owner), name] = name, value
                    pending.append((name, value))

    digest(function, meet)
    parts = set()
    while pending:
        with suppress(RecursionError):  # then it can't be sent either, and only its behaviour is checked
            parts.add(digest(pending.pop(), meet))
    return digest(parts) if parts else ""


def _named_by(thing: Any) -> dict[str, Any]:
    """What `digest` leaves out of a function, a class or a module."""
    if not isinstance(thing, FunctionType | type | ModuleType):
        return {}
    if isinstance(thing, FunctionType):
        home = str(thing.__globals__.get("__name__"))  # a decorator may have changed its `__module__`
    else:
        home = thing.__name__ if isinstance(thing, ModuleType) else str(thing.__module__)
    if _is_ours(home):
        return {"(binperc)": built_in_revision()}
    if is_library(home):
        return {}
    if isinstance(thing, FunctionType):
        return {f"{home}.{name}": value for name, value in global_values(thing).items()}
    members = {name: _code_of(value) for name, value in vars(thing).items() if name[:2] != "__" or callable(value)}
    members = {f"{thing.__name__}.{name}": value for name, value in members.items()}
    return members | ({f"{thing.__name__}(bases)": thing.__bases__} if isinstance(thing, type) else {})


def _code_of(member: Any) -> Any:
    if isinstance(member, property):
        return member.fget, member.fset
    return member.__func__ if isinstance(member, staticmethod | classmethod) else member


def _is_ours(module: str) -> bool:
    return module.partition(".")[0] == "binperc"


def _belongs_to_a_library(value: Any) -> bool:
    """A library's module, or state of its own such as `os.environ` or the generator behind `random.random`."""
    if isinstance(value, ModuleType):
        return is_library(value.__name__) and not _is_ours(value.__name__)
    home = type(getattr(value, "__self__", value) if callable(value) else value).__module__
    if home == "builtins" or isinstance(value, type) or _is_ours(home) or not is_library(home):
        return False
    return any(value is other for other in vars(sys.modules[home]).values())
