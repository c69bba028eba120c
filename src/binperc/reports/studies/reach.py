"""The usual study: the predicted thresholds, beside what solvers reach."""

import math
from collections.abc import Sequence

import pandas as pd

from binperc.errors import InputError
from binperc.experiments.edge_search import LARGEST_ALPHA, Search, usual_searches
from binperc.experiments.statistics import half_success, success_rates
from binperc.experiments.sweep import EDGE
from binperc.experiments.task import Plan, Task
from binperc.figures.reach import Mark, reach_figure
from binperc.model.alphabet import BINARY
from binperc.model.ensemble import Ensemble
from binperc.reports.rows import Row
from binperc.reports.studies.base import Bench, Findings, Study, cell, interval
from binperc.reports.threshold_keys import USUAL_LEVEL, chosen_keys
from binperc.reports.thresholds import LIMIT, MAIN, OF_A_TEACHER, OF_STORAGE
from binperc.solvers.reinforced import AMP, RAMP
from binperc.solvers.run import Solver

_USUAL_KEYS = (*MAIN, "annealed_capacity", "annealed_overlap_gap", "annealed_teacher_threshold")
_PAPERS_RAMP, _PAPERS_AMP = "the paper's RAMP", "the paper's AMP"
_ON_THE_SLOPE = 2  # fewer than in a sweep, since those nearest to the edge get as many seeds again
_RATE_TIMES_BUDGET = 1.5  # RAMP then freezes just within the budget


class EdgeStudy(Study):
    """One whose runs go where each solver has its edge."""

    remarks: Sequence[str] = ()  # why a part has no runs, or a solver no edge

    @property
    def method(self) -> str:
        samples, budget = self.settings.samples, f"at most {self.settings.max_iterations:,} iterations"
        return f"{samples} instances a point and {2 * samples} at an edge, {budget}"

    def at_the_edges(self, runs: Plan, bench: Bench) -> pd.DataFrame:
        found, not_found = bench.seek_edges("runs", runs, _searches, more_seeds=self.settings.samples)
        self.remarks = [*self.remarks, *not_found]
        return found


def _searches(task: Task) -> list[Search]:
    """With a teacher, the edge that matters is where it is found. The other is only bracketed.

    Plain AMP seeks the teacher alone, and hardly ever meets another solution.
    """
    return [
        search._replace(on_the_slope=_ON_THE_SLOPE if search.is_rising == task.ensemble.planted else 0)
        for search in usual_searches(task)
        if search.is_rising or task.solver != _PAPERS_AMP
    ]


class ReachStudy(EdgeStudy):
    needed_keys = ("capacity", "teacher_threshold", "recovery_threshold")

    def usual_keys(self) -> list[str]:
        """Gaps and the algorithmic limit are known only for ±1."""
        if self.ensemble.weights != BINARY:
            return chosen_keys([*self.needed_keys, "annealed_capacity"], None)
        return chosen_keys(None, USUAL_LEVEL, _USUAL_KEYS)

    def measure(self, rows: dict[str, Row], bench: Bench) -> pd.DataFrame:
        why_not = {self.question.storage: _why_no_storage(rows), self.question.planted: _why_no_teacher(rows)}
        self.remarks = list(filter(None, why_not.values()))
        if all(why_not.values()):
            raise InputError(f"there is nothing to run: {'; '.join(self.remarks)}")
        return self.at_the_edges([run for part in why_not if not why_not[part] for run in self._plan(part)], bench)

    def _plan(self, part: Ensemble) -> Plan:
        """Unless the user names solvers, the paper's joins the default one. It is in float, and so on the CPU."""
        runs = self.settings.plan(part, alpha=EDGE)
        papers: Solver = AMP(precision="float") if part.planted else RAMP(rate=self._rate, precision="float")
        if self.settings.solvers is None and (papers.any_alphabet or part.weights == BINARY):
            solvers = {_PAPERS_AMP if part.planted else _PAPERS_RAMP: papers}
            runs += self.settings.plan(part, alpha=EDGE, solvers=solvers, device="cpu")
        return runs

    def conclude(self, runs: pd.DataFrame, shown: list[Row], slow: list[list[Row]]) -> Findings:
        storage, planted = _marks(shown, (*OF_STORAGE, LIMIT)), _marks(shown, OF_A_TEACHER)
        title = f"The regions for N → ∞, and how far solvers get at N = {self.settings.n}\n{self.method}; 95% bars"
        if self.settings.solvers is None and (runs["solver"] == _PAPERS_RAMP).any():
            title += f"; RAMP at the rate {self._rate:.2g}"
        reach = half_success(runs).sort_values("labels", key=lambda labels: labels == "planted", kind="stable")
        figure = reach_figure(success_rates(runs), reach, storage, planted, title)
        return Findings(figure, {"reach": reach}, _lines(reach), self.remarks)

    @property
    def _rate(self) -> float:
        return _RATE_TIMES_BUDGET / self.settings.max_iterations


def _marks(rows: list[Row], keys: Sequence[str]) -> dict[str, Mark]:
    marked = [row for row in rows if row.key in keys and math.isfinite(row.value)]
    return {row.key: Mark(row.name, row.value, row.record()["standing"]) for row in marked}


def _lines(reach: pd.DataFrame) -> list[list[str]]:
    lines = [["problem", "solver", "half solved", "95% interval"]]
    for row in reach.to_dict("records"):
        problem = "planted" if row["labels"] == "planted" else "storage"
        side = "above" if row["crossing"] == "rising" else "up to"
        half = "not found" if math.isnan(row["alpha_half"]) else f"{side} {cell(row['alpha_half'])}"
        lines.append([problem, row["solver"], half, interval(row)])
    return lines


def _why_no_storage(rows: dict[str, Row]) -> str:
    capacity = rows["capacity"]
    if capacity.estimate is None:
        return f"storage runs skipped: {capacity.reason}"
    if capacity.value > LARGEST_ALPHA:
        return f"storage runs skipped: the capacity, {capacity.value:.4g}, is huge; use binperc sweep"
    return ""


def _why_no_teacher(rows: dict[str, Row]) -> str:
    teacher, recovery = rows["teacher_threshold"], rows["recovery_threshold"]
    if teacher.estimate is None or recovery.estimate is None:
        return f"planted runs skipped: {teacher.reason or recovery.reason}"
    if recovery.value > LARGEST_ALPHA:
        size = "infinite" if math.isinf(recovery.value) else f"huge ({recovery.value:.4g})"
        return f"planted runs skipped: the recovery threshold is {size}, so AMP can't reach the teacher"
    return ""
