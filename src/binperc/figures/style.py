"""The look that all figures share, and saving them."""

import io
import textwrap
from collections.abc import Sequence
from contextlib import AbstractContextManager
from typing import Any

import matplotlib.style
import numpy as np
from matplotlib import colormaps, rc_context, rcParams
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from binperc.errors import InputError
from binperc.files.paths import FileName, suffix, writing

# Okabe and Ito's colours, which readers with any colour blindness can tell apart.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#E69F00", "#CC79A7", "#56B4E9", "#000000")
BLUE, RED, GREEN, ORANGE, *_, BLACK = COLOURS
GREY, INK = "#555555", "#333333"
EASY, HARD, NO_SOLUTIONS, UNDECIDED = "#d3eee4", "#fbdfc4", "#e2e2e2", "#e3eff8"  # the shades of regions
THRESHOLD_LINES: dict[str, dict[str, Any]] = {
    "capacity": {"color": BLACK},
    "overlap_gap": {"color": RED, "ls": "--", "lw": 1.1},
    "algorithmic_limit": {"color": GREEN},
    "teacher_threshold": {"color": BLACK},
    "planted_overlap_gap": {"color": RED, "ls": "--", "lw": 1.1},
    "recovery_threshold": {"color": GREEN},
}
MARKERS = ("o", "s", "^", "D", "v", "P", "X", "*")
DASHES: tuple[Any, ...] = ("-", "--", ":", "-.", (0, (6, 1.5, 1, 1.5, 1, 1.5)))
FORMATS = (".png", ".pdf", ".svg")
LONGEST_LINE = 70  # characters that fit above or below a panel

_LONGEST_IN_TWO_COLUMNS = 42  # characters of a legend's line
# The user's settings that say how a file is written, and can't spoil what is in it.
_KEPT = r"^savefig\.(dpi|format|bbox)$|\.fonttype$"


def drawing(ax: Any = None) -> AbstractContextManager[Any]:
    """Our figures are made and drawn under matplotlib's defaults: a user's TeX, fonts or dark theme would break them.

    On the user's own axes their style holds, but what we write there is still no TeX.
    """
    if ax is not None:
        return rc_context({"text.usetex": False})
    kept: dict[Any, Any] = dict(rcParams.find_all(_KEPT))
    return matplotlib.style.context(["default", kept])


class NotebookFigure(Figure):
    """Shows by itself in a notebook. Pyplot doesn't know of it, so its inline backend doesn't show it again."""

    # Ticks are made only when the figure is drawn, under the settings that hold then.
    def draw(self, renderer: Any) -> None:
        with drawing():
            super().draw(renderer)

    def savefig(self, *arguments: Any, **options: Any) -> None:
        with drawing():
            super().savefig(*arguments, **options)

    def _repr_png_(self) -> bytes:
        picture = io.BytesIO()
        self.savefig(picture, format="png", dpi=100)
        return picture.getvalue()


def new_figure(
    rows: int, columns: int, title: str, *, width: float = 5.6, height: float = 4.3
) -> tuple[Figure, list[Axes]]:
    """Call it, and fill the axes, within `drawing`."""
    figure = NotebookFigure((max(width * columns, 7), height * rows + 0.4), layout="constrained")
    figure.suptitle(title, parse_math=False, wrap=True)
    panels = list(figure.subplots(rows, columns, squeeze=False).ravel())
    for axes in panels:
        axes.spines[["top", "right"]].set_visible(False)
        axes.grid(alpha=0.2)
    return figure, panels


def given_axes(ax: Any) -> tuple[Figure, list[Axes]]:
    """In place of `new_figure`: the user's axes, one or several, and their figure."""
    panels = list(np.ravel(np.array(ax, dtype=object)))
    if not panels or not all(isinstance(axes, Axes) for axes in panels):
        raise InputError(f"ax must be matplotlib axes, as from pyplot.subplots, not {type(ax).__name__}")
    for axes in panels:
        for text in axes.title, axes.xaxis.label, axes.yaxis.label:  # which we fill
            text.set_usetex(False)
    return panels[0].figure.figure, panels  # a subfigure's figure is the whole one


def look(index: int) -> dict[str, Any]:
    """A colour and a marker for the series with this number."""
    return {"color": COLOURS[index % len(COLOURS)], "marker": MARKERS[index % len(MARKERS)], "markersize": 4.5}


def shades(count: int) -> Sequence[Any]:
    """For a family of curves in order."""
    return list(colormaps["viridis"](np.linspace(0, 0.88, count)))


def measured_look(index: int) -> dict[str, Any]:
    """With dashes too, and each above the one before, so that equal lines show through each other."""
    return look(index) | {"ls": DASHES[index % len(DASHES)], "zorder": 2 + index / (index + 1) / 2}


def note(axes: Axes, text: str) -> None:
    """A line of the legend that has no curve."""
    axes.plot([], [], ls="", label=textwrap.fill(text, LONGEST_LINE, max_lines=4))


def legend_below(axes: Axes, columns: int | None = None) -> None:
    """Outside the axes, where it hides nothing. By default in two columns, if they fit."""
    if lines := [line for label in axes.get_legend_handles_labels()[1] for line in label.splitlines()]:
        columns = columns or (2 if max(map(len, lines)) <= _LONGEST_IN_TWO_COLUMNS else 1)
        legend = axes.legend(loc="upper center", bbox_to_anchor=(0.5, -0.15), ncols=columns, frameon=False, fontsize=9)
        for text in legend.get_texts():
            text.set_parse_math(False)  # a solver's name is the user's text


def require_format(path: FileName) -> str:
    if (ending := suffix(path)) not in FORMATS:
        raise InputError(f"can't tell the format from the name {path}: end it in {', '.join(FORMATS)}")
    return ending[1:]


def save_figure(figure: Figure, path: FileName) -> None:
    kind = require_format(path)
    with writing(path) as out:
        figure.savefig(out, format=kind, dpi=130, metadata={"CreationDate": None} if kind == "pdf" else None)
