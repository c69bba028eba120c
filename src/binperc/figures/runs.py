"""Pictures of a sweep: success against a parameter, the time to solution, and the trend with N."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from binperc.experiments.parameters import symbol
from binperc.experiments.statistics import METHOD
from binperc.experiments.trend import USUAL_EXPONENT, has_closed_interval, power_of_n
from binperc.figures.panels import GivenAxes, Line, Panel, axis_label, has_room, panels
from binperc.figures.style import DASHES, GREY
from binperc.figures.words import conditions

Thresholds = Sequence[tuple[str, float]]  # by name. One that is NaN is only a note in the legend.
Marks = Mapping[Any, Thresholds]  # by `mark_key`

_MEASURES = {"cost": "iterations", "seconds": "seconds"}  # of time, by their columns


def mark_key(problem: dict[str, Any]) -> tuple[Any, ...]:
    """(activation, labels), and then whatever else the problem sets."""
    return problem.get("activation", ""), problem.get("labels", ""), *conditions(problem).items()


def success_figure(
    rates: pd.DataFrame, marks: Marks, title: str, *, along: str = "alpha", ax: GivenAxes = None
) -> Figure:
    """From `success_rates`, with a column for `along`."""
    figure, drawn = panels(rates, title, along, [*METHOD, "n"], ax)
    for panel in drawn:
        for curve in panel.curves:
            curve.draw(along, "rate")
        panel.cross_mishaps(along, "rate")
        panel.axes.set(xlabel=axis_label(along), ylabel="share of runs solved", ylim=(-0.03, 1.03))
        mark_thresholds(panel, marks, vertical=True)
    return figure


def measure_figure(
    means: pd.DataFrame, measure: str, marks: Marks, title: str, *, along: str = "alpha", ax: GivenAxes = None
) -> Figure:
    """From `mean_measures`."""
    figure, drawn = panels(means, title, along, [*METHOD, "n"], ax)
    for panel in drawn:
        for curve in panel.curves:
            is_partial = (curve.rows["note"] != "").any()
            remark = (
                ": not reported" if curve.rows["mean"].isna().all() else ": of some runs only" if is_partial else ""
            )
            curve.draw(along, "mean", remark)
        panel.cross_mishaps(along, "mean")
        panel.axes.set_xlabel(axis_label(along))
        panel.axes.set_ylabel(f"mean {measure}", parse_math=False)  # its name is the user's text
        mark_thresholds(panel, marks, vertical=True)
    return figure


def time_figure(
    times: pd.DataFrame,
    fits: pd.DataFrame | None,
    marks: Marks,
    title: str,
    *,
    along: str = "alpha",
    ax: GivenAxes = None,
) -> Figure:
    """From `median_times` and, along α, `fit_divergence`. A hollow point has censored runs."""
    figure, drawn = panels(_by_measure(times, along, ax), title, along, [*METHOD, "n"], ax)
    for panel in drawn:
        axes, measure = panel.axes, panel.problem["measure"]
        for curve in panel.curves:
            rows, censored = curve.rows, curve.rows[curve.rows["censored"] > 0]
            curve.series.draw(rows[along], rows[measure], label=curve.label(_time_remark(curve, measure, fits)))
            curve.series.overlay(censored[along], censored[measure], markerfacecolor="white")
        panel.cross_mishaps(along, measure)
        axes.set(xlabel=axis_label(along), ylabel=f"median {_MEASURES[measure]} to a solution")
        if axes.dataLim.y1 > 0:
            axes.set_yscale("log")
        mark_thresholds(panel, marks, vertical=True)
    return figure


def _by_measure(times: pd.DataFrame, along: str, ax: GivenAxes) -> pd.DataFrame:
    """The rows once for each measure. If the user's axes have room for one only, it is one that every solver has."""
    measures = [*(["cost"] if times["counts_iterations"].any() else []), *(["seconds"] if "seconds" in times else [])]
    table = pd.concat(times.assign(measure=measure) for measure in measures)
    if has_room(table, along, ax):
        return table
    return times.assign(measure=measures[0 if times["counts_iterations"].all() else -1])


