"""Weights and labels in a file of their own: a list as text or .xlsx, .npy, or another solver's answer."""

import math
import re

import numpy as np
from numpy.typing import ArrayLike

from binperc.errors import InputError
from binperc.files.cells import any_number
from binperc.files.classes import as_labels
from binperc.files.contents import Contents, Labels, Options
from binperc.files.lists import Listed, is_text, read_list, require_short
from binperc.files.paths import FileName, reading, suffix, writing
from binperc.files.statements import exactly
from binperc.files.text.answers import read_answer
from binperc.files.text.lines import checked_encoding, lines
from binperc.model.alphabet import BINARY, MOST_VALUES, Alphabet, checked_alphabet
from binperc.model.collisions import checked_pair
from binperc.model.instance import MOST_WEIGHTS
from binperc.support import checks
from binperc.support.arrays import Floats

_WHOLE_WITH_A_COMMA = re.compile(r"\s*\S?\d+,0+\s*")


def save_weights(weights: ArrayLike, path: FileName) -> None:
    """Weights of any alphabet, exactly: as text with one a line, unless the name ends in .npy.

    >>> import binperc as bp
    >>> bp.save_weights([1, -1, 1], "weights.txt")
    """
    values = checks.vector("weights", weights, checks.real_array("weights", weights).size, "column")
    if (count := len(np.unique(values))) > MOST_VALUES:
        raise InputError(f"these weights take {count:,} values, but an alphabet has at most {MOST_VALUES}")
    with writing(path) as out:
        if suffix(path) == ".npy":
            np.save(out, values)
        else:
            text = "".join(f"{exactly(value)}\n" for value in values)
            out.write(re.sub(r"\A0\n", "0.0\n", text).encode())  # a first 0 could be pandas' heading


def load_weights(
    path: FileName, *, n: int | None = None, alphabet: ArrayLike | None = None, encoding: str | None = None
) -> Floats:
    """Weights from text, .xlsx or .npy, or from a solver's answer to a model that `export_instance` wrote.

    They must be in `alphabet`, which is ±1 by default. If `n` is given it is checked. It is needed for solvers that
    list only the variables that are not 0, and for an answer to OPB, whose further variables are named like these.

    >>> import binperc as bp
    >>> bp.save_weights([1, -1, 1], "weights.txt")
    >>> bp.load_weights("weights.txt", n=3).tolist()
    [1.0, -1.0, 1.0]
    """
    n = None if n is None else checks.integer("n", n, low=1, high=MOST_WEIGHTS)
    allowed, encoding = checked_alphabet(alphabet), checked_encoding(encoding)
    with reading(path) as source:
        require_short(source, encoding, n)
        if not is_text(source) or (values := read_answer(lines(source, encoding), n, allowed)) is None:
            listed = _of_weights(read_list(source, encoding, lambda cell: _is_weight(cell, allowed)), allowed, n)
            listed.require_vector()
            values = _values(listed, allowed)
        if n not in (None, values.size):
            raise InputError(f"it holds {values.size:,} weights, but the instance has {n:,}")
        return allowed.checked("weights", values.ravel(), values.size)


def save_pair(first: Floats, second: Floats, path: FileName) -> None:
    """As text in two columns, or as two rows if the name ends in .npy."""
    with writing(path) as out:
        if suffix(path) == ".npy":
            np.save(out, np.stack([first, second]))
        else:
            out.write("".join(f"{a:.0f} {b:.0f}\n" for a, b in zip(first, second, strict=True)).encode())


def load_pair(path: FileName, n: int) -> Floats:
    """Two vectors of `n` weights, as an array's rows, from two columns or two rows of text or .npy."""
    with reading(path) as source:
        require_short(source, None, 2 * n)
        listed = _of_weights(read_list(source, None, lambda cell: False), BINARY, 2 * n)
        if listed.shape not in ((2, n), (n, 2)):
            raise InputError(f"a pair must be two columns, or two rows, of {n:,} weights, not shape {listed.shape}")
        table = _values(listed, BINARY)
        first, second = table.T if table.shape == (n, 2) and (listed.lines or n != 2) else table
        return checked_pair(first, second, n)


def load_labels(path: FileName, table: Contents, options: Options) -> Labels:
    """One for each row of the table."""
    with reading(path) as source:
        require_short(source, options.encoding)
        listed, rows = read_list(source, options.encoding, _WHOLE_WITH_A_COMMA.fullmatch), len(table.patterns)
        listed, names = listed if len(listed.cells) == rows else listed.below_any_heading(), listed.row_names
        listed.require_vector()
        if len(listed.cells) != rows:
            raise InputError(f"it holds {len(listed.cells):,} labels, but there are {rows:,} patterns")
        if names and table.row_names and not any(own[: len(names)] == names[: len(own)] for own in table.row_names):
            raise InputError(
                "its rows are named otherwise than the table's: sort both files alike, "
                "or if they are in the same order give --index, or --drop for each of the table's columns of names"
            )
        return as_labels(listed.cells, options.positive, str(path), listed.place)


def _is_weight(cell: str, allowed: Alphabet) -> bool:
    return (value := any_number(cell)) is not None and any(math.isclose(value, v, rel_tol=1e-7) for v in allowed.values)


def _of_weights(listed: Listed, allowed: Alphabet, count: int | None) -> Listed:
    """If a first line could be pandas' heading or weights, their number decides."""
    if len(listed.cells) == count or (rest := listed.below_any_heading()) is listed:
        return listed
    if count is None and all(_is_weight(cell, allowed) for cell in listed.cells[: len(listed.columns)]):
        raise InputError(f"line {listed.lines[0]} may be pandas' heading or a weight: give n, the number of weights")
    return listed if count is None and set(listed.cells) == {"0", "1"} else rest


def _values(listed: Listed, allowed: Alphabet) -> Floats:
    values = {cell: any_number(cell) for cell in dict.fromkeys(listed.cells)}
    for cell in (cell for cell in values if not _is_weight(cell, allowed)):
        hint = ": give --alphabet if they are others" * (values[cell] is not None)
        hint += ", or convert 0/1 values with 2*x - 1" * (values[cell] == 0 and allowed == BINARY)
        where = listed.place(listed.cells.index(cell))
        raise InputError(f"{where}: {cell[:30]!r} is not a weight in {allowed}{hint}")
    return np.array([values[cell] for cell in listed.cells], float).reshape(listed.shape)
