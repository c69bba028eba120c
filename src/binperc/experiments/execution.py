"""Doing those runs of a plan that a store lacks."""

import dataclasses
import logging
import math
import time
from contextlib import AbstractContextManager

import pandas as pd

from binperc.experiments.identity.reach import own_changes_ignored
from binperc.experiments.identity.rounding import spellings
from binperc.experiments.pools import Pool
from binperc.experiments.resuming import in_current_series, mended_errors
from binperc.experiments.store import LockedError, Store
from binperc.experiments.task import ERROR, Outcome, Plan, Task
from binperc.support.progress import Progress

_log = logging.getLogger(__name__)

_SECONDS_BETWEEN_WRITES = 0.2


def execute(
    runs: Plan,
    store: Store,
    pool: Pool,
    *,
    time_limit: float | None = None,
    retry_failed: bool = False,
    progress: Progress | None = None,
) -> pd.DataFrame:
    """Do the runs that the store lacks. Returns the rows of all `runs`."""
    with running_users_code(runs):
        runs = in_current_series(as_stored(runs, store), store, pool, time_limit, retry_failed=retry_failed)
        do(missing(runs, store, pool, time_limit, retry_failed=retry_failed), store, pool, time_limit, progress)
    return rows_of(runs, store, time_limit)


def running_users_code(runs: Plan) -> AbstractContextManager[None]:
    unsure = {procedure for _, procedure in runs if not procedure.is_fully_described}
    return own_changes_ignored(function for procedure in unsure for function in procedure.functions)


def as_stored(runs: Plan, store: Store) -> Plan:
    """Each with the spelling that its activation has in the store."""
    spelling = spellings((task.activation for task, _ in runs), store.activations())
    if all(given == chosen for given, chosen in spelling.items()):
        return runs
    return [(dataclasses.replace(task, activation=spelling[task.activation]), one) for task, one in runs]


def missing(runs: Plan, store: Store, pool: Pool, time_limit: float | None, *, retry_failed: bool) -> Plan:
    settled = store.settled(time_limit, retry_failed=retry_failed)
    if not retry_failed:
        settled -= mended_errors(runs, store, pool, time_limit)
    by_key = {task.key: (task, procedure) for task, procedure in runs}
    return [run for key, run in by_key.items() if key not in settled]


def do(runs: Plan, store: Store, pool: Pool, time_limit: float | None, progress: Progress | None) -> None:
    unwritten: list[tuple[Task, Outcome]] = []
    done, last_written = 0, -math.inf
    try:
        for ended in pool.run(runs, time_limit):
            unwritten += ended
            done += len(ended)
            if unwritten and time.monotonic() > last_written + _SECONDS_BETWEEN_WRITES:
                store.add(unwritten)
                unwritten, last_written = [], time.monotonic()
            if progress is not None:
                progress(done, len(runs))
        if unwritten:
            store.add(unwritten)
    except BaseException:
        try:
            if unwritten:
                store.add(unwritten, wait=False)
        except LockedError:
            _log.warning("the store is locked, so resuming will redo the runs not yet saved (%d)", len(unwritten))
        raise


def rows_of(runs: Plan, store: Store, time_limit: float | None) -> pd.DataFrame:
    table = store.table({task.key for task, _ in runs})
    if time_limit is not None and (late := (table["seconds"] > time_limit) & (table["time_limit"] != time_limit)).any():
        _log.warning("%d stored runs took longer than this time limit allows, and are kept: see `seconds`", late.sum())
    return table


def errors_in_words(runs: pd.DataFrame) -> str:
    """How many runs raised, and each solver's first exception with its place. Empty if none did."""
    raised = runs[runs["status"] == ERROR]
    firsts = [f"{solver}: {error}" for solver, error in raised.groupby("solver")["error"].first().items()]
    return f"{len(raised)} of {len(runs)} runs ended in an error: {'; '.join(firsts)}" if firsts else ""
