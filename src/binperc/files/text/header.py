"""Which of a table's first lines are titles, which is its header, and where its rows begin.

A header has words where the rows have numbers, or names the labels, or numbers the columns as pandas does. Any other
line that is as wide as the table is a row, so that its fault is reported. Other lines above the rows are titles.
"""

import re
from statistics import mode

from binperc.errors import InputError
from binperc.files.cells import any_number, count_numbers, folded, is_word, split
from binperc.files.columns.first_row import are_numbered
from binperc.files.columns.head import HEAD_ROWS, Head
from binperc.files.contents import LABEL_NAMES, Options
from binperc.files.text.dialect import TYPICAL_LINES, find_separator
from binperc.files.text.lines import Line

_ENOUGH_CELLS = 200  # of a line, to judge it
_DIGIT = re.compile(r"(?<![\w.])\d")
_THOUSANDS = re.compile(r"(?<![\d.])\d{1,3},\d{3}(?!\d)")


class Top:
    """A table's first lines, judged. `head` has its first rows, and all lines past `end` belong to its body."""

    def __init__(self, start: list[Line], options: Options, separator: str | None = None) -> None:
        lines = [line for line in start if not line.is_comment]
        if not options.comments and not any(_DIGIT.search(line.text) for line in lines):
            lines = [line for line in start if not line.is_comment or line.may_be_a_row or options.comments is False]
            lines = lines[:HEAD_ROWS]
        if not lines:
            raise InputError("it holds no patterns, and no numbers")
        self.separator = separator or find_separator(lines)
        self._rows = rows = {line.number: split(line.text, self.separator) for line in lines}
        last = [cells for cells in rows.values() if any(map(_is_number, cells))] or list(rows.values())
        self.width = mode(map(len, reversed(last[-TYPICAL_LINES:])))
        last = [cells for cells in last[-TYPICAL_LINES:] if len(cells) == self.width]
        columns = zip(*(cells[:_ENOUGH_CELLS] for cells in last), strict=True)
        self.numeric = [c for c, cells in enumerate(columns) if 2 * count_numbers(list(cells)) >= len(cells)]
        wanted = folded(str(options.label_column or ""))
        self._label_names = {*LABEL_NAMES, *filter(is_word, {wanted} - {"first", "last"})}

        header, first = self._header_and_first_row(options.header)
        self.titles = [line for line in rows if line < first and line != header]
        self.end = max((line for line in rows if line < first), default=0)
        headings = [] if header is None else rows[header]
        above = (line for line in reversed(start) if line.number < first and not self._is_a_marked_row(line))
        if header is None and options.header is not False and (line := next(above, None)):
            headings = self._commented_header(line, lines[-1])
            self.end = line.number if headings else self.end
        self.lines = [line for line in lines if line.number >= first]
        body = [rows[line.number] for line in self.lines]
        is_short = len(headings) == self.width - 1 > 0 and any(row[-1] for row in body)  # as R writes it
        headings = headings and [*[""] * is_short, *headings, ""][: self.width]
        filled = [c for c in range(self.width) if any(c < len(row) and row[c] for row in (headings, *body))]
        self.head = Head(body, filled, headings, first)
        are_named = self.lines[0].text[0] == '"' or self.head.holds_words(0) or self.head.numbers_rows(0)
        if is_short and options.index is None and not are_named and self.end == header:
            raise InputError(
                f"line {first}: this row has {self.width} cells, but the header has {self.width - 1}: give --index if "
                f"the first names the row, or --no-header if line {header} is a title; if a mark between thousands "
                "splits a number, take it out"
            )

    def _header_and_first_row(self, has_header: bool | None) -> tuple[int | None, int]:
        fitting, first = list[int](), None
        for line, cells in self._rows.items():
            is_declared = has_header and not fitting and (self._fits(cells) or self._is_row(cells))
            if is_declared or (self._fits(cells) and self._is_header(line, has_header, is_second=bool(fitting))):
                fitting.append(line)
            elif self._is_row(cells) or (fitting and any(map(_is_number, cells))):
                first = line
                break
        if first is None:
            raise InputError(f"no rows of numbers were found: line {max(self._rows)} has words in their place")
        if has_header is False:
            return None, first
        # A line of units repeats itself.
        merits = {n: (self._names_labels(self._rows[n]), len({*self._rows[n]}) == len(self._rows[n])) for n in fitting}
        return max(reversed(fitting), key=merits.__getitem__, default=None), first

    def _fits(self, cells: list[str]) -> bool:
        is_as_wide = len(cells) >= self.width - 1 and not any(cells[self.width :])
        return is_as_wide and (2 * sum(map(bool, cells)) + (not cells[0]) > self.width or self._names_labels(cells))

    def _is_row(self, cells: list[str]) -> bool:
        return (len(cells) == self.width and 2 * sum(map(bool, cells)) > self.width) or self._is_numbers(cells)

    def _is_numbers(self, cells: list[str]) -> bool:
        filled = list(filter(None, cells))[:_ENOUGH_CELLS]
        return 2 * count_numbers(filled) > len(filled)

    def _is_a_marked_row(self, line: Line) -> bool:
        return line.may_be_a_row and self._is_numbers(split(line.text, self.separator)[1:-1])

    def _names_labels(self, cells: list[str]) -> bool:
        return not self._label_names.isdisjoint(map(folded, cells))

    def _is_header(self, line: int, has_header: bool | None, is_second: bool) -> bool:
        cells = [*[""] * (self.width - len(self._rows[line])), *self._rows[line]][: self.width]
        below = [row for n, row in self._rows.items() if n > line and len(row) == self.width]
        judged = [c for c in range(self.width) if c < _ENOUGH_CELLS or c == self.width - 1]
        recurring = {c for c in judged if cells[c] and any(row[c] == cells[c] for row in below)}
        words = [c for c in judged if is_word(cells[c])]
        if self._names_labels([cell for cell in cells if folded(cell) not in ("y", "target")]):  # which may be classes
            return True
        if is_second:
            return not recurring and not count_numbers(cells) and (self.width > 1 or cells[0].isidentifier())
        # A word is no class if it stands above numbers, or above two other words.
        odd = [c for c in words if c not in recurring and (c in self.numeric or len({row[c] for row in below}) > 1)]
        names = {cells[c] for c in odd if c in self.numeric and any(map(str.isalpha, cells[c]))}
        are_many = 2 * sum(is_word(cells[c]) for c in self.numeric) > sum(bool(cells[c]) for c in self.numeric)
        if are_many and names and (not recurring or sum(name[0].isalpha() for name in names) > 1):
            return True
        if has_header is False or not below:
            return False
        numbers = [cell for cell in cells[:_ENOUGH_CELLS] if _is_number(cell)]
        above_index = not cells[0] and Head(below, [0]).could_name_rows(0)
        if self._names_labels([cells[c] for c in odd]) or (above_index and (odd or are_numbered(numbers, 2))):
            return True
        if any(c in self.numeric or len({row[c] for row in below}) == 2 for c in odd):
            return are_numbered(numbers, 0) and len(numbers) > (1 if numbers[0] == "0" else 2)
        is_written_otherwise = len(cells) - 1 not in recurring or not (words or all(map(str.isdecimal, below[0])))
        return len(numbers) > 3 and numbers[0] == "0" and are_numbered(numbers, 0) and is_written_otherwise

    def _commented_header(self, line: Line, row: Line) -> list[str]:
        """As numpy.savetxt writes it. A header of the wrong width must not pass as a title."""
        cells = split(line.text, self.separator)
        is_prose = self.separator is None or (", " in line.text and ", " not in row.text)
        if line.is_comment:
            cells = split(line.text.lstrip("#%/ "), self.separator) if cells[0] != "#" or not self.separator else cells
            ends = {row[-1] for row in self._rows.values()}
            is_header = self._names_labels(cells) or (not is_prose and any(map(is_word, cells)))
            return cells if len(cells) == self.width and is_header and cells[-1] not in ends else []
        may_be_split = self.separator == "," and all(map(is_word, cells)) and _THOUSANDS.search(row.text)
        are_names = self._names_labels(cells) or may_be_split
        if len(cells) > 1 and all(cells) and are_names and not (is_prose and abs(len(cells) - self.width) > 1):
            raise InputError(
                f"line {line.number + 1}, column {min(self.width, len(cells)) + 1}: this row has {self.width} cells, "
                f"but the header has {len(cells)}: if line {line.number} is a title, give --no-header"
            )
        return []


def _is_number(cell: str) -> bool:
    return any_number(cell) is not None
