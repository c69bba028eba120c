"""Finite-size scaling in three panels: the curves at each N, their collapse, and the limit against its exponent."""

import textwrap
from typing import Any

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from binperc.errors import InputError
from binperc.experiments.parameters import symbol
from binperc.experiments.statistics import METHOD, each_series
from binperc.experiments.trend import power_of_n
from binperc.figures.measured import Series
from binperc.figures.panels import GivenAxes, Line, Panel, are_collisions, axis_label, named_curves, problem_columns
from binperc.figures.runs import Marks, mark_thresholds
from binperc.figures.style import BLUE, MARKERS, RED, given_axes, new_figure, shades
from binperc.figures.words import problem_in_words

_PANELS, _MOST_FITS = 3, 12
_WIDTHS_SHOWN = 3.0  # on either side of half success; beyond, the rates are 0 and 1
_TITLE_LETTERS = 52


def collapse_figure(
    rates: pd.DataFrame,
    trends: pd.DataFrame,
    by_exponent: pd.DataFrame,
    marks: Marks,
    title: str,
    *,
    along: str = "alpha",
    ax: GivenAxes = None,
) -> Figure:
    """A row of panels for each row of `trends`, from `size_trend`; `by_exponent` is the same under many exponents.

    With fewer than three of the user's axes for each, only the collapse is drawn.
    """
    fits = [
        (problem, name, part)
        for problem, rows in each_series(trends, problem_columns(trends, along))
        for name, part in named_curves(rows, [column for column in (*METHOD, "crossing") if column in rows])
    ]
    if len(fits) > _MOST_FITS:
        raise InputError(f"{len(fits)} fits are too many for one figure: choose the runs of up to {_MOST_FITS}")
    figure, all_axes = new_figure(len(fits), _PANELS, title, width=5.0, height=5.0) if ax is None else given_axes(ax)
    if len(all_axes) < len(fits):
        raise InputError(f"these runs need {len(fits)} panels, and ax has {len(all_axes)}: give a list, or fewer runs")
    each = _PANELS if len(all_axes) >= _PANELS * len(fits) else 1
    for place, (problem, name, rows) in enumerate(fits):
        panels = [Panel(axes, problem, [], ax is not None) for axes in all_axes[each * place : each * (place + 1)]]
        points, fit = _among(rates, rows), rows.iloc[0]
        words = f"{problem_in_words(problem, of_collisions=are_collisions(rows))}: {name}"
        panels[0].axes.set_title(textwrap.fill(words, _TITLE_LETTERS, max_lines=3), fontsize=11, parse_math=False)
        _collapse(panels[each // 2], points, fit, along)
        if each == _PANELS:
            _curves(panels[0], points, along)
            _limits(panels[2], _among(by_exponent, rows), fit, marks, along)
    return figure


def _among(table: pd.DataFrame, fit: pd.DataFrame) -> pd.DataFrame:
    shared = [name for name in (*problem_columns(fit, ""), *METHOD, "crossing") if name in fit and name in table]
    return table.merge(fit[shared]) if shared else table


def _sizes(axes: Axes, points: pd.DataFrame) -> list[Line]:
    sizes = list(points.groupby("n"))
    looks: list[dict[str, Any]] = [
        {"color": colour, "marker": MARKERS[place % len(MARKERS)], "markersize": 4.5}
        for place, colour in enumerate(shades(len(sizes)))
    ]
    return [Line(f"N = {n}", Series(axes, look), rows) for (n, rows), look in zip(sizes, looks, strict=True)]


def _curves(panel: Panel, points: pd.DataFrame, along: str) -> None:
    for line in _sizes(panel.axes, points):
        line.draw(along, "rate")
    panel.axes.set(xlabel=axis_label(along), ylabel="share of runs solved", ylim=(-0.03, 1.03))
    panel.add_legend()


def _collapse(panel: Panel, points: pd.DataFrame, fit: pd.Series, along: str) -> None:
    axes, name = panel.axes, symbol(along)
    axes.set(xlabel=f"({name} − centre)/width", ylabel="share of runs solved", ylim=(-0.03, 1.03))
    if pd.isna(fit["width"]):
        panel.note(f"no collapse: {fit['width_note'] or fit['note']}")
    else:
        centres = fit["limit"] + fit["slope"] * points["n"].astype(float) ** -fit["exponent"]
        widths = fit["width"] * points["n"].astype(float) ** -fit["width_exponent"]
        for line in _sizes(axes, points.assign(scaled=(points[along] - centres) / widths)):
            line.draw("scaled", "rate", joined=False)
        axes.set_xlim(-_WIDTHS_SHOWN, _WIDTHS_SHOWN)
        sign, exponent = "−" if fit["slope"] < 0 else "+", fit["width_exponent"]
        panel.note(f"centre = {fit['limit']:.4g} {sign} {abs(fit['slope']):.3g} × {power_of_n(fit['exponent'])}")
        panel.note(f"width = {fit['width']:.3g} × {power_of_n(round(exponent, 2))}, between the rates ¾ and ¼")
        ends = f"{fit['width_exponent_low']:.2f} to {fit['width_exponent_high']:.2f}"
        panel.note(f"the width's exponent: {exponent:.2f} ({ends})")
        if fit["note"]:
            panel.note(fit["note"])
    panel.add_legend()


def _limits(panel: Panel, by_exponent: pd.DataFrame, fit: pd.Series, marks: Marks, along: str) -> None:
    axes, exponents = panel.axes, by_exponent["exponent"]
    if by_exponent["supported"].any():
        axes.plot(exponents, by_exponent["limit"], color=BLUE, marker=".", label="the limit, with its 95% interval")
        axes.fill_between(exponents, by_exponent["low"], by_exponent["high"], color=BLUE, alpha=0.15, lw=0)
    if not (others := exponents[~by_exponent["supported"]]).empty:
        on_the_frame: dict[str, Any] = {"transform": axes.get_xaxis_transform(), "clip_on": False, "ls": ""}
        axes.plot(others, 0 * others, marker="x", color=RED, label="no fit is supported", **on_the_frame)
    if fit["supported"]:
        label = f"at {fit['exponent']:.3g}: {fit['limit']:.4f} ({fit['low']:.4f} to {fit['high']:.4f})"
        chosen = Series(axes, {"color": BLUE, "marker": "o", "markersize": 7})
        chosen.draw([fit["exponent"]], [fit["limit"]], ([fit["low"]], [fit["high"]]), label=label, joined=False)
    axes.set(xlabel="the centre's exponent, as assumed", ylabel=f"{symbol(along)} of half success as N → ∞")
    mark_thresholds(panel, marks, vertical=False)
