import textwrap
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Exit, Option

from binperc.cli.options import Json, Scheduler, Workers
from binperc.cli.output import print_frame, print_json, print_saved, progress_bars, records, say

if TYPE_CHECKING:
    import pandas as pd


def reproduce(
    names: Annotated[
        list[str] | None,
        Argument(
            metavar="[NAME]...",
            help="fig2 to fig13, reach, phases-square-wave, phases-symmetric, collapse, certified (with the extra "
            "certify), lifting, claims.",
        ),
    ] = None,
    out: Annotated[Path, Option(metavar="DIR", help="The folder for the results.")] = Path("reproduced"),
    full: Annotated[bool, Option("--full", help="Simulate at the paper's sizes, which takes hours.")] = False,
    n: Annotated[int | None, Option(min=1, help="The number of weights in a simulation.")] = None,
    samples: Annotated[int | None, Option(min=1, help="Instances at each point of a simulation.")] = None,
    workers: Workers = None,
    scheduler: Scheduler = None,
    json: Json = False,
) -> None:
    """Remake both papers' figures and tables, and check their claims.

    By default all are made. The simulations resume from DIR/runs.db. If a figure fails the others are still
    made, and the exit status is 1.

    \b
    Examples:
      binperc reproduce fig2 claims
      binperc reproduce fig5 --full --samples 10
    """
    from binperc.experiments.pools import open_pool
    from binperc.experiments.store import open_store
    from binperc.files.paths import make_folder
    from binperc.reports.papers.claim import ClaimVerdict
    from binperc.reports.papers.grids import Grids
    from binperc.reports.papers.simulator import Simulator
    from binperc.reports.reproduce import FIGURES_AND_TABLES, checked_names

    wanted = checked_names(names)
    saved: dict[str, list[str]] = {}
    failed: dict[str, str] = {}
    tables: dict[str, pd.DataFrame] = {}
    with (
        open_pool(workers, scheduler) as pool,
        open_store(make_folder(out) / "runs.db", create=True) as store,
        progress_bars() as bar,
    ):
        simulator = Simulator(store, pool, full, samples, bar, workers, n)
        if full:
            hours = simulator.core_hours(wanted)
            say(f"the simulations need roughly {hours:.1f} core-hours in all; they resume if stopped")
        for done, name in enumerate(wanted):
            bar(name)(done, len(wanted))
            try:
                figure = FIGURES_AND_TABLES[name](Grids(), simulator)
                saved[name] = [str(path) for path in figure.save(out.expanduser(), name)]
            except Exception as error:  # one figure must not lose the others
                failed[name] = f"{type(error).__name__}: {error}"
                say(f"{name} failed: {failed[name]}")
                continue
            if figure.table is not None:
                tables[name] = figure.table
            if not json:
                _print_result(name, tables, saved[name])
    if "claims" in tables and (tables["claims"]["verdict"] == ClaimVerdict.NOT_COMPUTED).any():
        failed["claims"] = "some claims were not computed"
    if json:
        print_json({"saved": saved, "failed": failed} | {name: records(table) for name, table in tables.items()})
    raise Exit(1 if failed else 0)


def _print_result(name: str, tables: "dict[str, pd.DataFrame]", files: list[str]) -> None:
    if name == "claims":
        _print_claims(tables[name])
    elif name == "lifting":
        print_frame(tables[name][["weights", "kappa", "level", "alpha", "standing", "p"]], 6)
    print_saved(files)


def _print_claims(claims: "pd.DataFrame") -> None:
    for claim in claims.to_dict("records"):
        print(f"{claim['verdict'].upper()}  {claim['source']}: {claim['claim']}")
        for name in "published", "ours":
            print(textwrap.fill(claim[name], 110, initial_indent=f"    {name + ':':11}", subsequent_indent=" " * 15))
    print(", ".join(f"{count} {verdict}" for verdict, count in claims["verdict"].value_counts().items()))
