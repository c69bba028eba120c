"""Local workers, when the system is short of open files, and when their parent is gone."""

import resource
import subprocess
import sys

import loky
import psutil
import pytest

import binperc as bp
from binperc.experiments.processes import workers_that_fit

SWEEP = "sweep sign --n 21 --alpha 0.3 --samples 40 --workers 40"


@pytest.mark.parametrize(("files", "status", "words"), [(45, 0, "and not 40, since `ulimit -n`"), (24, 2, "raise it")])
def test_more_workers_than_ulimit_allows(files, status, words):
    limit = f"import resource; resource.setrlimit(resource.RLIMIT_NOFILE, ({files},) * 2)"
    program = f"{limit}; from binperc.cli.main import main; raise SystemExit(main())"
    done = subprocess.run([sys.executable, "-c", program, *SWEEP.split()], capture_output=True, text=True)
    assert (done.returncode, done.stderr.count("\n")) == (status, 1)
    assert words in done.stderr
    assert len(bp.load_runs("runs.db")) == (40 if status == 0 else 0)


def test_a_soft_limit_on_open_files_is_raised():
    before = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (psutil.Process().num_fds() + 10, before[1]))
    try:
        assert workers_that_fit(20) == 20
        assert resource.getrlimit(resource.RLIMIT_NOFILE)[0] > 7 * 20
    finally:
        resource.setrlimit(resource.RLIMIT_NOFILE, before)


def test_a_worker_that_the_system_refuses_is_a_clear_error(monkeypatch):
    def refuse(*_, **__):
        raise BlockingIOError(11, "Resource temporarily unavailable")

    monkeypatch.setattr(loky.ProcessPoolExecutor, "submit", refuse)
    with pytest.raises(bp.BinpercError, match="fewer workers"):
        bp.sweep("sign", n=21, alpha=0.3, samples=1, workers=1)


WORKER = """
import os, subprocess, sys, time
from binperc.experiments.processes import _follow_parent
parent = subprocess.Popen([sys.executable, "-c", "input()"], stdin=subprocess.PIPE)
os.getppid = lambda: parent.pid
_follow_parent(parent.pid)
time.sleep(0.6)
print("alive", flush=True)
parent.communicate(b"\\n")
time.sleep(30)
"""


def test_a_worker_ends_with_its_parent_where_getppid_never_changes():
    done = subprocess.run([sys.executable, "-c", WORKER], capture_output=True, text=True)
    assert (done.returncode, done.stdout, done.stderr) == (1, "alive\n", "")
