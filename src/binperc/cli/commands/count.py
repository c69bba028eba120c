from pathlib import Path
from typing import Annotated, Any

from typer import Option

from binperc.cli import options, reading
from binperc.cli.output import print_frame, print_json, print_saved, progress_bars


@reading.reads_instances
def count(
    load: reading.Loader,
    file: options.File,
    out: Annotated[Path | None, Option("--list", metavar="FILE", help="Save the solutions, one a row.")] = None,
    limit: Annotated[int | None, Option(help="List at most this many.")] = None,
    overlaps: Annotated[bool, Option("--overlaps", help="Show the histogram of their overlaps.")] = False,
    force: Annotated[bool, Option("--force", help="Search even if it would take over an hour.")] = False,
    threads: options.Threads = None,
    json: options.Json = False,
) -> None:
    """Count the solutions of a small instance exactly.

    \b
    Examples:
      binperc count small.npz
      binperc count small.npz --list solutions.txt --overlaps
    """
    import numpy as np

    from binperc.files.paths import suffix, writing
    from binperc.solvers.exact.enumeration import count_solutions, list_solutions, overlap_histogram

    load.require_safe(out, file)
    instance = load(file)
    with progress_bars() as bar:
        search: dict[str, Any] = {"force": force, "threads": threads, "progress": bar("searching")}
        listed = None if out is None else list_solutions(instance, limit=limit, **search)
        total = count_solutions(instance, **search) if listed is None or len(listed) == limit else len(listed)
        histogram = overlap_histogram(instance, **search) if overlaps else None
    if out is not None and listed is not None:
        with writing(out) as stream:
            if suffix(out) == ".npy":
                np.save(stream, listed)
            else:
                exactly = "%d" if all(value.is_integer() for value in instance.alphabet) else "%s"
                np.savetxt(stream, listed, fmt=exactly, delimiter="," if suffix(out) == ".csv" else " ")
    if json:
        extra = {} if histogram is None else {"overlaps": histogram.to_dict("records")}
        print_json({"count": total, "activation": str(instance.activation), "n": instance.n, "p": instance.p} | extra)
        return
    print(f"{total} solution{'s' * (total != 1)}{'' if total else ': proved, as all weights were ruled out'}")
    if histogram is not None:
        print_frame(histogram)
    if out is not None:
        print_saved([out])
