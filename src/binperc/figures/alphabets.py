"""Alphabets side by side: the bits that a weight has, those that it can store, and those that solvers store."""

import textwrap
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from binperc.experiments.statistics import METHOD
from binperc.figures.measured import Series
from binperc.figures.panels import Line, named_curves
from binperc.figures.style import GREY, INK, UNDECIDED, legend_below, measured_look, new_figure

_WIDTH = 0.62  # of a bar, where 1 is the distance to the next
_LETTERS_IN_A_BAR = 16
_AT_THE_FOOT: dict[str, Any] = {"textcoords": "offset points", "ha": "center", "fontsize": 7, "color": GREY}
_BELOW_A_MARK: dict[str, Any] = {"textcoords": "offset points", "ha": "center", "va": "top", "fontsize": 9}


def alphabet_figure(table: pd.DataFrame, title: str) -> Figure:
    """`table` is from `half_success`, with each row's `alphabet` as text, its `bits`, `capacity` and `standing`."""
    alphabets = table.drop_duplicates("alphabet")
    places = dict(zip(alphabets["alphabet"], range(len(alphabets)), strict=True))
    figure, (axes,) = new_figure(1, 1, title, width=max(8.0, 1.5 * len(places)), height=5.4)
    # A random label is one bit. A row whose label is always +1 is a constraint, and no information.
    is_in_bits, x = (table["labels"] == "random").all(), np.arange(len(places))
    name = "capacity, as N → ∞"
    bars = axes.bar(x, alphabets["capacity"], _WIDTH, color=UNDECIDED, edgecolor=GREY, lw=0.8, label=name)
    axes.bar_label(bars, fmt="%.3f", color=INK, fontsize=9, padding=1)
    for place, standing in enumerate(alphabets["standing"]):
        axes.annotate(textwrap.fill(standing, _LETTERS_IN_A_BAR), (place, 0), (0, 4), **_AT_THE_FOOT)
    if is_in_bits:
        ends = x - _WIDTH / 2, x + _WIDTH / 2
        axes.hlines(alphabets["bits"], *ends, color=GREY, ls="--", lw=1.2, label="the bits that a weight has")
    curves = list(named_curves(table, [name for name in METHOD if name in table]))
    for place, (solver, rows) in enumerate(curves):
        line = Line(solver, Series(axes, measured_look(place) | {"zorder": 3}, place, len(curves)), rows)
        line._replace(rows=rows.assign(x=rows["alphabet"].map(places))).draw(
            "x", "alpha_half", ": half solved (95% interval)", joined=False
        )
    if len(curves) == 1:
        for row in table.dropna(subset="alpha_half").to_dict("records"):
            words = f"{row['alpha_half']:.3f}"
            words += f"\n{row['alpha_half'] / row['capacity']:.0%} of it" if np.isfinite(row["capacity"]) else ""
            lowest = row["low"] if np.isfinite(row["low"]) else row["alpha_half"]
            axes.annotate(words, (places[row["alphabet"]], lowest), (0, -7), **_BELOW_A_MARK)
    axes.set_xticks(x, list(places))
    axes.set(xlabel="the values of a weight", ylabel="bits stored a weight, α = P/N" if is_in_bits else "α = P/N")
    axes.grid(False, axis="x")
    legend_below(axes, 1)
    return figure
