"""Which of a file's arrays are the patterns, the labels and the offsets."""

import dataclasses
import math
from typing import Any

import numpy as np

from binperc.errors import InputError
from binperc.files.arrays.archives import Member
from binperc.files.classes import as_labels
from binperc.files.columns.head import HEAD_ROWS, Head
from binperc.files.columns.roles import choose_columns, table_contents
from binperc.files.contents import LABEL_NAMES, OFFSET_NAMES, Contents, Options, doubt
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
        if options.drop:
            matrix = from_matrix(matrix, Options(layout="patterns", drop=options.drop)).patterns
        contents = Contents(matrix, as_labels(classes, options.positive, lambda row: f"{labels}, entry {row + 1}"))
    else:
        contents = from_matrix(matrix, options)
    stated = {key: members.get(own) or members.get(f"{_home(name)}.{own}") for key, own in ARRAY_NAMES.items()}
    return dataclasses.replace(
        contents,
        offsets=None if offsets is None else arrays[offsets].read(),
        stated=as_keywords({key: str(m.read().item()) for key, m in stated.items() if m and m.shape in ((), (1,))}),
    )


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
    if size == shape[1] != shape[0]:
        raise InputError(
            f"{name} has a value for each column of {patterns}, but a pattern is a row: transpose {patterns}, "
            "or if these are the wrong arrays name them with --patterns-array and --labels-array"
        )
    if size != shape[0] or not (_is_vector(member) or size == 1):
        raise InputError(
            f"{name} must be {shape[0]} values, one for each row of {patterns}, not shape {member.shape}: "
            "if these are the wrong arrays, name them with --patterns-array and --labels-array"
        )
    return as_cells(name, member.read())


def as_cells(name: str, array: Any) -> list[str]:
    """Words or numbers, as a table would have them. Equal values share one string."""
    values = array.astype(str) if array.dtype.kind in "SU" else checks.real_array(name, array)
    distinct, places = np.unique(values.ravel(), return_inverse=True)
    cells = np.array([str(value).strip() for value in distinct.tolist()], object)
    return list(cells[places])


def from_matrix(array: Any, options: Options) -> Contents:
    """A matrix alone has no labels, unless its last column holds only ±1 or 0/1, or an option says so."""
    matrix = _matrix("the array", array)
    if options.layout == "rfbp":
        raise InputError("the rfbp layout is for text files")
    if not matrix.size:
        return Contents(matrix, None)
    head = Head(matrix[:HEAD_ROWS], list(range(matrix.shape[1])))
    if options.layout is options.label_column is options.positive is None:
        kept = choose_columns(head, Options(layout="patterns", drop=options.drop)).features
        options = _with_layout(matrix[:, kept[-1]], matrix[:, kept[0]], options)
    roles = choose_columns(head, dataclasses.replace(options, index=None))
    first, last = roles.features[0], roles.features[-1]
    values = matrix[:, first : last + 1] if last - first + 1 == len(roles.features) else matrix[:, roles.features]
    classes = [] if roles.label is None else as_cells("the array", matrix[:, roles.label])
    return table_contents(head, roles, values, classes, lambda row: f"row {row + 1}", options)


def _with_layout(last: Any, first: Any, options: Options) -> Options:
    values = np.unique(last)
    if np.isin(values, (-1, 0, 1)).all():
        if not values.any():
            doubt("the last column is all 0, and is taken as the labels: give --layout patterns if it is a feature")
        return options
    if len(values) == 2 < len(np.unique(first)) and (values % 1 == 0).all():
        doubt("the last column has two values, but is read as a feature: give --label-column last if they are classes")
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
