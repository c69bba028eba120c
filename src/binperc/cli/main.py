"""The `binperc` command. Each command imports what it needs when it runs, so that --help is quick."""

import io
import logging
import os
import sys
import traceback
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Annotated

import typer

from binperc import __version__
from binperc.cli.commands import (
    certify,
    collide,
    convert,
    count,
    critical,
    generate,
    inspect,
    path,
    plot,
    reproduce,
    resample,
    sample,
    solve,
    stability,
    study,
    sweep,
    thresholds,
    verify,
)
from binperc.cli.output import say
from binperc.errors import BinpercError

app = typer.Typer(add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)
for command in (
    study.study,
    thresholds.thresholds,
    critical.critical,
    certify.certify,
    generate.generate,
    resample.resample,
    solve.solve,
    collide.collide,
    verify.verify,
    sample.sample,
    inspect.inspect,
    path.path,
    count.count,
    convert.convert,
    sweep.sweep,
    stability.stability,
    plot.plot,
    reproduce.reproduce,
):
    app.command()(command)


@app.callback(invoke_without_command=True, context_settings={"help_option_names": ["-h", "--help"]})
def binperc(
    context: typer.Context, version: Annotated[bool, typer.Option("--version", help="Print the version.")] = False
) -> None:
    """Thresholds and fast solvers for the binary perceptron, for any activation.

    \b
    Examples:
      binperc study square-wave:1.5
      binperc thresholds symmetric:kappa=1
      binperc generate sign --n 2000 --alpha 0.7 --out a.npz
      binperc solve a.npz --out weights.txt

    \b
    Activations:
      sign                  sign:kappa=0.5          symmetric:kappa=1
      u-function:kappa=0.8  square-wave:delta=1.5   reversed-wedge:gamma=1
      steps:-0.3,0.9,1.1    truncated-square-wave:k=2,gamma=2

    Exit status: 0 done; 1 not solved or not verified; 2 bad input or any other failure; 130 interrupted.
    """
    if version or context.invoked_subcommand is None:
        print(f"binperc {__version__}" if version else context.get_help())
        raise typer.Exit


def main(arguments: list[str] | None = None) -> int:
    # Our matrix products are small, and BLAS threads only slow them and the workers down.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    for stream in sys.stdout, sys.stderr:
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="replace")  # not every terminal has Greek letters
    try:
        with _remarks_shown():
            status = int(app(arguments, prog_name="binperc", standalone_mode=False) or 0)
        print(end="", flush=True)  # a full disk shows only now
        return status
    except KeyboardInterrupt:
        return 130
    except (Exception, SystemExit) as error:
        with suppress(OSError):
            say(f"error: {' '.join(_in_words(error).split())}")
        return 2
    finally:
        _discard_what_cant_be_written()


def _in_words(error: BaseException) -> str:
    if isinstance(error, typer.Abort | SystemExit) and isinstance(error.__context__, OSError | EOFError):
        error = error.__context__  # Typer's way out of a closed pipe, whose status would mean "not solved"
    if hasattr(error, "format_message"):  # a fault in the arguments: its class is Click's, or in newer Typers their own
        return str(error.format_message())
    if isinstance(error, BinpercError):
        return str(error)
    if isinstance(error, MemoryError):
        return "the memory ran out: use a smaller instance"
    if isinstance(error, OSError) and error.strerror:
        return f"{error.filename or 'reading or writing failed'}: {error.strerror}"
    frame = traceback.extract_tb(error.__traceback__)[-1]
    return f"{type(error).__name__} in {Path(frame.filename).name}, line {frame.lineno}: {error}"


class _Remarks(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        say(record.getMessage())


@contextmanager
def _remarks_shown() -> Iterator[None]:
    """The library's warnings and logged choices, a line each."""
    logger, handler = logging.getLogger("binperc"), _Remarks()
    level = logger.level
    logger.setLevel(logging.INFO)
    logger.addHandler(handler)
    try:
        with warnings.catch_warnings():
            warnings.filterwarnings("default", category=UserWarning, module="binperc")
            warnings.showwarning = lambda message, *_, **__: say(f"warning: {message}")
            yield
    finally:
        logger.removeHandler(handler)
        logger.setLevel(level)


def _discard_what_cant_be_written() -> None:
    """Python would try again as it exits, and then report that in its own words and with status 120."""
    for stream in sys.__stdout__, sys.__stderr__:
        if stream is not None and not stream.closed:
            try:
                stream.flush()
            except OSError:
                os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
