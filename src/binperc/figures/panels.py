"""The layout that pictures of a sweep share: a panel for each problem, a curve for each method, and a legend."""

import math
import re
import textwrap
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from binperc.errors import InputError
from binperc.experiments.parameters import symbol
from binperc.experiments.statistics import PROBLEM, SERIES, Mishaps, each_series
from binperc.experiments.task import COLLISION
from binperc.figures.measured import Series
from binperc.figures.style import BLACK, LONGEST_LINE, given_axes, legend_below, measured_look, new_figure, note
from binperc.figures.words import problem_in_words, theory_label

GivenAxes = Axes | Sequence[Axes] | None

_MOST_PANELS = 24
_LONGEST_NAME = 60


class Line(NamedTuple):
    name: str
    series: Series
    rows: pd.DataFrame

    def label(self, remark: str = "") -> str:
        return "\n".join(filter(None, [self.name + remark, str(Mishaps.summed(self.rows))]))

    def draw(self, x: str, y: str, remark: str = "", **options: Any) -> None:
        """These columns, with the interval of y."""
        rows = self.rows
        self.series.draw(rows[x], rows[y], (rows["low"], rows["high"]), label=self.label(remark), **options)

    def among(self, fits: pd.DataFrame) -> pd.DataFrame:
        """The rows of `fits` that belong to this curve."""
        shared = [column for column in (*SERIES, "alpha", "crossing") if column in fits and column in self.rows]
        return self.rows.head(1)[shared].merge(fits, on=shared)


class Panel(NamedTuple):
    axes: Axes
    problem: dict[str, Any]
    curves: list[Line]
    is_users: bool  # the user's figure may have no room below the axes

    def theory_label(self, name: str) -> str:
        return theory_label(name, [self.problem.get("patterns", "gaussian")])

    def note(self, text: str) -> None:
        note(self.axes, text)

    def cross_mishaps(self, x: str, y: str) -> None:
        label: str | None = "has errors or time-outs"
        for _, series, rows in self.curves:
            if not (marred := rows[(rows["errors"] + rows["time_outs"] > 0) & rows[y].notna()]).empty:
                series.overlay(marred[x], marred[y], marker="x", color=BLACK, markersize=9, clip_on=False, label=label)
                label = None

    def add_legend(self) -> None:
        if self.is_users:
            for text in self.axes.legend(fontsize=8).get_texts():
                text.set_parse_math(False)
        else:
            legend_below(self.axes)


def axis_label(along: str) -> str:
    return "α = P/N" if along == "alpha" else symbol(along)


def problem_columns(table: pd.DataFrame, along: str) -> list[str]:
    """What tells one panel from another. Along any other parameter, α is part of the problem."""
    return [column for column in (*PROBLEM, "alpha", "score", "measure") if column in table and column != along]


def _panel_count(table: pd.DataFrame, along: str) -> int:
    return sum(1 for _ in each_series(table, problem_columns(table, along)))


def has_room(table: pd.DataFrame, along: str, ax: GivenAxes) -> bool:
    return _panel_count(table, along) <= (_MOST_PANELS if ax is None else len(given_axes(ax)[1]))


def require_room(table: pd.DataFrame, along: str, ax: GivenAxes) -> None:
    if (count := _panel_count(table, along)) > _MOST_PANELS:
        choice = "activations" if along == "alpha" else "values of α"
        raise InputError(f"{count} problems are too many for one figure: choose up to {_MOST_PANELS} {choice}")
    if ax is not None and (given := len(given_axes(ax)[1])) < count:
        raise InputError(f"these runs need {count} panels, and ax has {given}: give a list of axes, or fewer runs")


def panels(
    table: pd.DataFrame, title: str, along: str, curve_columns: list[str], ax: GivenAxes
) -> tuple[Figure, list[Panel]]:
    """A panel for each problem, storage first. A solver keeps its look in all of them."""
    require_room(table, along, ax)
    problems = sorted(each_series(table, problem_columns(table, along)), key=lambda p: p[0].get("labels") == "planted")
    if ax is None:
        in_pairs = len(problems) == 4 or ("measure" in table and table["measure"].nunique() == 2)
        columns = min(len(problems), 2 if in_pairs else 3)
        figure, all_axes = new_figure(math.ceil(len(problems) / columns), columns, title, width=6.2, height=5.0)
        for unused in all_axes[len(problems) :]:
            unused.remove()
    else:
        figure, all_axes = given_axes(ax)
    looks: dict[str, int] = {}
    found = []
    for axes, (problem, rows) in zip(all_axes, problems, strict=False):
        words = problem_in_words(problem, of_collisions=are_collisions(rows))
        axes.set_title(textwrap.fill(words, LONGEST_LINE, max_lines=3), fontsize=11, parse_math=False)
        named = list(named_curves(rows, [column for column in curve_columns if column in rows and column != along]))
        curves = [
            Line(name, Series(axes, measured_look(looks.setdefault(name, len(looks))), place, len(named)), part)
            for place, (name, part) in enumerate(named)
        ]
        found.append(Panel(axes, problem, curves, is_users=ax is not None))
    return figure, found


def are_collisions(rows: pd.DataFrame) -> bool:
    """Of one problem's rows."""
    return "objective" in rows and bool((rows["objective"] == COLLISION).all())


def named_curves(rows: pd.DataFrame, columns: list[str]) -> Iterator[tuple[str, pd.DataFrame]]:
    """Each curve, with as much of its description as tells it from the others."""
    for series, part in each_series(rows, columns):
        namesakes = rows[rows["solver"] == series["solver"]] if "solver" in series else rows
        differing = {column for column in columns if namesakes[column].nunique() > 1}
        words = [str(series.get("solver", "runs")).lstrip("_")[:_LONGEST_NAME]]  # matplotlib hides "_name"
        if series.get("crossing") == "rising":
            words.append("rising")
        if "n" in series:
            words.append(f"N = {series['n']}")
        if "objective" in differing:
            words.append(f"objective {series['objective']}")
        if "revision" in differing:
            words.append("revision " + re.sub(r"^([0-9a-f]{6})[0-9a-f]{10}", r"\1", str(series["revision"])))
        if "max_iterations" in differing:
            words.append(f"≤ {series['max_iterations']} iterations")
        if "settings" in differing:
            words.append(series["settings"][:_LONGEST_NAME])
        yield ", ".join(words), part
