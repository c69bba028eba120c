"""Which columns of a table are features, labels and offsets. Where the table doesn't show it, we ask."""

import re
from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from typing import NamedTuple

import numpy as np

from binperc.errors import InputError
from binperc.files.classes import are_signs, as_labels, classes_of
from binperc.files.columns.head import HEAD_ROWS, Head
from binperc.files.columns.ids import index_columns, question_ids
from binperc.files.contents import LABEL_NAMES, OFFSET_NAMES, Contents, Options
from binperc.support.arrays import Matrix

_LABELS_IF_LAST = ("outcome", "result", "response", "output", "diagnosis", "category", "classes", "targets")
_FEWEST_ROWS = 4  # below which any column of whole numbers may have two values by chance
_MOST_DROPPED = 8  # columns of words that a message names
_MOST_SHOWN = 2  # other columns that a message offers


class Roles(NamedTuple):
    features: list[int]
    label: int | None
    offset: int | None
    names: list[int]  # those that their headings show to name the rows
    kept: set[int]  # those that the options say don't

    @property
    def numeric(self) -> list[int]:
        return self.features if self.offset is None else [*self.features, self.offset]


def choose_columns(head: Head, options: Options) -> Roles:
    """By the options and the headings. If those don't place the labels, the last column is read as such for now."""
    dropped, kept = head.find_all(options.drop), head.find_all(options.keep)
    if options.index is not None:
        (dropped if options.index else kept).add(head.columns[0])
    if both := dropped & kept:
        raise InputError(f"{head.shown(min(both))} can't be both kept and left out: give one of these options")
    index = index_columns(head, dropped, kept)
    columns = [c for c in head.columns if c not in dropped and c not in index]
    offsets = [c for c in columns if head.name(c) in OFFSET_NAMES and c not in kept]
    offset = offsets[0] if offsets else None
    if len(offsets) > 1:
        raise InputError("two columns are headed offset: name one with --drop, or with --keep if it is a feature")
    label = _label_column(head, [c for c in columns if c != offset], kept, options)
    if not (features := [c for c in columns if c not in (label, offset)]):
        raise InputError("there is no column besides the labels: if there are none, give --layout patterns")
    if words := [c for c in features if head.holds_words(c)]:
        example = next(filter(None, head.cells(words[0])), "")
        fault = f"holds words, such as {example[:30]!r}" if example else "is empty"
        ways = [head.option("--drop", *words[:_MOST_DROPPED])]
        if label is not None and options.label_column is None and head.name(label) not in LABEL_NAMES:
            place = len(ways) if head.could_be_labels(label) else 0
            ways[place:place] = _other_labels(head, filter(head.could_be_labels, words), [*words, label])
        raise InputError(f"{head.place(words[0])}: this column {fault}: give {', or '.join(ways)}")
    return Roles(features, label, offset, index, kept)


def _label_column(head: Head, among: list[int], kept: set[int], options: Options) -> int | None:
    named = [c for c in among if head.name(c) in LABEL_NAMES and c not in kept]
    if options.layout == "patterns" or not among:
        for column in (c for c in named if head.name(c) != "y"):
            ways = f"{head.option('--drop', column)}, or {head.option('--keep', column)} if it is a feature"
            raise InputError(
                f"{head.shown(column)} is headed as labels, but those are to come from elsewhere: give {ways}"
            )
        return None
    if options.label_column is not None:
        return head.find(options.label_column, among)
    if len(named := list(filter(head.could_be_labels, named)) or named) > 1:
        ways = " or ".join(head.option("--label-column", c) for c in named)
        raise InputError(f"the labels may be in {' or '.join(map(head.shown, named))}: give {ways}")
    return named[0] if named else among[-1]


def _other_labels(head: Head, candidates: Iterable[int], columns: list[int]) -> list[str]:
    """The options that take the labels from each, and leave out those of `columns` that can't be features."""
    found = list(islice(candidates, _MOST_SHOWN + 1))
    words = [c for c in columns if head.holds_words(c)][:_MOST_DROPPED]
    ways = [f"{head.option('--label-column', c)} {head.option('--drop', *sorted({*words} - {c}))}" for c in found]
    return [*map(str.strip, ways[:_MOST_SHOWN]), *["--label-column with another column" for _ in ways[_MOST_SHOWN:]]]


