from pathlib import Path
from typing import Annotated

from typer import Argument, Exit

from binperc.cli import options
from binperc.cli.output import print_json

_ROWS_SHOWN = 10


@options.reads_instances
def verify(
    load: options.Loader,
    file: options.File,
    weights: Annotated[Path, Argument(metavar="WEIGHTS", help="Text, .npy, or a general solver's answer.")],
    json: options.Json = False,
) -> None:
    """Check weights against every pattern.

    \b
    Example:
      binperc verify a.npz weights.txt
    """
    from binperc.files.weights import load_weights
    from binperc.model.verifier import verify as judge

    instance = load(file)
    verdict = judge(instance, load_weights(weights, n=instance.n))
    rows = verdict.rows.tolist()
    if json:
        print_json({"solved": verdict.solved, "violations": verdict.violations, "rows": rows})
    elif verdict.solved:
        print(f"verified: the weights satisfy all {instance.p} patterns under {instance.activation}")
    else:
        shown = ", ".join(map(str, rows[:_ROWS_SHOWN])) + ", …" * (len(rows) > _ROWS_SHOWN)
        print(f"not a solution: {len(rows)} of {instance.p} patterns are violated (rows {shown}; counted from 0)")
    raise Exit(0 if verdict.solved else 1)
