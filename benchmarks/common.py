"""Timing and printing for the benchmarks. Import it first: it gives every library one thread."""

import os

os.environ |= dict.fromkeys(["OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS", "MKL_NUM_THREADS"], "1")

import json
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

ROOT = Path(__file__).parents[1]


def seconds(action):
    began = time.perf_counter()
    action()
    return time.perf_counter() - began


def best_of(actions, rounds=3):
    """The least time of each action. They take turns, so that a noisy moment hits them alike."""
    times = [[seconds(action) for action in actions] for _ in range(rounds)]
    return [min(column) for column in zip(*times, strict=True)]


def in_a_new_process(script, *arguments, **environment):
    """What the script prints, as JSON."""
    command = [sys.executable, script, *map(str, arguments)]
    return json.loads(subprocess.run(command, env=os.environ | environment, check=True, stdout=subprocess.PIPE).stdout)


@contextmanager
def source_of(commit):
    """The folder src of a commit, or of another checkout."""
    if (Path(commit) / "src").is_dir():
        yield Path(commit).resolve() / "src"
        return
    with tempfile.TemporaryDirectory() as unpacked:
        archive = subprocess.run(["git", "archive", commit, "src"], cwd=ROOT, check=True, stdout=subprocess.PIPE).stdout
        subprocess.run(["tar", "-x", "-C", unpacked], input=archive, check=True)
        yield Path(unpacked) / "src"


def peak_gigabytes():
    """On Linux."""
    with open("/proc/self/status") as status:  # noqa: PTH123
        return next(int(line.split()[1]) for line in status if line.startswith("VmHWM")) * 1024 / 1e9


def table(*headings):
    print(f"\n| {' | '.join(headings)} |\n|{'---|' * len(headings)}")


def row(*cells):
    print(f"| {' | '.join(f'{cell:.3g}' if isinstance(cell, float) else str(cell) for cell in cells)} |", flush=True)
