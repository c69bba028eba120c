"""The course of every study: the thresholds first, then the runs, and then a picture and tables."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd
from matplotlib.figure import Figure
from numpy.typing import ArrayLike

from binperc.experiments.execution import errors_in_words
from binperc.experiments.pools import Pool, open_pool
from binperc.experiments.store import open_store
from binperc.figures.style import drawing, save_figure
from binperc.files.paths import FileName, make_folder
from binperc.model.activations import Activation
from binperc.reports.rows import Row, each_row, long_table
from binperc.reports.studies.base import Bench, Findings, Settings, Study
from binperc.reports.studies.kinds import chosen_study
from binperc.reports.threshold_keys import chosen_keys
from binperc.reports.thresholds import LIMIT
from binperc.reports.workers import computing
from binperc.results.spreadsheet import save_table
from binperc.support.progress import Progress, ProgressByName, no_progress


@dataclass(frozen=True, eq=False, repr=False)
class StudyResult:
    runs: pd.DataFrame  # as from `sweep`
    thresholds: pd.DataFrame  # as from `thresholds`
    figure: Figure
    tables: dict[str, pd.DataFrame]  # those of this kind of study, such as "reach"
    remarks: tuple[str, ...]  # what was skipped or not found, and why
    _summary: str

    def __repr__(self) -> str:
        return "\n".join([self._summary, *self.remarks])


def study(
    activation: Activation | str,
    *,
    n: int = 500,
    samples: int = 10,
    max_iterations: int = 600,
    solvers: Any = None,
    only: str | Iterable[str] | None = None,
    objective: str | None = None,
    alpha: float | Iterable[float] | None = None,
    overlap: float | Iterable[float] | None = None,
    labels: str | None = None,
    noise: float | None = None,
    field_noise: float | None = None,
    alphabet: ArrayLike | None = None,
    norm: float | None = None,
    prior: ArrayLike | None = None,
    planting: str | None = None,
    seed: int = 0,
    out: FileName | None = None,
    workers: int | None = None,
    client: Any = None,
    device: str = "auto",
    progress: Progress | None = None,
) -> StudyResult:
    """The predicted thresholds beside what solvers reach: `runs`, `thresholds`, `figure`, `tables` and `remarks`.

    Args:
        solvers: as in `sweep`. By default the default solver, and in the usual study the paper's too.
        only: the thresholds to show, as in `thresholds`. By default the slow algorithmic limit is among them.
        objective: "margin", "errors", "distance" or "teacher" draws that score against α instead, and so does a noise.
            `alpha` may then give the points. "collision" draws where collisions are found, at each `overlap`.
        alphabet: as in `random_instance`. A list of several compares what a weight of each stores.
        out: a folder for the picture, the tables and the store of runs, from which a study resumes. Without one,
            nothing is saved.

    The other arguments are those of `sweep`.

    >>> import binperc as bp
    >>> result = bp.study("symmetric:0.5", n=61, samples=3, max_iterations=30, only="capacity", workers=0)
    >>> result.thresholds["value"].round(3).tolist(), sorted(set(result.runs["solver"]))
    ([0.722], ['default solver', "the paper's AMP", "the paper's RAMP"])
    """
    chosen = chosen_study(
        activation,
        Settings(n, samples, seed, max_iterations, solvers, device),
        objective=objective,
        alphas=alpha,
        overlaps=overlap,
        labels=labels,
        noise=noise,
        field_noise=field_noise,
        alphabet=alphabet,
        norm=norm,
        prior=prior,
        planting=planting,
    )
    with open_pool(workers, client) as pool:
        report = conduct(chosen, only, out, pool, workers=workers, progress=lambda _: progress or no_progress)
    figure, tables, (headings, *lines), remarks = report.findings
    summary = pd.DataFrame(lines, columns=headings).to_string(index=False)
    remarks = (*remarks, *filter(None, [chosen.caution]))
    return StudyResult(
        report.runs, long_table(report.first + report.last + report.slow), figure, tables, remarks, summary
    )


class Report(NamedTuple):
    first: list[Row]  # the thresholds that were announced before the runs
    last: list[Row]  # and those that were computed beside them
    slow: list[Row]  # those of `Study.slow_theory`, which its findings show
    runs: pd.DataFrame
    findings: Findings
    files: list[Path]


def conduct(
    study: Study,
    only: str | Iterable[str] | None,
    out: FileName | None,
    pool: Pool,
    *,
    workers: int | None,
    progress: ProgressByName,
    announce: Callable[[list[Row]], None] = lambda _: None,
) -> Report:
    """Each part of the theory that is slow gets a process, unless `workers` is 0."""
    keys, question, helpers = study.shown_keys(only), study.question, 0 if workers == 0 else 1
    limits, first_keys = [key for key in keys if key == LIMIT], {*study.needed_keys, *keys} - {LIMIT}
    folder = None if out is None else make_folder(out)
    with (
        computing([question] if limits else [], limits, helpers) as coming_limits,
        computing(*study.slow_theory(), helpers) as coming_theory,
    ):
        in_order = chosen_keys(first_keys, None) if first_keys else []
        rows = {row.key: row for row in each_row(question, in_order, progress("thresholds"))}
        if first := [row for row in rows.values() if row.key in keys]:
            announce(first)
        with open_store(folder and folder / "runs.db", create=True) as store:
            runs = study.measure(rows, Bench(store, pool, progress))
        progress("the slow theory")(0, 1)
        last = [row for _, answer in coming_limits for row in answer]
        slow = [answer for _, answer in sorted(coming_theory, key=lambda placed: placed[0])]
        progress("the slow theory")(1, 1)
    with drawing():
        findings = study.conclude(runs, first + last, slow)
    if errors := errors_in_words(runs):
        findings = findings._replace(remarks=[*findings.remarks, errors])
    files = [] if folder is None else _save(findings, runs, first + last, folder)
    return Report(first, last, [row for answer in slow for row in answer], runs, findings, files)


def _save(findings: Findings, runs: pd.DataFrame, rows: list[Row], folder: Path) -> list[Path]:
    tables = {"runs": runs} | ({"thresholds": long_table(rows)} if rows else {}) | findings.tables
    for name, table in tables.items():
        save_table(table, folder / f"{name}.csv")
    save_figure(findings.figure, folder / "study.png")
    return [folder / "study.png", *(folder / f"{name}.csv" for name in tables)]
