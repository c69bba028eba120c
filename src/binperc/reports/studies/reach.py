"""The usual study: the predicted thresholds, beside what the default solver and the paper's reach."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from binperc.errors import InputError
from binperc.experiments.adaptive import on_the_last_slope
from binperc.experiments.statistics import half_success, success_rates
from binperc.figures.reach import Mark, reach_figure
from binperc.reports.edges import around_the_edge
from binperc.reports.rows import Row
from binperc.reports.studies.study import DEFAULT_SOLVER, LARGEST_ALPHA, Bench, Findings, Study, cell, interval
from binperc.reports.threshold_keys import USUAL_LEVEL, chosen_keys
from binperc.reports.thresholds import LIMIT, MAIN, OF_A_TEACHER, OF_STORAGE, level_of
from binperc.solvers.default import Cooling
from binperc.solvers.reinforced import AMP, RAMP
from binperc.solvers.run import Solver

_USUAL_KEYS = (*MAIN, "annealed_capacity", "annealed_overlap_gap", "annealed_teacher_threshold")
_ROUNDS = {"storage": 2, "planted": 1}
_POINTS_AT_AN_EDGE, _TIMES_AT_AN_EDGE = 3, 2  # these get so many times the samples
_RATE_TIMES_BUDGET = 1.5  # RAMP then freezes just within the budget


class ReachStudy(Study):
    needed_keys = MAIN
    _skipped: Sequence[str] = ()  # why a part has no runs

    def usual_keys(self) -> list[str]:
        return chosen_keys(None, USUAL_LEVEL, _USUAL_KEYS)

    def first_keys(self, shown: Sequence[str]) -> list[str]:
        """The lifted gaps place the runs too."""
        return chosen_keys([*self.needed_keys, *shown], USUAL_LEVEL)

    def measure(self, rows: dict[str, Row], bench: Bench) -> pd.DataFrame:
        grids, self._skipped = _grids(rows)
        if not grids:
            raise InputError(f"there is nothing to run: {'; '.join(self._skipped)}")
        papers: dict[str, dict[str, Solver]] = {
            "storage": {"the paper's RAMP": RAMP(rate=self._rate, precision="float")},
            "planted": {"the paper's AMP": AMP(precision="float")},
        }

        def run_series(part: str, name: str, solver: Solver) -> pd.DataFrame:
            """Each solver has its own edge, and its runs go there."""
            options: dict[str, Any] = {"ensemble": getattr(self.question, part), "solvers": {name: solver}}
            runs = around_the_edge(bench.runner(f"{part}: {name}", **options), grids[part], _ROUNDS[part])
            if not (edge := on_the_last_slope(runs, _POINTS_AT_AN_EDGE)):
                return runs
            samples = _TIMES_AT_AN_EDGE * self.settings.samples
            more = bench.runner(f"{part}: {name}, at its edge", samples=samples, **options)(edge)
            return pd.concat([runs[~runs["alpha"].isin(more["alpha"])], more])

        series = [(part, *named) for part in grids for named in {DEFAULT_SOLVER: Cooling(), **papers[part]}.items()]
        return pd.concat([run_series(*each) for each in series], ignore_index=True)

    def conclude(self, runs: pd.DataFrame, shown: list[Row], slow: list[list[Row]]) -> Findings:
        storage, planted = _marks(shown, (*OF_STORAGE, LIMIT)), _marks(shown, OF_A_TEACHER)
        title = f"The regions for N → ∞, and how far solvers get at N = {self.settings.n}\n{self.method}; 95% bars"
        if (runs["labels"] != "planted").any():
            title += f"; RAMP at the rate {self._rate:.2g}"
        reach = half_success(runs).sort_values("labels", key=lambda labels: labels == "planted", kind="stable")
        figure = reach_figure(success_rates(runs), reach, storage, planted, title)
        return Findings(figure, {"reach": reach}, _lines(reach), self._skipped)

    @property
    def _rate(self) -> float:
        return _RATE_TIMES_BUDGET / self.settings.max_iterations

    @property
    def method(self) -> str:
        samples, budget = self.settings.samples, f"at most {self.settings.max_iterations:,} iterations"
        return f"{samples} instances a point and {_TIMES_AT_AN_EDGE * samples} at an edge, {budget}"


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


def _grids(rows: dict[str, Row]) -> tuple[dict[str, list[float]], list[str]]:
    """The first α to try in each part, and why the other parts can't run."""
    grids, skipped = {}, []
    capacity, teacher, recovery = (rows[key] for key in ("capacity", "teacher_threshold", "recovery_threshold"))
    if capacity.estimate is None:
        skipped.append(f"storage runs skipped: {capacity.reason}")
    elif capacity.value > LARGEST_ALPHA:
        skipped.append(f"storage runs skipped: the capacity, {capacity.value:.4g}, is huge; use binperc sweep")
    else:
        edge = np.nanmin([row.value for key, row in rows.items() if key in OF_STORAGE or level_of(key)])
        grids["storage"] = list(edge * np.array([0.6, 0.85, 1.05]))

    if teacher.estimate is None or recovery.estimate is None:
        skipped.append(f"planted runs skipped: {teacher.reason or recovery.reason}")
    elif recovery.value > LARGEST_ALPHA:
        size = "infinite" if math.isinf(recovery.value) else f"huge ({recovery.value:.4g})"
        skipped.append(f"planted runs skipped: the recovery threshold is {size}, so AMP can't reach the teacher")
    else:
        gap = np.fmin(rows["planted_overlap_gap"].value, teacher.value)
        grids["planted"] = [*(gap * np.array([0.7, 1.0])), *(recovery.value * np.array([0.85, 1.15, 1.5]))]
    return grids, skipped
