"""Stores that another program holds, or that have unusual names."""

import signal
import sqlite3
import threading
from contextlib import closing
from pathlib import Path, PureWindowsPath

import pytest

import binperc as bp
from binperc.cli.main import main
from binperc.experiments import store

SMALL = {"n": 21, "alpha": 0.3, "samples": 2, "store": "runs.db", "workers": 0}
MORE = "sweep sign --n 21 --alpha 0.3 --samples 4 --workers 0"


@pytest.fixture
def other_program():
    bp.sweep("sign", **SMALL)
    with closing(sqlite3.connect("runs.db", isolation_level=None, check_same_thread=False)) as connection:
        yield connection


def hold(connection, kind="DEFERRED"):
    connection.execute(f"BEGIN {kind}")
    connection.execute("SELECT * FROM runs").fetchall()


def once_it_waits(monkeypatch, action):
    """Another thread does `action` a moment after the remark, so that it finds SQLite waiting."""
    remark, timers = store._log.warning, [threading.Timer(0.03, action)]
    monkeypatch.setattr(store._log, "warning", lambda *text: (remark(*text), timers and timers.pop().start()))


@pytest.mark.parametrize(
    ("kind", "command"), [("DEFERRED", MORE), ("EXCLUSIVE", MORE), ("EXCLUSIVE", "convert runs.db runs.csv")]
)
def test_ctrl_c_ends_the_wait_for_a_lock(other_program, kind, command, monkeypatch, capsys):
    before = signal.signal(signal.SIGINT, signal.default_int_handler)  # a job in the background ignores it
    hold(other_program, kind)
    once_it_waits(monkeypatch, lambda: signal.raise_signal(signal.SIGINT))
    monkeypatch.setattr(store, "_SECONDS_OF_PATIENCE", 30)
    try:
        assert main(command.split()) == 130  # it would be 2 if the patience ran out
    finally:
        signal.signal(signal.SIGINT, before)
    assert "waiting for runs.db" in capsys.readouterr().err
    other_program.rollback()
    assert len(bp.load_runs("runs.db")) == 2


def test_a_sweep_goes_on_when_the_reader_lets_go(other_program, monkeypatch):
    hold(other_program)
    assert len(bp.sweep("sign", **SMALL)) == 2  # with nothing to write, it needn't wait
    once_it_waits(monkeypatch, other_program.rollback)
    assert main(MORE.split()) == 0
    assert len(bp.load_runs("runs.db")) == 4


def test_a_lock_that_lasts_is_an_error(other_program, monkeypatch):
    hold(other_program)
    monkeypatch.setattr(store, "_SECONDS_OF_PATIENCE", 0.2)
    with pytest.raises(bp.BinpercError, match="locked: close the program"):
        bp.sweep("sign", **SMALL | {"samples": 3})


@pytest.mark.parametrize("name", ["a b?c#%20.db", "δ.db", "/{}/two-slashes.db"])
def test_a_store_may_have_any_name(name):
    name = name.format(Path.cwd())
    bp.sweep("sign", **SMALL | {"store": name})
    assert len(bp.load_runs(name)) == 2


def test_windows_paths_have_no_host_in_their_uri():
    """SQLite refuses a host: see sqlite.org/uri.html, section 3.1."""
    assert store._uri(PureWindowsPath(r"\\server\share\a b.db")) == "file:////server/share/a%20b.db"
    assert store._uri(PureWindowsPath(r"C:\runs\a.db")) == "file:///C:/runs/a.db"
