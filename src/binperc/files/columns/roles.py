"""Which columns of a table are patterns, labels and offsets. Where that is unclear, we ask."""

import re
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from binperc.errors import InputError
from binperc.files.cells import any_number, is_word
from binperc.files.classes import are_signs, as_labels, classes_of
from binperc.files.columns import advice
from binperc.files.columns.head import FEWEST_IDS, HEAD_ROWS, Head
from binperc.files.contents import LABEL_NAMES, OFFSET_NAMES, Contents, Options, doubt
from binperc.support.arrays import Matrix

_INDEX_NAMES = ("", "index", "id", "row", "unnamed: 0", "...1")
_RISING_BY_DESIGN = 8  # entries; by chance, one row in 20,000 of this length is in order


class Roles(NamedTuple):
    features: list[int]
    label: int | None
    offset: int | None
    is_guess: bool  # the column holds the labels only because it is the last

    @property
    def numeric(self) -> list[int]:
        return self.features if self.offset is None else [*self.features, self.offset]


def choose_columns(head: Head, options: Options) -> Roles:
    dropped = {column for wanted in options.drop for column in head.find_all(wanted)}
    dropped |= _index_columns(head, options.index, dropped)
    kept = [c for c in head.columns if c not in dropped]
    offsets = [c for c in kept if head.name(c) in OFFSET_NAMES]
    if len(offsets) > 1:
        raise InputError("two columns are headed offset: keep one")
    offset = offsets[0] if offsets else None
    label = _label_column(head, [c for c in kept if c != offset], options)
    features = [c for c in kept if c not in (label, offset)]
    if not features:
        raise InputError("there is no column besides the labels")
    is_guess = label is not None and options.label_column is None and head.name(label) not in LABEL_NAMES
    if words := [c for c in features if head.holds_words(c)]:
        example = next(filter(None, head.cells(words[0])), "")
        fault = f"holds words, such as {example[:30]!r}" if example else "is empty"
        hint = "" if words == features else advice.on_words(head, words, features, label if is_guess else None)
        raise InputError(f"{head.place(words[0])}: this column {fault}{hint}")
    return Roles(features, label, offset, is_guess)


def table_contents(
    head: Head, roles: Roles, values: Matrix, cells: list[str], place: Callable[[int], str], options: Options
) -> Contents:
    """From the numeric columns and the labels' cells of the whole table. `place` says where a row stands."""
    patterns, labels = values[:, : len(roles.features)], None
    if options.index is None and head.line is not None:
        _require_no_count(head, roles.features[0], patterns[:, 0])
    if options.header is None and head.line is not None and not head.names and len(patterns) > 1:
        _question_first_row(head, patterns, cells)
    if (label := roles.label) is not None:
        if roles.is_guess and options.layout is None:
            _require_evident(head, roles.features, label, patterns, cells)
        labels = as_labels(
            cells,
            options.positive,
            lambda row: f"{place(row)}, column {label + 1}",
            lambda: advice.on_labels(head, roles.features, label) if roles.is_guess else "",
        )
    for column in head.id_columns(roles.features[1:] if options.index is False else roles.features):
        doubt(f"column {column + 1} looks like ids, but is a feature: {head.option('--drop', column)} leaves it out")
    return Contents(patterns, labels, None if roles.offset is None else np.asarray(values[:, -1], np.float64))


def _index_columns(head: Head, index: bool | None, dropped: set[int]) -> set[int]:
    """The rows' names or numbers. A feature whose heading is missing must not pass as those."""
    if index is not None or not head.names:
        return set(head.columns[:1] if index else [])
    found = set()
    for column in head.columns:
        if column in dropped:
            continue
        if head.name(column) not in _INDEX_NAMES:
            break
        values = [value for cell in head.cells(column) if (value := any_number(cell)) is not None]
        if any(value < 0 or value % 1 for value in values) or (len(values) >= FEWEST_IDS and set(values) <= {0, 1}):
            raise InputError(
                f"{head.place(column)}: this column is headed like an index, but holds data: "
                "say which it is with --index or --no-index"
            )
        found.add(column)
    return found


