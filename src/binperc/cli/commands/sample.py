from pathlib import Path
from typing import Annotated

from typer import Exit, Option

from binperc.cli import options, reading
from binperc.cli.output import print_json, print_saved, progress_bars

_OUT_HELP = "Save each solution under this name with its number: w.txt gives w-1.txt, w-2.txt, and so on. Or .npy."
_MOST_FILES = 10_000  # their overlaps, pair by pair, then take 0.4 GB


@reading.reads_instances
def sample(
    load: reading.Loader,
    file: options.File,
    count: Annotated[int, Option(help="How many solutions.")] = 20,
    out: Annotated[Path | None, Option(metavar="WEIGHTS", help=_OUT_HELP)] = None,
    seed: options.Seed = 0,
    max_iterations: Annotated[int | None, Option(help="The budget for each new solution.")] = None,
    time_limit: Annotated[float | None, Option(help="Seconds for the whole sample.")] = None,
    threads: options.Threads = None,
    device: options.Device = "auto",
    json: options.Json = False,
) -> None:
    """Find many different solutions. The sample is not uniform: it favours wide regions.

    If it finds fewer than were asked for, it saves those, and the exit status is 1.

    \b
    Example:
      binperc sample a.npz --count 8 --out solution.txt
    """
    import numpy as np

    from binperc.errors import InputError
    from binperc.files.weights import save_weights
    from binperc.solvers.geometry.sampling import sample_solutions
    from binperc.support import checks

    checks.integer("count", count, low=1, high=_MOST_FILES)
    if out is not None and (out.is_dir() or not out.name):
        raise InputError(f"{out} is a folder: give a file's name, such as {out / 'solution.txt'}")
    paths = [] if out is None else [out.with_stem(f"{out.stem}-{number + 1}") for number in range(count)]
    for path in paths:
        load.require_safe(path, file)
    instance = load(file)
    with progress_bars() as bar:
        found = sample_solutions(
            instance,
            count=count,
            seed=seed,
            max_iterations=max_iterations,
            time_limit=time_limit,
            threads=threads,
            device=device,
            progress=bar("solutions"),
        )
    paths = paths[: len(found)]
    for path, weights in zip(paths, found, strict=False):
        save_weights(weights, path)
    pairs = [found[:index] @ found[index] / instance.n for index in range(1, len(found))]
    overlaps = None
    if pairs:
        every = np.concatenate(pairs)
        overlaps = {"least": float(every.min()), "mean": float(every.mean()), "largest": float(every.max())}
    if json:
        about = {"activation": str(instance.activation), "n": instance.n, "p": instance.p}
        result = {"count": count, "found": len(found), "overlaps": overlaps, "files": list(map(str, paths))}
        print_json(result | about)
    else:
        print(f"{file}: {instance.activation}, {instance.p} patterns, {instance.n} weights")
        print(f"found and verified {len(found)} of {count} different solutions")
        if overlaps is not None:
            print("their overlaps: " + ", ".join(f"{name} {value:.4f}" for name, value in overlaps.items()))
        if paths:
            print_saved(paths if len(paths) < 3 else [f"{paths[0]} to {paths[-1]}"])
    raise Exit(0 if len(found) == count else 1)
