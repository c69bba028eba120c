"""Results go to stdout. Remarks go to stderr, and so does progress, but only on a terminal."""

import itertools
import json
import math
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

from binperc.support.progress import Progress, ProgressByName, no_progress

if TYPE_CHECKING:
    import pandas as pd

    from binperc.reports.rows import Row


def say(remark: str) -> None:
    print(f"binperc: {remark}", file=sys.stderr)


def print_json(value: object) -> None:
    print(json.dumps(value, allow_nan=False, indent=2))


def print_saved(paths: Iterable[object]) -> None:
    print(f"saved {', '.join(map(str, paths))}")


@contextmanager
def progress_bars() -> Iterator[ProgressByName]:
    """Gives a function that starts a bar with a name, in place of the last one."""
    if not sys.stderr.isatty():
        yield lambda _: no_progress
        return
    from rich import console, progress

    columns = progress.TextColumn("{task.description}", markup=False), progress.BarColumn()
    counts = progress.MofNCompleteColumn(), progress.TimeElapsedColumn()
    with progress.Progress(
        *columns, *counts, console=console.Console(stderr=True), transient=True, redirect_stdout=sys.stdout.isatty()
    ) as bars:
        task = bars.add_task("", total=None)

        def start(name: str) -> Progress:
            bars.update(task, description=name, completed=0)
            return lambda done, total: bars.update(task, description=name, completed=done, total=total)

        yield start


def print_table(headings: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    """Never wrapped or cut, so that a number can always be copied."""
    lines = [headings, *rows]
    widths = [max(len(line[column]) for line in lines) for column in range(len(headings))]
    for line in lines:
        print("  ".join(cell.ljust(width) for cell, width in zip(line, widths, strict=True)).rstrip())


def print_frame(table: "pd.DataFrame", decimals: int = 4) -> None:
    from binperc.model.ensemble import as_typed

    def cell(value: Any) -> str:
        if isinstance(value, float):
            return "" if math.isnan(value) else f"{value:.{decimals}{'f' if abs(value) < 1e6 else 'e'}}"
        if isinstance(value, tuple):
            return as_typed(value)
        return "" if value is None else str(value)

    print_table(list(map(str, table.columns)), [list(map(cell, row)) for row in table.itertuples(index=False)])


def print_summary(table: "pd.DataFrame") -> None:
    """A table of statistics, without the columns that only tell series apart where they don't."""
    from binperc.operators.patterns import PATTERN_KINDS

    namesakes = table.groupby(["activation", "solver"])
    same = [name for name in ("settings", "revision", "max_iterations") if namesakes[name].nunique().max() < 2]
    if table["patterns"].nunique() < 2 and table["patterns"].isin(PATTERN_KINDS).all():
        same.append("patterns")
    empty = [name for name in ("note", "width_note", "errors", "time_outs") if name in table and not table[name].any()]
    print_frame(table.drop(columns=same + empty))


def conditions_in_words(conditions: dict[str, Any]) -> str:
    """To end a heading."""
    from binperc.figures.words import value_in_words

    return "".join(f"; {name.replace('_', ' ')} {value_in_words(value)}" for name, value in conditions.items())


def records(table: "pd.DataFrame") -> list[Any]:
    """The rows for JSON, in which a missing or infinite number is null."""
    is_known = table.notna() & ~table.isin([math.inf, -math.inf])
    return table.astype(object).where(is_known, None).to_dict("records")


def print_thresholds(heading: str, keys: Sequence[str], rows: "Iterable[Row]") -> None:
    """Row by row, so that the quick ones don't wait for the slow ones."""
    from binperc.reports.thresholds import AT_A_POINT, kind_of
    from binperc.results.estimate import Standing

    names = ["threshold", "capacity (upper bound)", *(kind_of(key).name for key in keys)]
    widths = max(map(len, names)), len("10.000000"), len("1e-13"), max(map(len, Standing)), 0
    value = "value" if set(keys) & set(AT_A_POINT) else "alpha"  # some of those rows are rates of error
    headings = ["threshold", value, "error", "standing", "details"]
    footnotes: dict[str, int] = {}
    print(f"{heading}\n")
    for line in itertools.chain([headings], (_cells(row, footnotes) for row in rows)):
        print("  ".join(map(str.ljust, line, widths)).rstrip(), flush=True)
    for note, number in footnotes.items():
        print(f"[{number}] {note}")


def _cells(row: "Row", footnotes: dict[str, int]) -> list[str]:
    """New notes get the next numbers in `footnotes`."""
    from binperc.results.estimate import six_decimals

    found = row.estimate
    notes = (row.reason,) if found is None else found.notes
    marks = " ".join(f"[{footnotes.setdefault(note, len(footnotes) + 1)}]" for note in notes)
    if found is None:
        return [row.name, "skipped", "", "", marks]
    value = "infinite" if math.isinf(found.value) else six_decimals(found.value)
    details = [f"m = {found.clones:g}"] if found.clones else []
    if found.norm not in (None, 1):
        details.append(f"Q = {found.norm:.6g}")
    if any(found.overlaps):
        shown = [f"{q:.6g}" for q in found.overlaps[:4]] + (["…"] if found.overlaps[4:] else [])
        details.append(f"q = {', '.join(shown)}")
    return [row.name, value, f"{found.error:.0e}", found.standing.value, f"{'; '.join(details)} {marks}".strip()]
