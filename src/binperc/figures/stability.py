"""The picture of stability: the overlap of two runs against the share of the patterns that was resampled."""

import math

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from binperc.experiments.statistics import METHOD
from binperc.figures.panels import GivenAxes, Panel, panels
from binperc.figures.style import GREY

_TITLE = "Stability: each pair of runs, and their mean with its 95% interval"
_WIDEST_LINEAR = 20  # the ratio of the largest share to the least, beyond which the axis is logarithmic


def stability_figure(pairs: pd.DataFrame, means: pd.DataFrame, theory: pd.DataFrame, ax: GivenAxes = None) -> Figure:
    """A panel for each problem of `mean_overlaps`.

    `theory` has the columns of the problem and `correlation`, then the `forbidden` intervals of overlaps, and the
    `reason` where they are unknown.
    """
    pairs, means, theory = (table.assign(share=1 - table["correlation"]) for table in (pairs, means, theory))
    figure, drawn = panels(means, _TITLE, "share", [*METHOD, "n"], ax)
    for panel in drawn:
        _draw_pairs(panel, pairs)
        if not theory.empty:
            _draw_theory(panel, theory.merge(pd.DataFrame([panel.problem])))
        _scale(panel.axes, pd.concat([curve.rows["share"] for curve in panel.curves]))
        panel.axes.set(xlabel="share resampled, 1 − ρ", ylabel="overlap of the two runs' weights")
        panel.axes.set_ylim(min(pairs["overlap"].fillna(0).min(), 0) - 0.05, 1.05)
        panel.add_legend()
    return figure


def _draw_pairs(panel: Panel, pairs: pd.DataFrame) -> None:
    any_failed = False
    for curve in panel.curves:
        means, own = curve.rows.sort_values("share"), pairs
        for column in means.columns.intersection([*panel.problem, *METHOD, "n"]).intersection(pairs.columns):
            own = own[own[column].isin(means[column])]
        solved, missing = own["solved"].astype(bool), own["overlap"].isna()
        label = f"{curve.name}: both solved in {solved.sum()} of {len(own)}"
        label += f"; {missing.sum()} left out, for errors or time-outs" if missing.any() else ""
        curve.series.overlay(means["share"], means["mean"], ls=curve.series.style["ls"], marker="")
        curve.series.draw(means["share"], means["mean"], (means["low"], means["high"]), label=label, joined=False)
        for rows, marker in (own[solved], "."), (own[~solved & ~missing], "x"):
            curve.series.overlay(rows["share"], rows["overlap"], marker=marker, alpha=0.45, markeredgewidth=0.8)
        any_failed |= bool((~solved & ~missing).any())
    if any_failed:
        panel.axes.plot([], [], ls="", marker="x", ms=4.5, color=GREY, label="a run failed; the mean includes it")


def _draw_theory(panel: Panel, theory: pd.DataFrame) -> None:
    unknown = theory[theory["reason"] != ""]
    bands = [
        (share, *ends) for share, every in zip(theory["share"], theory["forbidden"], strict=True) for ends in every
    ]
    if bands:
        label = panel.theory_label("no two solutions have these overlaps (proved as N → ∞)")
        panel.axes.vlines(*zip(*bands, strict=True), color=GREY, lw=9, alpha=0.3, label=label)
    elif len(unknown) < len(theory):
        panel.note(panel.theory_label("the first moment forbids no overlap of two solutions here"))
    if not unknown.empty:
        where = "" if len(unknown) == len(theory) else f" at {len(unknown)} of {len(theory)} shares"
        panel.note(f"forbidden overlaps are left out{where}: {unknown['reason'].iloc[0]}")


def _scale(axes: Axes, shares: pd.Series) -> None:
    least = shares[shares > 0].min()
    if shares.max() > _WIDEST_LINEAR * least:
        if shares.min() > 0:
            axes.set_xscale("log")
        else:  # 0 gets the room of one decade
            decade = 10.0 ** math.floor(math.log10(least) + 1e-3)
            axes.set_xscale("symlog", linthresh=decade, linscale=0.9)
            axes.set_xlim(-0.35 * decade, 2 * shares.max())
