"""Instances as text: tables from spreadsheets and scripts, and rFBP's layout."""

import dataclasses
import re
from collections.abc import Iterator
from itertools import chain
from statistics import mode
from typing import BinaryIO

import numpy as np

from binperc.errors import InputError
from binperc.files.cells import row_cells
from binperc.files.classes import are_signs, as_labels, classes_of
from binperc.files.columns.head import HEAD_ROWS, Head
from binperc.files.columns.roles import choose_columns, table_contents
from binperc.files.contents import Contents, Options
from binperc.files.paths import forecast, refuse_if_too_large
from binperc.files.statements import as_keywords, statements
from binperc.files.text.dialect import SEPARATORS, find_dialect
from binperc.files.text.lines import Line
from binperc.files.text.rows import read_rows
from binperc.model.instance import Instance
from binperc.support.threads import row_blocks

_FEWEST_HEAD_LINES, _HEAD_CHARACTERS, _MOST_HEAD_CHARACTERS = 5, 2**18, 2**27
_STATEMENT = re.compile(r"\W*binperc (activation|alphabet|norm|prior):\s*([^\"]*[^\s\";,])", re.IGNORECASE)


def first_lines(lines: Iterator[Line]) -> list[Line]:
    """Takes enough of them to judge the file."""
    start: list[Line] = []
    rows = size = 0
    for line in lines:
        start.append(line)
        if not line.is_comment:
            rows, size = rows + 1, size + len(line.text)
        if (
            rows >= HEAD_ROWS
            or (rows >= _FEWEST_HEAD_LINES and size > _HEAD_CHARACTERS)
            or size > _MOST_HEAD_CHARACTERS
        ):
            break
    return start


def read_table(
    start: list[Line],
    rest: Iterator[Line],
    options: Options,
    size: float,
    separators: tuple[str | None, ...] = SEPARATORS,
) -> Contents:
    """The first lines settle how the table is written and what each column is. Then its rows are read.

    `size` is the whole file's, from which its number of rows is forecast, or 0 if that is unknown.
    """
    _refuse_if_too_many(start, size)
    dialect = find_dialect(start, options, separators)
    data = [line for line in start if line.number >= dialect.first and not line.is_comment]
    cells = [row_cells(line.text, dialect.separator) for line in data]
    names, label_line = dialect.names, None
    if options.layout == "rfbp" or (options.layout is options.label_column is None and not names and _is_rfbp(cells)):
        if len(data) < 2:
            raise InputError("the rfbp layout needs a line of labels and then the patterns")
        label_line, names = (data.pop(0).number, [cell for cell in cells.pop(0) if cell]), None
        options = dataclasses.replace(options, layout="patterns", index=options.index or False)
    width = len(names) if names else mode(map(len, cells))
    filled = [c for c in range(width) if (names and names[c]) or any(c < len(row) and row[c] for row in cells)]
    head = Head(cells, filled, names, data[0].number)
    roles = choose_columns(head, options)
    rows = read_rows(chain(data, rest), dialect, head, roles, size)
    contents = table_contents(head, roles, rows.values, rows.classes, lambda row: f"line {rows.lines[row]}", options)
    if label_line is not None:
        contents = _with_rfbp_labels(contents, *label_line, options)
    stated = {match[1].lower(): match[2] for line in start if (match := _STATEMENT.match(line.text))}
    return dataclasses.replace(contents, stated=as_keywords(stated))


def _refuse_if_too_many(start: list[Line], size: float) -> None:
    """Judging millions of columns takes long, so a rough count of cells comes first. Spaces may only pad."""
    texts = [line.text for line in start if not line.is_comment]
    cells = sum(max(map(text.count, ",;\t|")) or text.count(" ") - 2 * text.count("  ") for text in texts)
    refuse_if_too_large(entries=forecast(cells, sum(map(len, texts)), size))


def _is_rfbp(rows: list[list[str]]) -> bool:
    """Whether the first row is one of labels, and differs in length from all the next ones."""
    first, *others = ([cell for cell in row if cell] for row in rows[:6])
    widths = {len(cells) for cells in others}
    return len(widths) == 1 and len(first) not in widths and are_signs(set(classes_of(first).values()))


def _with_rfbp_labels(contents: Contents, line: int, cells: list[str], options: Options) -> Contents:
    p, n = contents.patterns.shape
    if len(cells) != p:
        raise InputError(
            f"line {line}, column {min(len(cells), n) + 1}: this row has {len(cells)} cells; "
            f"as a pattern it needs {n}, and as rFBP's line of labels {p}"
        )
    return Contents(contents.patterns, as_labels(cells, options.positive, lambda c: f"line {line}, column {c + 1}"))


def write_table(instance: Instance, out: BinaryIO, separator: str) -> None:
    """With a header, and the labels last. The shortest digits that read back exactly are written."""
    for name, text in statements(instance).items():
        if text != "sign":
            out.write(f"# binperc {name}: {text}\n".encode())
    extra = {"offset": instance.offsets, "label": instance.labels}
    columns = {name: values for name, values in extra.items() if values is not None}
    out.write((separator.join([*(f"x{i + 1}" for i in range(instance.n)), *columns]) + "\n").encode())
    for rows in row_blocks(slice(0, instance.p), instance.n, entries=2**18):
        block = np.column_stack([instance.rows(rows.start, rows.stop), *(v[rows] for v in columns.values())])
        text = "".join(separator.join(map(repr, row)) + "\n" for row in block.tolist())
        out.write(text.replace(f".0{separator}", separator).replace(".0\n", "\n").encode())
