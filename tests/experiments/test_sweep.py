import hashlib
import json
import shutil
import signal
import sqlite3
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import psutil
import pytest

import binperc as bp
from binperc.cli.main import main
from binperc.experiments.sweep import plan
from binperc.experiments.task import TASK_FIELDS, Task
from binperc.support import checks
from tests.experiments import solvers_for_tests as own
from tests.helpers import DATA

SMALL = {"n": 41, "alpha": [0.3, 0.49], "samples": 3}


def assert_same_rows(first, second):
    pd.testing.assert_frame_equal(first.drop(columns="seconds"), second.drop(columns="seconds"))


def counted(**options):
    calls = []
    runs = bp.sweep(
        "sign", **SMALL | {"store": "runs.db", "workers": 0} | options, progress=lambda *at: calls.append(at)
    )
    return runs, len(calls)


def test_only_what_is_missing_is_run():
    first, done = counted()
    assert (len(first), done) == (6, 6)
    again, done = counted(alpha=[0.1 + 0.2, 0.49])
    assert done == 0
    pd.testing.assert_frame_equal(first, again)
    assert counted(samples=5)[1] == 4
    assert counted(solvers=[bp.RAMP(rate=0.01), bp.RAMP(rate=0.02), bp.Cooling()])[1] == 12
    assert counted(max_iterations=2000)[1] == 0
    assert len(bp.load_runs("runs.db")) == 22


def test_a_time_out_is_redone_when_it_gets_more_time(caplog):
    def statuses(time_limit):
        runs, done = counted(time_limit=time_limit)
        return set(runs["status"]), done

    assert [statuses(limit) for limit in (1e-8, 1e-8, 1e-9)] == [({"time-limit"}, done) for done in (6, 0, 0)]
    assert statuses(2e-8) == ({"time-limit"}, 6)
    shutil.copy("runs.db", "timed-out.db")
    assert [statuses(limit) for limit in (60, None, 1e-8)] == [({"solved"}, done) for done in (6, 0, 0)]
    assert "6 stored runs took longer" in caplog.text
    assert_same_rows(counted(store="timed-out.db")[0], counted(store=None)[0])


def test_of_two_time_outs_a_merge_keeps_the_longer():
    for store, limit in ("a.db", 1e-9), ("b.db", 1e-8):
        counted(store=store, time_limit=limit)
    for order, target in (["a.db", "b.db"], "ab.db"), (["b.db", "a.db"], "ba.db"):
        bp.merge_runs(order, target)
        assert set(bp.load_runs(target)["time_limit"]) == {1e-8}


GRIDS = {
    "arange": np.arange(0.1, 0.35, 0.1),
    "float32": np.float32([0.1, 0.2, 0.3]),
    "arange in float32": np.arange(0.1, 0.35, 0.1, dtype=np.float32),
    "widened float32": np.float32([0.1, 0.2, 0.3]).tolist(),
}
AXES = {
    "alpha": lambda grid: {"alpha": grid},
    "noise": lambda grid: {"noise": grid, "planted": True},
    "kappa": lambda grid: {"activation": [bp.Sign(float(kappa)) for kappa in grid]},
    "edges": lambda grid: {"activation": [f"steps:-1,{float(edge)}" for edge in grid]},
    "rate": lambda grid: {"solvers": [bp.RAMP(rate=float(rate)) for rate in grid]},
    "arguments": lambda grid: {"solvers": [partial(own.stated_hebb, bias=bias) for bias in grid]},
}


@pytest.mark.parametrize("axis", AXES.values(), ids=AXES)
def test_numbers_that_differ_only_by_rounding_are_one_point(axis):
    def keys(grid):
        return [
            task.key for task, _ in plan(**{"activation": "sign", "n": 21, "alpha": 0.3, "samples": 2} | axis(grid))
        ]

    typed = keys([0.1, 0.2, 0.3])
    assert len(set(typed)) == 6
    assert {name: keys(grid) for name, grid in GRIDS.items()} == dict.fromkeys(GRIDS, typed)
    assert len(set(keys([0.3, 0.3000001, 0.30000001]))) == 6


def test_an_irrational_edge_keeps_its_digits_and_zero_is_zero():
    options = {"n": 21, "alpha": 0.3, "samples": 1, "store": "runs.db", "workers": 0}
    for kappa in 2**0.5, 2 / 2**0.5, 0, np.arange(-0.3, 0.1, 0.1)[3], np.arange(-0.3, 0.1, 0.1, dtype=np.float32)[3]:
        bp.sweep(bp.Sign(float(kappa)), max_iterations=2, **options)
    assert bp.load_runs("runs.db")["activation"].tolist() == ["sign", f"sign:kappa={2**0.5}"]


