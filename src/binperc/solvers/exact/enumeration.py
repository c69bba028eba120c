"""Exact answers for small instances, from a search of all 2^N weights."""

import math
from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np

from binperc.errors import TooLargeError
from binperc.model.instance import Instance, properties_of, require_instance
from binperc.solvers.advice import warn_of_the_scale
from binperc.solvers.conflicts import conflicts
from binperc.solvers.exact.sieve import Codes, Sieve, corners, distance_counts
from binperc.support import checks
from binperc.support.arrays import Floats, read_only
from binperc.support.progress import Progress
from binperc.support.threads import Threads

if TYPE_CHECKING:
    import pandas as pd

_MOST_WEIGHTS = 62
_LONGEST_SECONDS = 3600
_BEST_CORNERS_PER_SECOND = 3e10
_SECONDS_PER_YEAR = 3.16e7
_MOST_PAIRED = 1_000_000  # solutions: their pairs take ten minutes


def count_solutions(
    instance: Instance, *, force: bool = False, threads: int | None = None, progress: Progress | None = None
) -> int:
    """The number of weights ±1 that `verify` passes. A count of 0 is a proof that no solution exists.

    A search that would take over an hour on one core (N above about 46) is refused with an estimate, unless `force`.

    >>> import binperc as bp
    >>> instance = bp.Instance(patterns=[[1, 1, 1], [1, 1, -1]], labels=[1, 1], activation="sign")
    >>> bp.count_solutions(instance)
    2
    """
    if not require_instance(instance).p:
        return int(2**instance.n)
    return sum(count for count, _ in _search(instance, False, force, threads, progress))


def list_solutions(
    instance: Instance,
    *,
    limit: int | None = None,
    force: bool = False,
    threads: int | None = None,
    progress: Progress | None = None,
) -> Floats:
    """The solutions, one a row, in a fixed order. With `limit` the search stops once it has that many.

    No rows is a proof that no solution exists. The other options are those of `count_solutions`.

    >>> import binperc as bp
    >>> instance = bp.Instance(patterns=[[1, 1, 1], [1, 1, -1]], labels=[1, 1], activation="sign")
    >>> sorted(bp.list_solutions(instance).tolist())
    [[1.0, 1.0, -1.0], [1.0, 1.0, 1.0]]
    """
    most = math.inf if limit is None else checks.integer("limit", limit, low=1)
    codes = _codes(require_instance(instance), most, force, threads, progress)
    return read_only(corners(codes, instance.n))


def overlap_histogram(
    instance: Instance, *, force: bool = False, threads: int | None = None, progress: Progress | None = None
) -> "pd.DataFrame":
    """For each `overlap` w·w′/N, the number of `pairs` of different solutions that have it.

    With a teacher, `with_teacher` counts the solutions that have that overlap with it.

    >>> import binperc as bp
    >>> instance = bp.Instance(patterns=[[1, 1, 1], [1, 1, -1]], labels=[1, 1], activation="sign")
    >>> bp.overlap_histogram(instance)["pairs"].tolist()  # at the overlaps -1, -1/3, 1/3 and 1
    [0, 0, 1, 0]
    """
    import pandas as pd

    n = require_instance(instance).n
    codes = _codes(instance, math.inf if force else _MOST_PAIRED + 1, force, threads, progress)
    if len(codes) > _MOST_PAIRED and not force:
        raise TooLargeError(f"over {_MOST_PAIRED:,} solutions have too many pairs to count: raise alpha, or force it")
    pairs = np.zeros(n + 1, np.int64)
    for first in range(0, len(codes), 256):
        block = codes[first : first + 256]
        pairs += distance_counts(block, block, n) // 2 + distance_counts(block, codes[first + 256 :], n)
    pairs[0] = 0
    table = pd.DataFrame({"overlap": (n - 2 * np.arange(n + 1)) / n, "pairs": pairs})
    if instance.teacher is not None:
        teacher = np.sum(1 << np.flatnonzero(instance.teacher < 0))
        table["with_teacher"] = distance_counts(np.array([teacher]), codes, n)
    return table[::-1].reset_index(drop=True)


def _codes(instance: Instance, most: float, force: bool, threads: int | None, progress: Progress | None) -> Codes:
    def require_room(count: int) -> None:
        checks.fits_in_memory(f"a list of {count:,} solutions or more", 24 * count * instance.n, "give a limit")

    if not instance.p:
        count = int(min(2 ** checks.integer("n", instance.n, high=_MOST_WEIGHTS), most))
        require_room(count)
        return np.arange(count)
    parts, total = [np.empty(0, np.int64)], 0
    for count, codes in _search(instance, True, force, threads, progress):
        parts.append(codes)
        if (total := total + count) >= most:
            total = int(most)
            break
        require_room(total)
    require_room(total)
    return np.concatenate(parts)[:total]


def _search(
    instance: Instance, listing: bool, force: bool, threads: int | None, progress: Progress | None
) -> Iterator[tuple[int, Codes]]:
    n, force = instance.n, checks.flag("force", force)
    properties = properties_of(instance)
    warn_of_the_scale(instance, properties, stacklevel=5)
    if any(conflicts(instance, properties)):
        return
    if n > _MOST_WEIGHTS:
        years = n * math.log10(2) - math.log10(_BEST_CORNERS_PER_SECOND * _SECONDS_PER_YEAR)
        raise TooLargeError(
            f"searching all 2^{n} weights would take about 10^{years:.0f} years: "
            f"n can be at most {_MOST_WEIGHTS}, and about 46 takes an hour"
        )
    sieve = Sieve(instance)
    if sieve.seconds > _LONGEST_SECONDS and not force:
        hours = sieve.seconds / 3600
        duration = f"{hours:.1f} hours" if hours < 48 else f"{hours / 24:,.0f} days"
        raise TooLargeError(
            f"searching all 2^{n} weights would take about {duration} on one core: "
            "reduce n, or insist with force=True (--force)"
        )
    _ = sieve.tables  # once, before the threads start
    with Threads(threads, 2**n // 16) as pool:
        at_a_time = pool.count * (1 if listing else 16)
        for first in range(0, sieve.parts, at_a_time):
            parts = range(first, min(first + at_a_time, sieve.parts))
            yield from pool.map(lambda part: sieve.search(part, listing=listing), parts)
            if progress is not None:
                progress(parts.stop, sieve.parts)
