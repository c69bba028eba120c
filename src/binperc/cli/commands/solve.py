import math
from pathlib import Path
from typing import Annotated

from typer import Exit, Option

from binperc.cli import options, reading
from binperc.cli.commands.verify import scores
from binperc.cli.output import print_json, print_saved, progress_bars

_OBJECTIVE_HELP = (
    "satisfy; the best weights by margin (largest), errors (fewest) or distance (least); or teacher, to learn "
    "from noisy labels. By default teacher for an instance that was drawn with noise, and else satisfy."
)


@reading.reads_instances
def solve(
    load: reading.Loader,
    file: options.File,
    out: Annotated[Path | None, Option(metavar="WEIGHTS", help="Save the weights: text, or .npy.")] = None,
    objective: Annotated[str | None, Option(help=_OBJECTIVE_HELP)] = None,
    solver: Annotated[str, Option(help=options.SOLVER_HELP, show_default=False)] = "cooling",
    seed: options.Seed = 0,
    max_iterations: options.MaxIterations = None,
    time_limit: options.TimeLimit = None,
    threads: options.Threads = None,
    device: options.Device = "auto",
    start: Annotated[Path | None, Option(metavar="WEIGHTS", help="Begin from these.")] = None,
    json: options.Json = False,
) -> None:
    """Search for weights that satisfy every pattern, or for the best by some score.

    The best weights that were seen are saved. If they violate a pattern the exit status is 1, unless the
    objective is another than satisfy.

    \b
    Examples:
      binperc solve a.npz --out weights.txt
      binperc solve data.csv --activation sign --json
      binperc solve a.npz --objective margin
      binperc solve noisy.csv --objective teacher
    """
    from binperc.files.weights import load_weights, save_weights
    from binperc.model.generalization import teacher_overlap
    from binperc.solvers.objectives.named import as_objective
    from binperc.solvers.solution import Status
    from binperc.solvers.solve import solve as search

    chosen = options.named_solver(solver)
    if objective is not None:
        chosen.check(as_objective(objective))  # before a large file is read
    load.require_safe(out, file, options.solver_file(solver))
    instance = load(file)
    with progress_bars() as bar:
        solution = search(
            instance,
            objective=objective,
            solver=chosen,
            seed=seed,
            max_iterations=max_iterations,
            time_limit=time_limit,
            threads=threads,
            device=device,
            start=None if start is None else load_weights(start, n=instance.n, alphabet=instance.alphabet),
            progress=bar("iterations"),
        )
    if out is not None:
        save_weights(solution.weights, out)
    overlap = None if instance.teacher is None else teacher_overlap(instance, solution.weights)
    if json:
        names = "solved", "violations", "iterations", "status", "explanation", "conflict", "precision", "seconds"
        about = {"teacher_overlap": overlap, "activation": str(instance.activation), "n": instance.n, "p": instance.p}
        search_ended = {
            name: getattr(solution, name) for name in (*names, "device", "objective", "timed_out", "optimal")
        }
        noises = {"noise": solution.noise, "field_noise": solution.field_noise}
        learned = {name: None if math.isnan(size) else size for name, size in noises.items()}
        print_json(search_ended | scores(solution) | learned | about)
    else:
        print(f"{file}: {instance.activation}, {instance.p} patterns, {instance.n} weights\n{solution}")
        if overlap is not None:
            print(f"overlap with the teacher: {overlap:.4f}")
        if out is not None:
            print_saved([out])
    is_done = solution.objective != "satisfy" and solution.status is not Status.DIVERGED
    raise Exit(0 if solution.solved or is_done else 1)
