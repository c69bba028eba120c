"""What every study does: the thresholds first, then the runs that they place, and then a picture and tables."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, ClassVar, NamedTuple

import pandas as pd
from matplotlib.figure import Figure

from binperc.experiments.pools import Pool
from binperc.experiments.store import Store, open_store
from binperc.experiments.sweep import Plan, errors_in_words, execute, plan
from binperc.figures.style import drawing, save_figure
from binperc.files.paths import make_folder
from binperc.model.ensemble import Ensemble
from binperc.reports.question import Question
from binperc.reports.rows import Row, each_row, long_table
from binperc.reports.threshold_keys import chosen_keys
from binperc.reports.thresholds import LIMIT
from binperc.reports.workers import computing
from binperc.results.spreadsheet import save_table
from binperc.support.progress import ProgressByName

LARGEST_ALPHA = 12.0  # beyond it a study would take too long
DEFAULT_SOLVER = "default solver"


class Settings(NamedTuple):
    n: int
    samples: int
    seed: int
    max_iterations: int

    def __str__(self) -> str:
        return f"{self.samples} instances a point, at most {self.max_iterations:,} iterations"

    def plan(self, ensemble: Ensemble, **options: Any) -> Plan:
        """`options` are those of `sweep`."""
        labels = {"planted": True} if ensemble.planted else {"labels": ensemble.labels}
        usual = self._asdict() | {"solvers": {DEFAULT_SOLVER: None}}
        return plan(ensemble.activation, **usual | labels | ensemble.options | options)


class Bench(NamedTuple):
    """Where a study's runs are done and kept."""

    settings: Settings
    store: Store
    pool: Pool
    progress: ProgressByName

    def runner(self, name: str, ensemble: Ensemble, **options: Any) -> Callable[[Sequence[float]], pd.DataFrame]:
        """Gives the runs at the α that it is given, and does only the missing ones. `options` are those of `sweep`."""
        report = self.progress(name)
        return lambda alphas: execute(
            self.settings.plan(ensemble, alpha=alphas, **options), self.store, self.pool, progress=report
        )


class Findings(NamedTuple):
    figure: Figure
    tables: dict[str, pd.DataFrame]  # by the names that they have in JSON and as files
    lines: list[list[str]]  # the table that is printed, headings first
    remarks: Sequence[str]


class Study(ABC):
    """One kind of study. Making it checks the arguments, before anything is computed or written."""

    needed_keys: ClassVar[tuple[str, ...]] = ()  # the thresholds that place the runs
    caution: ClassVar[str] = ""  # printed below the table

    def __init__(self, question: Question, settings: Settings, **options: Any) -> None:
        """`options` are those of `sweep` that are particular to the kind."""
        self.question, self.settings = question, settings
        settings.plan(self.ensemble, **{"alpha": 1.0} | options)

    @property
    def ensemble(self) -> Ensemble:
        """The problem that its runs are of."""
        return self.question.storage

    @property
    def method(self) -> str:
        return str(self.settings)

    @abstractmethod
    def usual_keys(self) -> list[str]:
        """The thresholds that are shown, unless others are chosen."""

    def first_keys(self, shown: Sequence[str]) -> list[str]:
        """The thresholds that are computed before the runs."""
        return chosen_keys([*self.needed_keys, *shown], None) if self.needed_keys or shown else []

    def slow_theory(self) -> tuple[list[Question], list[str]]:
        """Questions and their keys, which are answered beside the runs for `conclude` alone."""
        return [], []

    @abstractmethod
    def measure(self, rows: dict[str, Row], bench: Bench) -> pd.DataFrame:
        """The runs, given the first thresholds by their keys."""

    @abstractmethod
    def conclude(self, runs: pd.DataFrame, shown: list[Row], slow: list[list[Row]]) -> Findings:
        """`slow` has the rows for each question of `slow_theory`."""


class Report(NamedTuple):
    first: list[Row]  # the thresholds that were announced before the runs
    last: list[Row]  # and those that were computed beside them
    findings: Findings
    files: list[Path]


def conduct(
    study: Study,
    only: str | None,
    out: Path,
    pool: Pool,
    *,
    helpers: int,
    progress: ProgressByName,
    announce: Callable[[list[Row]], None],
) -> Report:
    """`helpers` is the number of processes for each part of the theory that is slow: 1, or 0 to do it here."""
    keys = study.usual_keys() if only is None else chosen_keys(only, None)
    limits, question = [key for key in keys if key == LIMIT], study.question
    folder = make_folder(out)
    with (
        computing([question] if limits else [], limits, helpers) as coming_limits,
        computing(*study.slow_theory(), helpers) as coming_theory,
    ):
        first_keys = study.first_keys([key for key in keys if key not in limits])
        rows = {row.key: row for row in each_row(question, first_keys, progress("thresholds"))}
        if first := [row for row in rows.values() if row.key in keys]:
            announce(first)
        with open_store(folder / "runs.db", create=True) as store:
            runs = study.measure(rows, Bench(study.settings, store, pool, progress))
        progress("the slow theory")(0, 1)
        last = [row for _, answer in coming_limits for row in answer]
        slow = [answer for _, answer in sorted(coming_theory, key=lambda placed: placed[0])]
    with drawing():
        findings = study.conclude(runs, first + last, slow)
    if errors := errors_in_words(runs):
        findings = findings._replace(remarks=[*findings.remarks, errors])
    return Report(first, last, findings, _save(findings, runs, first + last, folder))


def _save(findings: Findings, runs: pd.DataFrame, rows: list[Row], folder: Path) -> list[Path]:
    tables = {"runs": runs} | ({"thresholds": long_table(rows)} if rows else {}) | findings.tables
    for name, table in tables.items():
        save_table(table, folder / f"{name}.csv")
    save_figure(findings.figure, folder / "study.png")
    return [folder / "study.png", *(folder / f"{name}.csv" for name in tables)]


def cell(value: float, decimals: int = 3) -> str:
    return "" if pd.isna(value) else f"{value:.{decimals}f}"


def interval(row: Any, decimals: int = 3) -> str:
    """Of a row of statistics; or its note, if it has one."""
    return row["note"] or (
        "" if pd.isna(row["low"]) else f"{cell(row['low'], decimals)} to {cell(row['high'], decimals)}"
    )
