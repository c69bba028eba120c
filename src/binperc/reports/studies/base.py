"""What every kind of study has: its settings, a bench for its runs, and findings."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Sequence
from typing import Any, ClassVar, NamedTuple

import pandas as pd
from matplotlib.figure import Figure

from binperc.experiments.edge_search import Search
from binperc.experiments.edges import Edges, to_the_edges
from binperc.experiments.execution import execute
from binperc.experiments.pools import Pool
from binperc.experiments.store import Store
from binperc.experiments.sweep import plan
from binperc.experiments.task import Plan, Task
from binperc.model.ensemble import Ensemble
from binperc.reports.question import Question
from binperc.reports.rows import Row
from binperc.reports.threshold_keys import chosen_keys
from binperc.support.progress import ProgressByName

DEFAULT_SOLVER = "default solver"


class Settings(NamedTuple):
    n: int
    samples: int
    seed: int
    max_iterations: int
    solvers: Any = None  # as in `sweep`; None leaves the choice to the study
    device: str = "auto"

    def __str__(self) -> str:
        return f"{self.samples} instances a point, at most {self.max_iterations:,} iterations"

    def plan(self, ensemble: Ensemble, **options: Any) -> Plan:
        """`options` are those of `sweep`."""
        labels = {"planted": True} if ensemble.planted else {"labels": ensemble.labels}
        usual = self._asdict() | ({"solvers": {DEFAULT_SOLVER: None}} if self.solvers is None else {})
        return plan(ensemble.activation, **usual | labels | ensemble.options | options)


class Bench(NamedTuple):
    """Where a study's runs are done and kept. Only the missing ones are done."""

    store: Store
    pool: Pool
    progress: ProgressByName

    def run(self, runs: Plan) -> pd.DataFrame:
        return execute(runs, self.store, self.pool, progress=self.progress("runs"))

    def seek_edges(self, name: str, runs: Plan, searches: Callable[[Task], list[Search]], more_seeds: int = 0) -> Edges:
        """A solver without an edge doesn't end the study: the others and the theory are still worth seeing."""
        how: dict[str, Any] = {"searches": searches, "more_seeds": more_seeds, "must_find": False}
        return to_the_edges(runs, self.store, self.pool, progress=self.progress(name), **how)


class Findings(NamedTuple):
    figure: Figure
    tables: dict[str, pd.DataFrame]  # by the names that they have in JSON and as files
    lines: list[list[str]]  # the table that is printed, headings first
    remarks: Sequence[str]


class Study(ABC):
    """One kind of study. Making it checks the arguments, before anything is computed or written."""

    needed_keys: ClassVar[tuple[str, ...]] = ()  # the thresholds that say which runs to do
    caution: ClassVar[str] = ""  # printed below the table

    def __init__(self, question: Question, settings: Settings, **options: Any) -> None:
        """`options` are those of `sweep` that are particular to the kind."""
        self.question, self.settings = question, settings
        planned = settings.plan(self.ensemble, **{"alpha": 1.0} | options)
        self.solver_count = len({procedure for _, procedure in planned})

    @property
    def ensemble(self) -> Ensemble:
        """The problem that its runs are of."""
        return self.question.storage

    @property
    def method(self) -> str:
        return str(self.settings)

    def record(self) -> dict[str, Any]:
        """What it asks, for JSON."""
        return self.question.record()

    @abstractmethod
    def usual_keys(self) -> list[str]:
        """The thresholds that are shown, unless others are chosen."""

    def shown_keys(self, only: str | Iterable[str] | None) -> list[str]:
        return self.usual_keys() if only is None else chosen_keys(only, None)

    def slow_theory(self) -> tuple[list[Question], list[str]]:
        """Questions and their keys, which are answered beside the runs for `conclude` alone."""
        return [], []

    @abstractmethod
    def measure(self, rows: dict[str, Row], bench: Bench) -> pd.DataFrame:
        """The runs, given the first thresholds by their keys."""

    @abstractmethod
    def conclude(self, runs: pd.DataFrame, shown: list[Row], slow: list[list[Row]]) -> Findings:
        """`slow` has the rows for each question of `slow_theory`."""


def cell(value: float, decimals: int = 3) -> str:
    return "" if pd.isna(value) else f"{value:.{decimals}f}"


def interval(row: Any, decimals: int = 3) -> str:
    """Of a row of statistics; or its note, if it has one."""
    return row["note"] or (
        "" if pd.isna(row["low"]) else f"{cell(row['low'], decimals)} to {cell(row['high'], decimals)}"
    )
