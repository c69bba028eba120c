"""The thresholds that a picture of runs marks, along α or along a parameter of the specs."""

import functools
import itertools
import math
from collections.abc import Iterator

import pandas as pd

from binperc.errors import BinpercError
from binperc.experiments.parameters import COLUMNS, laid_along, spec_parameters
from binperc.experiments.statistics import each_series, is_noisy
from binperc.figures.panels import are_collisions, problem_columns
from binperc.figures.runs import Marks, Thresholds, mark_key
from binperc.model import spec
from binperc.reports.critical import critical_parameter
from binperc.reports.predictions.collisions import EXISTENCE
from binperc.reports.thresholds import LIMIT, MAIN, Question, each_row, is_slow, marks, name_of, threshold_rows
from binperc.theory.collisions.threshold import collision_threshold

_SLOW_TO_INVERT = ("overlap_gap", "planted_overlap_gap")  # a search for where they equal α would hold up every panel
_WITH_NOISE = "no thresholds: none says when noisy labels can all be met. The objective 'teacher' has a theory"
_ONLY_ALONG_ALPHA = "no thresholds: those of collisions are marked along α, and drawn by study --collisions"


def run_marks(rates: pd.DataFrame, along: str, *, limit: bool) -> Marks:
    """From `success_rates`. A threshold that can't be had is a note that says why."""
    if "activation" not in rates or "labels" not in rates:
        return {}
    table = laid_along(rates.assign(member=rates["activation"]), along)
    in_alpha = functools.cache(functools.partial(_in_alpha, limit=limit))
    of_collisions = functools.cache(_of_collisions)
    found: dict[tuple[object, ...], Thresholds] = {}
    for problem, rows in each_series(table, [name for name in problem_columns(table, along) if name != "patterns"]):
        activation, labels = problem["activation"], problem["labels"]
        if is_noisy(rows).any():
            marked: Thresholds = [(_WITH_NOISE, math.nan)]
        elif are_collisions(rows):
            marked = (
                of_collisions(activation, problem["overlap"]) if along == "alpha" else [(_ONLY_ALONG_ALPHA, math.nan)]
            )
        elif along == "alpha":
            marked = in_alpha(activation, labels)
        elif along in COLUMNS:
            marked = [_as_note(name, value) for name, value in in_alpha(activation, labels)]
        else:
            marked = list(_in_parameter(set(rows["member"]), along, labels, problem["alpha"], limit=limit))
        if limit and labels == "planted":
            marked = [*marked, _left_out(LIMIT, "it is a theory of storage")]
        elif limit and are_collisions(rows):
            marked = [*marked, _left_out(LIMIT, "it is not known for collisions")]
        found[mark_key(problem)] = marked
    return found


def _keys(labels: str, limit: bool) -> list[str]:
    if labels == "planted":
        return [*MAIN[2:]]
    return [*MAIN[:2], LIMIT] if limit else [*MAIN[:2]]


def _storage_labels(labels: str) -> str | None:
    return None if labels == "planted" else labels


def _left_out(key: str, reason: object) -> tuple[str, float]:
    return f"the {name_of(key)} is left out: {reason}", math.nan


def _as_note(name: str, alpha: float) -> tuple[str, float]:
    return name if math.isnan(alpha) else f"{name}: α = {alpha:.4g}", math.nan


def _in_alpha(activation: str, labels: str, *, limit: bool) -> Thresholds:
    keys, planted = _keys(labels, limit), labels == "planted"
    rows = threshold_rows(spec.activation(activation), labels=_storage_labels(labels), only=keys)
    absent = [row for row in rows if row.key in keys and not math.isfinite(row.value)]
    return [*marks(rows, planted=planted), *(_left_out(row.key, row.reason or "it is infinite") for row in absent)]


def _of_collisions(activation: str, overlap: float) -> Thresholds:
    question = Question.checked(spec.activation(activation), None, overlap=overlap)
    (gap,) = each_row(question, ["collision_gap"])
    gap_mark = (
        (f"{gap.name} at this very overlap, m = {gap.estimate.clones:g}", gap.value)
        if gap.estimate
        else _left_out(gap.key, gap.reason)
    )
    return [(EXISTENCE, collision_threshold(question.activation, overlap=overlap).value), gap_mark]


def _in_parameter(
    members: set[str], along: str, labels: str, alpha: float, *, limit: bool
) -> Iterator[tuple[str, float]]:
    """The values of the parameter at which each threshold is α."""
    places = dict(sorted((spec_parameters(one)[along], one) for one in members))
    family = functools.partial(spec.with_parameter, min(members), along)
    if any(family(place) != spec.activation(one) for place, one in places.items()):
        yield "no thresholds: several parameters change together, so give critical_parameter a function", math.nan
        return
    for key in (key for key in _keys(labels, limit) if key not in _SLOW_TO_INVERT):
        try:
            for bounds in _brackets(places, key, labels, alpha) or [None]:
                options = {"threshold": key, "labels": _storage_labels(labels), "parameter": along, "bounds": bounds}
                yield name_of(key), critical_parameter(family, alpha=alpha, **options).value  # type: ignore[arg-type]
        except BinpercError as error:
            yield _left_out(key, error)


def _brackets(places: dict[float, str], key: str, labels: str, alpha: float) -> list[tuple[float, float] | None]:
    """The neighbours between which a quick threshold passes α."""
    if is_slow(key):
        return []
    excess = {place: _threshold(one, labels, key) - alpha for place, one in places.items()}
    return [(low, high) for low, high in itertools.pairwise(places) if excess[low] * excess[high] < 0]


@functools.lru_cache(maxsize=1024)  # the panels for different α share them
def _threshold(activation: str, labels: str, key: str) -> float:
    (row,) = threshold_rows(spec.activation(activation), labels=_storage_labels(labels), only=[key])
    return row.value
