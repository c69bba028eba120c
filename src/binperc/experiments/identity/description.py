"""What a solver or a function for patterns is, as the store records it: a name, settings and a revision."""

import dataclasses
import functools
import inspect
import json
from collections.abc import Callable
from types import FunctionType, MethodType
from typing import Any, NamedTuple, cast

import numpy as np

from binperc.experiments.identity.reach import reach
from binperc.experiments.identity.revision import built_in_revision, digest
from binperc.experiments.identity.rounding import as_typed
from binperc.solvers.function import FunctionSolver
from binperc.solvers.run import Solver
from binperc.support.functions import closure_values
from binperc.support.users_code import is_library, is_library_wrapper

_SET_BY_THE_SWEEP = ("seed", "max_iterations")
_JOINT = "+"  # in a revision, between the digests of a function and of what it uses
_LONGEST_SHOWN = 8  # items of a tuple or list that is written out; a longer one is a digest


class Description(NamedTuple):
    name: str
    settings: str  # JSON
    revision: str
    is_complete: bool  # false if an edit could leave it the same, so that behaviour has to be checked
    fingerprint: str  # all that can be seen of it, whatever revision it states

    @property
    def as_patterns(self) -> str:
        """For the column `patterns`, which alone has to tell one ensemble from another."""
        return f"{self.name}@{digest((self.settings, self.revision))[:8]}"


def describe(solver: Solver, name: str | None = None) -> Description:
    if isinstance(solver, FunctionSolver):
        return describe_function(solver.function, name)
    fields = dataclasses.fields(solver)  # type: ignore[arg-type]
    settings = {field.name: getattr(solver, field.name) for field in fields}
    changed = {field.name: settings[field.name] for field in fields if settings[field.name] != field.default}
    name = name or _as_call(type(solver).__name__, changed)
    is_built_in = is_library(type(solver).__module__)  # and not a user's subclass of one
    revision = built_in_revision() if is_built_in else reach(solver)
    return Description(name, _json(settings), revision, is_complete=is_built_in, fingerprint=revision)


def own_part(revision: str) -> str:
    """Of a function's revision: what stays if only the things that it uses change."""
    return revision.partition(_JOINT)[0]


def describe_function(function: Callable[..., Any], name: str | None = None) -> Description:
    """A stated `revision` stands for the code and all that it uses. The arguments tell functions apart in any case."""
    layers = _layers(function)
    partials = [layer for layer in layers if isinstance(layer, functools.partial)]
    given = {key: value for layer in reversed(partials) for key, value in layer.keywords.items()}
    parameters = inspect.signature(function).parameters.values()
    defaults = {p.name: p.default for p in parameters if p.default is not p.empty and p.default is not None}
    settings = {key: _shown(value) for key, value in (defaults | given).items() if key not in _SET_BY_THE_SWEEP}
    core = layers[len(partials)] if layers[: len(partials)] == partials else function
    name = name or _as_call(getattr(core, "__name__", type(core).__name__), settings if given else {})

    held = tuple(value for layer in layers for value in _held(layer) if all(value is not other for other in layers))
    fingerprint = digest((*map(_source, layers), *sorted(settings.items()), held))
    stated = next((layer.revision for layer in layers if getattr(layer, "revision", None) is not None), None)
    if stated is None:
        revision = f"{fingerprint}{_JOINT}{reach(function)[:8]}".removesuffix(_JOINT)
        return Description(name, _json(settings), revision, is_complete=False, fingerprint=revision)
    if held:
        settings["(state)"] = digest(held)
    return Description(name, _json(settings), str(stated), is_complete=True, fingerprint=fingerprint)


def _layers(function: Any) -> list[Any]:
    """The callable, and in turn what it wraps: through partials, methods and decorators."""
    if isinstance(function, functools.partial):
        return [function, *_layers(function.func)]
    if isinstance(function, MethodType):
        return [function, function.__self__, *_layers(function.__func__)]
    wrapped = getattr(function, "__dict__", {}).get("__wrapped__")
    return [function] if wrapped is None else [function, *_layers(wrapped)]


def _held(layer: Any) -> list[Any]:
    """The arguments that have no keyword: a partial's, a closure's values, or an object's state."""
    if isinstance(layer, functools.partial):
        return list(layer.args)
    if isinstance(layer, FunctionType):
        return closure_values(layer)
    is_stateless = getattr(layer, "__dict__", None) == {} and not hasattr(layer, "__slots__")
    if is_stateless or isinstance(layer, MethodType) or is_library_wrapper(layer):
        return []
    return [digest(layer)]


def _source(layer: Any) -> tuple[Any, ...]:
    """A function's code and attributes, or the code of an object's methods."""
    if isinstance(layer, FunctionType):
        return layer.__module__, layer.__code__, *(item for item in vars(layer).items() if item[0] != "__wrapped__")
    members = [member for base in type(layer).__mro__ for member in vars(base).values()]
    return type(layer).__module__, *(member.__code__ for member in members if isinstance(member, FunctionType))


def _shown(value: Any) -> Any:
    """An argument as JSON can hold it: itself if it is short and plain, or else its digest."""
    if isinstance(value, float | np.floating):
        return as_typed(cast("float", value))
    if isinstance(value, np.generic):
        value = value.item()
    if value is None or isinstance(value, int | str):
        return value
    if type(value) in (tuple, list) and len(value) <= _LONGEST_SHOWN:
        return type(value)(map(_shown, value))
    return f"{getattr(value, '__name__', type(value).__name__)}#{digest(value)[:8]}"


def _as_call(name: str, settings: dict[str, Any]) -> str:
    return f"{name}({', '.join(f'{key}={value}' for key, value in settings.items())})" if settings else name


def _json(settings: dict[str, Any]) -> str:
    return json.dumps(settings, sort_keys=True)
