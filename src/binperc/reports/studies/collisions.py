"""The study of a hash: where collisions exist, where they should be hard to find, and where we find them."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from binperc.errors import InputError
from binperc.experiments.edge_search import Search, usual_searches
from binperc.experiments.statistics import half_success
from binperc.experiments.sweep import EDGE
from binperc.experiments.task import COLLISION, Task
from binperc.figures.collisions import NO_PROOF, collision_figure
from binperc.figures.words import problem_in_words
from binperc.reports.predictions.collisions import EXISTENCE, code_rate
from binperc.reports.question import Question, ask
from binperc.reports.rows import Row, long_table
from binperc.reports.studies.base import Bench, Findings, Settings, Study, cell, interval
from binperc.theory.collisions.threshold import collision_threshold

_USUAL_OVERLAPS = 0.0, 0.5, 0.8, 0.9
_SMOOTH = 60  # points of a quick curve
_LEAST_WIDTH = 0.9  # of the picture, in overlap, so that the code's rate is seen to rise


class CollisionStudy(Study):
    caution = NO_PROOF

    def __init__(self, question: Question, settings: Settings, overlaps: Sequence[float] | None) -> None:
        self._overlaps = sorted(set(overlaps or _USUAL_OVERLAPS))
        super().__init__(question, settings, objective=COLLISION, overlap=self._overlaps)
        if self.solver_count > 1:
            raise InputError("a study of collisions draws one attack: give one solver, or compare several in a sweep")

    def usual_keys(self) -> list[str]:
        return []

    def slow_theory(self) -> tuple[list[Question], list[str]]:
        return [self.question._replace(overlap=overlap) for overlap in self._overlaps], ["collision_barrier"]

    def measure(self, rows: dict[str, Row], bench: Bench) -> pd.DataFrame:
        parts: list[pd.DataFrame] = []

        def searches(task: Task) -> list[Search]:
            """Failed attacks are costly. So each search starts from the last one's reach, and only brackets its own."""
            (search,) = usual_searches(task)
            reached = [alpha for runs in parts for alpha in runs["alpha"][runs["solved"]]]
            return [search._replace(start=max(reached, default=search.start), on_the_slope=0)]

        for overlap in self._overlaps:
            runs = self.settings.plan(self.ensemble, alpha=EDGE, objective=COLLISION, overlap=overlap)
            parts.append(bench.seek_edges(f"attacks at overlap {overlap:g}", runs, searches).runs)
        return pd.concat(parts, ignore_index=True)

    def conclude(self, runs: pd.DataFrame, shown: list[Row], slow: list[list[Row]]) -> Findings:
        gaps = [gap for (gap,) in slow]
        table = self._table(runs, long_table(gaps))
        problem = {"activation": str(self.ensemble.activation)} | self.ensemble.options
        title = f"Collisions of {problem_in_words(problem)}\nN = {self.settings.n}, {self.settings}"
        figure = collision_figure(table, self._curves(), title, EXISTENCE)
        remarks = [
            f"the gap at overlap {overlap:g} is left out: {gap.reason}"
            for overlap, gap in zip(self._overlaps, gaps, strict=True)
            if gap.estimate is None
        ]
        return Findings(figure, {"collisions": table}, _lines(table), remarks)

    def _table(self, runs: pd.DataFrame, gaps: pd.DataFrame) -> pd.DataFrame:
        """A row an overlap. A collision counts at every larger overlap too, so `largest_broken` never falls.

        From `unbroken_from` to the code's rate no attack succeeded. The window is the part of that above the gap.
        """
        table = half_success(runs).sort_values("overlap", ignore_index=True)
        broken = runs["alpha"].where(runs["solved"], 0.0).groupby(runs["overlap"]).max().cummax().to_numpy()
        rate = code_rate(table["overlap"].to_numpy())
        lowest = pd.Series(np.fmax(broken, table["alpha_half"].cummax()))
        unbroken = lowest.where(table["alpha_half"].notna() & (lowest < rate))
        surely_a_gap = (gaps["value"] + gaps["error"]).cummax()
        supported = pd.Series(np.maximum(unbroken, surely_a_gap))
        return table[["overlap", "alpha_half", "low", "high", "note"]].assign(
            largest_broken=broken,
            gap=gaps["value"],
            gap_clones=gaps["clones"],
            existence=self._existence(self._overlaps),
            code_rate=rate,
            unbroken_from=unbroken,
            window_from=supported.where(supported < rate),
            window_to=np.where(supported < rate, rate, np.nan),
        )

    def _curves(self) -> pd.DataFrame:
        overlaps = np.linspace(0, max(self._overlaps[-1], _LEAST_WIDTH), _SMOOTH)
        existence = self._existence(overlaps.tolist())
        return pd.DataFrame({"overlap": overlaps, "existence": existence, "code_rate": code_rate(overlaps)})

    def _existence(self, overlaps: Sequence[float]) -> list[float]:
        return [ask(collision_threshold, self.ensemble, overlap=overlap).value for overlap in overlaps]


def _lines(table: pd.DataFrame) -> list[list[str]]:
    def up_to_the_rate(start: float, row: Mapping[Any, Any]) -> str:
        return "none" if pd.isna(start) else f"{cell(start)} to {cell(row['code_rate'])}"

    headings = ["overlap", "half found up to", "95% interval", "any found at", "gap", "none exist above"]
    return [[*headings, "code's rate", "not broken by this attack", "window"]] + [
        [f"{row['overlap']:g}", cell(row["alpha_half"]), interval(row)]
        + [cell(row[name]) for name in ("largest_broken", "gap", "existence", "code_rate")]
        + [up_to_the_rate(row[name], row) for name in ("unbroken_from", "window_from")]
        for row in table.to_dict("records")
    ]
