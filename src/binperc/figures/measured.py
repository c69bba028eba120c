"""Measured points: their bars, the line that joins them, and the shift that keeps equal series apart."""

import math
from typing import Any, NamedTuple

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.path import Path
from matplotlib.transforms import ScaledTranslation
from numpy.typing import ArrayLike

from binperc.figures.style import INK
from binperc.support.arrays import Booleans, Floats

# A step is a gap in the runs if it is far wider than the usual one, and a good part of the whole range. A grid that
# only doubles its step has none.
_STEPS_IN_A_GAP, _RANGE_IN_A_GAP = 2.5, 0.15
_RATIO_IN_A_GAP = 1.15  # nor is a smaller factor one: the search for an edge leaves such steps beside tiny ones
_SHIFT, _WIDEST_GROUP = 4.0, 20.0  # in points: between neighbouring series, and across all of them
_ARROW = Path([(0, 0), (0, 1), (-0.13, 0.72), (0, 1), (0.13, 0.72)], [1, 2, 2, 1, 2])  # upwards from the marker's place
_OPEN = "an arrow: the interval is open on that side"


class Series(NamedTuple):
    """How one of several series on the same axes is drawn."""

    axes: Axes
    style: dict[str, Any]
    place: int = 0
    places: int = 1

    def draw(
        self,
        x: ArrayLike,
        y: ArrayLike,
        interval: tuple[ArrayLike, ArrayLike] | None = None,
        *,
        label: str | None = None,
        joined: bool = True,
        widest_ratio: float = math.inf,
    ) -> None:
        """Straight lines join the points, but not across a gap, nor neighbours whose x differ by `widest_ratio`.

        An infinite end of the `interval` is an arrow.
        """
        table = np.array([x, y, *(interval or (y, y))], float)
        table = table[:, np.argsort(table[0], kind="stable")]
        if joined:
            table = np.insert(table, np.flatnonzero(_are_gaps(table[0], widest_ratio)) + 1, math.nan, axis=1)
        x, y, low, high = np.where(np.isfinite(table[1]), table, [table[0], *np.full_like(table[1:], math.nan)])
        lengths = np.array([y - low, high - y])
        bars = np.where(np.isfinite(lengths), lengths, 0).clip(0) if interval else None
        style: dict[str, Any] = self.style | ({} if joined else {"ls": ""})
        drawn = self.axes.errorbar(x, y, bars, elinewidth=0.9, capsize=0, **style)
        drawn.lines[0].set_label(label)
        self._shift(*drawn.get_children())
        for direction, is_open in zip((-1, 1), lengths == math.inf, strict=True):
            if is_open.any():
                self._arrows(x[is_open], y[is_open], direction)

    def overlay(self, x: ArrayLike, y: ArrayLike, **style: Any) -> None:
        """Marks on some of the points."""
        if np.size(x):
            marks: dict[str, Any] = self.style | {"ls": "", "zorder": 3} | style
            self._shift(*self.axes.plot(x, y, **marks))

    def _arrows(self, x: Floats, y: Floats, direction: int) -> None:
        arrow = Path(_ARROW.vertices * np.array([1, direction]), _ARROW.codes)
        self.overlay(x, y, marker=arrow, markersize=44, markerfacecolor="none", clip_on=False, in_layout=False)
        if _OPEN not in self.axes.get_legend_handles_labels()[1]:
            self.axes.plot([], [], ls="", marker=_ARROW, ms=16, color=INK, markerfacecolor="none", label=_OPEN)

    def _shift(self, *artists: Artist) -> None:
        """On the page only: the data, and so the limits of the axes, stay as they are."""
        points = (self.place - (self.places - 1) / 2) * min(_SHIFT, _WIDEST_GROUP / self.places)
        for artist in artists if points else ():
            artist.set_transform(
                self.axes.transData + ScaledTranslation(points / 72, 0, self.axes.figure.dpi_scale_trans)
            )


def _are_gaps(x: Floats, widest_ratio: float) -> Booleans:
    """For each step between sorted points. A grid that is even in log x has no gaps either."""

    def are_wide(places: Floats) -> Booleans:
        steps = np.diff(places)
        usual = np.quantile(steps, 0.5, method="lower")
        wide: Booleans = steps > max(_STEPS_IN_A_GAP * usual, _RANGE_IN_A_GAP * steps.sum())
        return wide

    if len(x) < 2:
        return np.zeros(0, bool)
    if x[0] <= 0:
        return are_wide(x)
    is_geometric = np.ptp(log_steps := np.diff(np.log(x))) <= log_steps.min() / 2
    gaps: Booleans = (are_wide(x) & (not is_geometric) & (x[1:] > _RATIO_IN_A_GAP * x[:-1])) | (
        x[1:] > widest_ratio * x[:-1]
    )
    return gaps


def mark_off_the_scale(axes: Axes, x: ArrayLike, y: ArrayLike, name: str, colour: Any) -> None:
    """Triangles on the frame where the y limits, which are final, cut these points off. The legend says how far."""
    x, y, (bottom, top) = np.asarray(x, float), np.asarray(y, float), axes.get_ylim()
    for edge, marker, is_beyond, farthest in (1, "^", y > top, np.max), (0, "v", y < bottom, np.min):
        if is_beyond.any():
            label = f"{name} is off the scale, to " + f"{farthest(y[is_beyond]):.3g}".replace("inf", "∞")
            on_the_frame: dict[str, Any] = {"transform": axes.get_xaxis_transform(), "clip_on": False, "ls": ""}
            axes.plot(
                x[is_beyond], np.full(is_beyond.sum(), edge), marker=marker, c=colour, label=label, **on_the_frame
            )
