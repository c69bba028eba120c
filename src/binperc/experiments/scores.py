"""The scores that runs reach under an objective, averaged over the instances of each point."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from binperc.errors import InputError
from binperc.experiments.statistics import Mishaps, each_series, series_columns
from binperc.experiments.task import TASK_FIELDS, TEACHER
from binperc.model import spec
from binperc.model.activations import allowed_set
from binperc.model.ensemble import OPTIONS
from binperc.solvers.objectives.distance import LeastDistance
from binperc.solvers.objectives.errors import FewestErrors
from binperc.solvers.objectives.margin import LargestMargin
from binperc.support.arrays import Floats

_UPPER_QUANTILE = 0.975  # of a 95% interval


class Score(NamedTuple):
    objective: str  # whose runs it judges. One objective may have several.
    words: str  # for an axis
    columns: tuple[str, ...]  # of the table of runs
    formula: Callable[..., pd.Series] = lambda column: column  # of those columns
    least: float = 0.0  # that it can be; an interval stops there
    most: float = math.inf


def _share_of_errors(violations: pd.Series, p: pd.Series) -> pd.Series:
    return violations / p.clip(lower=1)


SCORES = {
    "margin": Score(LargestMargin.name, "margin", ("margin",), least=-math.inf),
    "errors": Score(FewestErrors.name, "share of rows violated", ("violations", "p"), _share_of_errors),
    "distance": Score(LeastDistance.name, "distance ξ from the allowed sets", ("distance",)),
    "teacher_overlap": Score(
        TEACHER, "overlap of the weights with the teacher", ("teacher_overlap",), least=-1.0, most=1.0
    ),
    "generalization_error": Score(TEACHER, "generalization error", ("generalization_error",), most=1.0),
}


def _fitted_to(score: Score, activation: str | None) -> Score:
    """Under an even activation minus the teacher is as good as the teacher, so the overlap's sign doesn't count."""
    if "teacher_overlap" in score.columns and activation and allowed_set(spec.activation(activation), 1).is_even:
        return score._replace(formula=abs, least=0.0)
    return score


def is_scored(runs: pd.DataFrame) -> pd.Series:
    """Whether each run had an objective with a score."""
    objectives = runs["objective"] if "objective" in runs else pd.Series("", runs.index)
    return objectives.isin([score.objective for score in SCORES.values()])


def mean_scores(runs: pd.DataFrame) -> pd.DataFrame:
    """For each series, α and `score`: the `mean` over `samples` runs, and Student's 95% interval from `low` to `high`.

    A run that left no weights has no score and is not among the samples, and `note` says so.
    """
    columns = [*series_columns(runs), "alpha"]
    if not is_scored(runs).any():
        objectives = " or ".join(dict.fromkeys(score.objective for score in SCORES.values()))
        raise InputError(f"these runs only sought solutions: for scores, sweep with the objective {objectives}")
    found = []
    for name, usual in SCORES.items():
        if (judged := runs[runs["objective"] == usual.objective]).empty:
            continue
        series_columns(judged, *usual.columns)
        for point, rows in each_series(judged, columns):
            score = _fitted_to(usual, point.get("activation"))
            values = score.formula(*(rows[column] for column in score.columns)).dropna().to_numpy(float)
            mishaps = Mishaps.among(rows)
            if not len(values) and len(rows) > sum(mishaps):  # this score isn't measured on such runs
                continue
            note = _remarks(len(rows) - len(values), mishaps.errors + mishaps.time_outs)
            numbers = mean_and_interval(values, score)
            found.append(point | {"score": name} | numbers | {"note": note} | mishaps._asdict())
    return pd.DataFrame(found)


def mean_measures(runs: pd.DataFrame, measure: object) -> pd.DataFrame:
    """As `mean_scores`, for any column of numbers that runs have measured, whether they succeeded or not."""
    columns = [*series_columns(runs), "alpha"]
    numbers = runs.drop(columns=[*TASK_FIELDS, *OPTIONS, "time_limit"], errors="ignore").select_dtypes("number")
    if measure not in (measured := list(numbers.dropna(axis="columns", how="all"))):
        raise InputError(f"no run has the measure {measure!r}: these have {', '.join(map(str, measured)) or 'none'}")
    found, unbounded = [], Score("", "", (), least=-math.inf)
    for point, rows in each_series(runs, columns):
        values = rows[str(measure)].dropna().to_numpy(float)
        note = f"{len(rows) - len(values)} left out, which don't report it" if len(values) < len(rows) else ""
        found.append(point | mean_and_interval(values, unbounded) | {"note": note} | Mishaps.among(rows)._asdict())
    return pd.DataFrame(found)


def mean_and_interval(values: Floats, score: Score) -> dict[str, float]:
    count, mean, spread = len(values), values.mean() if len(values) else math.nan, math.nan
    if count > 1 and math.isfinite(mean):  # an instance without rows has an infinite margin
        spread = stdtrit(count - 1, _UPPER_QUANTILE) * values.std(ddof=1) / math.sqrt(count)
    low, high = np.clip([mean - spread, mean + spread], score.least, score.most)
    return {"samples": count, "mean": mean, "low": low, "high": high}


def _remarks(unscored: int, mishaps: int) -> str:
    counts = {"left out, with no weights to score": unscored, "cut short by the time limit": mishaps - unscored}
    return "; ".join(f"{count} {words}" for words, count in counts.items() if count > 0)
