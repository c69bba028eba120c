"""The square wave's certified region: the α at which solutions exist, and have an overlap gap."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import NullFormatter, StrMethodFormatter

from binperc.figures.style import BLACK, BLUE, DASHES, HARD, NO_SOLUTIONS, RED, legend_below, new_figure

_TOP = 1.12


def certified_figure(table: pd.DataFrame, title: str) -> Figure:
    """`table` has a row a certificate: `delta`, `claim`, `clones`, and the `bound` that it proves."""
    figure, (axes,) = new_figure(1, 1, title, width=8.4, height=6.0)
    bounds = table.assign(bound=table["bound"].astype(float))
    none, exist, gap = (
        bounds[bounds["claim"] == claim].groupby("delta")["bound"].min()
        for claim in ("annealed_capacity", "solutions_exist", "overlap_gap")
    )
    deltas, is_open = exist.index.to_numpy(), (gap < exist).to_numpy()
    axes.fill_between(deltas, none, _TOP, color=NO_SOLUTIONS, lw=0)
    axes.plot(deltas, none, color=BLACK, lw=1, label="above it, no solutions")
    axes.plot(
        deltas, exist, color=BLUE, marker="o", markersize=3.5, label="below it, solutions with positive probability"
    )
    for index, (clones, rows) in enumerate(bounds[bounds["claim"] == "overlap_gap"].groupby("clones")):
        label = f"above it, a gap for m = {clones} solutions"
        axes.plot(rows["delta"], rows["bound"], color=RED, ls=DASHES[index], lw=1.1, marker=".", label=label)
    axes.fill_between(deltas, gap, exist, where=is_open, interpolate=True, color=HARD, lw=0)
    label = "proved at this δ: solutions, and a gap"
    axes.vlines(deltas[is_open], gap[is_open], exist[is_open], color=RED, alpha=0.35, lw=2, label=label)
    axes.set(
        xscale="log", xlabel="δ", ylabel="α = P/N", ylim=(0, _TOP), xticks=np.outer([0.01, 0.1, 1], [1, 2, 5]).ravel()
    )
    axes.set_xlim(deltas[0] / 1.04, deltas[-1] * 1.04)
    axes.xaxis.set_major_formatter(StrMethodFormatter("{x:g}"))
    axes.xaxis.set_minor_formatter(NullFormatter())
    axes.set_title("Each dot is a certificate. Lines and shades between them only guide the eye.", fontsize=10)
    legend_below(axes, 2)
    return figure
