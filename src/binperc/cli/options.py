"""Arguments and options that several commands share."""

import functools
import inspect
import sys
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from binperc.errors import InputError
from binperc.solvers.registry import SOLVERS

if TYPE_CHECKING:
    from binperc.model.instance import Instance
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


@dataclass(frozen=True)
class Loader:
    """`load_instance` with the command's options."""

    options: dict[str, Any]

    def __call__(self, file: Path) -> "Instance":
        from binperc.files.instances import load_instance

        return load_instance(file, **self.options)

    def require_safe(self, out: Path | None, *inputs: Path | None) -> None:
        """Before the work starts: `out` can be written, and is no store, nor an input, nor the labels' file."""
        from binperc.files.paths import require_replaceable

        if out is not None:
            for source in filter(None, (*inputs, self.options["labels_file"])):
                require_different(source, out)
            require_replaceable(out)


def _loader(
    activation: Annotated[str | None, Option(metavar="SPEC", help="By default the file's own, or else sign.")] = None,
    layout: Annotated[str | None, Option(help="table, patterns (no labels), rfbp or svmlight.")] = None,
    label_column: Annotated[str | None, Option(help="Its heading, its number from 1, first or last.")] = None,
    positive: Annotated[
        str | None, Option(metavar="CLASS", help="The class that is +1. By default the later in sorted order.")
    ] = None,
    drop: Annotated[
        list[str] | None, Option(metavar="COLUMN", help="Leave it out, such as ids; repeat it for more.")
    ] = None,
    labels_file: Annotated[Path | None, Option(help="A second file that holds the labels.")] = None,
    patterns_array: Annotated[str | None, Option(help="Its name in a .npz or .mat file.")] = None,
    labels_array: Annotated[str | None, Option(help="Its name in a .npz or .mat file.")] = None,
    sheet: Annotated[str | None, Option(help="Its name or number in an .xlsx file.")] = None,
    header: Annotated[bool | None, Option("--header/--no-header", help="Whether the first row is names.")] = None,
    index: Annotated[bool | None, Option("--index/--no-index", help="Whether the first column is names.")] = None,
    decimal: Annotated[str | None, Option(help="The decimal mark: . or ,")] = None,
    n: Annotated[int | None, Option(help="The number of weights, for svmlight text.")] = None,
    zero_based: Annotated[
        bool | None, Option("--zero-based/--one-based", " /--no-zero-based", help="Where svmlight's indices start.")
    ] = None,
) -> Loader:
    return Loader(dict(locals()))


def reads_instances(command: Callable[..., None]) -> Callable[..., None]:
    """Gives a command the options of `load_instance`. Its first parameter receives the loader that they make."""
    added = inspect.signature(_loader).parameters

    @functools.wraps(command)
    def with_options(**options: Any) -> None:
        command(_loader(**{name: options.pop(name) for name in added}), **options)

    parameters = [*list(inspect.signature(command).parameters.values())[1:], *added.values()]
    with_options.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    with_options.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return with_options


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
