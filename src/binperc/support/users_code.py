"""Telling users' code from installed libraries: to describe it, to send it to workers, and to say where it raised."""

import functools
import importlib.metadata
import re
import site
import sys
import sysconfig
import threading
import traceback
from contextlib import suppress
from pathlib import Path
from types import ModuleType

import cloudpickle

_INSTALLED = (
    Path(__file__).parents[1],
    *map(Path, (sysconfig.get_path("stdlib"), *site.getsitepackages(), site.getusersitepackages())),
)
_LONGEST_MESSAGE = 1000
_REGISTRY_LOCK = threading.Lock()  # cloudpickle has one registry for all threads


def pickled_with_its_modules(thing: object) -> bytes:
    """The user's modules that it refers to go by value, so that workers need no copy of them, and run no stale one."""
    with _REGISTRY_LOCK:
        registered = cloudpickle.list_registry_pickle_by_value()
        modules = [m for name, m in list(sys.modules.items()) if name not in registered and _is_users_module(name, m)]
        for module in modules:
            cloudpickle.register_pickle_by_value(module)
        try:
            return bytes(cloudpickle.dumps(thing))
        finally:
            for module in modules:
                cloudpickle.unregister_pickle_by_value(module)


def _is_users_module(name: str, module: object) -> bool:
    if type(module) is not ModuleType or name == "__main__" or module.__name__ != name:
        return False
    if file := vars(module).get("__file__"):
        return str(file).endswith(".py") and _is_users_path(file)
    folders = list(vars(module).get("__path__", ()))  # a namespace package has no file
    return bool(folders) and all(map(_is_users_path, folders))


def is_library(module: str) -> bool:
    return module != "__main__" and module in sys.modules and not _is_users_module(module, sys.modules[module])


def is_library_wrapper(thing: object) -> bool:
    """Such as a function that Numba compiles or that has a cache. Its own state is bookkeeping, and no argument."""
    return is_library(type(thing).__module__) and "__wrapped__" in getattr(thing, "__dict__", ())


def _is_users_path(name: str) -> bool:
    path = Path(name)
    if {"site-packages", "dist-packages"} & set(path.parts) or any(map(path.is_relative_to, _INSTALLED)):
        return False
    for part in path, *path.parents:
        with suppress(OSError):
            if part.name in _installed_in(part.parent, part.parent.stat().st_mtime_ns):
                return False
    return True


@functools.cache
def _installed_in(folder: Path, changed_at: int) -> frozenset[str]:
    """The packages that an installer has put there, as `pip install --target` does. An editable one is not listed."""
    records = (importlib.metadata.Distribution.at(path).read_text("RECORD") for path in folder.glob("*.dist-info"))
    return frozenset(re.split("[/,]", line)[0] for record in records for line in (record or "").splitlines())


def what_and_where(error: BaseException) -> str:
    """One line: the exception, and the last line of the user's code that it came through, or else where it arose."""
    frames = traceback.extract_tb(error.__traceback__)
    frame = ([frame for frame in frames if _is_users_path(frame.filename)] or frames)[-1]
    what = " ".join(f"{type(error).__name__}: {error}".split())[:_LONGEST_MESSAGE]
    return f"{what} ({Path(frame.filename).name}, line {frame.lineno}, in {frame.name})".encode(
        errors="replace"
    ).decode()
