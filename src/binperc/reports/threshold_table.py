"""The thresholds of an activation, or along a family, as a table."""

import functools
import math
from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple

import pandas as pd
from numpy.typing import ArrayLike

from binperc.errors import InputError
from binperc.model.activations import Activation
from binperc.reports.family import Family, FamilyLike, as_family
from binperc.reports.question import Question
from binperc.reports.rows import Row, each_row, long_table
from binperc.reports.threshold_keys import chosen_keys, table_keys
from binperc.reports.thresholds import GAPS, MAIN, is_slow
from binperc.reports.workers import computing
from binperc.support import checks
from binperc.support.progress import Progress, no_progress
from binperc.support.threads import cores

_MOST_POINTS = 10_000
_MOST_WORKERS = 1024
_ROWS_WORTH_A_WORKER = 50  # of a few hundredths of a second each; a worker takes about a second to start


class Point(NamedTuple):
    value: float  # of the family's parameter
    question: Question | None  # None if the family refuses the value
    rows: list[Row]


def thresholds(
    activation: FamilyLike,
    *,
    over: Iterable[float] | None = None,
    labels: str | None = None,
    only: str | Iterable[str] | None = None,
    clones: float | None = None,
    level: int | None = None,
    noise: float = 0.0,
    field_noise: float = 0.0,
    alphabet: ArrayLike | None = None,
    norm: float | None = None,
    prior: ArrayLike | None = None,
    planting: str | None = None,
    alpha: float | None = None,
    overlap: float | None = None,
    parameter: str | None = None,
    workers: int | None = None,
    progress: Progress | None = None,
) -> pd.DataFrame:
    """A table with a row a threshold: `key`, `value`, `error`, `standing`, `reason`, `notes` and more.

    Where a threshold can't be computed its value is NaN, `reason` says why, and the other rows stand.

    Args:
        activation: one activation. With `over` it is a family: a name with one parameter, such as "symmetric", or a
            function from a number to an activation.
        over: the family's numbers, which the column `parameter` holds.
        only: the keys to compute. By default all, or for a family the six of a phase diagram. Either way that
            includes `algorithmic_limit`, which takes some seconds an activation.
        clones: m for the overlap gaps. By default the best integer.
        level: adds the lifted gaps up to this level. By default 5 in one activation's whole table, and else none.
        noise, field_noise: in a teacher's labels. A planted row that has no theory with them is NaN.
        alphabet, norm: of the weights, as for `capacity`. The column `mean_square` then has each row's own norm,
            and a row whose theory is only for ±1 is NaN.
        prior, planting: of the teacher, as for `teacher_threshold`.
        alpha: adds the rows of `minimum_errors` and `generalization_error` at this α, for one activation.
        overlap: adds `collision_threshold`, `collision_gap` and `collision_barrier`, for one activation.
        parameter: the one that varies, where a spec has several: "gamma", or "edge2" for the second of `Steps`.
        workers: processes for a family's points; by default one a core. With 0 all is done in this process.
        progress: called with (done, all), which count rows, or a family's points.

    >>> import binperc as bp
    >>> bp.thresholds("sign", only=["capacity", "teacher_threshold"])[["key", "value"]].round(4)
                     key   value
    0           capacity  0.8331
    1  teacher_threshold  1.2447
    >>> window = lambda centre: bp.Steps([centre - 1, centre + 1], last=-1)
    >>> bp.thresholds(window, over=[0, 0.5], labels="positive", only="annealed_capacity")["value"].round(3).tolist()
    [1.816, 1.473]
    """
    report = progress or no_progress
    asked: dict[str, Any] = {"labels": labels, "clones": clones, "alpha": alpha, "overlap": overlap}
    asked |= {"noise": noise, "field_noise": field_noise}
    asked |= {"alphabet": alphabet, "norm": norm, "prior": prior, "planting": planting}
    if over is not None:
        family = as_family(activation, parameter)
        keys = chosen_keys(only, level, MAIN)
        points = family_points(family, over, keys, **asked)
        return family_table(family, answered(points, keys, workers, report))
    if callable(activation) or parameter is not None:
        raise InputError("a family needs its numbers: give over, such as over=[0.5, 1, 1.5]")
    question = Question.checked(activation, **asked)
    return long_table(list(each_row(question, table_keys(question, only, level), report)))


def family_points(family: Family, over: Iterable[float], keys: Sequence[str], **asked: Any) -> list[Point]:
    """A point for each value. Only those that the family refuses have their rows yet."""
    if asked.get("alpha") is not None or asked.get("overlap") is not None:
        raise InputError("alpha and overlap add rows for one activation, not along a family: leave them out")
    ask = functools.partial(Question.checked, **asked)
    points = [_unanswered(family, value, keys, ask) for value in _checked_values(over)]
    if all(point.question is None for point in points):
        raise InputError(points[0].rows[0].reason)
    return points


def answered(points: Sequence[Point], keys: Sequence[str], workers: int | None, progress: Progress) -> list[Point]:
    questions = list(dict.fromkeys(point.question for point in points if point.question is not None))
    if workers is None:
        workers = cores() if _is_worth_sharing(questions, keys) else 0
    answers: dict[Question, list[Row]] = {}
    with computing(questions, keys, checks.integer("workers", workers, high=_MOST_WORKERS)) as coming:
        progress(0, len(questions))
        for place, rows in coming:
            answers[questions[place]] = rows
            progress(len(answers), len(questions))
    return [point if point.question is None else point._replace(rows=answers[point.question]) for point in points]


def _checked_values(over: Iterable[float]) -> list[float]:
    """Whole numbers stay whole, for a function that counts with them."""
    given = checks.real_array("over", list(over) if hasattr(over, "__next__") else over)
    if not 0 < given.size <= _MOST_POINTS:
        raise InputError(f"over must have from 1 to {_MOST_POINTS:,} numbers, not {given.size:,}")
    checks.points("over", given, low=-math.inf, high=math.inf)
    values: list[float] = given.ravel().tolist()
    return values


def _unanswered(family: Family, value: float, keys: Sequence[str], ask: Callable[[Activation], Question]) -> Point:
    try:
        activation = family.at(value)
    except InputError as refusal:
        return Point(value, None, [Row(key, None, None, str(refusal)) for key in keys])
    return Point(value, ask(activation), [])


def _is_worth_sharing(questions: Sequence[Question], keys: Sequence[str]) -> bool:
    points, has_alphabet = len(questions), any(question.storage.alphabet for question in questions)
    takes_seconds = "capacity" in keys if has_alphabet else any(is_slow(key) or key in GAPS for key in keys)
    return min(points, cores()) > 1 and (takes_seconds or points * len(keys) > _ROWS_WORTH_A_WORKER)


def family_table(family: Family, points: Sequence[Point]) -> pd.DataFrame:
    table = long_table([row for point in points for row in point.rows])
    table.insert(0, "parameter", [float(point.value) for point in points for _ in point.rows])
    return table.assign(parameter_name=family.parameter)
