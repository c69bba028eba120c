"""Each row's constraint as intervals of its sum w·x."""

import math
from itertools import pairwise

import numpy as np

from binperc.errors import TooLargeError
from binperc.model.activations import allowed_set
from binperc.model.instance import Instance, fields_from_sums
from binperc.model.verifier import holds, tie_tolerance
from binperc.support.arrays import Floats

_MOST_EDGES = 200_000  # within one row's reach
_BISECTIONS = 72  # the ends are then neighbouring floats, or closer than any two sums


def nearest_intervals(instance: Instance, sums: Floats, margin: float = 0.0) -> tuple[Floats, Floats]:
    """The ends of the allowed interval nearest to each row's sum, in sets shrunk by `margin`. They may be infinite."""
    fields = fields_from_sums(instance, sums, slice(None))
    ends = np.empty((2, instance.p))
    for label in 1, -1:
        rows = instance.labels == label
        ends[:, rows] = allowed_set(instance.activation, label).shrunk_at_most(margin).nearest_interval(fields[rows])
    if instance.offsets is not None:
        ends += instance.offsets
    low, high = ends * math.sqrt(instance.n)
    return low, high


def allowed_sums(instance: Instance, rows: list[int], reaches: Floats) -> list[Floats]:
    """For each row, pairs (first, last) in order, that hold every allowed sum from −reach to reach.

    The intervals are closed, and have the very ends that the verifier uses.
    """
    tolerances = tie_tolerance(instance, np.array(rows, np.intp))
    brackets, counts = [np.empty((0, 2))], []  # a sum that is allowed and one that is not, around each end
    for row, reach, tolerance in zip(rows, reaches.tolist(), tolerances.tolist(), strict=True):
        points = _between_edges(instance, row, reach)
        inside = np.concatenate([[False], holds(instance, points, [row], tolerance), [False]])
        points = np.concatenate([points[:1], points, points[-1:]])
        changes = np.flatnonzero(inside[1:] != inside[:-1])
        neighbours = np.stack([points[changes], points[changes + 1]], axis=1)
        brackets.append(np.where(inside[changes, None], neighbours, neighbours[:, ::-1]))
        counts.append(len(changes))
    good, bad = np.concatenate(brackets).T
    owners, tolerances = np.repeat(rows, counts), np.repeat(tolerances, counts)
    for _ in range(_BISECTIONS):
        middle = (good + bad) / 2
        accepted = holds(instance, middle, owners, tolerances)
        good, bad = np.where(accepted, middle, good), np.where(accepted, bad, middle)
    ends = np.cumsum([len(part) for part in brackets])
    return [good[first:last].reshape(-1, 2) for first, last in pairwise(ends)]


def _between_edges(instance: Instance, row: int, reach: float) -> Floats:
    """Sums from −reach to reach, with at most one edge between neighbours."""
    allowed, root = allowed_set(instance.activation, int(instance.labels[row])), math.sqrt(instance.n)
    if allowed.period and len(allowed.edges) * 2 * reach / (root * allowed.period) > _MOST_EDGES:
        raise TooLargeError(f"row {row} (counted from 0) can reach over {_MOST_EDGES:,} edges: widen the intervals")
    offset = allowed.reduced(np.array(0.0 if instance.offsets is None else instance.offsets[row]))
    edges = (allowed.unrolled(reach / root + (allowed.period or 0.0)) + offset) * root
    return np.unique(np.concatenate([[-reach, reach], (edges[1:] + edges[:-1]) / 2]).clip(-reach, reach))
