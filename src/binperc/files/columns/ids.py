"""Columns that name the rows. One is left out if its heading says so and its cells agree; on any other sign we ask."""

import re

import numpy as np

from binperc.errors import InputError
from binperc.files.columns.head import HEAD_ROWS, Head
from binperc.support.arrays import Matrix

_ID = re.compile(r"(.*[\W_])?(id|idx|uuid)|unnamed: 0(\.\d+)?|\.\.\.1")  # the last two: pandas' and readr's
_INDEX = re.compile(r"index|level_0|sample|subject|patient|participant|record|obs|name")
_MAYBE_ID = re.compile(r"(.*[\W_])?(index|no|nr|number|code|name)\W*|.*id|row|case|key|#")
_OUR_NAME = re.compile(r"x\d+")  # what `save_instance` calls a feature
_FEWEST_IDS = 4  # rows, below which whole numbers may well differ by chance
_DISTINCT_SHARE = 0.8  # a subject may have several rows
_SMALLEST_ID, _ID_RATIO = 1000, 100  # ids may dwarf the other entries


def index_columns(head: Head, dropped: set[int], kept: set[int]) -> list[int]:
    found, is_leading = [], True
    for column in (c for c in head.columns if c not in dropped and head.headings):
        if column not in kept and _is_index(head, column, is_leading):
            found.append(column)
        else:
            is_leading = False
    return found


def _is_index(head: Head, column: int, is_leading: bool) -> bool:
    name = head.name(column)
    if name in ("rownames", "row.names"):
        return True
    if _ID.fullmatch(name) or (is_leading and _INDEX.fullmatch(name)) or (not name and column == head.columns[0]):
        return head.could_name_rows(column, may_repeat=name == "id" or head.holds_words(column))
    if is_leading and (not name or _may_be_id(head, column)):
        return head.numbers_rows(column) or (head.holds_words(column) and head.could_name_rows(column))
    return False


def _may_be_id(head: Head, column: int) -> bool:
    """R calls row names X when it reads them back. Beside Y, that is a coordinate."""
    is_from_r = head.headings[column] in ("X", "X.1") and "Y" not in head.headings[column + 1 : column + 2]
    return is_from_r or bool(_MAYBE_ID.fullmatch(head.name(column)))


def question_ids(head: Head, features: list[int], patterns: Matrix, kept: set[int], is_index_known: bool) -> None:
    """Stop at features that may be the rows' names instead."""
    typical = max(float(np.median(np.abs(patterns[:HEAD_ROWS, :HEAD_ROWS].astype(float)))), 1)
    is_unheaded = not head.headings and head.line is not None

    def is_doubtful(place: int, column: int) -> bool:
        name, values, is_first = head.name(column), patterns[:, place], place == 0
        is_blank = bool(head.headings) and not name and not is_index_known and not any(map(head.name, features[:place]))
        is_named = bool(_ID.fullmatch(name) or _INDEX.fullmatch(name))
        may_be_named, is_at_an_end = name and _may_be_id(head, column), place < 2 or place == len(features) - 1
        if (is_blank and column == head.columns[0]) or (is_first and name in ("id", "index", "unnamed: 0", "...1")):
            return True
        if _OUR_NAME.fullmatch(name) or not (is_blank or is_named or may_be_named or is_at_an_end):
            return False
        if not all(((some >= 0) & (some % 1 == 0)).all() for some in (values[:HEAD_ROWS], values)):
            return False
        count, rows = len(np.unique(values)), len(values)
        if is_blank or count <= 2 or is_named:
            return is_blank or count > 2
        counts_up = (values[1:] == values[:-1] + 1).mean()
        if (counts_up == 1 and (rows >= _FEWEST_IDS or values[0] <= 1)) or (counts_up > 0.75 and is_first):
            return True
        if count == rows == np.ptp(values) + 1 and rows >= (_FEWEST_IDS if is_first else _FEWEST_IDS + 2):
            return True
        if count == rows >= _FEWEST_IDS and is_unheaded and (is_first or not _are_whole(patterns[:HEAD_ROWS])):
            return True
        is_vast = (is_first or not head.headings) and np.median(values) >= max(_SMALLEST_ID, _ID_RATIO * typical)
        return bool(count >= _DISTINCT_SHARE * rows and (may_be_named or is_vast))

    doubtful = [column for place, column in enumerate(features) if column not in kept and is_doubtful(place, column)]
    if doubtful == head.columns[:1] and head.line is not None:
        raise InputError(f"{head.shown(doubtful[0])} may name the rows: if so give --index, or else --no-index")
    if doubtful:
        ways = (f"{head.option('--drop', column)} or {head.option('--keep', column)}" for column in doubtful)
        which = " and ".join(map(head.shown, doubtful))
        raise InputError(f"{which} may name the rows, or be data: give {', and '.join(ways)}")


def _are_whole(values: Matrix) -> bool:
    return bool((values % 1 == 0).all())
