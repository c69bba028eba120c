"""What a cluster's nodes are like: a shared cache, a full disk, and limits on memory and cores."""

import importlib.util
import os
import resource
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path
from types import SimpleNamespace

import numba
import numpy as np
import proclimits
import psutil
import pytest

import binperc as bp
from binperc.support.memory import shared_memory_left
from binperc.support.threads import cores

KERNEL = """
from binperc.support.compiled import compiled
{}
@compiled
def scaled(values):
    return {} * values.sum()
"""
ELSEWHERE = """
import numpy as np
from numba.extending import overload
from binperc.support.compiled import inlined
FACTOR = {0}
TABLE = np.full(5000, {0})
@inlined
def helper():
    return FACTOR
def stub(): ...
@overload(stub)
def body():
    return lambda: FACTOR
"""


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.setattr(numba.config, "CACHE_DIR", str(tmp_path / "cache"))
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    Path("kernel.py").write_text(KERNEL.format("", 2))
    return lambda: {file: file.stat().st_mtime_ns for file in Path("cache").rglob("*.nbc")}


def kernel():
    """As a new process would import it."""
    spec = importlib.util.spec_from_file_location("kernel", "kernel.py")
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module.scaled


@contextmanager
def limited(kind, value):
    before = resource.getrlimit(kind)
    resource.setrlimit(kind, (value, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(kind, before)


def test_processor_types_and_argument_types_share_no_file_of_the_cache(cache):
    kernel()(np.ones(3))
    mine = cache()
    other = {"NUMBA_CPU_NAME": "generic", "NUMBA_CACHE_DIR": "cache"}
    subprocess.run([sys.executable, "-c", "import kernel, numpy; kernel.scaled(numpy.ones(3))"], env=os.environ | other)
    assert (kernel()(np.ones(3)), kernel()(np.arange(3))) == (6, 6)
    assert len(cache()) == 3
    assert mine.items() < cache().items()


def test_a_full_disk_leaves_the_cache_unused_and_never_stale(cache):
    assert kernel()(np.ones(3)) == 6
    before = cache()
    Path("kernel.py").write_text(KERNEL.format("", 10))
    with limited(resource.RLIMIT_FSIZE, 3000):
        results = kernel()(np.ones(3)), kernel()(np.ones(3))
    assert (results, cache()) == ((30, 30), before)


@pytest.mark.parametrize("kind", ["*.nbc", "*.nbi"])
def test_a_damaged_cache_is_replaced(cache, kind):
    kernel()(np.ones(3))
    (file,) = Path("cache").rglob(kind)
    whole = file.read_bytes()
    file.write_bytes(whole[: len(whole) // 2])
    assert [kernel()(np.ones(3)) for _ in range(2)] == [6, 6]
    assert file.stat().st_size > 0.9 * len(whole)


@pytest.mark.parametrize(
    ("head", "factor"),
    [
        ("from elsewhere import FACTOR", "FACTOR"),
        ("import elsewhere", "elsewhere.FACTOR"),
        ("from elsewhere import TABLE", "TABLE[2500]"),
        ("from elsewhere import helper", "helper()"),
        ("from elsewhere import stub", "stub()"),
    ],
)
def test_a_change_to_what_a_kernel_imports_is_compiled_in(cache, head, factor, monkeypatch, tmp_path):
    monkeypatch.syspath_prepend(tmp_path)
    Path("kernel.py").write_text(KERNEL.format(head, factor))
    for value in 2, 10:
        Path("elsewhere.py").write_text(ELSEWHERE.format(value))
        assert kernel()(np.ones(3)) == 3 * value
        del sys.modules["elsewhere"]
    assert len(cache()) == 2


def test_cached_code_is_used_again_and_numbas_setting_is_left_alone(cache, tmp_path):
    kernel()(np.ones(3))
    before = cache()
    assert kernel()(values=np.ones(3)) == 6
    assert (len(before), cache()) == (1, before)
    assert str(tmp_path / "cache") == numba.config.CACHE_DIR


def test_code_that_is_long_unused_is_removed(cache):
    used, unused = np.ones(3), np.arange(3)
    kernel()(used)
    kept = set(cache())
    kernel()(unused)
    removed = set(cache()) - kept
    for file in cache():
        os.utime(file.parents[1], (0, 0))
    kernel()(used)
    kernel()(np.ones(3, np.float32))
    assert kept < set(cache())
    assert removed - set(cache())


def test_without_the_compiler_the_error_says_what_to_do():
    command = [sys.executable, "-m", "binperc", "sweep", "sign", "--n", "21", "--alpha", "0.3", "--workers", "1"]
    done = subprocess.run(command, env=os.environ | {"NUMBA_DISABLE_JIT": "1"}, capture_output=True, text=True)
    assert (done.returncode, done.stderr.count("\n")) == (2, 1)
    assert "NUMBA_DISABLE_JIT is set: unset it" in done.stderr


@pytest.mark.parametrize(("kind", "used"), [(resource.RLIMIT_AS, "vms"), (resource.RLIMIT_DATA, "data")])
def test_a_job_past_ulimit_is_refused(kind, used):
    draw = bp.random_instance
    with limited(kind, getattr(psutil.Process().memory_info(), used) + 2 * 10**8), pytest.raises(bp.TooLargeError):
        draw("sign", n=20_000, alpha=1)


def test_the_limits_of_a_cgroup_count(monkeypatch):
    monkeypatch.setattr(proclimits, "get_memory_budget", lambda: SimpleNamespace(available=2 * 10**8))
    monkeypatch.setattr(proclimits, "get_cpu_limit", lambda: 0.5)
    with pytest.raises(bp.TooLargeError, match=r"0\.2 GB is available"):
        bp.sweep("sign", n=20_000, alpha=1)
    assert cores() == 1


@pytest.mark.parametrize(
    ("limit", "usage", "prefix"),
    [("memory.max", "memory.current", ""), ("memory.limit_in_bytes", "memory.usage_in_bytes", "total_")],
)
def test_a_containers_page_cache_counts_as_free(monkeypatch, limit, usage, prefix):
    """A job that may have 900 MB, in a pod of 1000 MB. Both are full, mostly of files that were read twice."""
    for level, most, active in ("pod", 1000, 500), ("pod/job", 900, 600), ("pod/job/step", "max", 0):
        Path(level).mkdir()
        Path(level, limit).write_text(most if most == "max" else f"{most}000000\n")
        Path(level, usage).write_text("0" if most == "max" else f"{most}000000\n")
        dirty = "total_dirty" if prefix else "file_dirty"
        sizes = {f"{prefix}active_file": active, f"{prefix}inactive_file": 50, dirty: 10, "shmem": 100}
        Path(level, "memory.stat").write_text("".join(f"{name} {size}000000\n" for name, size in sizes.items()))
    source = SimpleNamespace(levels=("pod/job/step", "pod/job", "pod"))
    monkeypatch.setattr(proclimits, "describe", lambda: SimpleNamespace(memory_source=source))
    monkeypatch.setattr(proclimits, "get_memory_budget", lambda: SimpleNamespace(available=40 * 10**6))
    assert shared_memory_left() == 540 * 10**6
