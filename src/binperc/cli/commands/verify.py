import math
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Exit, Option

from binperc.cli import options, reading
from binperc.cli.output import print_json
from binperc.errors import InputError

if TYPE_CHECKING:
    from binperc.model.collisions import PairVerdict
    from binperc.model.instance import Instance
    from binperc.model.verifier import Verdict
    from binperc.solvers.solution import Solution

_ROWS_SHOWN = 10


def scores(result: "Verdict | Solution") -> dict[str, float | None]:
    """For JSON, which can't hold the infinite margin of an instance without rows."""
    return {"margin": result.margin if math.isfinite(result.margin) else None, "distance": result.distance}


@reading.reads_instances
def verify(
    load: reading.Loader,
    file: options.File,
    weights: Annotated[Path, Argument(metavar="WEIGHTS", help="Text, .npy, or a general solver's answer.")],
    second: Annotated[Path | None, Argument(metavar="[SECOND]", help="A pair's second weights, if apart.")] = None,
    overlap: Annotated[float | None, Option(help="Check a pair for a collision of at most this overlap.")] = None,
    device: options.Device = "auto",
    json: options.Json = False,
) -> None:
    """Check weights against every pattern, and give their margin and their distance from the allowed fields.

    With --overlap, check that a pair of weights, in one file or two, gives every pattern the same label.

    \b
    Examples:
      binperc verify a.npz weights.txt
      binperc verify a.npz pair.txt --overlap 0.8
    """
    from binperc.files.weights import load_pair, load_weights
    from binperc.model.collisions import verify_collision
    from binperc.model.instance import alphabet_of
    from binperc.model.verifier import verify as judge

    if overlap is None and second is not None:
        raise InputError("two files of weights are checked as a collision: give its --overlap")
    instance = load(file)
    details: dict[str, float | bool]
    if overlap is None:
        verdict = judge(instance, load_weights(weights, n=instance.n, alphabet=instance.alphabet), device=device)
        details = {} if instance.norm is None else {"keeps_norm": verdict.keeps_norm}
        lines = _about_weights(verdict, instance)
    else:
        alphabet_of(instance).require_binary("a collision")
        n = instance.n
        pair = load_pair(weights, n) if second is None else [load_weights(each, n=n) for each in (weights, second)]
        verdict = verify_collision(instance, pair[0], pair[1], overlap=overlap, device=device)
        details = {"overlap": verdict.overlap, "far_enough": verdict.far_enough}
        lines = _about_a_pair(verdict, instance, overlap)
    if json:
        outcome = {"solved": verdict.solved, "violations": verdict.violations, "rows": verdict.rows.tolist()}
        print_json(outcome | scores(verdict) | details)
    else:
        print(*lines, f"margin {verdict.margin:.6g}, distance {verdict.distance:.6g}", sep="\n")
    raise Exit(0 if verdict.solved else 1)


def _about_weights(verdict: "Verdict", instance: "Instance") -> Iterator[str]:
    if verdict.solved:
        yield f"verified: the weights satisfy all {instance.p} patterns under {instance.activation}"
    if verdict.violations:
        yield f"not a solution: {verdict.violations} of {instance.p} patterns are violated {_some_rows(verdict)}"
    if not verdict.keeps_norm:
        yield f"not a solution: the mean of w² is not the instance's norm, {instance.norm:g}"


def _about_a_pair(verdict: "PairVerdict", instance: "Instance", bound: float) -> Iterator[str]:
    if verdict.solved:
        same = f"all {instance.p} patterns the same labels under {instance.activation}"
        yield f"verified: the two give {same}, at overlap {verdict.overlap:.6g}"
    if verdict.violations:
        yield f"not a collision: {verdict.violations} of {instance.p} patterns share no label {_some_rows(verdict)}"
    if not verdict.far_enough:
        what = "overlap" if verdict.overlap > bound else "activation is even, and the size of the overlap"
        yield f"not a collision: the {what}, {verdict.overlap:.6g}, is above {bound:g}"


def _some_rows(verdict: "Verdict") -> str:
    more = ", …" if verdict.violations > _ROWS_SHOWN else ""
    return f"(rows {', '.join(map(str, verdict.rows[:_ROWS_SHOWN]))}{more}; counted from 0)"
