"""Stores of every format. Release 0.1.0 wrote runs-v1-solvers.db, with the sweep of `resumed`.

runs-v2-options.db, of release 0.2.0, and runs-v3.db have the same runs: noisy ones, collisions, and one of RateSearch.
"""

import itertools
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
from binperc.experiments.task import TASK_FIELDS, Task, as_json, ensemble_of_run
from tests.experiments import solvers_for_tests as own
from tests.helpers import DATA

OLD, MIDDLE, NEW = DATA / "runs-v1-solvers.db", DATA / "runs-v2-options.db", DATA / "runs-v3.db"
EVERY_STORE = sorted(DATA.glob("runs-v*.db"))


def query(path, sql):
    with closing(sqlite3.connect(path)) as connection:
        return connection.execute(sql).fetchall()


def cells(table):
    return table.astype(object).where(table.notna(), None).to_dict("records")


def resumed(solver):
    done = [0]
    options = {"n": 21, "alpha": [0.3, 1.5], "samples": 2, "max_iterations": 20, "store": "runs.db", "workers": 0}
    runs = bp.sweep("sign", solvers=solver, progress=lambda count, _: done.append(count), **options)
    return runs, done[-1]


@pytest.mark.parametrize("store", EVERY_STORE, ids=lambda store: store.stem)
def test_reading_leaves_the_bytes_even_if_they_are_read_only(store):
    shutil.copy(store, "runs.db")
    for mode in 0o644, 0o444:
        Path("runs.db").chmod(mode)
        bp.load_runs("runs.db", weights=True)
        bp.merge_runs("runs.db", "other.db")
        assert Path("runs.db").read_bytes() == store.read_bytes()


@pytest.mark.parametrize("store", EVERY_STORE, ids=lambda store: store.stem)
def test_every_stored_cell_and_key_comes_back_before_and_after_a_write(store):
    with closing(sqlite3.connect(store)) as connection:
        stored = pd.read_sql("SELECT * FROM runs", connection).set_index("key").sort_index()
    stored = stored.drop(columns=["weights", "second_weights", "options", "measures"], errors="ignore")
    shutil.copy(store, "runs.db")
    bp.merge_runs(store, "runs.db")
    assert query("runs.db", "PRAGMA table_info(runs)") == query(NEW, "PRAGMA table_info(runs)")
    runs = bp.load_runs(store, weights=True)
    pd.testing.assert_frame_equal(bp.load_runs("runs.db", weights=True), runs, check_exact=True)
    assert cells(runs.set_index("key").sort_index()[stored.columns]) == cells(stored)
    for run in cells(runs):
        run["options"] = as_json(ensemble_of_run(run).options)
        assert Task(*(run[name] for name in TASK_FIELDS)).key == run["key"]


def test_format_1_reads_as_if_nothing_were_set():
    runs = bp.load_runs(OLD, weights=True)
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
    assert query("runs.db", "PRAGMA user_version") == [(3,)]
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


@pytest.mark.parametrize(("source", "target"), list(itertools.permutations([OLD, MIDDLE, NEW], 2)))
def test_formats_merge_either_way(source, target):
    shutil.copy(source, "source.db")
    shutil.copy(target, "target.db")
    bp.merge_runs("source.db", "target.db")
    assert Path("source.db").read_bytes() == source.read_bytes()
    assert query("target.db", "PRAGMA table_info(runs)") == query(NEW, "PRAGMA table_info(runs)")
    merged = bp.load_runs("target.db", weights=True)
    originals = [bp.load_runs(store, weights=True) for store in (source, target)]
    assert len(merged) == sum(map(len, originals))
    for alone in originals:
        part = merged.loc[merged["key"].isin(alone["key"]), alone.columns].reset_index(drop=True)
        pd.testing.assert_frame_equal(part.isna(), alone.isna())
        filled = alone.dropna(axis="columns", how="all")
        pd.testing.assert_frame_equal(part[filled.columns], filled, check_exact=True)


def test_format_2_has_its_weights():
    runs = bp.load_runs(DATA / "runs-v2.db", weights=True)
    assert set(runs["objective"]) == {"margin", "errors", "distance"}
    for run in runs.to_dict("records"):
        verdict = bp.verify(bp.random_instance("sign", n=21, alpha=run["alpha"], seed=run["seed"]), run["weights"])
        assert (verdict.margin, verdict.distance) == pytest.approx((run["margin"], run["distance"]))


def test_options_and_measures_are_columns_of_their_types():
    runs = bp.load_runs(NEW)
    assert set(runs["field_noise"]) == {0, 0.123456789012}
    assert runs["learned_field_noise"].notna().tolist() == (runs["objective"] == "teacher").tolist()
    assert runs["rate_iterations"].notna().tolist() == (runs["solver"] == "RateSearch").tolist()
    for table in runs, bp.load_runs(OLD):
        types = table.dtypes[["noise", "field_noise", "rate", "learned_noise", "rate_iterations"]]
        assert list(map(str, types)) == ["float64"] * 4 + ["Int64"]


