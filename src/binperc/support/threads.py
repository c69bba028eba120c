"""Sharing blocks of rows between threads.

These are Python threads around kernels that release the GIL. Unlike OpenMP's they survive a fork, and the
waiting thread hears Ctrl-C between blocks.
"""

import math
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Self, TypeVar

import proclimits

from binperc.support import checks

_Item = TypeVar("_Item")
_Result = TypeVar("_Result")

_ENTRIES_PER_THREAD = 4_000_000  # with fewer, waking a thread costs more than it saves
_LARGEST_SHARE = 32_000_000  # entries: about a tenth of a second of the slowest work
_ROW_MULTIPLE = 16  # the int8 pass takes rows in groups


def cores() -> int:
    """Those that this process may use, within its affinity and the quota of its container or job."""
    import loky

    # loky reads the affinity, but only the outermost cgroup, and a job's lies further in.
    count, quota = int(loky.cpu_count()), proclimits.get_cpu_limit()
    return count if quota is None else min(count, math.ceil(quota))


def row_blocks(rows: slice, columns: int, *, entries: int) -> list[slice]:
    """`rows` in consecutive blocks of about `entries` entries."""
    step = max(math.ceil(entries / (columns * _ROW_MULTIPLE)), 1) * _ROW_MULTIPLE
    return [slice(start, min(start + step, rows.stop)) for start in range(rows.start, rows.stop, step)]


class Threads:
    """As many threads as a matrix of `entries` entries can keep busy, up to `limit` or all cores."""

    def __init__(self, limit: int | None, entries: int) -> None:
        self.count = max(entries // _ENTRIES_PER_THREAD, 1)
        if limit is not None:
            self.count = min(self.count, checks.integer("threads", limit, low=1))
        elif self.count > 1:
            self.count = min(self.count, cores())
        self._pool = ThreadPoolExecutor(self.count) if self.count > 1 else None

    def shares(self, rows: int, columns: int) -> list[slice]:
        """The rows of a matrix in equal blocks: the same number for each thread, and none that takes long."""
        count = self.count * max(math.ceil(rows * columns / (self.count * _LARGEST_SHARE)), 1)
        return row_blocks(slice(0, rows), columns, entries=math.ceil(rows * columns / count))

    def map(self, function: Callable[[_Item], _Result], items: Sequence[_Item]) -> list[_Result]:
        if self._pool is None or len(items) == 1:
            return [function(item) for item in items]
        return list(self._pool.map(function, items))

    def close(self) -> None:
        if self._pool is not None:
            self._pool.shutdown(cancel_futures=True)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
