"""Lines of text into a matrix. pandas reads what it can; cell by cell we read the rest, or say where the fault is."""

import io
import math
import sys
from array import array
from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from operator import itemgetter
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from packaging.version import Version

from binperc.errors import InputError
from binperc.files.cells import any_number, number, split
from binperc.files.columns.roles import Roles
from binperc.files.paths import forecast, refuse_if_too_large
from binperc.files.text.dialect import Marks, find_marks
from binperc.files.text.header import Top
from binperc.files.text.lines import Line
from binperc.support import checks
from binperc.support.arrays import Floats
from binperc.support.threads import cores

_CHARACTERS_AT_A_TIME, _LINES_AT_A_TIME = 2**21, 2**13
_MOST_THREADS = 4
_LONG_ROW = 4000  # characters
_GROWTH_UNCHECKED = 1.1  # asking how much memory is free takes as long as reading 100 kB
_PADDING = ' \t\f\xa0"'
# Before 3.1, pandas misses the last bit of half of all 17-digit numbers unless it is given this. Since then it objects.
_EXACTLY: dict[str, Any] = {"float_precision": "round_trip"} if Version(pd.__version__) < Version("3.1") else {}


class Rows(NamedTuple):
    values: Floats  # of the numeric columns
    classes: list[str]  # the labels' cells
    lines: "array[int]"  # where each row stands


def read_rows(lines: Iterable[Line], top: Top, roles: Roles, decimal: str | None, size: float) -> Rows:
    reader, head = _Reader(top, roles), top.head
    marks = None if decimal is None else Marks(decimal, may_group=True)
    signs_of_marks = '."' if top.separator == "," else ".,"
    memory, classes, places = bytearray(), list[str](), array("q")  # these grow without being copied
    pending, threads = deque[Future[tuple[Floats, list[str]]]](), min(cores(), _MOST_THREADS)

    def collect(down_to: int) -> None:
        while len(pending) > down_to:
            values, cells = pending.popleft().result()
            memory.extend(values.data)
            classes.extend(map(sys.intern, cells))

    rows_that_fit = 0.0
    with ThreadPoolExecutor(threads) as pool:
        for chunk, characters in _chunks(lines):
            if marks is None and any(mark in line.text for line in chunk for mark in signs_of_marks):
                marks = find_marks(chunk, top.separator, roles.numeric, is_whole_above=bool(places))
            pending.append(pool.submit(reader.block, chunk, marks or Marks(".", may_group=False)))
            collect(down_to=threads)
            places.extend([line.number for line in chunk])
            at_least = forecast(len(places), characters, size)
            refuse_if_too_large(entries=at_least * len(head.columns), rows=at_least)
            if at_least > rows_that_fit:
                needed = (16 * at_least - 8 * len(places)) * len(head.columns)
                checks.fits_in_memory("reading the file", int(needed), "use fewer rows")
                rows_that_fit = _GROWTH_UNCHECKED * at_least
        collect(down_to=0)
    return Rows(np.frombuffer(memory).reshape(len(places), -1), classes, places)


def _chunks(lines: Iterable[Line]) -> Iterator[tuple[list[Line], int]]:
    """Each with the number of characters read so far."""
    chunk, start, characters = [], 0, 0
    for line in lines:
        characters += len(line.text) + 1
        chunk.append(line)
        if characters - start > _CHARACTERS_AT_A_TIME or len(chunk) == _LINES_AT_A_TIME:
            yield chunk, characters
            chunk, start = [], characters
    if chunk:
        yield chunk, characters


