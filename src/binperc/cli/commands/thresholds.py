import itertools
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from binperc.cli.options import Json, Labels, Spec, numbers
from binperc.cli.output import (
    ThresholdTable,
    conditions_in_words,
    print_frame,
    print_json,
    print_saved,
    progress_bars,
    say,
)
from binperc.errors import InputError

if TYPE_CHECKING:
    from binperc.reports.family import Family
    from binperc.reports.threshold_table import Point
    from binperc.reports.thresholds import Question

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

    Each row is printed as it comes. The algorithmic limit is the last, and takes some seconds.

    \b
    Examples:
      binperc thresholds square-wave:1.5
      binperc thresholds sign --only capacity,algorithmic_limit
      binperc thresholds sign --level 10 --json
      binperc thresholds sign --noise 0.05 --alpha 2 --only recovery_threshold,generalization_error
      binperc thresholds square-wave:1 --overlap 0.8 --only collision_threshold,collision_barrier
      binperc thresholds square-wave --scan delta=0.6:3:0.2 --out scan
      binperc thresholds steps:-0.3,0.9,1.1 --scan edge3=1.2:2.4:0.2
    """
    from binperc.model.spec import activation
    from binperc.reports.thresholds import MAIN, USUAL_LEVEL, Question, chosen_keys

    chosen = ",".join(only) if only else None
    asked: dict[str, Any] = {"labels": labels, "clones": clones, "noise": noise, "field_noise": field_noise}
    asked |= {"alpha": alpha, "overlap": overlap}
    if scan is not None:
        _scan(spec, scan, chosen_keys(chosen, level, MAIN), asked, workers, out or Path("scan"), json)
        return
    if out is not None:
        raise InputError("--out is for a scan: give --scan too")
    question = Question.checked(activation(spec), **asked)
    level = USUAL_LEVEL if level is None and chosen is None else level
    _table(question, chosen_keys(chosen, level, added=question.added_keys), json)


def _table(question: "Question", keys: list[str], json: bool) -> None:
    from binperc.reports.thresholds import each_row

    with progress_bars() as bar:
        report = bar("thresholds")
        report(0, len(keys))
        coming, first = each_row(question._replace(climbing=bar("algorithmic limit")), keys), []
        for row in coming:  # nothing is printed until there is a number
            first.append(row)
            if row.estimate is not None:
                break
        else:
            raise InputError(first[0].reason)
        table = ThresholdTable(keys)
        if not json:
            conditions = conditions_in_words(question.conditions)
            print(f"{question.activation}, as N → ∞; {question.labels} labels in storage{conditions}\n")
        records = []
        for row in itertools.chain(first, coming):
            records.append(row.record())
            report(len(records), len(keys))
            if not json:
                table.print_row(row)
    if json:
        about = {"activation": str(question.activation), "labels": question.labels}
        print_json(about | question.conditions | {"thresholds": records})
    else:
        table.print_notes()


def _scan(
    spec: str,
    text: str,
    keys: list[str],
    asked: dict[str, Any],
    workers: int | None,
    out: Path,
    json: bool,
) -> None:
    from binperc.files.paths import make_folder
    from binperc.reports.family import as_family
    from binperc.reports.scan import save_scan, wide_table
    from binperc.reports.threshold_table import answered, family_points

    parameter, has_values, values = text.partition("=")
    if not has_values:
        raise InputError(f"write the scan like delta=0.6:3:0.2, not {text!r}")
    family = as_family(spec, parameter)
    points = family_points(family, numbers("the scan", values), keys, **asked)
    make_folder(out)  # before the work, which a folder that can't be made would lose
    with progress_bars() as bar:
        points = answered(points, keys, workers, bar("scan"))
    files = save_scan(family, points, out)
    if json:
        records = [_record(point) for point in points]
        print_json({"parameter": family.parameter, "points": records, "saved": list(map(str, files))})
        return
    first = next(point.question for point in points if point.question is not None)
    print(f"{spec}, as N → ∞; {first.labels} labels in storage{conditions_in_words(first.conditions)}\n")
    print_frame(wide_table(family, points)[[family.parameter, *keys]], 6)
    _say_what_is_missing(family, points, files[0])
    print_saved(files)


def _record(point: "Point") -> dict[str, object]:
    question = point.question
    record: dict[str, object] = {
        "parameter": point.value,
        "activation": question and str(question.activation),
        "labels": question and question.labels,
        "thresholds": [row.record() for row in point.rows],
    }
    return record if question is None else record | question.conditions


def _say_what_is_missing(family: "Family", points: "list[Point]", file: Path) -> None:
    if missing := [(point.value, row) for point in points for row in point.rows if row.estimate is None]:
        value, row = missing[0]
        say(
            f"{len(missing)} missing, with reasons in {file}. The first is the {row.name} at "
            f"{family.parameter} = {value:g}: {row.reason}"
        )
