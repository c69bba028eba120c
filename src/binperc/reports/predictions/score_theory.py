"""What theory says of each score, at the points of a sweep."""

import functools
import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import pandas as pd

from binperc.errors import BinpercError, UnsupportedError
from binperc.experiments.statistics import PROBLEM, each_series
from binperc.experiments.task import ensemble_of_run
from binperc.model.ensemble import Ensemble
from binperc.reports.critical import critical_member
from binperc.reports.family import Family
from binperc.reports.predictions.learning import vote_error, weights_overlap
from binperc.reports.predictions.margins import with_margin
from binperc.reports.question import ask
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
    at: Callable[[Ensemble, float], float]  # of α
    is_limit: bool = False  # drawn only when asked, and at few points, since it is slow
    planted: bool = False
    jumps_with: "_Prediction | None" = None  # a curve that has the same jumps, and shows them clearly


def _fewest_errors(ensemble: Ensemble, alpha: float) -> float:
    return ask(minimum_errors, ensemble, alpha=alpha).value


def _least_distance(ensemble: Ensemble, alpha: float) -> float:
    """The ground state exists only for half-lines, where the labels make no difference."""
    return ask(ground_state, ensemble, alpha=alpha).value


def _critical_margin(threshold: str, ensemble: Ensemble, alpha: float) -> float:
    family = Family("margin", functools.partial(with_margin, ensemble.activation, ensemble.labels))
    return critical_member(family, ensemble, threshold, alpha).value


def _no_limit(ensemble: Ensemble, alpha: float) -> float:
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
        ensemble = ensemble_of_run(problem | {"patterns": "gaussian"})
        measured = np.unique(rows["alpha"])
        for prediction in _PREDICTIONS[problem["score"]]:
            if limit or not prediction.is_limit:
                for alpha in _alphas(measured, prediction, ensemble) if along == "alpha" else measured:
                    predicted = evaluated(prediction, ensemble, float(alpha))
                    found.append(problem | {"alpha": alpha, "name": prediction.name} | predicted._asdict())
    return pd.DataFrame(found)


def _alphas(measured: Floats, prediction: _Prediction, ensemble: Ensemble) -> Floats:
    if prediction.is_limit:
        return np.unique(np.quantile(measured, np.linspace(0, 1, _MOST_SLOW_POINTS), method="nearest"))
    alphas = np.union1d(measured, np.linspace(measured[0], measured[-1], _SMOOTH)[1:-1].round(12))
    if prediction.jumps_with is None:
        return alphas
    for _ in range(_HALVINGS):
        values = pd.Series([_evaluated(prediction.jumps_with, ensemble, alpha).value for alpha in alphas.tolist()])
        steep = np.flatnonzero(values.diff().abs() > _LARGEST_STEP * values.max())
        alphas = np.union1d(alphas, (alphas[steep - 1] + alphas[steep]) / 2)
    return alphas


def _evaluated(prediction: _Prediction, ensemble: Ensemble, alpha: float) -> _Predicted:
    if ensemble.planted and not prediction.planted:
        return _Predicted(math.nan, "it is a theory of storage, and these labels come from a teacher")
    try:
        return _Predicted(prediction.at(ensemble, alpha))
    except BinpercError as error:
        return _Predicted(math.nan, str(error))