def test_a_later_measure_is_a_column_and_a_later_option_is_refused():
    shutil.copy(NEW, "runs.db")
    with closing(sqlite3.connect("runs.db", isolation_level=None)) as connection:
        connection.execute("UPDATE runs SET measures = ? WHERE solver = 'RateSearch'", ['{"focus": 0.5}'])
        assert bp.load_runs("runs.db")["focus"].dropna().tolist() == [0.5]
        connection.execute("UPDATE runs SET options = ? WHERE solver = 'RateSearch'", ['{"colour": 1}'])
    with pytest.raises(bp.InputError, match="option 'colour': upgrade"):
        bp.load_runs("runs.db")


USERS_OWN = """
    ALTER TABLE runs ADD COLUMN comment TEXT NOT NULL DEFAULT 'none';
    ALTER TABLE runs ADD COLUMN Measures TEXT;
    ALTER TABLE runs ADD COLUMN own_measures BLOB;
    ALTER TABLE runs ADD COLUMN doubled INTEGER GENERATED ALWAYS AS (2 * n);
    DELETE FROM runs WHERE rowid = 1;
    UPDATE runs SET comment = 'seen ' || key, Measures = 'not JSON ' || seed, own_measures = x'00ff';
    CREATE INDEX by_comment ON runs (comment, rate);
    CREATE INDEX by_measures ON runs (Measures);
    CREATE TABLE log (run TEXT REFERENCES runs (key) ON DELETE CASCADE);
    INSERT INTO log SELECT key FROM runs;
    CREATE TRIGGER logged AFTER INSERT ON runs BEGIN INSERT INTO log VALUES (new.key); END;
    CREATE VIEW mine AS SELECT rowid AS place, key, rate, comment, Measures AS said, own_measures, doubled FROM runs;
"""


def annotated(old):
    """A copy with a user's additions. Gives what their view shows, and the names of all in the file."""
    shutil.copy(old, "runs.db")
    with closing(sqlite3.connect("runs.db")) as connection:
        connection.executescript(USERS_OWN)
    return users_own()


def users_own():
    seen = query("runs.db", "SELECT * FROM mine WHERE comment != 'none' ORDER BY place")
    return seen, query("runs.db", "SELECT type, name FROM sqlite_master ORDER BY name")


@pytest.mark.parametrize("old", [OLD, MIDDLE], ids=lambda store: store.stem)
def test_a_migration_keeps_all_that_a_user_added(old, caplog):
    before = annotated(old)
    runs = bp.load_runs("runs.db", weights=True)
    assert len(before[0]) == len(runs) > 0
    bp.sweep("sign", n=23, alpha=0.3, samples=2, store="runs.db", workers=0)
    assert query("runs.db", "PRAGMA user_version") == [(3,)]
    assert users_own() == before
    assert "yours is now named own_own_measures" in caplog.text
    assert query("runs.db", "SELECT count(*) FROM log") == [(len(runs) + 2,)]
    assert query("runs.db", "PRAGMA integrity_check") == [("ok",)]
    after = bp.load_runs("runs.db", weights=True).query("n != 23").reset_index(drop=True)
    assert cells(after.drop(columns=["weights", "second_weights"])) == cells(
        runs.drop(columns=["weights", "second_weights"])
    )


def test_queries_on_the_columns_of_format_2_see_new_runs():
    shutil.copy(OLD, "runs.db")
    bp.sweep("sign", n=23, alpha=1, samples=1, planted=True, noise=0.05, store="runs.db", workers=0)
    assert query("runs.db", "SELECT noise, learned_noise NOTNULL FROM runs WHERE n = 23") == [(0.05, 1)]


KILLED = """
import os, signal, sys
from binperc.experiments.store import open_store

with open_store("runs.db", create=True) as store, open_store("large.db", create=False) as other:
    store._connection.execute("PRAGMA cache_size = 1")  # so that changes reach the file before the commit
    store._connection.set_trace_callback(lambda sql: sys.argv[1] in sql and os.kill(os.getpid(), signal.SIGKILL))
    store.absorb(other)
"""


@pytest.mark.parametrize(("old", "version", "moment"), [(OLD, 1, "ADD COLUMN measures"), (MIDDLE, 2, "COMMIT")])
def test_a_kill_during_the_migration_loses_nothing(old, version, moment):
    added = annotated(old)
    before, untouched = bp.load_runs("runs.db", weights=True), Path("runs.db").read_bytes()
    shutil.copy(NEW, "large.db")
    with closing(sqlite3.connect("large.db")) as connection, connection:
        connection.execute("UPDATE runs SET weights = zeroblob(100000)")
    assert subprocess.run([sys.executable, "-c", KILLED, moment]).returncode == -signal.SIGKILL
    assert Path("runs.db-journal").exists()
    if moment == "COMMIT":
        assert Path("runs.db").read_bytes() != untouched
    pd.testing.assert_frame_equal(bp.load_runs("runs.db", weights=True), before)
    assert (query("runs.db", "PRAGMA user_version"), users_own()) == ([(version,)], added)
    bp.merge_runs(NEW, "runs.db")
    assert (len(bp.load_runs("runs.db")), users_own()) == (len(before) + len(bp.load_runs(NEW)), added)
