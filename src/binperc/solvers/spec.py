"""Solvers by name, as on the command line: "ramp:rate=1e-3,precision=float", or "module:function"."""

import dataclasses
import importlib
import re
from functools import reduce
from typing import Any

from binperc.errors import InputError
from binperc.model import checks
from binperc.solvers.annealing import ReplicatedAnnealing, SimulatedAnnealing
from binperc.solvers.cooling import Cooling
from binperc.solvers.function import FunctionSolver
from binperc.solvers.reinforced import AMP, RAMP, RateSearch
from binperc.solvers.run import Solver
from binperc.solvers.sbpi import SBPI

KINDS: dict[str, Any] = {
    "cooling": Cooling,
    "amp": AMP,
    "ramp": RAMP,
    "rate-search": RateSearch,
    "simulated-annealing": SimulatedAnnealing,
    "replicated-annealing": ReplicatedAnnealing,
    "sbpi": SBPI,
}
_ALIASES: dict[str, Any] = {"default": Cooling, "sa": SimulatedAnnealing, "rsa": ReplicatedAnnealing}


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


def _from_spec(spec: str) -> Solver:
    name, _, rest = (part.strip() for part in spec.partition(":"))
    known = {key.replace("-", ""): kind for key, kind in (KINDS | _ALIASES).items()}
    kind = known.get(re.sub(r"[\s_-]", "", name.lower()))
    if rest and all(part.isidentifier() for part in rest.split(".")):
        return as_solver(_imported(name.removesuffix(".py"), rest))
    kind = kind or KINDS[checks.choice("solver", name, KINDS)]
    settings: dict[str, Any] = {}
    for part in filter(str.strip, rest.split(",")):
        key, has_value, value = (word.strip() for word in part.partition("="))
        fields = [field.name for field in dataclasses.fields(kind)]
        if not has_value:
            raise InputError(f"write each setting of {name} as key=value; it has {', '.join(fields)}")
        key = checks.choice(f"{name} setting", key.replace("-", "_"), fields)
        try:
            settings[key] = value if key == "precision" else float(value)
        except ValueError:
            raise InputError(f"{key} must be a number, not {value!r}") from None
    solver: Solver = kind(**settings)
    return solver


def _imported(module: str, name: str) -> object:
    try:
        found = reduce(getattr, name.split("."), importlib.import_module(module))
    except Exception as error:
        raise InputError(f"can't load the solver {module}:{name}: {type(error).__name__}: {error}") from error
    if not (callable(found) or isinstance(found, Solver)):
        raise InputError(f"{module}:{name} is not a function")
    return found
