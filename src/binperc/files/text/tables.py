"""Instances as text: tables from spreadsheets and scripts, and rFBP's layout."""

import dataclasses
import re
from collections.abc import Iterator
from itertools import chain
from typing import BinaryIO

import numpy as np

from binperc.errors import InputError
from binperc.files.cells import count_numbers, split
from binperc.files.classes import are_signs, as_labels, classes_of
from binperc.files.columns.first_row import question_first_row
from binperc.files.columns.roles import Roles, choose_columns, table_contents
from binperc.files.contents import Contents, Options
from binperc.files.paths import forecast, refuse_if_too_large
from binperc.files.statements import as_keywords, statements
from binperc.files.text.header import Top
from binperc.files.text.lines import Line, first_lines
from binperc.files.text.rows import read_rows
from binperc.model.instance import Instance
from binperc.support.threads import row_blocks

_STATEMENT = re.compile(r"\W*binperc (activation|alphabet|norm|prior):\s*([^\"]*[^\s\";,])", re.IGNORECASE)


def read_table(text: Iterator[Line], options: Options, size: float, separator: str | None = None) -> Contents:
    """The first lines settle how the table is written and what each column is. Then its rows are read.

    `size` is the whole file's, from which its number of rows is forecast, or 0 if that is unknown.
    """
    start = first_lines(text)
    _refuse_if_too_many(start, size)
    top, label_line = Top(start, options, separator), None
    if not top.numeric:
        raise InputError(f"no rows of numbers were found: line {top.lines[-1].number} has words in their place")
    if options.layout == "rfbp" or (options.layout is options.label_column is None and _is_rfbp(top)):
        label_line = top.lines[0].number, list(filter(None, top.head.rows[0]))
        options = dataclasses.replace(options, layout="patterns", header=False, index=options.index or False)
        top = Top([line for line in start if line.number > label_line[0]], options, top.separator)
        top.end = label_line[0]
    if options.header is None and not top.head.headings:
        question_first_row(top.head, [c for c in top.numeric if not (options.index and c == top.head.columns[0])])
    roles, comments = choose_columns(top.head, options), list[int]()
    body = (line for line in chain(start, text) if line.number > top.end)
    rows = read_rows(_without_comments(body, top, roles, options.comments, comments), top, roles, options.decimal, size)
    contents = table_contents(top.head, roles, rows.values, rows.classes, lambda r: f"line {rows.lines[r]}", options)
    if label_line is not None:
        (line, cells), (p, n) = label_line, contents.patterns.shape
        if len(cells) != p:
            raise InputError(
                f"line {line}, column {min(len(cells), n) + 1}: this row has {len(cells)} cells; "
                f"as a pattern it needs {n}, and as rFBP's line of labels {p}"
            )
        contents.labels = as_labels(cells, options.positive, f"line {line}", lambda c: f"line {line}, column {c + 1}")
    if skipped := sorted(top.titles + comments):
        more = f" and {len(skipped) - 3:,} more" * (len(skipped) > 3)
        contents.left_out.append(f"line{'s' * (len(skipped) > 1)} {', '.join(map(str, skipped[:3]))}{more}")
    contents.stated = as_keywords({m[1].lower(): m[2] for line in start if (m := _STATEMENT.match(line.text))})
    return contents


def _without_comments(
    lines: Iterator[Line], top: Top, roles: Roles, are_comments: bool | None, left_out: list[int]
) -> Iterator[Line]:
    """A marked line with a row's numbers is a row if its mark can only begin a name, and else a comment."""
    first = top.head.columns[0]
    has_names = first not in (*roles.numeric, roles.label) or first not in top.numeric
    may_have_names = has_names or (len(top.head.rows) > 2 and top.head.could_name_rows(first))
    for line in lines:
        if not line.is_comment:
            yield line
            continue
        cells = split(line.text, top.separator)[first:]
        has_numbers = 2 * count_numbers(cells[1:]) >= max(len(top.numeric) - 1, 1)
        is_open = has_numbers and abs(first + len(cells) - top.width) <= 1 and not are_comments
        if is_open and (are_comments is False or (has_names and line.may_be_a_row)):
            yield line
        elif is_open and may_have_names and (line.may_be_a_row or top.end or line.number > top.lines[0].number):
            raise InputError(
                f"line {line.number} may be a comment, or a row whose name has a comment's mark: "
                "give --comments to leave such lines out, or --no-comments to read them"
            )
        else:
            left_out.append(line.number)


def _refuse_if_too_many(start: list[Line], size: float) -> None:
    """Judging millions of columns takes long, so a rough count of cells comes first. Spaces may only pad."""
    texts = [line.text for line in start if not line.is_comment]
    cells = sum(max(map(text.count, ",;\t|")) or text.count(" ") - 2 * text.count("  ") for text in texts)
    refuse_if_too_large(entries=forecast(cells, sum(map(len, texts)), size))


def _is_rfbp(top: Top) -> bool:
    """Whether the first row is one of labels, and differs in length from all the next ones."""
    first, *others = (list(filter(None, row)) for row in top.head.rows[:6])
    widths = set(map(len, others))
    is_apart = not top.head.headings and len(widths) == 1 and len(first) not in widths
    return is_apart and are_signs(set(classes_of(first).values()))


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
