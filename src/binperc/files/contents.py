"""What a reader of instances is told, and what it finds."""

import logging
import warnings
from dataclasses import dataclass, field
from typing import Any

from binperc.support.arrays import Floats, Matrix

LAYOUTS = ("table", "patterns", "rfbp", "svmlight")
LABEL_NAMES = ("label", "labels", "y", "target", "class")
OFFSET_NAMES = ("offset", "offsets")


@dataclass(frozen=True, kw_only=True)
class Options:
    """Those of `load_instance`."""

    layout: str | None = None
    label_column: str | int | None = None
    positive: str | None = None
    drop: tuple[str | int, ...] = ()
    patterns_array: str | None = None
    labels_array: str | None = None
    sheet: str | None = None
    header: bool | None = None
    index: bool | None = None
    decimal: str | None = None
    zero_based: bool | None = None
    n: int | None = None


@dataclass(frozen=True, eq=False)
class Contents:
    patterns: Matrix
    labels: Floats | None  # None: all +1
    offsets: Floats | None = None
    stated: dict[str, Any] = field(default_factory=dict)  # further keywords of `Instance`, such as the activation


def remark(choice: str) -> None:
    """A choice made by a documented rule. The commands print it."""
    logging.getLogger("binperc.files").info(choice)


def doubt(reading: str) -> None:
    """The file loads, but maybe not as it was meant."""
    warnings.warn(reading, stacklevel=2)
