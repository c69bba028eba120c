"""The thresholds that a picture of runs marks, along α or along a parameter of the specs."""

import dataclasses
import functools
import itertools
import math
from collections.abc import Iterator

import pandas as pd

from binperc.errors import BinpercError
from binperc.experiments.parameters import COLUMNS, laid_along, spec_parameters, symbol
from binperc.experiments.statistics import each_series, is_noisy
from binperc.experiments.task import ensemble_of_run
from binperc.figures.panels import are_collisions, problem_columns
from binperc.figures.runs import Marks, Thresholds, mark_key
from binperc.model import spec
from binperc.model.activations import Activation
from binperc.model.ensemble import OPTIONS, Ensemble
from binperc.reports.critical import critical_member
from binperc.reports.family import as_family
from binperc.reports.predictions.collisions import EXISTENCE
from binperc.reports.question import Question
from binperc.reports.rows import Row, each_row
from binperc.reports.thresholds import GAPS, LIMIT, OF_A_TEACHER, OF_STORAGE, is_slow, kind_of

_WITH_NOISE = "no thresholds: none says when noisy labels can all be met. The objective 'teacher' has a theory"
_ONLY_ALONG_ALPHA = "no thresholds: those of collisions are marked along α, and drawn by study --collisions"


def run_marks(rates: pd.DataFrame, along: str, *, limit: bool) -> Marks:
    """From `success_rates`. A threshold that can't be had is a note that says why."""
    if "activation" not in rates or "labels" not in rates:
        return {}
    table = laid_along(rates.assign(member=rates["activation"]), along)
    in_alpha = functools.cache(_in_alpha)  # panels may share them
    found: dict[tuple[object, ...], Thresholds] = {}
    for problem, rows in each_series(table, [name for name in problem_columns(table, along) if name != "patterns"]):
        ensemble = ensemble_of_run(problem | {"activation": min(rows["member"])})
        keys = OF_A_TEACHER if ensemble.planted else (*OF_STORAGE, LIMIT) if limit else OF_STORAGE
        if is_noisy(rows).any():
            marked: Thresholds = [(_WITH_NOISE, math.nan)]
        elif are_collisions(rows):
            marked = (
                _of_collisions(ensemble, problem["overlap"]) if along == "alpha" else [(_ONLY_ALONG_ALPHA, math.nan)]
            )
        elif along == "alpha":
            marked = in_alpha(ensemble, keys)
        elif along in OPTIONS:
            marked = [(f"no thresholds: they change with the {symbol(along)}, and are marked along α", math.nan)]
        elif along in COLUMNS:
            marked = [_as_note(name, value) for name, value in in_alpha(ensemble, keys)]
        else:
            marked = list(_in_parameter(ensemble, keys, set(rows["member"]), along, problem["alpha"]))
        if limit and ensemble.planted:
            marked = [*marked, _left_out(LIMIT, "it is a theory of storage")]
        elif limit and are_collisions(rows):
            marked = [*marked, _left_out(LIMIT, "it is not known for collisions")]
        found[mark_key(problem)] = marked
    return found


def _left_out(key: str, reason: object) -> tuple[str, float]:
    return f"the {kind_of(key).name} is left out: {reason}", math.nan


def _as_note(name: str, alpha: float) -> tuple[str, float]:
    return name if math.isnan(alpha) else f"{name}: α = {alpha:.4g}", math.nan


def _mark(row: Row, name: str) -> tuple[str, float]:
    if row.estimate is None or math.isinf(row.value):
        return _left_out(row.key, row.reason or "it is infinite")
    return name + (f", m = {row.estimate.clones:g}" if row.estimate.clones else ""), row.value


def _in_alpha(ensemble: Ensemble, keys: tuple[str, ...]) -> Thresholds:
    return [_mark(row, row.name) for row in each_row(Question.about(ensemble), keys)]


def _of_collisions(ensemble: Ensemble, overlap: float) -> Thresholds:
    existence, gap = each_row(Question.about(ensemble, overlap=overlap), ["collision_threshold", "collision_gap"])
    return [_mark(existence, EXISTENCE), _mark(gap, f"{gap.name} at this very overlap")]


def _in_parameter(
    ensemble: Ensemble, keys: tuple[str, ...], members: set[str], along: str, alpha: float
) -> Iterator[tuple[str, float]]:
    """The values of the parameter at which each threshold is α."""
    places = {spec_parameters(one)[along]: spec.activation(one) for one in members}
    family = as_family(ensemble.activation, along)
    if len(places) < len(members) or any(family.at(place) != one for place, one in places.items()):
        yield "no thresholds: several parameters change together, so give critical_parameter a function", math.nan
        return
    for key in (key for key in keys if key not in GAPS):  # a search for a gap would hold up every panel
        try:
            for bounds in _brackets(ensemble, places, key, alpha) or [None]:
                yield kind_of(key).name, critical_member(family, ensemble, key, alpha, bounds).value
        except BinpercError as error:
            yield _left_out(key, error)


def _brackets(
    ensemble: Ensemble, places: dict[float, Activation], key: str, alpha: float
) -> list[tuple[float, float] | None]:
    """The neighbours between which a quick threshold passes α."""
    if is_slow(key):
        return []
    excess = {at: _threshold(dataclasses.replace(ensemble, activation=one), key) - alpha for at, one in places.items()}
    return [(low, high) for low, high in itertools.pairwise(sorted(places)) if excess[low] * excess[high] < 0]


@functools.lru_cache(maxsize=1024)  # the panels for different α share them
def _threshold(ensemble: Ensemble, key: str) -> float:
    (row,) = each_row(Question.about(ensemble), [key])
    return row.value
