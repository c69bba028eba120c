"""Local worker processes, which use one thread each, leave Ctrl-C to their parent, and end with it."""

import logging
import os
import signal
import sys
import threading
import time
import warnings
from collections.abc import Iterator
from concurrent.futures import BrokenExecutor
from contextlib import contextmanager, suppress
from multiprocessing import resource_tracker
from typing import Any

import loky
import psutil

from binperc.errors import BinpercError
from binperc.solvers.function import OverrunWarning

_log = logging.getLogger(__name__)

_FILES_A_WORKER, _FILES_SPARE = 8, 24  # its executor keeps seven pipes open; the rest is for the store and for imports
_ONE_THREAD = dict.fromkeys(
    ["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "NUMBA_NUM_THREADS", "LOKY_MAX_CPU_COUNT"], "1"
)


def workers_that_fit(wanted: int, *, running: int = 0) -> int:
    """As many as `ulimit -n` allows, after raising it as far as is needed and allowed."""
    if sys.platform == "win32":
        return wanted
    import resource

    others = psutil.Process().num_fds() - running * _FILES_A_WORKER + _FILES_SPARE
    needed = others + wanted * _FILES_A_WORKER
    limit, highest = resource.getrlimit(resource.RLIMIT_NOFILE)
    if limit == resource.RLIM_INFINITY or needed <= limit:
        return wanted
    with suppress(ValueError, OSError):
        raised = needed if highest == resource.RLIM_INFINITY else min(needed, highest)
        resource.setrlimit(resource.RLIMIT_NOFILE, (raised, highest))
        limit = raised
    if (count := max((limit - others) // _FILES_A_WORKER, running)) < 1:
        raise BinpercError(f"`ulimit -n` is {limit}, too few open files for a worker: raise it, or use 0 workers")
    if count < wanted:
        _log.info("using %d workers and not %d, since `ulimit -n` is %d", count, wanted, limit)
    return count


@contextmanager
def starting_workers() -> Iterator[None]:
    """Make executors, and submit to them, within this: their processes start with the first job."""
    try:
        with _ctrl_c_held_back():
            yield
    except BrokenExecutor:
        raise
    except (OSError, RuntimeError, UnboundLocalError) as error:  # the last is from loky, as it handles an OSError
        cause = error.__context__ if isinstance(error, UnboundLocalError) else error
        raise BinpercError(f"the system can't start another worker ({cause}): use fewer workers, or 0") from error


def new_executor(workers: int) -> Any:
    return loky.ProcessPoolExecutor(workers, initializer=_follow_parent, initargs=(os.getpid(),), env=_ONE_THREAD)


@contextmanager
def _ctrl_c_held_back() -> Iterator[None]:
    """A process that starts in the block inherits this, so Ctrl-C can't break into its imports with a traceback."""
    if sys.platform == "win32":
        yield
        return
    resource_tracker.ensure_running()  # starting it later would lift the mask
    before = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)


def _follow_parent(parent: int) -> None:
    """A worker leaves Ctrl-C to its parent, and ends when that does, even by SIGKILL."""

    def watch() -> None:
        with suppress(psutil.NoSuchProcess):
            process = psutil.Process(parent)  # on Windows `getppid` never changes, and may be a launcher's
            while process.is_running() and process.status() != psutil.STATUS_ZOMBIE:
                time.sleep(0.5)
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    warnings.simplefilter("ignore", OverrunWarning)  # the parent kills a worker whose function overruns
    threading.Thread(target=watch, daemon=True).start()
