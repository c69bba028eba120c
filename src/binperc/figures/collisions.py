"""The designer's picture of a hash: α against the overlap of a collision."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from binperc.figures.style import BLACK, BLUE, GREEN, GREY, RED, legend_below, new_figure

NO_PROOF = "A failed attack is no proof of security."
_HEADROOM = 4.0  # times the highest collision found, or α = 1; a higher bound would squash all else


def collision_figure(measured: pd.DataFrame, curves: pd.DataFrame, title: str, existence_name: str) -> Figure:
    """`measured` is the table of a study of collisions. `curves` has `existence` and `code_rate` at each `overlap`."""
    figure, (axes,) = new_figure(1, 1, title, width=8.4, height=6.0)
    x, at, existence = curves["overlap"], measured["overlap"], curves["existence"]
    found = max(measured["largest_broken"].max(), 1.0)
    top = 1.12 * min(max(existence.max(), found), _HEADROOM * found)
    if existence.min() > top:
        existence_name += f": α = {existence.min():.4g} or more, off the picture"
    axes.plot(x, existence, color=GREY, lw=1.4, label=existence_name)
    axes.fill_between(x, existence.clip(upper=top), top, color=GREY, alpha=0.12, lw=0)
    axes.plot(at, measured["gap"], color=RED, ls="--", marker="s", markersize=4, label=_gap_name(measured, top))
    axes.plot(x, curves["code_rate"], color=BLACK, ls="-.", lw=1.2, label="the code's rate: the hash compresses below")
    reach = measured["alpha_half"]
    bars = pd.concat([reach - measured["low"], measured["high"] - reach], axis=1).replace(np.inf, np.nan).clip(lower=0)
    label = "our attack succeeds half the time (95% interval)"
    axes.errorbar(at, reach, bars.T.to_numpy(), color=BLUE, marker="o", markersize=4.5, capsize=3, label=label)
    axes.fill_between(at, 0, reach, color=BLUE, alpha=0.1, lw=0)
    _shade_below_the_rate(axes, measured, curves)
    axes.set(xlabel="the most overlap that a collision may have", ylabel="α = P/N", ylim=(0, top))
    axes.set_title(NO_PROOF, fontsize=10, style="italic")
    legend_below(axes, 1)
    return figure


def _gap_name(measured: pd.DataFrame, top: float) -> str:
    clones = ", ".join(f"{m:g}" for m in sorted(set(measured["gap_clones"].dropna())))
    best = f", at the best m = {clones}" if clones else ""
    beyond = ", off the picture" if measured["gap"].min() > top else ""
    return f"an overlap gap at every overlap up to this one{best} (prediction){beyond}"


def _shade_below_the_rate(axes: Axes, measured: pd.DataFrame, curves: pd.DataFrame) -> None:
    """Between the overlaps that were attacked, each with the limits of the next one, which hold for it too."""
    at = measured["overlap"].to_numpy()
    x = np.linspace(at[0], at[-1], len(curves) * 8)
    rate = np.interp(x, curves["overlap"], curves["code_rate"])
    following = measured.iloc[at.searchsorted(x).clip(max=len(at) - 1)]
    unbroken, window = (np.fmin(following[name].to_numpy(), rate) for name in ("unbroken_from", "window_from"))
    if measured["unbroken_from"].notna().any():
        label = "not broken by this attack, but no gap supports it"
        axes.fill_between(x, unbroken, window, facecolor="none", edgecolor=GREY, hatch="///", lw=0, label=label)
        axes.vlines(at, measured["unbroken_from"], measured["code_rate"], color=GREY, lw=1)
    if measured["window_from"].isna().all():
        axes.plot([], [], ls="", label="no window: nowhere below the code's rate is there both a gap and no success")
        return
    label = "the window: it compresses, has a gap, and no attack succeeded"
    axes.fill_between(x, window, rate, color=GREEN, alpha=0.45, lw=0, label=label)
    axes.vlines(at, measured["window_from"], measured["window_to"], color=GREEN, lw=2)
