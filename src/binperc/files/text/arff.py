"""Weka's and OpenML's ARFF text as a table with a header. SciPy's reader stumbles over ordinary quotes."""

import dataclasses
import re
from collections.abc import Iterator
from itertools import chain

from binperc.errors import InputError, TooLargeError
from binperc.files.cells import folded
from binperc.files.contents import LABEL_NAMES, Contents, Options
from binperc.files.paths import forecast
from binperc.files.text.lines import Line
from binperc.files.text.tables import read_table

_MOST_ENTRIES = 20_000_000
_QUOTED = r"'(?:[^'\\]|\\.)*'|\"(?:[^\"\\]|\\.)*\""
_ATTRIBUTE = re.compile(rf"(?i)\s*@attribute\s+({_QUOTED}|[^\s{{]+)\s*(.*)")
_CELL = re.compile(rf" *({_QUOTED}|[^,\t%]*?)(?:\s*,\s*|\s*(%.*)?$|\s*\t\s*|(?=%))")


def is_arff(start: list[Line]) -> bool:
    return any(re.match(r"(?i)\s*@(relation|attribute)\s", line.text) for line in start)


def read_arff(text: Iterator[Line], options: Options, size: float) -> Contents:
    lines, names, two_valued = (line for line in text if not line.text.lstrip().startswith("%")), [], []
    for line in lines:
        if attribute := _ATTRIBUTE.match(line.text):
            names += _cells(attribute[1])
            if attribute[2].startswith("{") and len(_cells(attribute[2][1:].rpartition("}")[0])) == 2:
                two_valued.append(names[-1])
        elif line.text.strip().lower().startswith("@data"):
            break
    else:
        raise InputError("the file holds no patterns: no rows follow a line @data")
    is_open = options.layout is options.label_column is None and not options.drop
    if is_open and names and two_valued == names[-1:] and not set(map(folded, names)) & set(LABEL_NAMES):
        options = dataclasses.replace(options, label_column=names[-1])  # where Weka has the class
    rows = chain([Line(line.number, "\t".join(names), False)], _rows(lines, len(names), size))
    return read_table(rows, dataclasses.replace(options, header=True, decimal=options.decimal or "."), 0, "\t")


def _rows(lines: Iterator[Line], width: int, size: float) -> Iterator[Line]:
    characters = 0
    for count, line in enumerate(lines, 1):
        if line.text.lstrip().startswith("{"):
            raise InputError(f"line {line.number}: sparse ARFF isn't read: save it dense, or as svmlight text")
        if len(cells := _cells(line.text)) != width:
            raise InputError(f"line {line.number}: this row has {len(cells)} cells, but there are {width} attributes")
        if forecast(count, characters := characters + len(line.text) + 1, size) * width > _MOST_ENTRIES:
            raise TooLargeError(f"it is past the limit for ARFF of {_MOST_ENTRIES:,} entries: save it as CSV")
        if not line.is_comment or not line.text.lstrip().startswith(("# ", "//")):
            yield Line(line.number, "\t".join(cells), False)


def _cells(text: str) -> list[str]:
    """Quoted as a table's are."""
    cells = [match[1] for match in _CELL.finditer(text.strip()) if match[1] or "," in match[0].partition("%")[0]]
    return [
        " ".join(re.sub(r"\\(.)", r"\1", c[1:-1]).replace('"', "'").split()) if c[:1] in "'\"" else c for c in cells
    ]
