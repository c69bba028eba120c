"""Our own figure of finite-size scaling: the default solver's edge on sign, at four sizes."""

from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from binperc.experiments.edges import to_the_edges
from binperc.experiments.sweep import EDGE, plan
from binperc.figures.style import drawing, save_figure
from binperc.reports.papers.simulator import Simulator, without_errors
from binperc.reports.plots import analyse
from binperc.results.spreadsheet import save_table

_DIVISORS = 8, 4, 2, 1  # of the largest N
_ITERATIONS = 1000


@dataclass(frozen=True, eq=False)
class Collapse:
    runs: pd.DataFrame
    caption: str
    table = None  # none is printed

    def save(self, folder: Path, name: str) -> list[Path]:
        files = [folder / f"{name}{ending}" for ending in (".png", ".pdf", ".csv", "-fit.csv")]
        found = analyse(self.runs, kind="collapse")
        with drawing():
            found.figure.suptitle(f"{found.figure.get_suptitle()}\n{self.caption}")
        for picture in files[:2]:
            save_figure(found.figure, picture)
        save_table(found.plotted, files[2])
        save_table(found.summary, files[3])
        return files


def collapse(simulator: Simulator) -> Collapse:
    size = simulator.size("collapse")
    sizes = [max(size.n // divisor, 1) for divisor in _DIVISORS]
    runs = plan("sign", n=sizes, alpha=EDGE, samples=size.samples, max_iterations=_ITERATIONS)
    progress = simulator.progress("collapse runs")
    edges = to_the_edges(runs, simulator.store, simulator.pool, must_find=False, retry_failed=True, progress=progress)
    return Collapse(without_errors(edges.runs), f"Up to {simulator.caption('collapse')}, {_ITERATIONS} iterations")
