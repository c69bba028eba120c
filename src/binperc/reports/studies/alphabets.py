"""The study of several alphabets: what a weight of each can store, and what solvers store in it."""

import math
from collections.abc import Iterable, Sequence
from typing import Any

import pandas as pd

from binperc.errors import InputError
from binperc.experiments.statistics import PROBLEM, half_success
from binperc.experiments.sweep import EDGE
from binperc.experiments.task import ensemble_of_run
from binperc.figures.alphabets import alphabet_figure
from binperc.figures.words import problem_in_words
from binperc.reports.question import Question
from binperc.reports.rows import Row
from binperc.reports.studies.base import Bench, Findings, Settings, cell, interval
from binperc.reports.studies.reach import EdgeStudy


class AlphabetStudy(EdgeStudy):
    def __init__(self, questions: Sequence[Question], settings: Settings) -> None:
        super().__init__(questions[0], settings)
        self._questions = list({question.storage: question for question in questions}.values())
        self._plan = [run for question in self._questions for run in settings.plan(question.storage, alpha=EDGE)]

    def record(self) -> dict[str, Any]:
        return {name: value for name, value in super().record().items() if name != "alphabet"}

    def usual_keys(self) -> list[str]:
        return []

    def shown_keys(self, only: str | Iterable[str] | None) -> list[str]:
        if only is not None:
            raise InputError("a study of several alphabets shows each one's capacity: leave --only out, or give one")
        return []

    def slow_theory(self) -> tuple[list[Question], list[str]]:
        return self._questions, ["capacity"]

    def measure(self, rows: dict[str, Row], bench: Bench) -> pd.DataFrame:
        return self.at_the_edges(self._plan, bench)

    def conclude(self, runs: pd.DataFrame, shown: list[Row], slow: list[list[Row]]) -> Findings:
        halves, parts, remarks = half_success(runs), [], list(self.remarks)
        ensembles = halves.apply(ensemble_of_run, axis="columns")
        for question, (capacity,) in zip(self._questions, slow, strict=True):
            weights, record = question.storage.weights, capacity.record()
            theory: dict[str, Any] = {
                "alphabet": str(weights),
                "bits": weights.log_size / math.log(2),
                "capacity": capacity.value,
            }
            standing = record.get("standing", "") + capacity.name.removeprefix("capacity")  # as an upper bound, say
            parts.append(halves[ensembles == question.storage].assign(**theory, standing=standing))
            remarks += [f"{weights}: {note}" for note in record.get("notes", ())]
            remarks += [f"the capacity of {weights} is left out: {capacity.reason}"] if capacity.reason else []
        table = pd.concat(parts, ignore_index=True)
        problem = problem_in_words({name: table[name][0] for name in PROBLEM if name in table and name != "alphabet"})
        title = f"What a weight stores: {problem}\nN = {self.settings.n}, {self.method}"
        return Findings(alphabet_figure(table, title), {"alphabets": table}, _lines(table), remarks)


def _lines(table: pd.DataFrame) -> list[list[str]]:
    return [["alphabet", "bits in a weight", "capacity", "standing", "solver", "half solved up to", "95% interval"]] + [
        [
            row["alphabet"],
            cell(row["bits"]),
            cell(row["capacity"]),
            row["standing"],
            row["solver"],
            cell(row["alpha_half"]),
            interval(row),
        ]
        for row in table.to_dict("records")
    ]
