"""Stability and paths, drawn beside the theory."""

from typing import Any

import pandas as pd
from matplotlib.figure import Figure

from binperc.errors import BinpercError, InputError
from binperc.experiments.stability import mean_overlaps
from binperc.experiments.task import ensemble_of_run
from binperc.figures.panels import GivenAxes, problem_columns, require_room
from binperc.figures.path import path_figure
from binperc.figures.stability import stability_figure
from binperc.figures.style import drawing, require_format, save_figure
from binperc.files.paths import FileName
from binperc.solvers.geometry.paths import FlipPath
from binperc.support import checks
from binperc.theory.overlap_gap.clone_curves import forbidden_overlaps


def plot_stability(
    pairs: pd.DataFrame, path: FileName | None = None, *, thresholds: bool = True, ax: GivenAxes = None
) -> Figure:
    """Draw the table that `stability` returns: every pair's overlap against 1 − ρ, and the means.

    With `thresholds` it marks the overlaps that no two solutions have, by the first moment; often there are none.
    `path` and `ax` are as in `plot_runs`.

    >>> import binperc as bp
    >>> pairs = bp.stability("sign", n=51, alpha=0.3, correlation=[0.99, 0.9], samples=2, workers=0)
    >>> bp.plot_stability(pairs, thresholds=False).axes[0].get_xlabel()
    'share resampled, 1 − ρ'
    """
    if path is not None:
        require_format(path)
    means = mean_overlaps(pairs)
    require_room(means, "correlation", ax)  # before the theory, which takes a while
    theory = _pair_theory(means if checks.flag("thresholds", thresholds) else means.head(0))
    with drawing(ax):
        return _saved(stability_figure(pairs, means, theory, ax), path)


def _pair_theory(means: pd.DataFrame) -> pd.DataFrame:
    """For each problem and correlation: the `forbidden` overlaps of two solutions, or the `reason` for no answer."""
    points = means[[*problem_columns(means, "correlation"), "correlation"]].drop_duplicates()
    answers = [_forbidden(point) for point in points.to_dict("records")]
    return points.join(pd.DataFrame(answers, points.index, ["forbidden", "reason"]))


def _forbidden(point: dict[Any, Any]) -> tuple[tuple[tuple[float, float], ...], str]:
    """A gap of more than two clones binds no pair."""
    ensemble = ensemble_of_run(point)
    options: dict[str, Any] = {"alpha": point["alpha"], "correlation": point["correlation"], "labels": ensemble.labels}
    try:
        ensemble.weights.require_binary("the first moment of a pair")
        return forbidden_overlaps(ensemble.activation, clones=2, method="annealed", **options), ""
    except BinpercError as error:
        return (), str(error)


def plot_path(found: FlipPath, path: FileName | None = None, *, ax: GivenAxes = None) -> Figure:
    """Draw what `find_path` returns: the violated rows after each flip, beside the formula for a random path.

    `path` and `ax` are as in `plot_runs`.

    >>> import binperc as bp
    >>> instance = bp.random_instance("sign", n=101, alpha=0.3)
    >>> bp.plot_path(bp.find_path(instance, *bp.sample_solutions(instance, count=2))).axes[0].get_ylabel()
    'rows violated'
    """
    if not isinstance(found, FlipPath):
        raise InputError(f"expected what find_path returns, not {type(found).__name__}")
    with drawing(ax):
        return _saved(path_figure(found, ax), path)


def _saved(figure: Figure, path: FileName | None) -> Figure:
    if path is not None:
        save_figure(figure, path)
    return figure
