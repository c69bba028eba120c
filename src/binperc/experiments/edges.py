"""Runs at each solver's own edge. All searches take their steps together, which keeps many workers busy."""

import dataclasses
from collections import defaultdict
from collections.abc import Callable, Iterable
from typing import NamedTuple

import pandas as pd

from binperc.errors import InputError, OutOfRangeError
from binperc.experiments.edge_search import Search, usual_searches
from binperc.experiments.execution import as_stored, do, errors_in_words, missing, rows_of, running_users_code
from binperc.experiments.pools import Pool
from binperc.experiments.resuming import in_current_series
from binperc.experiments.statistics import Mishaps
from binperc.experiments.store import Store
from binperc.experiments.task import COLLISION, Plan, Procedure, Task
from binperc.model.drawing import checked_size
from binperc.model.ensemble import options_in_words
from binperc.solvers.objectives.satisfy import Satisfy
from binperc.support.progress import Progress, no_progress

_POINTS_WITH_MORE_SEEDS = 3


class Edges(NamedTuple):
    runs: pd.DataFrame
    not_found: list[str]  # why, for each cell that has no edge


@dataclasses.dataclass
class _Cell:
    """One solver on one problem at one N, and the rates that each of its searches has seen."""

    task: Task
    procedure: Procedure
    seeds: list[int]
    searches: dict[Search, dict[float, float]]

    def runs_at(self, alphas: Iterable[float], seeds: Iterable[int] | None = None) -> Plan:
        rows = {alpha: checked_size(self.task.n, alpha, self.procedure.device)[1] for alpha in alphas}
        return [
            (dataclasses.replace(self.task, alpha=alpha, p=p, seed=seed), self.procedure)
            for seed in seeds or self.seeds
            for alpha, p in rows.items()
        ]

    @property
    def is_hopeless(self) -> bool:
        searches = self.searches.items()
        return not any(search.next_alphas(rates, self.task.n) or search.has_found(rates) for search, rates in searches)

    def why_hopeless(self, store: Store) -> str:
        task, rates = self.task, {alpha: rate for seen in self.searches.values() for alpha, rate in seen.items()}
        runs = store.table({one.key for one, _ in self.runs_at(rates)})
        problem = ", ".join([task.activation, *options_in_words(task.ensemble.options), f"N = {task.n}"])
        if max(rates.values()) > 0.5:
            cause = f"it solves half the runs or more at every α up to {max(rates):g}: raise n, or give α yourself"
        else:
            cause = f"it solves half the runs or fewer at every α down to {min(rates):g}: "
            cause += "raise n or max_iterations, or give α yourself"
        mishaps = errors_in_words(runs) or str(Mishaps.among(runs))
        return f"{task.solver} has no edge in reach on {problem}; {cause}" + (f" ({mishaps})" if mishaps else "")


def require_edges(tasks: Iterable[Task]) -> None:
    for task in tasks:
        if task.objective not in (Satisfy.name, COLLISION) or task.ensemble.is_noisy:
            raise InputError(
                "an edge is where half the runs find a solution, but under noise or another objective runs are "
                "judged by a score: give α as numbers"
            )


def to_the_edges(
    runs: Plan,
    store: Store,
    pool: Pool,
    *,
    searches: Callable[[Task], list[Search]] = usual_searches,
    more_seeds: int = 0,
    must_find: bool = True,
    time_limit: float | None = None,
    retry_failed: bool = False,
    progress: Progress | None = None,
) -> Edges:
    """Do `runs`, whose own α plays no part, at each α that the searches choose.

    The α nearest to an edge then get `more_seeds`, unless its search wants none on the slope. A cell without an edge
    is an error if one `must_find` it, as soon as that is known.
    """
    planned: Plan = []
    done = 0

    def complete(step: Plan) -> None:
        nonlocal done
        step.sort(key=lambda run: run[0].seed)
        to_do, report = missing(step, store, pool, time_limit, retry_failed=retry_failed), progress or no_progress
        do(to_do, store, pool, time_limit, lambda count, total: report(done + count, done + total))
        done += len(to_do)
        planned.extend(step)

    with running_users_code(runs):
        runs = as_stored(runs, store)
        runs = in_current_series(runs, store, pool, time_limit, retry_failed=retry_failed, at_every_alpha=True)
        cells = _cells(runs, searches)
        while points := _next_points(cells):
            complete([run for _, _, at_a_point in points for run in at_a_point])
            solved = store.solved()
            for rates, alpha, at_a_point in points:
                rates[alpha] = sum(task.key in solved for task, _ in at_a_point) / len(at_a_point)
            if must_find and (hopeless := [cell for cell in cells if cell.is_hopeless]):
                raise OutOfRangeError(hopeless[0].why_hopeless(store))
        if more_seeds:
            complete([run for cell in cells for run in _with_more_seeds(cell, more_seeds)])
    not_found = [cell.why_hopeless(store) for cell in cells if cell.is_hopeless]
    return Edges(rows_of(planned, store, time_limit), not_found)


def _cells(runs: Plan, searches: Callable[[Task], list[Search]]) -> list[_Cell]:
    seeds: dict[tuple[Task, Procedure], list[int]] = defaultdict(list)
    for task, procedure in runs:
        seeds[dataclasses.replace(task, seed=0), procedure].append(task.seed)
    return [
        _Cell(task, procedure, its_seeds, {search: {} for search in searches(task)})
        for (task, procedure), its_seeds in seeds.items()
    ]


def _next_points(cells: list[_Cell]) -> list[tuple[dict[float, float], float, Plan]]:
    """For each: the rates that it will join, its α and its runs."""
    return [
        (rates, alpha, cell.runs_at([alpha]))
        for cell in cells
        for search, rates in cell.searches.items()
        for alpha in search.next_alphas(rates, cell.task.n)
    ]


def _with_more_seeds(cell: _Cell, count: int) -> Plan:
    alphas = [
        alpha
        for search, rates in cell.searches.items()
        if search.on_the_slope
        for alpha in search.nearest_to_the_edge(rates, _POINTS_WITH_MORE_SEEDS)
    ]
    return cell.runs_at(alphas, range(max(cell.seeds) + 1, max(cell.seeds) + 1 + count))
