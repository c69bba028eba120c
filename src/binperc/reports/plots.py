"""A sweep's analysis, drawn beside the theory."""

import warnings
from typing import NamedTuple

import pandas as pd
from matplotlib.figure import Figure

from binperc.errors import InputError
from binperc.experiments.durations import counts_iterations, median_times
from binperc.experiments.parameters import (
    checked_parameter,
    laid_along,
    symbol,
    varying_parameters,
    with_parameter_only,
)
from binperc.experiments.protocol import fit_divergence
from binperc.experiments.scores import is_scored, mean_measures, mean_scores
from binperc.experiments.statistics import half_success, series_columns, success_rates, summed
from binperc.experiments.trend import USUAL_EXPONENT, size_trend
from binperc.figures.collapse import collapse_figure
from binperc.figures.panels import GivenAxes, require_room
from binperc.figures.runs import measure_figure, success_figure, time_figure, trend_figure
from binperc.figures.scores import score_figure
from binperc.figures.style import drawing, require_format, save_figure
from binperc.files.paths import FileName
from binperc.reports.predictions.run_marks import run_marks
from binperc.reports.predictions.score_theory import score_theory
from binperc.support import checks

_TITLES = {  # of each kind, with a place for the parameter
    "solved": "Success against {}, with 95% intervals",
    "score": "Mean score against {}, with 95% intervals",
    "time": "Time to solution; hollow points have unsolved runs",
    "size": "Half success against size, with 95% intervals",
    "collapse": "Finite-size scaling of success, with 95% intervals",
    "measure": "Mean over the runs against {}, with 95% intervals",
}
_OF_SIZES = ("size", "collapse")
_EXPONENTS = (0.25, 1 / 3, 0.4, 0.5, 0.6, 0.7, 0.85, 1.0)  # under which a collapse's picture shows the limit


class Analysis(NamedTuple):
    figure: Figure
    plotted: pd.DataFrame
    summary: pd.DataFrame
    kind: str
    along: str
    theory: pd.DataFrame | None  # of the scores


def plot_runs(
    runs: pd.DataFrame,
    path: FileName | None = None,
    *,
    kind: str | None = None,
    thresholds: bool = True,
    along: str | None = None,
    measure: str | None = None,
    exponent: float | str | None = None,
    algorithmic_limit: bool = False,
    ax: GivenAxes = None,
) -> Figure:
    """A matplotlib figure with a panel for each problem, saved if `path` is given (.png, .pdf or .svg).

    Args:
        kind: "solved" (`success_rates`), "score" (the mean margin, share of errors or distance), "time"
            (`time_to_solution`, beside a panel of seconds), "size" (`size_trend`), or "collapse" (that fit's
            rescaled curves, and its limit under other exponents). By default "score" if runs have an objective, and
            else "solved".
        thresholds: draw the theory too. The legend says why any of it is left out.
        along: a parameter, as in `half_success`. By default α; or the one that varies, if α doesn't.
        measure: draw the mean of this column instead, such as one that your solver reports, or "violations".
        exponent: for "size" and "collapse", one number or "free", as in `size_trend`.
        algorithmic_limit: add it to the theory. It takes some seconds, and several times that for each margin or
            along another parameter.
        ax: axes to draw on, or a list with one for each panel. Their figure is returned. If "time" gets one axes
            for a problem it shows iterations, or seconds if a solver counts none. "collapse" takes three or one.

    >>> import binperc as bp
    >>> runs = bp.sweep("sign", n=51, alpha=[1, 2], samples=3, objective="errors", max_iterations=50, workers=0)
    >>> bp.plot_runs(runs, thresholds=False).axes[0].get_ylabel()
    'share of rows violated'
    """
    return analyse(
        runs, path, kind, thresholds, along=along, measure=measure, exponent=exponent, limit=algorithmic_limit, ax=ax
    ).figure


