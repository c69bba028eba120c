"""The options of the commands that read an instance."""

import functools
import inspect
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from binperc.cli.options import listed, require_different

if TYPE_CHECKING:
    from binperc.model.instance import Instance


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
    alphabet: Annotated[
        str | None, Option(metavar="VALUES", help="Of the weights, such as -1,0,1. By default the file's own, or ±1.")
    ] = None,
    norm: Annotated[float | None, Option(help="The mean of w². By default the file's own, or else free.")] = None,
    layout: Annotated[str | None, Option(help="table, patterns (no labels), rfbp or svmlight.")] = None,
    label_column: Annotated[str | None, Option(help="Its heading, its number from 1, first or last.")] = None,
    positive: Annotated[
        str | None, Option(metavar="CLASS", help="The class that is +1. By default the later in sorted order.")
    ] = None,
    drop: Annotated[
        list[str] | None, Option(metavar="COLUMN", help="Leave it out, such as ids; repeat it for more.")
    ] = None,
    keep: Annotated[
        list[str] | None,
        Option(metavar="COLUMN", help="Read it as data, though it looks like ids; repeat it for more."),
    ] = None,
    labels_file: Annotated[Path | None, Option(help="A second file that holds the labels.")] = None,
    patterns_array: Annotated[str | None, Option(help="Its name in a .npz or .mat file.")] = None,
    labels_array: Annotated[str | None, Option(help="Its name in a .npz or .mat file.")] = None,
    sheet: Annotated[str | None, Option(help="Its name or number in an .xlsx file.")] = None,
    header: Annotated[bool | None, Option("--header/--no-header", help="Whether the first row is names.")] = None,
    index: Annotated[bool | None, Option("--index/--no-index", help="Whether the first column is names.")] = None,
    comments: Annotated[
        bool | None, Option("--comments/--no-comments", help="Whether rows that begin with # are comments.")
    ] = None,
    decimal: Annotated[str | None, Option(help="The decimal mark, . or , (the other groups thousands).")] = None,
    encoding: Annotated[str | None, Option(help="Of text that is not UTF-8, cp1252 or marked UTF-16.")] = None,
    n: Annotated[int | None, Option(help="The number of weights, for svmlight text.")] = None,
    zero_based: Annotated[
        bool | None, Option("--zero-based/--one-based", " /--no-zero-based", help="Where svmlight's indices start.")
    ] = None,
) -> Loader:
    return Loader(locals() | {"alphabet": listed("alphabet", alphabet)})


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
