from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from binperc.cli import options
from binperc.cli.commands.sweep import Alphabets, alphabets
from binperc.cli.commands.thresholds import Only
from binperc.cli.options import Json, Labels, Samples, Scheduler, Seed, Spec, Workers
from binperc.cli.output import (
    conditions_in_words,
    print_json,
    print_saved,
    print_table,
    print_thresholds,
    progress_bars,
    records,
)

if TYPE_CHECKING:
    from binperc.reports.rows import Row


def study(
    spec: Spec,
    out: Annotated[Path, Option(metavar="DIR", help="The folder for the picture and the tables.")] = Path("study"),
    n: Annotated[int, Option(help="The number of weights.")] = 500,
    samples: Samples = 10,
    seed: Seed = 0,
    max_iterations: Annotated[int, Option(help="The budget of a run.")] = 600,
    solver: Annotated[
        list[str] | None, Option(help=f"In place of the usual ones; repeat it to compare. {options.SOLVER_HELP}")
    ] = None,
    labels: Labels = None,
    alphabet: Alphabets = None,
    norm: options.Norm = None,
    prior: options.Prior = None,
    planting: Annotated[
        str | None, Option(help="conditioned plants the teacher by drawing patterns that it satisfies.")
    ] = None,
    only: Only = None,
    objective: Annotated[
        str | None, Option(help="margin, errors, distance or teacher: draw its score against alpha instead.")
    ] = None,
    noise: Annotated[
        float | None, Option(help="Draw learning curves, with this probability that a teacher's label is flipped.")
    ] = None,
    field_noise: Annotated[
        float | None, Option(help="Draw learning curves, with a Gaussian of this deviation in the teacher's fields.")
    ] = None,
    alpha: Annotated[
        str | None,
        Option(help="For scores and learning curves, as in 1,1.5 or FIRST:LAST:STEP. By default from theory."),
    ] = None,
    collisions: Annotated[bool, Option("--collisions", help="Draw where collisions exist and are found.")] = False,
    overlap: Annotated[str | None, Option(help="For collisions. By default 0,0.5,0.8,0.9.")] = None,
    workers: Workers = None,
    scheduler: Scheduler = None,
    device: options.Device = "auto",
    json: Json = False,
) -> None:
    """Predicted thresholds beside what solvers reach.

    The algorithmic limit is computed beside the runs. --only chooses the thresholds to show, and not the runs.
    --objective, --noise, --collisions and several --alphabet each ask another question. Running it again does only the
    runs that are missing.

    \b
    Examples:
      binperc study square-wave:1.5
      binperc study sign --n 2000 --samples 20 --max-iterations 2000 --out sign
      binperc study sign --solver cooling --solver mine:solve
      binperc study sign --alphabet -1,0,1
      binperc study symmetric:1 --planting conditioned
      binperc study sign --objective errors
      binperc study sign --noise 0.05
      binperc study square-wave:0.6 --collisions
    """
    from binperc.experiments.pools import open_pool
    from binperc.reports.studies.base import Settings
    from binperc.reports.studies.kinds import chosen_study
    from binperc.reports.studies.study import conduct

    solvers = [options.named_solver(name) for name in solver] if solver else None
    chosen = chosen_study(
        spec,
        Settings(n, samples, seed, max_iterations, solvers, device),
        labels=labels,
        objective=objective,
        collisions=collisions,
        noise=noise,
        field_noise=field_noise,
        alphabet=alphabets(alphabet),
        norm=norm,
        prior=options.listed("--prior", prior),
        planting=planting,
        alphas=options.listed("--alpha", alpha),
        overlaps=options.listed("--overlap", overlap),
    )
    question = chosen.question

    def announce(rows: "list[Row]") -> None:
        if not json:
            _print_predicted(
                f"Predicted for {question.activation}, as N → ∞{conditions_in_words(question.conditions)}", rows
            )

    with open_pool(workers, scheduler) as pool, progress_bars() as bar:
        keys = ",".join(only) if only else None
        first, last, _, _, findings, files = conduct(
            chosen, keys, out, pool, workers=workers, progress=bar, announce=announce
        )
    if json:
        print_json(
            chosen.record()
            | {"thresholds": [row.as_json() for row in first + last]}
            | {name: records(table) for name, table in findings.tables.items()}
            | {"skipped": findings.remarks, "saved": list(map(str, files))}
        )
        return
    if last:
        _print_predicted("Where solvers are conjectured to stop in storage, as N → ∞", last)
    print(f"Measured at N = {n}, on {chosen.method}\n")
    print_table(findings.lines[0], findings.lines[1:])
    print("", *findings.remarks, *filter(None, [chosen.caution]), sep="\n")
    print_saved(files)


def _print_predicted(title: str, rows: "list[Row]") -> None:
    print_thresholds(title, [row.key for row in rows], rows)
    print(flush=True)
