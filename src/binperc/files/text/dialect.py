"""How a table is written: its separator, and the marks in its numbers."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from binperc.errors import InputError
from binperc.files.cells import any_number, count_numbers, number, split
from binperc.files.text.lines import Line

SEPARATORS = ("\t", ";", "|", ",", None)
TYPICAL_LINES = 12  # the last of the first lines, which lie past any title
MAY_BE_GROUPED = re.compile(r"[+−–-]?[1-9]\d{0,2}[.,]\d{3}")
_ENOUGH_CHARACTERS = 4000  # of a line, to judge it


class Marks(NamedTuple):
    decimal: str
    may_group: bool  # whether other marks group thousands


def find_separator(lines: list[Line]) -> str | None:
    """The one that gives the largest share of numbers. Among near equals, the earlier is the less usual in text."""
    texts = [line.text[:_ENOUGH_CHARACTERS] for line in lines[-TYPICAL_LINES:]]
    tables = {separator: [split(text, separator) for text in texts] for separator in SEPARATORS}
    merits = {
        separator: sum(count_numbers(row) / max(sum(map(bool, row)), 1) for row in rows if len(row) > 1)
        for separator, rows in tables.items()
    }
    if not any(merits.values()):  # such as a list of classes, in which a space may be part of a name
        return next((s for s in SEPARATORS if len(tables[s][-1]) > 1 and (s or len(texts) == 1)), "\t")
    best = next(separator for separator, merit in merits.items() if merit >= 0.8 * max(merits.values()))
    # Tabs may only line columns up. If that left the rows uneven, a cell is empty instead.
    by_tab, by_space = (
        {len(row) for row, text in zip(tables[s], texts, strict=True) if len(text) < _ENOUGH_CHARACTERS}
        for s in ("\t", None)
    )
    return None if best == "\t" and len(by_tab) > 1 and len(by_space) == 1 else best


def find_marks(lines: Iterable[Line], separator: str | None, columns: list[int], is_whole_above: bool) -> Marks | None:
    """By the first number that can be read in one way only. None if no number has a mark."""
    doubtful, marked_columns, whole_columns = None, set(), set()
    for line in lines:
        cells = split(line.text, separator)
        for column, cell in ((c, cells[c]) for c in columns if c < len(cells)):
            if "." not in cell and "," not in cell:
                whole_columns.add(column)
            elif MAY_BE_GROUPED.fullmatch(cell):
                doubtful = doubtful or (line.number, cell)
                marked_columns.add(column)
            elif any_number(cell) is not None:
                readings = (Marks(decimal, may_group) for may_group in (False, True) for decimal in ".,")
                return next(marks for marks in readings if number(cell, *marks) is not None)
    if doubtful is None:
        return None
    # A script that writes three decimals writes them throughout a column, and with a point.
    line_number, cell = doubtful
    if "," in cell or separator in (";", "\t") or is_whole_above or marked_columns & whole_columns:
        mark, other = ",." if "," in cell else ".,"
        raise InputError(
            f"line {line_number}: {cell} may be a fraction or group thousands: "
            f"give --decimal {mark} for {cell.replace(',', '.').rstrip('0').rstrip('.')}, "
            f"or --decimal {other} for {cell.replace(mark, '')}"
        )
    return Marks(".", may_group=False)
