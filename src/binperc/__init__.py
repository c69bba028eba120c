"""Thresholds and fast solvers for the binary perceptron, for any activation.

The names in `__all__` are the public interface. Each loads its module on first use.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

__version__ = "0.1.0"

_HOMES = {
    "errors": "BinpercError ConvergenceError InputError OutOfRangeError TooLargeError UnsupportedError",
    "model.activations": "Activation ReversedWedge Sign SquareWave Steps Symmetric TruncatedSquareWave UFunction",
    "model.ensembles": "random_instance",
    "model.instance": "Instance",
    "model.spec": "activation",
    "model.verifier": "Verdict verify",
    "solvers.reinforced": "AMP RAMP",
    "solvers.solution": "Solution Status",
    "solvers.solve": "solve",
    "theory.gap": "overlap_gap",
    "solvers.annealing": "ReplicatedAnnealing SimulatedAnnealing",
    "solvers.sbpi": "SBPI",
    "solvers.cooling": "Cooling",
    "theory.capacity": "capacity",
    "theory.estimate": "Estimate Standing",
    "theory.recovery": "recovery_threshold",
    "theory.teacher": "teacher_threshold",
}
_HOME_OF = {name: module for module, names in _HOMES.items() for name in names.split()}
__all__ = sorted(_HOME_OF)


def __getattr__(name: str) -> Any:
    if name not in _HOME_OF:
        raise AttributeError(f"module 'binperc' has no attribute {name!r}")
    value = globals()[name] = getattr(import_module(f"binperc.{_HOME_OF[name]}"), name)
    return value
