"""A real scheduler and real worker processes, on the loopback interface."""

from functools import partial
from pathlib import Path

import dask
import pandas as pd
import pytest
from distributed import Client, LocalCluster

import binperc as bp
from binperc.cli.main import main
from tests.experiments import solvers_for_tests as own

pytestmark = pytest.mark.filterwarnings("ignore::ResourceWarning", "ignore::pytest.PytestUnraisableExceptionWarning")


@pytest.mark.slow
def test_dask_gives_the_same_rows_even_if_a_worker_dies(tmp_path):
    options = {"n": 41, "alpha": [0.3, 0.49], "samples": 4}
    solvers = [bp.Cooling(), partial(own.dies_once, marker=str(tmp_path / "died"))]
    cluster = LocalCluster(
        n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address="127.0.0.1:0", silence_logs=50
    )
    with cluster, Client(cluster) as client:
        on_dask = bp.sweep("sign", solvers=solvers, client=client, store="runs.db", **options)
        arguments = "sweep sign --n 41 --alpha 0.3,0.49 --samples 5 --scheduler"
        assert main([*arguments.split(), cluster.scheduler_address]) == 0
    assert Path("died").exists()
    assert len(bp.load_runs("runs.db")) == 18
    here = bp.sweep("sign", solvers=solvers, workers=0, **options)
    pd.testing.assert_frame_equal(on_dask.drop(columns="seconds"), here.drop(columns="seconds"))


@pytest.mark.slow
def test_a_solver_that_kills_the_only_worker_gives_error_rows_for_its_own_runs_alone():
    options = {"n": [21, 23], "alpha": 0.3, "samples": 2, "solvers": partial(own.dies_at, n=23)}
    where = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "silence_logs": 50}
    # By default the cluster gives a worker up if it is down 15 s after a death, even if that is from a later one.
    settings = {"distributed.scheduler.allowed-failures": 1, "distributed.deploy.lost-worker-timeout": "1h"}
    with (
        dask.config.set(settings),
        LocalCluster(n_workers=1, threads_per_worker=1, **where) as cluster,
        Client(cluster) as client,
        pytest.warns(UserWarning, match=r"2 of 4 runs .* died|no workers"),
    ):
        runs = bp.sweep("sign", client=client, **options)
    assert (runs["status"] == "error").tolist() == [False, False, True, True]
