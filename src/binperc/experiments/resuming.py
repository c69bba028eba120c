"""Whether stored runs still belong to a user's function.

Its revision covers all that travels to the workers, but no digest can see files or the environment. So in each cell,
that is, at each point apart from its seeds, a stored run of each status is done again. If one comes out differently,
the runs go into a new series, whose revision has a number added: "3f9a…-2".
"""

import dataclasses
import itertools
import logging
import operator
import warnings
from collections import defaultdict

from binperc.experiments.identity.description import own_part
from binperc.experiments.pools import Pool
from binperc.experiments.store import Store
from binperc.experiments.task import ERROR, TIME_LIMIT, Outcome, Plan, Procedure, Task

Stored = list[tuple[Task, Outcome]]

_log = logging.getLogger(__name__)
# Machines differ, so a run that is redone may take this many times as long as it did, and some seconds more.
_SLACK, _SECONDS_OF_SLACK = 5, 2
_behaviour = operator.attrgetter("status", "iterations", "weights", "second_weights")


def in_current_series(
    runs: Plan, store: Store, pool: Pool, time_limit: float | None, *, retry_failed: bool, at_every_alpha: bool = False
) -> Plan:
    """The same runs, each with the revision of the series that its functions reproduce.

    With `at_every_alpha` they have no α yet, so the stored runs at any count as theirs.
    """
    planned: dict[Procedure, list[Task]] = defaultdict(list)
    for task, procedure in runs:
        planned[procedure].append(task)
    for tasks in planned.values():
        _tell_of_older_series(tasks[0], store.revisions_like(tasks[0]))
    revisions = {
        procedure: _Check(procedure, tasks, pool, time_limit, retry_failed, at_every_alpha).current_revision(store)
        for procedure, tasks in planned.items()
        if not procedure.is_fully_described
    }
    return [
        (dataclasses.replace(task, revision=revisions[procedure]) if procedure in revisions else task, procedure)
        for task, procedure in runs
    ]


def mended_errors(runs: Plan, store: Store, pool: Pool, time_limit: float | None) -> set[str]:
    """The keys of the stored errors in those cells where one, done again, no longer raises."""
    errors = store.errors()
    by_cell: dict[Task, Plan] = defaultdict(list)
    for task, procedure in runs:
        if errors and not procedure.is_fully_described and task.key in errors:
            by_cell[_cell(task)].append((task, procedure))
    redone = itertools.chain.from_iterable(pool.run([cell[0] for cell in by_cell.values()], time_limit))
    return {task.key for tried, new in redone if new.status != ERROR for task, _ in by_cell[_cell(tried)]}


def _tell_of_older_series(task: Task, stored: set[str]) -> None:
    if not stored or task.revision in stored:
        return
    if own_part(task.revision) in map(own_part, stored):  # the user may not know of any edit
        warnings.warn(
            f"a global, a module or the binperc that {task.solver} uses has changed, so its runs start a new series, "
            f"revision {task.revision}. If such changes don't matter, set the function's attribute `revision`",
            stacklevel=5,
        )
    else:
        _log.info("the stored runs of %s are another revision's, and stay a series of their own", task.solver)


def _cell(task: Task) -> Task:
    return dataclasses.replace(task, seed=0)


@dataclasses.dataclass
class _Check:
    procedure: Procedure
    planned: list[Task]
    pool: Pool
    time_limit: float | None
    retry_failed: bool
    at_every_alpha: bool
    # Series share instances, so one run serves them all. The tasks here have the plan's revision.
    redone: dict[Task, Outcome] = dataclasses.field(default_factory=dict)

    def current_revision(self, store: Store) -> str:
        """The newest series that is reproduced, so that undoing an edit brings the old rows back; or a new one."""
        first = self.planned[0]
        series: dict[str, Stored] = {}
        for number in itertools.count(1):
            revision = first.revision if number == 1 else f"{first.revision}-{number}"
            if not (stored := store.runs_like(dataclasses.replace(first, revision=revision))):
                break
            series[revision] = [(dataclasses.replace(task, revision=first.revision), old) for task, old in stored]
        differences = []
        for candidate in reversed(series):
            if (difference := self._difference(series[candidate])) is None:
                return candidate
            differences.append(difference)
        if differences:
            subject = first.solver if self.procedure.patterns is None else f"{first.solver} on {first.patterns}"
            warnings.warn(
                f"{subject} no longer gives its stored results ({differences[0]}), so its runs start a new series, "
                f"revision {revision}. If nothing was edited, draw all random numbers from `seed`, or set the "
                "function's attribute `revision`",
                stacklevel=6,
            )
        return revision

    def _difference(self, stored: Stored) -> str | None:
        """In words, how a run that was redone differs from the stored one. None if none does."""
        sample = self._sample(stored)
        longest = max((old.seconds or 0.0 for _, old in sample), default=0.0)
        limit = None if self.time_limit is None else max(self.time_limit, _SLACK * longest + _SECONDS_OF_SLACK)
        for ended in self.pool.run([(task, self.procedure) for task, _ in sample if task not in self.redone], limit):
            self.redone.update(ended)
        for task, old in sample:
            if _behaviour(new := self.redone[task]) != _behaviour(old):
                change = (
                    "other weights or iterations" if new.status == old.status else f"{new.status}, not {old.status}"
                )
                return f"at n = {task.n}, α = {task.alpha:g}, seed {task.seed}: {change}"
        return None

    def _place(self, task: Task) -> Task:
        return dataclasses.replace(_cell(task), alpha=0.0, p=0) if self.at_every_alpha else _cell(task)

    def _sample(self, stored: Stored) -> Stored:
        """A run of each status in each cell: more patience, say, changes the failures and leaves the successes."""
        usable = [(task, old) for task, old in stored if old.status not in (ERROR, TIME_LIMIT)]
        if not usable and not self.retry_failed:
            # Among finished runs an error may be an accident, and must not cost them their series.
            usable = [(task, old) for task, old in stored if old.status == ERROR]
        if not usable:
            return []
        cells, smallest = set(map(self._place, self.planned)), min(task.n for task, _ in usable)
        # New runs would join the series even if they have no cell in common with it.
        shared = [run for run in usable if self._place(run[0]) in cells]
        usable = shared or [run for run in usable if run[0].n == smallest]
        # The last of each kind is taken: one with weights, which show the smallest change.
        usable.sort(key=lambda run: (run[1].weights is not None, -run[0].seed))
        return list({(_cell(task), old.status): (task, old) for task, old in usable}.values())