def analyse(
    runs: pd.DataFrame,
    path: FileName | None = None,
    kind: str | None = None,
    thresholds: bool = True,
    *,
    along: str | None = None,
    measure: str | None = None,
    exponent: float | str | None = None,
    limit: bool = False,
    ax: GivenAxes = None,
) -> Analysis:
    """`plot_runs`, with the tables behind the figure."""
    thresholds, limit = checks.flag("thresholds", thresholds), checks.flag("algorithmic_limit", limit)
    if limit and not thresholds:
        raise InputError("the algorithmic limit is one of the thresholds: leave them on, or don't ask for it")
    if path is not None:
        require_format(path)
    series_columns(runs)
    scored = is_scored(runs)
    kind = _checked_kind(kind, measure, exponent, are_scored=bool(scored.any()))
    if kind == "score" and scored.any() and not scored.all():
        warnings.warn(
            f"{(~scored).sum()} runs have no objective, and are left out: the kind 'solved' shows them", stacklevel=3
        )
        runs = runs[scored]
    along, advice = _usual_parameter(runs, kind) if along is None else (checked_parameter(runs, along), "")
    runs = with_parameter_only(runs, along)
    if kind == "measure":
        points = mean_measures(runs, measure)
    else:
        points = mean_scores(runs) if kind == "score" else success_rates(runs)
    plotted, theory = laid_along(points, along), None
    require_room(plotted, along, ax)  # before the theory, which takes a while
    marked = run_marks(points, along, limit=limit) if thresholds and kind != "score" else {}
    title = _TITLES[kind].format(symbol(along)) + advice
    with drawing(ax):
        if kind == "score":
            summary = plotted
            theory = laid_along(score_theory(points, along, limit=limit), along) if thresholds else pd.DataFrame()
            figure = score_figure(plotted, theory, title, along=along, ax=ax)
        elif kind == "measure":
            summary = plotted
            figure = measure_figure(plotted, str(measure), marked, title, along=along, ax=ax)
        elif kind == "solved":
            summary = half_success(runs, along=along)
            figure = success_figure(plotted, marked, title, along=along, ax=ax)
        elif kind == "time":
            plotted = laid_along(median_times(runs), along)
            fits = fit_divergence(runs) if along == "alpha" and counts_iterations(runs) else None
            summary = plotted if fits is None else _with_every_solver(fits, plotted, series_columns(runs))
            figure = time_figure(plotted, fits, marked, title, along=along, ax=ax)
        else:
            summary = size_trend(runs, along=along, exponent=USUAL_EXPONENT if exponent is None else exponent)
            if kind == "size":
                plotted = half_success(runs, along=along)
                figure = trend_figure(plotted, summary, marked, title, along=along, ax=ax)
            else:
                limits = size_trend(runs, along=along, exponent=_EXPONENTS)
                figure = collapse_figure(plotted, summary, limits, marked, title, along=along, ax=ax)
    if path is not None:
        save_figure(figure, path)
    return Analysis(figure, plotted, summary, kind, along, theory)


def _checked_kind(kind: str | None, measure: str | None, exponent: object, *, are_scored: bool) -> str:
    usual = "measure" if measure is not None else "score" if are_scored else "solved"
    kind = usual if kind is None else checks.choice("kind", kind, _TITLES)
    if (kind == "measure") != (measure is not None):
        raise InputError("a measure is a kind of picture of its own: name the measure, and leave kind out")
    if exponent is not None and kind not in _OF_SIZES:
        raise InputError("an exponent is that of the trend with N: give the kind 'size' or 'collapse' too")
    if not isinstance(exponent, str | None):
        checks.real("exponent", exponent)
    return kind


def _usual_parameter(runs: pd.DataFrame, kind: str) -> tuple[str, str]:
    """And advice for the title, if the choice is unclear. Sizes make curves of their own, so N comes last."""
    varying = [name for name in varying_parameters(runs) if name != "n" or kind not in _OF_SIZES]
    if "alpha" in varying or not varying:
        return "alpha", ""
    others = [name for name in varying if name != "n"] or ["n"]
    if len(others) == 1:
        return others[0], ""
    return "alpha", f"\nα doesn't vary here: set along to {' or '.join(others)}"


def _with_every_solver(fits: pd.DataFrame, times: pd.DataFrame, series: list[str]) -> pd.DataFrame:
    others = summed(times[~times["counts_iterations"]], series, ["errors", "time_outs"])
    others = others.assign(supported=False, note="it counts no iterations to fit")
    return fits if others.empty else pd.concat([fits, others], ignore_index=True)
