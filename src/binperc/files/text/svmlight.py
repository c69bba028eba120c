"""The svmlight / libsvm text format: a label, then index:value for each entry that is not 0."""

import math
import re
from collections.abc import Iterable

import numpy as np

from binperc.errors import InputError
from binperc.files.cells import number
from binperc.files.classes import as_labels
from binperc.files.contents import Contents, Options
from binperc.files.paths import forecast, refuse_if_too_large
from binperc.files.text.lines import Line
from binperc.support import checks
from binperc.support.arrays import Floats

_START = re.compile(r"\s*([+-]?[\d.]+|\w+(?=(\s+\d+:\S+){2}))\s+(qid:\d+\s+)?\d+:[^\s:]+(\s|$)")
_STATED_BASE = re.compile(r"# Column indices are (zero|one)-based")  # by scikit-learn, if it is given a comment


def looks_like_svmlight(head: list[Line]) -> bool:
    return any(_START.match(line.text) for line in head)


def read_svmlight(lines: Iterable[Line], options: Options, size: float) -> Contents:
    """N is the last column that has an entry, unless it is given."""
    places, classes, rows, largest, characters = [], [], [], 0, 0
    n, zero_based = options.n, options.zero_based
    for line in lines:
        characters += len(line.text) + 1
        if not line.is_comment:
            label, *cells = line.text.partition("#")[0].split()
            if ":" in label:
                raise InputError(f"line {line.number}, column 1: {label[:30]!r} is not a label")
            rows.append(_entries(line.number, cells))
            places.append(line.number)
            classes.append(label)
            largest = max(largest, int(rows[-1][:, 0].max(initial=0)))
            refuse_if_too_large(
                rows=(at_least := forecast(len(rows), characters, size)), entries=at_least * max(largest, n or 0)
            )
        elif zero_based is None and (stated := _STATED_BASE.match(line.text)):
            zero_based = stated[1] == "zero"
    if not rows or not (n or any(map(len, rows))):
        raise InputError("the file holds no patterns")
    with_zero = next((place for place, row in zip(places, rows, strict=True) if 0 in row[:, 0]), None)
    if with_zero is not None and zero_based is False:
        raise InputError(f"line {with_zero} has the index 0, so the indices can't count from 1")
    start = 0 if zero_based or with_zero is not None else 1
    width = largest + 1 - start
    if n is not None and n < width:
        raise InputError(f"n is {n}, but the file has an entry in column {width}")
    labels = as_labels(classes, options.positive, "column 1", lambda row: f"line {places[row]}, column 1")
    if zero_based is None and with_zero is None and n != largest:
        raise InputError(
            "the file doesn't show where its indices start: "
            "give --one-based if they count from 1, as in libsvm, or --zero-based if from 0, as in scikit-learn"
        )
    checks.fits_in_memory("the patterns, made dense,", 16 * len(rows) * (n or width), "use fewer rows")
    patterns = np.zeros((len(rows), n or width))
    for pattern, row in zip(patterns, rows, strict=True):
        pattern[row[:, 0].astype(int) - start] = row[:, 1]
    return Contents(patterns, labels)


def _entries(line: int, cells: list[str]) -> Floats:
    entries: dict[int, float] = {}
    for column, cell in enumerate(cells, 2):
        index, _, text = cell.partition(":")
        if index == "qid":
            continue
        value = number(text)
        if not (index.isdecimal() and len(index) < 16) or value is None or not math.isfinite(value):
            raise InputError(
                f"line {line}, column {column}: {cell[:30]!r} is not an index, a colon and a finite number"
            )
        if int(index) in entries:
            raise InputError(f"line {line}, column {column}: the index {index} occurs twice")
        entries[int(index)] = value
    return np.array(list(entries.items()), float).reshape(-1, 2)
