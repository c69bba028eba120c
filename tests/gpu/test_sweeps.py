"""Sweeps, studies and the benchmark on a card."""

import os
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

import binperc as bp
from binperc.errors import DeviceError, TooLargeError, UnsupportedError
from tests.gpu.emulation import cards_used

OPTIONS = {"n": 151, "alpha": [0.4, 0.9], "samples": 4, "max_iterations": 40}
ROOT = Path(__file__).parents[2]


def assert_the_cpus(runs, **options):
    on_cpu = bp.sweep("sign", workers=0, device="cpu", **options)
    pd.testing.assert_frame_equal(runs.drop(columns="seconds"), on_cpu.drop(columns="seconds"), check_exact=True)


@pytest.mark.parametrize("options", [{}, {"planted": True}, {"objective": "collision", "overlap": 0.7}])
def test_a_sweep_in_this_process(card, redrawn, options):
    assert_the_cpus(bp.sweep("sign", workers=0, device="gpu", **OPTIONS, **options), **OPTIONS, **options)


def test_only_workers_that_have_room_are_started_and_each_keeps_its_card(emulate):
    emulate(1.5e9, 1e9, 1.5e9)  # room for one, none and one
    assert_the_cpus(bp.sweep("sign", workers=5, device="gpu", **OPTIONS), **OPTIONS)
    workers, numbers = zip(*cards_used(), strict=True)
    assert sorted(numbers) == [0, 2]
    assert len(set(workers) - {os.getpid()}) == 2


@pytest.mark.parametrize("workers", [0, 2])
@pytest.mark.parametrize(("sizes", "error"), [([], DeviceError), ([1e8], TooLargeError)])
def test_a_sweep_without_a_card_that_will_do_stores_nothing(emulate, workers, sizes, error):
    emulate(*sizes)
    with pytest.raises(error):
        bp.sweep("sign", workers=workers, device="gpu", store="runs.db", **OPTIONS)
    assert not Path("runs.db").exists() or bp.load_runs("runs.db").empty


def test_a_sweep_refuses_a_solver_in_float(emulate):
    emulate(8e9)
    with pytest.raises(UnsupportedError, match="int8"):
        bp.sweep("sign", solvers=[bp.Cooling(), bp.RAMP()], device="gpu", **OPTIONS)
    assert not cards_used()


def test_a_study(emulate):
    emulate(8e9)
    options = {"n": 101, "samples": 2, "max_iterations": 30, "solvers": bp.Cooling(), "only": "capacity", "workers": 0}
    on_cpu = bp.study("sign", device="cpu", **options)
    assert not cards_used()
    on_gpu = bp.study("sign", device="gpu", **options)
    assert cards_used()
    pd.testing.assert_frame_equal(*(each.runs.drop(columns="seconds") for each in (on_gpu, on_cpu)), check_exact=True)


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore::ResourceWarning", "ignore::pytest.PytestUnraisableExceptionWarning")
def test_each_of_dasks_workers_has_its_own_card_and_the_client_needs_none(emulate, monkeypatch):
    from distributed import Client, LocalCluster

    emulate(8e9, 8e9)
    where = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "silence_logs": 50}
    with LocalCluster(n_workers=2, threads_per_worker=2, **where) as cluster, Client(cluster) as client:
        monkeypatch.setitem(sys.modules, "cupy", None)
        runs = bp.sweep("sign", client=client, device="gpu", **OPTIONS)
    assert_the_cpus(runs, **OPTIONS)
    workers, numbers = zip(*cards_used(), strict=True)
    assert (len(set(workers)), sorted(numbers)) == (2, [0, 1])


@pytest.mark.slow
def test_the_benchmark(emulate):
    emulate(8e9)
    command = [sys.executable, ROOT / "benchmarks/gpu.py", ROOT, "largest", "products", "--shrink", "400"]
    printed = subprocess.run(command, check=True, stdout=subprocess.PIPE, encoding="utf-8").stdout
    rows = [line.strip("| ").split(" | ") for line in printed.splitlines() if line.startswith("| ")]
    assert [row[0] for row in rows[3:]] == ["10", "40", "160"]
    assert (rows[1][0], rows[1][2]) == ("sign, N = 640, α = 0.72", "True")
