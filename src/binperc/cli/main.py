"""The `binperc` command. Each command imports what it needs when it runs, so that --help is quick."""

import io
import os
import sys
import warnings
from typing import Annotated

import typer

from binperc import __version__
from binperc.cli import convert, count, generate, plot, reproduce, solve, study, sweep, thresholds, verify
from binperc.cli.output import say
from binperc.errors import BinpercError

app = typer.Typer(add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)
for command in (
    study.study,
    thresholds.thresholds,
    generate.generate,
    solve.solve,
    verify.verify,
    count.count,
    convert.convert,
    sweep.sweep,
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

    Exit status: 0 done; 1 not solved or not verified; 2 bad input, or no number could be computed.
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
        with warnings.catch_warnings():
            warnings.showwarning = lambda message, *_, **__: say(f"warning: {message}")
            return int(app(arguments, prog_name="binperc", standalone_mode=False) or 0)
    except typer.TyperException as error:
        message = getattr(error, "format_message", error.__str__)()
    except BinpercError as error:
        message = str(error)
    except MemoryError:
        message = "the memory ran out: use a smaller instance"
    except (KeyboardInterrupt, typer.Abort):
        return 130
    say(f"error: {' '.join(message.split())}")
    return 2
