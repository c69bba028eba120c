"""Weights and labels in a file of their own: a list as text, or .npy. Other solvers' answers are read too."""

import math
import re
import sys
from collections.abc import Iterable, Iterator
from itertools import chain, dropwhile, islice

import numpy as np
from numpy.typing import ArrayLike

from binperc.errors import InputError, TooLargeError
from binperc.files.arrays import archives
from binperc.files.arrays.named_arrays import as_cells
from binperc.files.cells import is_word, number
from binperc.files.classes import as_labels
from binperc.files.paths import FileName, Source, reading, suffix, writing
from binperc.files.statements import exactly
from binperc.files.text.answers import read_answer
from binperc.files.text.lines import Line, blocks_of_lines, lines
from binperc.files.text.matrix_market import BANNER, read_matrix_market
from binperc.model.alphabet import BINARY, MOST_VALUES, Alphabet, checked_alphabet
from binperc.model.collisions import checked_pair
from binperc.model.instance import MOST_WEIGHTS
from binperc.support import checks
from binperc.support.arrays import Floats

_LARGEST_TEXT = 30 * MOST_WEIGHTS  # characters: numpy.savetxt takes 26 a value
_CELLS_A_WEIGHT, _CELLS_ALWAYS_READ = 1000, 10**6
_SPARE = 10_000  # cells for titles and comments, and values that are still counted in a list that is too long
_GAPS_AND_CELLS = b"".join(b" " if byte in b' \t\n,;|"[]' else b"x" for byte in range(256))
_LETTER = re.compile("[a-df-zA-DF-Z]")  # e is an exponent
_FIRST_LINES = 200
_CELL = re.compile(r"\"([^\",;]*[^\W\d_][^\"]*)\"|([^\s,;|\"\[\]]+)")  # words in quotes stay together
_DECIMAL_COMMA = re.compile(r"(?<![^\s;\"])([+-]?1),0+(?![^\s;\"])")

Row = tuple[int, list[str]]  # a line's number and its cells


def save_weights(weights: ArrayLike, path: FileName) -> None:
    """Weights of any alphabet, exactly: as text with one a line, unless the name ends in .npy.

    >>> import binperc as bp
    >>> bp.save_weights([1, -1, 1], "weights.txt")
    """
    values = checks.vector("weights", weights, checks.real_array("weights", weights).size, "column")
    if (count := len(np.unique(values))) > MOST_VALUES:
        raise InputError(f"these weights take {count:,} values, but an alphabet has at most {MOST_VALUES}")
    with writing(path) as out:
        if suffix(path) == ".npy":
            np.save(out, values)
        else:
            out.write("".join(f"{exactly(value)}\n" for value in values).encode())


def load_weights(path: FileName, *, n: int | None = None, alphabet: ArrayLike | None = None) -> Floats:
    """Weights from text or .npy, or from a solver's answer to a model that `export_instance` wrote.

    They must be in `alphabet`, which is ±1 by default.
    If `n` is given it is checked. It is needed for solvers that list only the variables that are not 0, and for an
    answer to OPB, whose further variables are named like the weights.

    >>> import binperc as bp
    >>> bp.save_weights([1, -1, 1], "weights.txt")
    >>> bp.load_weights("weights.txt", n=3).tolist()
    [1.0, -1.0, 1.0]
    """
    n = None if n is None else checks.integer("n", n, low=1, high=MOST_WEIGHTS)
    allowed = checked_alphabet(alphabet)
    with reading(path) as source:
        if source.peek(6) == archives.NPY:
            values = checks.real_array("the array", _array(source))
        else:
            _require_short(source, n)
            values = _weights_in_text(source, n, allowed)
        if n not in (None, len(values)):
            raise InputError(f"it holds {len(values):,} weights, but the instance has {n:,}")
        return allowed.checked("weights", values, len(values))


def save_pair(first: Floats, second: Floats, path: FileName) -> None:
    """As text in two columns, or as two rows if the name ends in .npy."""
    with writing(path) as out:
        if suffix(path) == ".npy":
            np.save(out, np.stack([first, second]))
        else:
            out.write("".join(f"{a:.0f} {b:.0f}\n" for a, b in zip(first, second, strict=True)).encode())


def load_pair(path: FileName, n: int) -> Floats:
    """Two vectors of `n` weights, as an array's rows, from two columns or two rows of text or .npy."""
    with reading(path) as source:
        if source.peek(6) == archives.NPY:
            _require_pair_shape(archives.npy_shape(source), n)
            table = checks.real_array("the array", archives.read_npy(source.data))
        else:
            _require_short(source, 2 * n)
            table = _table_of_weights(lines(source)).T
            _require_pair_shape(table.shape[::-1], n)
        first, second = table if table.shape == (2, n) else table.T
        return checked_pair(first, second, n)


def _require_pair_shape(shape: tuple[int, ...], n: int) -> None:
    if shape not in ((2, n), (n, 2)):
        raise InputError(f"a pair must be two columns, or two rows, of {n:,} weights, not shape {shape}")


def _table_of_weights(text: Iterator[Line]) -> Floats:
    """Rows of ±1, maybe under a title or numbered headings, and beside names or an index."""
    rows = list(dropwhile(lambda row: _is_title(row[1]) or _counts_up(row[1]), (row for row in _rows(text) if row[1])))
    if not rows:
        raise InputError("it holds no numbers")
    firsts = [cells[0] for _, cells in rows]
    skipped = 1 if _counts_up(firsts) or all(number(cell) is None for cell in firsts) else 0
    table = []
    for line, cells in rows:
        if len(cells) != len(rows[0][1]):
            raise InputError(f"line {line} has {len(cells)} values, but line {rows[0][0]} has {len(rows[0][1])}")
        table.append([_weight(line, column, cell) for column, cell in enumerate(cells[skipped:], 1 + skipped)])
    return np.array(table)