def test_tiny_arguments_stay_apart():
    solvers = [partial(own.stated_hebb, bias=bias) for bias in (0.0, 1e-15 / 3, 1e-16 / 3, 2.0**-40)]
    assert len(plan("sign", n=21, alpha=0.3, samples=1, solvers=solvers)) == 4


def test_runs_with_noise_seek_the_teacher_by_default(capsys):
    def objectives(**options):
        return [task.objective for task, _ in plan("sign", n=21, alpha=2, samples=1, planted=True, **options)]

    assert objectives(noise=[0, 0.1]) == objectives(field_noise=[0, 0.1], solvers=own.hebb) == ["satisfy", "teacher"]
    assert objectives(noise=0.1, objective="satisfy") == ["satisfy"]
    command = "sweep sign --n 41 --alpha 3 --samples 2 --planted --noise 0,0.1 --max-iterations 30 --workers 0 --json"
    assert main([*command.split(), "--solver", "cooling", "--solver", "sbpi"]) == 0
    out, err = capsys.readouterr()
    assert "SBPI can't learn noisy labels" in err
    shown = {(row["solver"], row.get("noise", 0), "score" in row) for row in json.loads(out)["summary"]}
    assert shown == {("Cooling", 0, False), ("Cooling", 0.1, True), ("SBPI", 0, False), ("SBPI", 0.1, False)}


def test_rows_are_true_of_the_instance_that_their_seed_gives():
    counted(alpha=[0.5, 1.1], planted=True, seed=10, max_iterations=20)
    for run in bp.load_runs("runs.db", weights=True).itertuples():
        instance = bp.random_instance(run.activation, n=run.n, alpha=run.alpha, seed=run.seed, planted=True)
        verdict = bp.verify(instance, run.weights)
        assert (verdict.solved, verdict.violations) == (run.solved, run.violations)
        assert run.teacher_overlap == pytest.approx(run.weights @ instance.teacher / run.n)


def test_any_number_of_workers_gives_the_same_rows():
    options = SMALL | {"solvers": [None, bp.RAMP(rate=0.01, precision="float"), own.careful]}
    here = bp.sweep(["sign", "square-wave:1.5"], workers=0, **options)
    assert len(here) == 36
    for workers in 1, 2:
        assert_same_rows(bp.sweep(["sign", "square-wave:1.5"], workers=workers, **options), here)


def test_a_run_lost_with_its_worker_is_run_again(tmp_path):
    solver = partial(own.dies_once, marker=str(tmp_path / "died"))
    disturbed = bp.sweep("sign", solvers=solver, workers=2, **SMALL)
    assert Path("died").exists()
    assert_same_rows(disturbed, bp.sweep("sign", solvers=solver, workers=0, **SMALL))


def test_a_solver_that_always_crashes_is_an_error_row():
    with pytest.warns(UserWarning, match="died"):
        (error,) = bp.sweep("sign", n=11, alpha=0.3, samples=1, solvers=own.always_dies)["error"]
    assert "died" in error


def test_exceptions_are_rows_until_they_are_retried():
    solver = partial(own.raises_until_mended, marker="mended")
    where = r"6 of 6 runs .* RuntimeError: =not yet \(solvers_for_tests.py, line \d+, in raises_until_mended\)"
    for expected in 6, 0:
        with pytest.warns(UserWarning, match=where):
            assert counted(solvers=solver)[1] == expected
    Path("mended").touch()
    runs, done = counted(solvers=solver, retry_failed=True)
    assert (done, len(bp.load_runs("runs.db"))) == (6, 6)
    assert runs["error"].isna().all()


def test_time_outs_are_rows():
    runs = bp.sweep(
        "sign",
        n=301,
        alpha=1.5,
        samples=1,
        time_limit=0.1,
        max_iterations=10**7,
        solvers=[None, partial(own.dawdles, seconds=600)],
    )
    assert runs["status"].tolist() == ["time-limit"] * 2


