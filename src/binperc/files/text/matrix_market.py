"""MatrixMarket text, dense or sparse. SciPy reads a number's prefix and pads a short array, so its input is checked."""

import io
import math
import re
from collections.abc import Iterator
from typing import Any

from binperc.errors import InputError
from binperc.files.cells import number
from binperc.files.paths import damage_reported, refuse_if_too_large
from binperc.files.text.lines import Line
from binperc.support import checks

_BANNER = re.compile(r"(?i)\s*%*\s*MatrixMarket\s+(matrix\s+(?:array|coordinate)\b.*)")
_PLAIN_INTEGER, _PLAIN_REAL = r"-?[0-9]+", r"-?[0-9]+(\.[0-9]*)?([eE][+-]?[0-9]{1,2})?"


def is_matrix_market(start: list[Line]) -> bool:
    return any(_BANNER.match(line.text) or line.text.startswith("%%MatrixMarket") for line in start)


def read_matrix_market(text: Iterator[Line]) -> Any:
    from scipy.io import mminfo, mmread

    banner = next((match[1].lower() for line in text if (match := _BANNER.match(line.text))), "")
    lines = (line for line in text if not line.is_comment)
    sizes = next(lines, Line(0, "", False)).text.partition("%")[0]
    checked = io.BytesIO(f"%%MatrixMarket {' '.join(banner.split())}\n{' '.join(sizes.split())}\n".encode())
    with damage_reported("MatrixMarket"):
        rows, columns, entries, form, field, symmetry = mminfo(io.BytesIO(checked.getvalue()))
        refuse_if_too_large(entries=max(rows * columns, entries))
        checks.fits_in_memory("the matrix, made dense,", 16 * rows * columns + 48 * entries, "use fewer rows")
        if field == "complex" or (symmetry != "general" and rows != columns):
            raise InputError(f"a {field} {symmetry} matrix of {rows} × {columns} can't be patterns")
        if form == "array" and symmetry != "general":
            entries = rows * (rows - 1 if symmetry == "skew-symmetric" else rows + 1) // 2
        kinds = [_PLAIN_INTEGER] * (2 if form == "coordinate" else 0)
        kinds += [] if field == "pattern" else [_PLAIN_INTEGER if "integer" in field else _PLAIN_REAL]
        is_plain, count = re.compile(" ".join(kinds)).fullmatch, 0
        checked.seek(0, io.SEEK_END)
        for count, line in enumerate(lines, 1):
            if count > entries:
                break
            checked.write(f"{line.text if is_plain(line.text) else _plain(line, kinds)}\n".encode())
        if count != entries:
            found = "more" if count > entries else count
            raise InputError(f"its MatrixMarket header promises {entries:,} entries, but there are {found}")
        checked.seek(0)
        matrix: Any = mmread(checked, spmatrix=False)
        if form == "coordinate" and symmetry != "general" and matrix.tocsr().nnz < matrix.nnz:
            raise InputError(f"it is {symmetry}, but has an entry twice, or in both triangles: call it general")
        return matrix.toarray() if form == "coordinate" else matrix


def _plain(line: Line, kinds: list[str]) -> str:
    cells, plain = line.text.partition("%")[0].split(), []
    if len(cells) != len(kinds):
        raise InputError(f"line {line.number} has {len(cells)} numbers, but its MatrixMarket banner needs {len(kinds)}")
    for column, (cell, kind) in enumerate(zip(cells, kinds, strict=True), 1):
        value, is_whole = number(cell.lower().replace("d", "e")), kind == _PLAIN_INTEGER
        if value is None or not math.isfinite(value) or (is_whole and value % 1):
            need = "a whole number" if is_whole else "a finite number with a decimal point"
            raise InputError(f"line {line.number}, column {column}: {cell[:30]!r} is not {need}")
        plain.append(repr(int(value) if is_whole else value))
    return " ".join(plain)
