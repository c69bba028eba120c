"""Solvers by name, as on the command line: "ramp:rate=1e-3,precision=float", or "module:function"."""

import dataclasses
import importlib
import pkgutil
from collections.abc import Collection
from functools import reduce

from binperc.errors import InputError
from binperc.solvers.default import Cooling
from binperc.solvers.function import FunctionSolver
from binperc.solvers.registry import SHORT_NAMES, SOLVERS
from binperc.solvers.run import Solver
from binperc.support.spec_syntax import parse_spec, spec_number


def as_solver(solver: object) -> Solver:
    """From a solver, its spec, a user's function, or None for the default."""
    if solver is None:
        return Cooling()
    if isinstance(solver, str):
        return _from_spec(solver)
    if isinstance(solver, Solver):
        return solver
    if isinstance(solver, type) and issubclass(solver, Solver):
        raise InputError(f"solver must be an object, not a class: write {solver.__name__}()")
    if not callable(solver):
        raise InputError(f"solver must be a solver object such as binperc.RAMP(), or a function, not {solver!r}")
    return FunctionSolver(solver)


def _from_spec(text: str) -> Solver:
    module, _, name = (part.strip() for part in text.partition(":"))
    if name and all(part.isidentifier() for part in name.split(".")):
        return as_solver(_imported(module.removesuffix(".py"), name))
    kinds = {name: pkgutil.resolve_name(place) for name, place in SOLVERS.items()}
    kinds |= {short: kinds[name] for short, name in SHORT_NAMES.items()}
    keys: dict[str, Collection[str]] = {
        name: [field.name for field in dataclasses.fields(kind)] for name, kind in kinds.items()
    }
    spec = parse_spec(text, "solver", keys)
    if spec.bare:
        raise InputError(f"write each setting of {spec.name} as key=value; it has {', '.join(keys[spec.name])}")
    settings = {
        key: value if key == "precision" else spec_number(value, f"{key} must be a number")
        for key, value in spec.keyed.items()
    }
    solver: Solver = kinds[spec.name](**settings)
    return solver


def _imported(module: str, name: str) -> object:
    try:
        found = reduce(getattr, name.split("."), importlib.import_module(module))
    except Exception as error:
        raise InputError(f"can't load the solver {module}:{name}: {type(error).__name__}: {error}") from error
    if not (callable(found) or isinstance(found, Solver)):
        raise InputError(f"{module}:{name} is not a function")
    return found
