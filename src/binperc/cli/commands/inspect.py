from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from binperc.cli import options, reading
from binperc.cli.commands.verify import scores
from binperc.cli.output import print_frame, print_json, print_saved, progress_bars, records

if TYPE_CHECKING:
    from binperc.reports.inspection import Inspection

_DISTANCE_HELP = "Shares of the weights that differ, as 0.01,0.1 or FIRST:LAST:STEP. By default eight, up to 0.5."
_HEADINGS = {
    "distance": "distance",
    "weights_flatness": "flatness",
    "weights_entropy": "entropy",
    "upper_bound": "bound",
    "teacher_flatness": "teacher's flatness",
    "teacher_entropy": "teacher's entropy",
    "theory": "theory",
}


@reading.reads_instances
def inspect(
    load: reading.Loader,
    file: options.File,
    weights: Annotated[Path, Argument(metavar="WEIGHTS", help="Text, .npy, or a general solver's answer.")],
    distance: Annotated[str | None, Option(metavar="LIST", help=_DISTANCE_HELP)] = None,
    margin: Annotated[float, Option(help="For the theory: the margin of its planted weights.")] = 0.0,
    out: Annotated[Path, Option(metavar="PICTURE", help="A .png, .pdf or .svg.")] = Path("inspect.png"),
    json: options.Json = False,
) -> None:
    """Show whether weights lie in a wide region of solutions, or are isolated.

    It prints and draws their margins, flatness and local entropy, beside the teacher's if there is one, and beside the
    Franz-Parisi entropy around planted weights. The weights need not be a solution.

    \b
    Examples:
      binperc inspect a.npz weights.txt
      binperc inspect a.npz weights.txt --distance 0.01,0.1 --margin 0.4 --json
    """
    from binperc.figures.style import require_format, save_figure
    from binperc.files.weights import load_weights
    from binperc.model.instance import alphabet_of
    from binperc.reports.inspection import inspect as look_around
    from binperc.solvers.geometry.distances import checked_distances

    distances = None if distance is None else checked_distances(options.numbers("distance", distance))
    require_format(out)
    load.require_safe(out, file, weights)
    instance = load(file)
    alphabet_of(instance).require_binary("inspecting weights")
    with progress_bars() as bar:
        vector = load_weights(weights, n=instance.n)
        found = look_around(instance, vector, distance=distances, margin=margin, progress=bar)
    save_figure(found.figure(), out)
    if json:
        print_json(_as_json(found) | {"picture": str(out)})
    else:
        print(f"{file}: {instance.activation}, {instance.p} patterns, {instance.n} weights")
        _print_in_words(found)
        print_saved([out])


def _as_json(found: "Inspection") -> dict[str, Any]:
    instance, curves = found.instance, found.around["weights"]
    result: dict[str, Any] = {"activation": str(instance.activation), "n": instance.n, "p": instance.p, "teacher": None}
    for name, one in found.around.items():
        verdict = {"solved": one.verdict.solved, "violations": one.verdict.violations} | scores(one.verdict)
        result[name] = verdict | {"margins": one.margins.tolist()}
    standings = {"flatness": curves.flatness, "entropy": curves.local_entropy}
    return result | {
        "teacher_overlap": found.teacher_overlap,
        "theory_margin": found.theory_margin,
        "table": records(found.table),
        "standings": {key: {"standing": one.standing, "reason": one.reason} for key, one in standings.items()},
        "notes": found.notes,
    }


def _print_in_words(found: "Inspection") -> None:
    for name, one in found.around.items():
        state = "a solution" if one.verdict.solved else f"not a solution (violated rows: {one.verdict.violations})"
        print(f"{name}: {state}, margin {one.verdict.margin:.4g}")
    if found.teacher_overlap is not None:
        print(f"overlap with the teacher: {found.teacher_overlap:.4f}")
    table = found.table[[key for key in _HEADINGS if key in found.table]].rename(columns=_HEADINGS)
    print_frame(table.map("{:.4f}".format).assign(distance=table["distance"].map("{:g}".format)))
    print("flatness: the share of rows violated after that share of the weights is flipped at random")
    print("entropy: log(solutions at that distance)/N, a replica prediction; below 0 there are none")
    print(f"theory: the Franz-Parisi entropy around planted weights of margin {found.theory_margin:g}")
    for note in found.notes:
        print(f"note: {note}")
