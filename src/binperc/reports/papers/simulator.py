"""The sizes of the simulations, and the store and the workers on which they run."""

import time
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from typing import Any, NamedTuple

import pandas as pd

from binperc.errors import BinpercError
from binperc.experiments.adaptive import around_the_edge
from binperc.experiments.pools import Pool
from binperc.experiments.store import Store
from binperc.experiments.sweep import Plan, execute, plan
from binperc.model.drawing import random_instance
from binperc.solvers.reinforced import RAMP
from binperc.solvers.solve import solve
from binperc.support.progress import ProgressByName


class Size(NamedTuple):
    n: int
    samples: int
    least_rate: float = 0  # RAMP's, where it runs
    passes: float = 0  # over an N × N matrix, for one sample: roughly, from a run

    def __str__(self) -> str:
        return f"N = {self.n}, {self.samples} samples"


REDUCED = {
    "fig5": Size(600, 8, 5e-4),
    "fig8": Size(600, 8),
    "reach": Size(500, 6, 1e-3),
    "phases-square-wave": Size(1000, 6),
    "phases-symmetric": Size(500, 6),
    "collapse": Size(1000, 40),
}
FULL = {
    "fig5": Size(4000, 80, 1.25e-4, passes=6e4),
    "fig8": Size(5000, 20, passes=4e3),
    "reach": Size(2000, 20, 5e-4, passes=5e4),
    "phases-square-wave": Size(2000, 20, passes=3e4),
    "phases-symmetric": Size(2000, 20, passes=6e4),
    "collapse": Size(4000, 100, passes=2e3),
}
_NOT_IN_THE_PAPER = {"reach", "phases-square-wave", "phases-symmetric", "collapse"}


def without_errors(runs: pd.DataFrame) -> pd.DataFrame:
    """A run that crashed must not be drawn as one that failed."""
    if errors := runs["error"].dropna().tolist():
        raise BinpercError(f"{len(errors)} runs ended in an error: {errors[0]}")
    return runs


@dataclass(frozen=True, eq=False)
class Simulator:
    """Runs each figure's simulations at its size: FULL, which for figures 5 and 8 is the paper's, or REDUCED."""

    store: Store
    pool: Pool
    full: bool
    samples: int | None  # in place of the size's own
    progress: ProgressByName
    workers: int | None = None  # for the thresholds along a family
    n: int | None = None  # in place of the size's own

    def size(self, name: str) -> Size:
        size = (FULL if self.full else REDUCED)[name]
        return size._replace(n=self.n or size.n, samples=self.samples or size.samples)

    def is_reduced(self, name: str) -> bool:
        size, full = self.size(name), FULL[name]
        return size.n < full.n or size.samples < full.samples

    def caption(self, name: str) -> str:
        size = self.size(name)
        if name in _NOT_IN_THE_PAPER:
            return f"{size} (reduced size)" if self.is_reduced(name) else str(size)
        return f"{size}: reduced from the paper's {FULL[name]}" if self.is_reduced(name) else str(size)

    def plan(self, name: str, activation: Any, **options: Any) -> Plan:
        return plan(activation, n=self.size(name).n, samples=self.size(name).samples, **options)

    def run(self, name: str, runs: Plan) -> pd.DataFrame:
        progress = self.progress(f"{name} runs")
        return without_errors(execute(runs, self.store, self.pool, retry_failed=True, progress=progress))

    def run_to_the_edge(
        self, name: str, activation: Any, alphas: Iterable[float], rounds: int, **options: Any
    ) -> pd.DataFrame:
        """`alphas` are the first that are tried."""
        return around_the_edge(
            lambda at: self.run(name, self.plan(name, activation, alpha=at, **options)), alphas, rounds
        )

    def core_hours(self, names: Collection[str]) -> float:
        """For a store that is still empty, from the speed of a few iterations on this machine."""
        instance, solver = random_instance("sign", n=4000, alpha=0.6), RAMP(precision="float")
        solve(instance, solver=solver, max_iterations=1)
        began = time.perf_counter()
        solve(instance, solver=solver, max_iterations=40, threads=1)
        per_entry = (time.perf_counter() - began) / (40 * instance.n * instance.p)
        sizes = [self.size(name) for name in FULL if name in names or (name == "fig5" and "claims" in names)]
        return sum(size.passes * size.samples * size.n**2 for size in sizes) * per_entry / 3600
