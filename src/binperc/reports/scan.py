"""What `binperc thresholds --scan` saves: a table with a row a point, and the phase diagram."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from binperc.files.paths import FileName, make_folder
from binperc.reports.diagram import plot_thresholds
from binperc.reports.family import Family
from binperc.reports.threshold_table import Point, family_table
from binperc.reports.thresholds import LIMIT
from binperc.results.spreadsheet import save_table


def save_scan(family: Family, points: Sequence[Point], out: FileName) -> list[Path]:
    folder = make_folder(out)
    files = [folder / "thresholds.csv", folder / "phase-diagram.png"]
    save_table(wide_table(family, points), files[0])
    plot_thresholds(family_table(family, points), files[1])
    return files


def wide_table(family: Family, points: Sequence[Point]) -> pd.DataFrame:
    """A threshold that can't be computed is empty, and `notes` says why."""
    table = pd.DataFrame([{family.parameter: point.value} | _record(point) for point in points])
    # The limit's columns come last, for programs that read the others by their position.
    return table[sorted(table.columns, key=lambda column: column.startswith(LIMIT))]


def _record(point: Point) -> dict[str, Any]:
    found = {row.key: row.estimate for row in point.rows if row.estimate is not None}
    notes = [
        f"{row.name}: {note}" for row in point.rows for note in (row.estimate.notes if row.estimate else [row.reason])
    ]
    return (
        {"activation": point.question and str(point.question.activation)}
        | {row.key: row.value for row in point.rows}
        | {f"{key}_clones": one.clones for key, one in found.items() if one.clones}
        | {f"{key}_error": one.error for key, one in found.items()}
        | {f"{key}_standing": one.standing.value for key, one in found.items()}
        | {"notes": "; ".join(notes) if point.question else point.rows[0].reason}
    )
