"""The picture of what lies around some weights: their margins, flatness and local entropy."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, NullFormatter, StrMethodFormatter

from binperc.figures.measured import Series
from binperc.figures.style import BLACK, GREY, legend_below, look, measured_look, new_figure
from binperc.support.arrays import Floats

_MOST_BINS = 40
_DISTANCE = "distance d: the share of weights that differ"


def inspection_figure(title: str, margins: Mapping[str, Floats], table: pd.DataFrame, theory_margin: float) -> Figure:
    """`table` has `distance`, `upper_bound` and `theory`, and for each name of `margins` its `_flatness` and
    `_entropy`, with their `_error`.
    """
    figure, (histogram, flatness, entropy, share) = new_figure(2, 2, title, width=5.4, height=4.3)
    _draw_margins(histogram, margins)
    for index, name in enumerate(margins):
        values, errors = table[f"{name}_flatness"], table[f"{name}_flatness_error"]
        series = Series(flatness, measured_look(index), index, len(margins))
        series.draw(table["distance"], values, (values - errors, values + errors), label=name)
    flatness.set(title="Flatness", ylabel="share of rows violated after random flips")
    flatness.set_ylim(bottom=0)

    # Near d = 0 every entropy is small, and only its share of the bound shows whether the weights are isolated.
    _draw_entropies(entropy, list(margins), table, theory_margin, unit=1.0)
    _draw_entropies(share, list(margins), table, theory_margin, unit=table["upper_bound"])
    entropy.set(title="Local entropy", ylabel="log(solutions at distance d) / N")
    share.set(title="Local entropy over its bound", ylabel="1: all are solutions; below 0: none is")
    for axes in flatness, entropy, share:
        axes.set(xscale="log", xlabel=_DISTANCE)
        axes.set_xlim(table["distance"].min() / 1.3, table["distance"].max() * 1.3)
        axes.xaxis.set_major_locator(LogLocator(subs=(1, 2, 5)))
        axes.xaxis.set_major_formatter(StrMethodFormatter("{x:g}"))
        axes.xaxis.set_minor_formatter(NullFormatter())
    for axes in histogram, flatness, entropy, share:
        legend_below(axes, 2)
    return figure


def _draw_margins(axes: Axes, margins: Mapping[str, Floats]) -> None:
    """A bin ends at 0, so that none mixes rows that hold with rows that don't."""
    together = np.concatenate([[0.0], *margins.values()])
    width = np.ptp(together) / min(_MOST_BINS, np.sqrt(len(together))) or 1.0
    bins = width * np.arange(np.floor(together.min() / width), np.floor(together.max() / width) + 2)
    for index, (name, depths) in enumerate(margins.items()):
        style = measured_look(index)
        axes.stairs(np.histogram(depths, bins)[0], bins, label=name, color=style["color"], ls=style["ls"], lw=1.5)
    axes.axvline(0, color=BLACK, lw=0.8)
    axes.set(title="Margins", xlabel="depth of the field in its allowed set", ylabel="rows")


def _draw_entropies(
    axes: Axes, names: list[str], table: pd.DataFrame, theory_margin: float, unit: "float | pd.Series[float]"
) -> None:
    distances = table["distance"]
    axes.axhline(0, color=BLACK, lw=0.8)
    axes.plot(distances, table["upper_bound"] / unit, color=GREY, ls=":", marker="_", label="upper bound H(d)")
    if table["theory"].notna().any():
        label = "theory, around a teacher" + (f" of margin {theory_margin:g}" if theory_margin else "")
        axes.plot(distances, table["theory"] / unit, color=GREY, ls="--", marker=".", label=label)
    for index, name in enumerate(names):
        values, errors = table[f"{name}_entropy"] / unit, table[f"{name}_entropy_error"] / unit
        series = Series(axes, measured_look(index), index, len(names))
        series.draw(distances, values, (values - errors, values + errors), label=name)
        if (missing := distances[values.isna()]).size:
            colour, full_height = look(index)["color"], axes.get_xaxis_transform()
            axes.vlines(missing, 0, 1, colour, transform=full_height, lw=6, alpha=0.2, label=f"{name}: no value")
