"""A file that holds only weights or labels: a table of one row or column, or of two for a pair."""

import math
import re
import sys
from collections.abc import Callable, Iterator, Sequence
from itertools import chain
from typing import Any, NamedTuple

from binperc.errors import InputError, TooLargeError
from binperc.files.arrays import archives
from binperc.files.arrays.named_arrays import as_cells
from binperc.files.cells import is_word, split
from binperc.files.contents import Options, remark
from binperc.files.paths import Source
from binperc.files.text import matrix_market, workbook
from binperc.files.text.header import Top
from binperc.files.text.lines import Line, blocks_of_lines, first_lines, lines
from binperc.model.instance import MOST_WEIGHTS

_LARGEST_TEXT = 30 * MOST_WEIGHTS  # characters: numpy.savetxt takes 26 a value
_CELLS_A_WEIGHT, _CELLS_ALWAYS_READ = 1000, 10**6  # a solver's answer has many besides the weights
_SPARE = 10_000  # cells for titles and comments
_GAPS_AND_CELLS = b"".join(b" " if byte in b' \t\n,;|"[]' else b"x" for byte in range(256))
_COUNTER_OF_R = re.compile(r"\s*\[\d+\]\s+(?=\S)")


class Listed(NamedTuple):
    cells: list[str]  # row after row
    columns: Sequence[int]
    lines: Sequence[int] = ()  # where each row stands; an array has none
    row_names: Sequence[str] = ()  # the first ones
    is_headed: bool = False

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.cells) // len(self.columns), len(self.columns)

    def place(self, entry: int) -> str:
        row, column = divmod(entry, len(self.columns))
        return f"line {self.lines[row]}, column {self.columns[column] + 1}" if self.lines else f"entry {entry + 1}"

    def below_any_heading(self) -> "Listed":
        """If the first line may be one: pandas heads a list 0 and a pair 0, 1, and a class's heading doesn't recur."""
        first, width = self.cells[: len(self.columns)], len(self.columns)
        is_lone_word = width == 1 and is_word(first[0]) and self.cells.count(first[0]) == 1
        if len(self.lines) > 1 and not self.is_headed and (is_lone_word or first == list(map(str, range(width)))):
            return self._replace(cells=self.cells[width:], lines=self.lines[1:])
        return self

    def require_vector(self) -> None:
        if 1 not in self.shape:
            raise InputError(f"it holds a table of shape {self.shape}: give one row, or one column")


def is_text(source: Source) -> bool:
    return not source.peek(6).startswith((archives.NPY, *archives.ZIP))


def require_short(source: Source, encoding: str | None, n: int | None = None) -> None:
    """Counting cells is far quicker than reading them."""
    most = MOST_WEIGHTS if n is None else min(MOST_WEIGHTS, max(_CELLS_A_WEIGHT * n, _CELLS_ALWAYS_READ))
    count = size = 0
    is_long = source.peek(6) == archives.NPY and math.prod(archives.npy_shape(source)) > most
    for block in blocks_of_lines(source, encoding) if is_text(source) else ():
        marks = "\n".join(["", *block]).encode().translate(_GAPS_AND_CELLS)
        count, size = count + marks.count(b" x"), size + len(marks)
        if is_long := count > most + _SPARE or size > _LARGEST_TEXT:
            break
    if is_long:
        raise TooLargeError(f"it is past the limit for a list: {most:,} values, and {_LARGEST_TEXT / 1e6:.0f} MB")


def read_list(source: Source, encoding: str | None, is_value: Callable[[str], object]) -> Listed:
    """`is_value` tells 1,0 with a decimal comma from two cells."""
    if source.peek(6) == archives.NPY:
        return _from_array(archives.read_npy(source.data))
    if not is_text(source):
        if not workbook.is_workbook(source):
            raise InputError("it is an archive, and not one list: save that with numpy.save")
        with workbook.sheet_lines(source, None) as text:
            return _from_table(text, "\t", is_value)
    if matrix_market.is_matrix_market(first_lines(lines(source, encoding))):
        return _from_array(matrix_market.read_matrix_market(lines(source, encoding)))
    return _from_table(_without_brackets(lines(source, encoding)), None, is_value)


def _from_array(array: Any) -> Listed:
    if array.ndim > 2 or not array.size:
        raise InputError(f"it holds an array of shape {array.shape}: give one row, or one column")
    return Listed(as_cells("the array", array), range(array.shape[1] if array.ndim == 2 else 1))


def _from_table(text: Iterator[Line], separator: str | None, is_value: Callable[[str], object]) -> Listed:
    top = Top(start := first_lines(text), Options(comments=True), separator)
    head, columns, row_names, cells, places = top.head, top.head.columns, list[str](), list[str](), []
    may_have_an_index = len(columns) > 1 and (len(head.rows) > 1 or (head.headings and not head.name(columns[0])))
    if top.separator == "," and len(columns) == 2 and not head.headings and all(is_value(x.text) for x in top.lines):
        top.separator, columns = "\t", [0]
    elif may_have_an_index and head.could_name_rows(columns[0]) and head.rows[0][:3] != ["0", "1", "2"]:
        row_names, columns = head.cells(columns[0]), columns[1:]
    for line in chain(start, text):
        if line.number > top.end and (not line.is_comment or (row_names and line.may_be_a_row)):
            row = split(line.text, top.separator)
            if len(row) <= columns[-1] or any(row[columns[-1] + 1 :]):
                raise InputError(f"line {line.number} has {len(row)} values, but the others have {columns[-1] + 1}")
            cells += (sys.intern(row[column]) for column in columns)
            places.append(line.number)
    if top.titles:
        remark(f"the list starts on line {places[0]}: the words above it are left out")
    return Listed(cells, columns, places, row_names, bool(head.headings))


def _without_brackets(text: Iterator[Line]) -> Iterator[Line]:
    """Python, NumPy, R, Julia and MATLAB print a vector over as many lines as it takes."""
    for line in text:
        if not line.text.lstrip().startswith("["):
            yield line
            continue
        texts = [line.text, *(later.text for later in text if not later.is_comment)]
        if all(map(_COUNTER_OF_R.match, texts)):
            texts = [_COUNTER_OF_R.sub("", each, count=1) for each in texts]
        rows = (re.sub(r"[\[,;\s]+", " ", row).replace("'", '"').strip() for row in " ".join(texts).split("]"))
        yield from (line._replace(text=row) for row in rows if row)
