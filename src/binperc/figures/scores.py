"""The picture of a sweep with an objective: each score against a parameter, beside its theory."""

from typing import Any

import pandas as pd
from matplotlib.figure import Figure

from binperc.experiments.scores import SCORES
from binperc.experiments.statistics import METHOD
from binperc.figures.panels import GivenAxes, Panel, axis_label, panels
from binperc.figures.style import DASHES, GREY

_FEWEST_FOR_A_SMOOTH_LINE = 8  # a theory with fewer points shows them
# Wider than a measured line, and beneath it, so that a theory can be seen where runs, or another theory, agree with it.
_FIRST_THEORY: dict[str, Any] = {"color": "#bbbbbb", "lw": 5, "markersize": 16, "zorder": 1.8}
_OTHER_THEORY: dict[str, Any] = {"color": GREY, "lw": 2.6, "markersize": 12, "zorder": 1.9}


def score_figure(
    means: pd.DataFrame, theory: pd.DataFrame, title: str, *, along: str = "alpha", ax: GivenAxes = None
) -> Figure:
    """A panel for each problem and score of `mean_scores`.

    `theory` has a row a point: the columns of the problem, `along` and `score`, then the curve's `name`, its `value`,
    and the `reason` where that is NaN.
    """
    figure, drawn = panels(means, title, along, [*METHOD, "n"], ax)
    for panel in drawn:
        for curve in panel.curves:
            curve.draw(along, "mean")
        panel.cross_mishaps(along, "mean")
        if not theory.empty:
            _draw_theory(panel, theory.merge(pd.DataFrame([panel.problem])), along)
        panel.axes.set(xlabel=axis_label(along), ylabel=SCORES[panel.problem["score"]].words)
        panel.add_legend()
    return figure


def _draw_theory(panel: Panel, theory: pd.DataFrame, along: str) -> None:
    for index, (name, points) in enumerate(theory.sort_values(along, kind="stable").groupby("name", sort=False)):
        missing = points[points["value"].isna()]
        if len(missing) < len(points):
            marker = "." if len(points) - len(missing) < _FEWEST_FOR_A_SMOOTH_LINE else ""
            label, dashes = panel.theory_label(str(name)), DASHES[index % len(DASHES)]
            stroke = _FIRST_THEORY if index == 0 else _OTHER_THEORY
            panel.axes.plot(points[along], points["value"], ls=dashes, marker=marker, label=label, **stroke)
        if not missing.empty:
            where = "" if len(missing) == len(points) else f" at {len(missing)} of {len(points)} points"
            panel.note(f"{name} is left out{where}: {missing['reason'].iloc[0]}")
