import itertools
import warnings
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from binperc.cli import options
from binperc.cli.output import print_json, print_saved, print_summary, progress_bars, records, say
from binperc.errors import BinpercError

_CORRELATION_HELP = "From 0 to 1, as in 0.99,0.9. By default 1, and from 0.999999 to 0 by decades of 1 − ρ."


def stability(
    specs: Annotated[list[str], Argument(metavar="SPEC...", help="One activation or several.")],
    n: Annotated[str, Option(help="The numbers of weights, as in 1000,2000.")],
    alpha: Annotated[str, Option(help="As in 0.3,0.7, or FIRST:LAST:STEP.")],
    correlation: Annotated[str | None, Option(metavar="LIST", help=_CORRELATION_HELP)] = None,
    samples: options.Samples = 10,
    solver: Annotated[list[str] | None, Option(help=f"{options.SOLVER_HELP} Repeat it to compare.")] = None,
    out: Annotated[Path, Option(metavar="PICTURE", help="A .png, .pdf or .svg.")] = Path("stability.png"),
    table: Annotated[Path | None, Option(metavar="FILE", help="Save every pair of runs as CSV.")] = None,
    labels: options.Labels = None,
    patterns: Annotated[str, Option(help="gaussian, binary, or your own function as module:name.")] = "gaussian",
    alphabet: options.Alphabet = None,
    norm: options.Norm = None,
    seed: Annotated[int, Option(help="The first instance's seed.")] = 0,
    max_iterations: options.MaxIterations = None,
    time_limit: options.TimeLimit = None,
    workers: options.Workers = None,
    scheduler: options.Scheduler = None,
    json: options.Json = False,
) -> None:
    """Measure how far solvers' weights move when the patterns are partly drawn anew, and draw it.

    Each solver runs on an instance, and with the same seed on its resampled copies. The table has the mean overlap of
    the two runs' weights with its 95% interval, failed runs included, and the share of pairs in which both succeeded.

    \b
    Examples:
      binperc stability sign --n 1000 --alpha 0.3,0.7
      binperc stability square-wave:1 --n 500 --alpha 0.1 --solver online --solver mine:solve --correlation 0.99,0.9
    """
    import pandas as pd

    from binperc.experiments import stability as experiment
    from binperc.experiments.sweep import RaisedWarning
    from binperc.figures.panels import require_room
    from binperc.figures.style import require_format
    from binperc.files.paths import require_replaceable
    from binperc.reports.hardness import plot_stability
    from binperc.results.spreadsheet import save_table
    from binperc.support import checks

    solvers, alphas = [options.named_solver(name) for name in solver or ["cooling"]], options.numbers("--alpha", alpha)
    require_format(out)
    require_room(pd.DataFrame(itertools.product(specs, alphas), columns=["activation", "alpha"]), "correlation", None)
    files = [out, *filter(None, [table])]
    for earlier, file in enumerate(files):
        for other in (*filter(None, map(options.solver_file, [*(solver or []), patterns])), *files[:earlier]):
            options.require_different(other, file)
        require_replaceable(file)
    with progress_bars() as bar, warnings.catch_warnings():
        warnings.simplefilter("ignore", RaisedWarning)  # it is said below, or is an error
        pairs = experiment.stability(
            specs,
            n=[checks.integer("n", size, low=1) for size in options.numbers("--n", n)],
            alpha=alphas,
            correlation=options.listed("--correlation", correlation) or experiment.CORRELATIONS,
            samples=samples,
            solvers=solvers,
            labels=labels,
            patterns=patterns,
            alphabet=options.listed("--alphabet", alphabet),
            norm=norm,
            seed=seed,
            max_iterations=max_iterations,
            time_limit=time_limit,
            workers=workers,
            client=scheduler,
            progress=bar("runs"),
        )
    if pairs["overlap"].isna().all():
        raise BinpercError(experiment.missing_in_words(pairs))
    if table is not None:
        save_table(pairs, table)
    plot_stability(pairs, out)
    means = experiment.mean_overlaps(pairs)
    if json:
        print_json({"summary": records(means), "pairs": records(pairs), "saved": list(map(str, files))})
    else:
        print_summary(means.assign(correlation=means["correlation"].map("{:.12g}".format)))
        print_saved(files)
    if missing := experiment.missing_in_words(pairs):
        say(f"warning: {missing}")
