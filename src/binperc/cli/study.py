from pathlib import Path
from typing import Annotated

from typer import Option

from binperc.cli.options import Labels, Samples, Scheduler, Seed, Spec, Workers
from binperc.cli.output import print_saved, print_table, print_thresholds, progress_bars


def study(
    spec: Spec,
    out: Annotated[Path, Option(metavar="DIR", help="The folder for the picture and the tables.")] = Path("study"),
    n: Annotated[int, Option(help="The number of weights.")] = 500,
    samples: Samples = 10,
    seed: Seed = 0,
    max_iterations: Annotated[int, Option(help="The budget of a run.")] = 600,
    labels: Labels = None,
    workers: Workers = None,
    scheduler: Scheduler = None,
) -> None:
    """Predicted thresholds beside what solvers reach.

    Running it again does only the runs that are missing.

    \b
    Examples:
      binperc study square-wave:1.5
      binperc study sign --n 2000 --samples 20 --max-iterations 2000 --out sign
    """
    from binperc.experiments.pools import open_pool
    from binperc.files.paths import make_folder
    from binperc.model.spec import activation
    from binperc.reports import study as report
    from binperc.reports.thresholds import MAIN, threshold_rows

    act, settings = activation(spec), report.Settings(n, samples, seed, max_iterations, labels)
    report.check_settings(act, settings)
    with open_pool(workers, scheduler) as pool:
        folder = make_folder(out)
        with progress_bars() as bar:
            keys = (*MAIN, "annealed_capacity", "annealed_overlap_gap", "annealed_teacher_threshold")
            rows = threshold_rows(act, labels=labels, only=keys, progress=bar("thresholds"))
        print(f"Predicted for {act}, as N → ∞\n")
        print_thresholds(rows)
        with progress_bars() as bar:
            findings = report.study(act, rows, settings, folder, pool, bar)

    print(f"\nMeasured at N = {n}, on {samples} instances a point, in at most {max_iterations} iterations\n")
    lines = []
    for row in findings.reach.to_dict("records"):
        problem = "planted" if row["labels"] == "planted" else "storage"
        side = "above" if row["crossing"] == "rising" else "up to"
        value, low, high = (f"{row[name]:.3f}" for name in ("alpha_half", "low", "high"))
        interval = row["note"] or f"{low} to {high}"
        lines.append([problem, row["solver"], "not found" if value == "nan" else f"{side} {value}", interval])
    print_table(["problem", "solver", "half solved", "95% interval"], lines)
    print("", *findings.skipped, sep="\n")
    print_saved(findings.files)
