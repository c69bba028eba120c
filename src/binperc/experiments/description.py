"""What a solver is, as the store records it: a name, settings and a revision."""

import dataclasses
import functools
import inspect
import json
from types import ModuleType
from typing import Any, NamedTuple

import cloudpickle

from binperc.errors import InputError
from binperc.experiments.revision import Walk, built_in_revision, digest
from binperc.solvers.function import FunctionSolver
from binperc.solvers.run import Solver


class Described(NamedTuple):
    solver: Solver
    name: str
    settings: str  # JSON
    revision: str
    modules: tuple[ModuleType, ...] = ()  # the user's own, which travel to the workers with the solver

    def pickled(self) -> bytes:
        """By value, so that the workers run the very code that the revision describes."""
        fresh = [m for m in self.modules if m.__name__ not in cloudpickle.list_registry_pickle_by_value()]
        try:
            for module in fresh:
                cloudpickle.register_pickle_by_value(module)
            return bytes(cloudpickle.dumps(self.solver))
        except Exception as error:
            raise InputError(f"the solver {self.name} can't be sent to workers ({error}): give workers=0") from None
        finally:
            for module in fresh:
                cloudpickle.unregister_pickle_by_value(module)


def describe(solver: Solver, name: str | None = None) -> Described:
    if not isinstance(solver, FunctionSolver):
        fields = dataclasses.fields(solver)  # type: ignore[arg-type]
        settings = {field.name: getattr(solver, field.name) for field in fields}
        changed = {field.name: settings[field.name] for field in fields if settings[field.name] != field.default}
        return Described(solver, name or _call(type(solver).__name__, changed), _json(settings), built_in_revision())
    function, given = solver.function, dict[str, Any]()
    while isinstance(function, functools.partial):
        given, function = function.keywords | given, function.func
    parameters = inspect.signature(solver.function).parameters.values()
    settings = {
        p.name: p.default
        for p in parameters
        if isinstance(p.default, bool | int | float | str) and p.name not in ("seed", "max_iterations")
    }
    name = name or _call(getattr(function, "__name__", type(function).__name__), settings if given else {})
    walk = Walk()
    fingerprint = walk.text(solver.function)
    stated = getattr(solver.function, "revision", getattr(function, "revision", None))
    revision = digest(fingerprint) if stated is None else str(stated)
    return Described(solver, name, _json(settings), revision, tuple(walk.modules.values()))


def _call(name: str, settings: dict[str, Any]) -> str:
    return f"{name}({', '.join(f'{key}={value}' for key, value in settings.items())})" if settings else name


def _json(settings: dict[str, Any]) -> str:
    return json.dumps(settings, sort_keys=True)
