import warnings
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from binperc.cli import options
from binperc.cli.output import print_json, print_summary, progress_bars, records, say
from binperc.errors import BinpercError

Alphabets = Annotated[
    list[str] | None,
    Option(metavar="VALUES", help="What a weight may be, such as -1,0,1; by default ±1. Repeat it to compare."),
]


def alphabets(typed: list[str] | None) -> list[list[float]] | None:
    return [options.numbers("--alphabet", one) for one in typed] if typed else None


def sweep(
    specs: Annotated[list[str], Argument(metavar="SPEC...", help="One activation or several.")],
    n: Annotated[str, Option(help="The numbers of weights, as in 1000,2000.")],
    alpha: Annotated[str, Option(help="As in 0.5,0.6, or FIRST:LAST:STEP; or edge, to seek each solver's own.")],
    samples: options.Samples = 20,
    objective: Annotated[
        str | None,
        Option(
            help="satisfy, margin (the largest), errors (the fewest), distance (the least), teacher (with --planted) "
            "or collision (with --overlap). By default teacher where there is noise, and else satisfy."
        ),
    ] = None,
    out: Annotated[Path, Option(metavar="FILE", help="The store of runs.")] = Path("runs.db"),
    solver: Annotated[list[str] | None, Option(help=f"{options.SOLVER_HELP} Repeat it to compare.")] = None,
    planted: options.Planted = False,
    noise: Annotated[str, Option(help="The probabilities that a teacher's label is flipped, as in 0,0.05.")] = "0",
    field_noise: Annotated[str, Option(help="The deviations of a Gaussian added to the teacher's fields.")] = "0",
    overlap: Annotated[str | None, Option(help="The most that a collision may have, as in 0,0.8.")] = None,
    alphabet: Alphabets = None,
    norm: Annotated[str | None, Option(help="Fix the mean of w², as in 0.5,0.8. By default it is free.")] = None,
    prior: options.Prior = None,
    planting: options.Planting = None,
    labels: options.Labels = None,
    patterns: Annotated[
        str, Option(help="gaussian, binary, or your own function(n, p, *, seed) as module:name.")
    ] = "gaussian",
    seed: Annotated[int, Option(help="The first instance's seed.")] = 0,
    max_iterations: options.MaxIterations = None,
    time_limit: options.TimeLimit = None,
    retry_failed: Annotated[bool, Option("--retry-failed", help="Redo all time-outs and exceptions.")] = False,
    workers: options.Workers = None,
    scheduler: options.Scheduler = None,
    device: options.Device = "auto",
    json: options.Json = False,
) -> None:
    """Run solvers on many instances, resumably.

    Running it again does only the runs that the store lacks, and those that timed out with less time. The exit status
    is 2 if every run raised an exception.

    \b
    Examples:
      binperc sweep sign --n 1000 --alpha 0.7:0.8:0.02 --samples 20 --out runs.db
      binperc sweep sign --n 500 --alpha 0.5,0.6 --solver cooling --solver mine:solve
      binperc sweep sign --n 250,500,1000 --alpha edge
      binperc sweep sign --n 500 --alpha 0.9:1.2:0.05 --alphabet -1,0,1
      binperc sweep sign --n 500 --alpha 1:2:0.25 --objective errors
      binperc sweep sign --n 500 --alpha 0.5:3:0.5 --planted --noise 0.05
      binperc sweep square-wave:1 --n 500 --alpha 0.3:0.6:0.1 --objective collision --overlap 0,0.8
    """
    from binperc.experiments.scores import is_scored, mean_scores
    from binperc.experiments.statistics import half_success, success_rates
    from binperc.experiments.sweep import EDGE, RaisedWarning, errors_in_words
    from binperc.experiments.sweep import sweep as run_sweep
    from binperc.experiments.task import ERROR, TIME_LIMIT
    from binperc.support import checks

    seeks_edges = alpha.strip().lower() == EDGE
    with progress_bars() as bar, warnings.catch_warnings():
        warnings.simplefilter("ignore", RaisedWarning)  # it is said below, with the name of the flag
        runs = run_sweep(
            specs,
            n=[checks.integer("n", size, low=1) for size in options.numbers("--n", n)],
            alpha=EDGE if seeks_edges else options.numbers("--alpha", alpha),
            samples=samples,
            objective=objective,
            solvers=[options.named_solver(name) for name in solver or ["cooling"]],
            store=out,
            planted=planted,
            noise=options.numbers("--noise", noise),
            field_noise=options.numbers("--field-noise", field_noise),
            overlap=options.listed("--overlap", overlap),
            alphabet=alphabets(alphabet),
            norm=options.listed("--norm", norm),
            prior=options.listed("--prior", prior),
            planting=planting,
            labels=labels,
            patterns=patterns,
            seed=seed,
            max_iterations=max_iterations,
            time_limit=time_limit,
            retry_failed=retry_failed,
            workers=workers,
            client=scheduler,
            device=device,
            progress=bar("runs"),
        )
    scored = is_scored(runs)
    summaries = [
        summary(part) for summary, part in ((success_rates, runs[~scored]), (mean_scores, runs[scored])) if len(part)
    ]
    edges = [half_success(runs)] if seeks_edges else []
    of_errors = "They have no score" if scored.any() else "They count as failures"
    of_time_outs = "Any weights found by then are scored" if scored.any() else "They count as failures"
    if json:
        found = {"store": str(out), "runs": len(runs), "summary": [row for one in summaries for row in records(one)]}
        print_json(found | ({"edges": records(edges[0])} if edges else {}))
    else:
        for summary in *summaries, *edges:
            print_summary(summary.drop(columns="objective", errors="ignore"))
        print(f"{len(runs)} runs are in {out}")
    if (runs["status"] == ERROR).all():
        raise BinpercError(f"{errors_in_words(runs)}. Once that is mended, --retry-failed redoes them")
    if errors := errors_in_words(runs):
        say(f"warning: {errors}. {of_errors}, and --retry-failed redoes them")
    if not (limits := runs["time_limit"][runs["status"] == TIME_LIMIT]).empty:
        say(
            f"warning: {len(limits)} of {len(runs)} runs timed out, at a limit of {limits.min():g} s. "
            f"{of_time_outs}, and a larger --time-limit redoes them"
        )
