"""Line charts from a tidy table, which has a row a point: `panel`, `series`, `x`, `y`, and maybe `low` and `high`."""

import itertools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, NullFormatter, StrMethodFormatter

from binperc.figures.measured import Series, mark_off_the_scale
from binperc.figures.style import legend_below, new_figure

Style = Mapping[str, Any]  # matplotlib's line properties; a label of None keeps the series out of the legend


@dataclass(frozen=True)
class Panel:
    name: str
    x_label: str
    y_label: str
    title: str = ""
    axes: Mapping[str, Any] = field(default_factory=dict)  # for `Axes.set`
    inset: tuple[float, float, float, float] | None = None  # its place within the panel before it
    legend_columns: int = 3


def chart(title: str, panels: Sequence[Panel], table: pd.DataFrame, styles: Mapping[tuple[str, str], Style]) -> Figure:
    full = [panel for panel in panels if panel.inset is None]
    figure, places = new_figure(1, len(full), title, width=6.4 if len(full) < 3 else 4.8, height=5.2)
    free, axes = iter(places), places[0]
    for panel in panels:
        here = axes.inset_axes(panel.inset) if panel.inset else (axes := next(free))
        all_series = [
            (rows, {"label": series, **styles[panel.name, str(series)]})
            for series, rows in table[table["panel"] == panel.name].groupby("series", sort=False)
        ]
        _draw(here, all_series)
        size = 8 if panel.inset else 11
        here.set_xlabel(panel.x_label, fontsize=size, labelpad=1 if panel.inset else 4)
        here.set_ylabel(panel.y_label, fontsize=size, labelpad=1 if panel.inset else 4)
        here.set_title(panel.title, fontsize=size, parse_math=False)
        here.set(**panel.axes)
        for rows, style in all_series:
            if _is_measured(rows):
                mark_off_the_scale(here, rows["x"], rows["y"], style["label"], style.get("color"))
        _tidy_ticks(here, table["x"][table["panel"] == panel.name])
        if panel.inset:
            here.tick_params(labelsize=7)
        else:
            legend_below(here, panel.legend_columns)
    return figure


def _is_measured(rows: pd.DataFrame) -> bool:
    return "low" in rows and bool(rows["low"].notna().any())


def _draw(axes: Axes, all_series: list[tuple[pd.DataFrame, dict[str, Any]]]) -> None:
    count, places = sum(_is_measured(rows) for rows, _ in all_series), itertools.count()
    for rows, style in all_series:
        if _is_measured(rows):
            series = Series(axes, {name: style[name] for name in style if name != "label"}, next(places), count)
            series.draw(rows["x"], rows["y"], (rows["low"], rows["high"]), label=style["label"])
        else:
            axes.plot(rows["x"], rows["y"], **style)


def _tidy_ticks(axes: Axes, x: pd.Series) -> None:
    for axis in axes.xaxis, axes.yaxis:
        if (
            axis.get_scale() == "log"
            and len(axis.get_majorticklocs())
            and max(axis.get_view_interval()) < 1e4
            and min(axis.get_view_interval()) > 0.05
        ):
            axis.set_major_formatter(StrMethodFormatter("{x:g}"))
            axis.set_minor_formatter(NullFormatter())
    if axes.get_xscale() == "linear" and (x % 1 == 0).all():
        axes.xaxis.set_major_locator(MaxNLocator(integer=True))
