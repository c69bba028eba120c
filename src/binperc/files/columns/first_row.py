"""A first row of numbers may be a header: wavelengths, or pandas' 0, 1, 2, 0 for two joined tables. Then we ask."""

import numpy as np

from binperc.errors import InputError
from binperc.files.cells import any_number
from binperc.files.columns.head import Head
from binperc.support.arrays import Floats

_RISING_BY_DESIGN = 8  # entries; by chance, one row in 20,000 of this length is in order
_LEAST_WAVELENGTH = 100


def question_first_row(head: Head, numeric: list[int]) -> None:
    first, *below = (row for row in head.rows if len(row) == len(head.rows[0]))
    numeric = [c for c in numeric if c < len(first)]
    table = np.array([[any_number(row[c]) for c in numeric] for row in (first, *below)], float)
    others, is_number = Head(below, head.columns), np.isfinite(table[0])
    if not below or 2 * is_number.sum() < max(len(is_number), 1):  # then it is a faulty row
        return
    cells = [first[c] for c, is_one in zip(numeric, is_number, strict=True) if is_one]
    row, rest = table[0, is_number], np.nan_to_num(table[1:, is_number], posinf=0, neginf=0)
    words = [c for c in head.columns if others.holds_words(c) and others.could_be_labels(c)]
    has_a_class = any(first[c] in others.cells(c) for c in words if c < len(first))
    has_a_third_class = len(below) > 3 and any(
        len(others.classes(c)) == 2 < len(head.classes(c)) and not head.classes(c) <= {-1, 0, 1}
        for c in (*words, head.columns[-1])
    )
    stands_out = _stands_out(cells, row, rest)
    is_from_pandas = cells[0] == "0" and are_numbered(cells, most_repeats=2 if stands_out or "2" in cells else 1)
    parts = [len(set(column)) > 2 for column in rest.T], slice(1, None), slice(-1), slice(None)  # without the labels
    is_a_scale = any(_is_a_scale(row[part], has_a_class) and not _is_in_order(rest[0, part]) for part in parts)
    are_distinct = len(set(cells)) >= max(len(cells) - 1, min(len(cells), 2))
    if has_a_third_class or (stands_out and are_distinct) or (is_from_pandas and not has_a_class) or is_a_scale:
        doubt = f"line {head.line} is unlike the rows below, and may be the header"
        raise InputError(f"{doubt}: give --header if it is, or else --no-header")


def are_numbered(cells: list[str], most_repeats: int) -> bool:
    distinct = list(dict.fromkeys(cells))
    counts = any(distinct == list(map(str, range(start, start + len(distinct)))) for start in (0, 1))
    return counts and 0 < len(cells) <= len(distinct) + most_repeats


def _stands_out(cells: list[str], row: Floats, rest: Floats) -> bool:
    """In half of the columns it lies far from the other rows, or is whole where they are fractions."""
    spread = np.ptp(rest, axis=0) if len(rest) > 3 else np.ptp(rest) + np.abs(rest).max(axis=0)
    is_far = (row > rest.max(axis=0) + spread) | (row < rest.min(axis=0) - spread)
    is_whole_alone = np.char.isdecimal(cells) & ((rest % 1 > 0).mean(axis=0) > 0.7) & (len(rest) > 1)
    return bool(2 * (is_far | is_whole_alone).sum() >= len(row) and row.min() >= 0)


def _is_in_order(values: Floats) -> bool:
    return bool((np.diff(values) > 0).all() or (np.diff(values) < 0).all())


def _is_a_scale(values: Floats, must_be_long: bool) -> bool:
    """In order, and either long, or in even steps, or large and whole. The row -1, 0, 1 is too usual to count."""
    if len(values) < 3 or not _is_in_order(values) or set(values) == {-1, 0, 1}:
        return False
    is_even = np.allclose(np.diff(values), values[1] - values[0], atol=0) and not must_be_long
    return len(values) >= _RISING_BY_DESIGN or is_even or (values.min() >= _LEAST_WAVELENGTH and not (values % 1).any())
