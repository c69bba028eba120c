from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from binperc.cli import options, reading
from binperc.cli.output import print_json, print_saved, progress_bars
from binperc.errors import InputError


@reading.reads_instances
def path(
    load: reading.Loader,
    file: options.File,
    first: Annotated[Path | None, Argument(metavar="[FIRST]", help="The weights at one end.")] = None,
    second: Annotated[Path | None, Argument(metavar="[SECOND]", help="The weights at the other.")] = None,
    method: Annotated[str, Option(help="detour (any weight may flip), straight or random.")] = "detour",
    seed: Annotated[int, Option(help="For a random path, and for ends that are not given.")] = 0,
    out: Annotated[Path, Option(metavar="PICTURE", help="A .png, .pdf or .svg.")] = Path("path.png"),
    json: options.Json = False,
) -> None:
    """Seek single flips from some weights to others that violate few rows on the way, and draw them.

    The barrier is the most rows that the path violates. 0 proves that solutions connect the ends; more proves nothing,
    since a lower path may exist. Without FIRST and SECOND, the ends are two solutions that it samples.

    \b
    Examples:
      binperc path a.npz
      binperc path a.npz solution-1.txt solution-2.txt --method straight --json
    """
    from binperc.figures.style import require_format
    from binperc.files.weights import load_weights
    from binperc.reports.hardness import plot_path
    from binperc.solvers.geometry.paths import checked_method, find_path
    from binperc.solvers.geometry.sampling import sample_solutions

    if first is not None and second is None:
        raise InputError("a path has two ends: give two files of weights, or none to sample two solutions")
    require_format(out)
    load.require_safe(out, file, first, second)
    instance = load(file)
    checked_method(instance, method)
    with progress_bars() as bar:
        ends = [load_weights(end, n=instance.n) for end in (first, second) if end is not None]
        ends = ends or list(sample_solutions(instance, count=2, seed=seed, progress=bar("solutions")))
        if len(ends) < 2:
            raise InputError("two solutions were not found: give two files of weights, which need not be solutions")
        found = find_path(instance, ends[0], ends[1], method=method, seed=seed, progress=bar("distance"))
    plot_path(found, out)
    if json:
        about = {"activation": str(found.activation), "n": found.n, "p": found.p, "method": method}
        result = {"barrier": found.barrier, "distance": found.distance, "first": ends[0].tolist()}
        along = {name: getattr(found, name).tolist() for name in ("flips", "violations", "random_violations")}
        print_json(about | result | along | {"picture": str(out)})
    else:
        print(f"{file}: {instance.activation}, {instance.p} patterns, {instance.n} weights")
        print(f"the ends differ in {round(found.distance * found.n)} of the weights", found, sep="\n")
        print(
            f"a random straight path violates {found.random_violations.max():.1f} rows at its worst place, on average"
        )
        print_saved([out])
