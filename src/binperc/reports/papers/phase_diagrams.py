"""Two phase diagrams of our own, each with the default solver's measured reach."""

import warnings
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from binperc.experiments.statistics import half_success
from binperc.figures.style import save_figure
from binperc.reports.diagram import plot_thresholds
from binperc.reports.papers.grids import Grids
from binperc.reports.papers.simulator import Simulator
from binperc.reports.threshold_table import thresholds
from binperc.reports.thresholds import LIMIT
from binperc.results.spreadsheet import save_table

POINTS = {
    "square-wave": (0.6, 1.0, 1.2, 1.5, 1.8, 2.3, 3.0),
    "symmetric": (0.3, 0.75, 1.0, 1.2, 1.4),
}
_FIRST_TRIES = np.array([0.86, 1.04])  # α, as a share of the limit
_ROUNDS = 3
_ITERATIONS = 1000


@dataclass(frozen=True, eq=False)
class PhaseDiagram:
    thresholds: pd.DataFrame
    runs: pd.DataFrame
    table = None  # none is printed

    def save(self, folder: Path, name: str) -> list[Path]:
        files = [folder / f"{name}{ending}" for ending in (".png", ".pdf", ".csv", "-halves.csv")]
        save_table(self.thresholds, files[2])
        save_table(half_success(self.runs), files[3])
        save_figure(plot_thresholds(self.thresholds, files[0], runs=self.runs), files[1])
        return files


def phase_diagram(family: str, grids: Grids, simulator: Simulator) -> PhaseDiagram:
    name = f"phases-{family}"
    table = thresholds(
        family,
        over=grids.of(POINTS[family]),
        only=["capacity", "overlap_gap", LIMIT],
        workers=simulator.workers,
        progress=simulator.progress(f"{name} thresholds"),
    )
    for reason in table["reason"][table["value"].isna()]:
        warnings.warn(f"{name} has a gap: {reason}", stacklevel=1)

    def runs_near(activation: str, limit: float) -> pd.DataFrame:
        return simulator.run_to_the_edge(name, activation, limit * _FIRST_TRIES, _ROUNDS, max_iterations=_ITERATIONS)

    limits = table[(table["key"] == LIMIT) & table["value"].notna()]
    return PhaseDiagram(table, pd.concat(map(runs_near, limits["activation"], limits["value"]), ignore_index=True))
