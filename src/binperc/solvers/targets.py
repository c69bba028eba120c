"""For local search: the interval that each row aims for, in the units of its sum w·x."""

import math

import numpy as np

from binperc.model.activations import allowed_set
from binperc.model.arrays import Floats
from binperc.model.instance import Instance

TIE = 1e-4  # of a typical flip: a row this near its edge may lie on it, for all that float32 can tell


def nearest_intervals(instance: Instance, sums: Floats) -> tuple[Floats, Floats]:
    """The ends of the allowed interval nearest to each row's sum. They may be infinite."""
    fields = instance._fields_from(sums, slice(None))
    ends = np.empty((2, instance.p))
    for label in 1, -1:
        allowed, rows = allowed_set(instance.activation, label), instance.labels == label
        reduced = allowed.reduced(fields[rows])
        edges = np.concatenate([[-np.inf], allowed.nearby_edges, [np.inf]])
        left = allowed.nearby_edges.searchsorted(reduced)
        outside = left % 2 == allowed.starts_inside
        left += outside * np.where(reduced - edges[left] < edges[left + 1] - reduced, -1, 1)
        ends[:, rows] = edges[[left, left + 1]] + (fields[rows] - reduced)
    if instance.offsets is not None:
        ends += instance.offsets
    low, high = ends * math.sqrt(instance.n)
    return low, high
