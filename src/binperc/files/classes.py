"""Two classes, as words or numbers, into labels ±1."""

import math
from collections import Counter
from collections.abc import Callable, Sequence
from typing import NoReturn

import numpy as np

from binperc.errors import InputError
from binperc.files.cells import any_number, is_word
from binperc.files.contents import remark
from binperc.support.arrays import Floats

Class = float | str


def are_signs(classes: set[Class]) -> bool:
    """Whether they say by themselves which is +1. True and yes count as 1."""
    return classes <= {-1, 1} or classes <= {0, 1}


def classes_of(cells: Sequence[str]) -> dict[str, Class]:
    """Each spelling's class: 1 and +1.0 are the same, and so are M and m. Among words, "no" and "none" are words."""
    spellings = dict.fromkeys(cells)
    has_words = any(map(is_word, spellings))

    def class_of(cell: str) -> Class:
        value = any_number(cell) if cell else math.nan
        is_plain_word = has_words and cell.lower() in ("yes", "no", "none")
        return cell.casefold() if value is None or is_plain_word else value

    return {cell: class_of(cell) for cell in spellings}


def as_labels(
    cells: Sequence[str], positive: str | None, place: Callable[[int], str], hint: Callable[[], str] = lambda: ""
) -> Floats:
    """The later class in sorted order is +1, unless `positive` names the other.

    `place` says where a row stands in the file, and `hint` what to do if these are not two classes.
    """

    def refuse(cell: str, fault: str) -> NoReturn:
        raise InputError(f"{place(cells.index(cell))}: {fault}{hint()}")

    classes, sizes, names = classes_of(cells), Counter[Class](), dict[Class, str]()
    for cell, size in Counter(cells).items():
        if isinstance(found := classes[cell], float) and not math.isfinite(found):
            refuse(cell, f"{cell!r} is not a label" if cell else "the cell is empty")
        sizes[found] += size
        names.setdefault(found, cell)
    common = [found for found, _ in sizes.most_common(3)]
    shown = [_shown(names[found]) for found in common]
    if len(common) > 2:
        refuse(
            names[common[2]],
            f"{shown[2]} is not a label here: there must be two classes, "
            f"and {shown[0]} and {shown[1]} are the commonest of {len(sizes):,}",
        )
    if positive is None and len({type(found) for found in common}) > 1:
        refuse(names[common[1]], f"{shown[1]} is not a label like {shown[0]}: use two numbers or two words")
    if positive is None and are_signs(set(common)):
        plus: Class = 1.0
    else:
        if positive is None and len(common) == 1:
            refuse(cells[0], f"every label is {shown[0]}, so there is no second class")
        plus = max(common) if positive is None else classes_of([*names.values(), positive])[positive]
        if plus not in common:
            raise InputError(f"no label is {positive!r}: the classes are {' and '.join(shown)}")
        minus = "".join(f" and {_shown(names[other])} is -1" for other in common if other != plus)
        remark(f"the class {_shown(names[plus])} is +1{minus}{'; --positive chooses' if positive is None else ''}")
    signs = {cell: 1.0 if found == plus else -1.0 for cell, found in classes.items()}
    return np.fromiter(map(signs.__getitem__, cells), float, len(cells))


def _shown(cell: str) -> str:
    return repr(cell[:30]) if is_word(cell) else cell.removesuffix(".0")
