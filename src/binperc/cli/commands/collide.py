from pathlib import Path
from typing import Annotated

from typer import Exit, Option

from binperc.cli import options, reading
from binperc.cli.output import print_json, print_saved, progress_bars

_SOLVER_HELP = "cooling (the default), with settings as in cooling:precision=float; or your own attack as module:name."


@reading.reads_instances
def collide(
    load: reading.Loader,
    file: options.File,
    overlap: Annotated[float, Option(help="The most that the pair's overlap may be, from 0 to below 1.")],
    out: Annotated[Path | None, Option(metavar="PAIR", help="Save the pair: text in two columns, or .npy.")] = None,
    solver: Annotated[str, Option(help=_SOLVER_HELP, show_default=False)] = "cooling",
    seed: options.Seed = 0,
    max_iterations: options.MaxIterations = None,
    time_limit: options.TimeLimit = None,
    threads: options.Threads = None,
    device: options.Device = "auto",
    start: Annotated[Path | None, Option(metavar="PAIR", help="Begin from these.")] = None,
    json: options.Json = False,
) -> None:
    """Search for two vectors of weights that give every pattern the same label.

    The file's labels are ignored; if it has none, say --layout patterns. The best pair that was seen is saved. If it
    is no collision the exit status is 1.

    \b
    Examples:
      binperc collide a.npz --overlap 0.8 --out pair.txt
      binperc verify a.npz pair.txt --overlap 0.8
    """
    from binperc.files.weights import load_pair, save_pair
    from binperc.solvers.collisions.find import find_collision
    from binperc.solvers.collisions.objective import Collide

    attack = options.named_solver(solver)
    attack.check(Collide(overlap))  # before a large file is read
    load.require_safe(out, file, options.solver_file(solver))
    instance = load(file)
    with progress_bars() as bar:
        pair = find_collision(
            instance,
            overlap=overlap,
            solver=attack,
            seed=seed,
            max_iterations=max_iterations,
            time_limit=time_limit,
            threads=threads,
            device=device,
            start=None if start is None else load_pair(start, instance.n),
            progress=bar("iterations"),
        )
    if out is not None:
        save_pair(pair.first, pair.second, out)
    if json:
        found = "solved", "overlap", "violations", "iterations", "status", "explanation", "conflict", "device"
        about = {"activation": str(instance.activation), "n": instance.n, "p": instance.p}
        print_json({name: getattr(pair, name) for name in (*found, "precision", "seconds", "timed_out")} | about)
    else:
        print(f"{file}: {instance.activation}, {instance.p} patterns, {instance.n} weights\n{pair}")
        if out is not None:
            print_saved([out])
    raise Exit(0 if pair.solved else 1)
