"""alpha="edge": the search on known curves, and sweeps that use it."""

import json
import os
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import binperc as bp
from binperc.cli.main import main
from binperc.experiments.edge_search import Search
from tests.experiments import solvers_for_tests as own

SMALL = {"alpha": "edge", "samples": 6, "max_iterations": 20, "workers": 0}


def followed(search, rate, n):
    rates = {}
    while alphas := search.next_alphas(rates, n):
        assert not {round(alpha * n) for alpha in alphas} & {round(alpha * n) for alpha in rates}
        rates |= {alpha: rate(alpha) for alpha in alphas}
        assert len(rates) < 40
    return rates


@given(st.floats(0.03, 8), st.floats(0.008, 0.1), st.booleans())
def test_the_search_resolves_any_slope(edge, width, rising):
    search = Search(0.7, 12, 0.01) if rising else Search(0.7, 0.01, 12)
    rates = followed(search, lambda alpha: 0.5 + np.tanh(np.log(alpha / edge) / width) * (rising - 0.5), 10**5)
    assert search.has_found(rates)
    assert min(rates.values()) <= 0.05 < 0.95 <= max(rates.values())
    assert sum(0.05 < rate < 0.95 for rate in rates.values()) >= 3
    assert search.nearest_to_the_edge(rates, 1) == [pytest.approx(edge, rel=2 * width)]


@given(st.integers(3, 3000), st.integers(0, 99), st.sampled_from([1, 2, 10]))
def test_the_search_ends_within_its_bounds_whatever_the_rates(n, seed, samples):
    random = np.random.default_rng(seed)
    rates = followed(Search(0.7, 0.02, 12), lambda _: random.integers(samples + 1) / samples, n)
    assert 0.02 <= min(rates) <= max(rates) <= 12


def test_on_an_uneven_grid_a_rate_of_one_half_is_the_edge():
    rows = [(alpha, seed, seed < wins) for alpha, wins in {0.7: 9, 0.71: 5, 0.9: 0}.items() for seed in range(10)]
    runs = pd.DataFrame(rows, columns=["alpha", "seed", "solved"]).assign(n=100)
    assert bp.half_success(runs)["alpha_half"].item() == 0.71


def test_each_solver_and_size_gets_its_own_edge(capsys):
    command = "sweep sign --n 61,121 --alpha edge --samples 8 --max-iterations 20 --workers 0 --json"
    assert main([*command.split(), "--solver=cooling", "--solver=tests.experiments.solvers_for_tests:hebb"]) == 0
    edges = pd.DataFrame(json.loads(capsys.readouterr().out)["edges"]).set_index(["solver", "n"])
    assert edges.loc["Cooling", "alpha_half"].between(0.65, 0.95).all()
    assert edges.loc["hebb", "alpha_half"].between(0.08, 0.25).all()
    assert edges[["low", "high"]].notna().all(axis=None)
    runs = bp.load_runs("runs.db")
    assert set(runs.groupby(["solver", "n", "alpha"]).size()) == {8}
    one = runs.query("solver == 'Cooling' and n == 61")
    plain = bp.sweep("sign", n=61, **SMALL | {"alpha": set(one["alpha"]), "samples": 8})
    assert plain["key"].tolist() == one["key"].tolist()


def test_with_a_teacher_both_edges_are_found():
    runs = bp.sweep("square-wave:1.5", n=151, planted=True, **SMALL | {"max_iterations": 60})
    falling, rising = bp.half_success(runs).itertuples()
    assert falling.alpha_half < bp.teacher_threshold("square-wave:1.5").value < rising.alpha_half


KILLED = """
import os, signal
import binperc as bp
from binperc.experiments import execution
from tests.experiments.solvers_for_tests import hebb

def kill(done, total):
    if done >= 57:
        os.kill(os.getpid(), signal.SIGKILL)

execution._SECONDS_BETWEEN_WRITES = 0.002  # so that the kill leaves a point half done
bp.sweep("sign", n=[61, 81], solvers=[hebb, "cooling"], store="runs.db", progress=kill, **{})
"""


def test_a_killed_sweep_resumes_to_the_same_rows():
    root = Path(__file__).parents[2]
    environment = os.environ | {"PYTHONPATH": os.pathsep.join([*sys.path, str(root)])}
    assert subprocess.run([sys.executable, "-c", KILLED.format(SMALL)], env=environment).returncode == -signal.SIGKILL
    saved, done = len(bp.load_runs("runs.db")), [0]
    options = {"n": [61, 81], "solvers": [own.hebb, "cooling"], **SMALL}
    whole = bp.sweep("sign", **options)
    resumed = bp.sweep("sign", store="runs.db", progress=lambda count, _: done.append(count), **options)
    assert (48 <= saved <= 57, done[-1], done) == (True, len(whole) - saved, sorted(done))
    pd.testing.assert_frame_equal(resumed.drop(columns="seconds"), whole.drop(columns="seconds"))
    assert len(bp.load_runs("runs.db")) == len(whole)


def from_a_file(instance, *, seed, max_iterations):
    return own.hebb(instance, seed=seed, max_iterations=1) if instance.p >= int(Path("fewest").read_text()) else None


def test_an_edit_that_shows_only_near_the_edge_starts_a_new_series():
    options = {"n": 201, "solvers": from_a_file, "store": "runs.db", **SMALL}
    Path("fewest").write_text("0")
    before = bp.sweep("sign", **options)
    Path("fewest").write_text("100")  # the search starts at 141 rows
    with pytest.warns(UserWarning, match="new series"), pytest.raises(bp.OutOfRangeError):
        bp.sweep("sign", **options)
    Path("fewest").write_text("0")
    assert bp.sweep("sign", **options).equals(before)


@pytest.mark.parametrize(
    ("solver", "patterns", "words"),
    [
        (lambda instance, **_: None, "gaussian", "half the runs or fewer at every α down to 0.05"),
        (lambda instance, **_: np.ones(instance.n), "gaussian", "half the runs or fewer"),
        (lambda instance, **_: 1 / 0, "gaussian", "ended in an error: .*ZeroDivisionError"),
        (lambda instance, **_: np.ones(instance.n), lambda n, p, seed: np.ones((p, n)), "at every α up to 4.1"),
    ],
)
def test_a_solver_without_an_edge_is_an_error_that_keeps_the_runs(solver, patterns, words):
    with pytest.raises(bp.OutOfRangeError, match=f"mine has no edge in reach on sign, N = 100; .*{words}"):
        bp.sweep("sign", n=100, labels="positive", solvers={"mine": solver}, patterns=patterns, store="a.db", **SMALL)
    assert 6 < len(bp.load_runs("a.db")) < 100


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"alpha": "egde"}, "or 'edge'"),
        ({"objective": "errors"}, "judged by a score"),
        ({"planted": True, "noise": 0.1, "solvers": "ramp"}, "judged by a score"),
    ],
)
def test_what_has_no_edge_is_refused_at_once(options, words):
    with pytest.raises(bp.InputError, match=words):
        bp.sweep("sign", n=50, store="a.db", **SMALL | options)
    assert not Path("a.db").exists()
