"""How much more memory this process may take."""

import math
import sys
from collections.abc import Iterator
from pathlib import Path

import proclimits
import psutil

# In cgroups of version 2 and 1: the files of the limit and the usage, then the keys in memory.stat of the page cache,
# and of its part that has yet to be written. See the kernel's admin-guide/cgroup-v2 and cgroup-v1/memory.
_CGROUP_NAMES = (
    ("memory.max", "memory.current", ("active_file", "inactive_file"), ("file_dirty", "file_writeback")),
    (
        "memory.limit_in_bytes",
        "memory.usage_in_bytes",
        ("total_active_file", "total_inactive_file"),
        ("total_dirty", "total_writeback"),
    ),
)


def shared_memory_left() -> int:
    """In bytes, for this process and its workers together: the machine's, within a container's or a job's cgroup."""
    machine = psutil.virtual_memory()
    if (budget := proclimits.get_memory_budget()) is None:
        return int(machine.available)
    # proclimits finds the cgroups, but counts a file that was read twice as used, although the kernel would drop it.
    source = proclimits.describe().memory_source
    rooms = [room for level in (source.levels if source else ()) for room in _room(Path(level), machine.total)]
    return min(int(machine.available), min(rooms, default=budget.available))


def _room(cgroup: Path, machine_total: int) -> Iterator[int]:
    """The bytes left under its limit, if it has one, with the page cache as free."""
    for limit_file, usage_file, cache_keys, unwritten_keys in _CGROUP_NAMES:
        try:
            limit, usage = (int((cgroup / name).read_text()) for name in (limit_file, usage_file))
            sizes = dict(map(str.split, (cgroup / "memory.stat").read_text().splitlines()))
        except (OSError, ValueError):  # the other version, or the limit "max"
            continue
        cache, unwritten = (sum(int(sizes.get(key, 0)) for key in keys) for keys in (cache_keys, unwritten_keys))
        if limit < machine_total:
            yield max(limit - usage + max(cache - unwritten, 0), 0)


def own_memory_left() -> float:
    """In bytes, under `ulimit -v` and `ulimit -d`, which bind each process on its own."""
    left = math.inf
    if sys.platform == "linux":
        process = psutil.Process()
        used = process.memory_info()
        for kind, taken in (psutil.RLIMIT_AS, used.vms), (psutil.RLIMIT_DATA, used.data):
            limit, _ = process.rlimit(kind)
            if limit != psutil.RLIM_INFINITY:
                left = min(left, max(limit - taken, 0))
    return left
