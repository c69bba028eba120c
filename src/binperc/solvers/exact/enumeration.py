"""Exact answers for small instances, from a search of all weights."""

import math
from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np

from binperc.errors import TooLargeError
from binperc.model.alphabet import BINARY
from binperc.model.instance import Instance, alphabet_of, properties_of, require_instance
from binperc.solvers.advice import warn_of_the_scale
from binperc.solvers.conflicts import conflicts
from binperc.solvers.exact.codes import MOST_CODES, Codes, code_of, corners
from binperc.solvers.exact.scan import Scan
from binperc.solvers.exact.sieve import Sieve, distance_counts
from binperc.support import checks
from binperc.support.arrays import Floats, read_only
from binperc.support.progress import Progress
from binperc.support.threads import Threads

if TYPE_CHECKING:
    import pandas as pd

_LONGEST_SECONDS = 3600
_CORNERS_PER_SECOND_SIEVED, _CORNERS_PER_SECOND_SCANNED = 3e10, 1e8  # at best
_SECONDS_PER_YEAR = 3.16e7
_MOST_PAIRED = 1_000_000  # solutions: their pairs take ten minutes


def count_solutions(
    instance: Instance, *, force: bool = False, threads: int | None = None, progress: Progress | None = None
) -> int:
    """The number of weight vectors that `verify` passes. A count of 0 is a proof that no solution exists.

    A search that would take over an hour on one core is refused with an estimate, unless `force`. That is N above
    about 46 for weights ±1, and 24 for three values.

    >>> import binperc as bp
    >>> instance = bp.Instance(patterns=[[1, 1, 1], [1, 1, -1]], labels=[1, 1], activation="sign")
    >>> bp.count_solutions(instance)
    2
    """
    if _is_unconstrained(require_instance(instance)):
        return int(len(instance.alphabet) ** instance.n)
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
    return read_only(corners(codes, instance.n, alphabet_of(instance)))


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

    alphabet_of(require_instance(instance)).require_binary("the histogram of overlaps")
    n = instance.n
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
        table["with_teacher"] = distance_counts(np.array([code_of(instance.teacher)]), codes, n)
    return table[::-1].reset_index(drop=True)


def _is_unconstrained(instance: Instance) -> bool:
    return not instance.p and instance.norm is None


def _most_weights(instance: Instance) -> int:
    """More would have no code."""
    return int(math.log2(MOST_CODES) / math.log2(len(instance.alphabet)))


def _codes(instance: Instance, most: float, force: bool, threads: int | None, progress: Progress | None) -> Codes:
    def require_room(count: int) -> None:
        checks.fits_in_memory(f"a list of {count:,} solutions or more", 24 * count * instance.n, "give a limit")

    if _is_unconstrained(instance):
        count = int(min(len(instance.alphabet) ** checks.integer("n", instance.n, high=_most_weights(instance)), most))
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
    base, is_sieved = len(instance.alphabet), alphabet_of(instance) == BINARY
    if n > _most_weights(instance):
        speed = _CORNERS_PER_SECOND_SIEVED if is_sieved else _CORNERS_PER_SECOND_SCANNED
        years = n * math.log10(base) - math.log10(speed * _SECONDS_PER_YEAR)
        raise TooLargeError(
            f"searching all {base}^{n} weights would take about 10^{years:.0f} years: n can be at most "
            f"{_most_weights(instance)}, and about {int(math.log(speed * _LONGEST_SECONDS, base))} takes an hour"
        )
    searcher = Sieve(instance) if is_sieved else Scan(instance)
    if (seconds := searcher.seconds) > _LONGEST_SECONDS and not force:
        hours = seconds / 3600
        duration = f"{hours:.1f} hours" if hours < 48 else f"{hours / 24:,.0f} days"
        raise TooLargeError(
            f"searching all {base}^{n} weights would take about {duration} on one core: "
            "reduce n, or insist with force=True (--force)"
        )
    if isinstance(searcher, Sieve):
        _ = searcher.tables  # once, before the threads start
    with Threads(threads, base**n // 16) as pool:
        at_a_time = pool.count * (1 if listing else 16)
        for first in range(0, searcher.parts, at_a_time):
            parts = range(first, min(first + at_a_time, searcher.parts))
            yield from pool.map(lambda part: searcher.search(part, listing=listing), parts)
            if progress is not None:
                progress(parts.stop, searcher.parts)
