"""The usual study's picture: the regions that theory predicts, and how far into them each solver gets."""

import textwrap
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from binperc.experiments.statistics import METHOD
from binperc.figures.panels import Line, axis_label, panels
from binperc.figures.regions import Region, regions
from binperc.figures.style import GREY, INK, THRESHOLD_LINES

# The runs crowd at each solver's edge. Neighbours farther apart than this may have a whole phase between them.
_WIDEST_RATIO = 1.25
_OTHER_LINE: dict[str, Any] = {"color": GREY, "ls": ":", "lw": 1.1}
_NAMES: dict[str, Any] = {"ha": "center", "va": "center", "style": "italic", "color": INK, "linespacing": 0.9}
_HEIGHT_OF_NAMES, _TOP = 1.085, 1.15  # the regions are named above the curves
_BELOW_THE_NAMES = 0.89  # of the panel's height
_LETTER_WIDTH = 0.0135  # of the panel
_MARGIN = 0.05  # of the panel, beside what it shows
_ROOM_FOR_THE_LAST_REGION = 0.2


class Mark(NamedTuple):
    name: str
    value: float
    standing: str


def reach_figure(
    rates: pd.DataFrame, halves: pd.DataFrame, storage: Mapping[str, Mark], planted: Mapping[str, Mark], title: str
) -> Figure:
    """From `success_rates` and `half_success`, and the thresholds of the two problems by their keys."""
    figure, drawn = panels(rates, title, "alpha", METHOD, None)
    for panel in drawn:
        axes, is_planted = panel.axes, panel.problem["labels"] == "planted"
        marks = planted if is_planted else storage
        for curve in panel.curves:
            _draw_curve(curve, curve.among(halves), marks.get("algorithmic_limit"))
        panel.cross_mishaps("alpha", "rate")
        alphas = [*(mark.value for mark in marks.values()), *pd.concat(c.rows["alpha"] for c in panel.curves)]
        low, high = min(alphas), max(alphas)
        beyond = _MARGIN if is_planted else _ROOM_FOR_THE_LAST_REGION
        axes.set_xlim(max(low - _MARGIN * (high - low), 0), high + beyond * (high - low))
        axes.set(xlabel=axis_label("alpha"), ylabel="share of runs solved", ylim=(-0.03, _TOP))
        axes.set_yticks(np.linspace(0, 1, 5))
        shaded = regions({key: mark.value for key, mark in marks.items()}, planted=is_planted)
        for key, mark in marks.items():
            top = 1.0 if any(mark.value in (region.low, region.high) for region in shaded) else _BELOW_THE_NAMES
            label = f"{mark.name}: {mark.value:.4g} ({mark.standing})"
            axes.axvline(mark.value, ymax=top, zorder=1, label=label, **THRESHOLD_LINES.get(key, _OTHER_LINE))
        for region in shaded:
            _shade(axes, region)
        panel.add_legend()
    return figure


def _draw_curve(curve: Line, halves: pd.DataFrame, limit: Mark | None) -> None:
    words = []
    for half in halves.dropna(subset="alpha_half").to_dict("records"):
        words.append(f"{'above' if half['crossing'] == 'rising' else 'up to'} {half['alpha_half']:.3g}")
        if limit is not None:
            words[-1] += f", {half['alpha_half'] / limit.value:.0%} of the limit"
    curve.draw("alpha", "rate", f": half solved {' and '.join(words)}" if words else "", widest_ratio=_WIDEST_RATIO)


def _shade(axes: Axes, region: Region) -> None:
    """A name that doesn't fit in its region goes in the legend."""
    left, right = axes.get_xlim()
    low, high = max(float(region.low), left), min(float(region.high), right)
    if low >= high:
        return
    letters = int((high - low) / (right - left) / _LETTER_WIDTH)
    lines = textwrap.wrap(region.name, max(letters, 1), break_long_words=False)
    fits = len(lines) <= 2 and max(map(len, lines)) <= letters
    axes.axvspan(low, high, color=region.colour, lw=0, zorder=0, label=None if fits else region.name)
    if fits:
        axes.annotate("\n".join(lines), ((low + high) / 2, _HEIGHT_OF_NAMES), **_NAMES)
