"""The study of an objective: its score against α, beside the best that exists."""

from collections.abc import Sequence
from typing import ClassVar

import numpy as np
import pandas as pd

from binperc.errors import InputError
from binperc.experiments.edge_search import LARGEST_ALPHA
from binperc.experiments.scores import SCORES, mean_scores
from binperc.figures.scores import score_figure
from binperc.reports.predictions.score_theory import score_theory
from binperc.reports.question import Question
from binperc.reports.rows import Row
from binperc.reports.studies.base import Bench, Findings, Settings, Study, cell, interval
from binperc.reports.thresholds import LIMIT

# In units of the capacity. Below it the best margin is positive, and above it there must be errors.
_USUAL_PLACES = 0.8, 1.0, 1.3, 1.6, 2.0, 2.5
_PLACES = {"margin": (0.15, 0.3, 0.45, 0.6, 0.8, 1.0)}


class ScoreStudy(Study):
    needed_keys: ClassVar[tuple[str, ...]] = ("capacity",)

    def __init__(self, question: Question, settings: Settings, alphas: Sequence[float] | None, objective: str) -> None:
        super().__init__(question, settings, alpha=alphas or 1.0, objective=objective)
        self._alphas, self._objective = alphas, objective

    def usual_keys(self) -> list[str]:
        return list(self.needed_keys)

    def usual_alphas(self, rows: dict[str, Row]) -> list[float]:
        return placed(rows["capacity"], _PLACES.get(self._objective, _USUAL_PLACES))

    def measure(self, rows: dict[str, Row], bench: Bench) -> pd.DataFrame:
        alphas = self._alphas or self.usual_alphas(rows)
        return bench.run(self.settings.plan(self.ensemble, alpha=alphas, objective=self._objective))

    def conclude(self, runs: pd.DataFrame, shown: list[Row], slow: list[list[Row]]) -> Findings:
        means = mean_scores(runs)
        theory = score_theory(means, "alpha", limit=any(row.key == LIMIT for row in shown))
        title = f"Measured scores beside their theory\n{self.settings}, 95% intervals"
        missing = theory[theory["value"].isna()].drop_duplicates("name")
        remarks = [f"{row['name']} is left out: {row['reason']}" for row in missing.to_dict("records")]
        tables = {"scores": means, "theory": theory}
        return Findings(score_figure(means, theory, title), tables, _lines(means, theory), remarks)


def placed(unit: Row, multiples: Sequence[float]) -> list[float]:
    """α at these multiples of a threshold, to three digits."""
    if unit.estimate is None:
        raise InputError(f"the {unit.name} would place the runs, but {unit.reason}. Give their α with --alpha")
    if unit.value > LARGEST_ALPHA:
        raise InputError(f"the {unit.name}, {unit.value:.4g}, is too large to place the runs: give --alpha")
    return [float(f"{alpha:.3g}") for alpha in unit.value * np.array(multiples)]


def _lines(means: pd.DataFrame, theory: pd.DataFrame) -> list[list[str]]:
    known = theory.dropna(subset="value")
    names, values = list(known["name"].unique()), known.set_index(["score", "alpha", "name"])["value"].to_dict()
    solver = ["solver"] if means["solver"].nunique() > 1 else []
    return [["score", *solver, "alpha", "mean", "95% interval", *names]] + [
        [SCORES[row["score"]].words, *(row[name] for name in solver), f"{row['alpha']:g}"]
        + [cell(row["mean"], 4), interval(row, 4)]
        + [cell(values.get((row["score"], row["alpha"], name), np.nan), 4) for name in names]
        for row in means.to_dict("records")
    ]