class _Reader:
    def __init__(self, top: Top, roles: Roles) -> None:
        head = self.head = top.head
        self.separator, self.written_width = top.separator, top.width  # with any separators at the end
        self.unheaded = None if head.headings else head.line  # the first row, which may be a header after all
        self.numeric, self.label, self.width = roles.numeric, roles.label, head.columns[-1] + 1
        self.empty = sorted(set(range(self.width)).difference(head.columns))
        # The longest run of numbers is never split into cells. A row's "pieces" are that run, and each other cell.
        is_numeric = np.isin(np.arange(self.written_width), self.numeric)
        runs = np.flatnonzero(np.diff(is_numeric, prepend=False, append=False)).reshape(-1, 2).tolist()
        self.run = range(*max(runs, key=lambda run: run[1] - run[0]))
        self.numeric_pieces = sorted(set(map(self._piece, self.numeric)))
        # An offset goes last, wherever it is written.
        self.order = slice(None) if roles.offset is None else np.argsort(np.argsort(self.numeric))

    def block(self, chunk: list[Line], marks: Marks) -> tuple[Floats, list[str]]:
        if (quick := self._by_pandas([line.text for line in chunk], marks.decimal)) is not None:
            return quick
        rows = [self._cells(line) for line in chunk]
        values = [
            [self._value(line, cells, c, marks) for c in self.numeric] for line, cells in zip(chunk, rows, strict=True)
        ]
        return np.array(values), [] if self.label is None else [cells[self.label] for cells in rows]

    def _cells(self, line: Line) -> list[str]:
        cells = split(line.text, self.separator)
        if len(cells) < self.width or any(cells[self.width :]):
            count = max((place + 1 for place, cell in enumerate(cells) if cell), default=0)
            place = f"line {line.number}, column {min(count, self.width) + 1}"
            hint = "; if it is the header, give --header" * (line.number == self.unheaded)
            raise InputError(f"{place}: this row has {count} cells, but the others have {self.width}{hint}")
        for column in self.empty:
            if cells[column]:
                raise InputError(f"line {line.number}, column {column + 1}: this column is empty in the rows above")
        return cells

    def _value(self, line: Line, cells: list[str], column: int, marks: Marks) -> float:
        value = number(cell := cells[column], *marks)
        if value is not None and math.isfinite(value):
            return value
        fault = f"{cell[:30]!r} is not a finite number" if cell else "the cell is empty"
        hint = f"mend it, or leave the column out with {self.head.option('--drop', column)}"
        if value is None and any_number(cell) is not None:
            fault += f" with the decimal mark {marks.decimal!r}"
            if number(cell, marks.decimal, may_group=True) is not None:
                hint = f"if it groups thousands, give --decimal {marks.decimal}"
        elif line.number == self.unheaded:
            hint = f"give --header if this line is one; or else {hint}"
        raise InputError(f"line {line.number}, column {column + 1}: {fault}: {hint}")

    def _piece(self, column: int) -> int:
        return min(column, self.run.start) + max(column + 1 - self.run.stop, 0)

    def _by_pandas(self, texts: list[str], decimal: str) -> tuple[Floats, list[str]] | None:
        """None unless all is plainly in order. The numbers are cut out of the text, since other cells may be words."""
        separator, width = self.separator or " ", self.written_width
        if self.separator is None:
            texts = [t if t.count(" ") == width - 1 and t[0] != " " else " ".join(t.split()) for t in texts]
        if decimal == separator or (parts := self._cut_out(texts, separator)) is None:
            return None
        numbers, pieces = parts
        classes = [] if self.label is None else pieces[self._piece(self.label)]
        is_plain = not any("#" in cell or '"' in cell.strip(_PADDING) or cell.count('"') % 2 for cell in set(classes))
        unused = (cell for c in (*self.empty, *range(self.width, width)) for cell in set(pieces[self._piece(c)]))
        if not is_plain or any(cell.strip(_PADDING) for cell in unused):
            return None
        # pandas 2 ends a number at a NUL, and takes a point for a decimal mark even if that is the comma.
        if b"\0" in numbers.getvalue() or (decimal == "," and b"." in numbers.getvalue()):
            return None
        values = _one_column(numbers, separator, decimal)
        if values is None or values.shape != (len(texts) * len(self.numeric), 1) or not np.isfinite(values).all():
            return None
        values = np.ascontiguousarray(values.reshape(len(texts), -1)[:, self.order])
        return values, [cell.strip(_PADDING) for cell in classes]

    def _cut_out(self, texts: list[str], separator: str) -> tuple[io.BytesIO, list[list[str]]] | None:
        """All numbers, each followed by the separator, and the other pieces by column. None if a row's width is off."""
        before, after, mark = self.run.start, self.written_width - self.run.stop, separator.encode()
        numbers, others, pick = io.BytesIO(), list[str](), itemgetter(*self.numeric_pieces, -1)
        count_of_pieces = before + after + 2  # with an empty last one, which puts a separator after the last number
        for text in texts:
            pieces = text.split(separator, before)
            pieces[-1:] = *pieces[-1].rsplit(separator, after), ""
            if len(pieces) != count_of_pieces:
                return None
            row = separator.join(pick(pieces)).encode()
            is_short = len(row) < _LONG_ROW  # on a long one NumPy counts faster, and lets other threads run
            count = row.count(mark) if is_short else np.count_nonzero(np.frombuffer(row, np.uint8) == mark[0])
            if count != len(self.numeric):
                return None
            numbers.write(row)
            pieces[before] = ""  # so that the next row gets this memory, which is in the cache
            others += pieces
        numbers.seek(0)
        return numbers, [others[piece::count_of_pieces] for piece in range(count_of_pieces)]


def _one_column(numbers: io.BytesIO, separator: str, decimal: str) -> Floats | None:
    """pandas is fastest when each cell is a line of its own."""
    try:
        column: pd.DataFrame = pd.read_csv(
            numbers,
            sep="\x1f",
            lineterminator=separator,
            decimal=decimal,
            header=None,
            dtype=float,
            na_filter=False,
            low_memory=False,
            skip_blank_lines=False,
            **_EXACTLY,
        )
    except ValueError:
        return None
    return column.to_numpy()
