from pathlib import Path
from typing import Annotated

from typer import Option

from binperc.cli.options import Json, Labels, Spec, numbers
from binperc.cli.output import print_frame, print_json, print_saved, print_thresholds, progress_bars
from binperc.errors import InputError


def thresholds(
    spec: Spec,
    labels: Labels = None,
    clones: Annotated[float | None, Option(help="m for the overlap gaps. By default the best integer.")] = None,
    level: Annotated[int | None, Option(help="The top lifting level. By default 5, and none in a scan.")] = None,
    scan: Annotated[str | None, Option(metavar="NAME=FIRST:LAST:STEP", help="Scan one parameter.")] = None,
    out: Annotated[Path | None, Option(metavar="DIR", help="The folder for a scan. By default: scan")] = None,
    json: Json = False,
) -> None:
    """Every threshold of an activation, with its standing.

    \b
    Examples:
      binperc thresholds square-wave:1.5
      binperc thresholds sign --level 10 --json
      binperc thresholds square-wave --scan delta=0.6:3:0.2 --out scan
      binperc thresholds steps:-0.3,0.9,1.1 --scan edge3=1.2:2.4:0.2
    """
    from binperc.model.activations import storage_labels
    from binperc.model.spec import activation
    from binperc.reports.thresholds import threshold_rows

    if scan is not None:
        if json:
            raise InputError("a scan is saved as CSV: leave --json out")
        _scan(spec, scan, out or Path("scan"), labels, clones, level)
        return
    if out is not None:
        raise InputError("--out is for a scan: give --scan too")
    act = activation(spec)
    with progress_bars() as bar:
        rows = threshold_rows(
            act, labels=labels, clones=clones, level=5 if level is None else level, progress=bar("thresholds")
        )
    if not any(row.estimate for row in rows):
        raise InputError(rows[0].reason)
    if json:
        print_json(
            {
                "activation": str(act),
                "labels": storage_labels(act, labels),
                "thresholds": [row.record() for row in rows],
            }
        )
    else:
        print(f"{act}, as N → ∞; {storage_labels(act, labels)} labels in storage\n")
        print_thresholds(rows)


def _scan(spec: str, text: str, out: Path, labels: str | None, clones: float | None, level: int | None) -> None:
    from binperc.reports.scan import scan

    parameter, has_values, values = text.partition("=")
    if not has_values:
        raise InputError(f"write the scan like delta=0.6:3:0.2, not {text!r}")
    with progress_bars() as bar:
        table, files = scan(
            spec,
            parameter.strip().lower(),
            numbers("the scan", values),
            out,
            labels=labels,
            clones=clones,
            level=level,
            progress=bar("scan"),
        )
    print_frame(table, 6)
    print_saved(files)
