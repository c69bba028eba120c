"""What theory says of each score, at the points of a sweep."""

import dataclasses
import functools
import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import pandas as pd

from binperc.errors import BinpercError, UnsupportedError
from binperc.experiments.statistics import PROBLEM, each_series
from binperc.model import spec
from binperc.model.activations import Activation, Sign, Steps, allowed_set
from binperc.model.allowed import AllowedSet
from binperc.reports.critical import critical_parameter
from binperc.reports.predictions.learning import Point, vote_error, weights_overlap
from binperc.reports.thresholds import LIMIT
from binperc.support.arrays import Floats
from binperc.theory.lifting.ground_state import ground_state
from binperc.theory.storage.minimum_errors import minimum_errors

_SMOOTH = 9  # points added across the range of α, so that a curve has no corners
_MOST_SLOW_POINTS = 5  # each takes several algorithmic limits
_LARGEST_STEP = 0.12  # of a curve's height. A larger one between neighbours is halved, so that a jump looks like one.
_HALVINGS = 5


class _Prediction(NamedTuple):
    name: str
    at: Callable[[Point], float]
    is_limit: bool = False  # drawn only when asked, and at few points, since it is slow
    planted: bool = False
    jumps_with: "_Prediction | None" = None  # a curve that has the same jumps, and shows them clearly


def _fewest_errors(point: Point) -> float:
    return minimum_errors(point.activation, alpha=point.alpha, labels=point.labels).value


def _least_distance(point: Point) -> float:
    """The ground state exists only for half-lines, where the labels make no difference."""
    return ground_state(point.activation, alpha=point.alpha).value


def _critical_margin(threshold: str, point: Point) -> float:
    family, labels = functools.partial(with_margin, point.activation, point.labels), point.labels
    return critical_parameter(family, alpha=point.alpha, threshold=threshold, labels=labels, parameter="margin").value


def _no_limit(point: Point) -> float:
    raise UnsupportedError("of the scores, only the margin has one")


def _branches(score: Callable[..., float]) -> list[_Prediction]:
    found = []
    for name, optimal in ("what AMP reaches (state evolution)", False), ("the best that the data allow", True):
        error = _Prediction(name, functools.partial(vote_error, optimal=optimal), planted=True)
        found.append(error._replace(at=functools.partial(score, optimal=optimal), jumps_with=error))
    return [*found, _NO_LIMIT._replace(planted=True)]


_NO_LIMIT = _Prediction("the algorithmic limit", _no_limit, is_limit=True)
_PREDICTIONS = {
    "errors": [_Prediction("the fewest that exist (replica prediction)", _fewest_errors), _NO_LIMIT],
    "distance": [_Prediction("the ground state (replica prediction)", _least_distance), _NO_LIMIT],
    "margin": [
        _Prediction("the largest that exists (replica prediction)", functools.partial(_critical_margin, "capacity")),
        _Prediction("the algorithmic limit (conjecture)", functools.partial(_critical_margin, LIMIT), is_limit=True),
    ],
    "teacher_overlap": _branches(weights_overlap),
    "generalization_error": _branches(vote_error),
}


class _Predicted(NamedTuple):
    value: float
    reason: str = ""  # why it is NaN


def score_theory(means: pd.DataFrame, along: str, *, limit: bool) -> pd.DataFrame:
    """For `score_figure`, from `mean_scores`. The algorithmic limit is among the curves only with `limit`."""
    shared = [name for name in dict.fromkeys([*PROBLEM, "score", along]) if name in means and name != "alpha"]
    evaluated = functools.cache(_evaluated)  # sizes and kinds of patterns share their theory
    found = []
    for problem, rows in each_series(means, shared):
        noises = (float(np.nan_to_num(problem.get(name, 0.0))) for name in ("noise", "field_noise"))
        point = Point(spec.activation(problem["activation"]), problem["labels"], 0.0, *noises)
        measured = np.unique(rows["alpha"])
        for prediction in _PREDICTIONS[problem["score"]]:
            if limit or not prediction.is_limit:
                for alpha in _alphas(measured, prediction, point) if along == "alpha" else measured:
                    predicted = evaluated(prediction, point, float(alpha))
                    found.append(problem | {"alpha": alpha, "name": prediction.name} | predicted._asdict())
    return pd.DataFrame(found)


def _alphas(measured: Floats, prediction: _Prediction, point: Point) -> Floats:
    if prediction.is_limit:
        return np.unique(np.quantile(measured, np.linspace(0, 1, _MOST_SLOW_POINTS), method="nearest"))
    alphas = np.union1d(measured, np.linspace(measured[0], measured[-1], _SMOOTH)[1:-1].round(12))
    if prediction.jumps_with is None:
        return alphas
    for _ in range(_HALVINGS):
        values = pd.Series([_evaluated(prediction.jumps_with, point, alpha).value for alpha in alphas.tolist()])
        steep = np.flatnonzero(values.diff().abs() > _LARGEST_STEP * values.max())
        alphas = np.union1d(alphas, (alphas[steep - 1] + alphas[steep]) / 2)
    return alphas


def _evaluated(prediction: _Prediction, point: Point, alpha: float) -> _Predicted:
    if point.labels == "planted" and not prediction.planted:
        return _Predicted(math.nan, "it is a theory of storage, and these labels come from a teacher")
    try:
        return _Predicted(prediction.at(point._replace(alpha=alpha)))
    except BinpercError as error:
        return _Predicted(math.nan, str(error))


def with_margin(activation: Activation, labels: str, margin: float) -> Activation:
    """The activation whose solutions are the weights that have at least this margin."""
    positive, negative = allowed_set(activation, 1), allowed_set(activation, -1)
    if labels == "positive":  # the other label's set plays no part, and may vanish
        return _steps(positive.shrunk(margin), 0.0)
    if negative == positive.complement():
        return _steps(positive, margin)
    if isinstance(activation, Sign):
        return Sign(activation.kappa + margin)
    # Margins add up, unless the activation's own has closed an interval or a gap, and this one would reopen it.
    if isinstance(activation, Steps):
        bare = dataclasses.replace(activation, margin=0.0)
        if all(_interval_count(bare, label) == _interval_count(activation, label) for label in (1, -1)):
            return dataclasses.replace(activation, margin=activation.margin + margin)
    raise UnsupportedError(f"the margin of {activation} has closed an interval, so it can't be given another")


def _interval_count(activation: Activation, label: int) -> int:
    return len(allowed_set(activation, label).intervals(0.0))


def _steps(allowed: AllowedSet, margin: float) -> Steps:
    """With this set for the label +1, before the margin."""
    intervals = allowed.intervals(0.0)
    if allowed.period is not None:  # any one period will do
        intervals = intervals[intervals[:, 1] > -allowed.period / 2][: allowed.intervals_per_period]
    ends = intervals.ravel()
    return Steps(ends[np.isfinite(ends)].tolist(), 1 if math.inf in ends else -1, allowed.period, margin)
