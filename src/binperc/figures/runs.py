"""Pictures of a sweep: success against α, the time to solution, and the trend with N."""

import math
import textwrap
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from binperc.errors import InputError
from binperc.experiments.statistics import SERIES, each_series
from binperc.figures.style import GREY, legend_below, look, new_figure

Marks = Mapping[tuple[str, str], Sequence[tuple[str, float]]]  # (activation, labels): the thresholds, by name

_PANEL = ["activation", "labels", "patterns"]
_MOST_PANELS = 24
_DASHES: tuple[Any, ...] = ("-", "--", ":", "-.", (0, (6, 1.5, 1, 1.5, 1, 1.5)))


def require_few_panels(table: pd.DataFrame) -> None:
    if (count := sum(1 for _ in each_series(table, [c for c in _PANEL if c in table]))) > _MOST_PANELS:
        raise InputError(f"{count} problems are too many for one figure: choose up to {_MOST_PANELS} activations")


def success_figure(rates: pd.DataFrame, marks: Marks, title: str) -> Figure:
    """From `success_rates`."""
    figure, panels = _panels(rates, title, "share of runs solved")
    for axes, problem, series in panels:
        for index, name, rows in series:
            axes.plot(rows["alpha"], rows["rate"], label=name, **look(index))
            axes.fill_between(rows["alpha"], rows["low"], rows["high"], color=look(index)["color"], alpha=0.13, lw=0)
        axes.set_ylim(-0.03, 1.03)
        _mark(axes, marks.get(problem, ()), vertical=True)
    return figure


def time_figure(times: pd.DataFrame, fits: pd.DataFrame, marks: Marks, title: str) -> Figure:
    """From `time_to_solution` and `fit_divergence`. A hollow point has censored runs."""
    figure, panels = _panels(times, title, "median iterations to a solution")
    for axes, problem, series in panels:
        for index, name, rows in series:
            fit = rows.head(1).merge(fits, on=[c for c in SERIES if c in fits]).iloc[0]
            verdict = f"α_alg = {fit['alpha_alg']:.3f} ({fit['low']:.3f} to {fit['high']:.3f})"
            label = f"{name}: {verdict if fit['supported'] else 'no supported fit'}"
            axes.plot(rows["alpha"], rows["cost"], label=label, **look(index))
            partial = rows[rows["censored"] > 0]
            axes.plot(partial["alpha"], partial["cost"], ls="", markerfacecolor="white", **look(index))
        if axes.dataLim.y1 > 0:
            axes.set_yscale("log")
        _mark(axes, marks.get(problem, ()), vertical=True, columns=1)
    return figure


def trend_figure(halves: pd.DataFrame, trends: pd.DataFrame, marks: Marks, title: str) -> Figure:
    """From `half_success` and `size_trend`."""
    table = halves.assign(
        size=halves["n"],
        n=0,
        solver=halves.get("solver", "runs") + (halves["crossing"] == "rising").map({True: ", rising", False: ""}),
    )
    figure, panels = _panels(table, title, "α of half success")
    for axes, problem, series in panels:
        for index, name, rows in series:
            x, y = rows["size"] ** -0.5, rows["alpha_half"]
            bars = pd.concat([y - rows["low"], rows["high"] - y], axis=1).clip(lower=0).replace(math.inf, math.nan)
            axes.errorbar(x, y, bars.T.to_numpy(), ls="", capsize=3, label=name, **look(index))
            keys = [column for column in (*SERIES[:-1], "crossing") if column in trends and column != "solver"]
            for fit in rows.head(1)[keys].merge(trends[trends["supported"]], on=keys).head(1).to_dict("records"):
                axes.plot(
                    [0, x.max()], [fit["limit"], fit["limit"] + fit["slope"] * x.max()], color=look(index)["color"]
                )
        axes.set_xlabel("1/√N")
        axes.set_xlim(left=0)
        _mark(axes, marks.get(problem, ()), vertical=False)
    return figure


Series = list[tuple[int, str, pd.DataFrame]]


def _panels(
    table: pd.DataFrame, title: str, quantity: str
) -> tuple[Figure, list[tuple[Axes, tuple[str, str], Series]]]:
    """A panel for each problem, storage first. A solver keeps its look in all of them."""
    problems = sorted(
        each_series(table, [c for c in _PANEL if c in table]), key=lambda p: p[0].get("labels") == "planted"
    )
    columns = min(len(problems), 2 if len(problems) == 4 else 3)
    figure, panels = new_figure(math.ceil(len(problems) / columns), columns, title, width=6.2, height=5.0)
    for unused in panels[len(problems) :]:
        unused.remove()
    looks: dict[str, int] = {}
    drawn = []
    for axes, (problem, rows) in zip(panels, problems, strict=False):
        labels = problem.get("labels", "")
        kind = {"planted": "planted", "": ""}.get(labels, f"storage, {labels} labels")
        parts = [problem.get("activation", ""), kind, "±1 patterns" * (problem.get("patterns") == "binary")]
        axes.set_title(textwrap.shorten(", ".join(filter(None, parts)), 70), fontsize=11, parse_math=False)
        axes.set(xlabel="α = P/N", ylabel=quantity)
        series = [
            (looks.setdefault(name, len(looks)), name, part) for name, part in _named(rows, bool(table["n"].any()))
        ]
        drawn.append((axes, (problem.get("activation", ""), labels), series))
    return figure, drawn


def _named(rows: pd.DataFrame, show_size: bool) -> Iterator[tuple[str, pd.DataFrame]]:
    """Each series, with as much of its description as tells it from the others."""
    for series, part in each_series(rows, [column for column in SERIES[3:] if column in rows]):
        namesakes = rows[rows["solver"] == series["solver"]] if "solver" in series else rows
        words = [str(series.get("solver", "runs")).lstrip("_")[:60], *[f"N = {series['n']}"] * bool(show_size)]
        for column, form in (
            ("revision", "revision {:.6}"),
            ("max_iterations", "≤ {} iterations"),
            ("settings", "{:.60}"),
        ):
            if column in series and namesakes[column].nunique() > 1:
                words.append(form.format(series[column]))
        yield ", ".join(words), part


def _mark(axes: Axes, marks: Sequence[tuple[str, float]], *, vertical: bool, columns: int = 2) -> None:
    """A threshold far from the data is named in the legend only, so that the data stay readable."""
    low, high = axes.get_xlim() if vertical else axes.get_ylim()
    reach = max(high - low, 0.25 * high)
    for index, (name, value) in enumerate(marks):
        style: dict[str, Any] = {
            "color": GREY,
            "lw": 1.2,
            "ls": _DASHES[index % len(_DASHES)],
            "label": f"{name}: {value:.4g}",
        }
        if low - reach <= value <= high + reach:
            (axes.axvline if vertical else axes.axhline)(value, **style)
        else:
            axes.plot([], [], ls="", label=f"{name}: {value:.4g} (off the scale)")
    legend_below(axes, columns)
