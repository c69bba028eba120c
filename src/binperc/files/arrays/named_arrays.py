"""Which of a file's arrays are the patterns, the labels and the offsets."""

import dataclasses
import math
from itertools import islice
from typing import Any

import numpy as np

from binperc.errors import InputError
from binperc.files.arrays.archives import Member
from binperc.files.classes import are_signs, as_labels
from binperc.files.columns.head import HEAD_ROWS, Head
from binperc.files.columns.roles import choose_columns, table_contents, with_two_values
from binperc.files.contents import LABEL_NAMES, OFFSET_NAMES, Contents, Options
from binperc.files.statements import ARRAY_NAMES, as_keywords
from binperc.support import checks

_PATTERN_NAMES = ("x", "patterns", "data", "features", "inputs")


def from_members(members: dict[str, Member], options: Options) -> Contents:
    arrays = {name: member for name, member in members.items() if _short(name) not in ARRAY_NAMES.values()}
    name = _patterns_name(arrays, options)
    matrix = _matrix(name, arrays.pop(name).read())
    offsets = next((key for key in arrays if _short(key) in OFFSET_NAMES and _home(key) == _home(name)), None)
    if options.layout is options.label_column is None or options.labels_array is not None:
        labels = _labels_name(arrays, name, len(matrix), offsets, options)
        classes = _classes(labels, arrays[labels], name, matrix.shape)
        contents = Contents(matrix, None)
        if options.drop:
            every = tuple(set(range(1, matrix.shape[1] + 1)) - {c + 1 for c in _head(matrix).find_all(options.drop)})
            contents = from_matrix(matrix, Options(layout="patterns", drop=options.drop, keep=every))
        contents.labels = as_labels(classes, options.positive, labels, lambda row: f"{labels}, entry {row + 1}")
        del arrays[labels]
    else:
        contents = from_matrix(matrix, options)
    stated = {key: members.get(own) or members.get(f"{_home(name)}.{own}") for key, own in ARRAY_NAMES.items()}
    contents.stated = as_keywords(
        {key: str(m.read().item()) for key, m in stated.items() if m and m.shape in ((), (1,))}
    )
    contents.offsets = None if offsets is None else arrays.pop(offsets).read()
    contents.left_out += [f"the array {other}" for other in arrays]
    return contents


def _short(name: str) -> str:
    """Without the struct that it is a field of."""
    return name.rpartition(".")[2].lower()


def _home(name: str) -> str:
    return name.rpartition(".")[0]


def _is_vector(member: Member) -> bool:
    return sum(length != 1 for length in member.shape) == 1


def _patterns_name(arrays: dict[str, Member], options: Options) -> str:
    """MATLAB's vectors are matrices too, so in A, x, y the usual name x is not the patterns."""
    matrices = [name for name, member in arrays.items() if len(member.shape) == 2]
    wide = [name for name in matrices if 1 not in arrays[name].shape]
    lengths = {max(member.shape) for member in arrays.values() if _is_vector(member)}
    is_wide_labelled = any(lengths.intersection(arrays[name].shape) for name in wide)
    allowed = wide if is_wide_labelled or (wide and options.layout == "patterns") else matrices
    name = _choose(arrays, options.patterns_array, _PATTERN_NAMES, allowed, wide, "patterns")
    if name is None:
        raise InputError(f"no array is a matrix of patterns; there are {_listed(arrays)}")
    return name


def _labels_name(arrays: dict[str, Member], patterns: str, rows: int, offsets: str | None, options: Options) -> str:
    beside = [name for name in arrays if _home(name) == _home(patterns) and name != offsets]
    names = beside if any(_is_vector(arrays[name]) for name in beside) else [name for name in arrays if name != offsets]
    vectors = [name for name in names if _is_vector(arrays[name])]
    fitting = [name for name in vectors if rows in arrays[name].shape]
    name = _choose(arrays, options.labels_array, LABEL_NAMES, names, fitting or vectors, "labels")
    if name is None:
        raise InputError(
            f"there are no labels beside {patterns}, only {_listed(arrays)}: "
            "give --label-column if they are one of its columns, or --layout patterns if they are all +1"
        )
    return name


