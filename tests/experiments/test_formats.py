"""Stores of both formats. Release 0.1.0 wrote runs-v1-solvers.db, with the sweep of `resumed`."""

import shutil
import signal
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pandas as pd
import pytest

import binperc as bp
from binperc.experiments.task import TASK_FIELDS, Task
from tests.experiments import solvers_for_tests as own
from tests.helpers import DATA

OLD, NEW = DATA / "runs-v1-solvers.db", DATA / "runs-v2.db"


def query(path, sql):
    with closing(sqlite3.connect(path)) as connection:
        return connection.execute(sql).fetchall()


def resumed(solver):
    done = [0]
    options = {"n": 21, "alpha": [0.3, 1.5], "samples": 2, "max_iterations": 20, "store": "runs.db", "workers": 0}
    runs = bp.sweep("sign", solvers=solver, progress=lambda count, _: done.append(count), **options)
    return runs, done[-1]


def test_reading_format_1_leaves_its_bytes_even_if_it_is_read_only():
    shutil.copy(OLD, "runs.db")
    for mode in 0o644, 0o444:
        Path("runs.db").chmod(mode)
        runs = bp.load_runs("runs.db", weights=True)
        bp.merge_runs("runs.db", "other.db")
        assert Path("runs.db").read_bytes() == OLD.read_bytes()
    assert len(runs) == 12
    assert (set(runs["objective"]), set(runs["noise"]), set(runs["field_noise"])) == ({"satisfy"}, {0}, {0})
    assert runs[["overlap", "margin", "distance", "second_weights"]].isna().all(axis=None)
    assert not {"objective", "noise", "overlap"} & set(bp.success_rates(runs))


def test_only_a_stated_revision_inherits_the_rows_of_the_release():
    shutil.copy(OLD, "runs.db")
    before = bp.load_runs("runs.db", weights=True)
    assert resumed(own.stated_hebb)[1] == 0
    assert Path("runs.db").read_bytes() == OLD.read_bytes()
    assert [resumed(solver)[1] for solver in (own.hebb, bp.Cooling(), own.stated_hebb, own.hebb)] == [4, 4, 0, 0]
    assert query("runs.db", "PRAGMA user_version") == [(2,)]
    after = bp.load_runs("runs.db", weights=True)
    pd.testing.assert_frame_equal(after[after["key"].isin(before["key"])].reset_index(drop=True), before)
    assert bp.half_success(after)["solver"].value_counts().to_dict() == {"Cooling": 2, "hebb": 2, "stated_hebb": 1}


@pytest.mark.parametrize("solver", [bp.Cooling(), bp.RAMP(), bp.RateSearch()])
def test_a_built_in_solver_inherits_no_rows_of_another_release(solver, caplog):
    """Release 0.2.0 wrote the file, with the sweep of `resumed` for these solvers and `careful`."""
    shutil.copy(DATA / "runs-v2-solvers.db", "runs.db")
    before = bp.load_runs("runs.db", weights=True)
    with caplog.at_level("INFO", "binperc"):
        runs, done = resumed(solver)
    assert "another revision's" in caplog.text
    after = bp.load_runs("runs.db", weights=True)
    assert (len(before), done, len(after)) == (16, 4, 20)
    assert not set(runs["key"]) & set(before["key"])
    pd.testing.assert_frame_equal(after[after["key"].isin(before["key"])].reset_index(drop=True), before)
    assert (bp.half_success(after)["solver"] == runs["solver"][0]).sum() == 2


@pytest.mark.filterwarnings("ignore:.*new series")  # another Python's bytecode gives another function, without it
def test_nor_does_a_function_that_calls_one():
    shutil.copy(DATA / "runs-v2-solvers.db", "runs.db")
    assert resumed(own.careful)[1] == 4


@pytest.mark.parametrize(("source", "target"), [(OLD, NEW), (NEW, OLD)])
def test_formats_merge_either_way(source, target):
    shutil.copy(source, "source.db")
    shutil.copy(target, "target.db")
    bp.merge_runs("source.db", "target.db")
    assert Path("source.db").read_bytes() == source.read_bytes()
    assert query("target.db", "PRAGMA table_info(runs)") == query(NEW, "PRAGMA table_info(runs)")
    merged = bp.load_runs("target.db", weights=True)
    assert len(merged) == 12 + 6
    for store in OLD, NEW:
        alone = bp.load_runs(store, weights=True)
        part = merged[merged["key"].isin(alone["key"])].reset_index(drop=True)
        pd.testing.assert_frame_equal(part, alone, check_dtype=False)


def test_format_2_opens_and_keeps_its_keys():
    runs = bp.load_runs(NEW, weights=True)
    assert set(runs["objective"]) == {"margin", "errors", "distance"}
    for run in runs.to_dict("records"):
        verdict = bp.verify(bp.random_instance("sign", n=21, alpha=run["alpha"], seed=run["seed"]), run["weights"])
        assert (verdict.margin, verdict.distance) == pytest.approx((run["margin"], run["distance"]))
        assert Task(**{name: run[name] for name in TASK_FIELDS} | {"overlap": None}).key == run["key"]


KILLED = """
import os, signal, sys
from binperc.experiments.store import open_store

with open_store("runs.db", create=True) as store, open_store("large.db", create=False) as other:
    store._connection.execute("PRAGMA cache_size = 1")  # so that changes reach the file before the commit
    store._connection.set_trace_callback(lambda sql: sys.argv[1] in sql and os.kill(os.getpid(), signal.SIGKILL))
    store.absorb(other)
"""


@pytest.mark.parametrize("moment", ["ADD COLUMN margin", "COMMIT"])
def test_a_kill_during_the_migration_loses_nothing(moment):
    shutil.copy(OLD, "runs.db")
    shutil.copy(NEW, "large.db")
    with closing(sqlite3.connect("large.db")) as connection, connection:
        connection.execute("UPDATE runs SET weights = zeroblob(100000)")
    assert subprocess.run([sys.executable, "-c", KILLED, moment]).returncode == -signal.SIGKILL
    assert Path("runs.db-journal").exists()
    if moment == "COMMIT":
        assert Path("runs.db").read_bytes() != OLD.read_bytes()
    pd.testing.assert_frame_equal(bp.load_runs("runs.db", weights=True), bp.load_runs(OLD, weights=True))
    assert query("runs.db", "PRAGMA user_version") == [(1,)]
    bp.merge_runs(NEW, "runs.db")
    assert len(bp.load_runs("runs.db")) == 12 + 6
