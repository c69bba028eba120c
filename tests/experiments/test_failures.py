"""Solvers that give up, raise, overrun or are interrupted: none passes for an ordinary result."""

import signal
import threading
import time
from contextlib import suppress
from functools import partial

import numpy as np
import pytest

import binperc as bp
from binperc.cli.main import main

SMALL = {"n": 21, "alpha": [0.2, 0.3, 0.4, 0.5], "samples": 5, "workers": 0}
EASY = bp.random_instance("sign", n=21, alpha=0.2)


def gives_up(instance, *, seed, max_iterations):
    return None


def raises_above(instance, *, seed, max_iterations):
    if instance.alpha > 0.35:
        raise ValueError("too dense")
    return bp.solve(instance, seed=seed)


def spins(instance, *, seed, max_iterations, turns):
    while True:
        turns.append(None)
        time.sleep(0.001)


def test_giving_up_is_never_success():
    assert not bp.sweep("symmetric:3", n=21, alpha=0.5, samples=30, solvers=gives_up, workers=0)["solved"].any()


@pytest.mark.parametrize(("status", "words"), [("error", "10 errors"), ("time-limit", "10 time-outs")])
def test_errors_and_time_outs_show_in_every_note_and_picture(status, words):
    with pytest.warns(UserWarning, match=r"10 of 20 runs .* too dense \(test_failures.py, line \d+, in raises_above"):
        runs = bp.sweep("sign", solvers=raises_above, **SMALL)
    runs["status"] = runs["status"].replace("error", status)
    for analysis in bp.half_success, bp.size_trend, bp.fit_divergence:
        assert words in analysis(runs)["note"].item()
    assert bp.time_to_solution(runs)["censored"].tolist() == [0, 0, 5, 5]
    for kind in "solved", "time", "size":
        legend = bp.plot_runs(runs, kind=kind, thresholds=False).axes[0].get_legend()
        assert any(words in text.get_text() for text in legend.get_texts())


@pytest.mark.parametrize(("alpha", "status", "start"), [("0.4", 2, "error: 2 of 2"), ("0.2,0.4", 0, "warning: 2 of 4")])
def test_the_exit_status_when_runs_raise(alpha, status, start, capsys, monkeypatch):
    monkeypatch.setattr(bp, "raises_above", raises_above, raising=False)
    for _ in "afresh", "resumed":
        command = f"sweep sign --n 21 --alpha {alpha} --samples 2 --workers 0 --solver binperc:raises_above"
        assert main(command.split()) == status
        (line,) = capsys.readouterr().err.splitlines()
        assert line.startswith(f"binperc: {start}")
        assert "test_failures.py, line" in line


@pytest.mark.filterwarnings("ignore:the solver function can't be stopped")  # a busy machine may be late
def test_solve_stops_a_function_at_the_time_limit():
    before, turns = set(threading.enumerate()), []
    solution = bp.solve(EASY, solver=partial(spins, turns=turns), time_limit=0.5)
    assert (solution.status, solution.solved) == ("time-limit", False)
    for thread in set(threading.enumerate()) - before:
        thread.join(60)
        assert not thread.is_alive()


def test_solve_says_when_it_cant_stop_a_function():
    release = threading.Event()
    with pytest.warns(UserWarning, match="can't be stopped"):
        solution = bp.solve(EASY, solver=lambda instance, **_: release.wait(), time_limit=0.5)
    release.set()
    assert solution.status == "time-limit"


def test_a_time_limit_that_is_not_reached_changes_nothing():
    assert bp.solve(EASY, solver=raises_above, time_limit=1e12).solved
    with pytest.raises(ValueError, match="too dense"):
        bp.solve(bp.random_instance("sign", n=21, alpha=0.5), solver=raises_above, time_limit=600)


@pytest.fixture
def _usual_ctrl_c():
    before = signal.signal(signal.SIGINT, signal.default_int_handler)  # a job in the background ignores it
    yield
    signal.signal(signal.SIGINT, before)


def swallows(instance, *, seed, max_iterations):
    with suppress(BaseException):
        signal.raise_signal(signal.SIGINT)
    return np.ones(instance.n)


def disguises(instance, *, seed, max_iterations):
    try:
        signal.raise_signal(signal.SIGINT)
    except KeyboardInterrupt:
        raise SystemError("as from a compiled function") from None


@pytest.mark.usefixtures("_usual_ctrl_c")
@pytest.mark.parametrize("solver", [swallows, disguises])
def test_ctrl_c_in_a_solver_leaves_no_row(solver):
    with pytest.raises(KeyboardInterrupt):
        bp.sweep("sign", solvers=solver, store="runs.db", **SMALL)
    assert bp.load_runs("runs.db").empty


@pytest.mark.usefixtures("_usual_ctrl_c")
def test_ctrl_c_in_a_count_exits_130(capsys):
    bp.count_solutions(bp.random_instance("sign", n=26, alpha=0.7))
    bp.save_instance(bp.random_instance("sign", n=42, alpha=0.7), "a.npz")
    timer = threading.Timer(1.5, signal.raise_signal, [signal.SIGINT])
    timer.start()
    try:
        assert main(["count", "a.npz", "--threads", "1", "--force"]) == 130
    finally:
        timer.cancel()
    assert "Error" not in capsys.readouterr().err