def table_contents(
    head: Head, roles: Roles, values: Matrix, cells: list[str], place: Callable[[int], str], options: Options
) -> Contents:
    """From the numeric columns and the labels' cells of the whole table. `place` says where a row stands."""
    patterns, labels, label = values[:, : len(roles.features)], None, roles.label
    if label is not None:
        hint = (
            "" if options.label_column is not None else _question_labels(head, roles, label, patterns, cells, options)
        )
        labels = as_labels(
            cells, options.positive, head.shown(label), lambda r: f"{place(r)}, column {label + 1}", hint
        )
    question_ids(head, roles.features, patterns, roles.kept, is_index_known=options.index is not None)
    offsets = None if roles.offset is None else np.asarray(values[:, -1], np.float64)
    left_out = [head.shown(c) for c in sorted({*head.columns} - {*roles.numeric, label})]
    return Contents(patterns, labels, offsets, left_out=left_out, row_names=list(map(head.cells, roles.names)))


def with_two_values(patterns: Matrix) -> Iterator[int]:
    """The places of the columns that could be labels: two whole numbers. The first rows rule out most."""
    start = patterns[:HEAD_ROWS]
    fits = ((start == start.min(axis=0)) | (start == start.max(axis=0))) & (start % 1 == 0)
    for place in np.flatnonzero(fits.all(axis=0)).tolist():
        found = set(np.unique(patterns[:, place]).tolist())
        if len(found) == 2 and not any(x % 1 for x in found) and (len(patterns) >= _FEWEST_ROWS or are_signs(found)):
            yield place


def _question_labels(head: Head, roles: Roles, label: int, patterns: Matrix, cells: list[str], options: Options) -> str:
    """Stop if another column, or none, may as well hold the labels. Returns advice in case these are no two classes."""
    classes, name = set(classes_of(cells).values()), head.name(label)
    is_coordinate = name == "y" and label < roles.features[-1] and "x" in map(head.name, roles.features)
    is_named = name in LABEL_NAMES and not is_coordinate
    stems = {re.sub(r"\d+", "0", head.name(column)) for column in roles.features}
    stands_apart = len(roles.features) > 1 and len(stems) == 1 and re.sub(r"\d+", "0", name) not in stems
    is_headed = name in _LABELS_IF_LAST or (stands_apart and len(classes) == 2)
    are_fractions = any(not isinstance(found, str) and found % 1 > 0 for found in classes)
    is_settled = is_named or options.layout == "table" or (is_headed and not are_fractions)
    if is_settled and len(classes) <= 2:
        return ""
    rivals = [roles.features[place] for place in islice(with_two_values(patterns), _MOST_SHOWN + 1)]
    ways = _other_labels(head, rivals, [label])
    ways += [head.option("--drop", label)] * (len(classes) > 2 and head.holds_words(label) and not rivals)
    if not is_named and not any(isinstance(found, str) for found in classes):
        ways.append("--layout patterns if there are no labels")
    if len(patterns) == patterns.shape[1] + 2 and are_signs(head.classes(label)) and head.line and not head.headings:
        ways.append("--layout rfbp if they are the first line")
    if len(classes) > 2:
        return f"; if this column doesn't hold the labels, give {', or '.join(ways)}" if ways else ""
    if rivals:
        doubt = f"{head.shown(label)} may hold the labels, but {head.shown(rivals[0])} has two classes too"
    elif are_fractions or (len(classes) == 1 and are_signs(classes)):
        doubt = f"{head.shown(label)} may be a feature: it holds {'fractions' if are_fractions else 'only one value'}"
    elif head.headings and not name:
        doubt = f"{head.shown(label)} has no heading, so a mark between thousands may have split a number"
    else:
        return ""
    raise InputError(f"{doubt}; give {', or '.join([head.option('--label-column', label), *ways])}")