def _classes(name: str, member: Member, patterns: str, shape: tuple[int, int]) -> list[str]:
    size = math.prod(member.shape)
    if size != shape[0] or not (_is_vector(member) or size == 1):
        remedy = f"transpose {patterns}, since a pattern is a row, or " * (size == shape[1])
        raise InputError(
            f"{name} must be {shape[0]} values, one for each row of {patterns}, not shape {member.shape}: "
            f"{remedy}if these are the wrong arrays, name them with --patterns-array and --labels-array"
        )
    return as_cells(name, member.read())


def as_cells(name: str, array: Any) -> list[str]:
    """Words or numbers, as a table would have them. Equal values share one string."""
    values = array.astype(str) if array.dtype.kind in "SU" else checks.real_array(name, array)
    distinct, places = np.unique(values.ravel(), return_inverse=True)
    cells = np.array([str(value).strip() for value in distinct.tolist()], object)
    return list(cells[places])


def _head(matrix: Any) -> Head:
    return Head(matrix[:HEAD_ROWS], list(range(matrix.shape[1])))


def from_matrix(array: Any, options: Options) -> Contents:
    """A table without a header. If no column could be labels, it has none."""
    matrix = _matrix("the array", array)
    if options.layout == "rfbp":
        raise InputError("the rfbp layout is for text files")
    if not matrix.size:
        return Contents(matrix, None)
    matrix = matrix.view(np.uint8) if matrix.dtype == bool else matrix
    head = _head(matrix)
    if options.layout is options.label_column is options.positive is None:
        kept = choose_columns(head, dataclasses.replace(options, layout="patterns")).features
        options = _with_layout(head, matrix, kept, options)
    roles = choose_columns(head, options)
    first, last = roles.features[0], roles.features[-1]
    values = matrix[:, first : last + 1] if last - first + 1 == len(roles.features) else matrix[:, roles.features]
    classes = [] if roles.label is None else as_cells("the array", matrix[:, roles.label])
    return table_contents(head, roles, values, classes, lambda row: f"row {row + 1}", options)


def _with_layout(head: Head, matrix: Any, kept: list[int], options: Options) -> Options:
    """Only ±1 or 0/1 in the last column are labels unasked, and in a sparse matrix 0/1 is as likely a feature."""
    last = set(np.unique(matrix[:, kept[-1]]).tolist())
    if are_signs(last) and not (0 in last and 3 * np.count_nonzero(matrix) < 2 * matrix.size):
        return options
    possible = list(islice((column for column in with_two_values(matrix) if column in kept), 4))
    if possible := possible or kept[-1:] * are_signs(last):
        ways = ", or ".join(head.option("--label-column", column) for column in possible)
        raise InputError(
            f"{head.shown(possible[0])} may hold labels or a feature: "
            f"give {ways}, or --label-column with another column, or --layout patterns if there are no labels"
        )
    return dataclasses.replace(options, layout="patterns")


def _matrix(name: str, array: Any) -> Any:
    matrix = checks.real_array(name, array)
    if matrix.ndim != 2:
        raise InputError(f"{name} must be a matrix with one pattern a row, not shape {matrix.shape}")
    if matrix.dtype.kind == "f" and not np.isfinite(matrix).all():
        row, column = np.unravel_index(np.isfinite(matrix).argmin(), matrix.shape)
        raise InputError(f"{name}, row {row + 1}, column {column + 1}: {matrix[row, column]} is not a finite number")
    return matrix


def _choose(
    members: dict[str, Member],
    wanted: str | None,
    usual: tuple[str, ...],
    allowed: list[str],
    likely: list[str],
    role: str,
) -> str | None:
    if wanted is not None:
        found = (
            [wanted]
            if wanted in members
            else [name for name in members if str(wanted).lower() in (name.lower(), _short(name))]
        )
        if not found:
            raise InputError(f"no array is called {wanted!r}; there are {_listed(members)}")
    else:
        found = [name for name in allowed if _short(name) in usual] or likely
    if len(found) > 1:
        raise InputError(f"the {role} may be {' or '.join(found)}: say which with --{role}-array")
    return found[0] if found else None


def _listed(members: dict[str, Member]) -> str:
    return ", ".join(f"{name} {member.shape}" for name, member in list(members.items())[:12]) or "none"