def _counts_up(cells: list[str]) -> bool:
    return len(cells) > 1 and any(cells == [str(i + base) for i in range(len(cells))] for base in (0, 1))


def _weight(line: int, column: int, cell: str, allowed: Alphabet = BINARY) -> float:
    if (value := number(cell)) is None or not any(math.isclose(value, own, rel_tol=1e-7) for own in allowed.values):
        hint = "; convert 0/1 values with 2*x - 1" if value == 0 else ""
        raise InputError(f"line {line}, column {column}: {cell[:30]!r} is not a weight in {allowed}{hint}")
    return value


def load_labels(path: FileName, positive: str | None) -> Floats:
    with reading(path) as source:
        if source.peek(6) == archives.NPY:
            cells = as_cells("the array", _array(source))
        elif source.peek(len(BANNER)) == BANNER.encode():
            matrix = read_matrix_market(lines(source))
            cells = as_cells("the matrix", checks.vector("the matrix", matrix, max(matrix.shape), "row"))
        else:
            _require_short(source)
            cells = [sys.intern(cell) for _, _, cell in _listed(lines(source))]
        return as_labels(cells, positive, lambda row: f"entry {row + 1}")


def _too_long(most: int = MOST_WEIGHTS) -> TooLargeError:
    return TooLargeError(f"it is past the limit for a list: {most:,} values, and {_LARGEST_TEXT / 1e6:.0f} MB")


def _array(source: Source) -> np.ndarray:
    shape = archives.npy_shape(source)
    if math.prod(shape) > MOST_WEIGHTS:
        raise _too_long()
    if math.prod(shape) != max(shape, default=1) or len(shape) > 2:
        raise InputError(f"the array must be one row or one column, not shape {shape}")
    return np.ravel(archives.read_npy(source.data))


def _require_short(source: Source, n: int | None = None) -> None:
    """Counting cells is far quicker than reading them. A solver's answer has many cells besides the weights."""
    most = MOST_WEIGHTS if n is None else min(MOST_WEIGHTS, max(_CELLS_A_WEIGHT * n, _CELLS_ALWAYS_READ))
    count = size = 0
    for block in blocks_of_lines(source):
        marks = "\n".join(["", *block]).encode().translate(_GAPS_AND_CELLS)
        count, size = count + marks.count(b" x"), size + len(marks)
        if count > most + _SPARE or size > _LARGEST_TEXT:
            raise _too_long(most)
    source.data.seek(0)


def _weights_in_text(source: Source, n: int | None, allowed: Alphabet) -> Floats:
    has_words = any(_LETTER.search(line.text) for line in islice(lines(source), _FIRST_LINES))
    source.data.seek(0)
    if has_words and (answer := read_answer(lines(source), n, allowed)) is not None:
        return answer
    source.data.seek(0)
    values = []
    for line, column, cell in _listed(lines(source)):
        values.append(_weight(line, column, cell, allowed))
        if n is not None and len(values) > n + _SPARE:
            raise InputError(f"it holds over {n + _SPARE:,} weights, but the instance has {n:,}")
    return np.array(values)


def _listed(text: Iterator[Line]) -> Iterator[tuple[int, int, str]]:
    """The line, column and cell of each value in a row or a column, maybe under a title and beside an index."""
    start = list(islice((line for line in text if not line.is_comment), _FIRST_LINES))
    head = _without_title(list(_rows(start)))
    if head and start[0].text.strip() == ",0" and head[0][1] == ["0"]:
        del head[0]  # pandas' heading for a column without a name
    if not head:
        raise InputError("it holds no numbers")
    is_indexed = _counts_up([cells[0] if len(cells) == 2 else "" for _, cells in head])
    skipped = 1 if is_indexed else 0
    if len(head) > 1 and len(head[0][1]) > 1 + skipped and "[" not in start[0].text:
        raise InputError("it holds a table: give one row, or one column")
    for line, cells in chain(head, _rows(text)):
        for column, cell in enumerate(cells[skipped:], 1 + skipped):
            yield line, column, cell


def _rows(text: Iterable[Line]) -> Iterator[Row]:
    for line in text:
        if not line.is_comment:
            plain = _DECIMAL_COMMA.sub(r"\1", line.text.partition("#")[0])
            yield line.number, [match[1] or match[2] for match in _CELL.finditer(plain)]


def _without_title(rows: list[Row]) -> list[Row]:
    """Above numbers, words are a title. Above two classes in words, a first line that is neither is one."""
    ends = [cells[-1].casefold() for _, cells in rows if cells]
    words = [end for end in ends if is_word(end)]
    if len(words) < len(ends) and len(set(words)) == len(words):  # a word that recurs is a class
        return list(dropwhile(lambda row: not row[1] or _is_title(row[1]), rows))
    is_lone = len(ends) > 2 and ends[0] not in ends[1:]
    return rows[1:] if is_lone and (len(set(ends[1:])) > 1 or len(ends) == _FIRST_LINES) else rows


def _is_title(cells: list[str]) -> bool:
    words = sum(number(cell) is None and any(map(str.isalpha, cell)) for cell in cells[:_FIRST_LINES])
    return 2 * words > len(cells[:_FIRST_LINES]) or (words > 0 and not any(number(cell) in (-1, 1) for cell in cells))
