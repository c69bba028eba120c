"""The end of a search at small N: all weights are sorted by the labels that they give, and like ones are compared."""

import numpy as np

from binperc.errors import TooLargeError
from binperc.model.collisions import relabelled
from binperc.solvers.exact.codes import corners
from binperc.solvers.exact.scan import Scan, can_scan
from binperc.solvers.exact.sieve import next_far_pair
from binperc.solvers.run import Run, Stop
from binperc.solvers.solution import Status
from binperc.support import checks

_MOST_WEIGHTS = 24  # their list takes 134 MB
_PAIRS_AT_A_TIME, _MOST_PAIRS = 2**24, 2**32  # the second takes a few seconds


def finish_exactly(run: Run, wanted: range) -> None:
    """End the run with a collision of a `wanted` number of differences, or as infeasible, unless that takes long."""
    n = run.instance.n
    if n > _MOST_WEIGHTS or not can_scan(run.instance):
        return
    try:
        checks.fits_in_memory("the labels of all weights", 8 * 2**n)
    except TooLargeError:
        return
    labellings, count = np.empty(2**n, np.int64), 0
    for part in Scan(relabelled(run.instance, np.ones(run.instance.p))).labellings():
        run.clock.check()
        labellings[count : count + len(part)], count = part, count + len(part)
    labellings = labellings[:count]
    labellings.sort()

    first = second = compared = 0
    while first < count:
        run.clock.check()
        if compared > _MOST_PAIRS:
            return
        is_found, first, second, work = next_far_pair(
            labellings, n, wanted.start, wanted.stop, first, second, _PAIRS_AT_A_TIME
        )
        compared += work
        if is_found:  # the verifier ends the run, unless their hashes agree by chance
            run.checkpoint(corners(labellings[[first, second]], n))
    raise Stop(Status.INFEASIBLE)