@pytest.mark.slow
def test_a_killed_sweep_resumes_to_the_same_rows():
    shutil.copy(own.__file__, "mine.py")
    arguments = "sweep sign --n 41 --alpha 0.3,0.49 --samples 30 --solver mine:dawdles --workers 2 --out"
    command = [sys.executable, "-m", "binperc", *arguments.split()]
    with subprocess.Popen([*command, "runs.db"], stderr=subprocess.DEVNULL) as process:
        stored = 0
        while not stored and process.poll() is None:
            time.sleep(0.05)
            with suppress(bp.InputError):
                stored = len(bp.load_runs("runs.db"))
        workers = psutil.Process(process.pid).children()
        process.send_signal(signal.SIGKILL)
    assert 0 < len(bp.load_runs("runs.db")) < 60
    assert all(worker.status() == psutil.STATUS_ZOMBIE for worker in psutil.wait_procs(workers, timeout=5)[1])
    for store in "runs.db", "undisturbed.db":
        subprocess.run([*command, store], check=True, capture_output=True)
    assert_same_rows(bp.load_runs("runs.db"), bp.load_runs("undisturbed.db"))


def test_two_sweeps_share_a_file():
    with ThreadPoolExecutor(2) as pool:
        list(pool.map(lambda seed: counted(seed=seed, samples=20), [0, 10]))
    assert_same_rows(bp.load_runs("runs.db"), counted(samples=30, store=None)[0])


def test_a_full_disk_loses_nothing():
    before = counted()[0]
    limit = (
        f"import resource; resource.setrlimit(resource.RLIMIT_FSIZE, ({Path('runs.db').stat().st_size + 5000},) * 2)"
    )
    program = f"{limit}; import binperc.__main__ as m; raise SystemExit(m.main())"
    arguments = "sweep sign --n 41 --alpha 0.3,0.49 --samples 300 --workers 0"
    result = subprocess.run([sys.executable, "-B", "-c", program, *arguments.split()], capture_output=True, text=True)
    assert (result.returncode, result.stderr.count("\n")) == (2, 1)
    assert set(before["key"]) <= set(bp.load_runs("runs.db")["key"])


@pytest.mark.parametrize(
    ("sql", "words"), [("PRAGMA user_version = 4", "newer"), ("PRAGMA application_id = 0", "not a store")]
)
def test_other_databases_are_refused_untouched(sql, words):
    counted()
    with closing(sqlite3.connect("runs.db")) as connection:
        connection.execute(sql)
    before = hashlib.sha256(Path("runs.db").read_bytes()).digest()
    with pytest.raises(bp.InputError, match=words):
        counted(samples=4)
    assert hashlib.sha256(Path("runs.db").read_bytes()).digest() == before


def test_stores_merge_and_a_finished_run_wins():
    solver = partial(own.raises_until_mended, marker="mended")
    with pytest.warns(UserWarning, match="not yet"):
        counted(solvers=solver, store="a.db")
    Path("mended").touch()
    counted(solvers=solver, store="b.db", seed=2)
    for order, target in (["a.db", "b.db"], "ab.db"), (["b.db", "a.db"], "ba.db"):
        bp.merge_runs(order, target)
        assert bp.load_runs(target).groupby("seed")["solved"].all().tolist() == [False, False, True, True, True]


def test_format_1_still_opens_and_keeps_its_keys():
    shutil.copy(DATA / "runs-v1.db", "runs.db")
    runs = bp.load_runs("runs.db", weights=True)
    assert len(runs) == 4
    for run in runs.to_dict("records"):
        instance = bp.random_instance("sign", n=21, alpha=run["alpha"], seed=run["seed"], planted=True)
        assert bp.verify(instance, run["weights"]).violations == run["violations"]
        assert Task(*(run[name] for name in TASK_FIELDS[:12])).key == run["key"]
    counted()
    assert len(bp.load_runs("runs.db")) == 10


@pytest.mark.parametrize("read", [bp.load_runs, lambda path: bp.merge_runs(path, "other.db")])
def test_reading_a_store_keeps_the_lock_of_a_writer_in_this_process(read):
    counted()
    rival = "import sqlite3; sqlite3.connect('runs.db', timeout=0).execute('BEGIN IMMEDIATE')"
    with closing(sqlite3.connect("runs.db", isolation_level=None)) as writer:
        writer.execute("BEGIN IMMEDIATE")
        read("runs.db")
        assert "locked" in subprocess.run([sys.executable, "-c", rival], capture_output=True, text=True).stderr


def test_workers_whose_instances_dont_fit_together_are_refused(monkeypatch):
    monkeypatch.setattr(checks, "shared_memory_left", lambda: 150 * 10**6)
    with pytest.raises(bp.TooLargeError, match="fewer workers"):
        counted(n=10_000, alpha=1, workers=2)


@pytest.mark.parametrize(
    "options", [{"alpha": []}, {"n": 0}, {"samples": 10**8}, {"workers": -1}, {"solvers": [3]}, {"time_limit": 0}]
)
def test_bad_arguments_leave_no_file(options):
    with pytest.raises(bp.InputError):
        counted(**options)
    assert not Path("runs.db").exists()
