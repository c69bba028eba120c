"""Arguments and options that several commands share."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from binperc.errors import InputError
from binperc.solvers.registry import SOLVERS

if TYPE_CHECKING:
    from binperc.solvers.run import Solver

_MOST_VALUES = 10_000

Spec = Annotated[str, Argument(metavar="SPEC", help="An activation, such as sign or square-wave:1.5.")]
File = Annotated[
    Path,
    Argument(metavar="FILE", help="An instance: a table (text, .xlsx, ARFF), .npz, .npy, .mat, .mtx or svmlight text."),
]
Json = Annotated[bool, Option("--json", help="Print JSON.")]
Seed = Annotated[int, Option(help="The seed.")]
Samples = Annotated[int, Option(help="Instances at each point.")]
Labels = Annotated[str | None, Option(help="In storage: random or positive. By default as is usual for SPEC.")]
Planted = Annotated[bool, Option("--planted", help="Take the labels from a teacher.")]
Patterns = Annotated[str, Option(help="gaussian or binary.")]
Alphabet = Annotated[str | None, Option(metavar="VALUES", help="What a weight may be, such as -1,0,1. By default ±1.")]
Norm = Annotated[float | None, Option(help="Fix the mean of w². By default it is free.")]
Prior = Annotated[str | None, Option(metavar="SHARES", help="The teacher's share of each value, in sorted order.")]
Planting = Annotated[str | None, Option(help="conditioned draws patterns that a teacher satisfies; implies --planted.")]
MaxIterations = Annotated[int | None, Option(help="The budget of a run. By default the solver's own.")]
TimeLimit = Annotated[float | None, Option(help="Seconds a run.")]
Threads = Annotated[int | None, Option(help="The most threads. By default all cores.")]
Device = Annotated[str, Option(help="cpu, gpu, or auto, which takes a GPU for large instances if there is one.")]
Workers = Annotated[int | None, Option(help="Local processes. By default one a core; 0 runs in this one.")]
Scheduler = Annotated[str | None, Option(metavar="ADDRESS", help="Run on this Dask scheduler instead.")]
SOLVER_HELP = (
    f"One of {', '.join(SOLVERS)}; the first is the default. "
    "Give settings as in ramp:rate=1e-3,precision=int8, or your own as module:name."
)


def numbers(name: str, text: str) -> list[float]:
    """A list "0.5,0.6", in which "0.5:0.8:0.1" stands for the steps from 0.5 to 0.8."""
    values: list[float] = []
    for part in text.replace(",", " ").split():
        try:
            first, *rest = map(float, part.split(":"))
            last, step = rest or (first, 1.0)
            count = int((last - first) / step + 1e-9) + 1
        except (ValueError, ZeroDivisionError, OverflowError):
            count = 0
        if not 0 < count <= _MOST_VALUES:
            raise InputError(f"{name} must be finite numbers such as 0.5,0.6 or FIRST:LAST:STEP, not {part!r}")
        values += [float(f"{round(first + k * step, 13):.12g}") for k in range(count)]
    if not values:
        raise InputError(f"{name} is empty")
    return values


def listed(name: str, text: str | None) -> list[float] | None:
    """`numbers`, for an option that may be left out."""
    return None if text is None else numbers(name, text)


def named_solver(spec: str) -> "Solver":
    """As with `python -m`, a module in the current folder can be named."""
    from binperc.solvers.spec import as_solver

    if str(Path.cwd()) not in sys.path:
        sys.path.append(str(Path.cwd()))
    return as_solver(spec)


def solver_file(spec: str) -> Path | None:
    """The module of a user's solver, once `named_solver` has loaded it."""
    file = getattr(sys.modules.get(spec.partition(":")[0].strip()), "__file__", None)
    return Path(file) if file else None


def require_different(source: Path, target: Path) -> None:
    from binperc.files.paths import is_same_file

    if is_same_file(source, target):
        raise InputError(f"{target} is an input or another output too, and would be lost: choose another name")