def _label_column(head: Head, among: list[int], options: Options) -> int | None:
    named = [c for c in among if head.name(c) in LABEL_NAMES]
    if options.layout == "patterns" or not among:
        if name := next((head.name(c) for c in named if head.name(c) != "y"), None):
            raise InputError(f"a column is headed {name!r}, but the labels are to come from elsewhere: remove it")
        return None
    if options.label_column is not None:
        return head.find(options.label_column, among)
    plain = [c for c in named if are_signs(head.classes(c)) or head.holds_words(c)]  # among x, y and label, say
    named = plain or list(filter(head.could_be_labels, named)) or named
    if len(named) > 1:
        which = " or ".join(repr(head.name(c)) for c in named)
        raise InputError(f"the labels may be in the column {which}: say which with --label-column")
    return named[0] if named else among[-1]


def _question_first_row(head: Head, patterns: Matrix, labels: list[str]) -> None:
    """Headings may be numbers, such as wavelengths. Those are in order, and the labels' heading is no class."""
    question = f"line {head.line} may be the header: give --header if it is, or else --no-header"
    classes = classes_of(labels)
    every, below = set(classes.values()), {classes[cell] for cell in set(labels[1:])}
    is_odd = len(labels) > 2 and every != below and not are_signs(every) and (len(below) == 2 or are_signs(below))
    if is_odd and _is_in_order(patterns[0]):
        raise InputError(f"the first label, {labels[0][:30]!r}, is unlike the others, so {question}")
    row = np.array([any_number(cell) for cell in head.rows[0][:HEAD_ROWS] if cell], float)
    if row.tolist() == [0, 1, 2]:  # how pandas heads three columns
        raise InputError(question)
    has_a_class = any(is_word(cell) and cell.lower() not in LABEL_NAMES for cell in labels[:1])
    if (_is_a_scale(row) or _is_a_scale(patterns[0])) and not _is_a_scale(patterns[1]) and not has_a_class:
        doubt(f"the first row's numbers are in order, so {question}")


def _is_in_order(values: Matrix) -> bool:
    return bool((values[1:] > values[:-1]).all() or (values[1:] < values[:-1]).all())


def _is_a_scale(values: Matrix) -> bool:
    """In order, and either long or in even steps. The row -1, 0, 1 is too usual to count."""
    if len(values) < 3 or not _is_in_order(values) or set(values) == {-1, 0, 1}:
        return False
    return len(values) >= _RISING_BY_DESIGN or np.allclose(np.diff(values), values[1] - values[0], atol=0)


def _require_evident(head: Head, features: list[int], last: int, patterns: Matrix, cells: list[str]) -> None:
    """Two classes in a last column without a telling heading are the labels only if they stand out."""
    classes = set(classes_of(cells).values())
    numbers = [found for found in classes if not isinstance(found, str)]
    if len(classes) > 2:
        return
    if any(found % 1 > 0 for found in numbers):
        raise InputError(f"{head.place(last)}: fractions are no labels{advice.on_labels(head, features, last)}")
    is_headed_alike = re.sub(r"\d+", "", head.name(features[-1])) == re.sub(r"\d+", "", head.name(last))
    if (
        numbers
        and is_headed_alike
        and all(np.isin(part, [-1, 0, 1, *numbers]).all() for part in (patterns[0], patterns))
    ):
        rfbp = ", or --layout rfbp if they are the first line" if len(patterns) == len(features) + 2 else ""
        raise InputError(
            "every entry could be a label, so the last column may hold labels or a feature: "
            f"give --label-column last, or --layout patterns if there are no labels{rfbp}"
        )
    *earlier, before = map(head.classes, features[-2:])
    if not numbers and len(before) == 2 and are_signs(before) and not any(map(are_signs, earlier)):
        raise InputError(
            f"the labels may be in column {features[-1] + 1} or {last + 1}: "
            f"give {head.option('--drop', last)} if that holds notes, or else {head.option('--label-column', last)}"
        )


def _require_no_count(head: Head, column: int, first: Matrix) -> None:
    counts_rows = len(first) >= FEWEST_IDS and first[0] in (0, 1) and (np.diff(first) == 1).all()
    if counts_rows and not head.name(column)[-1:].isdigit():
        flag = "--index" if column == head.columns[0] else head.option("--drop", column)
        raise InputError(
            f"{head.place(column)}: this column counts the rows, so it may be an index: "
            f"say which with {flag} or --no-index"
        )
