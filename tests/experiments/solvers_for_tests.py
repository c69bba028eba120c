"""Users' solvers that misbehave. They keep their state in files, as they run in other processes."""

import os
import signal
import time
from pathlib import Path

import binperc as bp


def careful(instance, *, seed, max_iterations):
    return bp.solve(instance, seed=seed, max_iterations=30).weights


def dies_once(instance, *, seed, max_iterations, marker):
    if instance.p == 20 and not Path(marker).exists():
        Path(marker).touch()
        os.kill(os.getpid(), signal.SIGKILL)
    return careful(instance, seed=seed, max_iterations=max_iterations)


def always_dies(instance, *, seed, max_iterations):
    os._exit(1)


def dies_at(instance, *, seed, max_iterations, n):
    if instance.n == n:
        os._exit(1)
    return hebb(instance, seed=seed, max_iterations=max_iterations)


def raises_until_mended(instance, *, seed, max_iterations, marker):
    if not Path(marker).exists():
        raise RuntimeError("=not yet")
    return careful(instance, seed=seed, max_iterations=max_iterations)


def dawdles(instance, *, seed, max_iterations, seconds=0.05):
    time.sleep(seconds)
    return careful(instance, seed=seed, max_iterations=max_iterations)


def hebb(instance, *, seed, max_iterations):
    """This and the next wrote rows of tests/data/runs-v1-solvers.db, under the first release: don't edit them."""
    return [1 if total > 0 else -1 for total in instance.labels @ instance.patterns]


def stated_hebb(instance, *, seed, max_iterations, bias=0.0):
    return [1 if total > bias else -1 for total in instance.labels @ instance.patterns]


stated_hebb.revision = "3"
