"""A table's first rows, and what they show about each column."""

import shlex
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from binperc.errors import InputError
from binperc.files.cells import any_number, folded, is_word
from binperc.files.classes import Class, classes_of

HEAD_ROWS = 100


@dataclass(frozen=True, eq=False)
class Head:
    """Columns are counted from 0 here, and from 1 for the user."""

    rows: Sequence[Any]
    columns: list[int]  # those that aren't empty
    headings: Sequence[str] = ()
    line: int | None = None  # of the first row; an array has none

    def name(self, column: int) -> str:
        return folded(self.headings[column]) if self.headings else ""

    def cells(self, column: int) -> list[str]:
        return [str(row[column]) for row in self.rows if column < len(row)]

    def classes(self, column: int) -> set[Class]:
        return set(classes_of(self.cells(column)).values())

    def holds_words(self, column: int) -> bool:
        """Or nothing. A stray word among numbers is a fault of its cell."""
        if column < len(self.rows[0]) and any_number(str(self.rows[0][column])) is not None:
            return False
        cells = list(filter(None, self.cells(column)))
        return not cells or 2 * sum(map(is_word, cells)) > len(cells)

    def could_be_labels(self, column: int) -> bool:
        classes = self.classes(column)
        return len(classes) <= 2 and all(isinstance(found, str) or found % 1 == 0 for found in classes)

    def could_name_rows(self, column: int, may_repeat: bool = False) -> bool:
        cells = self.cells(column)
        are_names = all(cells) and all(x is None or (x >= 0 and x % 1 == 0) for x in map(any_number, cells))
        return are_names and (len(set(cells)) == len(cells) or (may_repeat and len(set(cells)) > 2))

    def numbers_rows(self, column: int) -> bool:
        """From 0 or 1, in any order."""
        found = list(map(any_number, self.cells(column)))
        return any(set(found) == set(range(start, start + len(found))) for start in (0, 1))

    def shown(self, column: int) -> str:
        return f"column {column + 1}" + (f" ({self.headings[column][:30]!r})" if self.name(column) else "")

    def place(self, column: int) -> str:
        return f"{'row 1' if self.line is None else f'line {self.line}'}, column {column + 1}"

    def option(self, flag: str, *columns: int) -> str:
        """As it must be typed. A heading wins over a number, and #3 is column 3 whatever the headings are."""
        names = list(map(folded, self.headings))

        def key(column: int) -> str:
            if (name := self.name(column))[:1].isalpha() and names.count(name) == 1:
                return name
            return f"#{column + 1}" if str(column + 1) in names else str(column + 1)

        return " ".join(f"{flag} {shlex.quote(key(column))}" for column in columns)

    def find(self, wanted: str | int, among: list[int]) -> int:
        """By its heading, its number, "first" or "last"."""
        name = folded(str(wanted))
        matches = [c for c in among if isinstance(wanted, str) and name and self.name(c) == name]
        matches = matches or {"first": among[:1], "last": among[-1:], "-1": among[-1:]}.get(name, [])
        matches = matches or [c for c in among if str(c + 1) == name.removeprefix("#")]
        if len(matches) != 1:
            some = f"one of {', '.join(map(self.name, among[:3]))}, … {self.name(among[-1])}; " if self.headings else ""
            raise InputError(
                f"{'several columns are' if matches else 'no column is'} called {wanted!r}: "
                f"give {some}first, last, or a number from '#{among[0] + 1}' to '#{among[-1] + 1}'"
            )
        return matches[0]

    def find_all(self, wanted: Sequence[str | int]) -> set[int]:
        """Commas part several columns, unless one is headed so."""
        names = set(map(folded, self.headings)) if wanted else set()
        parts = (each.split(",") if isinstance(each, str) and folded(each) not in names else [each] for each in wanted)
        return {self.find(part, self.columns) for some in parts for part in some}
