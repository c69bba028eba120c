"""The ways in which people write a row of cells, a number and a name."""

import csv
import math
import re
import unicodedata

_TRUTHS = {"true": "1", "false": "0", "yes": "1", "no": "0"}
_MISSING = {"na", "n/a", "#n/a", "null", "none", "?", "missing", "<na>"}
_SIGNS = str.maketrans("−–", "--", "\u200b")
_FORTRAN = re.compile(r"[+-]?(\d*\.\d*d[+-]?|\d+d[+-])\d+")
_GROUPED = re.compile(r"[+-]?[1-9]\d{0,2}([.,\s'’])\d{3}(\1\d{3})*([.,]\d+)?")
_END_COMMENT = re.compile(r"(?<=\d)\s+#|\s+#(?!\d)")  # but Sample #1 is a name


def split(text: str, separator: str | None) -> list[str]:
    """The cells of a line, unquoted, and without a comment at its end. A separator of None is any white space."""
    if "#" in text and (mark := _END_COMMENT.search(text)) and text.count('"', 0, mark.start()) % 2 == 0:
        row, rest = (_split(part, separator) for part in (text[: mark.start()], text[mark.start() :]))
        if count_numbers(row) > count_numbers(rest):
            return row
    return _split(text, separator)


def _split(text: str, separator: str | None) -> list[str]:
    if '"' not in text:
        return [cell.strip() for cell in text.split(separator)]
    text = " ".join(text.split()) if separator is None else text
    try:
        return [cell.strip() for cell in next(csv.reader([text], delimiter=separator or " ", skipinitialspace=True))]
    except csv.Error:  # a quote that never closes
        return [text]


def number(cell: str, decimal: str = ".", may_group: bool = False) -> float | None:
    """NaN for a word that marks a missing value, and None for what is no number. Other marks may group thousands."""
    cell = cell.lower().strip() if cell.isascii() else cell.translate(_SIGNS).lower().strip()
    if cell in _MISSING:
        return math.nan
    if may_group and (grouped := _GROUPED.fullmatch(cell)) and grouped[1] != decimal:
        cell = cell.replace(grouped[1], "")
    if "_" in cell or (decimal == "," and "." in cell):
        return None
    cell = _TRUTHS.get(cell, cell).replace(decimal, ".")
    try:
        return float(cell.replace("d", "e") if "d" in cell and _FORTRAN.fullmatch(cell) else cell)
    except ValueError:
        return None


def any_number(cell: str) -> float | None:
    """With any marks: good for judging a cell, but not for its value."""
    readings = (number(cell, decimal, may_group) for may_group in (False, True) for decimal in ".,")
    return next((value for value in readings if value is not None), None)


def count_numbers(cells: list[str]) -> int:
    return sum(any_number(cell) is not None for cell in cells)


def is_word(cell: str) -> bool:
    return bool(cell) and any_number(cell) is None


def folded(name: str) -> str:
    """The same for all cases and Unicode forms."""
    return unicodedata.normalize("NFC", name.strip().casefold())
