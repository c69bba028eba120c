"""The default attack: cool the pair together, then repair each vector against the labels that they nearly share."""

from contextlib import suppress

import numpy as np

from binperc.model.activations import depth_in_positive_set
from binperc.model.collisions import relabelled
from binperc.model.instance import Instance, fields_from_sums
from binperc.model.support.arrays import Floats, signs
from binperc.solvers.collisions.beliefs import PairSites, from_each_vector, on_each_vector
from binperc.solvers.collisions.exact import finish_exactly
from binperc.solvers.collisions.float_iteration import FloatPairIteration
from binperc.solvers.collisions.int8_iteration import Int8PairIteration
from binperc.solvers.collisions.pair_run import CheckedPair, PairRun
from binperc.solvers.local_search.repair import repair
from binperc.solvers.local_search.tabu import Apart
from binperc.solvers.message_passing.cooling import CAUTIOUS, Cavity, Cooling, cool, flips_after, schedule_lengths
from binperc.solvers.message_passing.int8.vector import available_backends
from binperc.solvers.message_passing.iteration import Iterations, Precision
from binperc.solvers.message_passing.reinforced import faint_random_fields
from binperc.solvers.objectives import checked_objective
from binperc.solvers.run import Run, Stop

# A cooling leaves about 16 weights undecided, so it can't tell apart two vectors that differ in fewer.
_OTHER_AIMS, _WORTH_ANOTHER_AIM = (100, 50, 25, 12), 1.5  # numbers of sites; each at least this many times the fewest
_FEW_DIFFERENCES = 32  # so few may not flip in the repair, or it would mend all rows by merging the two vectors
_LARGEST_START = 0.9  # a warm start's magnetizations are softened to this, so that they can change


def cool_and_repair(pairs: PairRun, precision: Precision) -> None:
    """Every aim gets the first, short schedule, and the better half of them the next."""
    run = pairs.run
    iteration, aims = _iteration_for(run, precision), _aims(pairs)
    start = 0.0 if run.start is None else np.arctanh(run.start.clip(-_LARGEST_START, _LARGEST_START))
    for length in schedule_lengths(run, lambda: finish_exactly(pairs)):
        ranks = {}
        for differences in aims:
            if left := run.budget - run.iterations:
                ranks[differences] = _attempt(pairs, iteration, start, min(length, left), differences).rank
        aims, start = sorted(ranks, key=ranks.__getitem__)[: max(len(aims) // 2, 1)], 0.0


def _aims(pairs: PairRun) -> list[int]:
    """Numbers of differing sites to aim for. The least allowed is the easiest, unless it is too few to cool."""
    fewest, n = pairs.differences.start, pairs.run.instance.n
    others = [count for count in _OTHER_AIMS if _WORTH_ANOTHER_AIM * fewest <= count <= n / 2]
    return others if _OTHER_AIMS[-1] in others else [*others, fewest]


def _attempt(pairs: PairRun, iteration: Cavity, start: Floats | float, length: int, differences: int) -> CheckedPair:
    """One schedule and its repair. Returns their best pair."""
    run, n = pairs.run, pairs.run.instance.n
    fields = from_each_vector(start + np.stack([faint_random_fields(run), faint_random_fields(run)]))
    sites = PairSites(min(differences, n - 0.5) / n)  # for N = 1, μ would be infinite
    fields = on_each_vector(cool(run, iteration, fields, length, CAUTIOUS, sites), differences)

    seen, certainties = [pairs.checkpoint(signs(fields))], np.abs(fields)
    if differences <= min(_FEW_DIFFERENCES, n / 4):
        certainties[:, signs(fields[0]) != signs(fields[1])] = np.inf
    for moving in 0, 1:
        pair = seen[-1].pair.copy()
        apart = Apart(pair[1 - moving], range(differences, pairs.differences.stop))
        # The first vector is asked for each row's likelier label, and the second for the first's.
        labels = _likelier_labels(run.instance, seen[-1].sums if moving == 0 else seen[-1].sums[:1])
        pair[moving] = _repaired(run, labels, pair[moving] * certainties[moving], flips_after(length), apart)
        seen.append(pairs.checkpoint(pair))
        run.check_time()
    return min(seen, key=lambda checked: checked.rank)


def _likelier_labels(instance: Instance, sums: Floats) -> Floats:
    """For each row, the label of the field that lies furthest from an edge. `sums` has a row for each vector."""
    fields = (fields_from_sums(instance, each, slice(None)) for each in sums)
    return signs(np.sum([depth_in_positive_set(instance.activation, each) for each in fields], axis=0))


def _repaired(run: Run, labels: Floats, fields: Floats, flips: int, apart: Apart) -> Floats:
    side = run.side_run(relabelled(run.instance, labels), checked_objective("satisfy", Cooling()).goal)
    with suppress(Stop):  # it was solved, or the time is up, which the caller sees: either way it has its best weights
        repair(side, fields, flips, apart)
    assert side.best is not None
    return side.best.weights


def _iteration_for(run: Run, precision: Precision) -> Cavity:
    """The choice is that for one vector, except that in float the strong directions are always split off."""
    choice = Iterations(run, precision)
    if choice.int8_matrix is not None:
        return Int8PairIteration(run.instance, choice.int8_matrix, run.threads, available_backends()[0])
    return FloatPairIteration(run.instance, run.properties, run.threads, choice.split, choice.damping)
