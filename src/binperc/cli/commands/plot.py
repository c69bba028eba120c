from fractions import Fraction
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from binperc.cli.options import Json, require_different
from binperc.cli.output import print_json, print_saved, print_summary, records
from binperc.errors import InputError


def plot(
    stores: Annotated[list[Path], Argument(metavar="STORE...", help="One store of runs or several.")],
    out: Annotated[Path | None, Option(metavar="FILE", help=".png, .pdf or .svg. By default beside the store.")] = None,
    kind: Annotated[
        str | None,
        Option(
            help="solved (the share of runs), score (under an objective), time (iterations and seconds to a solution), "
            "size (the trend with N) or collapse (finite-size scaling). By default score if runs have an objective, "
            "and else solved."
        ),
    ] = None,
    along: Annotated[
        str | None,
        Option(
            metavar="PARAMETER", help="Such as kappa, delta, edge2 or n. By default alpha, or else the one that varies."
        ),
    ] = None,
    measure: Annotated[
        str | None, Option(metavar="COLUMN", help="Draw its mean instead, such as one that your solver reports.")
    ] = None,
    exponent: Annotated[
        str | None,
        Option(help="For size and collapse: the power of 1/N by which the edge moves, or free. By default 0.5."),
    ] = None,
    activation: Annotated[list[str] | None, Option(metavar="SPEC", help="Only this one; repeat it for more.")] = None,
    thresholds: Annotated[bool, Option(help="Mark the theory's thresholds.")] = True,
    algorithmic_limit: Annotated[
        bool, Option("--algorithmic-limit", help="Draw it too. It is slow, and slower along a parameter.")
    ] = False,
    table: Annotated[Path | None, Option(metavar="FILE", help="Save the plotted numbers as CSV.")] = None,
    json: Json = False,
) -> None:
    """Analyse and draw a store of runs.

    \b
    Examples:
      binperc plot runs.db --out success.png
      binperc plot runs.db --kind time --table times.csv
      binperc plot runs.db --along kappa --algorithmic-limit
      binperc plot runs.db --kind collapse
      binperc plot runs.db --measure violations
    """
    from binperc.experiments.store import load_several
    from binperc.files.paths import require_replaceable
    from binperc.model import spec
    from binperc.reports.plots import analyse
    from binperc.results.spreadsheet import save_table

    runs = load_several(stores)
    files = [out or stores[0].with_suffix(".png"), *filter(None, [table])]
    for earlier, file in enumerate(files):
        for other in (*stores, *files[:earlier]):
            require_different(other, file)
        require_replaceable(file)
    if activation:
        wanted = runs["activation"].isin([str(spec.activation(one)) for one in activation])
        if not wanted.any():
            raise InputError(
                f"the store has no runs of that activation, only of {', '.join(runs['activation'].unique())}"
            )
        runs = runs[wanted]
    found = analyse(
        runs,
        files[0],
        kind,
        thresholds,
        along=along,
        measure=measure,
        exponent=_exponent(exponent),
        limit=algorithmic_limit,
    )
    if table is not None:
        save_table(found.plotted, table)
    if json:
        tables = {"points": found.plotted, "summary": found.summary, "theory": found.theory}
        about = {"kind": found.kind, "along": found.along, "saved": list(map(str, files))}
        print_json(about | {name: records(rows) for name, rows in tables.items() if rows is not None})
        return
    print_summary(found.summary)
    print_saved(files)


def _exponent(typed: str | None) -> float | str | None:
    """A fraction such as 1/3 will do."""
    try:
        return None if typed is None else float(Fraction(typed))
    except (ValueError, ArithmeticError):
        return typed
