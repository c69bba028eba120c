"""Two classes, as words or numbers, into labels ±1."""

import math
from collections import Counter
from collections.abc import Callable, Sequence
from typing import NoReturn

import numpy as np

from binperc.errors import InputError
from binperc.files.cells import any_number, folded, is_word
from binperc.files.contents import Labels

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
        return folded(cell) if value is None or (has_words and cell.lower() in ("yes", "no", "none")) else value

    return {cell: class_of(cell) for cell in spellings}


def as_labels(
    cells: Sequence[str], positive: str | None, source: str, place: Callable[[int], str], hint: str = ""
) -> Labels:
    """The later class in sorted order is +1, unless `positive` names the other.

    `source` says where the labels stand, `place` where one of them does, and `hint` what to do if they are no labels.
    """

    def refuse(cell: str, fault: str) -> NoReturn:
        raise InputError(f"{place(cells.index(cell))}: {fault}{hint}")

    classes, sizes, names = classes_of(cells), Counter[Class](), dict[Class, str]()
    for cell, size in Counter(cells).items():
        if isinstance(found := classes[cell], float) and not math.isfinite(found):
            refuse(cell, f"{cell!r} is not a label" if cell else "the cell is empty")
        sizes[found] += size
        names.setdefault(found, cell)
    common = [found for found, _ in sizes.most_common(3)]
    shown = [repr(cell[:30]) if is_word(cell) else cell.removesuffix(".0") for cell in map(names.__getitem__, common)]
    if len(common) > 2:
        commonest = f"{shown[0]} and {shown[1]} are the commonest of {len(sizes):,}"
        refuse(names[common[2]], f"{shown[2]} is not a label here: there must be two classes, and {commonest}")
    if positive is not None:
        if (plus := classes_of([*names.values(), positive])[positive]) not in common:
            raise InputError(f"no label is {positive!r}: give --positive one of the classes, {' and '.join(shown)}")
    elif len({type(found) for found in common}) > 1:
        refuse(names[common[1]], f"{shown[1]} is not a label like {shown[0]}: if both are classes, give --positive")
    elif len(common) == 1 and not are_signs(set(common)):
        refuse(cells[0], f"every label is {shown[0]}, so there is no second class: if that is meant, give --positive")
    else:
        plus = 1.0 if are_signs(set(common)) else max(common)
    meanings = [f"{name} is {'+1' if found == plus else '-1'}" for found, name in zip(common, shown, strict=True)]
    signs = {cell: 1.0 if found == plus else -1.0 for cell, found in classes.items()}
    about = f"labels from {source}, where {' and '.join(sorted(meanings, key=lambda meaning: meaning[-2:]))}"
    return Labels(np.fromiter(map(signs.__getitem__, cells), float, len(cells)), about)
