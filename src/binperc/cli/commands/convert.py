from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from binperc.cli import options, reading
from binperc.cli.output import print_json, print_saved
from binperc.errors import InputError

_STORES = (".db", ".sqlite", ".sqlite3")


@reading.reads_instances
def convert(
    load: reading.Loader,
    files: Annotated[list[Path], Argument(metavar="SOURCE... TARGET", help="The target's ending sets its format.")],
    digits: Annotated[int, Option(help="Of the coefficients in .opb, .lp and .mps.")] = 5,
    json: options.Json = False,
) -> None:
    """Convert an instance, or export or merge stores of runs.

    An instance becomes .npz, .mat, .csv, .tsv or .txt, or a model for general solvers: .opb, .lp or .mps.
    Stores become .csv or .tsv, or are merged into a .db.

    \b
    Examples:
      binperc convert data.csv a.npz --activation sign
      binperc convert a.npz model.lp
      binperc convert runs.db runs.csv
      binperc convert laptop.db cluster.db all.db
    """
    from binperc.files.export.formats import EXPORTED_AS, export_instance
    from binperc.files.instances import SAVED_AS, save_instance
    from binperc.files.paths import is_database, require_writable, suffix
    from binperc.model.instance import alphabet_of

    *sources, target = files
    if not sources:
        raise InputError("give a source and a target, as in: binperc convert runs.db runs.csv")
    require_writable(target)
    about: dict[str, object] = {}
    if all(map(is_database, sources)):
        _convert_stores(sources, target)
    elif len(sources) > 1:
        raise InputError("only stores of runs can be merged: convert one instance at a time")
    elif suffix(target) not in SAVED_AS + EXPORTED_AS:
        raise InputError(f"can't tell the format from the name {target}: end it in {', '.join(SAVED_AS + EXPORTED_AS)}")
    else:
        load.require_safe(target, sources[0])
        instance = load(sources[0])
        about = {"activation": str(instance.activation), "n": instance.n, "p": instance.p}
        about |= alphabet_of(instance).options
        if suffix(target) in EXPORTED_AS:
            about["note"] = export_instance(instance, target, digits=digits)
        else:
            save_instance(instance, target)
    if json:
        print_json({"saved": str(target), "sources": list(map(str, sources))} | about)
        return
    if "note" in about:
        print(about["note"])
    print_saved([target])


def _convert_stores(sources: list[Path], target: Path) -> None:
    from binperc.experiments.store import load_several, merge_runs
    from binperc.files.paths import suffix
    from binperc.results.spreadsheet import save_table

    if target.suffix.lower() in _STORES:
        merge_runs(sources, target)
    elif suffix(target) in (".csv", ".tsv"):
        for source in sources:
            options.require_different(source, target)
        save_table(load_several(sources), target)
    else:
        raise InputError(f"a store of runs becomes .csv, .tsv or .db, not {target.name}")
