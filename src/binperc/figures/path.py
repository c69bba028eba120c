"""The picture of a path of flips: the violated rows along it, beside those along a random one."""

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from binperc.figures.panels import GivenAxes
from binperc.figures.style import BLUE, GREY, given_axes, legend_below, new_figure
from binperc.solvers.geometry.paths import FlipPath
from binperc.solvers.solution import counted


def path_figure(found: FlipPath, ax: GivenAxes = None) -> Figure:
    title = "Violated rows along a path of single flips"
    figure, (axes, *_) = new_figure(1, 1, title, height=4.8) if ax is None else given_axes(ax)
    kind = "a random path" if found.method == "random" else "the path found"
    standing = "so solutions connect the ends" if found.barrier == 0 else "an upper bound: a lower path may exist"
    label = f"{kind}, of {counted(len(found.flips), 'flip')}: barrier {found.barrier}, {standing}"
    counts = found.violations if len(found.flips) else found.violations.repeat(2)
    axes.plot(np.linspace(0, 1, len(counts)), counts, color=BLUE, lw=1.1, zorder=3, label=label)
    expected = found.random_violations
    label = f"the mean of random straight paths, by a formula: at most {expected.max():.1f}"
    axes.plot(np.linspace(0, 1, len(expected)), expected, color=GREY, ls="--", label=label)
    ends = f"the ends differ in {counted(round(found.distance * found.n), 'weight')}"
    axes.set_title(f"{found.activation}, N = {found.n}, P = {found.p}; {ends}", fontsize=11, parse_math=False)
    top = max(found.barrier, expected.max(), 1)
    axes.set(xlabel="share of the path's flips", ylabel="rows violated", ylim=(-0.03 * top, 1.05 * top))
    axes.yaxis.set_major_locator(MaxNLocator(integer=True))
    if ax is None:
        legend_below(axes, 1)
    else:
        axes.legend(fontsize=8)
    return figure