def _time_remark(curve: Line, measure: str, fits: pd.DataFrame | None) -> str:
    if measure == "cost" and not curve.rows["counts_iterations"].any():
        return ": counts no iterations"
    if curve.rows[measure].isna().all():
        return ": no median, as half or more are unsolved"
    if measure != "cost" or fits is None:
        return ""
    return _fit_in_words(curve.among(fits).iloc[0], "α_alg", "alpha_alg")


def _fit_in_words(fit: pd.Series, name: str, column: str) -> str:
    if not fit["supported"]:
        return ": no supported fit"
    return f": {name} = {fit[column]:.3f} ({fit['low']:.3f} to {fit['high']:.3f})"


def trend_figure(
    halves: pd.DataFrame, trends: pd.DataFrame, marks: Marks, title: str, *, along: str = "alpha", ax: GivenAxes = None
) -> Figure:
    """From `half_success` and `size_trend`. A size whose interval isn't closed is hollow, and the legend names it."""
    figure, drawn = panels(halves, title, along, [*METHOD, "crossing"], ax)
    exponent = trends["exponent"].iloc[0] if "exponent_low" not in trends else USUAL_EXPONENT  # fitted ones differ
    for panel in drawn:
        axes = panel.axes
        for curve in panel.curves:
            rows, fit = curve.rows, curve.among(trends).iloc[0]
            x, y = rows["n"].astype(float) ** -exponent, rows[f"{along}_half"]
            is_open = y.notna() & ~has_closed_interval(rows)
            remarks = [
                _fit_in_words(fit, "limit", "limit"),
                *_under_other_exponents(fit),
                *_sizes(rows["n"][is_open], "hollow, with no closed interval, and left out of the fit"),
                *_sizes(rows["n"][y.isna()], "left out, as the runs don't bracket half success"),
            ]
            curve.series.draw(x, y, (rows["low"], rows["high"]), label=curve.label("\n".join(remarks)), joined=False)
            curve.series.overlay(x[is_open], y[is_open], markerfacecolor="white")
            if fit["supported"]:
                places, style = np.linspace(0, x[y.notna()].max()), curve.series.style
                centres = fit["limit"] + fit["slope"] * places ** (fit["exponent"] / exponent)
                axes.plot(places, centres, color=style["color"], ls=style["ls"])
        axes.set(xlabel=power_of_n(exponent), ylabel=f"{symbol(along)} of half success")
        axes.set_xlim(left=0)
        mark_thresholds(panel, marks, vertical=False)
    return figure


def _under_other_exponents(fit: pd.Series) -> list[str]:
    others = {"⅓": fit["limit_if_third"], "1": fit["limit_if_one"]}
    words = [f"{limit:.3f} if the exponent is {name}" for name, limit in others.items() if not math.isnan(limit)]
    return [", and ".join(words)] if words else []


def _sizes(sizes: pd.Series, remark: str) -> list[str]:
    return [f"N = {', '.join(map(str, sizes))}: {remark}"] if len(sizes) else []


def mark_thresholds(panel: Panel, marks: Marks, *, vertical: bool) -> None:
    """A threshold far from the data is named in the legend only, so that the data stay readable."""
    axes = panel.axes
    low, high = axes.get_xlim() if vertical else axes.get_ylim()
    reach = max(high - low, 0.25 * high)
    for index, (name, value) in enumerate(marks.get(mark_key(panel.problem), ())):
        label = f"{panel.theory_label(name)}: {value:.4g}"
        if math.isnan(value):
            panel.note(name)
        elif low - reach <= value <= high + reach:
            draw = axes.axvline if vertical else axes.axhline
            draw(value, color=GREY, lw=1.2, ls=DASHES[index % len(DASHES)], label=label)
        else:
            panel.note(f"{label} (off the scale)")
    panel.add_legend()
