"""What a reader is told, and what it finds."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from binperc.support.arrays import Floats, Matrix

LAYOUTS = ("table", "patterns", "rfbp", "svmlight")
LABEL_NAMES = ("label", "labels", "y", "target", "class")
OFFSET_NAMES = ("offset", "offsets")

remark = logging.getLogger("binperc.files").info  # on what was taken. The commands print it.


@dataclass(frozen=True, kw_only=True)
class Options:
    """Those of `load_instance`."""

    layout: str | None = None
    label_column: str | int | None = None
    positive: str | None = None
    drop: tuple[str | int, ...] = ()
    keep: tuple[str | int, ...] = ()
    patterns_array: str | None = None
    labels_array: str | None = None
    sheet: str | None = None
    header: bool | None = None
    index: bool | None = None
    comments: bool | None = None
    decimal: str | None = None
    encoding: str | None = None
    zero_based: bool | None = None
    n: int | None = None


class Labels(NamedTuple):
    signs: Floats
    about: str  # where they stand, and which class is +1


@dataclass(eq=False)
class Contents:
    patterns: Matrix
    labels: Labels | None  # None: all +1
    offsets: Floats | None = None
    stated: dict[str, Any] = field(default_factory=dict)  # further keywords of `Instance`, such as the activation
    left_out: list[str] = field(default_factory=list)  # in words
    row_names: Sequence[list[str]] = ()  # the first ones of each index
