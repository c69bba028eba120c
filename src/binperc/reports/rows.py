"""A threshold or the reason why there is none, and the one long table that such rows make."""

import math
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import pandas as pd

from binperc.errors import BinpercError
from binperc.reports.question import Question
from binperc.reports.thresholds import climb, kind_of, level_of
from binperc.results.estimate import ANY_LABELS, Estimate
from binperc.support.progress import Progress, no_progress

_COLUMNS = ("key", "value", "error", "standing", "name", "activation", "labels", "clones", "reason", "notes")
_UPPER_BOUND = " (upper bound)"  # ends the name of a capacity at which replica symmetry is unstable


class Row(NamedTuple):
    key: str
    question: Question | None  # None if a family refused the point
    estimate: Estimate | None
    reason: str = ""  # why there is no estimate

    @property
    def name(self) -> str:
        is_a_bound = self.key == "capacity" and self.estimate is not None and self.estimate.stable is False
        return kind_of(self.key).name + (_UPPER_BOUND if is_a_bound else "")

    @property
    def value(self) -> float:
        return math.nan if self.estimate is None else self.estimate.value

    @property
    def problem(self) -> dict[str, Any]:
        """The activation, the labels, and those of the question's conditions that bear on this row."""
        if (question := self.question) is None:
            return {}
        kind = kind_of(self.key)
        ensemble = question.planted if kind.planted else question.storage
        labels = ANY_LABELS if kind.needs == "overlap" else ensemble.labels
        point = {kind.needs: question.conditions[kind.needs]} if kind.needs else {}
        return {"activation": str(ensemble.activation), "labels": labels} | ensemble.options | point

    def record(self) -> dict[str, Any]:
        """The table's columns, and whatever else the estimate has, such as its overlaps."""
        record = {"key": self.key, "name": self.name, "value": self.value, "reason": self.reason}
        if (found := self.estimate) is not None:
            record |= {name: value for name, value in vars(found).items() if value not in (None, ())}
            record |= {"activation": str(found.activation), "standing": found.standing.value, "notes": found.notes}
            if math.isinf(found.value):
                record["reason"] = f"infinite: {'; '.join(found.notes)}"
        return record | self.problem

    def as_json(self) -> dict[str, Any]:
        return {name: _finite(value) for name, value in self.record().items()}


def _finite(value: object) -> object:
    """JSON has no infinity and no NaN."""
    if isinstance(value, tuple):
        return list(map(_finite, value))
    return None if isinstance(value, float) and not math.isfinite(value) else value


def long_table(rows: Sequence[Row]) -> pd.DataFrame:
    """What `thresholds` returns, and what the commands save."""
    columns = dict.fromkeys([*_COLUMNS, *(name for row in rows for name in row.problem)])
    table = pd.DataFrame([row.record() for row in rows], columns=list(columns))
    notes = ["; ".join(row.estimate.notes) if row.estimate is not None else "" for row in rows]
    if "alphabet" in columns:  # the column `norm` is the option, as in a table of runs
        table["mean_square"] = pd.Series([getattr(row.estimate, "norm", None) for row in rows], dtype=float)
    return table.astype({"clones": float}).assign(notes=notes)


def each_row(question: Question, keys: Sequence[str], progress: Progress = no_progress) -> Iterator[Row]:
    """One by one, in the order of `chosen_keys`. The lifted gaps share one climb."""
    levels, stopped_by = climb(question), ""
    progress(0, len(keys))
    for done, key in enumerate(keys, 1):
        level = level_of(key)
        try:
            if level is None:
                row = Row(key, question, kind_of(key).compute(question))
            elif stopped_by:
                row = Row(key, question, None, stopped_by)
            else:
                row = Row(key, question, next(one for one in levels if one.level == level))
        except Exception as error:  # whatever it is, it must not lose the other rows
            row = Row(key, question, None, in_words(error))
        if level is not None:
            stopped_by = row.reason
        progress(done, len(keys))
        yield row


def in_words(error: Exception) -> str:
    return str(error) if isinstance(error, BinpercError) else f"{type(error).__name__}: {error}"
