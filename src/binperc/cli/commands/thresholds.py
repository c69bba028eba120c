import itertools
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from binperc.cli.options import Alphabet, Json, Labels, Norm, Planting, Prior, Spec, listed, numbers
from binperc.cli.output import (
    conditions_in_words,
    print_frame,
    print_json,
    print_saved,
    print_thresholds,
    progress_bars,
    say,
)
from binperc.errors import InputError

if TYPE_CHECKING:
    from binperc.reports.question import Question
    from binperc.reports.threshold_table import Point

Clones = Annotated[float | None, Option(help="m for the overlap gaps. By default the best; for collision_gap, 4.")]
Only = Annotated[list[str] | None, Option(metavar="KEY,...", help="Only these, such as capacity,algorithmic_limit.")]


def thresholds(
    spec: Spec,
    labels: Labels = None,
    only: Only = None,
    clones: Clones = None,
    level: Annotated[
        int | None, Option(help="The top lifting level. By default 5, and none in a scan or with --only.")
    ] = None,
    noise: Annotated[float, Option(help="The probability that a teacher's label is flipped.")] = 0.0,
    field_noise: Annotated[float, Option(help="The deviation of a Gaussian added to the teacher's fields.")] = 0.0,
    alphabet: Alphabet = None,
    norm: Norm = None,
    prior: Prior = None,
    planting: Planting = None,
    alpha: Annotated[
        float | None, Option(help="Add minimum_errors and the generalization errors at this alpha.")
    ] = None,
    overlap: Annotated[float | None, Option(help="Add the rows for collisions of at most this overlap.")] = None,
    scan: Annotated[str | None, Option(metavar="NAME=FIRST:LAST:STEP", help="Scan one parameter.")] = None,
    out: Annotated[Path | None, Option(metavar="DIR", help="The folder for a scan. By default: scan")] = None,
    workers: Annotated[int | None, Option(help="Processes for a scan. By default one a core.")] = None,
    json: Json = False,
) -> None:
    """Every threshold of an activation, with its standing.

    Each row is printed as it comes. The algorithmic limit is the last, and the slowest.

    \b
    Examples:
      binperc thresholds square-wave:1.5
      binperc thresholds sign --only capacity,algorithmic_limit
      binperc thresholds sign --alphabet -1,0,1
      binperc thresholds symmetric:1 --planting conditioned --only teacher_threshold,recovery_threshold
      binperc thresholds sign --level 10 --json
      binperc thresholds sign --noise 0.05 --alpha 2 --only recovery_threshold,generalization_error
      binperc thresholds square-wave:1 --overlap 0.8 --only collision_threshold,collision_barrier
      binperc thresholds square-wave --scan delta=0.6:3:0.2 --out scan
      binperc thresholds steps:-0.3,0.9,1.1 --scan edge3=1.2:2.4:0.2
    """
    from binperc.reports.question import Question
    from binperc.reports.threshold_keys import chosen_keys, table_keys
    from binperc.reports.thresholds import MAIN

    chosen = ",".join(only) if only else None
    asked: dict[str, Any] = {"labels": labels, "clones": clones, "noise": noise, "field_noise": field_noise}
    asked |= {"alphabet": listed("--alphabet", alphabet), "norm": norm, "prior": listed("--prior", prior)}
    asked |= {"planting": planting, "alpha": alpha, "overlap": overlap}
    if scan is not None:
        _scan(spec, scan, chosen_keys(chosen, level, MAIN), asked, workers, out or Path("scan"), json)
        return
    if out is not None:
        raise InputError("--out is for a scan: give --scan too")
    question = Question.checked(spec, **asked)
    _table(question, table_keys(question, chosen, level), json)


def _table(question: "Question", keys: list[str], json: bool) -> None:
    from binperc.reports.rows import each_row

    with progress_bars() as bar:
        climbing = question._replace(climbing=bar("algorithmic limit"))
        coming, first = each_row(climbing, keys, bar("thresholds")), []
        for row in coming:  # nothing is printed until there is a number
            first.append(row)
            if row.estimate is not None:
                break
        else:
            raise InputError(first[0].reason)
        rows = itertools.chain(first, coming)
        if not json:
            print_thresholds(_heading(str(question.activation), question), keys, rows)
            return
        records = [row.as_json() for row in rows]
    print_json(question.record() | {"thresholds": records})


def _heading(spec: str, question: "Question") -> str:
    return f"{spec}, as N → ∞; {question.storage.labels} labels in storage{conditions_in_words(question.conditions)}"


def _scan(
    spec: str, text: str, keys: list[str], asked: dict[str, Any], workers: int | None, out: Path, json: bool
) -> None:
    import pandas as pd

    from binperc.files.paths import make_folder
    from binperc.reports.diagram import plot_thresholds
    from binperc.reports.family import as_family
    from binperc.reports.threshold_table import answered, family_points, family_table
    from binperc.results.spreadsheet import save_table

    parameter, has_values, values = text.partition("=")
    if not has_values:
        raise InputError(f"write the scan like delta=0.6:3:0.2, not {text!r}")
    family = as_family(spec, parameter)
    points = family_points(family, numbers("the scan", values), keys, **asked)
    folder = make_folder(out)  # before the work, which a folder that can't be made would lose
    with progress_bars() as bar:
        points = answered(points, keys, workers, bar("scan"))
    table, files = family_table(family, points), [folder / "thresholds.csv", folder / "phase-diagram.png"]
    save_table(table, files[0])
    plot_thresholds(table, files[1])
    if json:
        records = [_record(point) for point in points]
        print_json({"parameter": family.parameter, "points": records, "saved": list(map(str, files))})
        return
    print(_heading(spec, next(point.question for point in points if point.question is not None)), end="\n\n")
    lines = [{family.parameter: point.value} | {row.key: row.value for row in point.rows} for point in points]
    print_frame(pd.DataFrame(lines), 6)
    if not (missing := table[table["value"].isna()]).empty:
        first = missing.iloc[0]
        say(
            f"{len(missing)} missing, with reasons in {files[0]}. The first is the {first['name']} at "
            f"{family.parameter} = {first['parameter']:g}: {first['reason']}"
        )
    print_saved(files)


def _record(point: "Point") -> dict[str, object]:
    about = {"activation": None, "labels": None} if point.question is None else point.question.record()
    return {"parameter": point.value} | about | {"thresholds": [row.as_json() for row in point.rows]}
