import textwrap
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Exit, Option

from binperc.cli.options import Scheduler, Workers
from binperc.cli.output import print_frame, print_saved, progress_bars, say

if TYPE_CHECKING:
    import pandas as pd


def reproduce(
    names: Annotated[
        list[str] | None, Argument(metavar="[NAME]...", help="fig2 to fig13, reach, lifting, claims.")
    ] = None,
    out: Annotated[Path, Option(metavar="DIR", help="The folder for the results.")] = Path("reproduced"),
    full: Annotated[bool, Option("--full", help="Simulate at the paper's sizes, which takes hours.")] = False,
    samples: Annotated[int | None, Option(min=1, help="Instances at each point of a simulation.")] = None,
    workers: Workers = None,
    scheduler: Scheduler = None,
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
    from binperc.reports.papers.lab import Lab
    from binperc.reports.reproduce import MAKERS, checked_names

    wanted, failed = checked_names(names), False
    with (
        open_pool(workers, scheduler) as pool,
        open_store(make_folder(out) / "runs.db", create=True) as store,
        progress_bars() as bar,
    ):
        lab = Lab(store, pool, full, samples, bar)
        if full:
            say(f"the simulations need roughly {lab.core_hours(wanted):.1f} core-hours in all; they resume if stopped")
        for done, name in enumerate(wanted):
            bar(name)(done, len(wanted))
            try:
                sheet = MAKERS[name](lab)
                files = sheet.save(out.expanduser(), name)
            except Exception as error:  # one figure must not lose the others
                failed = True
                say(f"{name} failed: {type(error).__name__}: {error}")
                continue
            if name == "claims":
                _print_claims(sheet.tables[""])
                failed |= bool((sheet.tables[""]["verdict"] == "not computed").any())
            elif name == "lifting":
                print_frame(sheet.tables[""][["weights", "kappa", "level", "alpha", "standing", "p"]], 6)
            print_saved(files)
    raise Exit(int(failed))


def _print_claims(claims: "pd.DataFrame") -> None:
    for claim in claims.to_dict("records"):
        print(f"{claim['verdict'].upper()}  {claim['source']}: {claim['claim']}")
        for name in "published", "ours":
            print(textwrap.fill(claim[name], 110, initial_indent=f"    {name + ':':11}", subsequent_indent=" " * 15))
    print(", ".join(f"{count} {verdict}" for verdict, count in claims["verdict"].value_counts().items()))
